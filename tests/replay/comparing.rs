//! What a replay counts, and how it tells of changes.

use std::fs;

use serde_json::json;

use super::{HEADER, causes, explained, site};
use crate::product::Folder;

#[test]
fn one_policy_gives_queues_refusals_and_unused_rules() {
    let site = site();
    let ran = site.jobweir("replay --format json --csv refused.csv jobs.psv");
    let report = ran.json();
    assert_eq!(ran.status, 1);
    for (member, expected) in
        [("version", 1), ("jobs", 7), ("accepted", 5), ("rejected", 2), ("unreadable", 0)]
    {
        assert_eq!(report[member], expected, "{member}");
    }
    assert_eq!(report["queues"], json!({"debug": 0, "large": 4, "small": 1}));
    assert_eq!(report["unused_rules"], json!(["rule `huge`"]));
    assert_eq!(report["requests"]["reconstructed"], 7);
    assert_eq!(report.get("changed"), None);
    assert_eq!(report["refusals"][0]["title"], "refused by `debug`");
    assert_eq!(explained(&site, &report["refusals"][0])["verdict"], "reject");
    assert_eq!(fs::read_to_string(site.path().join("refused.csv")).unwrap().lines().count(), 3);
}

#[test]
fn changes_are_grouped_by_cause_with_those_affected() {
    let site = site();
    let ran = site.jobweir("replay --against old.yaml --format json jobs.psv");
    let report = ran.json();
    assert_eq!(
        (ran.status, &report["changed"], &report["changed_node_hours"]),
        (1, &json!(4), &json!(249.5))
    );
    assert_eq!(
        causes(&report),
        [("moved from `small` to `large`, and changed in `Qos`", 3), ("now refused by `debug`", 1)]
    );
    let moved = &report["causes"][0];
    assert_eq!(moved["node_hours"], 249.0);
    assert_eq!(moved["users"]["top"], json!([{"name": "bob", "jobs": 2}, {"name": "carol", "jobs": 1}]));
    assert_eq!(moved["accounts"]["top"][0], json!({"name": "biology", "jobs": 2}));
    assert_eq!(moved["example"]["detail"], "Qos: normal -> large");
    assert_eq!(explained(&site, moved)["queue"], "large");
    let changed = |list: &serde_json::Value| -> u64 {
        list.as_array().unwrap().iter().map(|item| item["changed"].as_u64().unwrap()).sum()
    };
    assert_eq!((changed(&report["flows"]), changed(&report["timeline"]["buckets"])), (4, 4));
}

#[test]
fn only_a_verdict_a_field_or_a_queue_makes_a_change() {
    let cases = [
        ("queues: {all: {}}", "queues: {all: {Apply: {Warn: hello}}}", None),
        ("queues: {all: {}}", "queues: {any: {}}", Some("moved from `all` to `any`, with the same fields")),
        ("{}", "queues: {all: {}}", None),
        ("{}", "queues: {all: {Apply: {ExecutionPartition: x}}}", Some("changed in `Partition` by `all`")),
        ("queues: {all: {Apply: {Reject: closed}}}", "{}", Some("no longer refused by `all`")),
        ("queues: {all: {Apply: {Reject: closed}}}", "queues: {any: {Apply: {Reject: shut}}}", None),
    ];
    let site = site();
    for (old, new, cause) in cases {
        site.write("old.yaml", old);
        site.write("policy.yaml", new);
        let ran = site.jobweir("replay --against old.yaml --format json jobs.psv");
        let report = ran.json();
        assert_eq!(causes(&report), Vec::from_iter(cause.map(|title| (title, 7))), "{old} to {new}");
        assert_eq!(ran.status, i32::from(cause.is_some()));
        let is_queue_only = cause.is_some_and(|title| title.ends_with("the same fields"));
        assert_eq!(report["changed_queue_only"], if is_queue_only { 7 } else { 0 });
    }
}

#[test]
fn what_the_history_cannot_give_is_named() {
    let site = site();
    site.write(
        "policy.yaml",
        "queues: {a: {MatchingCriteria: {Features: knl, 'Env[MODE]': x, Qos: debug, MinNodes: 2}}}",
    );
    let report = site.jobweir("replay --format json jobs.psv").json();
    assert_eq!(report["unknown_fields"], json!(["Env[MODE]", "Features"]));
}

#[test]
fn a_hostile_name_stays_text_everywhere() {
    let name = "=cmd() $(touch pwned) 'q' \"<script>\" \u{1b}[2J\u{9b}";
    let site = Folder::with(&[
        ("policy.yaml", "queues: {all: {MatchingCriteria: {Name: true}, Apply: {Reject: 'no ${Name}'}}}"),
        ("jobs.psv", &format!("{HEADER}1|al\u{7}ice|a|b|1|1:00:00|00:01:00|2030-01-01T08:00:00|{name}\n")),
    ]);
    let text = site.jobweir("replay --csv jobs.csv --html page.html jobs.psv").stdout;
    let json = site.jobweir("replay --format json jobs.psv");
    let [csv, page] =
        ["jobs.csv", "page.html"].map(|name| fs::read_to_string(site.path().join(name)).unwrap());
    for output in [&text, &json.stdout, &csv] {
        assert!(
            output.contains("pwned") && !output.contains(|c: char| c.is_control() && c != '\n'),
            "{output}"
        );
    }
    assert!(csv.contains(r#","'=cmd() $(touch pwned) 'q' ""<script>"" \u{1b}[2J\u{9b}","#), "{csv}");
    assert!(page.contains("pwned") && !page.contains("<script>\""));
    assert_eq!(explained(&site, &json.json()["refusals"][0])["request"]["Name"], name);
    assert!(!site.path().join("pwned").exists());
}
