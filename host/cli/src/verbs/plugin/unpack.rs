//! Turns Slurm's tarball or source package into a source tree, with the package's patches applied.
//!
//! Each kind is left to the tool that built Slurm from it, so the tree is the one that the compiler saw then.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::fs::symlink;
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};

/// The tree's place in the scratch folder is at most this deep: `BUILD/slurm-X-build/slurm-X` with rpm 4.20.
const DEEPEST_TREE: usize = 3;

/// The top of the source tree: `source` itself if it is a folder, or else a folder in `scratch`.
pub fn source_tree(source: &Path, scratch: &Path) -> Result<PathBuf> {
    let shown = source.display();
    let found = fs::metadata(source).with_context(|| format!("cannot read `{shown}`"))?;
    if found.is_dir() {
        return Ok(source.to_owned());
    }
    ensure!(found.is_file(), "`{shown}` is neither a folder nor a regular file");
    File::open(source).with_context(|| format!("cannot read `{shown}`"))?;
    let (file, tools) = (path::absolute(source)?, Tools { scratch });
    match source.extension().and_then(|ending| ending.to_str()) {
        Some("rpm") => tools.source_rpm(&file),
        Some("dsc") => tools.debian_source(&file),
        _ => tools.tarball(&file),
    }
    .with_context(|| format!("cannot unpack `{shown}`"))?;
    match trees_in(scratch, DEEPEST_TREE).as_slice() {
        [tree] => Ok(tree.clone()),
        [] => bail!("`{shown}` does not hold Slurm's source: no folder in it has `META` and `slurm/slurm.h`"),
        _ => bail!("`{shown}` holds several trees of Slurm's source; unpack it, and name one"),
    }
}

fn trees_in(folder: &Path, depth: usize) -> Vec<PathBuf> {
    if folder.join("META").is_file() && folder.join("slurm/slurm.h").is_file() {
        return vec![folder.to_owned()];
    }
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let folders = entries.filter(|entry| depth > 0 && entry.file_type().is_ok_and(|kind| kind.is_dir()));
    folders.flat_map(|entry| trees_in(&entry.path(), depth - 1)).collect()
}

/// Runs programs that have one folder to work in, as their home and for their temporary files too.
struct Tools<'a> {
    scratch: &'a Path,
}

impl Tools<'_> {
    fn tarball(&self, file: &Path) -> Result<()> {
        let mut tar = self.command("tar");
        tar.env_remove("TAR_OPTIONS").args(["--no-same-owner", "--no-same-permissions", "-xf"]).arg(file);
        run(&mut tar, "tar").map(drop)
    }

    fn debian_source(&self, file: &Path) -> Result<()> {
        run(self.command("dpkg-source").args(["--no-copy", "-x"]).arg(file).arg("source"), "dpkg-dev")
            .map(drop)
    }

    fn source_rpm(&self, file: &Path) -> Result<()> {
        // rpm would take some names for patterns.
        let link = "source.rpm";
        symlink(file, self.scratch.join(link))?;
        // The scratch database has no keys. Digests are still checked.
        let package = ["--nosignature", "--nomanifest", link];
        let query = |format| run(self.rpm("rpm").args(["-qp", "--queryformat", format]).args(package), "rpm");

        // Unpacking runs the spec's commands, so first make sure that it is Slurm's.
        let name = query("%{NAME}")?;
        ensure!(name.contains("slurm"), "it is a package of `{name}`, not of Slurm");
        ensure!(
            query("%{SOURCEPACKAGE}")? == "1",
            "it holds no source; use the `.src.rpm` that it was built from"
        );
        run(self.rpm("rpm").arg("-i").args(package), "rpm")?;
        let spec = fs::read_dir(self.scratch.join("SPECS"))?.next().context("it has no spec")??.path();

        let mut prepare = self.rpm("rpmbuild");
        // SchedMD's spec learns of its patches from `--define "patch …"`. The package lists them, last first.
        let patches = query("[%{PATCH}\n]")?;
        if !patches.is_empty() && String::from_utf8_lossy(&fs::read(&spec)?).contains("%{?patch}") {
            prepare.arg("--define").arg(format!("patch {}", Vec::from_iter(patches.lines().rev()).join(" ")));
        }
        run(prepare.args(["-bp", "--nodeps", "--quiet"]).arg(spec), "rpm-build").map(drop)
    }

    fn rpm(&self, program: &str) -> Command {
        let mut rpm = self.command(program);
        let top = self.scratch.to_string_lossy().replace('%', "%%");
        for (name, folder) in [
            ("_topdir", ""),
            ("_tmppath", ""),
            ("_dbpath", "/database"),
            ("_sourcedir", "/SOURCES"),
            ("_specdir", "/SPECS"),
            ("_builddir", "/BUILD"),
        ] {
            rpm.arg("--define").arg(format!("{name} {top}{folder}"));
        }
        rpm
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.scratch).env("HOME", self.scratch).env("TMPDIR", self.scratch);
        command.stdin(Stdio::null());
        command
    }
}

/// Returns the standard output. `package` is the one that has the program.
fn run(command: &mut Command, package: &str) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = match command.output() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            bail!("`{program}` is not on PATH; install the package `{package}`")
        }
        output => output.with_context(|| format!("cannot run `{program}`"))?,
    };
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    if !output.status.success() {
        anstream::eprint!("{stdout}{stderr}");
        bail!(
            "`{program}` failed; see above whether the file is cut off or of another kind, or something is missing"
        );
    }
    Ok(stdout.into_owned())
}
