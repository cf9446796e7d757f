//! The `qos` and `accounts` sections under `check`, `prove`, `diff`, `replay` and `schema`.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};

use crate::product::{Folder, checkout};

/// The site `moab`, and as `new.yaml` its policy with one change.
fn moab(from: &str, to: &str) -> Folder {
    let read = |name| fs::read_to_string(checkout("site-policies/moab").join(name)).unwrap();
    let policy = read("policy.yaml");
    assert!(policy.contains(from));
    let new = policy.replacen(from, to, 1);
    Folder::with(&[("policy.yaml", &policy), ("new.yaml", &new), ("cluster.yaml", &read("cluster.yaml"))])
}

fn results(folder: &Folder, words: &str) -> Vec<Value> {
    folder.jobweir(&format!("{words} --format json")).json()["results"].as_array().unwrap().clone()
}

fn findings(folder: &Folder, options: &str) -> String {
    let result = folder.jobweir(&format!("check {options} --format json")).json();
    let found = result["diagnostics"].as_array().unwrap().iter();
    found.map(|found| ["severity", "message"].map(|part| found[part].as_str().unwrap()).join(": ")).collect()
}

#[test]
fn check_and_prove_find_a_qos_that_is_written_and_not_declared() {
    let append = "queues: {q: {Apply: {ExecutionQos: own, ExecutionQosAppendAccount: true}}}";
    let for_m1 = "Requirements: {RequireAccount: m1}, Apply: {ExecutionQos: 'own_${Account}'}";
    for (rules, finding) in [
        ("queues: {q: {Apply: {ExecutionQos: Own_M1}}}", ""),
        ("queues: {q: {Apply: {ExecutionQos: normal}}}", ""),
        ("queues: {q: {}}", ""),
        (
            "defaults: {Qos: fast}\nqueues: {q: {MatchingCriteria: {Qos: fast}, Apply: {ExecutionQos: own_m1}}}",
            "",
        ),
        (&format!("queues: {{q: {{{for_m1}}}}}"), ""),
        ("queues: {q: {Apply: {ExecutionQos: own_m2}}}", "error: QOS `own_m2` is not declared"),
        ("postprocess: {Apply: {AddQos: extra}}", "error: QOS `extra` is not declared"),
        (&format!("accounts: {{m1: {{}}}}\n{append}"), "warning: `q`: it can write QOS `own_root`"),
        (
            "tables: {t: {a: own_m1, b: gone}}\nqueues: {q: {Apply: {ExecutionQos: '${t[Partition]}'}}}",
            "warning: `q`: it can write QOS `gone`",
        ),
    ] {
        let folder = Folder::with(&[("policy.yaml", &format!("qos: {{own_m1: {{}}}}\n{rules}"))]);
        let found = findings(&folder, "");
        assert!(found.starts_with(finding) && found.is_empty() == finding.is_empty(), "{rules}\n{found}");
        let proof = &results(&folder, "prove --property qos-declared")[0];
        assert_eq!(
            proof["outcome"],
            if finding.is_empty() { "proved" } else { "refuted" },
            "{rules}\n{proof}"
        );
    }
}

#[test]
fn check_tells_what_the_policy_and_the_cluster_do_not_share() {
    let folder = super::site();
    let waiver = "settings: {Waive: {qos-declared: sacctmgr manages the rest}}";
    for (written, settings, options, finding) in [
        ("fresh", "", "--cluster cluster.yaml", "warning: the cluster has no QOS `fresh` yet"),
        ("premium", "", "--cluster cluster.yaml", "warning: QOS `premium` is not declared"),
        ("premium", waiver, "--cluster cluster.yaml", ""),
        ("premium", waiver, "", ""),
        ("gone", waiver, "--cluster cluster.yaml", "error: the cluster has no QOS `gone`"),
    ] {
        folder
            .write("policy.yaml", format!("qos: {{fresh: {{}}}}\ndefaults: {{Qos: {written}}}\n{settings}"));
        assert_eq!(findings(&folder, options), finding, "{written} {settings}");
    }
}

#[test]
fn check_reads_sacctmgr_s_options_in_a_file_of_their_own() {
    let policy = "qos: {File: site.yaml}\naccounts: {File: site.yaml}";
    let folder = Folder::with(&[("policy.yaml", policy)]);
    for (file, finding) in [
        ("qos: {hi: {Priority: 1}}\naccounts: {m1: {}}", ""),
        ("qos: {hi: {Priorty: 1}}\naccounts: {m1: {}}", "error: unknown key `Priorty`"),
        ("", "error: `site.yaml` is empty"),
    ] {
        folder.write("site.yaml", file);
        let found = findings(&folder, "");
        assert!(found.starts_with(finding) && found.is_empty() == finding.is_empty(), "{file}\n{found}");
    }
}

#[test]
fn the_service_levels_are_proved_to_hold_after_any_updates() {
    let folder = moab("Access: {Users: alice,", "Access: {Users: [alice, bob],");
    let proofs = results(&folder, "prove --cluster cluster.yaml --time-limit 600");
    assert!(proofs.iter().all(|proof| proof["outcome"] == "proved"), "{proofs:#?}");
    let properties: BTreeSet<_> = proofs.iter().map(|proof| proof["property"].as_str().unwrap()).collect();
    assert!(properties.is_superset(&["update-safe", "invariant", "qos-declared"].into()));

    let proof = &results(
        &folder,
        "prove --cluster cluster.yaml --policy new.yaml --property invariant --time-limit 600",
    )[0];
    assert_eq!([&proof["outcome"], &proof["witness"]["user"]], ["refuted", "bob"]);
}

