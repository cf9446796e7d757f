//! The members of partitions, reservations and QOS, from the cluster's facts. What those leave out is as in a
//! slurm.conf that does not mention it.

use super::{INFINITE, NO_VAL, number, text};
use jobweir_policy::hardware::{NodeKind, OverSubscribe};
use jobweir_policy::script::{Member, Object};
use jobweir_policy::{Input, UNLIMITED};

const PARTITION_UP: u64 = 3;
const PARTITION_INACTIVE: u64 = 0;
const SHARED_FORCE: u64 = 1 << 15;
/// The jobs on a CPU under `OverSubscribe=YES` or `FORCE`, unless slurm.conf gives their number.
const SHARING_JOBS: u64 = 4;
/// RESERVE_FLAG_MAINT and RESERVE_FLAG_ALL_NODES.
const MAINTENANCE: u64 = 1 | 1 << 19;
/// How long Slurm makes a reservation that has no end.
const YEAR: i64 = 365 * 24 * 3600;

pub(super) fn partition(input: &Input, key: &str, name: &str) -> Option<Member> {
    let facts = input.cluster.partitions.get(key)?;
    let minutes = |time: i64| if time == UNLIMITED { INFINITE } else { time as u64 };
    let (sizes, most) = (&facts.sizes, |limit: Option<i64>| limit.map_or(INFINITE, minutes));
    let total = |of_a_node: fn(&NodeKind) -> i64| {
        facts.nodes.iter().map(|kind| kind.count.saturating_mul(of_a_node(kind))).fold(0, i64::saturating_add)
            as u64
    };
    Some(number(match name {
        "name" => return Some(text(key)),
        "default_time" => facts.default_time.map_or(NO_VAL, minutes),
        "max_time" => facts.max_time.map_or(INFINITE, minutes),
        "flag_default" | "flags" => facts.default.into(),
        "alternate" => return Some(text(facts.alternate.as_ref()?)),
        "qos" => return Some(text(facts.qos.as_ref()?)),
        "state_up" if facts.closed => PARTITION_INACTIVE,
        "state_up" => PARTITION_UP,
        "max_cpus_per_socket" if input.release.shows_cpus_per_socket() => most(facts.max_cpus_per_socket),
        "max_cpus_per_node" => most(facts.max_cpus_per_node),
        "max_nodes" | "max_nodes_orig" => most(facts.max_nodes),
        "min_nodes" | "min_nodes_orig" => facts.min_nodes.unwrap_or(0) as u64,
        "max_oversubscribe" | "max_share" => match facts.over_subscribe {
            OverSubscribe::No => 1,
            OverSubscribe::Exclusive => 0,
            OverSubscribe::Yes => SHARING_JOBS,
            OverSubscribe::Force => SHARING_JOBS | SHARED_FORCE,
        },
        "priority_job_factor" | "priority_tier" => 1,
        "def_mem_per_cpu" => sizes.def_mem_per_cpu? as u64,
        "max_mem_per_cpu" => sizes.max_mem_per_cpu? as u64,
        "def_mem_per_node" if sizes.def_mem_per_cpu.is_none() => sizes.def_mem_per_node.unwrap_or(0) as u64,
        "max_mem_per_node" if sizes.max_mem_per_cpu.is_none() => sizes.max_mem_per_node.unwrap_or(0) as u64,
        "total_cpus" => total(NodeKind::configured_cpus),
        "total_nodes" => total(|_| 1),
        _ => return None,
    }))
}

pub(super) fn reservation(input: &Input, key: &str, name: &str) -> Option<Member> {
    let facts = input.cluster.reservations.get(key)?;
    let end = facts.end.unwrap_or(facts.start.saturating_add(YEAR));
    Some(match name {
        "start_time" => Member::Number(facts.start as f64),
        "end_time" => Member::Number(end as f64),
        "duration" => Member::Number((end.saturating_sub(facts.start) / 60) as f64),
        "flags" => number(if facts.maintenance { MAINTENANCE } else { 0 }),
        "partition" => text(facts.partition.as_ref()?),
        "node_cnt" => number(0),
        "full_nodes" => Member::Flag(true),
        "flags_set_node" => Member::Flag(false),
        _ => return None,
    })
}

pub(super) fn is_made_up(input: &Input, object: Object, key: &str, name: &str) -> bool {
    let has_sizes = input.cluster.partitions.get(key).is_some_and(|facts| !facts.nodes.is_empty());
    match (object, name) {
        (Object::Partition, "name" | "default_time" | "max_time" | "flag_default") => false,
        (Object::Partition, "alternate" | "qos" | "state_up" | "total_cpus" | "total_nodes") => !has_sizes,
        (Object::Partition, _) => {
            !has_sizes || !["max_", "min_", "def_"].iter().any(|it| name.starts_with(it))
        }
        (Object::Reservation, "start_time" | "end_time" | "duration" | "partition") => false,
        _ => true,
    }
}

pub(super) fn qos(input: &Input, key: &str, name: &str) -> Option<Member> {
    (name == "priority" && input.cluster.qos.contains_key(&*key.to_ascii_lowercase())).then(|| number(0))
}
