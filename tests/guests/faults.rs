//! A guest that goes wrong refuses one job, and harms nothing else.

use std::sync::Barrier;
use std::thread;

use jobweir_engine::{Decision, Field};

use super::site::{Site, named};

/// What slurmctld gives its threads.
const THREAD_STACK: usize = 1 << 20;

/// How the probe goes wrong for a job of each name, and what the user is then told.
const FAULTS: [(&str, &str); 11] = [
    ("loop", "ran out of fuel"),
    ("loop-on-host", "ran out of fuel"),
    ("loop-on-memory", "ran out of fuel"),
    ("recurse", "ran out of stack"),
    ("recurse-in-memory", "ran out of stack, or reached outside its memory"),
    ("hoard", "ran out of memory (the limit is 64 MiB)"),
    ("panic", "the probe was told to panic"),
    ("overflow", "attempt to add with overflow"),
    ("peek", "read `Comment`, which it did not declare"),
    ("inherit", "called an inherited behaviour that this key does not have"),
    ("flood", "too much data is being copied"),
];

const REQUIREMENT: &str = "preprocess: [{Label: r, Requirements: {RequireMischief: '${Name}'}}]";
const ACTION: &str = "preprocess: [{Label: r, Apply: {ExecutionWckey: early, DoMischief: '${Name}'}}]";
/// In these two, a failure must not let the job drop to the lower queue.
const CRITERION: &str =
    "queues: {a: {MatchingCriteria: {Mischief: '${Name}'}, EvaluationPriority: 1}, b: {}}";
const FIELD: &str = "queues: {a: {MatchingCriteria: {Misbehaves: true}, EvaluationPriority: 1}, b: {}}";

#[track_caller]
fn assert_fault(decision: &Decision, words: &str) {
    assert!(decision.refusal.as_ref().is_some_and(|refusal| refusal.is_fault), "{words}: {decision:?}");
    assert!(decision.writes.is_empty(), "{decision:?}");
    let message = decision.messages.join("\n");
    assert!(message.contains("`probe`") && message.contains(words), "{words}: {message}");
}

fn controller_thread() -> thread::Builder {
    thread::Builder::new().stack_size(THREAD_STACK)
}

#[test]
#[ignore = "needs the wasm32 target"]
fn each_fault_in_each_kind_of_call_refuses_that_job_and_the_next_is_served() {
    for policy in [REQUIREMENT, ACTION, CRITERION, FIELD] {
        let site = Site::new("", policy);
        let jobs = move || {
            for (name, words) in FAULTS {
                assert_fault(&site.submit(named(name)), words);
                assert!(site.submit(named("harmless")).is_accepted(), "after {name} under {policy}");
            }
        };
        controller_thread().spawn(jobs).unwrap().join().unwrap();
    }
}

#[test]
#[ignore = "needs the wasm32 target"]
fn a_write_that_is_undeclared_or_unfit_refuses_the_job_and_names_the_field() {
    let site = Site::new("", ACTION);
    for (name, field) in [("poke", "`Qos`"), ("wrong-kind", "`TimeLimit`"), ("out-of-range", "`TimeLimit`")] {
        assert_fault(&site.submit(named(name)), field);
        assert!(site.submit(named("harmless")).is_accepted());
    }
}

#[test]
#[ignore = "needs the wasm32 target"]
fn as_many_threads_as_slurmctld_has_are_all_served_beside_failing_ones() {
    const THREADS: usize = 256;
    let (site, start) = (Site::new("", REQUIREMENT), Barrier::new(THREADS));
    thread::scope(|scope| {
        for (name, words) in FAULTS.iter().cycle().take(THREADS) {
            let jobs = || {
                start.wait();
                assert_fault(&site.submit(named(name)), words);
                assert!(site.submit(named("harmless")).is_accepted());
            };
            controller_thread().spawn_scoped(scope, jobs).unwrap();
        }
    });
}

#[test]
#[ignore = "needs the wasm32 target"]
fn a_guests_message_is_one_short_line_without_control_characters() {
    let decision = Site::new("", REQUIREMENT).submit(named("rant"));
    assert_fault(&decision, " [2J ééé");
    let message = decision.messages.concat();
    assert!(message.len() < 1300 && message.contains("é...") && !message.contains('\u{1b}'), "{message}");
}

#[test]
#[ignore = "needs the wasm32 target"]
fn a_guests_log_is_bounded_and_cannot_forge_lines() {
    let decision = Site::new("", REQUIREMENT).submit(named("chatter"));
    assert!(decision.is_accepted());
    assert_eq!(decision.log.len(), 33);
    assert!(decision.log[0].contains("probe") && decision.log[0].ends_with("line  0"), "{:?}", decision.log);
    assert!(decision.log[32].ends_with("(lines after the first 32 are left out)"), "{:?}", decision.log);
}

#[test]
#[ignore = "needs the wasm32 target"]
fn a_guests_warnings_are_bounded_for_the_whole_job() {
    let rules = ["a", "b", "c"].map(|label| format!("{{Label: {label}, Apply: {{DoMischief: nag}}}}"));
    let messages = Site::new("", &format!("preprocess: [{}]", rules.join(", "))).submit(named("a")).messages;
    assert_eq!(messages[31..], ["b 11", "(lines after the first 32 are left out)"]);
}

#[test]
#[ignore = "needs the wasm32 target"]
fn a_hook_declares_a_bounded_number_of_fields() {
    Site::new("Settings: {Reads: 500}", "");
    let mistakes = Site::mistakes("Settings: {Reads: 501}", "");
    assert!(mistakes.contains("more than 500 reads and writes for `Nosy`"), "{mistakes}");
}

#[test]
#[ignore = "needs the wasm32 target"]
fn nothing_passes_from_one_job_to_the_next() {
    let site = Site::new("", "preprocess: [{Label: r, Apply: {ExecutionComment: '${CallsSoFar}'}}]");
    for _ in 0..3 {
        assert_eq!(site.submit(named("a")).job.text(Field::Comment).unwrap(), "0");
    }
}

#[test]
fn running_out_of_fuel_says_where_and_what_to_do() {
    let message = Site::new("", REQUIREMENT).submit(named("loop")).messages.concat();
    assert!(message.contains("in `RequireMischief`: ran out of fuel; look for an endless loop"), "{message}");
}
