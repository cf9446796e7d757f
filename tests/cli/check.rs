//! `jobweir check`: each lint, where it should speak and where it should not.

use insta::assert_snapshot;
use serde_json::json;

use super::site;

/// Each policy draws exactly the findings that have these texts in them.
fn assert_findings(cases: &[(&str, &[&str])]) {
    let folder = site();
    for (policy, expected) in cases {
        folder.write("policy.yaml", policy);
        let result = folder.jobweir("check --cluster cluster.yaml --format json").json();
        let findings = result["diagnostics"].as_array().unwrap().iter().map(|found| {
            ["severity", "message", "help"].map(|part| found[part].as_str().unwrap_or_default()).join(": ")
        });
        let findings: Vec<_> = findings.collect();
        let are_as_expected = findings.iter().zip(*expected).all(|(found, text)| found.contains(text));
        assert!(findings.len() == expected.len() && are_as_expected, "{policy}\n{findings:#?}");
    }
}

#[test]
fn a_refusal_that_a_requeue_gets_round_is_a_warning() {
    assert_findings(&[
        (
            "preprocess: {Requirements: {RequireMaxNow: 1900000000}}",
            &["reads the clock, and a job that is requeued"],
        ),
        ("preprocess: {Requirements: {RequireMinGpuBalance: 60}}", &["`GrpTRESMins=gres/gpu=…` on the QOS"]),
        ("preprocess: {Requirements: {RequireMinGpuBalance: 60}, Apply: {ExecutionRequeue: false}}", &[]),
        ("preprocess: {MatchingCriteria: {MinNow: 1900000000}, Apply: {Warn: late}}", &[]),
        ("preprocess: {MatchingCriteria: {Event: submit}, Requirements: {RequireMaxNodes: 2}}", &[]),
    ]);
}

#[test]
fn a_rule_that_a_magnetic_reservation_gets_round_is_a_warning() {
    let folder = site();
    folder.write("cluster.yaml", "reservations: {pull: {Start: 1, Magnetic: true}, plain: {Start: 1}}");
    let bounds = "Requirements: {RequireMaxCpus: 4, RequireMaxNodes: 1, RequireMaxTimeLimit: 1h}";
    for (rule, expected) in [
        (
            format!("MatchingCriteria: {{Reservation: pull}}, {bounds}"),
            Some("`MaxTRESPerJob=cpu=4,node=1 MaxWall=60`"),
        ),
        (format!("MatchingCriteria: {{Reservation: true}}, {bounds}"), Some("reservation `pull` draws in")),
        ("Requirements: {RequireReservation: None}".to_owned(), Some("take the flag MAGNETIC off")),
        (format!("MatchingCriteria: {{Reservation: plain}}, {bounds}"), None),
        (format!("MatchingCriteria: {{Reservation: false}}, {bounds}"), None),
        ("Requirements: {RequireReservation: true}".to_owned(), None),
    ] {
        folder.write("policy.yaml", format!("preprocess: {{{rule}}}"));
        let found =
            folder.jobweir("check --cluster cluster.yaml --format json").json()["diagnostics"].to_string();
        assert!(expected.map_or(found == "[]", |text| found.contains(text)), "{rule}: {found}");
    }
}

#[test]
fn names_that_the_cluster_lacks_are_errors_if_written_and_warnings_if_tested() {
    assert_findings(&[
        (
            "defaults: {Partition: bacth}",
            &["error: the cluster has no partition `bacth`: did you mean `batch`?"],
        ),
        ("defaults: {Partition: 'batch,gpus'}", &["error: the cluster has no partition `gpus`"]),
        ("defaults: {Qos: premum}", &["error: the cluster has no QOS `premum`"]),
        ("defaults: {Account: phisics}", &["error: the cluster has no account `phisics`"]),
        ("defaults: {Licenses: 'matlba:2'}", &["error: the cluster has no licence `matlba`"]),
        (
            "preprocess: {Requirements: {RequirePartition: [gpu, GPU]}}",
            &["warning: the cluster has no partition `GPU`"],
        ),
        (
            "preprocess: {Requirements: {RequireAccountAncestor: sience}}",
            &["warning: the cluster has no account"],
        ),
        ("exempt: {Partition: gpus}", &["warning: the cluster has no partition `gpus`"]),
        ("defaults: {Partition: gpu, Qos: Premium, Account: PHYSICS, Licenses: 'matlab:2'}", &[]),
        ("preprocess: {Requirements: {RequireAccountAncestor: science, RequireQosGlob: x*}}", &[]),
        ("preprocess: {Apply: {ExecutionQos: 'q_${Account}'}}", &[]),
        ("preprocess: {Apply: {ExecutionQos: special, ExecutionQosAppendAccount: true}}", &[]),
    ]);
}

