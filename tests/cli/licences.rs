//! The `licenses` section under `check`, `prove`, `diff`, `replay` and `schema`.

use std::fs;

use crate::product::{Folder, checkout};

/// The site `licences`, and as `new.yaml` its policy with one change.
pub fn site(from: &str, to: &str) -> Folder {
    let read = |name| fs::read_to_string(checkout("site-policies/licences").join(name)).unwrap();
    let policy = read("policy.yaml");
    assert!(policy.contains(from));
    let new = policy.replacen(from, to, 1);
    Folder::with(&[("policy.yaml", &policy), ("new.yaml", &new), ("cluster.yaml", &read("cluster.yaml"))])
}

#[test]
fn check_finds_a_licence_that_the_cluster_lacks() {
    for (name, status) in [("matlab", 0), ("SCRATCH", 1)] {
        let folder = site(&format!("  {name}:"), "  ansys:");
        let ran = folder.jobweir("check --policy new.yaml --cluster cluster.yaml");
        assert!(ran.status == status && ran.stderr.contains("the cluster has no licence `ansys`"), "{ran:?}");
    }
}

#[test]
fn only_the_first_component_gets_the_licence_of_its_directory() {
    let test = "tests:
  - Submit: 'sbatch -D /fs : -D /fs'
    Expect: [{Job: {Licenses: fs}}, {Job: {Licenses: None}}]
    Updates: [{Update: WorkDir=/fs/a, Expect: [{Job: {Licenses: fs}}, {Job: {Licenses: None}}]}]";
    let folder = Folder::with(&[("policy.yaml", "licenses: {fs: {Paths: /fs}}"), ("tests.yaml", test)]);
    let ran = folder.jobweir("test");
    assert_eq!(ran.status, 0, "{ran:?}");
}

#[test]
fn prove_shows_that_a_file_system_s_jobs_have_its_licence() {
    let policy = |path| {
        format!(
            "licenses: {{fs: {{Paths: {path}, Aliases: old, Down: hold}}}}\n\
             invariants: {{Label: i, MatchingCriteria: {{WorkDirUnder: /fs}}, Requirements: {{RequireLicenses: fs}}}}"
        )
    };
    for (path, status) in [("/fs", 0), ("/fs/a", 1)] {
        let ran = Folder::with(&[("policy.yaml", &policy(path))]).jobweir("prove --time-limit 600");
        assert_eq!(ran.status, status, "{ran:?}");
    }
}

#[test]
fn diff_sees_each_key_that_decides() {
    let old = "licenses: {fs: {Paths: /fs, Aliases: old, Down: hold}, other: {}}";
    for (from, to, difference) in [
        ("/fs", "/fs/a", "/fs"),
        ("Aliases: old, ", "", "licenses/known"),
        (", other: {}", "", "licenses/known"),
        ("hold", "warn", "Hold"),
    ] {
        let folder = Folder::with(&[("old.yaml", old), ("new.yaml", &old.replace(from, to))]);
        let ran = folder.jobweir("diff old.yaml new.yaml");
        assert!(ran.status == 1 && ran.stdout.contains(difference), "{from}: {ran:?}");
    }
}

#[test]
fn replay_tells_whose_jobs_the_section_changes() {
    let history = "JobID|User|QOS|WorkDir|Licenses|ReqCPUS|Timelimit|Submit\n\
                   1|alice|debug|/global/cscratch1/a||1|00:10:00|2030-01-01T00:00:00\n\
                   2|alice|debug|/home|cfs|1|00:10:00|2030-01-01T00:00:00\n\
                   3|alice|debug|/home|matlab:2|1|00:10:00|2030-01-01T00:00:00\n";
    for (from, to, id, detail) in [
        (", /global/cscratch1]", "]", 1, "SCRATCH"),
        ("Aliases: cfs", "", 2, "licenses/known"),
        ("Down: warn", "Down: hold", 3, "Hold"),
    ] {
        let folder = site(from, to);
        folder.write("jobs.psv", history);
        folder.jobweir("replay --policy new.yaml --against policy.yaml --csv out.csv jobs.psv");
        let rows = fs::read_to_string(folder.path().join("out.csv")).unwrap();
        let [_, row] = Vec::from_iter(rows.lines())[..] else { panic!("{rows}") };
        assert!(row.contains(&format!(",\"{id}\",")) && row.contains(detail), "{rows}");
    }
}

#[test]
fn the_schema_lists_the_keys_that_check_takes() {
    let folder = Folder::with(&[]);
    let schema = folder.jobweir("schema").json();
    let keys = schema["properties"]["licenses"]["additionalProperties"]["properties"].as_object().unwrap();
    let keys = Vec::from_iter(keys.keys().map(String::as_str));
    assert_eq!(keys, ["Description", "Aliases", "Resource", "Paths", "Down", "Notice"]);
    folder.write("policy.yaml", format!("licenses: {{a: {{{}: None}}}}", keys.join(": None, ")));
    assert_eq!(folder.jobweir("check").status, 0);
}
