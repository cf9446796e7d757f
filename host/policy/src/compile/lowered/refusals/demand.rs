//! The least that Slurm can count against a job's limits, and whose limits those are.
//!
//! `Cpus` and its like are best guesses. These are lower bounds: Slurm may add to them, as it rounds up to cores or
//! gives whole nodes, but never counts less.

use crate::cluster::{Enforced, QosFlag, Tres};
use crate::ir::Arithmetic::{Add, Divide, Scale, Spread};
use crate::ir::{
    AssociationFact, Binary, Builder, Comparison, Context, Expr, Fact, Id, PartitionFact, QosFact, Source,
    Unary,
};
use crate::{Field, MILLION, UNLIMITED};

pub(super) struct Demand<'d> {
    pub b: &'d Builder,
    pub account: Id,
    /// The job's partition; none if it lists several.
    pub partition: Id,
    pub qos: Id,
    pub partition_qos: Id,
    /// Whether the association is certain. A reservation brings its own partition, which is not known here.
    pub knows_association: Id,
    /// The shortest time limit that the job accepts.
    pub time: Id,
    /// The most nodes that it accepts, if it says.
    pub most_nodes: Id,
    amounts: [Id; Tres::ALL.len()],
}

impl<'d> Demand<'d> {
    pub fn new(b: &'d Builder, account: Id) -> Self {
        let given = |field| b.stored(Source::Current, field);
        let fact = |fact| b.add(Expr::Fact(fact));
        // Slurm refuses a list of partitions if the job's association is for one of them alone.
        let named = b.first([b.add(Expr::Chosen(Field::Partition)), b.context(Context::DefaultPartition)]);
        let partition = b.share(b.choose(is_single(b, Field::Partition), named, Id::NONE));
        let qos = b.first([b.add(Expr::Chosen(Field::Qos)), fact(Fact::DefaultQos(account, partition))]);
        let times = [given(Field::TimeMin), given(Field::TimeLimit), fact(Fact::DefaultTime(partition))];
        let mut demand = Self {
            b,
            account,
            partition,
            qos: b.share(qos),
            partition_qos: b.share(fact(Fact::OfPartition(PartitionFact::Qos, partition))),
            knows_association: b
                .any([b.is_unset(given(Field::Reservation)), b.is_set(given(Field::Partition))]),
            time: b.first(times.into_iter().chain([b.constant(1)])),
            most_nodes: Id::NONE,
            amounts: [Id::NONE; Tres::ALL.len()],
        };
        demand.size();
        demand.amounts[Tres::Billing as usize] = b.share(demand.billing());
        demand
    }

    fn size(&mut self) {
        let (b, one) = (self.b, self.b.constant(1));
        let [tasks, per_node] = [Field::Tasks, Field::TasksPerNode].map(|field| self.given(field));
        let asked =
            b.largest(one, [b.first([self.given(Field::Nodes), b.arithmetic(tasks, Spread, per_node)])]);
        let tasks = b.first([tasks, b.arithmetic(asked, Scale, b.first([per_node, one]))]);
        let cpus = b.arithmetic(tasks, Scale, b.first([self.given(Field::CpusPerTask), one]));
        let cpus = b.share(b.choose(self.given(Field::Overcommit), asked, cpus));
        let node_cpus = b.add(Expr::Fact(Fact::CpusPerNode(self.partition)));
        let nodes = b.share(b.largest(asked, [b.arithmetic(cpus, Spread, node_cpus)]));
        let gpus = b.share(b.largest(
            self.gpus_in(Field::GresPerJob),
            [
                b.arithmetic(self.gpus_in(Field::Gres), Scale, nodes),
                b.arithmetic(self.gpus_in(Field::GresPerTask), Scale, tasks),
            ],
        ));
        let by_gpus = b.arithmetic(gpus, Scale, self.given(Field::CpusPerGpu));
        let cpus = b.share(b.largest(cpus, [b.choose(self.given(Field::Overcommit), Id::NONE, by_gpus)]));
        let memory = [(Field::Memory, nodes), (Field::MemoryPerCpu, cpus), (Field::MemoryPerGpu, gpus)]
            .map(|(field, count)| b.arithmetic(self.size_in(field), Scale, count));
        let memory = b.share(b.first(memory.into_iter().chain([b.constant(0)])));
        for (tres, amount) in
            [(Tres::Node, nodes), (Tres::Cpu, cpus), (Tres::Gpu, gpus), (Tres::Memory, memory)]
        {
            self.amounts[tres as usize] = amount;
        }
        let up_to = self.given(Field::NodesUpTo);
        self.most_nodes = b.choose(self.is_positive(up_to), b.largest(nodes, [up_to]), Id::NONE);
    }

