//! What Slurm's commands read and print. No I/O and no clock: the caller supplies files and the time.
//!
//! [`Client`] turns an sbatch, salloc, srun or `scontrol update` line into the request that the plugin would
//! be handed. [`Snapshot`] reads a cluster's facts from what scontrol, sinfo and sacctmgr print.
#![forbid(unsafe_code)]

mod client;
mod error;
mod getopt;
mod limits;
mod releases;
pub mod scenario;
mod snapshot;
mod submit;
#[cfg(test)]
mod tests;
pub mod typing;
mod update;
mod values;

pub use client::{Client, Submission};
pub use error::LineError;
pub use snapshot::{Snapshot, SnapshotError};
