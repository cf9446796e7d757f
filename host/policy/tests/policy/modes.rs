//! The `modes` section.

use jobweir_policy::{Policy, Release, decide};

use crate::site::{Queued, check, job, outcome, policy, submission};

const GROUPS: &str = "Groups: {NUMA: {Default: quad, Others: [a2a, snc2], Unsupported: snc4}, MCDRAM: {Default: cache, Others: flat}}";
const ROUTES: &str = "Partition: knl, RebootPartition: knl_reboot";

fn knl(keys: &str) -> Policy {
    policy(&format!("modes: {{knl: {{{GROUPS}, {keys}}}}}"))
}

/// Each case is the keys beside `Groups`, a job of alice's and the outcome.
#[track_caller]
fn check_modes(cases: &[([&str; 2], &str)]) {
    check(cases, |[keys, job]| outcome(&decide(&knl(keys), &submission(job))));
}

#[test]
fn a_job_gets_the_default_of_each_group_that_it_leaves_open() {
    check_modes(&[
        (["", "Features=knl"], "Features=knl&quad&cache"),
        (["", "Features=knl,flat"], "Features=knl,flat&quad"),
        (["", "Features=knl,"], "Features=knl&quad&cache"),
        (["", "Features=knl&flat&"], "Features=knl&flat&quad"),
        (["", "Features=a2a&knl&flat&flat"], ""),
        (["", "Features=(knl&a2a)&flatter"], "Features=(knl&a2a)&flatter&cache"),
        (["", "Features=haswell"], ""),
        (["", "Features=knl|haswell"], ""),
        (["", ""], ""),
    ]);
}

#[test]
fn a_refusal_names_its_cause() {
    let and = "node modes can only be joined by AND";
    let cases = [
        (["Features=knl&(flat|cache)"], and),
        (["Features=knl,quad|flat"], and),
        (["Features=knl&flat*2"], and),
        (["Features=(knl&flat)*2"], and),
        (["Features=knl&[quad]"], and),
        (["Features=knl*2"], and),
        (["Features=knl&[rack1|rack2]"], and),
        (["Features=knl Prefer=flat|cache"], and),
        (["Features=knl,snc2,quad"], "a node has one NUMA mode, but you asked for quad and snc2"),
        (["Features=knl Prefer=flat,cache"], "a node has one MCDRAM mode, but you asked for cache and flat"),
        (["Features=knl,snc4"], "knl nodes do not support the NUMA mode snc4"),
        (["Features=knl Prefer=snc4"], "knl nodes do not support the NUMA mode snc4"),
        (["Features=flat"], "--constraint names a mode of knl nodes, but the job does not ask for those"),
        (
            ["Features=haswell Prefer=knl,flat"],
            "--prefer names a mode of knl nodes, but the job does not ask for those",
        ),
    ];
    check(&cases, |[job]| {
        let decision = decide(&knl(""), &submission(job));
        decision.messages.iter().flat_map(|message| message.lines()).take(1).collect()
    });
}

#[test]
fn every_way_to_a_reboot_is_routed_and_limited() {
    let quiet = "Features=knl,quad,cache Prefer=quad Partition=gpu";
    check_modes(&[([ROUTES, quiet], "Partition=knl"), (["MayReboot: []", quiet], "")]);
    for job in [
        "Features=knl,quad,flat",
        "Features=knl,quad,cache Prefer=a2a",
        "Features=knl,quad,cache Reboot=true",
    ] {
        check_modes(&[
            ([ROUTES, job], "Partition=knl_reboot"),
            (["MayReboot: []", job], "refused"),
            (["MayReboot: {User: bob}", job], "refused"),
            (["MayReboot: [{User: bob}, {AccountAncestor: physics}]", job], ""),
            (["MayReboot: {User: {Table: staff}}", job], ""),
        ]);
    }
    check_modes(&[
        (["MayReboot: []", "Reboot=true"], "refused"),
        (["MayReboot: []", "Features=haswell Reboot=true"], ""),
        (["MayReboot: []", "Features=haswell Prefer=knl Reboot=true"], "refused"),
    ]);
}

#[test]
fn the_delay_and_sorting_are_defaults() {
    let keys = "DelayBoot: 48h, SortPages: true";
    check_modes(&[
        ([keys, "Features=knl,quad,cache"], "DelayBoot=2880 SortPages=true"),
        ([keys, "Features=knl,quad,cache DelayBoot=0 MemoryBinding=none"], ""),
        ([keys, "Features=knl,quad,cache DelayBoot=5 Interactive=true"], ""),
        ([keys, "Features=haswell"], ""),
        (["SortPages: false, DelayBoot: None", "Features=knl,quad,cache"], ""),
    ]);
    let mut input = submission("Features=knl,quad,cache");
    input.release = Release::new(25, 11);
    assert_eq!(outcome(&decide(&knl("SortPages: true"), &input)), "");
}

