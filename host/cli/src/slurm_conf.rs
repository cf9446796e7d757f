//! Reads slurm.conf, which tells how a controller is set up even while it is down.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, iter};

use anyhow::{Context, Result, ensure};
use jobweir_engine::settings::Settings;

use crate::site::read_bytes;

/// The last is where a node without a file of its own keeps the controller's.
const USUAL_PLACES: [&str; 3] =
    ["/etc/slurm/slurm.conf", "/usr/local/etc/slurm.conf", "/run/slurm/conf/slurm.conf"];
const DEFAULT_STATE: &str = "/var/spool";
const DEEPEST_INCLUDE: usize = 16;

pub struct SlurmConf(BTreeMap<String, String>);

impl SlurmConf {
    /// The file that `SLURM_CONF` names, or else the one in a usual place.
    pub fn find() -> Option<PathBuf> {
        Self::named().or_else(|| Self::places().into_iter().find(|path| path.exists()))
    }

    /// Where the file may be: where `SLURM_CONF` says, or else in the usual places.
    pub fn places() -> Vec<PathBuf> {
        Self::named().map_or_else(|| USUAL_PLACES.map(PathBuf::from).into(), |path| vec![path])
    }

    /// The file that `SLURM_CONF` names. An empty variable names none.
    pub fn named() -> Option<PathBuf> {
        env::var_os("SLURM_CONF").filter(|path| !path.is_empty()).map(PathBuf::from)
    }

    pub fn read(path: &Path) -> Result<Self> {
        let mut settings = BTreeMap::new();
        read_settings(path, path, &mut settings, 0)?;
        Ok(Self(settings))
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(&key.to_ascii_lowercase()).map(String::as_str)
    }

    /// The plugin's settings.
    pub fn settings(&self) -> Settings {
        Settings::new(
            self.get("SlurmctldParameters").unwrap_or_default(),
            self.get("SlurmctldLogFile").map(Path::new),
        )
    }

    /// Where each controller that runs the plugin has a folder of its own.
    pub fn state_folder(&self) -> PathBuf {
        Path::new(self.get("StateSaveLocation").unwrap_or(DEFAULT_STATE)).join("jobweir")
    }
}

/// Gathers `Key=value` words by their keys in lower case. As in Slurm, the last of a key wins.
fn read_settings(
    conf: &Path,
    path: &Path,
    settings: &mut BTreeMap<String, String>,
    depth: usize,
) -> Result<()> {
    ensure!(depth < DEEPEST_INCLUDE, "`{}` includes itself", path.display());
    let bytes = read_bytes(path).with_context(|| format!("cannot read `{}`", path.display()))?;
    for line in whole_lines(&String::from_utf8_lossy(&bytes)).lines() {
        match line.trim().split_once(char::is_whitespace) {
            Some((word, name)) if word.eq_ignore_ascii_case("include") => {
                let cluster = settings.get("clustername").map_or("", String::as_str).to_ascii_lowercase();
                let name = name.trim().replace("%c", &cluster);
                // Slurm 24.11 looks beside slurm.conf, and 22.05 beside the file that holds the line.
                let [first, second] = [conf, path].map(|file| file.with_file_name("").join(&name));
                let included = if !first.exists() && second.exists() { second } else { first };
                read_settings(conf, &included, settings, depth + 1)?;
            }
            _ => {
                settings.extend(pairs(line).map(|(key, value)| (key.to_ascii_lowercase(), value.to_owned())))
            }
        }
    }
    Ok(())
}

/// The text without comments and escapes, and with each continued line joined to the next.
fn whole_lines(text: &str) -> String {
    let mut whole = String::new();
    'lines: for line in text.lines() {
        let mut letters = line.chars();
        while let Some(letter) = letters.next().filter(|letter| *letter != '#') {
            let rest = letters.as_str();
            let is_last =
                || !rest.starts_with('#') && matches!(rest.trim_start().chars().next(), None | Some('#'));
            match letter {
                '\\' if is_last() => continue 'lines,
                '\\' => whole.extend(letters.next()),
                _ => whole.push(letter),
            }
        }
        whole.push('\n');
    }
    whole
}

/// A value ends at a space, unless all of it is in double quotes. No other quote means anything.
fn pairs(mut line: &str) -> impl Iterator<Item = (&str, &str)> {
    iter::from_fn(move || {
        let (key, after) = line.split_once('=')?;
        let after = after.trim_start();
        let quoted = after.strip_prefix('"').and_then(|text| text.split_once('"'));
        let value;
        (value, line) = quoted.or_else(|| after.split_once(char::is_whitespace)).unwrap_or((after, ""));
        Some((key.trim(), value))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_read_as_slurm_reads_it() {
        for (text, expected) in [
            ("A=b,\\\nc", "A b,c"),
            ("A=b,\\\r\nc\r\n", "A b,c"),
            ("A=b,\\ \t\nc", "A b,c"),
            ("A=b,\\ # why\nc", "A b,c"),
            ("#A=b,\\\nC=d", "C d"),
            ("A=b\\\\\nC=d", "A b\\; C d"),
            ("A=b\\#c#d", "A b#c"),
            ("A=o'brien C = d=e", "A o'brien; C d=e"),
            ("A=\"b = c\"\tD=\"\"", "A b = c; D "),
        ] {
            let whole = whole_lines(text);
            let found = whole.lines().flat_map(pairs).map(|(key, value)| format!("{key} {value}"));
            assert_eq!(Vec::from_iter(found).join("; "), expected, "{text:?}");
        }
    }
}
