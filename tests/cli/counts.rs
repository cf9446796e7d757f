//! Counts in `explain`, `prove` and `replay`.

use std::fs;

use serde_json::json;

use crate::product::Folder;

const POLICY: &str = "
counts:
  gpu: {Per: Account, Of: {MinGpus: 1}}
preprocess:
  - {Label: few, MatchingCriteria: {MinGpus: 1}, Requirements: {'RequireMaxCount[gpu]': 2}}
invariants:
  - {Label: two, MatchingCriteria: {MinGpus: 1}, Requirements: {'RequireMaxCount[gpu]': 2}}
  - {Label: one, MatchingCriteria: {MinGpus: 1}, Requirements: {'RequireMaxCount[gpu]': 1}}
";

#[test]
fn explain_adds_this_job_to_the_figure_that_it_is_given() {
    let folder = Folder::with(&[("policy.yaml", POLICY)]);
    for (line, status) in [
        ("--count gpu=1 -- sbatch -G 1", 0),
        ("--count gpu=2 -- sbatch -G 1", 1),
        ("--count gpu=2 -- sbatch", 0),
        ("-- sbatch -G 1 -a 1-3", 1),
        ("-- sbatch -G 1 : -G 1 : -G 1", 1),
        ("--count gpu=2 --update Gres=gpu:1 -- sbatch", 1),
        ("--count 'gpu[m1]=2' -- sbatch -G 1 -A m1", 1),
        ("--count 'gpu[m1]=2' -- sbatch -G 1 -A m2", 0),
        ("--count cpu=1 -- sbatch", 2),
    ] {
        let ran = folder.jobweir(&format!("explain {line}"));
        assert_eq!(ran.status, status, "{line}: {ran:?}");
    }
}

#[test]
fn a_proof_covers_every_figure() {
    let ran = Folder::with(&[("policy.yaml", POLICY)]).jobweir("prove --property invariant --format json");
    let results = &ran.json()["results"];
    assert_eq!([&results[0]["outcome"], &results[1]["outcome"]], ["proved", "refuted"], "{results}");
}

#[test]
fn diff_gives_the_figure_at_which_two_policies_part() {
    let [old, new] = [3000, 3001].map(|limit| {
        format!("counts: {{all: {{Per: User}}}}\npreprocess: [{{Requirements: {{'RequireMaxCount[all]': {limit}, RequireArray: None}}}}]")
    });
    let ran = Folder::with(&[("old.yaml", &old), ("new.yaml", &new)]).jobweir("diff old.yaml new.yaml");
    assert!(ran.status == 1 && ran.stdout.contains("with 3000 in all"), "{ran:?}");
}

#[test]
fn diff_does_not_take_counts_of_other_jobs_for_the_same() {
    for (from, to) in [("Per: Account", "Per: User"), ("Of: {MinGpus: 1}", "Of: {MinGpus: 1}, Within: 1h")] {
        let ran = Folder::with(&[("old.yaml", POLICY), ("new.yaml", &POLICY.replace(from, to))])
            .jobweir("diff old.yaml new.yaml");
        assert!([1, 3].contains(&ran.status), "{to}: {ran:?}");
    }
}

#[test]
fn a_job_in_a_full_count_cannot_move_into_another() {
    let tests = "tests:
  - Submit: sbatch -A m1
    Counts: {gpu: 2}
    Updates:
      - {Update: Gres=gpu:2, Actor: root}
      - {Update: Gres=gpu:1}
      - {Update: Account=m2, Expect: {RefusedBy: few}}";
    let policy = format!("exempt: {{Actor: root}}{POLICY}");
    let ran = Folder::with(&[("policy.yaml", &policy), ("tests.yaml", tests)]).jobweir("test");
    assert_eq!(ran.status, 0, "{ran:?}");
}

#[test]
fn the_users_page_says_what_is_counted() {
    let ran = Folder::with(&[("policy.yaml", POLICY)]).jobweir("docs");
    assert!(ran.stdout.contains("at most 2 unfinished") && ran.stdout.contains("per account"), "{ran:?}");
}

#[test]
fn replay_counts_the_jobs_that_the_history_had_at_the_time() {
    let history = "JobID|User|Account|ReqTRES|Submit|Start|End\n\
        1|alice|m1|gres/gpu=1|2027-01-01T09:00:00|2027-01-01T09:00:00|2027-01-01T12:00:00\n\
        2|bob|m1|gres/gpu=1|2027-01-01T09:00:10|2027-01-01T09:30:00|2027-01-01T10:00:00\n\
        3|bob|m2|gres/gpu=1|2027-01-01T09:00:20|2027-01-01T09:30:00|2027-01-01T10:00:00\n\
        4|bob|m1|gres/gpu=1|2027-01-01T09:40:00|2027-01-01T09:40:00|2027-01-01T09:50:00\n\
        5|bob|m1|gres/gpu=1|2027-01-01T11:00:00|Unknown|Unknown\n";
    let rate = "counts: {recent: {Per: User, Within: 1m}}\npreprocess: [{Requirements: {'RequireMaxCount[recent]': 1}}]";
    for (policy, refused) in [(POLICY, "4"), (rate, "3")] {
        let folder = Folder::with(&[("policy.yaml", policy), ("old.yaml", "{}"), ("jobs.psv", history)]);
        let ran = folder.jobweir("replay --against old.yaml --csv out.csv --format json jobs.psv");
        assert_eq!(ran.json()["jobs"], json!(5));
        let rows = fs::read_to_string(folder.path().join("out.csv")).unwrap();
        assert!(rows.lines().count() == 2 && rows.contains(&format!(",\"{refused}\",")), "{rows}");
    }
}

#[test]
fn a_mistake_in_a_count_is_named() {
    for (count, read, words) in [
        ("{Per: Usr}", "n", "did you mean `User`?"),
        ("{State: pending, Within: 1m}", "n", "not both"),
        ("{Within: 90d}", "n", "from 1s to 31d"),
        ("{Of: {Weekday: monday}}", "n", "only a job and its owner"),
        ("{Per: User}", "m", "unknown count `m`"),
    ] {
        let policy = format!(
            "counts: {{n: {count}}}\npreprocess: [{{Requirements: {{'RequireMaxCount[{read}]': 1}}}}]"
        );
        let ran = Folder::with(&[("policy.yaml", &policy)]).jobweir("check");
        assert!(ran.status == 1 && ran.stderr.contains(words), "{count}: {ran:?}");
    }
}
