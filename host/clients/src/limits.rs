//! The sizes past which input is refused, so that no line takes long to read.

/// The bytes of the script and of all the files that options name, together.
pub(crate) const FILE_BYTES: usize = 16 << 20;

/// The bytes of a command line, and of a script's `#SBATCH` lines together.
pub(crate) const OPTION_BYTES: usize = 256 << 10;

/// The options of a command line, and of one component's `#SBATCH` lines.
pub(crate) const OPTIONS: usize = 1000;

/// The bytes of a script's `#PBS` or `#BSUB` lines together.
pub(crate) const FOREIGN_BYTES: usize = 16 << 10;

/// The components of a heterogeneous job. This is Slurm's own limit.
pub(crate) const COMPONENTS: usize = 128;

/// The members of a list of generic resources.
pub const RESOURCES: usize = 256;
