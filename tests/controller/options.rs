//! The options that are only read, and those that a rule keeps from users, as a controller and `explain` see them.

use super::agreement::{Story, refusal};
use super::lab::{LATER, on_both};

#[test]
#[ignore = "needs real Slurm"]
fn a_rule_on_an_option_holds_through_updates() {
    on_both(|controller| {
        controller.enforce(
            "preprocess:
               - Requirements:
                   - {RequireNot: {MailType: array_tasks}, RequireMaxSwitches: 2, RequireContiguous: false}
                   - {RequireMaxBegin: 2100-01-01 UTC, RequireNot: {Extra: x}}",
        );
        for (option, update, key, kept) in [
            ("--mail-type=END,Array_Tasks", "MailType=ARRAY_TASKS", "MailType", None),
            ("--switches=3", "Switches=3", "Switches", None),
            ("--contiguous", "Contiguous=yes", "Contiguous", Some("0")),
            ("--begin=2100-01-02", "StartTime=2100-01-02", "none", None),
            ("--extra=x", "Extra=x", "Extra", None),
        ] {
            if controller.is_old() && key == "Extra" {
                continue;
            }
            refusal(controller, "alice", option);
            let steps = Story::new("alice", "", &[update]).tell(controller, |_, id, _| {
                assert_eq!(controller.show(id.unwrap()).get(key).map(String::as_str), kept, "{update}");
            });
            assert!(!steps[1].is_accepted(), "{update}");
        }
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn the_host_scrontab_and_components_are_told_apart() {
    on_both(|controller| {
        controller.enforce(
            "preprocess: [{Apply: {ExecutionComment: '${SubmitHost} ${Cron} ${Name}'}},
                          {MatchingCriteria: {Component: 1}, Apply: {ExecutionComment: 'second ${Name}'}}]",
        );
        let comment = |id: &str| controller.show(id)["Comment"].clone();
        let id = controller.submit("alice", "-J a").to_string();
        controller.must("alice", &format!("scontrol update job={id} JobName=b"));
        let host = controller.show(&id)["AllocNode:Sid"].split(':').next().unwrap().to_owned();
        assert_eq!(comment(&id), format!("{host} false b"));

        let id = controller.must("alice", &format!("sbatch --parsable {LATER} -J a : -J c job.sh"));
        let second = format!("{}+1", id.trim());
        controller.must("alice", &format!("scontrol update job={second} JobName=d"));
        assert_eq!(comment(&second), "second d");

        // Debian's 22.05 lacks scrontab.
        if controller.is_old() {
            return;
        }
        controller.write("work/crontab", "#SCRON -J nightly\n0 0 29 2 * true\n");
        controller.must("alice", "scrontab crontab");
        let told = controller.must("root", "squeue -h -n nightly -o %k");
        controller.must("alice", "scrontab -r");
        assert!(told.ends_with(" true nightly\n"), "{told}");
    });
}
