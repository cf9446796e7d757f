//! Checks that a Slurm source tree is of the installed release, and makes the one header that it lacks.

use std::fmt;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::slurmctld::Slurmctld;

pub const VERSION_HEADER: &str = "slurm/slurm_version.h";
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

/// Slurm's source, unpacked.
pub struct Tree<'a> {
    pub top: &'a Path,
    /// The folder or file that the user named.
    pub named: &'a Path,
    pub version: Version,
}

impl<'a> Tree<'a> {
    pub fn read(top: &'a Path, named: &'a Path) -> Result<Self> {
        let version = read(&top.join("META"), from_meta)
            .with_context(|| format!("`{}` is not the top of Slurm's source tree", named.display()))?;
        ensure!(version >= OLDEST, "Slurm {version} is too old; jobweir needs {OLDEST} or later");
        Ok(Self { top, named, version })
    }

    pub fn check_against_headers(&self, include: &Path) -> Result<()> {
        let header = include.join(VERSION_HEADER);
        let installed =
            read(&header, from_header).context("--slurm-include must hold Slurm's installed headers")?;
        self.check_against(&header, &installed.to_string())
    }

    pub fn check_against_slurmctld(&self, slurmctld: &Slurmctld) -> Result<()> {
        self.check_against(Path::new(&slurmctld.0), &slurmctld.version()?)
    }

    fn check_against(&self, file: &Path, installed: &str) -> Result<()> {
        ensure!(
            self.version.to_string() == installed,
            "`{}` is the source of Slurm {}, but `{}` belongs to {installed}; \
             use the source that slurmctld was built from, or upgrade Slurm first",
            self.named.display(),
            self.version,
            file.display(),
        );
        Ok(())
    }

    /// Writes under `include` what `configure` would. All of Slurm's other headers are in the source as they are.
    pub fn write_version_header(&self, include: &Path) -> Result<()> {
        let template = fs::read_to_string(self.top.join(VERSION_HEADER).with_extension("h.in"))
            .with_context(|| format!("cannot read `{VERSION_HEADER}.in` in `{}`", self.named.display()))?;
        let [year, month, micro] = self.version.0;
        let definition = format!("#define SLURM_VERSION_NUMBER 0x{year:02x}{month:02x}{micro:02x}");
        fs::create_dir(include.join("slurm"))?;
        Ok(fs::write(
            include.join(VERSION_HEADER),
            template.replace("#undef SLURM_VERSION_NUMBER", &definition),
        )?)
    }
}

fn read(path: &Path, parse: fn(&str) -> Option<Version>) -> Result<Version> {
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