#[test]
fn an_update_is_held_to_the_same() {
    let policy = knl(&format!("{ROUTES}, SortPages: true, MayReboot: {{Account: m1}}"));
    let mut queued = Queued::submit(&policy, "Features=haswell");
    assert_eq!(queued.writes("Features=knl"), "Features=knl&quad&cache Partition=knl");
    assert_eq!(queued.writes("Features=knl,snc4"), "refused");
    assert_eq!(queued.writes("Prefer=flat"), "Partition=knl_reboot Prefer=flat&quad");
    assert_eq!(queued.writes("Account=m2"), "refused");
    let mut other = Queued::submit(&policy, "Features=knl Account=m2");
    assert!(!other.update_as("operator", job("Reboot=true")).is_accepted());
    assert!(other.update_as("operator", job("Reboot=false")).is_accepted());
    let mut rebooting = Queued::submit(&policy, "Features=knl Reboot=true");
    assert_eq!(rebooting.writes("Reboot=false"), "refused");
}

#[test]
fn only_the_note_tells_an_update_of_the_memory_binding() {
    let cases = [
        (["", "RecordSortPages: true"], "false"),
        (["", "RecordMemoryBinding: local"], "false"),
        (["", "SortPages: true, MemoryBinding: local"], "true"),
        (["exempt: {Name: early}", "SortPages: true"], "false"),
        (["exempt: {Name: early}", "MemoryBinding: local"], "false"),
    ];
    check(&cases, |[exempt, criteria]| {
        let policy = policy(&format!(
            "{exempt}\npreprocess: [{{MatchingCriteria: {{Name: late, {criteria}}}, Apply: {{ExecutionComment: seen}}}}]"
        ));
        let mut queued = Queued::submit(&policy, "Name=early MemoryBinding=local SortPages=true");
        (queued.writes("Name=late") == "Comment=seen").to_string()
    });
    let sorting = knl("SortPages: true");
    let mut sorted = Queued::submit(&sorting, "Features=knl");
    assert_eq!(sorted.writes("Features=knl,a2a,flat"), "");
    assert_eq!(sorted.writes("Features=haswell"), "");
}

#[test]
fn architectures_may_share_the_names_of_modes() {
    let both =
        policy(&format!("modes: {{knl: {{{GROUPS}}}, haswell: {{Groups: {{NUMA: {{Default: snc4}}}}}}}}"));
    let cases = [
        (["Features=haswell,snc4"], ""),
        (["Features=haswell"], "Features=haswell&snc4"),
        (["Features=haswell,flat"], "refused"),
        (["Features=knl,snc4"], "refused"),
        (["Features=snc4"], "refused"),
    ];
    check(&cases, |[job]| outcome(&decide(&both, &submission(job))));
}

#[test]
fn keys_and_lists_are_taken_as_people_type_them() {
    let typed =
        policy("modes: {knl: {groups: {M: {DEFAULT: cache, others: 'flat, split,'}}, rebootpartition: r}}");
    assert_eq!(outcome(&decide(&typed, &submission("Features=knl,split"))), "Partition=r");
}

#[test]
fn mistakes_are_reported() {
    let many = Vec::from_iter((0..200).map(|number| format!("m{number}"))).join(",");
    for (section, complaint) in [
        ("knm: {Groups: {M: {Default: a}}}", "unknown architecture `knm`"),
        ("knl: {}", "`knl` needs `Groups`"),
        ("knl: {Groups: {M: {Others: a}}}", "`M` needs one `Default`"),
        ("knl: {Groups: {M: {Default: [a, b]}}}", "`M` needs one `Default`"),
        ("knl: {Groups: {M: {Default: a}, N: {Default: b, Unsupported: a}}}", "`a` is listed twice"),
        ("knl: {Groups: {M: {Default: a, Others: b c}}}", "`b c` is not the name of one feature"),
        ("knl: {Groups: {M: {Default: a|b}}}", "`a|b` is not the name of one feature"),
        ("knl: {Groups: {M: {Default: knl}}}", "`knl` is an architecture"),
        ("knl: {Groups: {M: {Default: a, Other: b}}}", "unknown key `Other`"),
        ("knl: {Groups: {M: {Default: a}}, MayReboot: }", "criteria are missing"),
        ("knl: {Groups: {M: {Default: a}}, MayReboot: {Usr: a}}", "unknown key `Usr`"),
        ("knl: {Groups: {M: {Default: a}}, DelayBoot: soon}", "`soon`"),
        ("knl: {Groups: {M: {Default: a}}, SortPages: maybe}", "`maybe`"),
        (&format!("knl: {{Groups: {{M: {{Default: a, Others: '{many}'}}}}}}"), "more than 128 modes"),
    ] {
        let text = format!("architectures: {{knl: {{}}}}\nmodes: {{{section}}}");
        let mistakes =
            Policy::from_yaml(&text).err().map(|mistakes| mistakes.to_string()).unwrap_or_default();
        assert!(mistakes.contains(complaint), "{section}: {mistakes}");
    }
}
