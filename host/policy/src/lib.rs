//! The policy language: YAML to a checked policy, and job to decision. No I/O, clock or `unsafe`.
#![forbid(unsafe_code)]

mod cluster;
mod codes;
mod decision;
pub mod extension;
mod input;
mod job;
mod release;
pub mod syntax;

pub use cluster::{
    AccountFacts, AssociationFacts, ClusterFacts, LicenseFacts, PartitionFacts, QosFacts, ReservationFacts,
    UserFacts,
};
pub use codes::ERROR_CODES;
pub use decision::{Change, Decision, Refusal, Write};
pub use input::{Input, Record};
pub use job::field::{Access, Kept, Row};
pub use job::note::Note;
pub use job::value::{Kind, MILLION, Text, UNLIMITED, Value};
pub use job::{Field, Job};
pub use release::{Release, UnknownRelease};
