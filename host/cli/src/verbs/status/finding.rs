//! Finds the status files through slurm.conf. `scontrol` could not tell us while the controller is down.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use anyhow::{Context, Result, bail, ensure};

use crate::site::read_bytes;

const USUAL_PLACES: [&str; 2] = ["/etc/slurm/slurm.conf", "/usr/local/etc/slurm.conf"];
const DEFAULT_STATE: &str = "/var/spool";
const DEEPEST_INCLUDE: usize = 16;

/// One file for each controller that has run the plugin.
pub fn status_files() -> Result<Vec<PathBuf>> {
    let usual = || USUAL_PLACES.into_iter().map(PathBuf::from).find(|path| path.exists());
    let Some(conf) = env::var_os("SLURM_CONF").map(PathBuf::from).or_else(usual) else {
        bail!("there is no slurm.conf here; run this on a controller, set SLURM_CONF, or name a status.json");
    };
    let mut settings = BTreeMap::new();
    read_settings(&conf, &mut settings, 0)?;
    let state = settings.get("statesavelocation").map_or(DEFAULT_STATE, String::as_str);
    let folder = Path::new(state).join("jobweir");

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

/// Gathers `Key=value` words by their keys in lower case. As in Slurm, the last of a key wins.
fn read_settings(path: &Path, settings: &mut BTreeMap<String, String>, depth: usize) -> Result<()> {
    ensure!(depth < DEEPEST_INCLUDE, "`{}` includes itself", path.display());
    let bytes = read_bytes(path).with_context(|| format!("cannot read `{}`", path.display()))?;
    for line in String::from_utf8_lossy(&bytes).replace("\\\n", "").lines() {
        let line = line.split('#').next().unwrap_or_default().trim();
        match line.split_once(char::is_whitespace) {
            Some((word, name)) if word.eq_ignore_ascii_case("include") => {
                let name = name.trim().replace("%c", settings.get("clustername").map_or("", String::as_str));
                read_settings(&path.with_file_name("").join(name), settings, depth + 1)?;
            }
            _ => {
                let closed_up = line.split('=').map(str::trim).collect::<Vec<_>>().join("=");
                let words = shlex::split(&closed_up).unwrap_or_default();
                let pairs = words.iter().filter_map(|word| word.split_once('='));
                settings.extend(pairs.map(|(key, value)| (key.to_ascii_lowercase(), value.to_owned())));
            }
        }
    }
    Ok(())
}
