//! Policies so long that they are proved in excerpts, and facts so many that they are sampled. One flaw among them
//! must still be found.

use std::sync::{Arc, Mutex};

use jobweir_policy::{ClusterFacts, Policy};
use jobweir_prove::{Finding, Options, Outcome, Property, prove_with_progress};

use crate::audit::NO_HURRY;

const QUEUES: usize = 100;

fn queues(body: impl Fn(usize) -> String) -> String {
    "queues:\n".to_owned() + &String::from_iter((0..QUEUES).map(|n| format!("  q{n}: {{{}}}\n", body(n))))
}

/// The findings, once the progress is seen to reach its end.
fn findings(policy: &str, facts: &str, wanted: &[Property]) -> Vec<Finding> {
    let facts = Arc::new(ClusterFacts::from_yaml("cluster.yaml", &format!("version: 1\n{facts}")).unwrap());
    let (options, steps) =
        (Options { facts, time_limit: NO_HURRY, deadline: None, now: 0 }, Mutex::new(Vec::new()));
    let report = |it: jobweir_prove::Progress| steps.lock().unwrap().push((it.settled, it.questions));
    let findings =
        prove_with_progress(&Policy::from_yaml(policy).unwrap(), wanted, &options, &report).unwrap();
    let steps = steps.into_inner().unwrap();
    assert!(steps.is_sorted() && steps.last().is_some_and(|(settled, all)| settled == all), "{steps:?}");
    findings
}

/// The subjects of all that is refuted. Nothing may be unknown.
fn refuted(policy: &str, facts: &str, wanted: &[Property]) -> Vec<String> {
    let open = findings(policy, facts, wanted).into_iter().filter(|it| it.outcome != Outcome::Proved);
    let subject = |finding: Finding| {
        assert_eq!(finding.outcome, Outcome::Refuted, "{finding:?}");
        finding.subject.unwrap_or_default()
    };
    open.map(subject).collect()
}

#[test]
fn one_tie_is_found_among_queues_that_differ_in_a_constant() {
    let kinds: [(&dyn Fn(usize) -> String, &str); 5] = [
        (&|n| format!("Qos: q{n}"), "Qos: [other, q7]"),
        (&|n| format!("NameGlob: 'p{n}-*'"), "NameGlob: 'p7-a*'"),
        (&|n| format!("MinNodes: {}, MaxNodes: {}", 4 * n + 1, 4 * n + 4), "MinNodes: 32, MaxNodes: 32"),
        (&|n| format!("MinTimeLimit: {}, MaxTimeLimit: {}", n + 1, n + 1), "TimeLimit: 8"),
        (&|n| format!("Account: m{}, Exclusive: {}", n / 2, n % 2 == 0), "Account: m3, MinNodes: 2"),
    ];
    for (criteria, overlapping) in kinds {
        let policy = queues(|n| format!("MatchingCriteria: {{{}}}", criteria(n)));
        assert_eq!(
            refuted(&policy, "", &[Property::Reachable, Property::Unambiguous]),
            [""; 0],
            "{overlapping}"
        );
        let policy = format!("{policy}  late: {{MatchingCriteria: {{{overlapping}}}}}");
        assert_eq!(refuted(&policy, "", &[Property::Unambiguous]), ["late"], "{overlapping}");
    }
}

#[test]
fn a_queue_is_shadowed_by_one_far_before_it() {
    let policy = queues(|n| format!("MatchingCriteria: {{Qos: q{}}}", if n == 90 { 3 } else { n }));
    let findings = findings(&policy, "", &[Property::Reachable]);
    let dead = Vec::from_iter(findings.iter().filter(|finding| finding.outcome != Outcome::Proved));
    assert_eq!(dead.len(), 1);
    assert_eq!(dead[0].subject.as_deref(), Some("q90"));
    assert_eq!(dead[0].detail.as_deref(), Some("it is shadowed by queue `q3`"));
}

#[test]
fn an_invariant_is_broken_by_one_queue_or_only_by_an_update() {
    let policy = |odd: &str| {
        let limit = |n| if n == 70 { odd.to_owned() } else { format!("RequireMaxNodes: {}", n + 1) };
        queues(|n| format!("MatchingCriteria: {{Qos: q{n}}}, Requirements: {{{}}}", limit(n)))
            + "invariants: [{Label: small, Requirements: {RequireMaxNodes: 100}}]"
    };
    let cases = [
        ("RequireMaxNodes: 100", &[][..]),
        ("RequireMaxNodes: 101", &["small"]),
        ("RequireAnyOf: [{MaxNodes: 100}, {Event: update}]", &["small"]),
    ];
    for (odd, expected) in cases {
        assert_eq!(refuted(&policy(odd), "", &[Property::Invariant]), expected, "{odd}");
    }
}

#[test]
fn an_invariant_may_rest_on_a_queue_far_before() {
    let criteria = |n| if n == 0 { "MinNodes: 101".to_owned() } else { format!("Qos: q{n}") };
    let policy = queues(|n| {
        format!("MatchingCriteria: {{{}}}, Apply: {{ExecutionComment: c{n}}}", criteria(n))
    }) + "invariants: [{Label: small, MatchingCriteria: {Comment: c90}, Requirements: {RequireMaxNodes: 100}}]";
    assert_eq!(refuted(&policy, "", &[Property::Invariant]), [""; 0]);
}

