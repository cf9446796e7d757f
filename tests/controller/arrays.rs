//! Limits on arrays.

use super::agreement::{confirm, refusal};
use super::lab::{Controller, eventually, on_both};

const POLICY: &str =
    "preprocess: [{Label: arrays, Requirements: {RequireMaxArrayTasks: 10}, Apply: {CapArrayThrottle: 2}}]";

fn throttle(controller: &Controller, id: u32) -> String {
    controller.show(id).remove("ArrayTaskThrottle").unwrap_or_default()
}

#[test]
#[ignore = "needs real Slurm"]
fn tasks_are_counted_as_slurm_does() {
    on_both(|controller| {
        controller.enforce(POLICY);
        for indices in ["1-10", "0-4:2,11-23:2", "1-6,3-10,7", "5,1,900-907%1"] {
            let id = confirm(controller, "alice", &[(&format!("-a {indices}"), "")]);
            assert_eq!(controller.must("root", &format!("squeue -hr -j {id}")).lines().count(), 10);
        }
        assert!(
            refusal(controller, "alice", "-a 0-30:3").contains("at most 10 array tasks; you asked for 11")
        );
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn no_update_that_reaches_the_plugin_lifts_the_cap() {
    on_both(|controller| {
        controller.enforce(POLICY);
        let two = "ArrayTaskThrottle=2";
        let steps =
            [("-a 1-9%5", two), ("ArrayTaskThrottle=0", two), ("ArrayTaskThrottle=1", "ArrayTaskThrottle=1")];
        let id = confirm(controller, "alice", &steps);
        for (job, words) in [
            ("", "ArrayTaskThrottle=9"),
            ("", "ArrayTaskThrottle=0 CPUsPerTask=0"),
            ("", "ArrayTaskThrottle=0 Partition=none"),
            ("_[1-9]", "ArrayTaskThrottle=0"),
            ("_[2-3]", "ArrayTaskThrottle=0"),
            ("_9", "ArrayTaskThrottle=0"),
        ] {
            controller.run("alice", &format!("scontrol update job={id}{job} {words}"));
            assert!(["1", "2"].contains(&throttle(controller, id).as_str()), "{job} {words}");
        }
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn slurm_lifts_it_unseen_beside_an_admin_comment_until_the_next_judged_update() {
    on_both(|controller| {
        controller.enforce("preprocess: [{Apply: {CapArrayThrottle: 2, CapTimeLimit: 1h}}]");
        let id = controller.submit("alice", "-a 1-9");
        controller.decisions();
        controller.refused("alice", &format!("scontrol update job={id} ArrayTaskThrottle=0 AdminComment=x"));
        assert!(controller.decisions().is_empty() && throttle(controller, id).is_empty());
        controller.must("alice", &format!("scontrol update job={id} TimeLimit=5"));
        assert_eq!(throttle(controller, id), "2");
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn tasks_that_were_moved_on_their_own_keep_their_cap() {
    on_both(|controller| {
        controller
            .enforce("preprocess: [{MatchingCriteria: {Partition: knl}, Apply: {CapArrayThrottle: 2}}]");
        for (options, updates) in [
            ("-p knl", ["_[1-3] Comment=x", "_4 Partition=regular", " ArrayTaskThrottle=0"]),
            ("-p regular", ["_[1-3] Partition=knl", "_4 ArrayTaskThrottle=0", " ArrayTaskThrottle=5"]),
        ] {
            let id = controller.submit("alice", &format!("-a 1-4 {options}"));
            for update in updates {
                controller.run("alice", &format!("scontrol update job={id}{update}"));
                assert_eq!(throttle(controller, id), "2", "{options}: {update}");
            }
        }
        controller.decisions();
        let replay = "jobweir replay --policy ../etc/policy.yaml --format json ../log/jobweir.jsonl";
        assert_eq!(controller.run("root", replay).json()["unreadable"], 0);
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn a_refused_update_leaves_the_limit_as_it_was() {
    on_both(|controller| {
        controller.enforce("preprocess: [{Requirements: {RequireMaxArrayThrottle: 3}}]");
        let id = controller.submit("alice", "-a 1-9%3");
        controller.refused("alice", &format!("scontrol update job={id} ArrayTaskThrottle=0"));
        assert_eq!(throttle(controller, id), "3");
        controller.refused("alice", "sbatch -a 1-9 job.sh");
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn no_more_tasks_run_than_the_cap() {
    on_both(|controller| {
        controller.enforce(POLICY);
        let id = controller.must("alice", "sbatch --parsable -p real -a 1-6 --wrap 'sleep 100'");
        let running = || controller.must("root", "squeue -hr -t running").lines().count();
        eventually("two tasks to start", || (running() == 2).then_some(()));
        controller.run("alice", &format!("scontrol update job={} ArrayTaskThrottle=0", id.trim()));
        // The scheduler comes to this job after the array.
        controller.launch("alice", "-p real");
        assert_eq!(running(), 3);
    });
}
