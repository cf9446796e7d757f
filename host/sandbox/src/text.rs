//! Makes a guest's text fit for a terminal and a log.

use jobweir_policy::printable::blanked;

use crate::limits::{LINE_LENGTH, LINES};

/// One line of bounded length.
pub(crate) fn line(text: &str) -> String {
    let (kept, rest) = text.split_at(text.floor_char_boundary(LINE_LENGTH));
    blanked(kept) + if rest.is_empty() { "" } else { "..." }
}

/// A bounded number of such lines. Taking them does not make room for more.
#[derive(Default)]
pub(crate) struct Lines {
    kept: Vec<String>,
    offered: usize,
}

impl Lines {
    pub(crate) fn push(&mut self, text: &str) {
        if self.offered < LINES {
            self.kept.push(line(text));
        } else if self.offered == LINES {
            self.kept.push(format!("(lines after the first {LINES} are left out)"));
        }
        self.offered += 1;
    }

    /// Returns as many of the texts as the limit still allows.
    pub(crate) fn admit(&mut self, texts: &[String]) -> Vec<String> {
        texts.iter().for_each(|text| self.push(text));
        self.take()
    }

    pub(crate) fn take(&mut self) -> Vec<String> {
        std::mem::take(&mut self.kept)
    }
}
