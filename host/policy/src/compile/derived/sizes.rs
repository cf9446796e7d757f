//! The formulas for a job's size: its nodes, CPUs, GPUs, memory and burst buffer.

use super::{Ends, Formulas, mincpus_is_a_copy, named_arch};
use crate::compile::key::View;
use crate::compile::reading::Reading;
use crate::ir::Arithmetic::{Add, Divide, Min, Scale, Spread};
use crate::ir::{Binary, Comparison, Edit, Granted, Id, Size, Source, Unary};
use crate::{Field, Kind, MILLION, UNLIMITED};

const GPU_LISTS: [Field; 4] = Field::GPU_LISTS;
const CPU_OPTIONS: [Field; 6] = [
    Field::Tasks,
    Field::TasksPerNode,
    Field::CpusPerTask,
    Field::CpusPerGpu,
    Field::CpusAtLeast,
    Field::CpusPerNodeAtLeast,
];

impl Formulas<'_> {
    fn cpus_of(&self, arch: Id) -> Id {
        let b = self.b;
        let known = self.architectures.iter().filter_map(|(name, cpus)| {
            Some((b.compare(arch, Comparison::Equal, b.constant(name.clone())), b.constant((*cpus)?)))
        });
        b.cases(known, Id::NONE)
    }

    pub(super) fn sizes(&mut self) {
        let b = self.b;
        let cpus_per_task = b.first([self.given(Field::CpusPerTask), b.constant(1)]);
        let asked = self.nodes(self.node_cpus());
        let nodes =
            if self.measure.is_some() { [self.granted_size(Size::Nodes, asked[0]); 2] } else { asked };
        // Slurm gives `-N 0` what the other options need, so only the field itself reads 0.
        let fewest = b.choose(self.asks_for_no_nodes(), b.constant(0), nodes[0]);
        let tasks_per_node = b.first([self.given(Field::TasksPerNode), b.constant(1)]);
        let tasks = nodes
            .map(|nodes| b.first([self.given(Field::Tasks), b.arithmetic(nodes, Scale, tasks_per_node)]));
        if self.view == View::Plain {
            self.revalue(Field::Nodes, [fewest, nodes[1]]);
            self.revalue(Field::NodesUpTo, [b.largest(nodes[1], [self.given(Field::NodesUpTo)]); 2]);
            self.revalue(Field::Tasks, tasks.map(|tasks| self.granted_size(Size::Tasks, tasks)));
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
        let granted = cpus.map(|cpus| self.granted_size(Size::Cpus, cpus));
        self.derive(Field::Cpus, granted, self.any_given(&CPU_OPTIONS), &CPU_OPTIONS);
        let granted = self.granted_size(Size::CpusPerNode, cpus_per_node);
        self.derive(Field::CpusPerNode, [granted; 2], self.any_given(&CPU_OPTIONS), &CPU_OPTIONS);

        let memory = b.first([
            self.given(Field::Memory),
            b.arithmetic(self.given(Field::MemoryPerCpu), Scale, cpus_per_node),
            b.arithmetic(self.given(Field::MemoryPerGpu), Scale, gpus_per_node),
        ]);
        let (granted, options) = (
            self.granted_size(Size::MemoryPerNode, memory),
            [Field::Memory, Field::MemoryPerCpu, Field::MemoryPerGpu],
        );
        self.derive(Field::MemoryPerNode, [granted; 2], self.any_given(&options), &options);
    }

    fn buffer_capacity(&mut self, nodes: Ends) {
        const PARTS: [Field; 3] =
            [Field::JobBufferCapacity, Field::PersistentBufferCapacity, Field::BufferSwap];
        let b = self.b;
        let [job, persistent, swap] = PARTS.map(|field| b.first([self.given(field), b.constant(0)]));
        let add = |a, c| b.arithmetic(a, Add, c);
        let (swap, is_set) = (b.arithmetic(swap, Scale, b.constant(1024)), self.any_given(&PARTS));
        let totals = nodes.map(|nodes| {
            // A sum has no value if a part is unlimited, and would then pass every `Max`.
            let sum = add(add(job, persistent), b.arithmetic(swap, Scale, nodes));
            b.share(b.choose(is_set, b.first([sum, b.constant(UNLIMITED)]), Id::NONE))
        });
        self.derive(Field::BufferCapacity, totals, is_set, &PARTS);
    }

    /// sbatch copies `--cpus-per-task` to `--mincpus`. Ignore the copy, since the policy may change the original.
    fn own_mincpus(&self) -> Id {
        let given = self.given(Field::CpusPerNodeAtLeast);
        if self.view == View::Plain {
            self.b.choose(mincpus_is_a_copy(self.b, Source::Asked), Id::NONE, given)
        } else {
            given
        }
    }

    fn spread(&self, total: Id, each: Id) -> Id {
        self.b.choose(self.b.is_set(total), self.b.arithmetic(total, Spread, each), Id::NONE)
    }

    pub(super) fn node_cpus(&self) -> Id {
        let arch = named_arch(self.b, self.architectures, self.given(Field::Features));
        self.b.first([self.cpus_of(arch), self.value(Field::PartitionCpusPerNode)])
    }

    /// The nodes that the job's tasks need, by `--ntasks-per-node` and by their CPUs.
    fn nodes_for_tasks(&self, node_cpus: Id) -> [Id; 2] {
        let (b, tasks) = (self.b, self.given(Field::Tasks));
        let cpus = b.arithmetic(tasks, Scale, b.first([self.given(Field::CpusPerTask), b.constant(1)]));
        [self.spread(tasks, self.given(Field::TasksPerNode)), self.spread(cpus, node_cpus)]
    }

    pub(super) fn needed_nodes(&self) -> Id {
        let (b, [by_count, by_cpus]) = (self.b, self.nodes_for_tasks(self.node_cpus()));
        b.largest(b.constant(1), [by_count, b.choose(self.given(Field::Overcommit), Id::NONE, by_cpus)])
    }

    /// Without a high end, a busy cluster may give a node to each task, or else to each GPU.
    pub(super) fn node_choices(&self, node_cpus: Id) -> Ends {
        let (b, [low, _]) = (self.b, self.nodes(node_cpus));
        let [tasks, up_to] = [Field::Tasks, Field::NodesUpTo].map(|field| self.given(field));
        let loose_tasks = b.choose(b.is_set(self.given(Field::TasksPerNode)), Id::NONE, tasks);
        let by_load = b.choose(b.is_set(tasks), loose_tasks, self.gpus_in(Field::GresPerJob));
        let most = b.first([b.arithmetic(up_to, Min, tasks), up_to, by_load]);
        [low, b.share(b.largest(low, [most]))]
    }

    fn nodes(&self, node_cpus: Id) -> Ends {
        let (b, [by_count, by_cpus]) = (self.b, self.nodes_for_tasks(node_cpus));
        let spread = |total, each| self.spread(total, each);
        let job_gpus = self.gpus_in(Field::GresPerJob);
        let estimate = b.largest(
            b.constant(1),
            [
                b.unary(Unary::Hosts, self.given(Field::NodeList)),
                by_count,
                by_cpus,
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
        let is_positive = |count| b.compare(count, Comparison::Greater, b.constant(0));
        // `--gres` often lists other resources alone.
        let others = [Field::GresPerJob, Field::GresPerTask, Field::GresPerSocket, Field::TasksPerGpu];
        let asks_for_any = b.any([self.any_given(&others), is_positive(self.gpus_in(Field::Gres))]);
        let totals = [0, 1].map(|end| {
            let others = [
                b.arithmetic(each_node, Scale, nodes[end]),
                b.arithmetic(self.gpus_in(Field::GresPerTask), Scale, tasks[end]),
                b.arithmetic(self.given(Field::Tasks), Spread, self.given(Field::TasksPerGpu)),
            ];
            b.share(b.choose(asks_for_any, b.largest(per_job, others), b.constant(0)))
        });
        let per_node = b.largest(each_node, [b.arithmetic(totals[0], Spread, nodes[0])]);
        let is_asked = b.any(
            GPU_LISTS
                .map(|list| is_positive(self.gpus_in(list)))
                .into_iter()
                .chain([b.all([Field::Tasks, Field::TasksPerGpu].map(|field| b.is_set(self.given(field))))]),
        );
        self.derive(
            Field::Gpus,
            totals.map(|gpus| self.granted_size(Size::Gpus, gpus)),
            is_asked,
            &GPU_LISTS,
        );
        self.derive(
            Field::GpusPerNode,
            [self.granted_size(Size::GpusPerNode, per_node); 2],
            is_asked,
            &GPU_LISTS,
        );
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
        let types = b.share(types);
        self.derive(Field::GpuType, [self.granted(Granted::GpuType, types); 2], b.is_set(types), &GPU_LISTS);
        (totals, per_node)
    }

    /// Rounding the low end down and the high end up keeps both `Min` and `Max` exact.
    pub(super) fn share_of_a_node(&mut self, execution_arch: Id) {
        let b = self.b;
        let smallest = self
            .architectures
            .iter()
            .filter_map(|(name, cpus)| Some(((*cpus)?, name)))
            .min_by_key(|(cpus, _)| *cpus);
        let smallest = smallest.map_or(Id::NONE, |(_, name)| b.constant(name.clone()));
        let named = b.first([execution_arch, self.value(Field::Arch)]);
        let unnamed = b.choose(b.is_set(named), Id::NONE, self.cpus_of(smallest));
        let otherwise = b.first([unnamed, self.value(Field::PartitionCpusPerNode)]);
        let node_cpus = b.first([self.cpus_of(named), self.granted_size(Size::NodeCpus, otherwise)]);
        let arch = b.first([named, smallest]);
        let cpus = self.fields[&Field::CpusPerNode].clone();
        let parts = b.arithmetic(cpus.low, Scale, b.constant(MILLION));
        let high = b.arithmetic(parts, Spread, node_cpus);
        let low = b.first([b.arithmetic(parts, Divide, node_cpus), high]);
        let reading = Reading::of(Field::CpuPerNodeFraction, low, cpus.is_set, cpus.is_named);
        self.fields.insert(
            Field::CpuPerNodeFraction,
            Reading { high, share: Some([cpus.low, node_cpus, arch]), ..reading },
        );
    }
}
