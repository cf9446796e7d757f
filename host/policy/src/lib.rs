//! The policy language: YAML to a checked policy, and job to decision. No clock or `unsafe`, and no I/O
//! but to look up a time zone while a policy loads.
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
pub mod description;
pub mod extension;
mod input;
pub mod ir;
mod job;
mod judge;
mod members;
pub mod printable;
mod release;
pub mod script;
pub mod section_keys;
pub mod spank;
pub mod syntax;
pub mod yaml;

#[doc(hidden)]
pub use cluster::hardware;
pub use cluster::limits;
pub use cluster::{
    AccountFacts, AssociationFacts, ClusterFacts, LicenseFacts, PartitionFacts, QosFacts, ReservationFacts,
    UserFacts,
};
pub use codes::{ERROR_CODES, RETRY};
pub use compile::key;
pub use decision::{Change, Decision, Refusal, Write};
pub use input::{Input, Record, Totals};
pub use ir::Policy;
pub use job::note::Note;
pub use job::options::WITHOUT_A_FIELD;
pub use job::row::{Access, CMember, Row, Storage, Trait};
#[doc(hidden)]
pub use job::set::FieldSet;
#[doc(hidden)]
pub use job::value::clipped;
pub use job::value::{Kind, Text, Value};
pub use job::{Field, Job};
pub use job::{keywords, packed};
pub use judge::{Event, Trace, decide, explain};
pub use judge::{
    Tried, broken_invariants, counted_in, decide_live, decide_next, decide_past, explain_briefly,
    explain_next, explain_plainly, tied_queues,
};
pub use release::{Release, UnknownRelease};
pub use syntax::units::{MILLION, UNLIMITED};
pub use yaml::{Diagnostic, Diagnostics, Severity};
