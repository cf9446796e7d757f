//! What the sandbox makes of components that no SDK would produce. They are written as WebAssembly text.

use jobweir_policy::extension::{Extension, Leaf};
use jobweir_sandbox::{Grants, Sandbox};

/// A component whose `site-config` runs these instructions and adds nothing. `items` go in its core module.
pub fn generating(items: &str, instructions: &str) -> Vec<u8> {
    let text = format!(
        r#"(component
            (core module $guest
                (memory (export "memory") 1)
                (data (i32.const 0) "\00\00\00\00\10\00\00\00\02\00\00\00")
                (data (i32.const 16) "{{}}")
                {items}
                (func (export "generate") (result i32) {instructions} i32.const 0))
            (core instance $guest (instantiate $guest))
            (func $generate (result (result string (error (list string))))
                (canon lift (core func $guest "generate") (memory (core memory $guest "memory"))))
            (instance $point (export "generate" (func $generate)))
            (export "jobweir:extension/site-config@1.0.0" (instance $point)))"#
    );
    wat::parse_str(text).unwrap()
}

/// What a component generates, or why it does not load.
fn outcome(component: &[u8]) -> String {
    match Sandbox::load(component, Grants::default()) {
        Ok(sandbox) => sandbox.generate().map_or_else(|errors| errors.concat(), Option::unwrap),
        Err(error) => error.to_string(),
    }
}

#[test]
fn a_file_that_cannot_serve_is_told_why() {
    let wat = |text: &str| wat::parse_str(text).unwrap();
    let importing =
        |name: &str| wat(&format!(r#"(component (import "{name}" (instance (export "sleep" (func)))))"#));
    let whole = generating("", "");
    let cases = [
        (Vec::new(), "is not a WebAssembly component"),
        (b"(component)".to_vec(), "is not a WebAssembly component"),
        (wat("(module)"), "is a core WebAssembly module, not a component"),
        (whole[..whole.len() / 2].to_vec(), "is not a valid WebAssembly component"),
        (wat("(component)"), "exports none of `logical-queue`, `derived-job` and `site-config`"),
        (
            importing("wasi:sockets/tcp@0.2.0"),
            "imports `wasi:sockets/tcp@0.2.0`, which jobweir does not offer",
        ),
        (importing("jobweir:extension/job@2.0.0"), "imports `jobweir:extension/job@2.0.0`, which"),
        (importing("jobweir:extension/job@1.1.0"), "`sleep`"),
        (
            wat(
                r#"(component (instance $none) (export "jobweir:extension/site-config@1.0.0" (instance $none)))"#,
            ),
            "does not fit this jobweir's extension interface",
        ),
    ];
    for (component, words) in cases {
        assert!(outcome(&component).contains(words), "{words}: {}", outcome(&component));
    }
}

#[test]
fn limits_hold_from_the_moment_of_instantiation() {
    let cases = [
        ("", "", "{}"),
        ("", "(drop (memory.grow (i32.const 1023)))", "{}"),
        ("", "(drop (memory.grow (i32.const 1024)))", "ran out of memory (the limit is 64 MiB)"),
        ("(memory 0)", "", "memory count too high"),
        ("(table 100001 funcref)", "", "ran out of table space"),
        (
            "(table 1 funcref)",
            "(drop (table.grow (ref.null func) (i32.const 100000)))",
            "ran out of table space",
        ),
        ("(func $start (call $start)) (start $start)", "", "ran out of stack"),
        ("(func $start (loop (br 0))) (start $start)", "", "ran out of fuel"),
        ("", "(drop (i32.div_u (i32.const 1) (i32.load (i32.const 0))))", "integer divide by zero"),
        ("", "(drop (i32.load (i32.const 65536)))", "reached outside its memory"),
        ("", "unreachable", "unreachable"),
    ];
    for (items, instructions, words) in cases {
        let outcome = outcome(&generating(items, instructions));
        assert!(outcome.contains(words), "{items} {instructions}: {outcome}");
    }
}

#[test]
fn an_instruction_that_calls_into_the_runtime_costs_more_fuel() {
    let ten_million_times = |instructions: &str| {
        let count = "(local.tee $done (i32.add (local.get $done) (i32.const 1)))";
        let again = format!("(br_if 0 (i32.ne {count} (i32.const 10_000_000)))");
        outcome(&generating("", &format!("(local $done i32) (loop {instructions} {again})")))
    };
    assert_eq!(ten_million_times("(drop (memory.size))"), "{}");
    assert_eq!(ten_million_times("(drop (memory.grow (i32.const 0)))"), "ran out of fuel");
}

#[test]
fn a_nan_has_the_same_bits_on_every_processor() {
    let zero = "(f32.load (i32.const 0))";
    let bits = format!("(i32.reinterpret_f32 (f32.div {zero} {zero}))");
    assert_eq!(
        outcome(&generating("", &format!("(if (i32.ne {bits} (i32.const 0x7fc00000)) (then unreachable))"))),
        "{}"
    );
}

#[test]
#[cfg(target_os = "linux")]
fn traps_need_no_signal_handler() {
    const SIGILL: u32 = 4;
    assert!(outcome(&generating("", "unreachable")).contains("unreachable"));
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let caught = status.lines().find_map(|line| line.strip_prefix("SigCgt:")).unwrap();
    assert_eq!(u64::from_str_radix(caught.trim(), 16).unwrap() & 1 << (SIGILL - 1), 0);
}

#[test]
fn identity_follows_the_module_its_settings_and_its_files() {
    let identity = |instructions: &str, setting: &str, file: &str, content: &str| {
        let settings = vec![Leaf { path: Vec::new(), text: setting.into() }];
        let grants = Grants { settings, files: [(file.into(), content.into())].into() };
        Sandbox::load(&generating("", instructions), grants).unwrap().identity()
    };
    let first = identity("", "s", "ab", "c");
    assert_eq!(identity("", "s", "ab", "c"), first);
    let others = [("nop", "s", "ab", "c"), ("", "t", "ab", "c"), ("", "s", "ab", "d"), ("", "s", "a", "bc")];
    for (instructions, setting, file, content) in others {
        assert_ne!(identity(instructions, setting, file, content), first);
    }
}
