//! The journal: one JSON line for each decision, with all that is needed to make it again.
//!
//! A [`Journal`] writes it and a [`Reader`] reads it. `docs/journal.md` gives the format.

mod file;
mod line;
mod outcome;
mod reader;
mod weight;
mod writer;

pub use self::line::{Entry, Mode};
pub use self::outcome::{Changed, Outcome, Refused, Written};
pub use self::reader::{Batch, Item, Reader, is_journal};
pub use self::weight::of_call as weight;
pub use self::writer::{Decided, Journal, Pending};