#[test]
fn names_are_not_compared_with_facts_that_leave_them_out() {
    let folder = site();
    folder.write("policy.yaml", "defaults: {Partition: batch, Qos: any, Account: any, Licenses: any}");
    folder.write("cluster.yaml", "partitions: {batch: {}}\nusers: {alice: {DefaultAccount: lab}}");
    assert_eq!(folder.jobweir("check --cluster cluster.yaml --deny-warnings").status, 0);
}

#[test]
fn a_logical_name_is_not_a_mistake() {
    assert_findings(&[
        (super::POLICY, &[]),
        (
            "queues: {a: {MatchingCriteria: {Qos: [regular, premiumx, regular_2]}, Apply: {ExecutionQos: regular_1}}}",
            &[],
        ),
        ("queues: {a: {MatchingCriteria: {Partition: cpu}, Apply: {ExecutionPartition: batch}}}", &[]),
        (
            "defaults: {Qos: fast}\nqueues: {a: {MatchingCriteria: {Qos: fast}, Apply: {ExecutionQos: premium}}}",
            &[],
        ),
        ("queues: {patch: {MatchingCriteria: {Partition: patch}, Apply: {ExecutionPartition: batch}}}", &[]),
    ]);
}

#[test]
fn a_typo_does_not_pass_for_a_logical_name() {
    let misspelt = super::POLICY.replace("{Qos: regular, MinNodes", "{Qos: reguler, MinNodes");
    assert_findings(&[
        (&misspelt, &["warning: the cluster has no QOS `reguler`: did you mean `regular`?"]),
        (
            "queues: {a: {MatchingCriteria: {Qos: premum}, Apply: {ExecutionQos: premium}}}",
            &["did you mean `premium`?"],
        ),
        (
            "queues: {a: {MatchingCriteria: {Qos: fast}, Apply: {ExecutionPartition: gpu}}}",
            &["no QOS `fast`"],
        ),
        ("queues: {a: {MatchingCriteria: {Qos: fast}, Apply: {ExecutionQos: fast}}}", &["warning", "error"]),
        (
            "queues: {a: {MatchingCriteria: {Not: {Qos: fast}}, Apply: {ExecutionQos: debug}}}",
            &["no QOS `fast`"],
        ),
        (&format!("{}postprocess: {{Apply: {{ExecutionQos: regular}}}}", super::POLICY), &["error"]),
    ]);
}

#[test]
fn a_limit_above_the_qos_is_pointed_out() {
    let debug = |body| format!("queues: {{a: {{MatchingCriteria: {{Qos: debug}}, {body}}}}}");
    let above: &[&str] = &["warning: this is above the limit of QOS `debug`"];
    assert_findings(&[
        (&debug("Requirements: {RequireMaxTimeLimit: 31}"), &["Slurm holds it to 0:30:00"]),
        (&debug("Requirements: {RequireMaxNodes: 3}"), above),
        (&debug("Requirements: {RequireMaxCpus: 65}"), above),
        (&debug("Apply: {DefaultTimeLimit: 1h}"), above),
        ("queues: {a: {Requirements: {RequireMaxNodes: 3}, Apply: {ExecutionQos: debug}}}", above),
        (&debug("Requirements: {RequireMaxTimeLimit: 30, RequireMaxNodes: 2, RequireMaxCpus: 64}"), &[]),
        (&debug("Requirements: {RequireMaxNodes: 3}, Apply: {ExecutionQos: premium}"), &[]),
        ("preprocess: {MatchingCriteria: {Not: {Qos: debug}}, Requirements: {RequireMaxNodes: 3}}", &[]),
    ]);
}

