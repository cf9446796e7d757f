//! Runs history through a policy, and reports whose jobs it changes. It serves `jobweir replay` alone.
#![forbid(unsafe_code)]

mod cache;
mod call;
mod comparison;
mod counts;
mod doubts;
mod example;
mod groups;
mod gzip;
mod listing;
mod outcome;
pub mod page;
mod pipeline;
mod policy_inputs;
mod ranking;
mod reach;
pub mod report;
mod seen;
mod setup;
mod source;
mod summary;
mod tally;
mod timeline;
mod worker;

pub use listing::HEADER as CSV_HEADER;
pub use pipeline::replay;
pub use report::Report;
pub use setup::{Error, Named, Setup};
pub use source::holds_stored;
