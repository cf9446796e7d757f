//! What the sandbox makes of components that no SDK would produce. They are written as WebAssembly text.

use jobweir_policy::extension::{Extension, Leaf};
use jobweir_sandbox::{Grants, Sandbox};

const OUT_OF_FUEL: &str = "failed in `generate`: ran out of fuel; look for an endless loop, or for work that need not be done each time";

/// A component whose `site-config` runs these instructions and adds nothing. `items` go in its core module.
pub fn generating(items: &str, instructions: &str) -> Vec<u8> {
    generating_beside("", items, instructions)
}

/// The same, large enough for its compiling to be logged.
pub fn large(instructions: &str) -> Vec<u8> {
    let mut component = generating("", instructions);
    // A custom section of 2 MiB, whose name is empty.
    component.extend([0, 0x80, 0x80, 0x80, 1]);
    component.resize(component.len() + (2 << 20), 0);
    component
}

/// A valid one of 100 KB. Each of its variables is live in each of its loops, which takes the compiler gigabytes.
pub fn too_dear_to_compile() -> Vec<u8> {
    const COUNT: usize = 8000;
    let steps =
        String::from_iter((0..COUNT).map(|n| format!("local.get {n} i32.const 1 i32.add local.set {n} ")));
    let (loops, ends) = ("loop ".repeat(COUNT), "local.get 0 br_if 0 end ".repeat(COUNT));
    generating(&format!("(func (export \"dear\") (local {}) {loops}{steps}{ends})", "i32 ".repeat(COUNT)), "")
}

/// Like `generating`, with more `definitions` in the component itself.
fn generating_beside(definitions: &str, items: &str, instructions: &str) -> Vec<u8> {
    let text = format!(
        r#"(component $root
            {definitions}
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
        (importing("wasi:http/types@0.2.0"), "imports `wasi:http/types@0.2.0`, which jobweir does not offer"),
        (importing("wasi:cli/stdout@0.3.0"), "imports `wasi:cli/stdout@0.3.0`, which"),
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
fn an_extension_point_that_would_be_ignored_is_refused() {
    let beside = |name: &str| {
        outcome(&generating_beside(
            &format!(r#"(instance $more) (export "{name}" (instance $more))"#),
            "",
            "",
        ))
    };
    for name in ["jobweir:extension/fair-share@1.1.0", "jobweir:extension/logical-queue@2.0.0"] {
        assert_eq!(beside(name), format!("exports `{name}`, which this jobweir does not know"));
    }
    assert_eq!(beside("other:tool/about"), "{}");
}

#[test]
fn a_guest_built_for_a_later_minor_version_runs_if_it_uses_nothing_new() {
    let log = r#"(export "log" (func (param "line" string)))"#;
    let import = format!(r#"(import "jobweir:extension/report@1.7.0" (instance {log}))"#);
    let mut component = generating_beside(&import, "", "");
    let version = component.windows(6).position(|bytes| bytes == b"@1.0.0").unwrap();
    component[version..][..6].copy_from_slice(b"@1.7.0");
    assert_eq!(outcome(&component), "{}");
}

#[test]
fn parts_that_would_multiply_in_the_compiler_are_refused_before_it_runs() {
    let doubling = |part: usize| {
        let twice = "(instance (instantiate $last))".repeat(2);
        format!("(component $part{part} (alias outer $root $part{} (component $last)) {twice})", part - 1)
    };
    let chain: String = (1..=16).map(doubling).collect();
    let often = |count| "(instance (instantiate $part0))".repeat(count);
    let composed =
        |parts: String| outcome(&generating_beside(&format!("(component $part0) {parts}"), "", ""));
    assert_eq!(composed(often(64)), "{}");
    for parts in [often(65), chain + "(instance (instantiate $part16))"] {
        assert!(composed(parts).starts_with("is composed of other components"));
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
        (
            "",
            "(drop (memory.grow (i32.const 300))) (i32.store (i32.const 8) (i32.const 0x1000001))",
            "too much data",
        ),
        ("(type (struct))", "", "is not a valid WebAssembly component"),
        ("(memory 1 1 shared)", "", "is not a valid WebAssembly component"),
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
    assert_eq!(ten_million_times("(drop (memory.grow (i32.const 0)))"), OUT_OF_FUEL);
}

#[test]
fn exceptions_can_be_caught_without_end_but_not_hoarded() {
    // Far more than the heap holds: it must be collected on the way.
    let often = |body: &str| {
        let count = "(local.tee $done (i32.add (local.get $done) (i32.const 1)))";
        format!("(local $done i32) (loop {body} (br_if 0 (i32.ne {count} (i32.const 100_000))))")
    };
    let caught =
        "(block (result exnref) (try_table (catch_all_ref 0) (throw $error (local.get $done))) unreachable)";
    let cases = [
        (often(&format!("(drop {caught})")), "{}"),
        (often(&format!("(table.set $kept (local.get $done) {caught})")), "held on to too many exceptions"),
        ("(throw $error (i32.const 1))".into(), "threw an exception that it did not catch"),
        ("(block (try_table (catch_all 0) (loop (br 0))))".into(), OUT_OF_FUEL),
    ];
    for (instructions, words) in cases {
        let outcome =
            outcome(&generating("(tag $error (param i32)) (table $kept 100000 exnref)", &instructions));
        assert!(outcome.contains(words), "{instructions}: {outcome}");
    }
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
        let grants = Grants { settings, files: [(file.into(), content.into())].into(), ..Grants::default() };
        Sandbox::load(&generating("", instructions), grants).unwrap().identity()
    };
    let first = identity("", "s", "ab", "c");
    assert_eq!(identity("", "s", "ab", "c"), first);
    let others = [("nop", "s", "ab", "c"), ("", "t", "ab", "c"), ("", "s", "ab", "d"), ("", "s", "a", "bc")];
    for (instructions, setting, file, content) in others {
        assert_ne!(identity(instructions, setting, file, content), first);
    }
}
