//! A Slurm release, and each way in which releases differ. Elsewhere, only tables of options and the adapter name one.

/// Makes a method of [`Release`] for each name, which is true from the release above it on.
macro_rules! differences {
    ($($year:literal, $month:literal { $($(#[$doc:meta])+ $name:ident,)* })*) => {
        impl Release {
            $($(
                $(#[$doc])+
                #[doc(hidden)]
                pub fn $name(self) -> bool {
                    self >= Self::new($year, $month)
                }
            )*)*
        }
    };
}

mod clients;
mod controller;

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
    /// The releases that jobweir models, oldest first.
    #[doc(hidden)]
    pub const KNOWN: [Self; 8] = [
        Self::new(22, 5),
        Self::new(23, 2),
        Self::new(23, 11),
        Self::new(24, 5),
        Self::new(24, 11),
        Self::new(25, 5),
        Self::new(25, 11),
        Self::new(26, 5),
    ];

    /// The first release of which something is true.
    #[doc(hidden)]
    pub fn first_that(holds: fn(Self) -> bool) -> Self {
        Self::KNOWN.into_iter().find(|release| holds(*release)).unwrap_or(Self::new(u8::MAX, 0))
    }

    /// What an administrator should hear if it is newer than any that jobweir models.
    #[doc(hidden)]
    pub fn warning(self) -> Option<String> {
        let [.., last] = Self::KNOWN;
        (self > last).then(|| {
            format!("Slurm {self} is newer than this jobweir knows, and is taken to behave like {last}")
        })
    }

    /// What it puts before the name of a generic resource.
    #[doc(hidden)]
    pub fn gres_prefix(self) -> &'static str {
        if self.has_slash_after_gres() { "gres/" } else { "gres:" }
    }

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
