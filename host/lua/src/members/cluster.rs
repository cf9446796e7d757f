//! The members of partitions, reservations and QOS, from the cluster's facts. What those leave out is as in a
//! slurm.conf that does not mention it.

use super::{INFINITE, NO_VAL, number, text};
use jobweir_policy::script::Member;
use jobweir_policy::{Input, UNLIMITED};

const PARTITION_UP: u64 = 3;
/// RESERVE_FLAG_MAINT and RESERVE_FLAG_ALL_NODES.
const MAINTENANCE: u64 = 1 | 1 << 19;
/// How long Slurm makes a reservation that has no end.
const YEAR: i64 = 365 * 24 * 3600;

pub(super) fn partition(input: &Input, key: &str, name: &str) -> Option<Member> {
    let facts = input.cluster.partitions.get(key)?;
    let minutes = |time: i64| if time == UNLIMITED { INFINITE } else { time as u64 };
    Some(number(match name {
        "name" => return Some(text(key)),
        "default_time" => facts.default_time.map_or(NO_VAL, minutes),
        "max_time" => facts.max_time.map_or(INFINITE, minutes),
        "flag_default" | "flags" => facts.default.into(),
        "state_up" => PARTITION_UP,
        "max_cpus_per_socket" if input.release.shows_cpus_per_socket() => INFINITE,
        "max_cpus_per_node" | "max_nodes" | "max_nodes_orig" => INFINITE,
        "max_oversubscribe" | "max_share" | "priority_job_factor" | "priority_tier" => 1,
        "def_mem_per_node" | "max_mem_per_node" | "min_nodes" | "min_nodes_orig" | "total_cpus"
        | "total_nodes" => 0,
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
        "node_cnt" => number(0),
        "full_nodes" => Member::Flag(true),
        "flags_set_node" => Member::Flag(false),
        _ => return None,
    })
}

pub(super) fn qos(input: &Input, key: &str, name: &str) -> Option<Member> {
    (name == "priority" && input.cluster.qos.contains_key(&*key.to_ascii_lowercase())).then(|| number(0))
}
