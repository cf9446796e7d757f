//! Early refusals and the fields of standing are in the model as the evaluator has them.

use std::sync::Arc;

use jobweir_policy::{ClusterFacts, Policy};

use crate::audit::{Answers, NO_HURRY};
use crate::history::{Sight, Sights, Site};

const FACTS: &str = include_str!("../../../../site-policies/allocations/cluster.yaml");

/// An update is not refused early, and so could break any of the invariants.
const NO_UPDATES: &str = "preprocess: [{MatchingCriteria: {Event: update}, Apply: {Reject: sorry}}]";

/// Whether some job shows the sight. Every answer is decided, and every witness is played on the evaluator.
fn is_possible(policy: &str, other: Option<&str>, sight: Sight) -> bool {
    let site = Site {
        policy: Policy::from_yaml(policy).unwrap(),
        other: other.map(|text| Policy::from_yaml(text).unwrap()),
        facts: Arc::new(ClusterFacts::from_yaml("cluster.yaml", FACTS).unwrap()),
    };
    let answers = Answers::all(&site, NO_HURRY);
    assert_eq!([answers.unknown(), answers.faults(&site, &Sights::new())].concat(), [""; 0], "{policy}");
    answers.has_witness(sight)
}

#[test]
fn each_kind_of_refusal_upholds_an_invariant_and_makes_a_difference() {
    let job = "User: alice, Reservation: None, TimeMin: None, TimeLimitSpecified: true";
    for (kind, criteria, requirements) in [
        ("Qos", "Account: climate", "RequireQos: [normal, express, scavenger]"),
        ("Limits", "AskedQos: express, AskedPartition: None", "RequireMaxTimeLimit: 120"),
        (
            "Allocation",
            "Account: climate, AskedQos: None, AskedPartition: None",
            "RequireMaxTimeLimit: 60000",
        ),
    ] {
        let policy = |is_on| {
            format!(
                "{NO_UPDATES}\nsettings: {{RefuseEarly: {{{kind}: {is_on}}}}}\n\
                 invariants: [{{Label: i, MatchingCriteria: {{{job}, {criteria}}}, Requirements: {{{requirements}}}}}]"
            )
        };
        assert!(!is_possible(&policy(true), None, Sight::Breach(0)), "{kind}");
        assert!(is_possible(&policy(false), None, Sight::Breach(0)), "{kind}");
        assert!(is_possible(&policy(true), Some(NO_UPDATES), Sight::Difference), "{kind}");
    }
}

#[test]
fn no_update_counts_as_getting_round_one() {
    assert!(!is_possible("settings: {RefuseEarly: true}", None, Sight::Unsafe));
}

#[test]
fn the_fields_have_the_values_in_the_facts() {
    for (criteria, expected) in [
        ("CpuBalance: 5000", true),
        ("CpuBalance: 5001", false),
        ("MinFairShare: 0.25", true),
        ("MinFairShare: 0.26", false),
        ("ActorIsCoordinator: true, Account: genomes", true),
        ("ActorIsCoordinator: true, Account: root", false),
    ] {
        let policy = format!("preprocess: [{{MatchingCriteria: {{{criteria}}}, Apply: {{Warn: seen}}}}]");
        assert_eq!(is_possible(&policy, None, Sight::Acts(0)), expected, "{criteria}");
    }
}
