//! Policies in several files.

use serde_json::{Value, json};

use crate::product::Folder;

/// Each finding of `check`, as `file:line: message`.
fn findings(folder: &Folder) -> Vec<String> {
    let report = folder.jobweir("check --format json").json();
    let brief = |found: &Value| {
        let [file, message] = ["file", "message"].map(|key| found[key].as_str().unwrap());
        format!("{file}:{}: {message}", found["line"])
    };
    report["diagnostics"].as_array().unwrap().iter().map(brief).collect()
}

fn step(folder: &Folder, options: &str) -> Value {
    folder.jobweir(&format!("explain --format json {options}")).json()["steps"][0].clone()
}

#[test]
fn sections_are_joined_with_included_files_first() {
    let own = "\
defaults: {TimeLimit: 60}
preprocess: {Label: own, Apply: {Warn: own}}
exempt: {User: bob}
queues: {b: {MatchingCriteria: {Qos: b}}}
include: [parts/one.yaml, ./parts/../parts/two.yaml]
";
    let one = "\
include: two.yaml
defaults: {TimeLimit: 30, Comment: shared}
preprocess: [{Label: one, Apply: {Warn: one}}]
tables: {staff: {File: staff.txt}}
exempt: [{User: {Table: staff}}]
queues: {a: {MatchingCriteria: {Qos: a}}}
";
    let two = "\u{feff}version: 1\r\nqueues:\r\npreprocess: [{Label: two, Apply: {Warn: two}}]\r\n";
    let files = [("policy.yaml", own), ("parts/one.yaml", one), ("parts/two.yaml", two)];
    let folder = Folder::with(&files);
    folder.write("parts/staff.txt", "carol\n");
    assert_eq!(findings(&folder), [""; 0]);
    for queue in ["a", "b"] {
        let step = step(&folder, &format!("--user alice -- sbatch -q {queue}"));
        assert_eq!((&step["queue"], &step["messages"]), (&json!(queue), &json!(["two", "one", "own"])));
        assert_eq!((&step["job"]["TimeLimit"], &step["job"]["Comment"]), (&json!(60), &json!("shared")));
    }
    for (user, verdict) in [("alice", "reject"), ("bob", "accept"), ("carol", "accept")] {
        assert_eq!(step(&folder, &format!("--user {user} -- sbatch -q c"))["verdict"], verdict);
    }
}

#[test]
fn a_mistake_is_placed_in_the_file_that_has_it() {
    for (own, part, found) in [
        ("", "\nqueus: {}", "parts/a.yaml:2: unknown section `queus`"),
        ("", "queues:\n  a: {Aply: {}}", "parts/a.yaml:2: unknown key `Aply`"),
        ("", "version: 2", "parts/a.yaml:1: this file has format version 2"),
        ("", "[a]", "parts/a.yaml:1: a policy must be a map"),
        ("", "# nothing yet", "policy.yaml:1: `parts/a.yaml` is empty"),
        ("", "# jobweir: begin\n{}", "policy.yaml:1: cannot read `parts/a.yaml`: it is cut off"),
        ("", "include: b.yaml", "parts/a.yaml:1: cannot read `parts/b.yaml`"),
        ("", "include: {File: b.yaml}", "parts/a.yaml:1: expected one value, found a map"),
        ("", "include: ''", "parts/a.yaml:1: a path is needed here"),
        ("", "include: ./a.yaml", "parts/a.yaml:1: `parts/a.yaml` includes itself"),
        ("", "include: ../policy.yaml", "parts/a.yaml:1: `policy.yaml` includes itself"),
        ("queues: {a: {}}", "queues: {a: {}}", "policy.yaml:2: `queues` already has `a`"),
        ("tables: {t: [a]}", "tables: {t: [b]}", "policy.yaml:2: `tables` already has `t`"),
        ("tables: {t: [a]}", "tables: [b]", "parts/a.yaml:1: `tables` must be a map"),
        ("qos: {a: {}}", "qos: {File: q.yaml}", "parts/a.yaml:1: `qos` is given in several files"),
    ] {
        let folder = Folder::with(&[
            ("policy.yaml", &format!("include: parts/a.yaml\n{own}")),
            ("parts/a.yaml", part),
        ]);
        let findings = findings(&folder);
        assert!(findings.len() == 1 && findings[0].starts_with(found), "{part}: {findings:?}");
    }
}

