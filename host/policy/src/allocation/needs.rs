//! The usable CPUs that a job needs on one node, before Slurm rounds them up to cores or sockets.

use super::{Fit, Gpus, div_ceil, round_up, times};

impl Fit<'_> {
    /// What so many tasks and GPUs call for.
    pub(super) fn needed(&self, tasks: i64, gpus: i64) -> i64 {
        // Under `--overcommit` a node gives the CPUs of one task.
        let for_tasks = times(if self.job.overcommits { 1 } else { tasks }, self.cpus_of_a_task());
        for_tasks.max(times(gpus, self.cpus_per_gpu)).max(self.at_least())
    }

    /// Under `--overcommit`, `--mincpus` only says which nodes will do.
    fn at_least(&self) -> i64 {
        if self.job.overcommits && !self.is_raised_for_memory { 1 } else { self.cpus_per_node }
    }

    /// Like [`Self::needed`], without what Slurm does not always give to a job with so many nodes.
    pub(super) fn surely_needed(&self, nodes: i64, tasks: i64, gpus: i64) -> i64 {
        let (job, mut sure) = (&self.job, *self);
        let counts_threads = self.unit < self.threads;
        // The CPUs for MaxMemPerCPU are not sure. Nor is `--mincpus` beside a count of tasks, or what of it
        // makes no whole task.
        sure.cpus_per_task = self.cpus_per_task.min(job.cpus_per_task.unwrap_or(1));
        let is_counted = job.tasks.is_some()
            || job.has_gpus() && job.tasks_per_node.is_some()
            || job.is_22_05 && counts_threads;
        sure.cpus_per_node = match self.is_raised_for_memory || is_counted {
            true => 1,
            false => self.cpus_per_node - self.cpus_per_node % sure.cpus_per_task.max(1),
        };
        sure.cpus_per_gpu = self.sure_cpus_per_gpu(nodes);
        let is_default =
            job.cpus_per_gpu.is_none() && matches!(job.gpus, Gpus::PerJob(_)) && job.counts_tasks();
        let gpus = if job.may_lack_default_cpus && is_default { gpus.min(1) } else { gpus };
        // Slurm may lose count of the tasks that follow from `--ntasks-per-gpu`.
        if job.tasks_per_gpu.is_some() && (job.is_22_05 || nodes > 1 && matches!(job.gpus, Gpus::PerNode(_)))
        {
            return times(gpus, sure.cpus_per_gpu).max(1);
        }
        let tasks = if self.ignores_tasks_per_node() { 1 } else { tasks };
        let lost = if self.may_cut_tasks(nodes) { times(nodes, sure.cpus_per_task - 1) } else { 0 };
        (sure.needed(tasks, gpus) - lost).max(sure.needed(1, gpus))
    }

    /// Whether a node may give its last task only the CPUs that it has left, as on 22.05.
    fn may_cut_tasks(&self, nodes: i64) -> bool {
        self.job.is_22_05 && nodes > 1 && self.job.tasks_per_node.is_none() && self.job.tasks > Some(nodes)
    }

    /// The fewest tasks that get their CPUs and GPUs. With a core for each task and `--gpus-per-task`, 22.05 may count
    /// on a task for each thread of a busy node, and then leave out the rest.
    pub(super) fn sure_tasks(&self, nodes: i64) -> i64 {
        let (job, tasks) = (&self.job, self.job.tasks_on(nodes));
        let counts_threads = self.separates_tasks && self.cpus_per_task == 1 && self.whole.is_none();
        match counts_threads && self.may_cut_tasks(nodes) && matches!(job.gpus, Gpus::PerTask(_)) {
            true => div_ceil(tasks, self.threads).max(nodes),
            false => tasks,
        }
    }

    fn sure_cpus_per_gpu(&self, nodes: i64) -> i64 {
        let job = &self.job;
        // On several nodes, 22.05 loses count of those that do not fill cores.
        let fills_cores = self.cpus_per_gpu % self.threads == 0 && job.tasks_per_core.is_none();
        let is_unsure = job.is_22_05 && nodes > 1 && !fills_cores
            || self.unit < self.threads
            || job.overcommits
            || job.may_gain_gpus
            || self.node.quirks.kept_cpus_per_gpu.is_some();
        match job.tasks_per_gpu {
            _ if is_unsure => 0,
            Some(_) => job.cpus_per_gpu.unwrap_or(0),
            None => self.cpus_per_gpu,
        }
    }

    /// Like [`Self::needed`], with what Slurm sometimes adds. Without `rounds`, that leaves out whole cores and sockets.
    pub(super) fn most_needed(&self, nodes: i64, tasks: i64, gpus: i64, rounds: bool) -> i64 {
        let job = &self.job;
        let each = job.tasks_per_node.filter(|_| job.is_22_05).unwrap_or(0);
        let own = if job.surely_overcommits() { 1 } else { tasks.max(each) };
        // Slurm counts `--mincpus` in tasks.
        let tasks = own.max(self.at_least() / self.cpus_per_task.max(1));
        let needed = self.needed(own, gpus);
        let mut most = times(tasks, self.cpus_of_a_task());
        if rounds && self.unit > self.threads {
            // Each task may start on a socket of its own.
            let socket = times(self.unit / self.threads, self.used_threads);
            most = times(tasks, round_up(self.cpus_of_a_task(), socket));
        }
        if rounds && self.cpus_per_gpu > 0 {
            // CPUs for GPUs come in cores, even where Slurm counts threads. 22.05 may add one core.
            let is_uneven = self.cpus_per_gpu % self.threads != 0;
            let adds = self.lacks_gpu_cpus(nodes) && job.tasks_per_node.is_some()
                || job.is_22_05 && nodes > 1 && is_uneven && self.unit < self.threads;
            most = most.max(round_up(needed.saturating_add(i64::from(adds)), self.used_threads));
        }
        if rounds && self.node.quirks.packs {
            // The threads that should stay idle may be used on some cores only.
            most = most.max(Fit::new(self.job, self.node.without_packing()).rounded(needed));
        }
        let usable = times(self.node.kind.cpus / self.threads, self.used_threads);
        let is_full = self.may_cut_tasks(nodes) && own == self.most_tasks;
        needed.max(if is_full { usable } else { most.min(usable) })
    }
}
