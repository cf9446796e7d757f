//! What a script sees of a line, and what its writes make of the job.

use std::sync::Arc;

use jobweir_lua_host::members;
use jobweir_policy::Input;
use jobweir_policy::script::{Member, MemberWrite, Object};

use super::{check, show, submit};
use crate::Client;

fn input(client: Client, line: &str) -> (Input, crate::slots::Slots) {
    let release = client.release;
    let mut submission = submit(client, line, b"#!/bin/sh\n").unwrap();
    let mut input = Input::submission(submission.components.remove(0), "alice", Arc::default());
    input.release = release;
    (input, submission.slots.remove(0))
}

fn spelled(member: Option<Member>) -> String {
    serde_json::to_string(&member).unwrap()
}

#[test]
fn a_member_has_its_release_s_spelling_and_sentinel() {
    let rows = [
        ("22.05..", "time_limit of sbatch job.sh", "4294967294"),
        ("22.05..", "time_limit of sbatch -t0 job.sh", "4294967295"),
        ("22.05..", "cpus_per_task of sbatch job.sh", "65534"),
        ("22.05..", "min_mem_per_node of sbatch --mem=0 job.sh", "0"),
        ("22.05..", "min_mem_per_node of sbatch --mem-per-cpu=5 job.sh", "null"),
        ("22.05..", "nice of sbatch --nice=5 job.sh", "2147483653"),
        ("22.05..", "min_cpus of sbatch -N2-4 job.sh", "1"),
        ("22.05..", "oversubscribe of sbatch --exclusive=user job.sh", "2"),
        ("22.05..", "mail_type of sbatch --mail-type=END,FAIL job.sh", "6"),
        ("22.05..", "argv of sbatch job.sh 'a b'", r#"["/home/u/job.sh","a b"]"#),
        ("22.05..23.11", "gres of sbatch --gres=gpu:2 job.sh", r#""gres:gpu:2""#),
        ("23.11..", "gres of sbatch --gres=gpu:2 job.sh", r#""gres/gpu:2""#),
        ("22.05..23.11", "tres_per_task of sbatch -c4 job.sh", "null"),
        ("24.05..", "tres_per_task of sbatch -c4 job.sh", r#""cpu=4""#),
        ("22.05..24.05", "power_flags of sbatch job.sh", "0"),
        ("24.05..", "power_flags of sbatch job.sh", "null"),
        ("22.05..26.05", "thread_spec of sbatch --thread-spec=2 job.sh", "null"),
        ("26.05..", "thread_spec of sbatch --thread-spec=2 job.sh", "2"),
    ];
    check(&rows, |client, row| {
        let (name, line) = row.split_once(" of ").unwrap();
        let (mut input, slots) = input(client, line);
        slots.put_in(&mut input);
        let told = serde_json::to_value(&input.members).unwrap();
        let mut entries = told["values"].as_array().unwrap().iter();
        let derived = || spelled(members::get(&input, Object::JobDesc, b"", name.as_bytes()));
        entries.find(|entry| entry[2] == name).map_or_else(derived, |entry| entry[3].to_string())
    });
}

#[test]
fn a_write_changes_the_fields_that_share_its_slot() {
    let rows = [
        ("22.05..", "min_mem_per_cpu = 7", "TimeLimit=5 MemoryPerCpu=7"),
        ("22.05..", "time_limit = 4294967294", "Memory=1024"),
        ("22.05..", "time_limit = 9.9", "TimeLimit=9 Memory=1024"),
        ("22.05..", r#"gres = "gpu:1,a""#, "TimeLimit=5 Memory=1024 Gres=gpu:1,a"),
        ("22.05..", "priority = 0", "TimeLimit=5 Memory=1024 Hold=true"),
        ("22.05..", r#"network = "read only""#, "TimeLimit=5 Memory=1024"),
    ];
    check(&rows, |client, row| {
        let (name, value) = row.split_once(" = ").unwrap();
        let value = serde_json::from_str(value).unwrap();
        let write = MemberWrite { object: Object::JobDesc, name: name.into(), value };
        show(&members::apply(&input(client, "sbatch -t5 --mem=1G job.sh").0, &[write]))
    });
}
