//! Finds the status files through slurm.conf. `scontrol` could not tell us while the controller is down.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, ensure};

use crate::slurm_conf::SlurmConf;

/// One file for each controller that has run the plugin.
pub fn status_files() -> Result<Vec<PathBuf>> {
    let conf = SlurmConf::find().context(
        "there is no slurm.conf here; run this on a controller, set SLURM_CONF, or name a status.json",
    )?;
    let folder = SlurmConf::read(&conf)?.state_folder();

    let mut files = match in_subfolders(&folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        files => files.with_context(|| format!("cannot read `{}`", folder.display()))?,
    };
    ensure!(
        !files.is_empty(),
        "there is no status under `{}`; is this a controller that has started with `JobSubmitPlugins=jobweir`?",
        folder.display()
    );
    files.sort();
    Ok(files)
}

fn in_subfolders(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let host = entry?.path();
        let file = host.join("status.json");
        if host.is_dir() && file.try_exists()? {
            files.push(file);
        }
    }
    Ok(files)
}