#[test]
fn one_user_among_many_decides_a_property() {
    let facts = |odd: &str| {
        let groups = |n: usize| if n == 777 { odd } else { ["staff", "guests"][n % 2] };
        let user = |n| format!("  u{n}: {{Groups: [u{n}, {}], DefaultAccount: m{n}}}\n", groups(n));
        "users:\n".to_owned() + &String::from_iter((0..1000).map(user))
    };
    let policy = "queues: {a: {MatchingCriteria: {Groups: staff}}, b: {MatchingCriteria: {Groups: guests}}}";
    assert_eq!(refuted(policy, &facts("staff"), &[Property::Reachable, Property::Unambiguous]), [""; 0]);
    assert_eq!(refuted(policy, &facts("staff, guests"), &[Property::Unambiguous]), ["b"]);

    let policy = "queues: {a: {MatchingCriteria: {GroupsGlob: 'rar*'}}}";
    assert_eq!(refuted(policy, &facts("staff"), &[Property::Reachable]), ["a"]);
    assert_eq!(refuted(policy, &facts("rare"), &[Property::Reachable]), [""; 0]);
}

#[test]
fn a_witness_has_a_date_only_if_that_matters() {
    let dates = |criteria: &str| {
        let policy =
            format!("queues: {{a: {{MatchingCriteria: {{{criteria}}}, Apply: {{CapTimeLimit: 60}}}}}}");
        findings(&policy, "", &[Property::Reachable]).remove(0).witness.unwrap().now
    };
    assert_eq!(dates("Qos: a"), None);
    assert_eq!(dates("MaxNow: 2040-01-01"), Some(0));
}

#[test]
fn a_number_about_one_user_among_many_decides_a_property() {
    let user = |n| format!("  u{n}: {{Associations: [{{Account: m, FairShare: 0.{}}}]}}\n", 2000 + n);
    let facts = "users:\n".to_owned() + &String::from_iter((0..1000).map(user));
    let cases = [
        ("MinFairShare: 0.2999", &[][..]),
        ("MinFairShare: 0.3", &["a"]),
        ("MinFairShare: 0.2777, MaxFairShare: 0.2777", &[]),
    ];
    for (criteria, expected) in cases {
        let policy = format!("queues: {{a: {{MatchingCriteria: {{{criteria}}}}}}}");
        assert_eq!(refuted(&policy, &facts, &[Property::Reachable]), expected, "{criteria}");
    }
}

#[test]
fn a_limit_of_one_partition_among_many_breaks_an_invariant() {
    let facts = |odd| {
        let partition = |n| format!("  p{n}: {{MaxTime: {}}}\n", if n == 77 { odd } else { 100 + n });
        "partitions:\n".to_owned() + &String::from_iter((0..QUEUES).map(partition))
    };
    let policy = queues(|n| format!("MatchingCriteria: {{PartitionGlob: 'p{n}', TimeLimit: None}}"))
        + "invariants: [{Label: short, Requirements: {RequireMaxTimeLimit: 200}}]";
    assert_ne!(findings(&policy, &facts(200), &[Property::Invariant])[0].outcome, Outcome::Refuted);
    assert_eq!(refuted(&policy, &facts(201), &[Property::Invariant]), ["short"]);
}

#[test]
fn texts_that_each_queue_builds_are_compared_after_an_update() {
    let policy = |odd: &str| {
        let queue = |n| {
            let key = if n == 120 { odd } else { "Qos" };
            format!(
                "  q{n}: {{MatchingCriteria: {{{key}: q{n}}}, Apply: {{ExecutionComment: '{n}-${{Name}}'}}}}\n"
            )
        };
        "queues:\n".to_owned() + &String::from_iter((0..150).map(queue))
    };
    assert_eq!(refuted(&policy("Qos"), "", &[Property::UpdateConsistent]), [""; 0]);
    assert!(refuted(&policy("RequestQos"), "", &[Property::UpdateConsistent]).contains(&"q120".to_owned()));
}

#[test]
fn diff_finds_a_queue_that_is_changed_moved_added_or_removed() {
    let queue = |n: usize| {
        format!("MatchingCriteria: {{Qos: [q{n}, r{}]}}, Requirements: {{RequireMaxNodes: {n}5}}", n / 2)
    };
    let old = queues(queue);
    let line = |n| format!("  q{n}: {{{}}}\n", queue(n));
    let cases = [
        (old.replace("Nodes: 705", "Nodes: 704"), &["was accepted in queue `q70`, now refused by `q70`"][..]),
        (old.replace(&line(70), "") + &line(70), &["was queue `q70`, now queue `q71`"]),
        (old.replace(&line(71), ""), &["was accepted in queue `q71`, now refused (no queue takes this job)"]),
        (old.clone() + "  z: {MatchingCriteria: {Qos: q70}}", &[]),
    ];
    let options = Options { facts: Arc::default(), time_limit: NO_HURRY, deadline: None, now: 0 };
    for (new, expected) in cases {
        let [old, new] = [&old, &new].map(|text| Policy::from_yaml(text).unwrap());
        let findings = jobweir_prove::diff(&old, &new, &options).unwrap();
        let details = Vec::from_iter(findings.iter().filter_map(|finding| finding.detail.as_deref()));
        assert!(expected.iter().all(|detail| details.contains(detail)), "{details:?}");
        assert_eq!(findings[0].outcome == Outcome::Proved, expected.is_empty(), "{details:?}");
    }
}
