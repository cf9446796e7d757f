//! The calendar, and exceptions that expire.

use std::fs;

use jiff::Timestamp;

use super::lab::{eventually, on_both};

#[test]
#[ignore = "needs real Slurm"]
fn the_weekday_and_the_time_are_those_of_the_sites_zone() {
    on_both(|controller| {
        controller.enforce(
            "settings: {TimeZone: '+13:45'}\npreprocess: [{Apply: {ExecutionComment: '${Weekday} ${TimeOfDay}'}}]",
        );
        let id = controller.submit("alice", "");
        let at = controller.decisions()[0]["now"].as_i64().unwrap();
        let expected =
            controller.must("root", &format!("env LC_ALL=C TZ=SITE-13:45 date -d @{at} '+%A %H:%M'"));
        assert_eq!(controller.show(id)["Comment"], expected.trim().to_lowercase());
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn an_exception_is_journalled_and_ends_on_time() {
    on_both(|controller| {
        controller.write("etc/except.yaml", "[]");
        controller.enforce(
            "preprocess: [{Label: size, Requirements: {RequireMaxNodes: 4}, Except: {File: except.yaml}}]",
        );
        let until = Timestamp::now().as_second() + 8;
        let entry = format!("- {{MatchingCriteria: {{User: alice}}, Until: {until}, Reason: a study}}\n");
        controller.write("etc/except.yaml", entry);
        controller.log_until("is in force");
        let (small, large) = (controller.submit("alice", "-N 2"), controller.submit("alice", "-N 8"));
        controller.refused("bob", "sbatch -N 8 job.sh");
        let named =
            Vec::from_iter(controller.decisions().iter().map(|it| it.to_string().contains("a study")));
        assert_eq!(named, [true, true, false]);

        eventually("the end", || (Timestamp::now().as_second() > until).then_some(()));
        controller.refused("alice", "sbatch -N 8 job.sh");
        controller.refused("alice", &format!("scontrol update job={small} NumNodes=8"));
        controller.refused("alice", &format!("scontrol update job={large} NumNodes=9"));
        controller.must("alice", &format!("scontrol update job={large} TimeLimit=5"));

        controller.decisions();
        let replay = "jobweir replay --policy ../etc/policy.yaml --format json ../log/jobweir.jsonl";
        let report = controller.run("root", replay).json();
        assert_eq!(report["changed"], 0, "{report}");
        fs::remove_file(controller.path("etc/except.yaml")).unwrap();
    });
}
