//! Runs history through a policy, and reports whose jobs it changes. It serves `jobweir replay` alone.
#![forbid(unsafe_code)]

pub mod page;
pub mod report;

pub use report::Report;
