//! The note in AdminComment: its text, and its recall when Slurm refuses an update.

use jobweir_policy::{Field, Note, Record, decide};

use crate::site::{Queued, job, policy, rule, submission};
use crate::updates::QUEUES;

/// As version 1 wrote it for a job that grew from 50 to 100 nodes. Jobs outlive upgrades, so never edit it.
const VERSION_1: &str = r#"billed {"jobweir":{"v":1,"queue":"large",
    "asked":{"Memory":"all","Nodes":100,"Qos":"regular","Requeue":false},
    "wrote":{"Gres":"nic:1","Qos":"regular_0","Reservation":"big","Comment":null},
    "before":{"Nodes":[50,50,50],"Qos":["regular_1","regular","regular_1"],"Reservation":[null,null,null]},
    "seen":{"ScriptRegexMatch: x":true}}}"#;

#[test]
fn a_note_of_version_1_always_reads() {
    let (site, note) = Note::split(VERSION_1);
    let note = note.unwrap();
    assert_eq!((site.as_str(), note.queue()), ("billed", Some("large")));
    assert_eq!(*note.asked(), job("Memory=all Nodes=100 Qos=regular Requeue=false"));

    let policy = policy(QUEUES);
    for (recorded, expected) in [
        ("Qos=regular_0 Nodes=100 Reservation=big", "Qos=regular_1 Reservation="),
        ("Qos=regular_1 Nodes=50", ""),
    ] {
        let fields = job(&format!("{recorded} Gres=nic:1")).with(Field::AdminComment, VERSION_1);
        let mut queued =
            Queued { policy: &policy, input: submission(""), record: Record::new(fields, false) };
        assert_eq!(queued.writes("Nodes=2"), expected);
    }
}

