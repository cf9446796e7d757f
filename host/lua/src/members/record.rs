//! The members of `job_rec`, from the record of a job.

use super::request::{SOME_SCRIPT, command, derived_cpus, encode, per_task, uid};
use super::view::{NICE_OFFSET, SlotValue};
use super::{NO_VAL, number, table, text};
use jobweir_policy::script::Member;
use jobweir_policy::{Field, Input, Job};

/// The members that neither a field nor the command tells: those of a job's run, its ids and its times.
const UNKNOWN: &str = "alloc_node array_job_id array_task_cnt array_task_id batch_features batch_host best_switch \
    burst_buffer container derived_ec end_time exit_code extra gres_req gres_used group_id het_job_id het_job_id_set \
    het_job_offset job_id mcs_label nodes origin_cluster original_sluid pack_job_id pack_job_id_set pack_job_offset \
    priority req_switch resizing restart_cnt script selinux_context sluid spank_job_env spank_job_env_size start_time \
    submit_time total_cpus total_nodes tres_alloc_str tres_bind tres_fmt_alloc_str tres_fmt_req_str tres_freq \
    tres_req_str wait4switch wait4switch_start";
const OTHERS: &str = "argv core_spec curr_dependency direct_set_prio job_state max_cpus min_cpus orig_dependency \
    segment_size std_in thread_spec tres_per_task user_id user_name";

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    let of_fields = Field::stored().flat_map(|field| field.row().lua_record.iter().copied());
    of_fields.chain(UNKNOWN.split(' ')).chain(OTHERS.split(' '))
}

pub(super) fn is_made_up(input: &Input, name: &str) -> bool {
    UNKNOWN.split(' ').any(|unknown| unknown == name) || name == "user_id" && input.user_facts.uid.is_none()
}

pub(super) fn get(input: &Input, name: &str) -> Option<Member> {
    let (record, release) = (input.record.as_ref()?, input.release);
    let job = &record.job;
    if let Some(field) = Field::stored().find(|field| field.row().lua_record.contains(&name)) {
        let like = |name: &str| table::find(release, name.as_bytes());
        let view = like(name).or_else(|| like(field.row().lua_request))?.view;
        let unset = match name {
            "min_nodes" | "pn_min_cpus" => Some(1),
            "nice" | "site_factor" => Some(NICE_OFFSET as u64),
            "time_limit" => Some(NO_VAL),
            "min_mem_per_cpu" | "min_mem_per_node" => None,
            _ => view.unset().and(Some(0)),
        };
        return view.show(encode(job, field, release).or(unset.map(SlotValue::Bits))?);
    }
    let is_batch = job.get(Field::Interactive).is_none();
    let is_held = job.get(Field::Hold) == Some(&true.into());
    let once_started = |value: u64| if record.started { value } else { 0 };
    Some(number(match name {
        "alloc_node" => return Some(text("localhost")),
        "argv" => return Some(Member::Texts(if is_batch { command(job) } else { Vec::new() })),
        "curr_dependency" | "orig_dependency" if release.shows_dependencies() => {
            return Some(text(job.text(Field::Dependency)?));
        }
        "script" => return is_batch.then(|| text(SOME_SCRIPT)),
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
        "segment_size" if release.shows_segment_size() => 0,
        "array_job_id" | "derived_ec" | "exit_code" | "het_job_id" | "het_job_offset" | "pack_job_id"
        | "pack_job_offset" | "req_switch" | "resizing" | "restart_cnt" | "spank_job_env_size"
        | "wait4switch" | "wait4switch_start" => 0,
        _ => return None,
    }))
}

fn cpus(job: &Job) -> u64 {
    job.number(Field::CpusAtLeast).map_or_else(|| derived_cpus(job), |cpus| cpus as u64)
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_member_that_the_adapter_shows_has_a_name_here() {
        let tables = include_str!("../../../plugin/adapter/members.def");
        let of_jobs = &tables[tables.find("job_slots").unwrap()..tables.find("partition_slots").unwrap()];
        for slot in of_jobs.split("SLOT(").skip(1).chain(of_jobs.split("ALIAS(").skip(1)) {
            let name = slot.split([',', ')']).next().unwrap();
            assert!(super::names().any(|known| known == name), "{name}");
        }
    }
}
