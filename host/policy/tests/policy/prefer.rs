//! A write to the features holds under `--prefer` too.

use jobweir_policy::decide;

use crate::site::{Queued, check, check_rules, outcome, policy, rule, submission};

#[test]
fn an_edit_of_the_features_is_made_in_the_preference_too() {
    check_rules(&[
        ("Apply: {AddFeatures: ssd}", "Features=a Prefer=b|c", "Features=a&ssd Prefer=(b|c)&ssd"),
        ("Apply: {AddFeatures: ssd}", "Features=ssd Prefer=b", "Prefer=b&ssd"),
        ("Apply: {AddFeatures: ssd}", "", "Features=ssd"),
        ("Apply: {AddFeatures: haswell}", "Prefer=knl", "Features=haswell Prefer="),
        ("Apply: {RemoveFeatures: big}", "Prefer=big&ssd", "Prefer=ssd"),
        ("Apply: {RemoveFeatures: big}", "Features=big Prefer=big", "Features= Prefer="),
        ("Apply: {ExecutionFeatures: ssd}", "Features=ssd Prefer=big", "Prefer="),
        ("Apply: {ExecutionFeatures: None}", "Prefer=big", "Prefer="),
        ("Apply: {DefaultFeatures: ssd}", "Prefer=big", "Features=ssd Prefer=big&ssd"),
        ("Apply: {DefaultFeatures: ssd}", "Features=a Prefer=big", ""),
    ]);
}

#[test]
fn so_is_one_of_the_architecture() {
    check_rules(&[
        ("Apply: {ExecutionArch: haswell}", "Prefer=knl&flat", "Features=haswell Prefer="),
        ("Apply: {ExecutionArch: haswell}", "Features=haswell Prefer=knl|big", "Prefer="),
        ("Apply: {ExecutionArch: haswell}", "Features=haswell Prefer=big", "Prefer=big&haswell"),
        ("Apply: {ExecutionArch: '${Name}'}", "Name=knl Features=knl Prefer=haswell", "Prefer="),
        ("Apply: {ExecutionArch: '${Name}'}", "Name=knl Features=knl Prefer=knl&big", ""),
        ("Apply: {ExecutionArch: None}", "Prefer=knl&big", "Prefer=big"),
        ("Apply: {DefaultArch: haswell}", "Prefer=big", "Features=haswell Prefer=big&haswell"),
        ("Apply: {DefaultArch: haswell}", "Prefer=knl", "Features=haswell"),
    ]);
}

#[test]
fn a_preference_gets_the_default_modes_that_it_leaves_open() {
    let groups = "{NUMA: {Default: quad, Others: a2a}, MCDRAM: {Default: cache, Others: flat}}";
    let policy = policy(&format!("modes: {{knl: {{Groups: {groups}}}}}"));
    let cases = [
        (["Features=knl Prefer=knl&flat"], "Features=knl&quad&cache Prefer=knl&flat&quad"),
        (["Features=knl Prefer=haswell"], "Features=knl&quad&cache Prefer="),
    ];
    check(&cases, |[job]| outcome(&decide(&policy, &submission(job))));
}

#[test]
fn an_update_cannot_add_a_preference_that_undoes_a_write() {
    let policy = rule("Apply: {ExecutionArch: haswell}");
    let mut job = Queued::submit(&policy, "");
    assert_eq!(job.writes("Prefer=knl"), "Prefer=");
    assert_eq!(job.writes("Prefer=big"), "Prefer=big&haswell");
}