#[test]
fn a_note_is_written_as_version_1() {
    let note = decide(&policy(QUEUES), &submission("Qos=regular Nodes=2 Name=long")).note.unwrap();
    let written = r#"{"v":1,"queue":"regular","asked":{"Nodes":2,"Qos":"regular"},"wrote":{"Gres":"nic:1","Qos":"regular_1"}}"#;
    assert_eq!(note.beside(""), format!(r#"{{"jobweir":{written}}}"#));
    assert_eq!(note.beside(r#"{"a":1}"#), format!(r#"{{"a":1,"jobweir":{written}}}"#));
}

#[test]
fn what_is_no_note_stays_the_sites_text() {
    for comment in ["", "text", r#"{"jobweir":"#, r#"{"jobweir":{"v":2}}"#, r#""jobweir":{"v":1}"#] {
        assert_eq!(Note::split(comment), (comment.to_owned(), None));
    }
    let (site, note) = Note::split(r#"{"jobweir":{"v":1,"later":1,"asked":{"Later":1}},"a":1}"#);
    assert_eq!((site.as_str(), note), (r#"{"a":1}"#, Some(Note::default())));
}

#[test]
fn a_users_text_cannot_pose_as_the_note() {
    let forged = r#"{"jobweir":{"v":1,"queue":"forged"}}"#;
    let policy = rule("Apply: {ExecutionAdminComment: '${Comment}', ExecutionComment: x}");
    let note = decide(&policy, &submission(&format!("Comment={forged}"))).note.unwrap();
    assert_eq!(Note::split(&note.beside(forged)), (forged.to_owned(), Some(note)));
}

#[test]
fn the_record_tells_how_much_of_an_update_slurm_made() {
    let policy = policy(QUEUES);
    let mut refused = Queued::submit(&policy, "Qos=debug Nodes=2");
    refused.update_in_part("Qos=regular", &[]);
    refused.update_in_part("Qos=regular Nodes=200", &[]);
    assert_eq!(refused.writes("Nodes=5"), "refused");

    let mut half = Queued::submit(&policy, "Qos=debug Nodes=2");
    half.update_in_part("Qos=regular Nodes=200", &[Field::Qos]);
    assert_eq!(half.writes("TimeLimit=10"), "Qos=regular_1");
}

#[test]
fn a_list_that_slurm_respells_is_still_the_policys_write() {
    let policy = rule("MatchingCriteria: {MaxNodes: 1}, Apply: {AddLicenses: b, AddPartition: gpu}");
    let mut queued = Queued::submit(&policy, "Licenses=a Partition=short");
    queued.record.job.set(Field::Licenses, "b:1,a:1");
    queued.record.job.set(Field::Partition, "gpu,short");
    assert_eq!(queued.writes("Nodes=2"), "Licenses=a Partition=short");
}

#[test]
fn what_version_1_saw_in_a_script_still_counts() {
    let policy = rule("MatchingCriteria: {ScriptRegexMatch: x}, Requirements: {RequireMaxNodes: 100}");
    let fields =
        job("Qos=regular_0 Nodes=100 Reservation=big Gres=nic:1").with(Field::AdminComment, VERSION_1);
    let mut queued = Queued { policy: &policy, input: submission(""), record: Record::new(fields, false) };
    assert_eq!(queued.writes("Nodes=101"), "refused");
}

#[test]
fn what_was_seen_survives_another_spelling_of_the_policy() {
    let [first, second] = ["ScriptRegexMatch: small", "MinNodes: 1, ScriptRegexMatch:   \"small\""]
        .map(|test| rule(&format!("MatchingCriteria: {{{test}}}, Requirements: {{RequireMaxNodes: 4}}")));
    let mut queued = Queued::submit(&first, "Script=small");
    queued.policy = &second;
    assert_eq!(queued.writes("Nodes=5"), "refused");
}

#[test]
fn text_from_a_script_is_in_the_comment_only_sealed() {
    let policy = rule(
        "MatchingCriteria: {ScriptRegexMatch: 'key=(%w+)'}, Requirements: {RequireAccount: [m1, '${1}']}",
    );
    let note = decide(&policy, &submission("Script=key=secret")).note.unwrap();
    assert!(!note.beside("").contains("secret"));
    let sealed = note.sealed(|_| Some("scrambled".to_owned())).unwrap().beside("");
    assert!(sealed.contains("scrambled") && !sealed.contains("secret"), "{sealed}");
}

#[test]
fn a_value_that_slurm_refused_leaves_the_note() {
    let policy = policy(QUEUES);
    let mut queued = Queued::submit(&policy, "Qos=regular Nodes=2");
    queued.update_in_part("Nodes=50", &[]);
    assert_eq!(queued.update("TimeLimit=10").note.unwrap().asked().number(Field::Nodes), Some(2));
}

/// Pending jobs have these keys in their notes, so never edit them.
#[test]
fn the_keys_of_captured_tests_never_change() {
    for (test, key) in [
        ("ScriptRegexMatch: small", "88a2b19731db"),
        ("ScriptGlob: ['sm*', 'big*']", "b9f898592c53"),
        ("ScriptSpecified: true", "e6517b150d17"),
    ] {
        let policy = rule(&format!("MatchingCriteria: {{{test}}}, Requirements: {{RequireMaxNodes: 4}}"));
        let comment = decide(&policy, &submission("Script=small")).note.unwrap().beside("");
        assert!(comment.contains(&format!(r#""{key}":true"#)), "{test}: {comment}");
    }
}

#[test]
fn the_keys_of_release_0_1_are_still_found() {
    let policy = rule("MatchingCriteria: {ScriptGlob: [b, \"a\"]}, Requirements: {RequireMaxNodes: 4}");
    let comment = r#"{"jobweir":{"v":1,"asked":{"Nodes":2},"seen":{"ScriptGlob: [b, a]":true}}}"#;
    let record = Record::new(job("Nodes=2").with(Field::AdminComment, comment), false);
    assert_eq!(Queued { policy: &policy, input: submission(""), record }.writes("Nodes=5"), "refused");
}
