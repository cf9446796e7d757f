//! A job on one kind of node, with the defaults, limits and units of its partition applied.

use super::{Gpus, JobSize, Node, div_ceil, round_up, times};
use crate::cluster::hardware::OverSubscribe;
use crate::syntax::names;
use crate::{Field, UNLIMITED};

/// Why a job gets whole nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Whole {
    Exclusive,
    Specialised,
    Partition,
}

/// How a job's memory on a node is worked out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Memory {
    /// It asked for none, and Slurm gives it no particular amount.
    None,
    PerNode(i64),
    PerCpu(i64),
    PerGpu(i64),
}

#[derive(Clone, Copy)]
pub(crate) struct Fit<'f> {
    pub job: JobSize,
    pub node: Node<'f>,
    pub whole: Option<Whole>,
    pub memory: Memory,
    /// The CPUs of each task and each GPU, and the fewest on a node, before any rounding.
    pub cpus_per_task: i64,
    pub cpus_per_gpu: i64,
    pub cpus_per_node: i64,
    /// Whether MaxMemPerCPU has changed those.
    pub is_raised_for_memory: bool,
    /// The CPUs of a core, and how many of them the job may use.
    pub threads: i64,
    pub used_threads: i64,
    /// Whether no two tasks share a core.
    pub separates_tasks: bool,
    /// The CPUs that Slurm gives out together: 1, a core's or a socket's.
    pub unit: i64,
    /// The most tasks, and the most GPUs, that the job can have on one node. With 0 tasks it does not fit.
    pub most_tasks: i64,
    pub most_gpus: i64,
    /// The CPUs that a node counts towards all the tasks' `--cpus-per-task`, when Slurm picks nodes.
    pub cpus_for_tasks: i64,
}

impl<'f> Fit<'f> {
    pub fn new(job: JobSize, node: Node<'f>) -> Self {
        let (kind, select) = (node.kind, node.select);
        // A partition's SelectTypeParameters can override only the unit and memory. Slurm's default is CR_Core_Memory.
        let chosen =
            node.setting(|sizes| sizes.select_type_parameters.as_deref()).unwrap_or("cr_core_memory");
        let common = select.and_then(|select| select.sizes.select_type_parameters.as_deref()).unwrap_or("");
        let has = |list, start| names::split(list).any(|word| word.starts_with(start));
        let counts_memory = names::split(chosen).any(|word| word.ends_with("_memory"));
        let threads = (kind.configured_cpus() / times(kind.sockets, kind.cores_per_socket).max(1)).max(1);
        let tasks_per_core = job.tasks_per_core.or(has(common, "cr_one_task_per_core").then_some(1));
        let [tasks_per_core, threads_per_core] =
            [tasks_per_core, job.threads_per_core].map(|limit| limit.filter(|_| !node.quirks.packs));
        let mut fit = Self {
            job,
            node,
            whole: whole(&job, &node),
            memory: memory(&job, &node, counts_memory),
            cpus_per_task: job.cpus_per_task.unwrap_or(1),
            cpus_per_gpu: 0,
            cpus_per_node: job.cpus_per_node_at_least,
            is_raised_for_memory: false,
            threads,
            used_threads: threads.min(threads_per_core.unwrap_or(threads)),
            separates_tasks: tasks_per_core == Some(1),
            unit: match chosen {
                _ if has(chosen, "cr_socket") => times(kind.cores_per_socket, threads),
                _ if has(chosen, "cr_cpu") => 1,
                _ => threads,
            },
            most_tasks: UNLIMITED,
            most_gpus: node.usable_gpus,
            cpus_for_tasks: UNLIMITED,
        };
        fit.give_cpus_for_gpus();
        fit.give_cpus_for_memory();
        let cpus_per_task = if job.is_22_05 { job.cpus_per_task.unwrap_or(1) } else { fit.cpus_per_task };
        let by_tasks = tasks_per_core.map_or(threads, |tasks| times(tasks, cpus_per_task));
        fit.used_threads = fit.used_threads.min(by_tasks);
        fit.find_capacity(counts_memory);
        fit
    }

    /// The same job on nodes without limits, to judge one that Slurm cannot place.
    pub fn unlimited(self) -> Self {
        Self { most_tasks: UNLIMITED, most_gpus: UNLIMITED, cpus_for_tasks: UNLIMITED, ..self }
    }

    pub fn is_unlimited(&self) -> bool {
        self.most_gpus == UNLIMITED
    }

    /// Whether the job gets whole nodes for some other reason than `--exclusive`.
    pub fn is_whole_unasked(&self) -> bool {
        self.whole.is_some_and(|reason| reason != Whole::Exclusive)
    }

    /// Whether a node holds more than the job's options allow.
    fn is_overfilled(&self) -> bool {
        self.node.quirks.packs && self.job.is_22_05
    }

