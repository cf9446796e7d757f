//! The facts that decide what Slurm allocates: the kinds of node, and the settings of the select plugin.

use serde::{Deserialize, Serialize};

pub use super::inventory::Inventory;
use super::{facts, is_default};
use crate::Text;

facts! {
    /// The nodes of a partition that are alike in all that an allocation depends on.
    #[derive(Hash)]
    NodeKind {
        /// Their names, as a host list.
        names: Option<Text>,
        /// How many there are.
        count: i64,
        /// The CPUs that Slurm can give a job on each. With `CPUs=` set to the cores, a CPU is a core.
        cpus: i64,
        /// The CPUs beside those, which CoreSpecCount or CpuSpecList keeps for the system.
        specialized_cpus: Option<i64>,
        /// The sockets of each, over all boards.
        sockets: i64,
        /// The cores of each socket.
        cores_per_socket: i64,
        /// The threads of each core.
        threads_per_core: i64,
        /// The MB that Slurm can give a job on each: RealMemory less MemSpecLimit. It is 0 if not known.
        memory: i64,
        /// The available features, sorted and between commas.
        features: Option<Text>,
        /// The generic resources of each, sorted and with plain counts, as in `craynetwork:4,gpu:v100:8`.
        gres: Option<Text>,
    }
    /// The defaults and limits that a partition or the whole cluster sets. Memory is in MB.
    SizeSettings {
        /// DefMemPerCPU. In a partition, 0 sets the cluster's default aside.
        #[serde(rename = "DefMemPerCPU")]
        def_mem_per_cpu: Option<i64>,
        /// DefMemPerNode.
        def_mem_per_node: Option<i64>,
        /// DefMemPerGPU. 0 is as for DefMemPerCPU.
        #[serde(rename = "DefMemPerGPU")]
        def_mem_per_gpu: Option<i64>,
        /// DefCpuPerGPU. 0 is as for DefMemPerCPU.
        #[serde(rename = "DefCpuPerGPU")]
        def_cpu_per_gpu: Option<i64>,
        /// MaxMemPerCPU. 0 is no limit, and in a partition lifts the cluster's.
        #[serde(rename = "MaxMemPerCPU")]
        max_mem_per_cpu: Option<i64>,
        /// MaxMemPerNode.
        max_mem_per_node: Option<i64>,
        /// SelectTypeParameters, in lower case and between commas, as in `cr_core_memory,cr_lln`.
        select_type_parameters: Option<Text>,
    }
    /// How the cluster selects resources.
    SelectFacts {
        /// SelectType without `select/`: `cons_tres`, `cons_res`, `linear` or `cray_aries`.
        select_type: Option<Text>,
        /// AllowSpecResourcesUsage, without which `--core-spec` and `--thread-spec` do nothing.
        allow_spec_resources_usage: bool,
        /// What holds in a partition that sets nothing itself.
        #[serde(flatten)]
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

impl OverSubscribe {
    /// The setting that slurm.conf spells so, in any letter case: `EXCLUSIVE`, `FORCE:4`.
    pub fn named(text: &str) -> Option<Self> {
        let (word, jobs) = match text.split_once(':') {
            Some((word, jobs)) => (word, Some(jobs.trim().parse::<u16>().ok().filter(|jobs| *jobs > 0)?)),
            None => (text, None),
        };
        match (word.trim().to_ascii_lowercase().as_str(), jobs) {
            ("no", None) | ("yes", Some(1)) => Some(Self::No),
            ("exclusive", None) => Some(Self::Exclusive),
            ("yes", _) => Some(Self::Yes),
            ("force", _) => Some(Self::Force),
            _ => None,
        }
    }
}

impl SelectFacts {
    /// The select plugins that Slurm has.
    pub const TYPES: [&str; 4] = ["cons_tres", "cons_res", "linear", "cray_aries"];

    /// The one of [`Self::TYPES`] that is spelled so, with or without `select/` and in any letter case.
    pub fn type_named(text: &str) -> Option<Text> {
        let text = text.trim().to_ascii_lowercase();
        let name = text.strip_prefix("select/").unwrap_or(&text);
        Self::TYPES.contains(&name).then(|| name.into())
    }
}

impl SizeSettings {
    /// The words of SelectTypeParameters that say what Slurm counts. At most one is set.
    pub const UNITS: [&str; 7] = [
        "cr_cpu_memory",
        "cr_core_memory",
        "cr_socket_memory",
        "cr_cpu",
        "cr_core",
        "cr_socket",
        "cr_memory",
    ];
    /// The other words that are kept.
    pub const OPTIONS: [&str; 4] =
        ["cr_one_task_per_core", "cr_core_default_dist_block", "cr_lln", "cr_pack_nodes"];

    /// Sets SelectTypeParameters to those of the words that are kept, in the order above.
    pub fn set_parameters<'w>(&mut self, words: impl Iterator<Item = &'w str> + Clone) {
        let is_set = |known: &&str| words.clone().any(|word| word.eq_ignore_ascii_case(known));
        let kept = Vec::from_iter(Self::UNITS.into_iter().chain(Self::OPTIONS).filter(is_set));
        self.select_type_parameters = (!kept.is_empty()).then(|| kept.join(",").into());
    }
}

impl NodeKind {
    /// All the CPUs of each, as `CPUs=` in slurm.conf counts them.
    pub fn configured_cpus(&self) -> i64 {
        self.cpus.saturating_add(self.specialized_cpus.unwrap_or(0))
    }
}
