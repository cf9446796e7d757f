//! Asks the installed slurmctld what its next start will need. It need not be running.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::slurm::ask;
use crate::slurm_conf::SlurmConf;

pub const NOT_FOUND: &str = "cannot tell which Slurm is installed: slurmctld is not on PATH";

/// The program's path.
pub struct Slurmctld(pub String);

impl Slurmctld {
    /// The one on `PATH`, or else in the `sbin` beside a `bin` there: many sites put only Slurm's `bin` on it.
    pub fn find() -> Option<Self> {
        let folders = Vec::from_iter(env::split_paths(&env::var_os("PATH")?));
        let beside = folders.iter().filter(|bin| bin.ends_with("bin")).map(|bin| bin.with_file_name("sbin"));
        let mut programs = folders.iter().cloned().chain(beside).map(|folder| folder.join("slurmctld"));
        Some(Self(programs.find(|program| program.is_file())?.to_str()?.to_owned()))
    }

    /// Such as `24.11.5`.
    pub fn version(&self) -> Result<String> {
        let said = ask(&[&self.0, "-V"]).context("cannot tell which Slurm is installed")?;
        // A name, and a version that a vendor may have added to: `slurm-wlm 24.11.5`, `slurm 23.02.7-1`.
        let word = said.split_whitespace().nth(1).unwrap_or_default();
        let numbers = Vec::from_iter(word.split(|letter: char| !letter.is_ascii_digit()).take(3));
        ensure!(
            numbers.len() == 3 && !numbers.contains(&""),
            "cannot tell which Slurm is installed: `{} -V` names no version",
            self.0
        );
        Ok(numbers.join("."))
    }

    /// The slurm.conf that it reads. Unless Slurm was configured otherwise, that is `etc/slurm.conf` under its prefix.
    pub fn conf(&self) -> Option<PathBuf> {
        let own = || Some(Path::new(&self.0).canonicalize().ok()?.ancestors().nth(2)?.join("etc/slurm.conf"));
        SlurmConf::named().or_else(|| own().filter(|path| path.exists())).or_else(SlurmConf::find)
    }

    /// Where it looks for a plugin, in order.
    pub fn plugin_folders(&self, conf: Option<&SlurmConf>) -> Result<Vec<PathBuf>> {
        Ok(match conf.and_then(|conf| conf.get("PluginDir")) {
            Some(list) => list.split(':').filter(|folder| !folder.is_empty()).map(PathBuf::from).collect(),
            None => vec![self.default_plugin_folder()?],
        })
    }

    /// Slurm installs its own library in that folder. The variable makes the loader list libraries and stop, as `ldd`
    /// does.
    fn default_plugin_folder(&self) -> Result<PathBuf> {
        let libraries = ask(&["env", "LD_TRACE_LOADED_OBJECTS=1", &self.0, "-V"])?;
        let folder = libraries.lines().find_map(|line| {
            let (path, _address) = line.trim().strip_prefix("libslurmfull.so => ")?.rsplit_once(" (")?;
            Path::new(path).parent()
        });
        Ok(folder
            .context("cannot tell where slurmctld looks for plugins; set PluginDir in slurm.conf")?
            .to_owned())
    }
}
