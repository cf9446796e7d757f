//! The ways in which Slurm may depart from a job's options and its partition's settings.
//!
//! Whether it does depends on what is free, so a job is judged both with and without each of them.

use smallvec::{SmallVec, smallvec};

use super::{Fit, JobSize, Memory, Node};
use crate::cluster::hardware::{OverSubscribe, SelectFacts, SizeSettings};
use crate::{Field, PartitionFacts, Release};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Quirks {
    /// Before 24.05, a job that was tried in a partition of whole nodes gets whole nodes in its others too.
    pub keeps_whole_nodes: bool,
    /// A job that was tried in a partition with DefCpuPerGPU may keep those CPUs in its others.
    pub kept_cpus_per_gpu: Option<i64>,
    /// Trying it in one with DefMemPerGPU erases any other default, and no default means all of a node's memory.
    pub loses_default_memory: bool,
    /// A node may hold more of the job than it should:
    ///
    /// - Threads that should stay idle are used.
    /// - Its tasks get more CPUs than its GPUs bring.
    /// - MaxMemPerCPU lowers the CPUs per task, and `--ntasks-per-gpu` sets DefCpuPerGPU aside.
    /// - On 22.05, it gets more GPUs than it has CPUs for, and more tasks than the job allows.
    pub packs: bool,
}

impl Quirks {
    /// Each combination that a job with these partitions can meet. The first has no quirk.
    pub fn possible(
        job: &JobSize,
        listed: &[&PartitionFacts],
        select: Option<&SelectFacts>,
        release: Release,
    ) -> SmallVec<[Self; 2]> {
        let mut all = smallvec![Self::default()];
        let others = if listed.len() > 1 { listed } else { &[] };
        let most = |of: fn(&SizeSettings) -> Option<i64>| {
            let each = others.iter().filter_map(|facts| of(&facts.sizes).or_else(|| of(&select?.sizes)));
            each.max().filter(|most| *most > 0 && job.has_gpus())
        };
        let has_whole = others.iter().any(|facts| facts.over_subscribe == OverSubscribe::Exclusive);
        if has_whole && !release.forgets_whole_nodes() {
            add(&mut all, |quirks| Self { keeps_whole_nodes: true, ..quirks });
        }
        if let kept @ Some(_) = most(|sizes| sizes.def_cpu_per_gpu) {
            add(&mut all, |quirks| Self { kept_cpus_per_gpu: kept, ..quirks });
        }
        if most(|sizes| sizes.def_mem_per_gpu).is_some() {
            add(&mut all, |quirks| Self { loses_default_memory: true, ..quirks });
        }
        let limits_tasks = job.tasks_per_socket.or(job.tasks_per_core).or(job.threads_per_core).is_some();
        if job.has_gpus()
            || limits_tasks
            || matches!(job.memory, Some((Field::Memory | Field::MemoryPerCpu, _)))
        {
            add(&mut all, |quirks| Self { packs: true, ..quirks });
        }
        all
    }

    /// Whether each of them makes a difference to the job on this kind of node.
    pub fn all_matter(self, job: JobSize, node: Node<'_>) -> bool {
        let fit = Fit::new(job, Node { quirks: self, ..node }.without_packing());
        let own_cpus = node.setting(|sizes| sizes.def_cpu_per_gpu);
        let has_idle_threads = fit.used_threads < fit.threads || fit.separates_tasks;
        let is_loose = fit.cpus_per_gpu > 0 || job.tasks_per_socket.is_some();
        let can_pack = is_loose && (has_idle_threads || job.is_22_05)
            || has_idle_threads && fit.unit != fit.threads
            || job.counts_tasks() && fit.cpus_per_gpu % fit.unit.max(fit.threads) != 0
            || job.tasks_per_gpu.is_some() && own_cpus.is_some()
            || fit.is_raised_for_memory;
        (!self.keeps_whole_nodes || node.partition.over_subscribe != OverSubscribe::Exclusive)
            && (self.kept_cpus_per_gpu.is_none()
                || job.takes_default_cpus && self.kept_cpus_per_gpu > own_cpus)
            && (!self.loses_default_memory
                || job.takes_default_memory && !matches!(fit.memory, Memory::PerGpu(_)))
            && (!self.packs || can_pack)
    }
}

/// Adds a changed copy of each combination.
fn add(all: &mut SmallVec<[Quirks; 2]>, change: impl Fn(Quirks) -> Quirks) {
    all.extend(all.clone().into_iter().map(change));
}
