//! `sacct --json` and the Standard Workload Format.

use jobweir_policy::Field::*;
use serde_json::{Value, json};

use super::*;
use crate::limits::RECORD_BYTES;

fn set(number: u64) -> Value {
    json!({"set": true, "infinite": false, "number": number})
}

pub(super) fn json_job(id: u64) -> Value {
    let unset = json!({"set": false, "infinite": false, "number": 0});
    json!({
        "job_id": id, "name": "a \"}] b", "user": "ann", "qos": "low", "allocation_nodes": 2,
        "array": {"job_id": 0, "task_id": unset, "task": ""},
        "time": {"submission": 1_700_000_000, "elapsed": 90, "limit": set(30)},
        "required": {"CPUs": 8, "memory_per_cpu": set(100), "memory_per_node": unset},
        "steps": [{"step": {"name": "]"}, "tres": {"allocated": []}}],
        "tres": {"requested": [{"type": "node", "name": "", "count": 2}, {"type": "gres", "name": "gpu", "count": 4}]},
    })
}

#[test]
fn json_of_old_and_new_releases_is_read() {
    let old = json!({
        "job_id": 9, "user": null, "association": {"user": "bo"}, "reservation": {"id": 0, "name": 0},
        "array": {"job_id": 8, "task_id": 1, "task": null}, "time": {"limit": 5},
        "required": {"CPUs": 1, "memory": 100}, "tres": {"requested": [{"type": "mem", "name": null, "count": 100}]},
    });
    let component = json!({
        "job_id": 11, "het": {"job_id": 10, "job_offset": set(1)},
        "time": {"limit": {"set": false, "infinite": true, "number": 0}},
    });
    let document = json!({"meta": {"command": ["sacct", "jobs"]}, "jobs": [json_job(7), old, component], "errors": [{}]});
    for text in [format!("{document}"), format!("{document:#}"), format!("{:#}", document["jobs"])] {
        let jobs = jobs(&text);
        assert_eq!(ids(&jobs), ["7", "8_1", "10+1"]);
        let fields = [Reservation, Nodes, Tasks, TimeLimit, Memory, MemoryPerCpu, Gres];
        assert_eq!(
            jobs.iter().map(|job| job.show(&fields)).collect::<Vec<_>>(),
            [
                "Nodes=2 Tasks=8 TimeLimit=30 MemoryPerCpu=100 Gres=gpu:2",
                "Tasks=1 TimeLimit=5 Memory=100",
                "TimeLimit=unlimited"
            ]
        );
        assert_eq!(
            (jobs[0].name.as_str(), jobs[0].submitted, jobs[0].elapsed),
            ("a \"}] b", Some(1_700_000_000), 90)
        );
        assert_eq!(jobs[1].user, "bo");
    }
    assert_eq!(jobs(format!("{document:#}\n{document:#}")).len(), 6);
    assert_eq!(jobs(format!("sacct: warning: slow\n{document}\n"))[0].line, 2);
}

#[test]
fn an_arrays_pending_tasks_are_a_bitmap() {
    let mut pending = json_job(7);
    (pending["array"]["job_id"], pending["array"]["task"]) = (json!(7), json!("0x13E"));
    assert_eq!(job(json!({"jobs": [pending]}).to_string()).id, "7_[1-5,8]");
}

#[test]
fn a_table_may_start_with_json() {
    assert_eq!(ids(&jobs_with("{\"a\":1}|7\n", &columns("admincomment,jobid"))), ["7"]);
}

#[test]
fn a_jobs_steps_do_not_count_against_the_limit() {
    let (mut busy, mut long) = (json_job(1), json_job(2));
    busy["steps"] = json!([{"name": "x".repeat(2 * RECORD_BYTES)}]);
    long["name"] = json!("x".repeat(RECORD_BYTES));
    let (jobs, unreadable) = read(json!({"jobs": [busy, long, json_job(3)]}).to_string());
    assert_eq!(ids(&jobs), ["1", "3"]);
    assert_eq!(unreadable[0].why, "the record is longer than 256 KiB");
}

#[test]
fn a_damaged_json_job_spares_its_neighbours() {
    let text = format!("{:#}", json!({"jobs": [json_job(1), json_job(2), json_job(3)]}));
    let line = text[..text.find("\"job_id\": 2").unwrap()].lines().count() as u64 - 1;
    for damage in ["\"job_id\": 2,,", "\"job_id\": [2,", "\"job_id: 2,", "\"job_id\": \"two\","] {
        let (jobs, unreadable) = read(text.replace("\"job_id\": 2,", damage));
        assert_eq!(ids(&jobs), ["1", "3"], "{damage}");
        assert_eq!(unreadable.iter().map(|row| row.line).collect::<Vec<_>>(), [line], "{damage}");
    }
    let (jobs, unreadable) = read(&text[..text.len() - 100]);
    assert_eq!(ids(&jobs), ["1", "2"]);
    assert!(unreadable[0].why.contains("cut off"));
}

pub(super) const TRACE: &str = "; Version: 2.2\n; UnixStartTime: 1000000000\n; MaxNodes: 16\n; MaxProcs: 64\n\
    ; Queue: 1 batch (all day)\n;\n\
    1 10 5 600 8 590.5 -1 6 3601 2048 1 12 3 -1 1 2 -1 -1\n\
    2 20 5 600\n\
    \t3 30 -1 -1 4 -1 -1 -1 -1 -1 5 -1 -1 -1 -1 -1 -1 -1\n";

#[test]
fn a_trace_is_read_by_its_header() {
    let (jobs, unreadable) = read(TRACE);
    let fields = [Account, Qos, Partition, Nodes, Tasks, TimeLimit, MemoryPerCpu];
    assert_eq!(
        jobs[0].show(&fields),
        "Account=3 Qos=batch Partition=2 Nodes=2 Tasks=6 TimeLimit=61 MemoryPerCpu=2"
    );
    assert_eq!((jobs[0].submitted, jobs[0].nodes, jobs[0].elapsed), (Some(1_000_000_010), 2, 600));
    assert_eq!(jobs[1].show(&fields), "Nodes=1 Tasks=4");
    assert_eq!(
        (unreadable[0].line, unreadable[0].why.as_str()),
        (8, "a job has 18 fields, and this line has 4")
    );
}

#[test]
fn a_trace_without_a_header_is_undated() {
    let job = job("1 10 5 600 8 -1 -1 6 3600 -1 1 12 3 -1 1 2 -1 -1\n");
    assert_eq!((job.submitted, job.show(&[TimeLimit]).as_str()), (None, "TimeLimit=60"));
}

#[test]
fn what_a_trace_never_knows_is_missing() {
    let trace = "1 10 5 600 8 -1 -1 -1 -1 -1 1 12 3 -1 -1 -1 -1 -1\n2 10 5 600 8 -1 -1 -1 -1 -1 1 12 3 -1 1 -1 -1 -1\n";
    let reader = Reader::new(trace.as_bytes(), &reading(&[Qos, Partition, Tasks, TimeLimit, Now])).unwrap();
    assert_eq!(reader.missing(), [Partition, TimeLimit, Now]);
}

#[test]
fn the_parts_of_a_preempted_job_are_not_further_jobs() {
    let lines = [1, 2, 3].map(|status| format!("1 10 5 600 8 -1 -1 6 3600 -1 {status} 12 3 -1 1 2 -1 -1\n"));
    assert_eq!(job(format!("; Preemption: Double\n{}", lines.concat())).line, 2);
}
