//! The prover knows the refusals and the writes that follow from a policy's own.

use std::sync::Arc;

use jobweir_policy::Policy;

use crate::audit::{Answers, NO_HURRY};
use crate::history::{Sight, Sights, Site};

/// Whether some job shows the sight. Every answer is decided, and every witness is played on the evaluator.
fn is_possible(policy: &str, other: Option<&str>, sight: Sight) -> bool {
    let load =
        |text: &str| Policy::from_yaml(&format!("architectures: {{knl: {{}}, hsw: {{}}}}\n{text}")).unwrap();
    let site = Site { policy: load(policy), other: other.map(load), facts: Arc::default() };
    let answers = Answers::all(&site, NO_HURRY);
    assert_eq!([answers.unknown(), answers.faults(&site, &Sights::new())].concat(), [""; 0], "{policy}");
    answers.has_witness(sight)
}

#[test]
fn an_invariant_sees_what_follows_from_a_rule() {
    for (rule, invariant, is_broken) in [
        (
            "Apply: {CapTimeLimit: 30}",
            "MatchingCriteria: {MinAskedTimeLimit: 31}, Requirements: {RequireMaxTimeMin: 30}",
            false,
        ),
        ("Apply: {ExecutionArch: hsw}", "Requirements: {RequireNot: {Prefer: knl}}", false),
        ("Apply: {DefaultArch: hsw}", "Requirements: {RequireNot: {Prefer: knl}}", true),
        ("Apply: {AddFeatures: ssd}", "Requirements: {RequirePrefer: [ssd, None]}", false),
        ("Apply: {RemoveLicenses: x}", "Requirements: {RequireNot: {Licenses: x}}", false),
        ("Requirements: {'RequireMaxLicenses[x]': 4}", "Requirements: {'RequireMaxLicenses[x]': 4}", false),
        (
            "MatchingCriteria: {Licenses: x}, Requirements: {RequireQos: a}",
            "Requirements: {RequireHolds: 'GresPerTask[\"license/x\"] == 0'}",
            true,
        ),
    ] {
        let policy = format!("preprocess: [{{{rule}}}]\ninvariants: [{{Label: i, {invariant}}}]");
        assert_eq!(is_possible(&policy, None, Sight::Breach(0)), is_broken, "{policy}");
    }
}

#[test]
fn diff_finds_the_jobs_that_only_a_refusal_over_licences_tells_apart() {
    let adds = "preprocess: [{Apply: {AddLicenses: x}}]";
    for (policy, other) in [
        ("preprocess: [{MatchingCriteria: {LicensesGlob: 'x*'}, Apply: {Warn: seen}}]", "preprocess: []"),
        ("preprocess: [{Apply: {AddLicenses: x}, Enforce: warn}]", adds),
    ] {
        assert!(is_possible(policy, Some(other), Sight::Difference), "{policy}");
    }
    assert!(!is_possible(adds, Some(adds), Sight::Difference));
}
