//! Why a line sends no request.

use jobweir_policy::printable;

/// A line that Slurm's own command would refuse, or that is past one of our limits.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct LineError(pub(crate) String);

impl LineError {
    /// The same error, saying where the text at fault came from.
    pub fn within(self, place: &str) -> Self {
        Self(format!("{place}: {}", self.0))
    }
}

/// Returns a [`LineError`] with this message.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::LineError(format!($($message)*)))
    };
}

pub(crate) use refuse;

/// A user's text for a message: in backticks, on one line, and cut short if it is long.
pub fn quoted(text: &str) -> String {
    const LONGEST: usize = 80;
    let shown = printable::escaped(&String::from_iter(text.chars().take(LONGEST)));
    let cut = if text.chars().nth(LONGEST).is_some() { "..." } else { "" };
    format!("`{shown}{cut}`")
}

/// The name that a mistyped word most likely meant.
pub fn nearest<'a>(word: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_ascii_lowercase();
    let most = (word.len() / 3).clamp(1, 3);
    names
        .filter(|name| name.len().abs_diff(word.len()) <= most)
        .map(|name| (strsim::osa_distance(&word, &name.to_ascii_lowercase()), name))
        .filter(|(distance, _)| *distance <= most)
        .min()
        .map(|(_, name)| name)
}
