//! What Slurm's clients send. It opens no file and reads no clock: the caller supplies both.
//!
//! [`Client`] turns an sbatch, salloc, srun or `scontrol update` line into the request that the plugin would be handed.
#![forbid(unsafe_code)]

mod buffers;
mod client;
mod error;
mod getopt;
mod limits;
mod releases;
mod slots;
mod submit;
#[cfg(test)]
mod tests;
pub mod typing;
mod update;
mod values;

pub use client::{Client, Submission};
pub use error::{LineError, nearest, quoted};
pub use limits::RESOURCES;
pub use slots::Slots;
pub use submit::{commands_with_option, without_prefixes};
pub use update::read as read_update;
pub use values::{after, is_any};
