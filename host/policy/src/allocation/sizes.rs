//! The tasks, CPUs, GPUs and memory that a job gets with a given number of nodes, in all and on one node.
//!
//! Slurm's layouts are not even: `-N 2 -n 64` may be 62 tasks and 2. Every bound here only rises, or only falls, with
//! the number of nodes, so those of a range of nodes are found at its two ends.

use super::{Fit, Gpus, Memory, Span, spread, times};
use crate::form::{Measure, Size};

/// Some of the ways in which a job can be laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Share {
    pub nodes: Span,
    /// The tasks and the GPUs on the node that [`Measure::EachNode`] reads.
    pub tasks: Span,
    pub gpus: Span,
}

impl Share {
    pub fn of(nodes: Span) -> Self {
        Self { nodes, tasks: Span::ANY, gpus: Span::ANY }
    }
}

impl Fit<'_> {
    /// The least and the most of a size; `None` if the job has no particular amount of it.
    pub fn size(&self, size: Size, measure: Measure, share: &Share) -> Option<Span> {
        let at = |nodes| self.size_at(size, measure, nodes, share);
        let low = at(share.nodes.low)?;
        Some(if share.nodes.is_single() { low } else { low.hull(at(share.nodes.high)?) })
    }

    fn size_at(&self, size: Size, measure: Measure, nodes: i64, share: &Share) -> Option<Span> {
        let rounds = matches!(measure, Measure::Bound | Measure::EachNode);
        let on_a_node = || {
            let [tasks, gpus] = self.on_a_node(nodes, measure == Measure::EachNode, share);
            let cpus = |tasks, gpus| self.allocated(self.needed(tasks, gpus), rounds);
            let gpus_given = if self.whole.is_some() {
                Span::of(self.node.gpus).map(|all| all.max(gpus.low))
            } else {
                gpus
            };
            (Span { low: cpus(tasks.low, gpus.low), high: cpus(tasks.high, gpus.high) }, gpus_given)
        };
        Some(match size {
            Size::Nodes => Span::of(nodes),
            Size::Tasks => Span::of(self.job.tasks_on(nodes)),
            Size::Cpus => self.cpus(nodes, rounds),
            Size::Gpus if self.whole.is_some() => {
                self.gpus(nodes).map(|gpus| gpus.max(times(nodes, self.node.gpus)))
            }
            Size::Gpus => self.gpus(nodes),
            Size::CpusPerNode => on_a_node().0,
            Size::GpusPerNode => on_a_node().1,
            Size::MemoryPerNode => match self.memory {
                Memory::None => return None,
                Memory::PerNode(all) => Span::of(all),
                Memory::PerGpu(each) => on_a_node().1.map(|gpus| times(gpus, each)),
                Memory::PerCpu(each) => on_a_node().0.map(|cpus| times(self.with_memory(cpus, rounds), each)),
            },
            Size::NodeCpus => Span::of(self.node.kind.cpus),
        })
    }

    /// The tasks and the GPUs that the job asks of its fullest node, or of any node.
    pub fn on_a_node(&self, nodes: i64, is_any: bool, share: &Share) -> [Span; 2] {
        let part = |total: i64, room: i64, only: Span| {
            let even = spread(total, nodes);
            let high = (total - (nodes - 1)).min(room).max(even.min(room)).max(1);
            let low = if is_any { total.saturating_sub(times(nodes - 1, room)) } else { even };
            let all = Span { low: low.clamp(1, high), high };
            if is_any { only.within(all) } else { all }
        };
        let room = self.job.tasks_per_node.unwrap_or(self.most_tasks).max(1);
        let tasks = part(self.job.tasks_on(nodes), room, share.tasks);
        let gpus = match self.job.gpus {
            Gpus::None => Span::of(0),
            Gpus::PerNode(gpus) => Span::of(gpus),
            Gpus::PerSocket(gpus) => {
                // They come with each socket on which the job has a core, whatever `--sockets-per-node` says.
                let cores = spread(self.needed(tasks.high, gpus), self.used_threads);
                let sockets = Span { low: 1, high: cores.min(self.node.kind.sockets).max(self.job.sockets) };
                sockets.map(|sockets| times(sockets, gpus).min(self.most_gpus.max(gpus)))
            }
            Gpus::PerTask(gpus) => tasks.map(|tasks| times(tasks, gpus)),
            Gpus::PerJob(gpus) => part(gpus, self.most_gpus.max(1), share.gpus),
        };
        [tasks, gpus]
    }

    fn gpus(&self, nodes: i64) -> Span {
        match self.job.gpus {
            Gpus::PerJob(gpus) => Span::of(gpus),
            Gpus::PerTask(gpus) => Span::of(times(self.job.tasks_on(nodes), gpus)),
            _ => self.on_a_node(nodes, false, &Share::of(Span::ANY))[1].map(|gpus| times(gpus, nodes)),
        }
    }

    /// The usable CPUs for so many tasks and GPUs on one node.
    fn needed(&self, tasks: i64, gpus: i64) -> i64 {
        // Under `--overcommit` a node gives the CPUs of one task, and `--mincpus` only says which nodes will do.
        let overcommits = self.job.overcommits;
        let at_least = if overcommits && !self.is_raised_for_memory { 1 } else { self.cpus_per_node };
        let for_tasks = times(if overcommits { 1 } else { tasks }, self.cpus_of_a_task());
        for_tasks.max(times(gpus, self.cpus_per_gpu)).max(at_least)
    }

    /// The CPUs of one node that Slurm takes for those.
    fn allocated(&self, needed: i64, rounds: bool) -> i64 {
        match self.whole {
            Some(_) => self.node.kind.cpus.max(needed),
            None if rounds => self.rounded(needed),
            None => needed,
        }
    }

    fn rounded(&self, needed: i64) -> i64 {
        let with_idle_threads = if self.unit == 1 && self.used_threads == self.threads {
            needed
        } else {
            times(spread(needed, self.used_threads), self.threads)
        };
        times(spread(with_idle_threads, self.unit), self.unit)
    }

    /// Those of so many CPUs that bring memory. The threads that `--threads-per-core` leaves idle do not.
    fn with_memory(&self, cpus: i64, rounds: bool) -> i64 {
        match self
            .job
            .threads_per_core
            .filter(|used| *used < self.threads && (rounds || self.whole.is_some()))
        {
            Some(used) => times(spread(cpus, self.threads), used),
            None => cpus,
        }
    }

    fn cpus(&self, nodes: i64, rounds: bool) -> Span {
        let all = Share::of(Span::ANY);
        let [tasks, gpus] = self.on_a_node(nodes, true, &all);
        let [emptiest, fullest] =
            [(tasks.low, gpus.low), (tasks.high, gpus.high)].map(|(t, g)| self.needed(t, g));
        let each =
            Span { low: emptiest, high: fullest }.map(|cpus| times(self.allocated(cpus, rounds), nodes));
        let (all_tasks, all_gpus) = (self.job.tasks_on(nodes), self.gpus(nodes));
        let least = self.needed(all_tasks, all_gpus.low).max(self.job.cpus_at_least);
        let least = each.low.max(if rounds { self.rounded(least) } else { least });
        // With `--ntasks-per-node`, Slurm takes that many CPUs on the last node too.
        let is_padded = self.job.tasks_per_node.is_some();
        if each.is_single() || self.whole.is_some() || is_padded {
            return Span { low: least, high: each.high.max(least) };
        }
        // The sum is largest where one node has all that can be moved, and the others their fewest.
        let others = nodes - 1;
        let crowded =
            self.needed(all_tasks - others, all_gpus.high - times(others, gpus.low).min(all_gpus.high));
        let mut most = crowded.saturating_add(times(others, self.needed(1, gpus.low)));
        if !tasks.is_single() && !gpus.is_single() && matches!(self.job.gpus, Gpus::PerJob(_)) {
            let apart =
                self.needed(all_tasks - others, 0).saturating_add(self.needed(0, all_gpus.high - others));
            most = most.max(apart.saturating_add(times(others - 1, self.needed(1, 1))));
        }
        let most = if rounds { self.rounded_on(nodes, most) } else { most };
        Span { low: least, high: most.min(each.high).max(least) }
    }

    /// The most that rounding on each of so many nodes makes of some usable CPUs.
    fn rounded_on(&self, nodes: i64, needed: i64) -> i64 {
        let (step, cpus) =
            (times(self.unit.max(self.threads) / self.threads, self.used_threads), self.rounded(1));
        let parts = [self.cpus_of_a_task(), self.cpus_per_gpu, self.cpus_per_node.max(self.cpus_of_a_task())];
        if cpus == 1 || parts.iter().all(|part| part % step == 0) {
            return self.rounded(needed);
        }
        times(needed.saturating_add(times(nodes, step - 1)) / step, cpus)
    }
}
