//! The author's loop: native tests, builds that are skipped or watched, and descriptions.

use std::fs;
use std::io::{BufRead as _, BufReader};
use std::process::Stdio;

use jobweir_engine::decide;

use super::languages::{C, JS, Language, PYTHON, build_in};
use super::site::{named, submission};
use crate::product::{Folder, Ran, command};

fn edit(folder: &Folder, name: &str, from: &str, to: &str) {
    let text = fs::read_to_string(folder.path().join(name)).unwrap();
    assert!(text.contains(from), "{name} lacks {from}");
    folder.write(name, text.replace(from, to));
}

fn build(folder: &Folder, words: &[&str]) -> Ran {
    Ran::of(build_in(&folder.path().join("racks")).args(words))
}

fn passes_natively_until_it_reads_more_than_it_declares(
    language: &Language,
    runner: &[&str],
    reads: [&str; 2],
) {
    let folder = language.start("racks");
    let test = || Ran::of(command(runner[0]).args(&runner[1..]).current_dir(folder.path().join("racks")));
    assert_eq!(test().status, 0, "{:?}", test());
    edit(&folder, &format!("racks/{}", language.source), reads[0], reads[1]);
    let ran = test();
    assert!(ran.status == 1 && ran.stdout.contains("read `Nodes`, which it did not declare"), "{ran:?}");
}

#[test]
#[ignore = "needs pytest and node"]
fn the_templates_native_tests_run_without_a_build() {
    passes_natively_until_it_reads_more_than_it_declares(
        &PYTHON,
        &["pytest"],
        ["reads=[field.NODES]", "reads=[]"],
    );
    passes_natively_until_it_reads_more_than_it_declares(
        &JS,
        &["node", "--test"],
        ["reads: [field.NODES]", "reads: []"],
    );
}

#[test]
#[ignore = "needs pytest and node"]
fn the_fakes_serve_every_point_of_the_conformance_guests() {
    for (language, file, runner) in
        [(&PYTHON, "test_extension.py", &["pytest"][..]), (&JS, "extension.test.js", &["node", "--test"])]
    {
        let folder = language.start("racks");
        for name in [language.source, file] {
            folder.write(
                &format!("racks/{name}"),
                fs::read(super::languages::suite(language.name).join(name)).unwrap(),
            );
        }
        let ran = Ran::of(command(runner[0]).args(&runner[1..]).current_dir(folder.path().join("racks")));
        assert_eq!(ran.status, 0, "{}", ran.stdout);
    }
}

#[test]
#[ignore = "needs componentize-py"]
fn unchanged_source_keeps_its_component() {
    let folder = PYTHON.start("racks");
    let built = |words: &[&str]| {
        assert_eq!(build(&folder, words).status, 0);
        fs::read(folder.path().join("racks/extension.wasm")).unwrap()
    };
    let first = built(&[]);
    edit(&folder, "racks/policy.yaml", "NodesPerRack: 16", "NodesPerRack: 8");
    edit(&folder, "racks/test_extension.py", "17", "18");
    assert!(built(&[]) == first);
    folder.write("racks/helper.py", "");
    assert!(built(&[]) != first);
}

#[test]
#[ignore = "needs clang for WebAssembly"]
fn a_watch_builds_each_change_and_outlasts_a_mistake() {
    let folder = C.start("racks");
    let mut watch = build_in(&folder.path().join("racks"));
    let mut watch = watch.arg("--watch").stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(watch.stderr.take().unwrap()).lines().map(Result::unwrap);
    let mut said = || String::from_iter(lines.by_ref().take_while(|line| line != "waiting for a change"));
    let first = said();
    edit(&folder, "racks/extension.c", "\"ask for a", "oops \"ask for a");
    let second = said();
    edit(&folder, "racks/extension.c", "oops \"ask for a", "\"take a");
    let third = said();
    watch.kill().unwrap();
    watch.wait().unwrap();
    assert!(first.is_empty() && second.contains("oops") && third.is_empty(), "{first}\n{second}\n{third}");
    assert!(folder.jobweir("explain --policy racks -- sbatch -N 20").stdout.contains("take a multiple"));
}

