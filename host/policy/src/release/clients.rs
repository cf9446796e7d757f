//! How sbatch, salloc, srun and scontrol differ between releases.

use super::Release;

differences! {
    23, 2 {
        /// scontrol sends `NumNodes=N` as both ends of a range, and not as the low end alone.
        sends_both_ends_of_nodes,
        /// An update has a group, which is `nobody`.
        sends_group_in_updates,
    }
    23, 11 {
        /// Generic resources are spelled `gres/gpu`, and not `gres:gpu`.
        has_slash_after_gres,
        /// `--cpus-per-task` is repeated in the list of resources per task.
        repeats_cpus_per_task,
    }
    24, 5 {
        /// That is spelled `cpu=2`, and not `cpu:2`.
        has_equals_after_cpu,
        /// `--exclusive=topo` exists.
        has_exclusive_topo,
    }
    25, 11 {
        /// srun refuses `--mem-bind=sort`.
        refuses_page_sorting,
    }
}
