//! Holds that the policy places.

use super::lab::{Controller, always_on_both, on_both};

const REVIEW: &str =
    "preprocess: [{Label: review, MatchingCriteria: {MinNodes: 100}, Apply: {ExecutionHold: true}}]";

fn is_held(controller: &Controller, id: u32) -> bool {
    controller.show(id)["Priority"] == "0"
}

#[test]
#[ignore = "needs real Slurm"]
fn only_an_operator_releases_it_even_after_a_restart() {
    always_on_both(|controller| {
        controller.enforce(REVIEW);
        let id = controller.submit("alice", "-N 100");
        controller.restart(&["JobSubmitPlugins=jobweir"]);
        for attempt in
            ["release", "uhold", "hold", "release", "update Priority=5 job", "requeuehold", "release"]
        {
            let line = format!("scontrol {attempt} {id}").replace("job ", "job=");
            controller.run("alice", &line);
            assert!(is_held(controller, id), "{line}");
        }
        let complaint = controller.refused("alice", &format!("scontrol release {id}"));
        assert!(controller.is_old() || complaint.contains("operator"), "{complaint}");
        controller.must("oper", &format!("scontrol release {id}"));
        assert!(!is_held(controller, id));
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn a_job_is_held_when_it_grows_into_the_rule_and_free_once_it_has_shrunk() {
    on_both(|controller| {
        controller.enforce(REVIEW);
        let id = controller.submit("alice", "-N 2");
        controller.must("alice", &format!("scontrol update job={id} NumNodes=100-100"));
        assert!(is_held(controller, id));
        controller.refused("alice", &format!("scontrol release {id}"));
        controller.must("alice", &format!("scontrol update job={id} NumNodes=2-2"));
        controller.must("alice", &format!("scontrol release {id}"));
        assert!(!is_held(controller, id));
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn it_stays_while_no_policy_is_in_force() {
    on_both(|controller| {
        controller.enforce(REVIEW);
        let id = controller.submit("alice", "-N 100");
        controller.start_with("no policy");
        controller.refused("alice", &format!("scontrol release {id}"));
        assert!(is_held(controller, id));
    });
}