#[test]
#[ignore = "needs clang for WebAssembly"]
fn a_description_is_shown_without_settings_and_checks_the_policy() {
    let folder = C.start("racks");
    edit(&folder, "racks/extension.c", "//   Keys", "//\n//   Keys");
    edit(&folder, "racks/extension.c", "{NodesPerRack: count}", "{NodesPerRack: cuont}");
    let ran = build(&folder, &[]);
    assert!(
        ran.status == 2 && ran.stderr.contains("extension.c:6") && ran.stderr.contains("`count`"),
        "{ran:?}"
    );
    edit(
        &folder,
        "racks/extension.c",
        "cuont}",
        "count, Spare?: [{Name: text, For?: minutes}], Sizes?: {'*': megabytes}}",
    );
    assert_eq!(build(&folder, &["--out", "../alone.wasm"]).status + build(&folder, &[]).status, 0);

    let ran = folder.jobweir("extension inspect alone.wasm");
    for words in [
        "name: racks",
        "version: 0.1.0",
        "settings: {NodesPerRack: count, Spare?: [",
        "value of RequireWholeRacks: flag",
    ] {
        assert!(ran.status == 0 && ran.stdout.contains(words), "{words}: {ran:?}");
    }
    let schema = folder.jobweir("schema --policy racks/policy.yaml").json();
    let settings = &schema["properties"]["extensions"]["properties"]["racks"]["properties"]["Settings"];
    assert!(
        settings["required"][0] == "NodesPerRack" && settings["additionalProperties"] == false,
        "{settings}"
    );

    let policy = fs::read_to_string(folder.path().join("racks/policy.yaml")).unwrap();
    for (from, to, words) in [
        ("16}", "16, Spare: {Name: a}, Sizes: {a: 4G}}", ""),
        ("NodesPerRack", "NodesPerRak", "did you mean `NodesPerRack`?"),
        ("16}", "16, Spares: []}", "unknown setting `Spares`"),
        ("{NodesPerRack: 16}", "{}", "the setting `NodesPerRack` is missing"),
        ("16}", "16, Spare: [{Name: a, For: long}]}", "`long` is not"),
        ("RequireWholeRacks: true", "RequireWholeRacks: 3", "`3` is not"),
    ] {
        folder.write("racks/policy.yaml", policy.replace(from, to));
        let ran = folder.jobweir("check --policy racks");
        assert!(ran.stderr.matches("error:").count() <= 1, "{to}: {ran:?}");
        assert!(ran.status == i32::from(!words.is_empty()) && ran.stderr.contains(words), "{to}: {ran:?}");
    }
}

#[test]
#[ignore = "needs clang for WebAssembly"]
fn reading_a_whole_file_for_each_job_is_warned_of_and_then_explained() {
    let folder = C.start("racks");
    let read = "static jw_value racks(void) {\n    for (volatile char *at = jw_read(\"bank.csv\", NULL); *at; at++)\n        for (volatile int turn = 0; turn < 100; turn++) {\n        }";
    edit(&folder, "racks/extension.c", "static jw_value racks(void) {", read);
    edit(&folder, "racks/policy.yaml", "    Settings", "    Files: data\n    Settings");
    assert_eq!(build(&folder, &[]).status, 0);
    let said = (1..20).map(|size| {
        folder.write("racks/data/bank.csv", "x".repeat(size * 10_000));
        folder.jobweir("explain --policy racks -- sbatch").stdout
            + &folder.jobweir("test --policy racks").stdout
    });
    let stage = |said: String| {
        [said.contains("% of the fuel that it has"), said.contains("KB of `bank.csv`; use the SDK's look-up")]
    };
    let mut stages = Vec::from_iter(said.map(stage));
    stages.dedup();
    assert_eq!(stages[..2], [[false, false], [true, false]]);
    assert!(stages.last().unwrap()[1], "{stages:?}");
}

#[test]
#[ignore = "needs clang for WebAssembly"]
fn remembered_answers_do_not_let_a_job_past_its_fuel() {
    let folder = C.start("racks");
    let burn =
        "static jw_value racks(void) {\n    for (volatile int turn = 0; turn < 1500000; turn++) {\n    }";
    edit(&folder, "racks/extension.c", "static jw_value racks(void) {", burn);
    let fills = "static bool fills_its_racks(const jw_yaml *is_required) {";
    edit(&folder, "racks/extension.c", fills, &format!("{fills}\n    racks();"));
    assert_eq!(build(&folder, &[]).status, 0);
    let rules = "  - {MatchingCriteria: {Name: long}, Requirements: {RequireWholeRacks: false}}\n".repeat(20);
    edit(&folder, "racks/policy.yaml", "preprocess:\n", &format!("preprocess:\n{rules}"));
    let live = super::prewarm::live(&folder.path().join("racks/policy.yaml"));
    let is_accepted = |name| decide(live.policy(), &submission(named(name))).is_accepted();
    assert!(is_accepted("short") && (0..25).all(|_| !is_accepted("long")));
}

#[test]
fn a_module_for_wasip1_from_any_toolchain_is_made_a_component() {
    let module = r#"(module
        (import "wasi_snapshot_preview1" "clock_time_get" (func $clock (param i32 i64 i32) (result i32)))
        (memory (export "memory") 1)
        (data (i32.const 0) "\00\00\00\00\10\00\00\00\11\00\00\00")
        (data (i32.const 16) "queues: {own: {}}")
        (func (export "jobweir:extension/site-config@1.1.0#generate") (result i32)
            (drop (call $clock (i32.const 1) (i64.const 1) (i32.const 64)))
            (if (i64.eqz (i64.load (i32.const 64))) (then unreachable))
            (i32.const 0)))"#;
    let folder = Folder::with(&[
        ("policy.yaml", "extensions: {own: {Module: extension.wasm}}"),
        ("about.yaml", "jobweir extension:\n  Name: mine\n"),
    ]);
    folder.write("module.wasm", wat::parse_str(module).unwrap());
    let ran = folder.jobweir("extension build module.wasm --description about.yaml");
    assert_eq!(ran.status, 0, "{ran:?}");
    assert!(folder.jobweir("explain -- sbatch").stdout.contains("accepted in queue own"));
    assert!(folder.jobweir("extension inspect").stdout.contains("name: mine"));

    folder.write("empty.wasm", wat::parse_str("(module)").unwrap());
    assert!(folder.jobweir("extension build empty.wasm").stderr.contains("exports no function"));
}
