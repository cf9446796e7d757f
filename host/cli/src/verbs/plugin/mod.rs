//! `jobweir plugin build`: compiles the adapter for a site's Slurm.

mod slurm_tree;

use std::fmt::Write as _;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};
use std::process::Command;

use anyhow::{Context, ensure};
use jobweir_policy::{ERROR_CODES, RETRY, Release};

use super::Exit;

pub(super) const ADAPTER: &str = "job_submit_jobweir.so";
const LIBRARY: &str = "libjobweir.so";

const SOURCES: &[(&str, &str)] = embedded!["host/plugin/adapter":
    "adapter.h",
    "jobweir.h",
    "fields.def",
    "members.def",
    "accounting.c",
    "facts.c",
    "fields.c",
    "hardware.c",
    "jobs.c",
    "label.c",
    "members.c",
    "order.c",
    "plugin.c",
    "request.c",
    "reuse.c",
    "sizes.c",
    "standing.c",
    "throttle.c",
    "unseen.c",
    "variables.c"
];

#[derive(clap::Args)]
pub struct Options {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Compile job_submit_jobweir.so with `cc` (or $CC); do it again after every Slurm upgrade
    Build(Build),
}

#[derive(clap::Args)]
struct Build {
    /// The source tree that slurmctld was built from
    #[arg(long, value_name = "DIR")]
    slurm_source: PathBuf,
    /// The directory that holds the installed slurm/slurm_version.h
    #[arg(long, value_name = "DIR", default_value = "/usr/include")]
    slurm_include: PathBuf,
    /// Where to put the adapter: a directory in slurm.conf's PluginDir
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Where slurmctld will find libjobweir.so [default: the one installed with this command]
    #[arg(long, value_name = "FILE")]
    library: Option<PathBuf>,
}

pub fn run(options: Options) -> anyhow::Result<Exit> {
    let Action::Build(build) = options.action;
    let version = slurm_tree::version(&build.slurm_source, &build.slurm_include)?;
    if let Some(warning) = version.to_string().parse().ok().and_then(Release::warning) {
        anstream::eprintln!("warning: {warning}");
    }
    let library = match &build.library {
        Some(library) => path::absolute(library)?,
        None => installed_library()?,
    };
    let adapter = build.out.join(ADAPTER);
    fs::create_dir_all(&build.out).with_context(|| format!("cannot create `{}`", build.out.display()))?;
    // Beside the result, so that a rename installs it: writing over a loaded plugin would crash slurmctld.
    let scratch = tempfile::Builder::new()
        .prefix(".jobweir-")
        .tempdir_in(&build.out)
        .with_context(|| format!("cannot write in `{}`", build.out.display()))?;
    write_sources(scratch.path(), &library).context("cannot write the adapter's source")?;
    let built = build.compile(scratch.path())?;
    fs::set_permissions(&built, fs::Permissions::from_mode(0o755))
        .and_then(|()| fs::rename(&built, &adapter))
        .with_context(|| format!("cannot install `{}`", adapter.display()))?;

    if let Some(barrier) = barrier_to(&library) {
        anstream::eprintln!("warning: {barrier}; slurmctld must be able to read the library as SlurmUser");
    }
    anstream::println!("built {} for Slurm {version}; it loads {}", adapter.display(), library.display());
    Ok(Exit::Success)
}

/// `PREFIX/lib/libjobweir.so` for `PREFIX/bin/jobweir`, or the library beside a command that cargo built.
fn installed_library() -> anyhow::Result<PathBuf> {
    let command = std::env::current_exe().context("cannot tell where jobweir is installed")?;
    let installed = command.ancestors().nth(2).map(|prefix| prefix.join("lib").join(LIBRARY));
    let found = installed.into_iter().chain([command.with_file_name(LIBRARY)]).find(|path| path.is_file());
    found.with_context(|| {
        format!(
            "found no {LIBRARY} installed with `{}`; run `make install`, or give --library",
            command.display()
        )
    })
}

fn write_sources(folder: &Path, library: &Path) -> anyhow::Result<()> {
    for (name, text) in SOURCES {
        fs::write(folder.join(name), text)?;
    }
    // Slurm's headers include the file that `configure` writes, but no record's layout depends on it.
    fs::write(folder.join("config.h"), "")?;
    let (mut codes, mut path) = (String::new(), String::new());
    for code in ERROR_CODES.iter().chain([&RETRY]) {
        writeln!(codes, "CODE({code})")?;
    }
    // Byte by byte, so that no path can be read as C.
    for byte in library.as_os_str().as_bytes().iter().chain(&[0]) {
        write!(path, "'\\x{byte:02x}',")?;
    }
    fs::write(folder.join("codes.def"), codes)?;
    fs::write(folder.join("library_path.def"), path)?;
    Ok(())
}

impl Build {
    fn compile(&self, folder: &Path) -> anyhow::Result<PathBuf> {
        let compiler = std::env::var("CC").unwrap_or_else(|_| "cc".into());
        let words = shlex::split(&compiler).unwrap_or_default();
        let (program, options) = words.split_first().context("$CC names no compiler")?;
        let built = folder.join("built");
        let sources =
            SOURCES.iter().filter(|(name, _)| name.ends_with(".c")).map(|(name, _)| folder.join(name));
        let mut command = Command::new(program);
        command.args(options);
        command.args(["-std=gnu11", "-O2", "-g", "-Wall", "-Wextra", "-fPIC", "-shared"]);
        // A function that Slurm no longer has would otherwise show only when slurmctld called it.
        command.arg("-Werror=implicit-function-declaration");
        // The library's threads call back into the adapter for as long as the process lives.
        command.arg("-Wl,-z,nodelete");
        command.arg("-I").arg(folder);
        command.arg("-isystem").arg(&self.slurm_source).arg("-isystem").arg(&self.slurm_include);
        command.args(sources).arg("-ldl").arg("-o").arg(&built);
        let status = command.status().with_context(|| format!("cannot run the C compiler `{compiler}`"))?;
        ensure!(status.success(), "the adapter did not compile against `{}`", self.slurm_source.display());
        Ok(built)
    }
}

/// What keeps users other than its owner and group from reading a file.
fn barrier_to(file: &Path) -> Option<String> {
    file.ancestors().find_map(|path| match fs::metadata(path) {
        Ok(found) => {
            let needed = if found.is_dir() { 0o001 } else { 0o004 };
            (found.permissions().mode() & needed == 0)
                .then(|| format!("`{}` is closed to other users", path.display()))
        }
        Err(error) => Some(format!("cannot read `{}`: {error}", path.display())),
    })
}
