//! The options that decide a job's size, with what slurmctld derives from them.

use super::{Span, div_ceil, times};
use crate::syntax::resources;
use crate::{Field, UNLIMITED, Value};

/// How a job's GPUs follow from its nodes or tasks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gpus {
    None,
    PerNode(i64),
    PerSocket(i64),
    PerTask(i64),
    PerJob(i64),
}

/// What a job asks for, whichever nodes it gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct JobSize {
    /// The nodes that it accepts. Without `--nodes` the high end is [`UNLIMITED`].
    pub nodes: Span,
    /// Whether Slurm takes as few of them as will do, and not as many as it can get.
    pub takes_fewest: bool,
    /// Whether Slurm makes its tasks the high end, if it gave none.
    pub implies_most_nodes: bool,
    /// Whether it is being submitted. Only then does Slurm keep its nodes to its tasks, and a high end to its GPUs.
    pub is_new: bool,
    pub spreads: bool,
    pub tasks: Option<i64>,
    pub tasks_per_node: Option<i64>,
    pub tasks_per_socket: Option<i64>,
    pub tasks_per_core: Option<i64>,
    pub cpus_per_task: Option<i64>,
    pub cpus_per_gpu: Option<i64>,
    pub tasks_per_gpu: Option<i64>,
    pub cpus_at_least: i64,
    pub cpus_per_node_at_least: i64,
    pub sockets: i64,
    pub cores_per_socket: i64,
    pub threads_per_core: Option<i64>,
    pub gpus: Gpus,
    /// The most nodes that `--gpus` or `--gpus-per-task` calls for beside `--gpus-per-socket`. Slurm adds nodes until
    /// they have that many GPUs free, and then gives only those of the job's sockets.
    pub nodes_for_gpus: i64,
    /// The memory option that was given, with its value.
    pub memory: Option<(Field, i64)>,
    pub is_exclusive: bool,
    /// The cores, or else the threads, of each node that it sets aside for the system.
    pub spare: Option<(Field, i64)>,
    pub binds_gres: bool,
    pub overcommits: bool,
    /// Whether Slurm is 22.05, which ties a node's CPUs and GPUs only loosely to its tasks and to each other.
    pub is_22_05: bool,
    /// Whether a busy node may give DefCpuPerGPU for only one of `--gpus`, if the job counts its tasks.
    pub may_lack_default_cpus: bool,
    /// Whether a node may give `--gpus-per-task` once for each CPU. 22.05 does that with `--mincpus`, and with
    /// `--cpus-per-gpu` if the GPUs have a type or an update has added CPUs per task.
    pub may_gain_gpus: bool,
    pub has_typed_gpus_per_task: bool,
    /// Whether the partition's default memory, and its CPUs per GPU, apply. They do not if a later rule sets those.
    pub takes_default_memory: bool,
    pub takes_default_cpus: bool,
}

