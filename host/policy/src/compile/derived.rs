//! `DerivedJob`: every built-in field in one view, with Slurm's defaults and the derived values as formulas.

use std::collections::BTreeMap;

use super::Architectures;
use super::key::View;
use super::reading::Reading;
use crate::cluster::Tres;
use crate::form::Arithmetic::{Min, Scale, Spread};
use crate::form::{
    AssociationFact, Binary, Builder, Comparison, Context, Edit, Expr, Fact, Id, Source, Unary,
};
use crate::{Field, Kind, MILLION, UNLIMITED};

const GPU_LISTS: [Field; 4] = [Field::Gres, Field::GresPerJob, Field::GresPerTask, Field::GresPerSocket];
const CPU_OPTIONS: [Field; 6] = [
    Field::Tasks,
    Field::TasksPerNode,
    Field::CpusPerTask,
    Field::CpusPerGpu,
    Field::CpusAtLeast,
    Field::CpusPerNodeAtLeast,
];

/// The fields of one view.
#[derive(Clone)]
pub(super) struct DerivedJob(BTreeMap<Field, Reading>);

impl DerivedJob {
    pub fn new(b: &Builder, view: View, architectures: &Architectures) -> Self {
        let mut formulas = Formulas { b, view, architectures, fields: BTreeMap::new() };
        formulas.stored_fields();
        formulas.slurm_defaults();
        formulas.caller();
        formulas.partition_facts();
        formulas.standing();
        formulas.architecture();
        formulas.sizes();
        formulas.share_of_a_node(Id::NONE);
        Self(formulas.fields)
    }

    pub fn reading(&self, field: Field) -> &Reading {
        &self.0[&field]
    }

    /// `CpuPerNodeFraction` in a body whose `ExecutionArch` is `arch`.
    pub fn share_of(&self, b: &Builder, view: View, architectures: &Architectures, arch: Id) -> Reading {
        let needed = [Field::Arch, Field::CpusPerNode, Field::PartitionCpusPerNode];
        let fields = needed.map(|field| (field, self.reading(field).clone())).into();
        let mut formulas = Formulas { b, view, architectures, fields };
        formulas.share_of_a_node(arch);
        formulas.fields[&Field::CpuPerNodeFraction].clone()
    }
}

/// Whether a job's `--mincpus` only repeats its `--cpus-per-task`.
pub(super) fn mincpus_is_a_copy(b: &Builder, source: Source) -> Id {
    b.compare(
        b.stored(source, Field::CpusPerNodeAtLeast),
        Comparison::Equal,
        b.stored(source, Field::CpusPerTask),
    )
}

/// The low and the high end of a total, for a range of nodes.
type Ends = [Id; 2];

struct Formulas<'f> {
    b: &'f Builder,
    view: View,
    architectures: &'f Architectures,
    fields: BTreeMap<Field, Reading>,
}

