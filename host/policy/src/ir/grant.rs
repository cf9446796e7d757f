//! The values that Slurm chooses after the plugin has run, and which expressions depend on them.

use super::{Expr, Id, Ir, Rule};
use crate::ClusterFacts;
use crate::allocation::{Measure, Size};

/// A value that Slurm chooses after the plugin has run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Granted {
    /// A size.
    Size(Size, Measure),
    /// The architecture of a node.
    Arch,
    /// The types of its GPUs.
    GpuType,
    /// Whether the job gets whole nodes.
    Exclusive,
    /// Whether `--prefer` takes the place of `--constraint`.
    Prefers,
    /// Which of the listed reservations the job runs in.
    Reservation,
    /// The time limit of a job that gives none.
    DefaultTime,
}

impl Granted {
    /// A size. Where the measure makes no difference it becomes [`Measure::Bound`], so that equal sizes share an id.
    pub(crate) fn size(size: Size, measure: Measure) -> Self {
        let is_same = match (size, measure) {
            (_, Measure::Least) | (Size::CpusPerNode | Size::MemoryPerNode, _) => false,
            (Size::Cpus, measure) => measure == Measure::EachNode,
            (Size::GpusPerNode, measure) => measure == Measure::Exact,
            _ => true,
        };
        Self::Size(size, if is_same { Measure::Bound } else { measure })
    }

    fn choices(self) -> Choices {
        match self {
            Self::Size(_, Measure::Least) => Choices::LEAST,
            Self::Size(Size::Nodes | Size::Tasks, _) => Choices::COUNT.and(self.subject()),
            Self::Size(Size::Cpus | Size::Gpus, _) => {
                Choices::COUNT.and(Choices::KIND).and(Choices::SUM).and(self.subject())
            }
            Self::Size(Size::NodeCpus, _) => {
                Choices::COUNT.and(Choices::KIND).and(Choices::NODE_CPUS).and(self.subject())
            }
            Self::Size(_, Measure::EachNode) => Choices::NODES.and(self.subject()),
            Self::Size(..) => Choices::COUNT.and(Choices::KIND).and(self.subject()),
            Self::Arch | Self::GpuType | Self::Exclusive => Choices::KIND.and(self.subject()),
            Self::Prefers => Choices::PREFER,
            Self::Reservation => Choices::RESERVATION,
            Self::DefaultTime => Choices::TIME,
        }
    }

    fn subject(self) -> Choices {
        match self {
            Self::Size(Size::Nodes, _) => Choices::READS_NODES,
            Self::Arch => Choices::READS_ARCH,
            Self::Size(Size::Gpus | Size::GpusPerNode, _) | Self::GpuType => Choices::READS_GPUS,
            _ => Choices::READS_OTHER,
        }
    }
}

/// A set of the choices that Slurm makes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Choices(u16);

impl Choices {
    /// How many nodes, and how the job is laid out on them.
    pub const COUNT: Self = Self(1);
    /// Which kind of node.
    pub const KIND: Self = Self(2);
    /// Which of the job's nodes is looked at.
    pub const NODE: Self = Self(4);
    /// `--prefer` or `--constraint`.
    pub const PREFER: Self = Self(8);
    /// Which reservation.
    pub const RESERVATION: Self = Self(16);
    /// The default time.
    pub const TIME: Self = Self(32);
    /// Not a choice: marks a [`Measure::Least`] value, which depends on the cluster's nodes.
    pub const LEAST: Self = Self(64);
    /// Not a choice: marks a value that counts the earlier components of a heterogeneous job.
    pub const TOTAL: Self = Self(128);
    /// Not a choice: marks a value that calls an extension.
    pub const GUEST: Self = Self(256);
    /// The `READS_` flags say what a value reads of the allocation. Options such as `-N 4` can fix the first three.
    pub(crate) const READS_NODES: Self = Self(512);
    pub(crate) const READS_ARCH: Self = Self(1024);
    pub(crate) const READS_GPUS: Self = Self(2048);
    pub(crate) const READS_OTHER: Self = Self(4096);
    /// Not a choice: marks a value that adds up the job's nodes, which may be of several kinds.
    pub(crate) const SUM: Self = Self(8192);
    /// Not a choice: marks a value that reads how many CPUs a node has.
    pub(crate) const NODE_CPUS: Self = Self(16384);
    /// The choices that Slurm has for every job.
    pub const NODES: Self = Self::COUNT.and(Self::KIND).and(Self::NODE);