impl JobSize {
    pub fn read<'v>(get: impl Fn(Field) -> Option<&'v Value>) -> Self {
        let number = |field| get(field).and_then(Value::as_number).filter(|number| *number > 0);
        let gpus = |field| {
            get(field).and_then(Value::as_text).map(|list| resources::count(list, "gpu")).filter(|n| *n > 0)
        };
        let fewest = number(Field::Nodes).unwrap_or(1);
        let most = number(Field::NodesUpTo).map(|most| most.max(fewest));
        let memory = [Field::Memory, Field::MemoryPerCpu, Field::MemoryPerGpu];
        let memory = memory.into_iter().find_map(|field| Some((field, number(field)?)));
        let mut job = Self {
            nodes: Span { low: fewest, high: most.unwrap_or(UNLIMITED) },
            takes_fewest: most.is_none() || get(Field::UseMinNodes).is_some(),
            implies_most_nodes: false,
            is_new: true,
            spreads: get(Field::SpreadJob).is_some(),
            tasks: number(Field::Tasks),
            tasks_per_node: number(Field::TasksPerNode),
            tasks_per_socket: number(Field::TasksPerSocket),
            tasks_per_core: number(Field::TasksPerCore),
            cpus_per_task: number(Field::CpusPerTask),
            cpus_per_gpu: number(Field::CpusPerGpu),
            tasks_per_gpu: number(Field::TasksPerGpu),
            cpus_at_least: number(Field::CpusAtLeast).unwrap_or(0),
            cpus_per_node_at_least: number(Field::CpusPerNodeAtLeast).unwrap_or(1),
            sockets: number(Field::SocketsPerNode).unwrap_or(1),
            cores_per_socket: number(Field::CoresPerSocket).unwrap_or(1),
            threads_per_core: number(Field::ThreadsPerCore),
            gpus: Gpus::None,
            nodes_for_gpus: 0,
            memory,
            // Slurm gives whole nodes to a job that has them rebooted.
            is_exclusive: get(Field::Exclusive).or(get(Field::Reboot)).is_some(),
            spare: [Field::CoreSpec, Field::ThreadSpec]
                .into_iter()
                .find_map(|field| Some((field, get(field)?.as_number()?))),
            binds_gres: get(Field::GresFlags)
                .and_then(Value::as_text)
                .is_some_and(|it| crate::keywords::binds_gres(it)),
            overcommits: get(Field::Overcommit).is_some(),
            is_22_05: false,
            may_lack_default_cpus: false,
            may_gain_gpus: false,
            has_typed_gpus_per_task: get(Field::GresPerTask).and_then(Value::as_text).is_some_and(|list| {
                resources::terms(list).any(|term| term.name == "gpu" && term.model.is_some())
            }),
            takes_default_memory: memory.is_none(),
            takes_default_cpus: get(Field::CpusPerTask).or(get(Field::CpusPerGpu)).is_none(),
        };
        job.count_gpus([Field::Gres, Field::GresPerSocket, Field::GresPerTask, Field::GresPerJob].map(gpus));
        job
    }

    /// The job under Slurm 22.05, which gives each node CPUs for all of `--ntasks-per-node`, even if `-n` is lower.
    pub fn with_old_slurm_rules(self) -> Self {
        let has_fewer = |each: &i64| !self.overcommits && self.tasks.is_some_and(|tasks| tasks < *each);
        let for_tasks =
            times(self.tasks_per_node.filter(has_fewer).unwrap_or(0), self.cpus_per_task.unwrap_or(1));
        let by_gpus =
            (self.has_typed_gpus_per_task || self.cpus_per_task > Some(1)) && self.cpus_per_gpu.is_some();
        let own_cpus = times(self.tasks_per_node.unwrap_or(1), self.cpus_per_task.unwrap_or(1));
        Self {
            cpus_per_node_at_least: self.cpus_per_node_at_least.max(for_tasks),
            is_22_05: true,
            may_gain_gpus: by_gpus || self.cpus_per_node_at_least > own_cpus,
            ..self
        }
    }

    /// Two GPU options together fix the nodes or the tasks. sbatch works that out too, but not under `--clusters`.
    fn count_gpus(&mut self, [per_node, per_socket, per_task, per_job]: [Option<i64>; 4]) {
        if let Some((all, each)) = per_job.zip(per_node) {
            self.nodes = Span::of(div_ceil(all, each));
        }
        if let Some(each) = per_task {
            self.tasks = self.tasks.or(per_job.map(|all| div_ceil(all, each)));
            self.tasks_per_node = self.tasks_per_node.or(per_node.map(|all| div_ceil(all, each)));
            self.tasks_per_socket = self.tasks_per_socket.or(per_socket.map(|all| div_ceil(all, each)));
        }
        let by_tasks = self.tasks.zip(self.tasks_per_gpu).map(|(tasks, each)| div_ceil(tasks, each));
        let gpus = (per_node.map(Gpus::PerNode))
            .or(per_socket.map(Gpus::PerSocket))
            .or(per_task.map(Gpus::PerTask))
            .or(per_job.or(by_tasks).map(Gpus::PerJob));
        self.gpus = gpus.unwrap_or(Gpus::None);
        match (self.gpus, self.tasks_per_gpu) {
            (Gpus::PerJob(gpus), Some(each)) => self.tasks = Some(times(gpus, each)),
            (Gpus::PerNode(gpus), Some(each)) => self.tasks = Some(times(times(gpus, each), self.nodes.low)),
            (Gpus::PerSocket(each), _) => {
                let for_tasks = times(self.tasks.unwrap_or(0), per_task.unwrap_or(0));
                self.nodes_for_gpus = div_ceil(per_job.unwrap_or(for_tasks), each);
            }
            _ => {}
        }
    }

    /// The job with the same share on each of so many nodes; `None` if its options allow no such layout.
    pub fn evenly(self, nodes: i64) -> Option<Self> {
        // More nodes would multiply the GPUs, and with them the tasks.
        if self.tasks_per_gpu.is_some() && matches!(self.gpus, Gpus::PerNode(_)) && nodes > self.nodes.low {
            return None;
        }
        let mut even = Self { nodes: Span::of(nodes), ..self };
        if let Gpus::PerJob(gpus) = self.gpus {
            even.gpus = (gpus % nodes == 0).then_some(Gpus::PerNode(gpus / nodes))?;
        }
        if let (Some(tasks), None) = (self.tasks, self.tasks_per_node)
            && nodes > 1
            && tasks > nodes
        {
            let each = div_ceil(tasks, nodes);
            // Slurm refuses `--ntasks-per-node` beside `--ntasks-per-gpu`.
            let is_possible = div_ceil(tasks, each) == nodes && self.tasks_per_gpu.is_none();
            even.tasks_per_node = Some(is_possible.then_some(each)?);
        }
        Some(even)
    }

    /// The total of CPUs that follows from its other options, at its fewest nodes.
    pub fn total_cpus(&self) -> i64 {
        let nodes = self.nodes.low;
        let tasks = self.tasks_on(nodes);
        let gpus = match self.gpus {
            Gpus::None => 0,
            Gpus::PerNode(each) => times(each, nodes),
            Gpus::PerSocket(each) => times(times(each, self.sockets), nodes),
            Gpus::PerTask(each) => times(each, tasks),
            Gpus::PerJob(all) => all,
        };
        let for_tasks = if self.overcommits { nodes } else { times(tasks, self.cpus_per_task.unwrap_or(1)) };
        for_tasks
            .max(times(gpus, self.cpus_per_gpu.unwrap_or(0)))
            .max(times(nodes, self.cpus_per_node_at_least))
    }

    /// 25.11 and 26.05 may give an overcommitted job with GPUs the CPUs of every task.
    pub fn surely_overcommits(&self) -> bool {
        self.overcommits && (self.is_22_05 || !self.has_gpus() || self.cpus_per_task.is_none())
    }

    pub fn counts_tasks(&self) -> bool {
        self.tasks.or(self.tasks_per_node).is_some()
    }

    pub fn has_gpus(&self) -> bool {
        self.gpus != Gpus::None
    }

    /// The tasks of the job if it gets so many nodes.
    pub fn tasks_on(&self, nodes: i64) -> i64 {
        self.tasks.unwrap_or_else(|| times(nodes, self.tasks_per_node.unwrap_or(1)))
    }
}
