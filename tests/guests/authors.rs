//! What the command shows an extension's author: `inspect`, `explain`, the schema and load errors.

use std::fs;
use std::process::Command;

use serde_json::json;

use super::{frozen, site};
use crate::product::{Folder, Ran};

#[track_caller]
fn assert_ends(ran: &Ran, status: i32, words: &str) {
    let says = ran.stdout.contains(words) || ran.stderr.contains(words);
    assert!(ran.status == status && says, "{words}: {ran:?}");
}

fn sha256(folder: &Folder, name: &str) -> String {
    Ran::of(Command::new("sha256sum").arg(folder.path().join(name))).stdout[..64].to_owned()
}

fn edit_policy(folder: &Folder, from: &str, to: &str) {
    let policy = fs::read_to_string(folder.path().join("policy.yaml")).unwrap();
    folder.write("policy.yaml", policy.replace(from, to));
}

#[test]
fn inspect_lists_the_digest_and_all_that_a_module_declares() {
    let folder = frozen::folder();
    let digest = sha256(&folder, "frozen.wasm");
    let text = folder.jobweir("extension inspect frozen.wasm");
    for lines in [
        &format!("frozen.wasm, as `frozen` in policy.yaml\n  Sha256: {digest}\n"),
        "  points: logical-queue, derived-job, site-config\n",
        "  key ExecutionQos (Apply)\n    Frozen in 1.0.0.\n    writes Qos\n",
        "  field SameNodes (count)\n    Frozen in 1.0.0.\n    reads Nodes\n",
        "  hook stamp (before-queues)\n    Frozen in 1.0.0.\n    reads Wckey\n    writes Comment\n",
    ] {
        assert_ends(&text, 0, lines);
    }

    let json = &folder.jobweir("extension inspect --format json").json()["extensions"][0];
    assert_eq!(
        (&json["name"], &json["sha256"], &json["errors"]),
        (&json!("frozen"), &json!(digest), &json!([]))
    );
    assert_eq!(json["keys"][1]["section"], "Requirements");
    assert_eq!(json["fields"][2]["kind"], "flag");
    let hook = json!({
        "name": "stamp", "stage": "before-queues", "description": "Frozen in 1.0.0.",
        "reads": ["Wckey"], "writes": ["Comment"],
    });
    assert_eq!(json["hooks"], json!([hook]));
}

#[test]
fn an_extension_may_be_named_by_an_included_file() {
    let folder = frozen::folder();
    folder.write("sibling/policy.yaml", "include: ../policy.yaml");
    assert_ends(&folder.jobweir("check --policy sibling"), 0, "0 errors");
    assert_ends(&folder.jobweir("extension inspect --policy sibling"), 0, &sha256(&folder, "frozen.wasm"));
}

#[test]
fn inspect_gives_the_digest_that_a_stale_pin_needs() {
    let folder = frozen::folder();
    edit_policy(&folder, "Files:", &format!("Sha256: {}, Files:", "a".repeat(64)));
    let ran = folder.jobweir("extension inspect");
    assert_ends(&ran, 1, &sha256(&folder, "frozen.wasm"));
    assert_ends(&ran, 1, "does not have the digest that the policy's `Sha256` says");
}

#[test]
fn inspect_says_what_it_cannot_describe() {
    let folder = frozen::folder();
    folder.write("plain.yaml", "tables: {t: {File: data/names.txt}}");
    folder.write("data/names.txt", "alice\n");
    folder.write("broken.yaml", "extensions: {");
    let cases = [
        ("missing.wasm", "cannot read `missing.wasm`"),
        ("policy.yaml", "`policy.yaml` is not a WebAssembly component"),
        ("--policy plain.yaml", "`plain.yaml` does not name any extension"),
        ("--policy plain.yaml frozen.wasm", "`plain.yaml` does not name `frozen.wasm`"),
        ("--policy broken.yaml", "--> broken.yaml"),
    ];
    for (words, error) in cases {
        assert_ends(&folder.jobweir(&format!("extension inspect {words}")), 2, error);
    }
    assert_ends(&Folder::with(&[]).jobweir("extension inspect"), 2, "name a component");
}

