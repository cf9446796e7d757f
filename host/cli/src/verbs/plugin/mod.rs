//! `jobweir plugin build`: compiles the adapter for a site's Slurm.

mod slurm_tree;
mod unpack;

use std::fmt::Write as _;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};
use std::process::Command;

use anyhow::{Context, bail, ensure};
use jobweir_policy::{ERROR_CODES, RETRY, Release};

use self::slurm_tree::{Tree, VERSION_HEADER};
use super::Exit;
use crate::slurm_conf::SlurmConf;
use crate::slurmctld::{self, Slurmctld};

pub(super) const ADAPTER: &str = "job_submit_jobweir.so";
const LIBRARY: &str = "libjobweir.so";
const SYSTEM_HEADERS: &str = "/usr/include";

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
    /// What slurmctld was built from: Slurm's tarball, a .src.rpm, a .dsc or a source tree
    #[arg(required_unless_present = "slurm_source")]
    source: Option<PathBuf>,
    /// The same as SOURCE
    #[arg(long, value_name = "SOURCE", conflicts_with = "source")]
    slurm_source: Option<PathBuf>,
    /// The directory that holds an installed slurm/slurm_version.h; with --out, build for that Slurm and not for the
    /// slurmctld on PATH
    #[arg(long, value_name = "DIR")]
    slurm_include: Option<PathBuf>,
    /// Where to put the adapter [default: where slurmctld will look for it, by slurm.conf's PluginDir]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Where slurmctld will find libjobweir.so [default: the one installed with this command]
    #[arg(long, value_name = "FILE")]
    library: Option<PathBuf>,
}

pub fn run(options: Options) -> anyhow::Result<Exit> {
    let Action::Build(build) = options.action;
    let source = build.source.as_ref().or(build.slurm_source.as_ref()).context("name Slurm's source")?;
    let unpacked = tempfile::Builder::new()
        .prefix("jobweir-")
        .permissions(fs::Permissions::from_mode(0o700))
        .tempdir()
        .context("cannot make a temporary folder")?;
    let top = unpack::source_tree(source, &path::absolute(unpacked.path())?)?;
    let tree = Tree::read(&top, source)?;
    let out = build.destination(&tree)?;
    let version = tree.version;
    if let Some(warning) = version.to_string().parse().ok().and_then(Release::warning) {
        anstream::eprintln!("warning: {warning}");
    }
    let library = match &build.library {
        Some(library) => path::absolute(library)?,
        None => installed_library()?,
    };
    let adapter = out.join(ADAPTER);
    fs::create_dir_all(&out).with_context(|| format!("cannot create `{}`", out.display()))?;
    // Beside the result, so that a rename installs it: writing over a loaded plugin would crash slurmctld.
    let scratch = tempfile::Builder::new()
        .prefix(".jobweir-")
        .tempdir_in(&out)
        .with_context(|| format!("cannot write in `{}`", out.display()))?;
    write_sources(scratch.path(), &library).context("cannot write the adapter's source")?;
    let built = build.compile(&tree, scratch.path())?;
    fs::set_permissions(&built, fs::Permissions::from_mode(0o755))
        .and_then(|()| fs::rename(&built, &adapter))
        .with_context(|| format!("cannot install `{}`", adapter.display()))?;

    if let Some(barrier) = barrier_to(&library) {
        anstream::eprintln!("warning: {barrier}; slurmctld must be able to read the library as SlurmUser");
    }
    anstream::println!("built {} for Slurm {version}; it loads {}", adapter.display(), library.display());
    Ok(Exit::Success)
}

/// The folder whose adapter slurmctld loads or, if there is none yet, the first that it looks in.
fn plugin_folder(slurmctld: &Slurmctld) -> anyhow::Result<PathBuf> {
    let conf = slurmctld.conf().map(|path| SlurmConf::read(&path)).transpose()?;
    let folders = slurmctld.plugin_folders(conf.as_ref())?;
    let folder = folders.iter().find(|folder| folder.join(ADAPTER).exists()).or(folders.first());
    folder.cloned().context("PluginDir in slurm.conf names no folder")
}

/// `PREFIX/lib/libjobweir.so` for `PREFIX/bin/jobweir` (`lib64` from the RPM), or the library beside a command that
/// cargo built.
fn installed_library() -> anyhow::Result<PathBuf> {
    let command = std::env::current_exe().context("cannot tell where jobweir is installed")?;
    let prefix = command.ancestors().nth(2).unwrap_or(Path::new("/"));
    let installed = ["lib64", "lib"].map(|folder| prefix.join(folder).join(LIBRARY));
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
    /// The folder for the adapter, once the source is known to be of the Slurm that will load it from there.
    fn destination(&self, tree: &Tree<'_>) -> anyhow::Result<PathBuf> {
        if let Some(include) = &self.slurm_include {
            tree.check_against_headers(include)?;
        }
        match (&self.out, Slurmctld::find()) {
            (Some(out), _) if self.slurm_include.is_some() => Ok(out.clone()),
            (out, Some(slurmctld)) => {
                tree.check_against_slurmctld(&slurmctld)?;
                out.clone().map_or_else(|| plugin_folder(&slurmctld), Ok)
            }
            (Some(out), None) if Path::new(SYSTEM_HEADERS).join(VERSION_HEADER).exists() => {
                tree.check_against_headers(Path::new(SYSTEM_HEADERS)).map(|()| out.clone())
            }
            // A machine with no Slurm at all builds for another.
            (Some(out), None) if SlurmConf::find().is_none() => Ok(out.clone()),
            _ => bail!("{}; put it there, or give --slurm-include and --out", slurmctld::NOT_FOUND),
        }
    }

    fn compile(&self, tree: &Tree<'_>, folder: &Path) -> anyhow::Result<PathBuf> {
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
        command.arg("-isystem").arg(tree.top);
        match &self.slurm_include {
            Some(include) => _ = command.arg("-isystem").arg(include),
            None => tree.write_version_header(folder)?,
        }
        command.args(sources).arg("-ldl").arg("-o").arg(&built);
        let status = command.status().with_context(|| format!("cannot run the C compiler `{compiler}`"))?;
        ensure!(status.success(), "the adapter did not compile against `{}`", tree.named.display());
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
