//! Finds the built product and runs it as a user would.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

/// A path in the checkout.
pub fn checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().join(path)
}

/// A file that cargo built beside this test binary: `jobweir` or `libjobweir.so`.
pub fn built(name: &str) -> PathBuf {
    let path = std::env::current_exe().unwrap().ancestors().nth(2).unwrap().join(name);
    assert!(path.exists(), "{} is not built; `make test` builds it first", path.display());
    path
}

/// Whether this is the full tier of tests, which `make release-check` runs, and not the quick one of `make test`.
pub fn is_full_tier() -> bool {
    std::env::var("JOBWEIR_TIER").is_ok_and(|tier| tier == "full")
}

/// A command whose environment says nothing about Slurm.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os() {
        if ["SBATCH_", "SALLOC_", "SRUN_", "SLURM_"]
            .iter()
            .any(|prefix| name.to_string_lossy().starts_with(prefix))
        {
            command.env_remove(name);
        }
    }
    command.env("TZ", "UTC").env("JOBWEIR_CACHE", compiled_code());
    command
}

/// The compile cache that all tests share.
pub fn compiled_code() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("compiled")
}

/// Lets the policies that this process loads use that cache too.
pub fn cache_compiled_code() {
    jobweir_engine::cache::keep_in(compiled_code(), drop);
}

/// What a command printed, and its exit status.
#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            status: output.status.code().unwrap_or_else(|| panic!("{command:?} was killed: {output:?}")),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

/// A scratch folder in which `jobweir` runs.
pub struct Folder(TempDir);

impl Folder {
    /// A folder with these files in it.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        for (name, text) in files {
            folder.write(name, text);
        }
        folder
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Runs `jobweir` with these words, which are split as a shell would.
    pub fn jobweir(&self, words: &str) -> Ran {
        Ran::of(command(built("jobweir")).args(shlex::split(words).unwrap()).current_dir(self.path()))
    }
}
