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
        /// An update can change the file for standard error.
        can_update_stderr,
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
        /// A Lua script sees a job's dependencies.
        shows_dependencies,
    }
    24, 11 {
        /// A job may list several QOS.
        has_qos_lists,
    }
    25, 11 {
        /// A Lua script sees a job's `segment_size`.
        shows_segment_size,
    }
    26, 5 {
        /// An update can lower a generic resource to zero. Before, only the text that Slurm shows changes.
        can_zero_gres,
    }
}
