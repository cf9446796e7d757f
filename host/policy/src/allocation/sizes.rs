//! The tasks, CPUs, GPUs and memory that a job gets with a given number of nodes, in all and on one node.
//!
//! Slurm's layouts are not even: `-N 2 -n 64` may be 62 tasks and 2. Every bound here only rises, or only falls, with
//! the number of nodes, so those of a range of nodes are found at its two ends. `Fit::size` mends the exceptions.

use super::{Fit, Gpus, Memory, Span, Whole, div_ceil, round_up, times};
use super::{Measure, Size};

/// Some of the ways in which a job can be laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Share {
    pub nodes: Span,
    /// The tasks and the GPUs on the node that [`Measure::EachNode`] reads.
    pub tasks: Span,
    pub gpus: Span,
}

impl Share {
    const ANY: Self = Self { nodes: Span::ANY, tasks: Span::ANY, gpus: Span::ANY };

    pub fn of(nodes: Span) -> Self {
        Self { nodes, tasks: Span::ANY, gpus: Span::ANY }
    }
}

impl Fit<'_> {
    /// The least and the most of a size; `None` if the job has no particular amount of it.
    pub fn size(&self, size: Size, measure: Measure, share: &Share) -> Option<Span> {
        let at = |nodes| self.size_at(size, measure, nodes, share);
        let low = at(share.nodes.low)?;
        let mut span = if share.nodes.is_single() { low } else { low.hull(at(share.nodes.high)?) };
        if (self.job.has_gpus() || self.job.is_22_05) && share.nodes.low == 1 && share.nodes.high > 2 {
            // What is sure on one node may be lost on two.
            span = span.hull(at(2)?);
        }
        let follows_the_fullest = self.shares_out_cpus(share.nodes.high) || self.job.binds_gres;
        if size == Size::Cpus && follows_the_fullest && !share.nodes.is_single() {
            // This total peaks inside a range: more nodes make the fullest less full.
            let fullest = self.size_at(Size::CpusPerNode, measure, share.nodes.low, &Share::ANY)?;
            span.high = span.high.max(times(fullest.high, share.nodes.high));
        }
        Some(span)
    }

    fn size_at(&self, size: Size, measure: Measure, nodes: i64, share: &Share) -> Option<Span> {
        let rounds = matches!(measure, Measure::Bound | Measure::EachNode);
        let on_a_node = || {
            let [tasks, gpus] = self.on_a_node(nodes, measure == Measure::EachNode, share);
            let gpus_given = if self.whole.is_some() {
                Span::of(self.node.gpus).map(|all| all.max(gpus.low))
            } else {
                gpus
            };
            let served = self.served(nodes, gpus);
            let least = self.surely_needed(nodes, tasks.low, served.low);
            // A job is charged for whole nodes if it sets cores aside, and for each socket that it starts on. Yet it may
            // hold only the CPUs that it needs.
            let holds_less = match self.whole {
                Some(whole) => whole == Whole::Specialised,
                None => self.unit > self.threads && self.rounded(least) > self.unit,
            };
            let low = if holds_less { least } else { self.allocated(least, rounds) };
            // Slurm may put all the CPUs that no task needs on one node.
            let total = self.job.cpus_at_least.max(self.kept_cpus(nodes));
            let unneeded = total - times(nodes - 1, self.surely_needed(nodes, 1, served.low));
            let most = self
                .most_needed(nodes, tasks.high, served.high, rounds)
                .max(unneeded.min(self.node.kind.cpus));
            let high = self.allocated(most, rounds);
            (Span { low, high: high.max(self.beside_gpus(gpus.high, rounds)) }, gpus_given)
        };
        Some(match size {
            Size::Nodes => Span::of(nodes),
            Size::Tasks => Span::of(self.job.tasks_on(nodes)),
            Size::Cpus => {
                let cpus = self.cpus(nodes, rounds);
                let [_, gpus] = self.on_a_node(nodes, false, share);
                let beside_gpus = times(nodes, self.beside_gpus(gpus.high, rounds));
                Span { high: cpus.high.max(beside_gpus).max(self.kept_cpus(nodes)), ..cpus }
            }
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
        let part = |total: i64, capacity: i64, only: Span| {
            let even = div_ceil(total, nodes);
            let high = (total - (nodes - 1)).min(capacity).max(even.min(capacity)).max(1);
            let low = if is_any { total.saturating_sub(times(nodes - 1, capacity)) } else { even };
            let all = Span { low: low.clamp(1, high), high };
            if is_any { only.within(all) } else { all }
        };
        let capacity = self.job.tasks_per_node.unwrap_or(self.most_tasks).max(1);
        let [sure, all] = [self.sure_tasks(nodes), self.job.tasks_on(nodes)];
        let tasks = part(sure, capacity, share.tasks).hull(part(all, capacity, share.tasks));
        let gpus = match self.job.gpus {
            Gpus::None => Span::of(0),
            Gpus::PerNode(gpus) => Span::of(gpus),
            Gpus::PerSocket(gpus) => {
                // They come with each socket on which the job has a core, whatever `--sockets-per-node` says.
                let cores = div_ceil(self.needed(tasks.high, gpus), self.used_threads.min(self.unit));
                // With CPUs for each GPU, a busy node may give cores on any of its sockets.
                let cores = if self.cpus_per_gpu > 0 { self.node.kind.sockets } else { cores };
                let sockets = Span { low: 1, high: cores.min(self.node.kind.sockets).max(self.job.sockets) };
                sockets.map(|sockets| times(sockets, gpus).min(self.most_gpus.max(gpus)))
            }
            Gpus::PerTask(gpus) if self.job.may_gain_gpus => {
                let asked = tasks.map(|tasks| times(tasks, gpus));
                let for_cpus = round_up(self.cpus_per_node / self.cpus_per_task.max(1), self.threads);
                let most =
                    times(times(asked.high, self.cpus_per_gpu).max(for_cpus), gpus).min(self.most_gpus);
                Span { high: most.max(asked.high), ..asked }
            }
            Gpus::PerTask(gpus) => tasks.map(|tasks| times(tasks, gpus)),
            // With more nodes than GPUs, each node may give as many as the job asked in all. After 22.05, at least one.
            Gpus::PerJob(gpus) if nodes > gpus => {
                let low = if is_any && self.job.is_22_05 { 0 } else { 1 };
                let all = Span { low, high: gpus.min(self.most_gpus.max(1)) };
                if is_any { share.gpus.within(all) } else { all }
            }
            // 22.05 puts these where the CPUs are, so a node may have all of them or none.
            Gpus::PerJob(gpus) if self.job.is_22_05 && self.job.tasks_per_gpu.is_some() && nodes > 1 => {
                let low = if is_any { 0 } else { div_ceil(gpus, nodes) };
                let all = Span { low, high: gpus.min(self.most_gpus).max(low) };
                if is_any { share.gpus.within(all) } else { all }
            }
            Gpus::PerJob(gpus) => part(gpus, self.most_gpus.max(1), share.gpus),
        };
        [tasks, gpus]
    }

    fn gpus(&self, nodes: i64) -> Span {
        match self.job.gpus {
            Gpus::PerJob(gpus) if nodes <= gpus => Span::of(gpus),
            Gpus::PerTask(gpus) if self.job.may_gain_gpus => {
                let low = times(self.sure_tasks(nodes), gpus);
                let [_, fullest] = self.on_a_node(nodes, false, &Share::ANY);
                Span { low, high: times(fullest.high, nodes).max(times(self.job.tasks_on(nodes), gpus)) }
            }
            Gpus::PerTask(gpus) => Span { low: self.sure_tasks(nodes), high: self.job.tasks_on(nodes) }
                .map(|tasks| times(tasks, gpus)),
            asked => {
                let all = self.on_a_node(nodes, false, &Share::ANY)[1].map(|gpus| times(gpus, nodes));
                match asked {
                    Gpus::PerJob(gpus) if self.job.is_22_05 => Span { low: gpus, ..all },
                    _ => all,
                }
            }
        }
    }

    /// The most CPUs that the job may keep from another partition. It keeps them as a total, which is laid out anew.
    fn kept_cpus(&self, nodes: i64) -> i64 {
        self.node.quirks.kept_cpus_per_gpu.map_or(0, |each| {
            self.rounded(times(each, self.gpus(nodes).high)).saturating_add(times(nodes - 1, self.rounded(1)))
        })
    }

    /// Whether the job gets CPUs for GPUs that Slurm shares out over its nodes as it likes.
    fn shares_out_cpus(&self, nodes: i64) -> bool {
        nodes > 1 && self.cpus_per_gpu > 0 && matches!(self.job.gpus, Gpus::PerJob(_) | Gpus::PerTask(_))
    }

    /// Whether a node may give the CPUs of one GPU only, however many of `--gpus` it has.
    pub(super) fn lacks_gpu_cpus(&self, nodes: i64) -> bool {
        self.job.is_22_05 && self.shares_out_cpus(nodes) && matches!(self.job.gpus, Gpus::PerJob(_))
    }

    /// The number of GPUs for which a node gives `--cpus-per-gpu`. Any node may give as many CPUs as the fullest.
    fn served(&self, nodes: i64, gpus: Span) -> Span {
        if let (Gpus::PerTask(each), true) = (self.job.gpus, self.job.may_gain_gpus) {
            let [tasks, _] = self.on_a_node(nodes, false, &Share::ANY);
            return Span { high: gpus.high.min(times(tasks.high, each)).max(gpus.low), ..gpus };
        }
        if !self.shares_out_cpus(nodes) {
            return gpus;
        }
        let [_, fullest] = self.on_a_node(nodes, false, &Share::ANY);
        Span { low: if self.lacks_gpu_cpus(nodes) { gpus.low.min(1) } else { gpus.low }, high: fullest.high }
    }

    /// The CPUs that Slurm may take on a node to bind cores to this many GPUs, even if the job needs fewer.
    fn beside_gpus(&self, gpus: i64, rounds: bool) -> i64 {
        let job = &self.job;
        let within_a_core = if self.used_threads < self.threads { 0 } else { self.threads };
        match () {
            () if !rounds || gpus == 0 => 0,
            () if matches!(job.gpus, Gpus::PerSocket(_)) && self.cpus_per_gpu > 0 => self.node.kind.cpus,
            () if self.unit > self.threads && self.cpus_per_gpu > within_a_core => self.node.kind.cpus,
            () if self.unit > self.threads && (gpus > 1 || job.is_22_05) => self.node.kind.cpus,
            () if job.binds_gres && job.tasks.is_none() => self.node.kind.cpus,
            () if job.binds_gres => times(gpus, self.unit.max(self.threads)).min(self.node.kind.cpus),
            () => 0,
        }
    }

    /// The CPUs that Slurm allocates on a node where the job needs `needed`.
    fn allocated(&self, needed: i64, rounds: bool) -> i64 {
        match self.whole {
            Some(_) => self.node.kind.cpus.max(needed),
            None if rounds => self.rounded(needed),
            None => needed,
        }
    }

    pub(super) fn rounded(&self, needed: i64) -> i64 {
        let with_idle_threads = if self.unit == 1 && self.used_threads == self.threads {
            needed
        } else {
            times(div_ceil(needed, self.used_threads), self.threads)
        };
        round_up(with_idle_threads, self.unit)
    }

    /// How many of these CPUs count for `--mem-per-cpu`. The threads that `--threads-per-core` leaves idle do not.
    fn with_memory(&self, cpus: i64, rounds: bool) -> i64 {
        match self
            .job
            .threads_per_core
            .filter(|used| *used < self.threads && (rounds || self.whole.is_some()))
        {
            Some(used) => times(div_ceil(cpus, self.threads), used),
            None => cpus,
        }
    }

    fn cpus(&self, nodes: i64, rounds: bool) -> Span {
        let [tasks, gpus] = self.on_a_node(nodes, true, &Share::ANY);
        let (gpus, is_shared_out) = (self.served(nodes, gpus), self.shares_out_cpus(nodes));
        let (emptiest, fullest) = (
            self.surely_needed(nodes, tasks.low, gpus.low),
            self.most_needed(nodes, tasks.high, gpus.high, rounds),
        );
        let each =
            Span { low: emptiest, high: fullest }.map(|cpus| times(self.allocated(cpus, rounds), nodes));
        let (all_tasks, all_gpus) = (self.job.tasks_on(nodes), self.gpus(nodes));
        let served = if self.lacks_gpu_cpus(nodes) { nodes } else { all_gpus.low };
        let is_padded = self.job.tasks_per_node.is_some();
        let total = self.job.cpus_at_least;
        // Beside a count of tasks, in all or per node, a total of CPUs may bring more nodes, or nothing.
        let surely = if is_padded || self.job.tasks.is_some() { 0 } else { total };
        let least = self.surely_needed(nodes, self.sure_tasks(nodes), served).max(surely);
        let least = match rounds {
            // Where Slurm counts single CPUs, its total leaves out the idle threads that the job holds.
            true if self.unit == 1 && self.whole.is_none() => least.max(times(emptiest, nodes)),
            true => each.low.max(self.rounded(least)),
            false => each.low.max(least),
        };
        // With `--ntasks-per-node`, Slurm takes that many CPUs on the last node too.
        let at_least = if rounds && total > 0 { self.rounded(total).max(least) } else { total.max(least) };
        let may_fill_each = self.job.overcommits
            || rounds && (self.unit > self.threads || self.unit < self.threads && self.cpus_per_gpu > 0);
        if each.is_single() || self.whole.is_some() || is_padded || is_shared_out || may_fill_each {
            return Span { low: least, high: each.high.max(at_least) };
        }
        // The sum is largest where one node has all that can be moved, and the others their fewest.
        let others = nodes - 1;
        let crowded = self.most_needed(
            nodes,
            all_tasks - others,
            all_gpus.high - times(others, gpus.low).min(all_gpus.high),
            rounds,
        );
        let most = crowded.saturating_add(times(others, self.most_needed(nodes, 1, gpus.low, rounds)));
        let most = if rounds { self.rounded_on(nodes, most) } else { most };
        Span { low: least, high: most.min(each.high).max(at_least) }
    }

    /// The most CPUs that `needed` can become when each node's part is rounded up to cores or sockets.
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
