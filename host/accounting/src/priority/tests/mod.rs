//! The arithmetic and the reading of Slurm's output, without a cluster.

mod jobs;
mod shares;