    /// Whether `--gpus` go onto fewer nodes than `--ntasks-per-node` calls for.
    pub(super) fn ignores_tasks_per_node(&self) -> bool {
        let has_both = self.job.tasks_per_node.is_some() && matches!(self.job.gpus, Gpus::PerJob(_));
        self.is_overfilled() && has_both && self.whole.is_none()
    }

    fn give_cpus_for_gpus(&mut self) {
        let job = &self.job;
        if job.gpus == Gpus::None {
            return;
        }
        let default =
            self.node.setting(|sizes| sizes.def_cpu_per_gpu).max(self.node.quirks.kept_cpus_per_gpu);
        // For `--gpus-per-task` with a type, a larger default overrides `--cpus-per-gpu`.
        let overrides =
            job.has_typed_gpus_per_task && job.cpus_per_gpu.is_some() && job.cpus_per_task.is_none();
        let is_ignored = self.node.quirks.packs && job.tasks_per_gpu.is_some();
        let default = default.filter(|_| (job.takes_default_cpus || overrides) && !is_ignored);
        let by_tasks = times(job.tasks_per_gpu.unwrap_or(0), self.cpus_per_task);
        self.cpus_per_gpu = job.cpus_per_gpu.max(default).unwrap_or(0).max(by_tasks);
    }

    /// Slurm meets MaxMemPerCPU by adding CPUs to a node, which it may then share out anew among the tasks.
    fn give_cpus_for_memory(&mut self) {
        let own = &self.node.partition.sizes;
        let limit =
            self.node.setting(|sizes| sizes.max_mem_per_cpu).filter(|_| own.max_mem_per_node.is_none());
        let Some(limit) = limit.filter(|limit| *limit > 0) else { return };
        match self.memory {
            Memory::PerCpu(each) if each > limit => {
                let ratio = div_ceil(each, limit);
                (self.cpus_per_task, self.memory) =
                    (times(self.cpus_per_task, ratio), Memory::PerCpu(div_ceil(each, ratio)));
            }
            Memory::PerNode(all) if div_ceil(all, limit) > self.cpus_per_node => {
                let (cpus, nodes) = (div_ceil(all, limit), self.job.nodes.low);
                self.cpus_per_node = cpus;
                let by_node = self.job.tasks_per_node.map(|tasks| div_ceil(cpus, tasks));
                if let Some(each) =
                    by_node.or(self.job.tasks.map(|tasks| div_ceil(times(cpus, nodes), tasks)))
                {
                    let own = times(self.cpus_per_task, self.job.tasks_per_node.unwrap_or(1));
                    let is_lowered = self.node.quirks.packs && cpus > own;
                    self.cpus_per_task = if is_lowered { each } else { self.cpus_per_task.max(each) };
                    let for_tasks = self.job.tasks_per_node.map(|tasks| times(each, tasks));
                    self.cpus_per_node =
                        cpus.max(for_tasks.unwrap_or(times(each, self.job.tasks_on(nodes)) / nodes));
                }
            }
            _ => return,
        }
        self.is_raised_for_memory = true;
    }

