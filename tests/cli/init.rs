//! `jobweir init`: what it writes works, and it loses nothing.

use std::fs;

use serde_json::Value;

use super::CLUSTER;
use crate::product::Folder;

fn read(folder: &Folder, name: &str) -> String {
    fs::read_to_string(folder.path().join(name)).unwrap()
}

fn all_succeed(folder: &Folder, commands: &[&str]) {
    for words in commands {
        let ran = folder.jobweir(words);
        assert_eq!((ran.status, &*ran.stderr), (0, ""), "{words}:\n{}", ran.stdout);
    }
}

#[test]
fn the_starter_passes_its_own_tests_and_names_its_schema() {
    let folder = Folder::with(&[]);
    all_succeed(&folder, &["init", "check --deny-warnings", "test --require-coverage", "prove"]);
    assert!(read(&folder, "policy.yaml").starts_with("# yaml-language-server: $schema=policy.schema.json\n"));
    assert_eq!(
        serde_json::from_str::<Value>(&read(&folder, "policy.schema.json")).unwrap(),
        folder.jobweir("schema").json()
    );
}

#[test]
fn a_snapshot_gives_a_rule_to_each_partition_whatever_its_name() {
    let odd = [
        "007", "no", "None", "null", "1e3", "a.b-c", "a:b", "#x", "it's", "${x}", "*", "<<", "größe", "-x",
        "defaults",
    ];
    let partitions: String =
        odd.iter().map(|name| format!("  {}: {{MaxTime: 20}}\n", Value::from(*name))).collect();
    let snapshots = [
        (CLUSTER.to_owned(), 2),
        (format!("partitions:\n{partitions}users: {{'007': {{}}}}"), odd.len()),
        (
            "partitions: {a: {MaxTime: 5}, 'None': {Default: true, MaxTime: 2-0, DefaultTime: 10}}"
                .to_owned(),
            2,
        ),
        ("name: bare".to_owned(), 2),
    ];
    for (snapshot, rules) in snapshots {
        let folder = Folder::with(&[("snapshot.yaml", &snapshot)]);
        let check = "check --policy new/site --cluster new/site/cluster.yaml --deny-warnings";
        all_succeed(
            &folder,
            &["init --cluster snapshot.yaml new/site", check, "test --policy new/site --require-coverage"],
        );
        assert_eq!(read(&folder, "new/site/policy.yaml").matches("partition-").count(), rules, "{snapshot}");
    }
}

#[test]
fn a_closed_partition_is_left_to_the_rule_of_its_alternate() {
    let facts = "partitions:
  a: {MaxTime: 30}
  new: {MaxTime: 60}
  old: {Default: true, MaxTime: 600, State: INACTIVE, Alternate: new}";
    let folder = Folder::with(&[("facts.yaml", facts)]);
    all_succeed(&folder, &["init --cluster facts.yaml", "test --require-coverage", "prove"]);
    assert!(!read(&folder, "policy.yaml").contains("partition-old"));
}

#[test]
fn a_snapshot_that_is_already_in_place_is_used() {
    all_succeed(&Folder::with(&[("cluster.yaml", CLUSTER)]), &["init --cluster cluster.yaml", "test"]);
}

#[test]
fn with_the_facts_beside_it_the_starter_takes_what_slurm_would() {
    let facts = "partitions: {a: {Default: true, MaxTime: 60, DefaultTime: 5}, b: {MaxTime: 600}}";
    let folder = Folder::with(&[("facts.yaml", facts)]);
    all_succeed(
        &folder,
        &["init --cluster facts.yaml", "explain -- sbatch", "explain -- sbatch -p a,b -t 10", "prove"],
    );
    let status = |facts: &str| folder.jobweir(&format!("explain {facts} -- sbatch -t 61")).status;
    assert_eq!([status(""), status("--cluster /dev/null")], [1, 0]);
}

#[test]
fn nothing_is_written_if_anything_would_be_overwritten() {
    for name in ["policy.yaml", "tests.yaml", "policy.schema.json", "cluster.yaml"] {
        let folder = Folder::with(&[(name, "mine"), ("snapshot.yaml", CLUSTER)]);
        let ran = folder.jobweir("init --cluster snapshot.yaml");
        assert!(ran.status == 2 && ran.stderr.contains(&format!("{name}` already exists")), "{ran:?}");
        assert_eq!((&*read(&folder, name), fs::read_dir(folder.path()).unwrap().count()), ("mine", 2));
    }
}
