//! The fields for burst buffers are in the model, and a witness can type them.

use std::sync::Arc;

use jobweir_policy::Policy;

use crate::audit::{Answers, NO_HURRY};
use crate::history::{Sight, Sights, Site};

/// Whether some job shows the sight. Every answer is decided, and every witness is played on the evaluator.
fn is_possible(policy: &str, sight: Sight) -> bool {
    let site = Site { policy: Policy::from_yaml(policy).unwrap(), other: None, facts: Arc::default() };
    let answers = Answers::all(&site, NO_HURRY);
    assert_eq!([answers.unknown(), answers.faults(&site, &Sights::new())].concat(), [""; 0], "{policy}");
    answers.has_witness(sight)
}

#[test]
fn a_rule_is_reachable_if_some_directives_give_its_fields() {
    for (criteria, expected) in [
        ("BurstBuffer: true, BufferPool: None, StagesIn: false", true),
        ("MinJobBufferCapacity: 3T, BufferPool: fast, StagesOut: true, Interactive: true", true),
        ("PersistentBufferCapacity: 5G, UsesPersistentBuffer: true, DestroysPersistentBuffer: true", true),
        ("BufferPool: fast, AnyOf: [{BufferPool: slow}]", true),
        ("BufferSwap: 2, BufferCapacity: 6G, JobBufferCapacity: None, PersistentBufferCapacity: None", true),
        ("BurstBuffer: false, StagesIn: true", false),
        ("BufferPool: fast, BufferCapacity: None", false),
        ("MinJobBufferCapacity: 2T, MaxBufferCapacity: 1T", false),
    ] {
        let policy = format!("preprocess: [{{MatchingCriteria: {{{criteria}}}, Apply: {{Warn: seen}}}}]");
        assert_eq!(is_possible(&policy, Sight::Acts(0)), expected, "{criteria}");
    }
}

#[test]
fn a_quota_on_a_part_does_not_bound_the_whole() {
    for (requirement, expected) in [
        ("RequireMaxNodes: 9", true),
        ("RequireMaxJobBufferCapacity: 1T", true),
        ("RequireMaxBufferCapacity: 1T", false),
    ] {
        let policy = format!(
            "preprocess: [{{Requirements: {{{requirement}}}}}]\n\
             invariants: [{{Label: i, Requirements: {{RequireMaxBufferCapacity: 1T}}}}]"
        );
        assert_eq!(is_possible(&policy, Sight::Breach(0)), expected, "{requirement}");
    }
}
