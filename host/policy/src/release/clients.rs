//! How sbatch, salloc, srun and scontrol differ between releases.

use super::Release;

differences! {
    23, 2 {
        /// scontrol sends `NumNodes=N` as both ends of a range, and not as the low end alone.
        sends_both_ends_of_nodes,
        /// An update has a group, which is `nobody`.
        sends_group_in_updates,
        /// `--nodes` takes a list or a range with a step, such as `2,4,8` or `2-8:2`.
        takes_lists_of_node_counts,
        /// salloc and srun send their command with its arguments. Before, srun sent the program and salloc nothing.
        sends_whole_command,
        /// `--export=NIL` exists.
        has_export_nil,
        /// `--cpus-per-gpu` is refused without a request for GPUs.
        cpus_per_gpu_needs_gpus,
        /// `--ntasks-per-core` is refused if it is more than `--threads-per-core`.
        checks_tasks_per_core,
        /// sbatch and salloc no longer work out `--ntasks` from `--ntasks-per-node`.
        leaves_task_count_unset,
        /// With `--ntasks-per-node`, the task count is not taken from the sockets, cores and threads.
        prefers_tasks_per_node,
        /// srun drops the count in SLURM_NTASKS if it has both `--nodes` and `--ntasks-per-node`.
        srun_drops_inherited_tasks,
    }
    23, 11 {
        /// Generic resources are spelled `gres/gpu`, and not `gres:gpu`.
        has_slash_after_gres,
        /// `--cpus-per-task` is repeated in the list of resources per task.
        repeats_cpus_per_task,
        /// Bindings are spelled as for `--tres-bind`, and `--gpus-per-task` implies one.
        has_tres_bind,
        /// `--gres-flags` takes a list, and has flags for sharing.
        takes_lists_of_gres_flags,
        /// A generic resource is read as a TRES, and so may be spelled `gpu=2`.
        takes_equals_in_gres,
        /// The variables that hold SPANK options are sent whatever `--export` says.
        exports_spank_options,
        /// An arbitrary distribution keeps the order and repeats of its node list, and excludes `--nodes`.
        keeps_arbitrary_node_list,
        /// `--nodefile` loses the names that have a `*COUNT`.
        node_file_loses_repeats,
        /// Without `--nodes`, the node count is worked out from `--ntasks` and `--ntasks-per-node`.
        derives_nodes_from_tasks,
    }
    24, 5 {
        /// In the list of resources per task, a count is spelled `cpu=2`, and not `cpu:2`.
        has_equals_after_cpu,
        /// `--exclusive=topo` exists.
        has_exclusive_topo,
        /// `elevenses` is a time of day.
        has_elevenses,
        /// The request's `min_cpus` covers `--cpus-per-gpu` for all its GPUs.
        counts_cpus_for_gpus,
        /// Without `--nodes`, resources per socket are counted for the sockets of one node.
        counts_sockets_without_nodes,
        /// In an `#SBATCH` line, a backslash keeps a space within a word.
        escapes_spaces_in_directives,
        /// srun keeps `--ntasks-per-node` even if it disagrees with `--ntasks` and `--nodes`.
        srun_keeps_tasks_per_node,
        /// srun passes `--network` on to later components, in SLURM_NETWORK.
        srun_exports_network,
    }
    24, 11 {
        /// A list of node counts may go no higher than 16,384.
        limits_lists_of_node_counts,
        /// A name with braces in a node list stands for a part of the topology.
        has_topology_in_node_lists,
        /// `#PBS -d` and `#PBS -w` set the working directory.
        has_pbs_work_dir,
        /// scontrol refuses `AdminComment+=`.
        refuses_admin_comment_append,
    }
    25, 5 {
        /// salloc and srun take `--signal=B:`, as sbatch does.
        takes_batch_signal_anywhere,
        /// All the types in `--gpus-per-task` are read, and not the first alone.
        reads_all_gpus_per_task,
        /// `--ntasks-per-gpu` may go with a `--tres-per-task` that comes from a variable and names no GPUs.
        allows_inherited_tres_per_task,
    }
    25, 11 {
        /// srun refuses `--mem-bind=sort`.
        refuses_page_sorting,
        /// `--sockets-per-node` and `--cores-per-socket` overrule `--hint`.
        layout_overrules_hint,
    }
    26, 5 {
        /// `--external` holds for one component. If the first has it, the job may have no script or `--wrap`.
        has_external_per_component,
        /// `--requeue` takes no value but `expedite`.
        checks_requeue_value,
        /// `--exclusive=allocation` exists.
        has_exclusive_allocation,
        /// GPUs cannot be asked for with both `--gres` and `--gpus-per-node`.
        refuses_gres_with_gpus_per_node,
        /// The node count must be a multiple of `--segment`.
        checks_segment_size,
        /// Without `--export`, sbatch does not send SLURM_JWT.
        withholds_jwt,
    }
}
