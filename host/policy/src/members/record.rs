//! The members of `job_rec`, from the record of a job.

use super::request::{command, derived_cpus, encode, per_task, uid};
use super::view::{Held, NICE_OFFSET, View};
use super::{NO_VAL, number, text};
use crate::script::Member;
use crate::{Field, Input, Job, Release};

/// The members that are a field, each with what it holds if the record lacks that.
const FIELDS: &[(&str, Field, View, Option<u64>)] = &[
    ("account", Field::Account, View::Text, None),
    ("admin_comment", Field::AdminComment, View::Text, None),
    ("comment", Field::Comment, View::Text, None),
    ("cpus_per_tres", Field::CpusPerGpu, View::Text, None),
    ("delay_boot", Field::DelayBoot, View::U32, Some(0)),
    ("end_time", Field::EndTime, View::Time, Some(0)),
    ("features", Field::Features, View::Text, None),
    ("gres", Field::Gres, View::Text, None),
    ("licenses", Field::Licenses, View::Text, None),
    ("max_nodes", Field::NodesUpTo, View::U32, Some(0)),
    ("mem_per_tres", Field::MemoryPerGpu, View::Text, None),
    ("min_mem_per_cpu", Field::Memory, View::CpuMemory, None),
    ("min_mem_per_node", Field::Memory, View::NodeMemory, None),
    ("min_nodes", Field::Nodes, View::U32, Some(1)),
    ("name", Field::Name, View::Text, None),
    ("nice", Field::Nice, View::U32, Some(NICE_OFFSET as u64)),
    ("partition", Field::Partition, View::Text, None),
    ("pn_min_cpus", Field::CpusPerNodeAtLeast, View::U32, Some(1)),
    ("pn_min_memory", Field::Memory, View::U64, Some(0)),
    ("qos", Field::Qos, View::Text, None),
    ("reboot", Field::Reboot, View::U16, Some(0)),
    ("resv_name", Field::Reservation, View::Text, None),
    ("script", Field::Script, View::Text, None),
    ("site_factor", Field::SiteFactor, View::Offset, Some(NICE_OFFSET as u64)),
    ("std_err", Field::Error, View::Text, None),
    ("std_out", Field::Output, View::Text, None),
    ("time_limit", Field::TimeLimit, View::U32, Some(NO_VAL)),
    ("time_min", Field::TimeMin, View::U32, Some(0)),
    ("tres_per_job", Field::GresPerJob, View::Text, None),
    ("tres_per_node", Field::Gres, View::Text, None),
    ("tres_per_socket", Field::GresPerSocket, View::Text, None),
    ("wckey", Field::Wckey, View::Text, None),
    ("work_dir", Field::WorkDir, View::Text, None),
];

pub(super) fn get(input: &Input, name: &str) -> Option<Member> {
    let (record, release) = (input.record.as_ref()?, input.release);
    let job = &record.job;
    if let Some((_, field, view, unset)) = FIELDS.iter().find(|row| row.0 == name) {
        return view.show(encode(job, *field, release).or(unset.map(Held::Bits))?);
    }
    let is_batch = job.get(Field::Interactive).is_none();
    let is_held = job.get(Field::Hold) == Some(&true.into());
    let once_started = |value: u64| if record.started { value } else { 0 };
    Some(number(match name {
        "alloc_node" => return Some(text("localhost")),
        "argv" => return Some(Member::Texts(if is_batch { command(job) } else { Vec::new() })),
        "curr_dependency" | "orig_dependency" if release >= Release::new(24, 5) => {
            return Some(text(job.text(Field::Dependency)?));
        }
        "std_in" => return is_batch.then(|| text("/dev/null")),
        "tres_per_task" => return Some(text(&per_task(job, release)?)),
        "user_name" => return Some(text(&input.user)),
        "array_task_id" | "max_cpus" => NO_VAL,
        "best_switch" | "job_id" => 1,
        "direct_set_prio" => is_held.into(),
        "group_id" | "user_id" => uid(input),
        "job_state" => record.started.into(),
        "min_cpus" => cpus(job),
        "priority" => (!is_held).into(),
        "start_time" => once_started(input.now as u64),
        "submit_time" => input.now as u64,
        "total_cpus" => once_started(cpus(job)),
        "total_nodes" => once_started(job.number(Field::Nodes).unwrap_or(1) as u64),
        "segment_size" if release >= Release::new(25, 11) => 0,
        "array_job_id" | "derived_ec" | "exit_code" | "het_job_id" | "het_job_offset" | "pack_job_id"
        | "pack_job_offset" | "req_switch" | "resizing" | "restart_cnt" | "spank_job_env_size"
        | "wait4switch" | "wait4switch_start" => 0,
        _ => return None,
    }))
}

fn cpus(job: &Job) -> u64 {
    job.number(Field::CpusAtLeast).map_or_else(|| derived_cpus(job), |cpus| cpus as u64)
}
