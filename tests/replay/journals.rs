//! Journals, replayed against what they recorded.

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use jobweir_engine::journal::{Decided, Journal, Mode};
use jobweir_engine::status::Status;
use jobweir_engine::{ClusterFacts, Field, Input, Job, Record, Revision, decide};
use serde_json::json;

use super::{causes, explained, site};
use crate::product::Folder;

/// A site whose journal holds three submissions and an update under the old policy.
fn journalled() -> (Folder, String) {
    journalled_with("{}")
}

fn journalled_with(facts: &str) -> (Folder, String) {
    let facts = Arc::new(ClusterFacts::from_yaml("cluster.yaml", facts).unwrap());
    let site = site();
    let revision = Revision::load(&site.path().join("old.yaml")).unwrap();
    let (policy, path) = (revision.policy(), site.path().join("journal"));
    let nodes = |count| Job::new().with(Field::Nodes, count).with(Field::NodesUpTo, count);
    let submission = |job| Input::submission(job, "alice", Arc::clone(&facts));
    let small = submission(nodes(2));
    let inputs = [
        submission(nodes(200)),
        submission(Job::new().with(Field::Qos, "debug").with(Field::TimeLimit, 90)),
        small.update(nodes(60), Record::after(policy, &small, &decide(policy, &small)), "root"),
        small,
    ];
    let journal = Journal::start(path.clone(), Status::new(&path, Mode::Enforce), |_| {}).unwrap();
    for input in inputs {
        let (decision, revision) = (decide(policy, &input), revision.digest().into());
        journal.record(Decided {
            new_job_id: None,
            array_job_id: None,
            input,
            decision,
            revision,
            job_id: None,
            mode: Mode::Enforce,
            also: Vec::new(),
        });
    }
    journal.flush(Duration::from_secs(60));
    (site, fs::read_to_string(path).unwrap())
}

#[test]
fn the_same_revision_reproduces_every_line() {
    let (site, _) = journalled();
    let ran = site.jobweir("replay --policy old.yaml --format json journal");
    let report = ran.json();
    let counts =
        ["jobs", "updates", "same_revision", "not_reproduced", "changed"].map(|member| &report[member]);
    assert_eq!((ran.status, json!(counts)), (0, json!([4, 1, 4, 0, 0])));
}

#[test]
fn under_the_same_revision_any_detail_that_differs_is_a_finding() {
    let (site, journal) = journalled();
    let cases = [
        (r#""queue":"large","job""#, r#""queue":"huge","job""#, "another queue"),
        (
            r#""writes":[{"field":"Qos","to":"large""#,
            r#""writes":[{"field":"Qos","to":"huge""#,
            "other writes",
        ),
        (r#""messages":[""#, r#""messages":["sorry, "#, "other messages"),
        (r#""code":"ESLURM"#, r#""code":"XSLURM"#, "another refusal"),
    ];
    for (recorded, altered, respect) in cases {
        assert!(journal.contains(recorded), "{recorded} is not in {journal}");
        site.write("altered", journal.replacen(recorded, altered, 1));
        let ran = site.jobweir("replay --policy old.yaml --format json altered");
        let (report, title) = (ran.json(), format!("not reproduced: the same revision recorded {respect}"));
        assert_eq!((ran.status, &report["not_reproduced"]), (1, &json!(1)));
        assert_eq!(causes(&report), [(title.as_str(), 1)]);
    }
}

#[test]
fn another_revision_is_compared_with_the_record_and_an_update_can_be_explained() {
    let (site, _) = journalled();
    let report = site.jobweir("replay --format json journal jobs.psv").json();
    assert_eq!(json!([report["jobs"], report["compared"], report["same_revision"]]), json!([11, 4, 0]));
    assert_eq!(causes(&report), [("moved from `small` to `large`, and changed in `Qos`", 1)]);
    let step = explained(&site, &report["causes"][0]);
    assert_eq!(json!([step["event"], step["queue"]]), json!(["update", "large"]));
}

#[test]
fn a_journal_cut_off_mid_line_still_reads() {
    let (site, journal) = journalled();
    site.write("cut", &journal[..journal.len() - 30]);
    let report = site.jobweir("replay --policy old.yaml --format json cut").json();
    assert_eq!(json!([report["jobs"], report["unreadable"], report["changed"]]), json!([3, 1, 0]));
    assert_eq!(report["unreadable_rows"][0]["line"], journal.lines().count());
}

#[test]
fn a_history_without_limits_is_said_to_lack_them() {
    for (facts, history, expected) in [
        ("{}", "jobs.psv", true),
        ("users: {alice: {Associations: [{Account: physics}]}}", "journal", true),
        ("users: {alice: {Associations: [{Account: physics, Qos: normal}]}}", "journal", false),
        // Without accounting there is nothing to lack.
        ("{}", "journal", false),
    ] {
        let (site, _) = journalled_with(facts);
        site.write("early.yaml", "settings: {RefuseEarly: true}");
        let report = site.jobweir(&format!("replay --policy early.yaml --format json {history}")).json();
        let is_lacking = report["unknown_fields"].as_array().unwrap().contains(&json!("accounting limits"));
        assert_eq!(is_lacking, expected, "{facts}: {report}");
    }
}

#[test]
fn early_refusals_of_past_jobs_follow_each_users_facts() {
    let site = site();
    site.write("policy.yaml", "settings: {RefuseEarly: true}");
    site.write(
        "cluster.yaml",
        "enforce: [qos]\nusers:\n  alice: {Associations: [{Account: physics, Qos: normal}]}\n  \
         carol: {Associations: [{Account: physics, Qos: [debug, normal]}]}",
    );
    let row = |id, user| format!("{id}|{user}|physics|debug|1|00:45:00|00:30:00|2030-01-01T08:00:00|try\n");
    site.write(
        "jobs.psv",
        [super::HEADER.to_owned(), row(1, "carol"), row(2, "alice"), row(3, "carol")].concat(),
    );
    let report = site.jobweir("replay --cluster cluster.yaml --format json jobs.psv").json();
    assert_eq!(json!([report["jobs"], report["accepted"]]), json!([3, 2]), "{report}");
}
