//! What Slurm's commands read and print. It opens no file and reads no clock: the caller supplies both.
//!
//! [`Client`] turns an sbatch, salloc, srun or `scontrol update` line into the request that the plugin would
//! be handed. [`Snapshot`] reads a cluster's facts from what scontrol and sacctmgr print.
//! [`history`] reads past jobs from what sacct prints.
#![forbid(unsafe_code)]

mod buffers;
mod client;
mod error;
mod getopt;
pub mod history;
mod limits;
mod releases;
pub mod scenario;
mod slots;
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
pub use submit::commands_with_option;
