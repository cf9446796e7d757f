//! The formulas for a job's size: its nodes, CPUs, GPUs, memory and burst buffer.

use super::{Ends, Formulas, mincpus_is_a_copy};
use crate::compile::key::View;
use crate::compile::reading::Reading;
use crate::form::Arithmetic::{Add, Divide, Scale, Spread};
use crate::form::{Binary, Comparison, Edit, Id, Source, Unary};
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
        let add = |a, c| b.arithmetic(a, Add, c);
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
    pub(super) fn share_of_a_node(&mut self, execution_arch: Id) {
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
        let low = b.first([b.arithmetic(parts, Divide, node_cpus), high]);
        let reading = Reading::of(Field::CpuPerNodeFraction, low, cpus.is_set, cpus.is_named);
        self.fields.insert(
            Field::CpuPerNodeFraction,
            Reading { high, share: Some([cpus.low, node_cpus, arch]), ..reading },
        );
    }
}