#[test]
#[ignore = "needs the wasm32 target"]
fn inspect_takes_a_modules_settings_from_the_policy_that_names_it() {
    let folder = site::folder("Settings: {Hooks: true}", "");
    assert_ends(&folder.jobweir("extension inspect ./probe.wasm"), 0, "hook sign-after (after-queues)");

    fs::copy(folder.path().join("probe.wasm"), folder.path().join("unnamed.wasm")).unwrap();
    let bare = folder.jobweir("extension inspect unnamed.wasm");
    assert_ends(&bare, 0, "unnamed.wasm, without settings or files");
    assert!(!bare.stdout.contains("sign-after"), "{bare:?}");

    edit_policy(&folder, "true", "maybe");
    let ran = folder.jobweir("extension inspect");
    assert_ends(&ran, 1, "failed to load: setting `Hooks`");
    assert_ends(&ran, 1, &sha256(&folder, "probe.wasm"));
}

#[test]
fn explain_shows_each_calls_log_and_fuel() {
    let folder = frozen::folder();
    let steps = folder.jobweir("explain --format json -- sbatch -N 10 -J a --requeue").json();
    let calls = steps["steps"][0]["calls"].as_array().unwrap();
    let logging = calls.iter().find(|call| call["hook"] == "RequireMaxNodes").unwrap();
    assert_eq!((&logging["extension"], &logging["log"]), (&json!("frozen"), &json!(["large"])));
    // Two calls to the host, and a few instructions.
    assert!((1000..1100).contains(&logging["fuel"].as_u64().unwrap()), "{logging}");

    let fuel: u64 = calls.iter().map(|call| call["fuel"].as_u64().unwrap()).sum();
    let text = folder.jobweir("explain -- sbatch -N 10 -J a --requeue");
    assert_ends(&text, 0, "frozen logs: large");
    assert_ends(&text, 0, &format!("extension frozen used {fuel} fuel in {} calls", calls.len()));
}

#[test]
#[ignore = "needs the wasm32 target"]
fn explain_shows_a_log_from_before_any_rule_and_a_trap_with_its_hook_and_message() {
    let folder = site::folder("", "exempt: {Mischief: '${Name}'}");
    assert_ends(&folder.jobweir("explain -- sbatch -J chatter"), 0, "probe logs: line  31");
    let trapped = folder.jobweir("explain -- sbatch -J panic");
    assert_ends(&trapped, 1, "extension `probe` failed in `Mischief`: ");
    assert_ends(&trapped, 1, "the probe was told to panic");
    assert_ends(&trapped, 1, "fuel in 1 call\n");
}

#[test]
#[ignore = "needs the wasm32 target"]
fn the_schema_has_a_modules_keys_and_the_tests_of_its_fields() {
    let schema = site::folder("", "").jobweir("schema --policy policy.yaml").json();
    for (section, key) in [
        ("tests", "Mischief"),
        ("tests", "MinCallsSoFar"),
        ("required", "RequireMischief"),
        ("required", "RequireMaxCallsSoFar"),
        ("applied", "ExtendTime"),
    ] {
        assert!(schema["definitions"][section]["properties"][key].is_object(), "{key}");
    }
}

#[test]
fn a_module_that_cannot_load_is_a_mistake_at_the_line_that_names_it() {
    let http = r#"(component (import "wasi:http/outgoing-handler@0.2.0" (instance)))"#;
    let cases = [
        (b"#!/bin/sh\n".to_vec(), "`frozen.wasm` is not a WebAssembly component"),
        (wat::parse_str("(module)").unwrap(), "`jobweir extension build` makes one"),
        (
            wat::parse_str(http).unwrap(),
            "imports `wasi:http/outgoing-handler@0.2.0`, which jobweir does not offer",
        ),
    ];
    let folder = frozen::folder();
    for (module, words) in cases {
        folder.write("frozen.wasm", module);
        let ran = folder.jobweir("check");
        assert_ends(&ran, 1, words);
        assert_ends(&ran, 1, "--> policy.yaml:2:");
    }
}
