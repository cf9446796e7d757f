//! Counts and rates.

use std::time::Instant;

use super::lab::{Controller, LATER, eventually, on_both};

const GPU_JOBS: &str = "
counts:
  gpu: {Per: Account, State: pending, Of: {MinAskedGpus: 1}}
preprocess:
  - {Label: few, MatchingCriteria: {MinAskedGpus: 1}, Requirements: {'RequireMaxCount[gpu]': 4}}";

const GPU: &str = "-p gpu -G 1";

fn rate(limit: u32, within: &str, retry: bool) -> String {
    format!(
        "counts: {{recent: {{Per: User, Within: {within}}}}}
preprocess: [{{MatchingCriteria: {{Event: submit}}, Requirements: {{'RequireMaxCount[recent]': {limit}, Retry: {retry}}}}}]"
    )
}

fn queued(controller: &Controller) -> usize {
    controller.must("root", "squeue -hr").lines().count()
}

fn refused(controller: &Controller, user: &str, options: &str) -> String {
    controller.refused(user, &format!("sbatch {LATER} {options} job.sh"))
}

/// Starts the policy with no recent jobs in Slurm's list.
fn enforce_afresh(controller: &Controller, policy: &str) {
    controller.forget_jobs();
    controller.enforce(policy);
}

#[test]
#[ignore = "needs real Slurm"]
fn a_count_is_right_through_arrays_updates_ends_and_a_restart() {
    on_both(|controller| {
        controller.enforce(GPU_JOBS);
        let array = controller.submit("alice", &format!("{GPU} -A m2 -a 1-3"));
        let complaint = refused(controller, "bob", &format!("{GPU} -a 1-2"));
        assert!(
            complaint.contains("at most 4") && complaint.contains('3') && complaint.contains('5'),
            "{complaint}"
        );
        for _ in 0..3 {
            controller.must("bob", &format!("sbatch --test-only {GPU} job.sh"));
            refused(controller, "bob", &format!("{GPU} -C none"));
        }
        let (plain, other_account) = (controller.submit("bob", "-p gpu"), controller.submit("alice", GPU));
        controller.must("bob", &format!("scontrol update job={plain} Gres=gpu:1"));
        refused(controller, "bob", GPU);
        controller.restart(&["JobSubmitPlugins=jobweir"]);
        refused(controller, "bob", GPU);
        controller.refused("alice", &format!("scontrol update job={other_account} Account=m2"));
        controller.must("alice", &format!("scontrol update job={array} TimeLimit=5"));

        controller.must("alice", &format!("scancel {array}_2"));
        controller.must("alice", &format!("scontrol update job={other_account} Account=m2"));
        refused(controller, "bob", GPU);

        controller.decisions();
        let replay = "jobweir replay --policy ../etc/policy.yaml --format json ../log/jobweir.jsonl";
        let report = controller.run("root", replay).json();
        assert_eq!([&report["changed"], &report["rejected"]], [0, 5], "{report}");
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn an_update_of_a_whole_array_counts_each_task() {
    on_both(|controller| {
        controller.enforce(GPU_JOBS);
        let array = controller.submit("alice", "-p gpu -a 1-6");
        controller.refused("alice", &format!("scontrol update job={array} Gres=gpu:1"));
        controller.run("alice", &format!("scontrol update job={array}_[1-5] Gres=gpu:1"));
        controller.run("alice", &format!("scontrol update job={array} Gres=gpu:1"));
        assert_eq!(controller.must("root", "squeue -hr -o %b").matches("gpu").count(), 4);
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn each_component_counts() {
    on_both(|controller| {
        controller.enforce(GPU_JOBS);
        controller.submit("alice", &format!("{GPU} : {GPU} : {GPU}"));
        refused(controller, "alice", &format!("{GPU} : {GPU}"));
        controller.submit("alice", GPU);
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn a_job_that_starts_leaves_a_count_of_pending_ones() {
    on_both(|controller| {
        controller.enforce(
            "counts: {waiting: {Per: User, State: pending}}\npreprocess: [{Requirements: {'RequireMaxCount[waiting]': 1}}]",
        );
        controller.launch("alice", "-p real");
        controller.submit("alice", "");
        refused(controller, "alice", "");
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn parallel_submitters_get_exactly_the_limit() {
    on_both(|controller| {
        for policy in [GPU_JOBS, &rate(4, "1h", false)] {
            enforce_afresh(controller, policy);
            let burst = format!("for n in $(seq 40); do sbatch {LATER} {GPU} job.sh & done; wait");
            controller.run("alice", &format!("sh -c '{burst}'"));
            assert_eq!(queued(controller), 4);
        }
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn a_rate_outlasts_its_jobs_and_the_controller() {
    on_both(|controller| {
        enforce_afresh(controller, &rate(3, "1h", false));
        controller.must("alice", "sbatch --test-only -a 1-3 job.sh");
        controller.submit("alice", "-a 1-2");
        controller.submit("alice", "");
        controller.cancel_all();
        assert!(refused(controller, "alice", "").contains("at most 3 submissions per user in 1 hour"));
        controller.submit("bob", "");
        let bob = controller.must("bob", "id -u");
        let stored = || std::fs::read_to_string(controller.path("save/jobweir/recent.json")).ok();
        eventually("the file", || stored()?.find(&format!("\"owner\":{}", bob.trim())));
        // Slurm's own list loses the jobs.
        controller.forget_jobs();
        controller.restart(&["JobSubmitPlugins=jobweir"]);
        refused(controller, "alice", "");
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn once_slurm_has_forgotten_them_a_rate_counts_just_the_jobs_that_were_queued() {
    on_both(|controller| {
        enforce_afresh(controller, &rate(1, "1h", false));
        controller.restart(&["JobSubmitPlugins=jobweir", "MinJobAge=2"]);
        controller.must("bob", "sbatch --test job.sh");
        refused(controller, "bob", "-C none");
        controller.must("alice", &format!("sbatch {LATER} job.sh --test-only"));
        controller.cancel_all();
        eventually("Slurm to forget the job", || {
            controller.must("root", "squeue -h -t all").is_empty().then_some(())
        });
        refused(controller, "alice", "");
        controller.submit("bob", "");
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn a_rate_that_is_edited_forgets_the_jobs_that_no_longer_fit() {
    on_both(|controller| {
        let named = |name| rate(1, &format!("1h, Of: {{Name: {name}}}"), false);
        enforce_afresh(controller, &named("a"));
        controller.submit("alice", "-J a");
        refused(controller, "alice", "-J a");
        controller.write("etc/policy.yaml", named("b"));
        controller.log_until("is in force");
        controller.submit("alice", "-J b");
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn with_retry_sbatch_waits_its_turn() {
    on_both(|controller| {
        enforce_afresh(controller, &rate(1, "3s", true));
        let began = Instant::now();
        controller.submit("alice", "");
        let ran = controller.run("alice", &format!("sbatch {LATER} job.sh"));
        assert!(ran.status == 0 && ran.stderr.contains("at most 1 submission"), "{ran:?}");
        assert!(began.elapsed().as_secs() >= 2 && queued(controller) == 2);
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn slurms_own_limit_on_submitted_jobs_is_told_with_figures() {
    on_both(|controller| {
        controller.enforce("settings: {RefuseEarly: true}");
        // The QOS allows five.
        eventually("room", || {
            controller.run("alice", &format!("sbatch {LATER} -q premium -a 1-4 job.sh")).stdout.find("job")
        });
        let complaint = refused(controller, "alice", "-q premium -a 1-2");
        assert!(complaint.contains("at most 5 unfinished jobs per user; you have 4"), "{complaint}");
        controller.submit("alice", "-q premium");
        assert!(refused(controller, "alice", "-q premium").contains("you have 5"));
    });
}
