//! The `modes` section under `prove`, `diff`, `replay` and `schema`.

use std::fs;

use serde_json::{Value, json};

use crate::product::{Folder, checkout};

/// The site `node-modes`, and as `new.yaml` its policy with one change.
fn site(from: &str, to: &str) -> Folder {
    let read = |name| fs::read_to_string(checkout("site-policies/node-modes").join(name)).unwrap();
    let policy = read("policy.yaml");
    assert!(policy.contains(from));
    let new = policy.replacen(from, to, 1);
    Folder::with(&[("policy.yaml", &policy), ("new.yaml", &new), ("cluster.yaml", &read("cluster.yaml"))])
}

#[test]
fn prove_shows_who_can_reboot_and_finds_a_job_once_anyone_can() {
    let folder = site("MayReboot: [{User: root}, {Account: m1}]", "");
    let ran = folder.jobweir("prove --cluster cluster.yaml");
    assert_eq!(ran.status, 0, "{ran:?}");
    let ran = folder.jobweir("prove --cluster cluster.yaml --policy new.yaml");
    assert_eq!(ran.status, 1, "{ran:?}");
    assert!(ran.stdout.contains("few-may-reboot") && ran.stdout.contains("-C "), "{ran:?}");
}

#[test]
fn prove_knows_that_the_record_has_no_memory_binding_or_array() {
    let cases = [
        ("RecordSortPages: true", 0),
        ("RecordMemoryBinding: local", 0),
        ("RecordArraySpecified: true", 0),
        ("RecordReboot: true", 1),
    ];
    for (criterion, reached) in cases {
        let policy =
            format!("preprocess: [{{MatchingCriteria: {{{criterion}}}, Requirements: {{RequireName: x}}}}]");
        let ran = Folder::with(&[("policy.yaml", &policy)]).jobweir("prove");
        assert_eq!(ran.stdout.contains("proved   reachable"), reached == 1, "{ran:?}");
        assert_eq!(ran.stdout.contains("refuted  reachable"), reached == 0, "{ran:?}");
    }
}

#[test]
fn replay_tells_whose_jobs_a_change_of_modes_touches() {
    let history = "JobID|User|Account|Constraints|Submit|SubmitLine\n\
                   1|bob|m2|knl|2030-01-01T00:00:00|sbatch -C knl --mem-bind=none job.sh\n\
                   2|alice|m1|knl,flat|2030-01-01T00:00:00|sbatch -C knl,flat --delay-boot=5 job.sh\n\
                   3|root|root|knl|2030-01-01T00:00:00|sbatch -C knl --reboot --mem-bind=local job.sh\n\
                   4|bob|m2|haswell|2030-01-01T00:00:00|sbatch -C haswell job.sh\n";
    for (from, to, changed) in [
        ("[flat, split, equal]}", "split, Unsupported: flat}", &[("2", "modes/knl/constraint")][..]),
        ("{User: root}, ", "", &[("3", "modes/knl/may-reboot")]),
        ("DelayBoot: 48h", "DelayBoot: 24h", &[("1", "DelayBoot"), ("3", "DelayBoot")]),
        ("SortPages: true", "", &[("2", "SortPages")]),
    ] {
        let folder = site(from, to);
        folder.write("jobs.psv", history);
        let ran = folder.jobweir(
            "replay --cluster cluster.yaml --policy new.yaml --against policy.yaml --csv out.csv jobs.psv",
        );
        let rows = fs::read_to_string(folder.path().join("out.csv")).unwrap_or_else(|_| panic!("{ran:?}"));
        assert_eq!(rows.lines().count(), 1 + changed.len(), "{rows}");
        for (row, (id, detail)) in rows.lines().skip(1).zip(changed) {
            assert!(row.contains(&format!(",\"{id}\",")) && row.contains(detail), "{rows}");
        }
    }
}

#[test]
fn a_policy_with_every_key_of_the_schema_loads() {
    let folder = Folder::with(&[]);
    let schema = folder.jobweir("schema").json();
    let keys = |map: &Value| Vec::from_iter(map["properties"].as_object().unwrap().keys().cloned());
    let architecture = &schema["properties"]["modes"]["additionalProperties"];
    let group = keys(&architecture["properties"]["Groups"]["additionalProperties"]);
    assert_eq!((keys(architecture).len(), group.len()), (6, 3));
    let value = |key: &str| match key {
        "Groups" => json!({"M": Value::from_iter(group.iter().map(|key| (key.clone(), key.clone())))}),
        "MayReboot" => json!({"User": "a"}),
        "SortPages" => json!(true),
        _ => json!(1),
    };
    let knl = Value::from_iter(keys(architecture).iter().map(|key| (key.clone(), value(key))));
    folder.write("policy.yaml", json!({"architectures": {"knl": {}}, "modes": {"knl": knl}}).to_string());
    let ran = folder.jobweir("check");
    assert_eq!(ran.status, 0, "{ran:?}");
}
