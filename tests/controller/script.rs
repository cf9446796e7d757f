//! A job_submit.lua as the controller's policy, or as one rule: its state, its journal, its faults, and reloading it.

use std::fs;

use super::lab::{Controller, on_both};
use crate::product::is_full_tier;

const SETTINGS: [&str; 2] = ["JobSubmitPlugins=jobweir", "SlurmctldParameters=jobweir_policy=site.lua"];

/// It reads much that no field holds, so its journal must.
const SCRIPT: &str = r#"
function slurm_job_submit(job_desc, part_list, uid)
    if job_desc.name == "loop" then while true do end end
    local has_qos, qos = pcall(dofile, "/etc/slurm/site-qos.lua")
    job_desc.qos = has_qos and qos or "regular_0"
    local jobs = 0
    for _ in pairs(slurm.jobs) do jobs = jobs + 1 end
    job_desc.comment = table.concat({job_desc.mail_type, job_desc.group_id, part_list.regular.total_nodes, jobs,
        job_desc.environment["SH" .. "OWN"] or "-", os.date("%H%M%S")}, ":")
    job_desc.contiguous = 1
    return slurm.SUCCESS
end

function slurm_job_modify(job_desc, job_rec, part_list, uid)
    local id = ("%d"):format(job_rec.job_id)
    assert(not (slurm.jobs["0" .. id] or slurm.jobs[id .. "_1"] or slurm.jobs[job_rec.job_id]))
    job_desc.comment = slurm.jobs[id].job_id .. " by " .. uid
    return job_desc.name and slurm.ESLURM_INVALID_LICENSES or slurm.SUCCESS
end
"#;

fn sends_to(controller: &Controller, qos: &str) {
    controller.confirm(controller.submit("alice", ""), &format!("QOS={qos} Contiguous=1"));
}

#[test]
#[ignore = "needs real Slurm, and Lua"]
fn a_script_is_journalled_survives_its_faults_and_is_reloaded() {
    on_both(|controller| {
        let _ = fs::remove_file(controller.path("etc/site-qos.lua"));
        controller.write("etc/site.lua", SCRIPT);
        controller.start_afresh(&SETTINGS);
        controller.log_until("site.lua is in force");

        let id = controller.submit("alice", "--mail-type=END --export=SHOWN=plain,HIDDEN=secret");
        assert!(controller.show(id)["Comment"].contains(":plain:"));
        controller.must("root", &format!("scontrol update JobId={id} TimeLimit=5"));
        controller.confirm(id, &format!("'Comment={id} by 0' AdminComment="));
        let complaint = controller.refused("alice", &format!("scontrol update JobId={id} Name=other"));
        assert!(complaint.contains("Invalid license"), "{complaint}");
        let complaint = controller.refused("alice", "sbatch --job-name=loop job.sh");
        assert!(complaint.contains("script `site.lua` failed: ran out of"), "{complaint}");
        sends_to(controller, "regular_0");

        assert_eq!(controller.decisions().len(), 5);
        assert!(!fs::read_to_string(controller.path("log/jobweir.jsonl")).unwrap().contains("secret"));
        let replay = "jobweir replay --policy ../etc/site.lua --format json ../log/jobweir.jsonl";
        let report = controller.run("root", replay).json();
        assert_eq!([&report["jobs"], &report["changed"]], [6, 0], "{report:#}");

        controller.write("etc/site-qos.lua", "return 'debug'");
        controller.log_until("is in force");
        sends_to(controller, "debug");

        controller.write("etc/site.lua", "function slurm_job_submit(");
        fs::remove_file(controller.path("etc/site-qos.lua")).unwrap();
        controller.restart(&SETTINGS);
        controller.log_until("stays in force, from its stored copy");
        sends_to(controller, "debug");
    });
}

#[test]
#[ignore = "needs real Slurm, and Lua"]
fn an_observed_script_is_journalled_and_changes_nothing() {
    on_both(|controller| {
        controller.write("etc/site.lua", SCRIPT);
        controller.start_afresh(&[SETTINGS[0], &format!("{},jobweir_observe", SETTINGS[1])]);
        controller.log_until("site.lua is in force");
        controller.confirm(controller.submit("alice", ""), "Comment= Contiguous=0");
        controller.submit("alice", "--job-name=loop");
        let decisions = controller.decisions();
        assert_eq!(decisions[0]["job"]["Contiguous"], true, "{decisions:?}");
        assert_eq!(decisions[1]["refusal"]["fault"], true, "{decisions:?}");
    });
}

/// It numbers the jobs, and allows a user three that are named `rate`. It also counts the user's waiting jobs.
const COUNTING: &str = r#"
local serial, calls = 0, {}
function slurm_job_submit(job_desc, part_list, uid)
    if job_desc.name == "fault" then error("asked for") end
    if job_desc.name == "rate" then
        calls[uid] = (calls[uid] or 0) + 1
        if calls[uid] > 3 then return slurm.ERROR end
    end
    local own = 0
    for _, job in pairs(slurm.jobs) do
        if job.user_id == uid and job.job_state == 0 then own = own + 1 end
    end
    serial = serial + 1
    job_desc.comment = serial .. "/" .. own
    return slurm.SUCCESS
