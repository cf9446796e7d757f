//! Under Slurm's own Lua plugin, Cori's job_submit.lua makes the same jobs as its policy does under jobweir.

use super::cori_cluster::enforce;
use super::lab::{Controller, LATER, on_both};
use crate::cori::path;

/// A submission's options, and then the updates to it.
const STORIES: [&[&str]; 14] = [
    &["-q regular -N 8192 -C knl", "NumNodes=50-50", "NumNodes=2000-2000", "QOS=premium"],
    &["-p regular -n 480 -C haswell -t 60", "QOS=debug", "TimeLimit=20 QOS=debug"],
    &["-p knl -N 4", "NumNodes=1500-1500"],
    &["-q shared -c 4 -C haswell", "QOS=regular"],
    &["-q regular -c 4", "QOS=shared"],
    &["-q shared -c 36"],
    &["-N 500 -C knl,quad,cache", "NumNodes=600-600", "Comment=hello"],
    &["-C knl,flat"],
    &["--reservation=myres -c 4"],
    &["-q special"],
    &["--gpus 2 -A m2"],
    &["--gres=gpu:2 -q gpu -t 30"],
    &["-q interactive -C knl"],
    &["-q premium -N 9000 -C knl -t 2-0"],
];

/// Each command, with what it made of the job.
fn told(controller: &Controller) -> Vec<String> {
    let job = |id: &str, status: i32| {
        if status != 0 {
            return "refused".to_owned();
        }
        let shown = controller.show(id);
        format!("{:?}", ["QOS", "Partition", "Features", "TresPerNode"].map(|key| shown.get(key)))
    };
    let mut told = Vec::new();
    for story in STORIES {
        let submitted = controller.run("alice", &format!("sbatch --parsable {LATER} {} job.sh", story[0]));
        let id = submitted.stdout.trim();
        told.push(format!("{}: {}", story[0], job(id, submitted.status)));
        for update in &story[1..] {
            let updated = controller.run("alice", &format!("scontrol update JobId={id} {update}"));
            told.push(format!("then {update}: {}", job(id, updated.status)));
        }
    }
    told
}

#[test]
#[ignore = "needs real Slurm"]
fn submissions_and_updates_end_alike() {
    on_both(|controller| {
        enforce(controller);
        let by_policy = told(controller);
        assert_eq!(by_policy.iter().filter(|line| line.ends_with("refused")).count(), 7, "{by_policy:#?}");

        controller.copy(&path("job_submit.lua"), "etc/job_submit.lua");
        controller.restart(&["JobSubmitPlugins=lua"]);
        for (by_script, by_policy) in told(controller).iter().zip(&by_policy) {
            assert_eq!(by_script, by_policy);
        }
    });
}
