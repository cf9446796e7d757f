//! How slurmctld differs between releases.

use super::Release;

differences! {
    23, 2 {
        /// A job with more hosts than nodes chooses among those hosts.
        chooses_from_hosts,
        /// An update that names no number of tasks has them counted anew, from the tasks per node or per GPU.
        recounts_tasks,
        /// A node gets the CPUs and GPUs of the tasks that it runs. See `JobSize::with_old_slurm_rules`.
        fits_resources_to_tasks,
        /// A plugin can show the user a message about an update.
        tells_of_updates,
        /// An update can change the files for standard error and standard input.
        can_update_stderr,
        /// The record keeps `--extra`, and an update can change it.
        keeps_extra,
        /// `--container-id` exists.
        has_container_id,
        /// A plugin can no longer clear a job's generic resources by writing an empty list.
        ignores_empty_gres,
        /// Only the first component of a heterogeneous job may be submitted with licences.
        licenses_first_component_only,
        /// A Lua script sees a partition's `max_cpus_per_socket`.
        shows_cpus_per_socket,
    }
    24, 5 {
        /// A job that was tried in a partition of whole nodes does not keep whole nodes in another.
        forgets_whole_nodes,
        /// `--segment` and `--stepmgr` exist, and `--resv-ports` is for a whole job.
        has_segments,
        /// A Lua script sees a job's dependencies.
        shows_dependencies,
    }
    24, 11 {
        /// A job may list several QOS.
        has_qos_lists,
        /// `--oom-kill-step` exists.
        has_oom_kill_step,
    }
    25, 5 {
        /// `--external` exists.
        has_external_jobs,
        /// An update can change the MCS label.
        can_update_mcs_label,
    }
    25, 11 {
        /// A Lua script sees a job's `segment_size`.
        shows_segment_size,
        /// `--spread-segments` and `--consolidate-segments` exist.
        places_segments,
    }
    26, 5 {
        /// A job that gives its tasks and not its most nodes is recorded with one node for each task.
        implies_most_nodes,
        /// A busy node may give DefCpuPerGPU for only one of `--gpus`.
        may_lack_default_cpus,
        /// `--container-type` and `--mem-update` exist.
        has_container_types,
    }
}
