//! The sizes past which input is refused, so that no line takes long to read.

/// The bytes of a script, a host file or a file of variables.
pub(crate) const FILE_BYTES: usize = 16 << 20;

/// The bytes of a command line, and of a script's `#SBATCH` lines together.
pub(crate) const OPTION_BYTES: usize = 256 << 10;

/// The bytes of a script's `#PBS` or `#BSUB` lines together.
pub(crate) const FOREIGN_BYTES: usize = 16 << 10;

/// The components of a heterogeneous job. This is Slurm's own limit.
pub(crate) const COMPONENTS: usize = 128;

/// The members of a list of generic resources.
pub(crate) const RESOURCES: usize = 256;