#[test]
fn diff_sees_each_service_level_key() {
    for (from, to, difference) in [
        ("Access: {Accounts: ajax}", "Access: {Accounts: proja}", "qos/special/access"),
        ("DefaultFor: {Users: bob}", "DefaultFor: {Users: alice}", "Qos"),
        ("QueueTimeTarget: 1h", "QueueTimeTarget: 2h", "Deadline"),
        ("RequireMaxTasks: 5", "RequireMaxTasks: 4", "qos/prsv/reservations"),
    ] {
        let ran = moab(from, to).jobweir("diff --cluster cluster.yaml policy.yaml new.yaml");
        assert!(ran.status == 1 && ran.stdout.contains(difference), "{to}: {ran:?}");
    }
}

#[test]
fn replay_tells_whose_jobs_a_service_level_changes() {
    let history = "JobID|User|Account|QOS|Reservation|ReqCPUS|Timelimit|Submit\n\
                   1|alice|ajax|hi||1|01:00:00|2030-01-01T00:00:00\n\
                   2|bob|proja|hi||1|01:00:00|2030-01-01T00:00:00\n\
                   3|bob|ajax|special||1|02:00:00|2030-01-01T00:00:00\n\
                   4|bob|ajax|special||1|02:00:00|2030-01-01T01:00:00\n\
                   5|bob|ajax|prsv|personal_bob|5|01:00:00|2030-01-01T00:00:00\n\
                   6|bob|ajax|||1|01:00:00|2030-01-01T00:00:00\n";
    for (from, to, changed) in [
        ("Access: {Users: alice,", "Access: {", &[("1", "qos/hi/access")][..]),
        ("QueueTimeTarget: 1h", "QueueTimeTarget: 2h", &[("3", "03:00 UTC ->"), ("4", "04:00 UTC ->")]),
        ("RequireMaxTasks: 5", "RequireMaxTasks: 4", &[("5", "at most 4 tasks")]),
        ("DefaultFor: {Users: bob}", "", &[("6", "Qos: low")]),
    ] {
        let folder = moab(from, to);
        folder.write("jobs.psv", history);
        folder.jobweir(
            "replay --cluster cluster.yaml --policy new.yaml --against policy.yaml --csv out.csv jobs.psv",
        );
        let rows = fs::read_to_string(folder.path().join("out.csv")).unwrap();
        assert_eq!(rows.lines().count(), 1 + changed.len(), "{rows}");
        for (row, (id, detail)) in rows.lines().skip(1).zip(changed) {
            assert!(row.contains(&format!(",\"{id}\",")) && row.contains(detail), "{rows}");
        }
    }
}

#[test]
fn check_knows_every_key_of_the_schema_and_no_misspelt_one() {
    let folder = Folder::with(&[]);
    let schema = folder.jobweir("schema").json();
    // sacctmgr's options are read only in a policy that loads.
    let value = |key: &str| match key {
        "Access" | "DefaultFor" => json!({"Users": "a"}),
        "Reservations" => json!({"Names": "a"}),
        _ => json!(1),
    };
    for (pointer, around, among) in [
        (
            "/definitions/qos",
            "qos: {a: KEYS}",
            &["GrpTRES", "MaxNodes", "UsageFactor", "QueueTimeTarget"][..],
        ),
        ("/definitions/audience", "qos: {a: {Access: KEYS}}", &["Users", "Groups", "Accounts", "Partitions"]),
        ("/definitions/qos/properties/Reservations", "qos: {a: {Reservations: KEYS}}", &["Names"]),
        ("/definitions/account", "accounts: {a: KEYS}", &["Parent", "Coordinators", "Users", "Fairshare"]),
        ("/definitions/association", "accounts: {a: {Users: {b: KEYS}}}", &["Partition", "GrpTRESMins"]),
        ("/properties/settings", "settings: KEYS", &["RefuseEarly"]),
        ("/properties/settings/properties/RefuseEarly/anyOf/1", "settings: {RefuseEarly: KEYS}", &["Limits"]),
    ] {
        let listed = schema.pointer(pointer).unwrap()["properties"].as_object().unwrap();
        assert!(among.iter().all(|key| listed.contains_key(*key)), "{pointer}");
        let keys: serde_json::Map<_, _> = listed
            .keys()
            .map(String::as_str)
            .chain(["Zzz"])
            .map(|key| (key.to_owned(), value(key)))
            .collect();
        folder.write("policy.yaml", around.replace("KEYS", &Value::from(keys).to_string()));
        let found = findings(&folder, "");
        let unknown = Vec::from_iter(found.split("unknown key ").skip(1).map(|rest| &rest[..5]));
        assert_eq!(unknown, ["`Zzz`"], "{pointer}: {found}");
    }
    let qos = &schema["definitions"]["qos"];
    assert_eq!(qos["patternProperties"]["^[Ff][Ll][Aa][Gg][Ss]$"], qos["properties"]["Flags"]);
    let audience = &schema["definitions"]["audience"];
    assert_eq!(audience["patternProperties"]["^[Uu][Ss][Ee][Rr][Ss]$"], audience["properties"]["Users"]);
}