    fn find_capacity(&mut self, counts_memory: bool) {
        let (job, kind) = (self.job, self.node.kind);
        let partition = self.node.partition;
        let spare = match job.spare.filter(|_| self.whole == Some(Whole::Specialised)) {
            Some((Field::CoreSpec, cores)) => cores,
            Some((_, threads)) => div_ceil(threads, self.threads),
            None => 0,
        };
        let of_a_socket = partition.max_cpus_per_socket.unwrap_or(UNLIMITED) / self.threads;
        let cores = (kind.cpus / self.threads - spare)
            .min(partition.max_cpus_per_node.unwrap_or(UNLIMITED) / self.threads)
            .min(times(of_a_socket, kind.sockets))
            .max(0);
        let (mut cpus, memory) = (times(cores, self.used_threads), kind.memory);
        let has_memory = match self.memory {
            _ if memory == 0 || !counts_memory => true,
            Memory::None => true,
            Memory::PerNode(all) => all <= memory,
            Memory::PerCpu(each) => {
                // An idle thread brings memory too, unless `--threads-per-core` left it idle.
                let paid = if job.threads_per_core.is_some() { self.used_threads } else { self.threads };
                cpus = cpus.min(times(memory / each.max(1), self.used_threads) / paid.max(1));
                self.whole.is_none() || times(each, times(cores, self.used_threads)) <= memory
            }
            Memory::PerGpu(each) => {
                self.most_gpus = self.most_gpus.min(memory / each.max(1));
                true
            }
        };
        if !self.is_overfilled() {
            self.most_gpus = self.most_gpus.min(cpus.checked_div(self.cpus_per_gpu).unwrap_or(UNLIMITED));
        }
        let (by_gpus, fewest_gpus) = match job.gpus {
            Gpus::None => (UNLIMITED, 0),
            // A node with the GPUs of one socket will do, whatever `--sockets-per-node` says.
            Gpus::PerNode(gpus) | Gpus::PerSocket(gpus) => (UNLIMITED, gpus),
            Gpus::PerTask(gpus) => (self.most_gpus / gpus, gpus),
            Gpus::PerJob(_) => (UNLIMITED, 1),
        };
        if let Gpus::PerNode(gpus) = job.gpus
            && self.cpus_per_gpu > 0
            && job.nodes.high == UNLIMITED
            && job.cpus_per_task.is_none()
            && !job.is_22_05
            && !self.node.quirks.packs
        {
            // A node's tasks get no more CPUs than `--cpus-per-gpu` gives for its GPUs.
            cpus = cpus.min(
                times(gpus, self.cpus_per_gpu).max(self.cpus_per_node).max(job.tasks_per_node.unwrap_or(0)),
            );
        }
        let by_cpus = if job.overcommits { UNLIMITED } else { cpus / self.cpus_of_a_task() };
        let by_sockets = job.tasks_per_socket.filter(|_| !self.is_overfilled());
        let by_sockets = by_sockets.map_or(UNLIMITED, |tasks| times(tasks, kind.sockets));
        let most = by_cpus.min(by_gpus).min(by_sockets);
        let each_node = job.tasks_per_node.map(|tasks| tasks.min(job.tasks.unwrap_or(tasks)));
        let fits = has_memory
            && fewest_gpus <= self.most_gpus
            && self.cpus_per_node <= cpus
            && each_node.unwrap_or(1) <= most
            && job.sockets <= kind.sockets
            && job.cores_per_socket <= kind.cores_per_socket
            && job.threads_per_core.is_none_or(|threads| threads <= kind.threads_per_core);
        self.most_tasks = if fits { each_node.unwrap_or(most) } else { 0 };
        // 22.05 also counts the CPUs that make no whole task, unless the job has GPUs or memory for each CPU.
        let is_by_cpu = counts_memory && matches!(self.memory, Memory::PerCpu(_));
        let counts_all = job.is_22_05 && each_node.is_none() && !job.has_gpus() && !is_by_cpu;
        let rest = if counts_all && by_cpus < by_sockets { cpus % self.cpus_of_a_task() } else { 0 };
        // They are counted as the job typed them, before MaxMemPerCPU raised them.
        let typed = job.cpus_per_task.unwrap_or(1);
        self.cpus_for_tasks =
            times(self.most_tasks, typed).saturating_add(times(rest, typed) / self.cpus_per_task.max(1));
    }

    /// The usable CPUs that one task occupies. With `--ntasks-per-core=1`, that is whole cores.
    pub(super) fn cpus_of_a_task(&self) -> i64 {
        let step = if self.separates_tasks { self.used_threads } else { 1 };
        round_up(self.cpus_per_task, step).max(1)
    }
}

fn whole(job: &JobSize, node: &Node<'_>) -> Option<Whole> {
    let is_linear = node.select.is_some_and(|select| select.select_type.as_deref() == Some("linear"));
    let is_exclusive = node.partition.over_subscribe == OverSubscribe::Exclusive;
    if job.spare.is_some() && node.select.is_some_and(|select| select.allow_spec_resources_usage) {
        Some(Whole::Specialised)
    } else if is_exclusive || is_linear || node.quirks.keeps_whole_nodes {
        Some(Whole::Partition)
    } else {
        job.is_exclusive.then_some(Whole::Exclusive)
    }
}

fn memory(job: &JobSize, node: &Node<'_>, counts_memory: bool) -> Memory {
    let all = Memory::PerNode(if node.kind.memory == 0 { UNLIMITED } else { node.kind.memory });
    match job.memory {
        Some((_, UNLIMITED)) => return all,
        Some((Field::Memory, size)) => return Memory::PerNode(size),
        Some((Field::MemoryPerCpu, size)) => return Memory::PerCpu(size),
        Some((_, size)) => return Memory::PerGpu(size),
        None if !job.takes_default_memory => return Memory::None,
        None => {}
    }
    let per_gpu =
        node.setting(|sizes| sizes.def_mem_per_gpu).filter(|size| *size > 0 && job.gpus != Gpus::None);
    let other = node.setting(|sizes| {
        sizes.def_mem_per_cpu.map(Memory::PerCpu).or(sizes.def_mem_per_node.map(Memory::PerNode))
    });
    let other = other.filter(|memory| {
        !node.quirks.loses_default_memory && !matches!(memory, Memory::PerCpu(0) | Memory::PerNode(0))
    });
    let without_default = if counts_memory && node.kind.memory > 0 { all } else { Memory::None };
    per_gpu.map(Memory::PerGpu).or(other).unwrap_or(without_default)
}
