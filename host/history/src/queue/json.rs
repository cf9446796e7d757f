//! The jobs of `squeue --json` and `scontrol show job --json`, as releases from 22.05 on spell them.

use serde_json::Value;

use super::Values;
use crate::json::cell;

/// The members that hold the value of one of scontrol's keys.
const MEMBERS: [(&str, &str); 45] = [
    ("JobId", "job_id"),
    ("ArrayJobId", "array_job_id"),
    ("ArrayTaskId", "array_task_id"),
    ("ArrayTaskId", "array_task_string"),
    ("ArrayTaskThrottle", "array_max_tasks"),
    ("HetJobId", "het_job_id"),
    ("HetJobOffset", "het_job_offset"),
    ("JobName", "name"),
    ("Cluster", "cluster"),
    ("Nice", "nice"),
    ("Account", "account"),
    ("QOS", "qos"),
    ("WCKey", "wckey"),
    ("TimeLimit", "time_limit"),
    ("TimeMin", "time_minimum"),
    ("SubmitTime", "submit_time"),
    ("StartTime", "start_time"),
    ("EndTime", "end_time"),
    ("Deadline", "deadline"),
    ("Partition", "partition"),
    ("ReqNodeList", "required_nodes"),
    ("ExcNodeList", "excluded_nodes"),
    ("NumCPUs", "cpus"),
    ("NumTasks", "tasks"),
    ("MinCPUsNode", "minimum_cpus_per_node"),
    ("ReqTRES", "tres_req_str"),
    ("Socks/Node", "sockets_per_node"),
    ("CoreSpec", "core_spec"),
    ("MinMemoryCPU", "memory_per_cpu"),
    ("MinMemoryNode", "memory_per_node"),
    ("MinTmpDiskNode", "minimum_tmp_disk_per_node"),
    ("Features", "features"),
    ("Prefer", "prefer"),
    ("Licenses", "licenses"),
    ("Network", "network"),
    ("Reservation", "resv_name"),
    ("SubmitLine", "submit_line"),
    ("AdminComment", "admin_comment"),
    ("Comment", "comment"),
    ("CpusPerTres", "cpus_per_tres"),
    ("MemPerTres", "memory_per_tres"),
    ("TresPerJob", "tres_per_job"),
    ("TresPerNode", "tres_per_node"),
    ("TresPerSocket", "tres_per_socket"),
    ("TresPerTask", "tres_per_task"),
];

/// Only these jobs have it, and sacct's do not.
const STATE: &str = "job_state";

pub(crate) fn recognise(head: &str) -> bool {
    head.contains(&format!("\"{STATE}\":"))
}

/// None if this is not such a job.
pub(crate) fn values(job: &Value) -> Option<Values<'static>> {
    let state = first_word(job.get(STATE)?);
    let get = |name: &str| cell(&job[name]).filter(|text| !text.is_empty());
    let given = |name: &str| get(name).filter(|text| text != "0");
    let is_a_date = |key: &str| key.ends_with("Time") || key == "Deadline";
    let members = MEMBERS.map(|(key, name)| (key, if is_a_date(key) { given(name) } else { get(name) }));
    let several = |names: [&str; 4]| Some(names.map(|name| get(name).unwrap_or("*".to_owned())).join(":"));
    let owner = |name, id| Some(format!("{}({})", get(name).or_else(|| get(id))?, get(id)?));
    let flag = |name: &str| job[name].as_bool().map(|is_set| u8::from(is_set).to_string());
    let high = given("max_nodes").map(|high| format!("-{high}")).unwrap_or_default();
    let sharing = match first_word(&job["shared"]) {
        "none" => "NO".to_owned(),
        "oversubscribe" | "shared" => "YES".to_owned(),
        mode => mode.to_owned(),
    };
    // 22.05 prints null for any CPUs per task. sbatch copies them to the least CPUs of a node.
    let number = |name| get(name)?.parse::<u64>().ok();
    let each = number("cpus").zip(number("tasks")).and_then(|(cpus, tasks)| cpus.checked_div(tasks));
    let is_copied =
        |each: &u64| number("minimum_cpus_per_node").is_some_and(|least| least.is_multiple_of(*each));
    let others = [
        ("CPUs/Task", get("cpus_per_task").or(each.filter(is_copied).map(|each| each.to_string()))),
        ("JobState", Some(state.to_owned())),
        ("UserId", owner("user_name", "user_id")),
        ("GroupId", owner("group_name", "group_id")),
        ("NumNodes", get("node_count").map(|low| low + &high)),
        ("NtasksPerN:B:S:C", several(["tasks_per_node", "", "tasks_per_socket", "tasks_per_core"])),
        ("ReqB:S:C:T", several(["", "", "cores_per_socket", "threads_per_core"])),
        ("NtasksPerTRES", get("tasks_per_tres")),
        // 24.11 prints this for a job without the option.
        ("ThreadSpec", get("thread_spec").filter(|threads| threads != "32766")),
        ("OverSubscribe", Some(sharing)),
        ("BatchFlag", flag("batch_flag")),
        ("Reboot", flag("reboot")),
        ("Contiguous", flag("contiguous")),
        ("WorkDir", Some(get("current_working_directory").unwrap_or_default())),
    ];
    let set = members.into_iter().chain(others).filter_map(|(key, value)| Some((key, value?.into())));
    Some(set.collect())
}

/// From 23.11, a word is the first of a list.
fn first_word(value: &Value) -> &str {
    value.as_str().or_else(|| value[0].as_str()).unwrap_or_default()
}
