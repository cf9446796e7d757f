//! The sizes of an allocation, and the ways to read one.

/// A size of the job that Slurm starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Size {
    /// Its nodes.
    Nodes,
    /// Its tasks.
    Tasks,
    /// Its CPUs.
    Cpus,
    /// Its GPUs.
    Gpus,
    /// Its CPUs on a node.
    CpusPerNode,
    /// Its GPUs on a node.
    GpusPerNode,
    /// Its memory on a node.
    MemoryPerNode,
    /// All the CPUs that the node has.
    NodeCpus,
}

impl Size {
    /// Those that add up over the components of a heterogeneous job.
    pub const TOTALS: [Self; 4] = [Self::Nodes, Self::Tasks, Self::Cpus, Self::Gpus];
}

/// How a test or a template reads a size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Measure {
    /// As Slurm allocates it. A size on a node is that of the fullest.
    Bound,
    /// As Slurm allocates it. A size on a node covers every node, from the emptiest to the fullest.
    EachNode,
    /// Like [`Self::Bound`], but before CPUs are rounded up to cores.
    Exact,
    /// The least that [`Self::Exact`] can be for the job as it stands.
    #[default]
    Least,
}
