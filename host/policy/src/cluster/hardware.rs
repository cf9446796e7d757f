//! The facts that decide what Slurm allocates: the kinds of node, and the settings of the select plugin.

use serde::{Deserialize, Serialize};

use super::{facts, is_default};
use crate::Text;

facts! {
    /// The nodes of a partition that are alike in all that an allocation depends on.
    NodeKind {
        /// Their names, as a host list.
        names: Option<Text>,
        /// How many there are.
        count: i64,
        /// The CPUs that Slurm can give a job on each. With `CPUs=` set to the cores, a CPU is a core.
        cpus: i64,
        /// The sockets of each, over all boards.
        sockets: i64,
        /// The cores of each socket.
        cores_per_socket: i64,
        /// The threads of each core.
        threads_per_core: i64,
        /// The MB that Slurm can give a job on each: RealMemory less MemSpecLimit.
        memory: i64,
        /// The available features, between commas.
        features: Option<Text>,
        /// The generic resources of each, as in `gpu:v100:8,craynetwork:4`.
        gres: Option<Text>,
    }
    /// The defaults and limits that a partition or the whole cluster sets. Memory is in MB.
    SizeSettings {
        /// DefMemPerCPU.
        def_mem_per_cpu: Option<i64>,
        /// DefMemPerNode.
        def_mem_per_node: Option<i64>,
        /// DefMemPerGPU.
        def_mem_per_gpu: Option<i64>,
        /// DefCpuPerGPU.
        def_cpu_per_gpu: Option<i64>,
        /// MaxMemPerCPU.
        max_mem_per_cpu: Option<i64>,
        /// MaxMemPerNode.
        max_mem_per_node: Option<i64>,
        /// SelectTypeParameters, in lower case and between commas, as in `cr_core_memory,cr_lln`.
        select_type_parameters: Option<Text>,
    }
    /// How the cluster selects resources.
    SelectFacts {
        /// SelectType without `select/`: `cons_tres`, `cons_res` or `linear`.
        select_type: Option<Text>,
        /// AllowSpecResourcesUsage, without which `--core-spec` and `--thread-spec` do nothing.
        allow_spec_resources_usage: bool,
        /// What holds in a partition that sets nothing itself.
        sizes: SizeSettings,
    }
}

/// How the jobs of a partition share its nodes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum OverSubscribe {
    /// A CPU goes to one job.
    #[default]
    No,
    /// Each job gets whole nodes.
    Exclusive,
    /// Jobs that ask to may share CPUs.
    Yes,
    /// All jobs may share CPUs.
    Force,
}
