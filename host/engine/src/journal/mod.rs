//! The journal: one JSON line for each decision, with all that is needed to make it again.
//!
//! A [`Journal`] writes it and a [`Reader`] reads it. `docs/journal.md` gives the format.

mod file;
mod line;
mod outcome;
mod reader;
mod size;
mod writer;

pub use self::line::{DecisionLine, LONGEST as LONGEST_LINE, Mode};
pub use self::outcome::{Changed, Outcome, Refused, Written, recorded_members};
pub use self::reader::{Batch, Item, Reader, is_journal};
pub use self::size::of_call as estimated_bytes;
pub use self::writer::{Decided, Journal, Pending};
