//! Checks that a Slurm source tree is the one behind the installed headers.

use std::fmt;
use std::fs;
use std::path::Path;

use anyhow::{Context, ensure};

const OLDEST: Version = Version([22, 5, 0]);

/// A release of Slurm down to the micro number, which a plugin must match.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version([u8; 3]);

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [year, month, micro] = self.0;
        write!(f, "{year}.{month:02}.{micro}")
    }
}

/// The version that both the source tree and the installed headers have.
pub fn version(source: &Path, include: &Path) -> anyhow::Result<Version> {
    let (meta, header) = (source.join("META"), include.join("slurm/slurm_version.h"));
    let of_source =
        read(&meta, from_meta).context("--slurm-source must be the top of Slurm's source tree")?;
    let installed =
        read(&header, from_header).context("--slurm-include must hold Slurm's installed headers")?;
    ensure!(
        of_source == installed,
        "`{}` is the source of Slurm {of_source}, but `{}` belongs to {installed}; \
         use the tree that slurmctld was built from",
        source.display(),
        header.display(),
    );
    ensure!(installed >= OLDEST, "Slurm {installed} is too old; jobweir needs {OLDEST} or later");
    Ok(installed)
}

fn read(path: &Path, parse: fn(&str) -> Option<Version>) -> anyhow::Result<Version> {
    let bytes = fs::read(path).with_context(|| format!("cannot read `{}`", path.display()))?;
    parse(&String::from_utf8_lossy(&bytes)).with_context(|| format!("`{}` names no version", path.display()))
}

fn from_meta(text: &str) -> Option<Version> {
    let number = |key| text.lines().find_map(|line| line.trim().strip_prefix(key)?.trim().parse().ok());
    Some(Version([number("Major:")?, number("Minor:")?, number("Micro:")?]))
}

fn from_header(text: &str) -> Option<Version> {
    let digits = text
        .lines()
        .find_map(|line| line.strip_prefix("#define SLURM_VERSION_NUMBER")?.trim().strip_prefix("0x"))?;
    let [_, year, month, micro] = u32::from_str_radix(digits, 16).ok()?.to_be_bytes();
    Some(Version([year, month, micro]))
}
