//! Failures that refuse no job: under `Enforce: warn`, and with `OnFailure: skip`.

use jobweir_engine::Field;

use super::site::{Site, folder, named};

#[test]
fn on_trial_a_failure_only_warns() {
    for rule in [
        "Requirements: {RequireMischief: '${Name}'}",
        "Apply: {DoMischief: '${Name}'}",
        "MatchingCriteria: {Mischief: '${Name}'}, Apply: {ExecutionComment: x}",
        "MatchingCriteria: {Misbehaves: true}, Apply: {ExecutionComment: x}",
    ] {
        let decision =
            Site::new("", &format!("preprocess: [{{Enforce: warn, {rule}}}]")).submit(named("panic"));
        let message = decision.messages.concat();
        assert!(decision.is_accepted() && decision.writes.is_empty(), "{rule}: {decision:?}");
        assert!(
            message.starts_with("accepted for now") && message.contains("told to panic"),
            "{rule}: {message}"
        );
    }
}

#[test]
fn a_trial_excuses_no_other_rule_that_reads_the_same_field() {
    let rule = "MatchingCriteria: {Misbehaves: true}, Apply: {Reject: no}";
    let decision =
        Site::new("", &format!("preprocess: [{{Enforce: warn, {rule}}}, {{{rule}}}]")).submit(named("panic"));
    assert!(decision.refusal.unwrap().is_fault);
}

#[test]
fn one_failure_skips_no_other_call() {
    let policy = "preprocess:
  - {Enforce: warn, Requirements: {RequireMischief: panic}}
  - {Requirements: {RequireMischief: loop}}
  - {Apply: {ExecutionComment: '${CallsSoFar}'}}";
    let decision = Site::new("OnFailure: skip", policy).submit(named("a"));
    assert_eq!((decision.skipped.len(), decision.messages.len()), (2, 1), "{decision:?}");
    assert_eq!(decision.job.text(Field::Comment).unwrap(), "0");
}

#[test]
fn a_skipped_extension_has_nothing_to_say_and_the_other_rules_still_hold() {
    let policy = "preprocess:
  - {Requirements: {RequireMischief: '${Name}'}, Apply: {DoMischief: '${Name}', ExecutionComment: reached}}
  - {MatchingCriteria: {Mischief: '${Name}'}, Apply: {Reject: matched}}
  - {Requirements: {RequireMaxNodes: 2}}";
    let site = Site::new("OnFailure: skip", policy);
    let decision = site.submit(named("loop"));
    assert!(decision.is_accepted() && decision.messages.is_empty(), "{decision:?}");
    assert_eq!(decision.job.text(Field::Comment).unwrap(), "reached");
    assert!(decision.skipped.len() == 3 && decision.skipped[0].contains("ran out of fuel"));
    assert!(!site.submit(named("loop").with(Field::Nodes, 3)).refusal.unwrap().is_fault);

    let folder = folder("OnFailure: skip", policy);
    assert!(
        folder
            .jobweir("explain -- sbatch -J panic")
            .stdout
            .contains("goes on although extension `probe` failed")
    );
    folder.write("tests.yaml", "tests: [{Submit: sbatch -J panic}]");
    assert!(folder.jobweir("test").stdout.contains("warning: tests.yaml:1: extension `probe` failed"));
}

#[test]
fn nothing_is_proved_that_rests_on_an_extension_which_may_be_skipped() {
    let policy = "preprocess: [{Requirements: {RequireMisbehaves: false, RequireMaxNodes: 2}}]
invariants:
  - {Label: guest, Requirements: {RequireMisbehaves: false}}
  - {Label: size, Requirements: {RequireMaxNodes: 2}}";
    for (entry, is_proved) in [("", true), ("OnFailure: skip", false)] {
        let ran = folder(entry, policy).jobweir("prove --property invariant");
        assert_eq!(ran.stdout.contains("proved   invariant: guest"), is_proved, "{ran:?}");
        assert!(ran.stdout.contains("proved   invariant: size"), "{ran:?}");
    }
}
