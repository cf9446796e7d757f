//! `Except`, in each verb.

use crate::product::Folder;

const POLICY: &str = "
settings: {TimeZone: UTC}
preprocess:
  - Label: size
    Requirements: {RequireMaxNodes: 4}
    Apply: {CapTimeLimit: 1h}
    Except:
      - {MatchingCriteria: {User: alice}, Until: 2100-01-15, Reason: a scaling study}
      - {MatchingCriteria: {User: bob}, Until: 2020-01-15}
  - {Label: closed, MatchingCriteria: {Name: closed}, Apply: {Reject: closed}, Except: {File: except.yaml}}
invariants:
  - {Label: small, Requirements: {RequireMaxNodes: 4}}
  - {Label: short, Requirements: {RequireMaxTimeLimit: 1h}}
";

fn site() -> Folder {
    Folder::with(&[("policy.yaml", POLICY), ("except.yaml", "- MatchingCriteria: {User: carol}\n")])
}

#[test]
fn it_lifts_refusals_for_those_jobs_until_then_and_leaves_the_actions() {
    for (options, line, status, words) in [
        ("--user alice --now '2100-01-14 23:59'", "-N 9", 0, "a scaling study"),
        ("--user alice", "-N 9 -t 90", 0, "-> 1:00:00"),
        ("--user alice --now 2100-01-15", "-N 9", 1, "at most 4 nodes"),
        ("--user bob", "-N 9", 1, "at most 4 nodes"),
        ("--user alice", "-J closed", 1, "closed"),
        ("--user carol", "-J closed", 0, "the exception to rule `closed`"),
    ] {
        let ran = site().jobweir(&format!("explain {options} -- sbatch {line}"));
        assert!(ran.status == status && ran.stdout.contains(words), "{options} {line}: {ran:?}");
    }
}

#[test]
fn check_warns_of_the_one_that_has_expired_and_of_nothing_else() {
    let ran = site().jobweir("check");
    assert!(ran.stdout.contains("0 errors, 1 warning"), "{ran:?}");
    assert!(
        ran.stderr.contains("this exception has expired") && ran.stderr.contains("policy.yaml:9"),
        "{ran:?}"
    );
}

#[test]
fn prove_tells_which_invariant_an_exception_opens() {
    let results = site().jobweir("prove --property invariant --format json").json()["results"].take();
    let [opening] = &results[0]["opened_by"].as_array().unwrap()[..] else { panic!("{results}") };
    assert!(opening["exception"].as_str().unwrap().ends_with("a scaling study"));
    assert_eq!(opening["witness"]["user"], "alice");
    assert!(results[1]["outcome"] == "proved" && results[1]["opened_by"].is_null(), "{results}");
}

#[test]
fn a_way_round_that_needs_no_exception_is_still_found() {
    let folder = site();
    folder.write(
        "policy.yaml",
        POLICY.replace("{RequireMaxNodes: 4}\n    Apply", "{RequireMaxNodes: 5}\n    Apply"),
    );
    assert_eq!(folder.jobweir("prove --property invariant").status, 1);
}

#[test]
fn replay_goes_by_the_time_of_each_submission() {
    let folder = site();
    folder.write(
        "jobs.psv",
        "JobID|JobName|User|NNodes|Submit\n1|a|bob|9|2020-01-14T09:00:00\n2|a|bob|9|2020-01-15T09:00:00\n",
    );
    let report = folder.jobweir("replay --format json jobs.psv").json();
    assert_eq!([&report["accepted"], &report["rejected"]], [1, 1], "{report}");
}
