//! What scontrol says of nodes, and of the settings that decide an allocation.

use std::collections::BTreeMap;

use jobweir_policy::hardware::{Inventory, NodeKind, OverSubscribe, SelectFacts, SizeSettings};
use jobweir_policy::syntax::names;
use jobweir_policy::{PartitionFacts, Text};

use super::controller::{Record, SCONTROL, records, setting};
use super::{Snapshot, SnapshotError, unreadable};
use jobweir_clients::quoted;

pub(super) fn select(configuration: &str) -> Result<SelectFacts, SnapshotError> {
    let setting = |name: &str| setting(configuration, name);
    let mut select = SelectFacts::default();
    select.select_type = setting("SelectType").and_then(SelectFacts::type_named);
    select.allow_spec_resources_usage = setting("AllowSpecResourcesUsage")
        .is_some_and(|value| value == "1" || value.eq_ignore_ascii_case("yes"));
    select.sizes = sizes(setting)?;
    Ok(select)
}

pub(super) fn settings(record: &Record<'_>, partition: &mut PartitionFacts) -> Result<(), SnapshotError> {
    let value = |key: &str| record.value(key).ok();
    let sharing = record.value("OverSubscribe")?;
    partition.over_subscribe = match OverSubscribe::named(sharing) {
        // From 26.05 on, whole nodes show under another key.
        Some(OverSubscribe::No) if matches!(value("Exclusive"), Some("NODE" | "TOPO")) => {
            OverSubscribe::Exclusive
        }
        known => known.ok_or_else(|| unreadable(SCONTROL, &format!("OverSubscribe={sharing}")))?,
    };
    partition.min_nodes = limit(value("MinNodes"))?.filter(|nodes| *nodes > 1);
    partition.max_nodes = limit(value("MaxNodes"))?;
    partition.max_cpus_per_node = limit(value("MaxCPUsPerNode"))?;
    partition.max_cpus_per_socket = limit(value("MaxCPUsPerSocket"))?;
    partition.closed = matches!(record.value("State")?, "DRAIN" | "INACTIVE");
    partition.alternate = record.text("Alternate");
    partition.sizes = sizes(value)?;
    Ok(())
}

/// Gives each partition its kinds of node, if `nodes` shows as many as its line in `partitions` counts.
pub(super) fn nodes(nodes: &str, partitions: &str, snapshot: &mut Snapshot) -> Result<(), SnapshotError> {
    let mut kinds = kinds(nodes)?;
    for record in records(partitions, "PartitionName=") {
        let (name, total) = (record.name_before("AllowGroups")?, record.number("TotalNodes")?);
        let Some(partition) = snapshot.facts.partitions.get_mut(name) else { continue };
        let kinds = kinds.remove(name).unwrap_or_default();
        partition.cpus_per_node = kinds.iter().map(NodeKind::configured_cpus).max();
        match kinds.iter().map(|kind| kind.count).sum() {
            0 if total == 0 => snapshot.notices.push(format!("partition {} has no nodes", quoted(name))),
            shown if shown < total => snapshot.notices.push(format!(
                "scontrol shows {shown} of the {total} nodes of partition {}, so its `Nodes` are left out; \
                 Slurm 22.05 hides powered-down cloud nodes without PrivateData=cloud",
                quoted(name)
            )),
            _ => partition.nodes = kinds,
        }
    }
    Ok(())
}

fn kinds(text: &str) -> Result<BTreeMap<Text, Vec<NodeKind>>, SnapshotError> {
    let mut inventory = Inventory::default();
    for record in records(text, "NodeName=") {
        let mut kind = NodeKind::default();
        kind.cpus = record.number("CPUEfctv")?;
        kind.specialized_cpus = Some(record.number("CPUTot")?.saturating_sub(kind.cpus));
        kind.sockets = record.number("Sockets")?;
        kind.cores_per_socket = record.number("CoresPerSocket")?;
        kind.threads_per_core = record.number("ThreadsPerCore")?;
        let reserved = record.number("MemSpecLimit").unwrap_or(0);
        kind.memory = record.number("RealMemory")?.saturating_sub(reserved);
        (kind.features, kind.gres) = (record.text("AvailableFeatures"), record.text("Gres"));
        let partitions = record.value("Partitions").unwrap_or_default();
        inventory.add(&record.first_word().into(), kind, names::split(partitions).map(Text::from));
    }
    Ok(inventory.into_kinds())
}

fn sizes<'t>(value: impl Fn(&str) -> Option<&'t str>) -> Result<SizeSettings, SnapshotError> {
    // For a partition, UNLIMITED means 0 in a setting per CPU, and "not set" in a setting per node.
    let per_cpu = |key| limit(value(key).map(|size| if size == "UNLIMITED" { "0" } else { size }));
    let job_default = |key: &str| {
        let mut defaults = names::split(value("JobDefaults")?);
        defaults.find_map(|default| default.strip_prefix(key)?.strip_prefix('='))
    };
    let mut sizes = SizeSettings::default();
    sizes.def_mem_per_cpu = per_cpu("DefMemPerCPU")?;
    sizes.def_mem_per_node = limit(value("DefMemPerNode"))?;
    sizes.def_mem_per_gpu = limit(job_default("DefMemPerGPU"))?;
    sizes.def_cpu_per_gpu = limit(job_default("DefCpuPerGPU"))?;
    sizes.max_mem_per_cpu = per_cpu("MaxMemPerCPU")?;
    sizes.max_mem_per_node = limit(value("MaxMemPerNode"))?;
    sizes.set_parameters(value("SelectTypeParameters").unwrap_or_default().split(','));
    Ok(sizes)
}

fn limit(text: Option<&str>) -> Result<Option<i64>, SnapshotError> {
    let number = text.filter(|text| *text != "UNLIMITED");
    number.map(|text| text.parse().map_err(|_| unreadable(SCONTROL, text))).transpose()
}