#[test]
fn a_regular_expression_is_told_from_a_lua_pattern() {
    let name = |pattern| {
        format!("preprocess: {{MatchingCriteria: {{NameRegexMatch: '{pattern}'}}, Apply: {{Warn: x}}}}")
    };
    let regex: &[&str] = &["looks like a regular expression"];
    assert_findings(&[(&name(r"^run\d+"), regex), (&name("^(a|b)$"), regex), (&name("^run%d+"), &[])]);
}

#[test]
fn a_bound_on_one_memory_option_is_pointed_out() {
    let only: &[&str] = &["a bound on `MemoryPerNode` covers every option"];
    assert_findings(&[
        ("preprocess: {Requirements: {RequireMaxMemory: 4G}}", only),
        ("preprocess: {Apply: {CapMemory: 4G}}", only),
        ("preprocess: {Requirements: {RequireMaxMemoryPerNode: 4G}}", &[]),
        ("preprocess: {Apply: {CapMemory: 4G, CapMemoryPerCpu: 1G}}", &[]),
        ("defaults: {Memory: 4G}", &[]),
    ]);
}

#[test]
fn a_write_that_slurm_would_deny_on_update_is_pointed_out() {
    let rule = "postprocess: {MatchingCriteria: {MinNodes: 2}, Apply: {ExecutionExclusive: true}}";
    let after = |section| format!("{section}\n{rule}");
    let denied: &[&str] = &["warning: Slurm does not let an ordinary user's update write"];
    assert_findings(&[
        (rule, denied),
        ("queues: {a: {Apply: {ExecutionNice: -5}}}", denied),
        ("queues: {a: {Apply: {ExecutionNice: 5}}}", &[]),
        ("defaults: {Exclusive: true}", &[]),
        (&rule.replace("MinNodes", "Event: submit, MinNodes"), &[]),
        (&after("exempt: {Event: ['update']}"), &[]),
        (&after("exempt: {Event: update, ActorIsAdmin: true}"), denied),
        (&after("preprocess: {MatchingCriteria: {Event: update}, Apply: {Reject: resubmit}}"), &[]),
        (
            &after(
                "preprocess: {MatchingCriteria: {Event: update}, Apply: {Reject: resubmit}, Enforce: warn}",
            ),
            denied,
        ),
    ]);
}

#[test]
fn queues_that_only_the_files_order_separates_are_pointed_out() {
    let pair =
        |a, b| format!("queues: {{a: {{MatchingCriteria: {{{a}}}}}, b: {{MatchingCriteria: {{{b}}}}}}}");
    assert_findings(&[
        (&pair("Qos: debug", "MinNodes: 2"), &["`b` is ambiguous: queue `a` has the same priority"]),
        (&pair("Qos: debug", "Qos: premium"), &[]),
        (&pair("MaxNodes: 1", "MinNodes: 2"), &[]),
    ]);
}

#[test]
fn all_mistakes_are_reported_at_once() {
    let folder = site();
    let policy = "\
defaults: {TimeLimit: soon}
queues:
  regular:
    MatchingCriteria:
      - RequestQso: regular
      - User: {Table: staff}
    RequireMaxNodes: 4
";
    folder.write("policy.yaml", policy);
    let ran = folder.jobweir("check");
    assert_eq!((ran.status, &*ran.stdout), (1, "policy.yaml: 4 errors, 0 warnings\n"));
    assert_snapshot!("mistakes", ran.stderr);

    let result = folder.jobweir("check --format json").json();
    assert_eq!(json!([result["valid"], result["revision"]]), json!([false, null]));
    let expected = json!({"severity": "error", "message": "unknown key `RequestQso`",
        "help": "did you mean `RequestQos`?", "file": "policy.yaml", "line": 5, "column": 9});
    assert_eq!(result["diagnostics"][1], expected);
}

#[test]
fn warnings_are_findings_only_on_request() {
    let folder = site();
    folder.write("policy.yaml", "preprocess: {MatchingCritera: {Qos: debug}, Apply: {Warn: x}}");
    assert_eq!(["check", "check --deny-warnings"].map(|words| folder.jobweir(words).status), [0, 1]);
}