    /// The union.
    #[must_use]
    pub const fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// The difference.
    #[must_use]
    pub(crate) const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// Whether the two have a choice in common.
    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// Which of Slurm's choices each rule depends on, and the expressions that describe those choices.
#[derive(Default)]
pub struct GrantIr {
    /// For each expression, the choices that it depends on.
    pub(crate) choices: Vec<Choices>,
    /// For each rule and then each invariant, those that its criteria and requirements depend on.
    pub(crate) of_rules: Vec<Choices>,
    /// The same, for its criteria alone.
    pub(crate) of_criteria: Vec<Choices>,
    /// Whether some rule writes a field that can change a node count that the job gave.
    pub(crate) recounts: bool,
    /// Those that any decision depends on.
    pub all: Choices,
    /// The partition that the job runs in.
    pub partition: Id,
    /// Its time limit there.
    pub time_limit: Id,
    /// The architecture that `--constraint` names, and the one that `--prefer` does.
    pub(crate) named_arch: [Id; 2],
    /// The fewest and the most nodes that its options allow, on nodes of any size.
    pub nodes_anywhere: [Id; 2],
    /// Whether `architectures` gives the CPUs of some node.
    pub(crate) has_node_cpus: bool,
    /// For a cluster whose nodes are not described: the job's fewest, estimated and most nodes.
    pub nodes: [Id; 3],
    /// For such a cluster, the [`Size::TOTALS`].
    pub totals: [Id; 4],
    /// For such a cluster, the nodes that the job's tasks need.
    pub(crate) needed_nodes: Id,
}

impl Ir {
    /// A rule by its index. The invariants follow the rules, and the counts follow those.
    pub(crate) fn rule(&self, index: usize) -> &Rule {
        let invariant = || self.invariants.get(index - self.rules.len());
        let count = || &self.counts[index - self.rules.len() - self.invariants.len()].rule;
        self.rules.get(index).or_else(invariant).unwrap_or_else(count)
    }

    /// Whether a rule or an invariant reads what depends on the cluster's nodes.
    pub fn reads_sizes(&self) -> bool {
        self.grant.of_rules.iter().chain([&self.grant.all]).any(|choices| choices.overlaps(Choices::NODES))
    }

    /// Whether the estimate of a job's nodes can depend on where it runs.
    pub fn knows_node_cpus(&self, facts: &ClusterFacts) -> bool {
        self.grant.has_node_cpus || facts.partitions.values().any(|facts| facts.cpus_per_node.is_some())
    }

    /// The choices of Slurm's that an expression depends on.
    pub fn choices(&self, id: Id) -> Choices {
        self.grant.choices.get(id.index()).copied().unwrap_or_default()
    }
}

impl Expr {
    /// The choices that this node depends on, given those of its operands.
    pub(crate) fn choices_with(&self, mut operands: Choices) -> Choices {
        if let Self::Granted(..) = self {
            // A test of `Cpus` is not a test of `Nodes`, even though the estimate of `Cpus` reads `Nodes`.
            let subjects =
                [Choices::READS_NODES, Choices::READS_ARCH, Choices::READS_GPUS, Choices::READS_OTHER];
            operands = subjects.into_iter().fold(operands, Choices::without);
        }
        self.choices().and(operands)
    }

    /// The choices that this node itself depends on, apart from its operands.
    pub(crate) fn choices(&self) -> Choices {
        match self {
            Self::Granted(granted, _) => granted.choices(),
            Self::Earlier(..) => Choices::TOTAL,
            Self::Guest(_) => Choices::GUEST,
            _ => Choices::default(),
        }
    }
}
