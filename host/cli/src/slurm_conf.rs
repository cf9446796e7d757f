//! Reads slurm.conf, which tells how a controller is set up even while it is down.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::site::read_bytes;

const USUAL_PLACES: [&str; 2] = ["/etc/slurm/slurm.conf", "/usr/local/etc/slurm.conf"];
const DEFAULT_STATE: &str = "/var/spool";
const DEEPEST_INCLUDE: usize = 16;

pub struct SlurmConf(BTreeMap<String, String>);

impl SlurmConf {
    /// The file that `SLURM_CONF` names, or else the one in a usual place.
    pub fn find() -> Option<PathBuf> {
        let usual = || USUAL_PLACES.into_iter().map(PathBuf::from).find(|path| path.exists());
        env::var_os("SLURM_CONF").map(PathBuf::from).or_else(usual)
    }

    pub fn read(path: &Path) -> Result<Self> {
        let mut settings = BTreeMap::new();
        read_settings(path, &mut settings, 0)?;
        Ok(Self(settings))
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(&key.to_ascii_lowercase()).map(String::as_str)
    }

    /// Where each controller that runs the plugin has a folder of its own.
    pub fn state_folder(&self) -> PathBuf {
        Path::new(self.get("StateSaveLocation").unwrap_or(DEFAULT_STATE)).join("jobweir")
    }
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
