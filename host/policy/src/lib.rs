//! The policy language: YAML to a checked policy, and job to decision. No I/O, clock or `unsafe`.
//!
//! The crate is internal. `jobweir-engine` exports some of its types; on those, `#[doc(hidden)]` marks what is not
//! promised.
#![forbid(unsafe_code)]

mod allocation;
pub mod buffers;
mod cluster;
mod codes;
mod compile;
mod decision;
pub mod extension;
pub mod form;
mod input;
mod job;
mod judge;
pub mod members;
mod release;
pub mod script;
pub mod spank;
pub mod syntax;
mod walks;
pub mod yaml;

#[doc(hidden)]
pub use allocation::SIZE_FIELDS;
#[doc(hidden)]
pub use cluster::hardware;
pub use cluster::limits;
pub use cluster::{
    AccountFacts, AssociationFacts, CLUSTER_FIELDS, ClusterFacts, LOGIN_FIELDS, LicenseFacts, PartitionFacts,
    QosFacts, ReservationFacts, UserFacts,
};
pub use codes::ERROR_CODES;
pub use compile::key;
pub use decision::{Change, Decision, Refusal, Write};
pub use form::Policy;
pub use input::{Input, Record, Totals};
pub use job::field::{Access, Kept, Row};
pub use job::note::Note;
#[doc(hidden)]
pub use job::value::clipped;
pub use job::value::{Kind, MILLION, Text, UNLIMITED, Value};
pub use job::{Field, Job};
pub use judge::{Event, Trace, decide, explain};
pub use judge::{broken_invariants, decide_watching_groups, explain_plainly, tied_queues};
pub use release::{Release, UnknownRelease};
pub use yaml::{Diagnostic, Diagnostics, Severity};
