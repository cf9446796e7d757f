//! Finds a job's or a user's decisions in the journal, and tells them. It serves `jobweir why` alone.
#![forbid(unsafe_code)]

mod files;
mod job;
mod scan;
mod story;

pub use self::files::Journals;
pub use self::job::{Known, Wanted, decisions_of_job};
pub use self::scan::{Gaps, decisions_of_user};
pub use self::story::Story;
