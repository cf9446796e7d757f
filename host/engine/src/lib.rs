//! A policy with its files and extensions, as one hashed revision; and all that a program needs to embed it.
//!
//! Load a [`Revision`] once, then call [`decide`] for each job, from any number of threads.
//! `examples/embed.rs` is a whole program.
//!
//! Later releases keep the items that `docs/embedding.md` lists. Whatever else can be reached from here, such as
//! the hidden modules, serves jobweir's own crates and may change in any release.
#![forbid(unsafe_code)]

#[doc(hidden)]
pub mod ages;
#[doc(hidden)]
pub mod cache;
mod disk_space;
#[doc(hidden)]
pub mod inspection;
#[doc(hidden)]
pub mod installation;
#[doc(hidden)]
pub mod journal;
mod origin;
#[doc(hidden)]
pub mod plain_jobs;
mod read;
#[cfg(target_os = "linux")]
#[doc(hidden)]
pub mod reload;
mod remembered;
mod revision;
mod script;
#[doc(hidden)]
pub mod settings;
mod sources;
#[doc(hidden)]
pub mod status;
#[doc(hidden)]
pub mod supervision {
    //! Lets a caller measure and stop the guests that run for it.
    pub use jobweir_sandbox::{processor_time, supervised};
}
#[doc(hidden)]
pub mod text;

pub use jobweir_policy::{
    AccountFacts, AssociationFacts, Change, ClusterFacts, Decision, Diagnostic, Diagnostics, Field, Input,
    Job, LicenseFacts, Note, PartitionFacts, Policy, QosFacts, Record, Refusal, Release, ReservationFacts,
    Severity, Text, UNLIMITED, UnknownRelease, UserFacts, Value, Write, decide,
};

pub use crate::revision::{LoadError, Revision};
