//! What a running controller says about itself: its revision, its last load, its counts and its latency.
//!
//! The plugin feeds a [`Status`], which writes a [`Snapshot`] to two files in the background.
//! `docs/journal.md` gives their formats.

mod health;
mod latency;
mod live;
mod prometheus;
mod publish;
mod snapshot;

use std::time::{SystemTime, UNIX_EPOCH};

pub use self::health::Finding;
pub use self::latency::Latency;
pub use self::live::{Event, Status, Verdict};
pub use self::publish::Files;
pub use self::snapshot::{Calls, JournalState, LoadFailure, Loads, Refusals, Snapshot};

/// The time in Unix seconds.
pub fn now() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_secs().cast_signed())
}