    fn billing(&self) -> Id {
        let (b, zero) = (self.b, self.b.constant(0));
        let of_partition = |fact| b.add(Expr::Fact(Fact::OfPartition(fact, self.partition)));
        let costs = [Tres::Node, Tres::Cpu, Tres::Gpu, Tres::Memory].map(|tres| {
            let cost = b.arithmetic(of_partition(PartitionFact::Weight(tres)), Scale, self.amount(tres));
            let cost = if tres == Tres::Memory { b.arithmetic(cost, Divide, b.constant(1024)) } else { cost };
            b.first([cost, zero])
        });
        let sum = costs.into_iter().reduce(|sum, cost| b.arithmetic(sum, Add, cost)).unwrap_or(zero);
        let total = b.choose(of_partition(PartitionFact::BillsDearest), b.largest(zero, costs), sum);
        b.first([b.arithmetic(total, Divide, b.constant(MILLION)), zero])
    }

    /// How much of a resource the whole job needs.
    pub fn amount(&self, tres: Tres) -> Id {
        self.amounts[tres as usize]
    }

    /// How much it needs on each node. Slurm takes the mean, rounded down.
    pub fn amount_per_node(&self, tres: Tres) -> Id {
        let b = self.b;
        let stated = match tres {
            Tres::Cpu => b.choose(self.given(Field::Overcommit), Id::NONE, self.given(Field::CpusPerTask)),
            Tres::Gpu => self.gpus_in(Field::Gres),
            Tres::Memory => self.size_in(Field::Memory),
            Tres::Node | Tres::Billing => Id::NONE,
        };
        b.largest(b.constant(0), [stated, b.arithmetic(self.amount(tres), Divide, self.most_nodes)])
    }

    /// The factor by which Slurm counts the job's time before it starts. It does so only under `UsageFactorSafe`.
    pub fn safe_factor(&self) -> Id {
        let is_safe = self.of_qos(QosFact::Has(QosFlag::UsageFactorSafe), self.qos);
        self.b.choose(is_safe, self.of_qos(QosFact::UsageFactor, self.qos), Id::NONE)
    }

    /// The minutes of a resource that the job needs, at a usage factor if there is one.
    pub fn minutes(&self, tres: Tres, factor: Id) -> Id {
        let b = self.b;
        let charged = b.arithmetic(b.arithmetic(self.time, Scale, factor), Divide, b.constant(MILLION));
        b.arithmetic(self.amount(tres), Scale, b.choose(b.is_set(factor), charged, self.time))
    }

    /// Whether Slurm enforces limits, and it is certain which association's limits apply.
    pub fn is_under_limits(&self) -> Vec<(&'static str, Id)> {
        let b = self.b;
        let has_one_partition_qos =
            b.any([is_single(b, Field::Partition), b.not(b.context(Context::HasPartitionQos))]);
        let is_certain = b.all([
            self.knows_association,
            is_single(b, Field::Qos),
            has_one_partition_qos,
            b.not(self.either(QosFact::Has(QosFlag::Relative))),
        ]);
        vec![("Slurm enforces limits", self.enforces(Enforced::Limits)), ("its limits are known", is_certain)]
    }

    /// Whether something holds of the job's QOS or its partition's.
    pub fn either(&self, fact: QosFact) -> Id {
        self.b.any([self.qos, self.partition_qos].map(|qos| self.b.is_set(self.of_qos(fact, qos))))
    }

    pub fn enforces(&self, what: Enforced) -> Id {
        self.b.context(Context::Enforces(what))
    }

    pub fn of_qos(&self, fact: QosFact, qos: Id) -> Id {
        self.b.add(Expr::Fact(Fact::OfQos(fact, qos)))
    }

    pub fn of_association(&self, fact: AssociationFact) -> Id {
        self.b.add(Expr::Fact(Fact::OfAssociation(fact, self.account, self.partition)))
    }

    pub fn given(&self, field: Field) -> Id {
        self.b.stored(Source::Current, field)
    }

    pub fn gpus_in(&self, list: Field) -> Id {
        self.b.unary(Unary::Count("gpu".into()), self.given(list))
    }

    pub fn is_positive(&self, number: Id) -> Id {
        self.b.compare(number, Comparison::Greater, self.b.constant(0))
    }

    /// `--mem=0` is all that a node has, which is not known.
    fn size_in(&self, field: Field) -> Id {
        let (b, size) = (self.b, self.given(field));
        b.choose(b.compare(size, Comparison::Less, b.constant(UNLIMITED)), size, Id::NONE)
    }
}

/// Whether a job lists no more than one partition, or QOS.
fn is_single(b: &Builder, field: Field) -> Id {
    b.binary(Binary::Same(field), b.stored(Source::Current, field), b.add(Expr::Chosen(field)))
}
