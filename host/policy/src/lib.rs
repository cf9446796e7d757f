//! The policy language: YAML to a checked policy, and job to decision. No I/O, clock or `unsafe`.
#![forbid(unsafe_code)]

#[doc(hidden)]
pub mod buffers;
mod cluster;
mod codes;
mod compile;
mod decision;
pub mod extension;
#[doc(hidden)]
pub mod form;
mod input;
mod job;
mod judge;
#[doc(hidden)]
pub mod members;
mod release;
#[doc(hidden)]
pub mod script;
#[doc(hidden)]
pub mod spank;
#[doc(hidden)]
pub mod syntax;
#[doc(hidden)]
pub mod yaml;

#[doc(hidden)]
pub use cluster::limits;
pub use cluster::{
    AccountFacts, AssociationFacts, ClusterFacts, LicenseFacts, PartitionFacts, QosFacts, ReservationFacts,
    UserFacts,
};
pub use codes::ERROR_CODES;
#[doc(hidden)]
pub use compile::key;
pub use decision::{Change, Decision, Refusal, Write};
pub use form::Policy;
pub use input::{Input, Record};
pub use job::field::{Access, Kept, Row};
pub use job::note::Note;
#[doc(hidden)]
pub use job::value::clipped;
pub use job::value::{Kind, MILLION, Text, UNLIMITED, Value};
pub use job::{Field, Job};
pub use judge::{Event, Trace, decide, explain};
#[doc(hidden)]
pub use judge::{broken_invariants, explain_plainly, tied_queues};
pub use release::{Release, UnknownRelease};
pub use yaml::{Diagnostic, Diagnostics, Severity};
