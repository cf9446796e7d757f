//! One job_submit.lua under both plugins.

use std::fs;

use crate::lab::{Controller, LATER};
use crate::{array, restart_empty, timing};

const AS_POLICY: &str = "SlurmctldParameters=jobweir_policy=job_submit.lua";
const QUEUED: usize = 50_000;
const CALLS: usize = 60;

const COUNTING: &str = r#"
function slurm_job_submit(job_desc, part_list, uid)
    local count = 0
    for _, job in pairs(slurm.jobs) do
        if job.user_id == uid then count = count + 1 end
    end
    return count > 40000 and slurm.SUCCESS or slurm.ERROR
end
function slurm_job_modify() return slurm.SUCCESS end
"#;

/// Cori's script is in place.
pub fn compare(controller: &Controller, small: &Controller, jobs: usize) {
    timing::compare(controller, "Cori's script under both plugins", jobs, &[AS_POLICY]);
    array::compare(small, &[AS_POLICY]);
}

/// A script that counts its user's jobs, who has all that are queued.
pub fn counting(controller: &Controller) {
    let cori = fs::read_to_string(controller.path("etc/job_submit.lua")).unwrap();
    controller.write("etc/job_submit.lua", COUNTING);
    let room = ["MaxJobCount=60000", "MaxArraySize=50001"];
    restart_empty(controller, &room);
    let array = controller.submit("alice", &format!("--hold --array 0-{QUEUED}"));
    // This gives each task a record.
    controller.must("alice", &format!("scontrol update job={array}_[1-{QUEUED}] TimeLimit=5"));
    controller.restart(&[&room[..], &["JobSubmitPlugins=timed", AS_POLICY]].concat());
    controller.log_until("is in force");
    for number in 0..CALLS {
        for side in ["l", "j"] {
            controller.must("alice", &format!("sbatch {LATER} -J {side}{number} job.sh"));
        }
    }
    timing::print_all(controller, &format!("A script that counts a user's jobs among {QUEUED}"));
    controller.write("etc/job_submit.lua", cori);
    restart_empty(controller, &[]);
}
