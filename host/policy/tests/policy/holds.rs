//! The owner cannot release a job that the policy holds.

use jobweir_policy::Field;

use crate::site::{Queued, job, policy};
use crate::updates::check_chains;

const REVIEW: &str = "
preprocess:
  - {Label: review, MatchingCriteria: {MinNodes: 100}, Apply: {ExecutionHold: true, Warn: write to the helpdesk}}";

#[test]
fn no_sequence_of_the_owners_releases_it() {
    check_chains(
        REVIEW,
        &[
            (["Nodes=100; Hold=false"], "refused"),
            (["Nodes=100 Hold=true; Hold=false"], "refused"),
            (["Nodes=100; Hold=true; Hold=false"], "refused"),
            (["Nodes=100; Name=x; Hold=false Name=y"], "refused"),
            (["Nodes=100; Hold=false Nodes=2"], "refused"),
            (["Nodes=100; Nodes=2; Nodes=100; Hold=false"], "refused"),
            (["Nodes=100; forget; Hold=false"], "refused"),
        ],
    );
}

#[test]
fn the_owner_may_release_it_once_the_reason_has_gone() {
    check_chains(REVIEW, &[(["Nodes=100; Nodes=2; Hold=false"], ""), (["Hold=true; Hold=false"], "")]);
}

#[test]
fn the_owner_is_told_whom_to_ask() {
    let policy = policy(REVIEW);
    let message = Queued::submit(&policy, "Nodes=100").update("Hold=false").messages.concat();
    for part in ["review", "write to the helpdesk", "operator"] {
        assert!(message.contains(part), "{message}");
    }
}

#[test]
fn a_job_that_grows_into_the_rule_is_held() {
    check_chains(REVIEW, &[(["; Nodes=100"], "Hold=true"), (["; Nodes=100; Hold=false"], "refused")]);
}

#[test]
fn an_approval_covers_the_job_at_that_size_or_less() {
    check_chains(
        REVIEW,
        &[
            (["Nodes=200; root: Hold=false; Nodes=150"], ""),
            (["Nodes=200; root: Hold=false; Hold=true; Hold=false"], ""),
            (["Nodes=200; root: Hold=false; Nodes=201"], "Hold=true"),
            (["Nodes=200; root: Hold=false; Hold=true; Nodes=201; Hold=false"], "refused"),
        ],
    );
}

#[test]
fn an_operator_releases_it() {
    let policy = policy(REVIEW);
    let mut queued = Queued::submit(&policy, "Nodes=100");
    assert!(queued.update_as("operator", job("Hold=false")).is_accepted());
    assert_eq!(queued.record.job.get(Field::Hold), None);
}

#[test]
fn a_hold_for_an_outage_ends_with_the_outage() {
    let [down, up] = ["hold", "no"].map(|how| policy(&format!("licenses: {{fs: {{Down: {how}}}}}")));
    let mut queued = Queued::submit(&down, "Licenses=fs");
    assert_eq!(queued.writes("Hold=false"), "refused");
    queued.policy = &up;
    assert_eq!(queued.writes("Hold=false"), "");
}
