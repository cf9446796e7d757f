//! The WASI that guests get: enough for a language's runtime, the same everywhere, and no way out.

use jobweir_policy::Value;
use jobweir_policy::extension::{Answer, Call, Extension, Hook, Reading, Role};
use jobweir_sandbox::{Grants, Sandbox};

/// A component whose one field is the number that its instructions leave. They may call the WASI functions
/// below, and `$print`; the host's lists go to 1024.
const GUEST: &str = r#"(component
    (import "wasi:io/error@0.2.3" (instance $errors (export "error" (type (sub resource)))))
    (alias export $errors "error" (type $error))
    (import "wasi:io/streams@0.2.3" (instance $streams
        (export "error" (type $e (eq $error)))
        (export "output-stream" (type $stream (sub resource)))
        (type $failure' (variant (case "last-operation-failed" (own $e)) (case "closed")))
        (export "stream-error" (type $failure (eq $failure')))
        (export "[method]output-stream.blocking-write-and-flush"
            (func (param "self" (borrow $stream)) (param "contents" (list u8)) (result (result (error $failure)))))))
    (alias export $streams "output-stream" (type $stream))
    (import "wasi:cli/stdout@0.2.3" (instance $out
        (export "output-stream" (type $s (eq $stream))) (export "get-stdout" (func (result (own $s))))))
    (import "wasi:cli/stderr@0.2.3" (instance $err
        (export "output-stream" (type $s (eq $stream))) (export "get-stderr" (func (result (own $s))))))
    (import "wasi:cli/environment@0.2.0" (instance $environment
        (export "get-environment" (func (result (list (tuple string string)))))))
    (import "wasi:cli/exit@0.2.0" (instance $exit (export "exit" (func (param "status" (result))))))
    (import "wasi:clocks/wall-clock@0.2.9" (instance $clock
        (type $time' (record (field "seconds" u64) (field "nanoseconds" u32)))
        (export "datetime" (type $time (eq $time')))
        (export "now" (func (result $time)))))
    (import "wasi:clocks/monotonic-clock@0.2.0" (instance $timer
        (export "pollable" (type $p (sub resource)))
        (export "subscribe-duration" (func (param "when" u64) (result (own $p))))))
    (import "wasi:random/random@0.2.0" (instance $random
        (export "get-random-u64" (func (result u64)))
        (export "get-random-bytes" (func (param "len" u64) (result (list u8))))))
    (import "wasi:sockets/instance-network@0.2.0" (instance $sockets
        (export "network" (type $n (sub resource))) (export "instance-network" (func (result (own $n))))))

    (core module $heap
        (memory (export "memory") 2)
        (func (export "realloc") (param i32 i32 i32 i32) (result i32) (i32.const 1024)))
    (core instance $heap (instantiate $heap))
    (alias core export $heap "memory" (core memory $memory))
    (alias core export $heap "realloc" (core func $realloc))
    (core func $write (canon lower (func $streams "[method]output-stream.blocking-write-and-flush") (memory $memory)))
    (core func $stdout (canon lower (func $out "get-stdout")))
    (core func $stderr (canon lower (func $err "get-stderr")))
    (core func $variables (canon lower (func $environment "get-environment") (memory $memory) (realloc $realloc)))
    (core func $exit (canon lower (func $exit "exit")))
    (core func $now (canon lower (func $clock "now") (memory $memory)))
    (core func $sleep (canon lower (func $timer "subscribe-duration")))
    (core func $number (canon lower (func $random "get-random-u64")))
    (core func $bytes (canon lower (func $random "get-random-bytes") (memory $memory) (realloc $realloc)))
    (core func $network (canon lower (func $sockets "instance-network")))
    (core module $guest
        (import "heap" "memory" (memory 2))
        (import "" "write" (func $write (param i32 i32 i32 i32)))
        (import "" "stdout" (func $stdout (result i32)))
        (import "" "stderr" (func $stderr (result i32)))
        (import "" "variables" (func $variables (param i32)))
        (import "" "exit" (func $exit (param i32)))
        (import "" "now" (func $now (param i32)))
        (import "" "sleep" (func $sleep (param i64) (result i32)))
        (import "" "number" (func $number (result i64)))
        (import "" "bytes" (func $bytes (param i64 i32)))
        (import "" "network" (func $network (result i32)))
        (data (i32.const 100) "one\ntwo\1b\ff")
        (data (i32.const 200) "\01\00\00\00\00\00\00\00\01")
        (func $print (param i32) (call $write (local.get 0) (i32.const 100) (i32.const 9) (i32.const 0)))
        (func (export "none") (result i32) (i32.const 300))
        (func (export "run") (param i32 i32) (result i32) unreachable)
        (func $answer (result i64) (local $stream i32) INSTRUCTIONS)
        (func (export "derive") (param i32 i32) (result i32)
            (i64.store (i32.const 216) (call $answer)) (i32.const 200)))
    (core instance $guest (instantiate $guest (with "heap" (instance $heap)) (with "" (instance
        (export "write" (func $write)) (export "stdout" (func $stdout)) (export "stderr" (func $stderr))
        (export "variables" (func $variables)) (export "exit" (func $exit)) (export "now" (func $now))
        (export "sleep" (func $sleep)) (export "number" (func $number)) (export "bytes" (func $bytes))
        (export "network" (func $network))))))

    (type $value (variant (case "flag" bool) (case "number" s64) (case "text" string)))
    (type $edit (record (field "field" string) (field "value" (option $value))))
    (type $changes (record (field "edits" (list $edit)) (field "warnings" (list string))))
    (type $declaration (record (field "name" string) (field "description" string)
        (field "reads" (list string)) (field "writes" (list string))))
    (type $field (record (field "kind" string) (field "declaration" $declaration)))
    (type $hook (record (field "stage" string) (field "declaration" $declaration)))
    (func $fields (result (result (list $field) (error string))) (canon lift (core func $guest "none") (memory $memory)))
    (func $hooks (result (result (list $hook) (error string))) (canon lift (core func $guest "none") (memory $memory)))
    (func $derive (param "field" string) (result (option $value))
        (canon lift (core func $guest "derive") (memory $memory) (realloc $realloc)))
    (func $run (param "hook" string) (result (result $changes (error string)))
        (canon lift (core func $guest "run") (memory $memory) (realloc $realloc)))
    (instance $point
        (export "value" (type $value)) (export "edit" (type $edit)) (export "changes" (type $changes))
        (export "declaration" (type $declaration)) (export "field" (type $field)) (export "hook" (type $hook))
        (export "fields" (func $fields)) (export "hooks" (func $hooks))
        (export "derive" (func $derive)) (export "run" (func $run)))
    (export "jobweir:extension/derived-job@1.0.0" (instance $point)))"#;

/// The number or the failure, and the log, from a call that has declared one field, whose value is 1234.
fn run_reading(field: &str, instructions: &str) -> (Result<i64, String>, Vec<String>) {
    let component = wat::parse_str(GUEST.replace("INSTRUCTIONS", instructions)).unwrap();
    let mut instance = Sandbox::load(&component, Grants::default()).unwrap().instantiate().unwrap();
    let hook = Hook {
        name: "Answer".into(),
        role: Role::Derive(jobweir_policy::Kind::Count),
        description: String::new(),
        reads: vec![field.into()],
        writes: Vec::new(),
    };
    let reads = &[Reading { value: Some(1234.into()), specified: true }];
    let answer =
        instance.call(&Call { hook: &hook, label: "", argument: &[], reads, inherited: None, facts: None });
    let number = |answer| match answer {
        Answer::Value(Some(Value::Number(number))) => number,
        other => panic!("{other:?}"),
    };
    (answer.map(number), instance.take_log())
}

fn run(instructions: &str) -> (Result<i64, String>, Vec<String>) {
    run_reading("Nodes", instructions)
}

#[test]
fn the_clock_is_the_jobs_time_for_a_call_that_declares_it() {
    let seconds = "(call $now (i32.const 0)) (i64.load (i32.const 0))";
    assert_eq!([run_reading("Now", seconds).0, run(seconds).0], [Ok(1234), Ok(0)]);
}

#[test]
fn random_numbers_differ_from_each_other_but_not_between_machines_or_releases() {
    const FIRST: Result<i64, String> = Ok(-7_330_226_832_104_886_058);
    assert_eq!(run("(call $number)").0, FIRST);
    assert_ne!(run("(drop (call $number)) (call $number)").0, FIRST);
    let bytes = || run("(call $bytes (i64.const 8) (i32.const 0)) (i64.load (i32.const 1024))").0.unwrap();
    assert!(bytes() != 0 && bytes() == bytes());
}

#[test]
fn the_hosts_variables_are_hidden() {
    assert!(std::env::vars_os().count() > 0);
    assert_eq!(run("(call $variables (i32.const 0)) (i64.load32_u (i32.const 4))").0, Ok(0));
}

#[test]
fn what_is_printed_becomes_clean_log_lines() {
    let (answer, log) = run("(call $print (call $stdout)) (call $print (call $stdout)) (i64.const 7)");
    assert_eq!(answer, Ok(7));
    assert_eq!(log, ["one", "two \u{fffd}one", "two \u{fffd}"]);
}

#[test]
fn a_failure_quotes_standard_error_and_not_standard_output() {
    let failure = |stream: &str| run(&format!("(call $print (call ${stream})) unreachable")).0.unwrap_err();
    assert_eq!(failure("stderr"), failure("stdout") + ", after printing: one two \u{fffd}");
}

#[test]
fn each_way_out_or_to_wear_the_host_down_fails_the_call() {
    let cases = [
        ("(drop (call $network))", "but an extension has no network"),
        ("(drop (call $sleep (i64.const 1)))", "but an extension cannot sleep or wait"),
        ("(call $exit (i32.const 0))", "exited"),
        ("(call $bytes (i64.const -1) (i32.const 0))", "asked for more than 65536 random bytes"),
        ("(loop (drop (call $stdout)) (br 0))", "handle"),
        ("(call $print (i32.const 9))", "handle"),
        (
            "(local.set $stream (call $stderr))
             (loop (call $write (local.get $stream) (i32.const 0) (i32.const 60000) (i32.const 0)) (br 0))",
            "ran out of fuel",
        ),
    ];
    for (instructions, words) in cases {
        let failure = run(&format!("{instructions} (i64.const 0)")).0.unwrap_err();
        assert!(failure.contains(words), "{instructions}: {failure}");
    }
}