#[test]
fn a_file_counts_once_however_the_policy_is_named() {
    let folder = Folder::with(&[("part.yaml", "preprocess: {Apply: {Warn: once}}")]);
    let home = folder.path().canonicalize().unwrap();
    let (whole, name) = (home.display(), home.file_name().unwrap().display());
    folder.write("policy.yaml", format!("include: [part.yaml, ../{name}/part.yaml, {whole}/part.yaml]"));
    for policy in [".".to_owned(), format!("../{name}"), whole.to_string()] {
        assert_eq!(
            step(&folder, &format!("--policy {policy} -- sbatch"))["messages"],
            json!(["once"]),
            "{policy}"
        );
    }
}

#[test]
fn two_files_may_name_one_file_of_qos_and_accounts() {
    let both = "qos: {a: {}}\naccounts: {m1: {}}";
    let folder = Folder::with(&[
        ("policy.yaml", "include: parts/a.yaml\naccounts: {File: parts/both.yaml}"),
        ("parts/a.yaml", "qos: {File: both.yaml}"),
        ("parts/both.yaml", both),
        ("both.yaml", "m2: {}"),
    ]);
    assert_eq!(findings(&folder), [""; 0]);
    // The same words, but another file.
    folder.write("policy.yaml", "include: parts/a.yaml\naccounts: {File: both.yaml}");
    assert_eq!(findings(&folder), ["parts/both.yaml:2: the policy does not read this section"]);
}

#[test]
fn depth_and_number_are_limited() {
    let folder = Folder::with(&[("policy.yaml", "include: 1.yaml")]);
    (1..8).for_each(|depth| folder.write(&format!("{depth}.yaml"), format!("include: {}.yaml", depth + 1)));
    (8..=65).for_each(|number| folder.write(&format!("{number}.yaml"), "{}"));
    assert_eq!(findings(&folder), [""; 0]);
    folder.write("8.yaml", "include: 9.yaml");
    assert_eq!(findings(&folder), ["8.yaml:1: includes are nested more than 8 deep"]);

    (1..=8).for_each(|number| folder.write(&format!("{number}.yaml"), "{}"));
    let listing =
        |count| format!("include:\n{}", String::from_iter((1..=count).map(|n| format!("- {n}.yaml\n"))));
    folder.write("policy.yaml", listing(64));
    assert_eq!(findings(&folder), [""; 0]);
    folder.write("policy.yaml", listing(65));
    assert_eq!(findings(&folder), ["policy.yaml:66: a policy includes at most 64 files"]);
}

#[test]
fn prove_and_replay_see_included_rules() {
    let invariant = "invariants: {Label: small, Requirements: {RequireMaxNodes: 4}}";
    let history = "JobID|User|QOS|Partition|ReqNodes|Submit\n1|alice|a|p|2|2030-01-01T00:00:00\n2|alice|a|p|5|2030-01-01T00:00:00\n";
    let policy = format!("include: part.yaml\n{invariant}");
    let folder = Folder::with(&[("policy.yaml", &policy), ("history.txt", history)]);
    for (most, status, rejected) in [(4, 0, 1), (5, 1, 0)] {
        folder.write("part.yaml", format!("postprocess: {{Requirements: {{RequireMaxNodes: {most}}}}}"));
        let proved = folder.jobweir("prove");
        assert_eq!(proved.status, status, "{proved:?}");
        assert_eq!(folder.jobweir("replay --format json history.txt").json()["rejected"], rejected);
    }
}
