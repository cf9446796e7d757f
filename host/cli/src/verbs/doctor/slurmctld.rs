//! Asks the installed slurmctld what its next start will need. It need not be running.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::slurm::ask;
use crate::slurm_conf::SlurmConf;

pub struct Slurmctld {
    /// Such as `24.11.5`.
    pub version: String,
    /// Where it looks for a plugin, in order.
    pub plugin_folders: Vec<PathBuf>,
}

impl Slurmctld {
    pub fn installed(conf: &SlurmConf) -> Result<Self> {
        let said = ask(&["slurmctld", "-V"]).context("cannot tell which Slurm is installed")?;
        // A name, and a version that a vendor may have added to: `slurm-wlm 24.11.5`, `slurm 23.02.7-1`.
        let word = said.split_whitespace().nth(1).unwrap_or_default();
        let version =
            word.split(|letter: char| !letter.is_ascii_digit()).take(3).collect::<Vec<_>>().join(".");
        let plugin_folders = match conf.get("PluginDir") {
            Some(folders) => {
                folders.split(':').filter(|folder| !folder.is_empty()).map(PathBuf::from).collect()
            }
            None => vec![default_plugin_folder()?],
        };
        Ok(Self { version, plugin_folders })
    }
}

/// Slurm installs its own library in that folder. The variable makes the loader list libraries and stop, as `ldd` does.
fn default_plugin_folder() -> Result<PathBuf> {
    let libraries = ask(&["env", "LD_TRACE_LOADED_OBJECTS=1", "slurmctld", "-V"])?;
    let folder = libraries.lines().find_map(|line| {
        let (path, _address) = line.trim().strip_prefix("libslurmfull.so => ")?.rsplit_once(" (")?;
        Path::new(path).parent()
    });
    Ok(folder
        .context("cannot tell where slurmctld looks for plugins; set PluginDir in slurm.conf")?
        .to_owned())
}