impl Formulas<'_> {
    fn given(&self, field: Field) -> Id {
        let source = match self.view {
            View::Plain => Source::Current,
            View::Asked => Source::Asked,
            View::Request => Source::Request,
            View::Record => Source::Record,
        };
        self.b.stored(source, field)
    }

    fn value(&self, field: Field) -> Id {
        self.fields[&field].low
    }

    fn stored_fields(&mut self) {
        let b = self.b;
        for field in Field::stored() {
            let given = self.given(field);
            let value = if field.is_switch() { b.first([given, Id::FALSE]) } else { given };
            let is_set = match field.kind() {
                Kind::Resources => b.is_set(b.add(Expr::Find(Kind::Resources, given, Id::TRUE))),
                _ => b.is_set(given),
            };
            self.fields.insert(field, Reading::of(field, value, is_set, self.is_named(is_set, &[field])));
        }
        let up_to = b.first([self.given(Field::NodesUpTo), self.given(Field::Nodes)]);
        self.revalue(Field::Nodes, [self.given(Field::Nodes), up_to]);
        if matches!(self.view, View::Plain | View::Asked) {
            let count = b.first([self.given(Field::ArgumentCount), b.constant(0)]);
            self.revalue(Field::ArgumentCount, [count; 2]);
        }
    }

    /// In an update's request, a field is specified even if it is being cleared.
    fn is_named(&self, is_set: Id, options: &[Field]) -> Id {
        let b = self.b;
        if self.view != View::Request || options.is_empty() {
            return is_set;
        }
        b.choose(
            b.context(Context::IsUpdate),
            b.any(options.iter().map(|field| b.add(Expr::Carries(*field)))),
            is_set,
        )
    }

    /// Gives a stored field other values, without making it count as set.
    fn revalue(&mut self, field: Field, ends: Ends) {
        self.fields.entry(field).and_modify(|reading| [reading.low, reading.high] = ends);
    }

    /// Adds a derived field. The record has none at submission, and an update's request only those it bears on.
    fn derive(&mut self, field: Field, ends: Ends, is_set: Id, options: &[Field]) {
        let b = self.b;
        let is_update = b.context(Context::IsUpdate);
        let is_named = self.is_named(is_set, options);
        let exists = match self.view {
            View::Record => is_update,
            View::Request if !options.is_empty() => b.any([b.not(is_update), is_named]),
            _ => Id::TRUE,
        };
        let [low, high] = ends.map(|end| b.choose(exists, end, Id::NONE));
        let reading = Reading::of(field, low, b.all([exists, is_set]), b.all([exists, is_named]));
        self.fields.insert(field, Reading { high, ..reading });
    }

    /// Adds a derived field that is set whenever it has a value.
    fn derive_plainly(&mut self, field: Field, value: Id, options: &[Field]) {
        self.derive(field, [value; 2], self.b.is_set(value), options);
    }

    fn any_given(&self, options: &[Field]) -> Id {
        self.b.any(options.iter().map(|field| self.b.is_set(self.given(*field))))
    }

    /// What Slurm will fill in after the plugin has run.
    fn slurm_defaults(&mut self) {
        if self.view != View::Plain {
            return;
        }
        let b = self.b;
        let mut fill = |field: Field, default: Id| {
            let given =
                if field.kind() == Kind::Choice { b.add(Expr::Chosen(field)) } else { self.given(field) };
            let value = b.first([given, b.share(b.add(Expr::Assumed(field, default)))]);
            self.revalue(field, [value; 2]);
            value
        };
        let fact = |fact| b.add(Expr::Fact(fact));
        let account = fill(Field::Account, b.context(Context::DefaultAccount));
        let partition = fill(Field::Partition, b.context(Context::DefaultPartition));
        let qos = fill(Field::Qos, fact(Fact::DefaultQos(account, partition)));
        let [max_time, max_wall] = [Fact::MaxTime(partition), Fact::MaxWall(qos)]
            .map(|limit| b.first([fact(limit), b.constant(UNLIMITED)]));
        fill(
            Field::TimeLimit,
            b.first([fact(Fact::DefaultTime(partition)), b.arithmetic(max_time, Min, max_wall)]),
        );
    }

    fn caller(&mut self) {
        let b = self.b;
        let assumed = |field, context| (field, b.add(Expr::Assumed(field, b.context(context))));
        let event = b.choose(b.context(Context::IsUpdate), b.constant("update"), b.constant("submit"));
        for (field, value) in [
            (Field::User, b.context(Context::User)),
            assumed(Field::Uid, Context::Uid),
            assumed(Field::Groups, Context::Groups),
            (Field::Actor, b.context(Context::Actor)),
            (Field::ActorIsAdmin, b.context(Context::ActorIsAdmin)),
            assumed(Field::Cluster, Context::Cluster),
            (Field::Event, event),
            (Field::Now, b.context(Context::Now)),
        ] {
            self.derive_plainly(field, value, &[]);
        }
        let ancestors = b.add(Expr::Fact(Fact::Ancestors(self.value(Field::Account))));
        self.derive_plainly(Field::AccountAncestor, b.share(ancestors), &[Field::Account]);
        let until = b.context(Context::UntilMaintenance);
        self.derive(
            Field::TimeUntilMaintenance,
            [b.first([until, b.constant(UNLIMITED)]); 2],
            b.is_set(until),
            &[],
        );
    }

    fn partition_facts(&mut self) {
        let partition = self.value(Field::Partition);
        for (field, fact) in [
            (Field::PartitionMaxTime, Fact::MaxTime(partition)),
            (Field::PartitionCpusPerNode, Fact::CpusPerNode(partition)),
        ] {
            let value = self.b.add(Expr::Assumed(field, self.b.add(Expr::Fact(fact))));
            self.derive_plainly(field, value, &[Field::Partition]);
        }
    }

    /// How the owner and the caller stand with the job's account.
    fn standing(&mut self) {
        let b = self.b;
        let (account, partition) = (self.value(Field::Account), self.value(Field::Partition));
        let fact = |fact| b.add(Expr::Fact(Fact::OfAssociation(fact, account, partition)));
        for (field, tres) in [
            (Field::CpuBalance, Tres::Cpu),
            (Field::GpuBalance, Tres::Gpu),
            (Field::NodeBalance, Tres::Node),
            (Field::BillingBalance, Tres::Billing),
        ] {
            let left = fact(AssociationFact::Left(tres));
            self.derive(
                field,
                [b.first([left, b.constant(UNLIMITED)]); 2],
                b.is_set(left),
                &[Field::Account],
            );
        }
        let fair_share = b.add(Expr::Assumed(Field::FairShare, fact(AssociationFact::FairShare)));
        self.derive_plainly(Field::FairShare, fair_share, &[Field::Account]);
        self.derive_plainly(Field::ActorIsCoordinator, b.add(Expr::Fact(Fact::Coordinates(account))), &[]);
    }

    fn architecture(&mut self) {
        let b = self.b;
        let demands = |name: &crate::Text| b.unary(Unary::Demands(name.clone()), self.given(Field::Features));
        let names: Vec<_> = self.architectures.keys().collect();
        let alone = names.iter().enumerate().map(|(index, name)| {
            let another = b.any(names[index + 1..].iter().map(|other| demands(other)));
            (demands(name), b.choose(another, Id::NONE, b.constant((*name).clone())))
        });
        let arch = b.cases(alone, Id::NONE);
        self.derive_plainly(
            Field::Arch,
            if names.is_empty() { arch } else { b.share(arch) },
            &[Field::Features],
        );
    }

    fn cpus_of(&self, arch: Id) -> Id {
        let b = self.b;
        let known = self.architectures.iter().filter_map(|(name, cpus)| {
            Some((b.compare(arch, Comparison::Equal, b.constant(name.clone())), b.constant((*cpus)?)))
        });
        b.cases(known, Id::NONE)
    }

    fn sizes(&mut self) {
        let b = self.b;
        let cpus_per_task = b.first([self.given(Field::CpusPerTask), b.constant(1)]);
        let nodes = self.nodes(cpus_per_task);
        // Slurm gives `-N 0` what the other options need, so only the field itself reads 0.
        let fewest = b.choose(self.asks_for_no_nodes(), b.constant(0), nodes[0]);
        let tasks_per_node = b.first([self.given(Field::TasksPerNode), b.constant(1)]);
        let tasks = nodes
            .map(|nodes| b.first([self.given(Field::Tasks), b.arithmetic(nodes, Scale, tasks_per_node)]));
        if self.view == View::Plain {
            self.revalue(Field::Nodes, [fewest, nodes[1]]);
            self.revalue(Field::NodesUpTo, [nodes[1]; 2]);
            self.revalue(Field::Tasks, tasks);
            self.revalue(Field::CpusPerTask, [cpus_per_task; 2]);
        }
        let (gpus, gpus_per_node) = self.gpus(nodes, tasks);
        self.buffer_capacity(nodes);

        let by_gpus = b.all([
            b.is_set(self.given(Field::CpusPerGpu)),
            b.compare(gpus[0], Comparison::Greater, b.constant(0)),
        ]);
        let cpus_for = |gpus, tasks| {
            b.choose(
                by_gpus,
                b.arithmetic(gpus, Scale, self.given(Field::CpusPerGpu)),
                b.arithmetic(tasks, Scale, cpus_per_task),
            )
        };
        let cpus = [0, 1]
            .map(|end| b.share(b.largest(cpus_for(gpus[end], tasks[end]), [self.given(Field::CpusAtLeast)])));
        let tasks_per_node =
            b.first([self.given(Field::TasksPerNode), b.arithmetic(tasks[0], Spread, nodes[0])]);
        let at_least = [self.own_mincpus(), b.arithmetic(cpus[0], Spread, nodes[0])];
        let cpus_per_node = b.share(b.largest(cpus_for(gpus_per_node, tasks_per_node), at_least));
        self.derive(Field::Cpus, cpus, self.any_given(&CPU_OPTIONS), &CPU_OPTIONS);
        self.derive(Field::CpusPerNode, [cpus_per_node; 2], self.any_given(&CPU_OPTIONS), &CPU_OPTIONS);

        let memory = b.first([
            self.given(Field::Memory),
            b.arithmetic(self.given(Field::MemoryPerCpu), Scale, cpus_per_node),
            b.arithmetic(self.given(Field::MemoryPerGpu), Scale, gpus_per_node),
        ]);
        self.derive_plainly(
            Field::MemoryPerNode,
            memory,
            &[Field::Memory, Field::MemoryPerCpu, Field::MemoryPerGpu],
        );
    }

    fn buffer_capacity(&mut self, nodes: Ends) {
        const PARTS: [Field; 3] =
            [Field::JobBufferCapacity, Field::PersistentBufferCapacity, Field::BufferSwap];
        let b = self.b;
        let [job, persistent, swap] = PARTS.map(|field| b.first([self.given(field), b.constant(0)]));
        let add = |a, c| b.arithmetic(a, crate::form::Arithmetic::Add, c);
        let (swap, is_set) = (b.arithmetic(swap, Scale, b.constant(1024)), self.any_given(&PARTS));
        let totals = nodes.map(|nodes| {
            // A sum has no value if a part is unlimited, and would then pass every `Max`.
            let sum = add(add(job, persistent), b.arithmetic(swap, Scale, nodes));
            b.share(b.choose(is_set, b.first([sum, b.constant(UNLIMITED)]), Id::NONE))
        });
        self.derive(Field::BufferCapacity, totals, is_set, &PARTS);
    }

    /// sbatch repeats `--cpus-per-task` as `--mincpus`. That copy goes where the policy takes the original.
    fn own_mincpus(&self) -> Id {
        let given = self.given(Field::CpusPerNodeAtLeast);
        if self.view == View::Plain {
            self.b.choose(mincpus_is_a_copy(self.b, Source::Asked), Id::NONE, given)
        } else {
            given
        }
    }

    fn nodes(&self, cpus_per_task: Id) -> Ends {
        let b = self.b;
        let spread = |total, each| b.choose(b.is_set(total), b.arithmetic(total, Spread, each), Id::NONE);
        let node_cpus =
            b.first([self.cpus_of(self.value(Field::Arch)), self.value(Field::PartitionCpusPerNode)]);
        let job_gpus = self.gpus_in(Field::GresPerJob);
        let estimate = b.largest(
            b.constant(1),
            [
                b.unary(Unary::Hosts, self.given(Field::NodeList)),
                spread(self.given(Field::Tasks), self.given(Field::TasksPerNode)),
                spread(b.arithmetic(self.given(Field::Tasks), Scale, cpus_per_task), node_cpus),
                spread(b.arithmetic(job_gpus, Scale, self.given(Field::CpusPerGpu)), node_cpus),
                spread(self.given(Field::CpusAtLeast), node_cpus),
            ],
        );
        let given = self.given(Field::Nodes);
        let low = b.share(b.choose(
            b.any([self.given(Field::Resized), self.asks_for_no_nodes()]),
            b.largest(estimate, [given]),
            b.first([given, estimate]),
        ));
        [low, b.largest(low, [self.given(Field::NodesUpTo)])]
    }

    fn asks_for_no_nodes(&self) -> Id {
        self.b.compare(self.given(Field::Nodes), Comparison::Equal, self.b.constant(0))
    }

    fn gpus_in(&self, list: Field) -> Id {
        self.b.unary(Unary::Count("gpu".into()), self.given(list))
    }

    /// Derives the GPU fields, and returns the total and the count per node.
    fn gpus(&mut self, nodes: Ends, tasks: Ends) -> (Ends, Id) {
        let b = self.b;
        let sockets = b.first([self.given(Field::SocketsPerNode), b.constant(1)]);
        let each_node = b.largest(
            self.gpus_in(Field::Gres),
            [b.arithmetic(self.gpus_in(Field::GresPerSocket), Scale, sockets)],
        );
        let per_job = self.gpus_in(Field::GresPerJob);
        let asks_for_any = b.any([self.any_given(&GPU_LISTS), self.any_given(&[Field::TasksPerGpu])]);
        let totals = [0, 1].map(|end| {
            let others = [
                b.arithmetic(each_node, Scale, nodes[end]),
                b.arithmetic(self.gpus_in(Field::GresPerTask), Scale, tasks[end]),
                b.arithmetic(self.given(Field::Tasks), Spread, self.given(Field::TasksPerGpu)),
            ];
            b.share(b.choose(asks_for_any, b.largest(per_job, others), b.constant(0)))
        });
        let per_node = b.largest(each_node, [b.arithmetic(totals[0], Spread, nodes[0])]);
        let is_positive = |count| b.compare(count, Comparison::Greater, b.constant(0));
        self.derive(Field::Gpus, totals, is_positive(totals[0]), &GPU_LISTS);
        self.derive(Field::GpusPerNode, [per_node; 2], is_positive(per_node), &GPU_LISTS);
        self.derive_plainly(
            Field::GpusPerJob,
            b.choose(is_positive(per_job), per_job, Id::NONE),
            &[Field::GresPerJob],
        );
        let types = GPU_LISTS
            .map(|list| b.first([b.unary(Unary::Models("gpu".into()), self.given(list)), b.constant("")]));
        let types = types
            .into_iter()
            .fold(Id::NONE, |all, more| b.binary(Binary::Edit(Kind::Names, Edit::Add), all, more));
        self.derive_plainly(Field::GpuType, b.share(types), &GPU_LISTS);
        (totals, per_node)
    }

    /// Rounding the low end down and the high end up keeps both `Min` and `Max` exact.
    fn share_of_a_node(&mut self, execution_arch: Id) {
        let b = self.b;
        let smallest = self
            .architectures
            .iter()
            .filter_map(|(name, cpus)| Some(((*cpus)?, name)))
            .min_by_key(|(cpus, _)| *cpus);
        let smallest = smallest.map_or(Id::NONE, |(_, name)| b.constant(name.clone()));
        let arch = b.first([execution_arch, self.value(Field::Arch), smallest]);
        let node_cpus = b.first([self.cpus_of(arch), self.value(Field::PartitionCpusPerNode)]);
        let cpus = self.fields[&Field::CpusPerNode].clone();
        let parts = b.arithmetic(cpus.low, Scale, b.constant(MILLION));
        let high = b.arithmetic(parts, Spread, node_cpus);
        let low = b.first([b.arithmetic(parts, crate::form::Arithmetic::Divide, node_cpus), high]);
        let reading = Reading::of(Field::CpuPerNodeFraction, low, cpus.is_set, cpus.is_named);
        self.fields.insert(
            Field::CpuPerNodeFraction,
            Reading { high, share: Some([cpus.low, node_cpus, arch]), ..reading },
        );
    }
}
