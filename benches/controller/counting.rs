//! Counting a user's jobs in a long queue, beside a script that does so in Slurm's Lua plugin.

use std::fs;

use crate::lab::{Controller, LATER};
use crate::script::AS_POLICY;
use crate::{restart_empty, timing};

const CALLS: usize = 60;
const ROOM: [&str; 2] = ["MaxJobCount=110000", "MaxArraySize=100001"];

const SCRIPT: &str = r#"
function slurm_job_submit(job_desc, part_list, uid)
    local count = 0
    for _, job in pairs(slurm.jobs) do
        if job.user_id == uid then count = count + 1 end
    end
    return count < 200000 and slurm.SUCCESS or slurm.ERROR
end
function slurm_job_modify() return slurm.SUCCESS end
"#;

const WITH_A_COUNT: &str = "
counts: {waiting: {Per: Account, State: pending, Of: {Interactive: false}}}
preprocess: [{Requirements: {'RequireMaxCount[waiting]': 200000}}]";
const WITHOUT: &str = "preprocess: [{Requirements: {RequireMaxTimeLimit: 2-0}}]";

pub fn compare(controller: &Controller) {
    let files = ["etc/job_submit.lua", "etc/policy.yaml"];
    let cori = files.map(|name| fs::read_to_string(controller.path(name)).unwrap());
    controller.write(files[0], SCRIPT);
    queue(controller, 50_000);
    time(controller, &[AS_POLICY], "The same script, among 50,000 jobs");
    queue(controller, 100_000);
    controller.write(files[1], WITH_A_COUNT);
    time(controller, &[], "A count in YAML, among 100,000 jobs");
    controller.write(files[1], WITHOUT);
    time(controller, &[], "YAML without a count, among 100,000 jobs");
    restart_empty(controller, &[]);
    time(controller, &[], "YAML without a count, with an empty queue");
    files.into_iter().zip(cori).for_each(|(name, text)| controller.write(name, text));
    restart_empty(controller, &[]);
}

/// All the jobs are those of the user who then submits.
fn queue(controller: &Controller, jobs: usize) {
    restart_empty(controller, &ROOM);
    let array = controller.submit("alice", &format!("--hold --array 0-{jobs}"));
    // This gives each task a record.
    for first in (1..jobs).step_by(25_000) {
        controller
            .must("alice", &format!("scontrol update job={array}_[{first}-{}] TimeLimit=5", first + 24_999));
    }
}

fn time(controller: &Controller, settings: &[&str], title: &str) {
    controller.restart(&[&ROOM, &["JobSubmitPlugins=timed"][..], settings].concat());
    controller.log_until("is in force");
    for number in 0..CALLS {
        for side in ["l", "j"] {
            controller.must("alice", &format!("sbatch {LATER} -J {side}{number} job.sh"));
        }
    }
    timing::print_all(controller, title);
}