end
function slurm_job_modify() return slurm.SUCCESS end
"#;

fn assert_reproduced(controller: &Controller, policy: &str) {
    controller.decisions();
    let replay = format!("jobweir replay --policy ../etc/{policy} --format json ../log/jobweir.jsonl");
    let report = controller.run("root", &replay).json();
    assert_eq!([&report["same_revision"], &report["changed"]], [&report["jobs"], &0.into()], "{report:#}");
}

#[test]
#[ignore = "needs real Slurm, and Lua"]
fn globals_last_until_a_fault_or_a_reload_and_the_journal_reproduces() {
    on_both(|controller| {
        controller.write("etc/site.lua", COUNTING);
        controller.start_afresh(&SETTINGS);
        controller.log_until("site.lua is in force");
        let crowd = "sh -c 'for job in $(seq 12); do sbatch --hold -J rate job.sh & done; wait'";
        assert_eq!(controller.must("alice", crowd).lines().count(), 3);
        controller.confirm(controller.submit("alice", ""), "Comment=4/3");
        controller.refused("bob", "sbatch -J fault job.sh");
        controller.confirm(controller.submit("alice", "-J rate"), "Comment=1/4");
        assert_reproduced(controller, "site.lua");

        controller.write("etc/site.lua", format!("{COUNTING}\n"));
        controller.log_until("is in force");
        controller.confirm(controller.submit("bob", ""), "Comment=1/0");
    });
}

#[test]
#[ignore = "needs real Slurm, and Lua"]
fn a_script_counts_a_long_queue_and_the_journal_gets_only_its_changes() {
    on_both(|controller| {
        let queued = if is_full_tier() { 100_000 } else { 12_000 };
        let room = ["MaxJobCount=200000", "MaxArraySize=100001", "MessageTimeout=100"];
        controller.restart(&room);
        let array = controller.submit("alice", &format!("--hold --array 0-{queued}"));
        // This gives each task a record.
        controller.must("alice", &format!("scontrol update job={array}_[1-{queued}] TimeLimit=5"));
        controller.write("etc/site.lua", COUNTING);
        controller.start_afresh(&[&SETTINGS[..], &room].concat());
        controller.log_until("site.lua is in force");
        for call in 1..=5 {
            controller.confirm(controller.submit("alice", ""), &format!("Comment={call}/{}", queued + call));
        }
        assert_reproduced(controller, "site.lua");
        assert!(fs::metadata(controller.path("log/jobweir.jsonl")).unwrap().len() < 100_000);
        controller.forget_jobs();
    });
}

const HALF_PORTED: &str = "
preprocess:
  - {Label: named-qos, Requirements: {RequireAskedQosSpecified: false}}
  - {Label: rest, Apply: {Lua: rest.lua}}
postprocess:
  - {Label: debug-is-small, MatchingCriteria: {Qos: debug}, Requirements: {RequireMaxNodes: 2}}
";

const REST: &str = r#"
function slurm_job_submit(job_desc)
    job_desc.qos = job_desc.time_limit <= 20 and "debug" or "normal"
    job_desc.contiguous = 1
    job_desc.environment.SITE = "pond"
    if not job_desc.script then return slurm.ERROR end
    return slurm.SUCCESS
end
function slurm_job_modify() return slurm.SUCCESS end
"#;

#[test]
#[ignore = "needs real Slurm, and Lua"]
fn a_script_s_writes_as_a_rule_reach_the_job_and_are_judged_through_updates() {
    on_both(|controller| {
        controller.write("etc/rest.lua", REST);
        controller.enforce(HALF_PORTED);
        let complaint = controller.refused("alice", "sbatch -t 10 -N 3 job.sh");
        assert!(complaint.contains("debug-is-small"), "{complaint}");
        let id = controller.submit("alice", "-t 10 -N 1");
        controller.must("alice", &format!("scontrol update job={id} Comment=a"));
        controller.must("alice", &format!("scontrol update job={id} NumNodes=2-2"));
        controller.refused("alice", &format!("scontrol update job={id} NumNodes=3-3"));
        controller.confirm(id, "QOS=debug Contiguous=1 Comment=a NumNodes=2-2");
        let stored = format!("sh -c 'cat ../save/hash.*/job.{id}/environment'");
        assert!(controller.must("root", &stored).contains("SITE=pond"));
        assert_reproduced(controller, "policy.yaml");
        // The script only asks whether there is a batch script.
        assert!(!fs::read_to_string(controller.path("log/jobweir.jsonl")).unwrap().contains(r"\ntrue"));
    });
}
