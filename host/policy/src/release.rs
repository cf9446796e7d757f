//! A Slurm release, which jobweir knows only as data.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A major release of Slurm, such as 24.11.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Release {
    year: u8,
    month: u8,
}

/// Text that names no supported release.
#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a Slurm release from 22.05 on, such as 24.11")]
pub struct UnknownRelease(String);

impl Release {
    /// The release of this year and month: `Release::new(24, 11)`.
    pub const fn new(year: u8, month: u8) -> Self {
        Self { year, month }
    }
}

impl Default for Release {
    fn default() -> Self {
        Self::new(24, 11)
    }
}

impl FromStr for Release {
    type Err = UnknownRelease;

    /// Reads `24.11` or `24.11.5`.
    fn from_str(text: &str) -> Result<Self, UnknownRelease> {
        let mut parts = text.trim().split('.').map(str::parse);
        match (parts.next(), parts.next()) {
            (Some(Ok(year @ 22..)), Some(Ok(month @ 1..=12))) => Ok(Self::new(year, month)),
            _ => Err(UnknownRelease(text.to_owned())),
        }
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{:02}", self.year, self.month)
    }
}

impl From<Release> for String {
    fn from(release: Release) -> Self {
        release.to_string()
    }
}

impl TryFrom<String> for Release {
    type Error = UnknownRelease;

    fn try_from(text: String) -> Result<Self, UnknownRelease> {
        text.parse()
    }
}
