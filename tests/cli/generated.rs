//! What is generated from the code: the schema, the reference and completions.

use std::collections::BTreeSet;
use std::fs;

use jobweir_policy::{Field, Policy};
use serde_json::Value;

use crate::product::{Folder, Ran, checkout, command};

fn schema(options: &str) -> Value {
    Folder::with(&[]).jobweir(&format!("schema {options}")).json()
}

fn keys(schema: &Value, pointer: &str) -> BTreeSet<String> {
    schema.pointer(pointer).unwrap()["properties"].as_object().unwrap().keys().cloned().collect()
}

/// Every way to put one word of each list after another.
fn joined(lists: &[&[&str]]) -> Vec<String> {
    lists.iter().fold(vec![String::new()], |starts, words| {
        starts.iter().flat_map(|start| words.iter().map(move |word| format!("{start}{word}"))).collect()
    })
}

fn field_names() -> Vec<&'static str> {
    Field::ALL
        .iter()
        .filter(|field| field.is_public())
        .map(|field| field.name())
        .chain(["AdvancedReservation"])
        .collect()
}

/// The keys that the loader takes in the map that `opening` starts, whatever it makes of their values.
fn loading<'k>(opening: &str, keys: impl IntoIterator<Item = &'k String>) -> BTreeSet<String> {
    let keys = Vec::from_iter(keys);
    let mut taken = BTreeSet::new();
    // The loader reports only so many mistakes at once.
    for batch in keys.chunks(80) {
        let indent = " ".repeat(4 * opening.lines().count());
        let entries: String = batch.iter().map(|key| format!("{indent}{key}: 1\n")).collect();
        let findings = Policy::from_yaml(&format!("{opening}{entries}")).err().unwrap_or_default();
        let about_keys = findings.iter().filter(|found| {
            ["unknown key", "unknown field", "makes no sense", "can only be read"]
                .iter()
                .any(|text| found.message.contains(text))
        });
        let lines: BTreeSet<_> = about_keys.map(|found| found.line).collect();
        let numbered = (opening.lines().count() + 1..).zip(batch);
        taken.extend(numbered.filter(|(line, _)| !lines.contains(line)).map(|(_, key)| (*key).clone()));
    }
    taken
}

/// Of the schema's own keys and these candidates, the loader takes exactly the schema's.
fn assert_agree(schema: &Value, pointer: &str, opening: &str, candidates: Vec<String>) {
    let listed = keys(schema, pointer);
    let taken = loading(opening, &listed.iter().cloned().chain(candidates).collect::<BTreeSet<_>>());
    assert_eq!(Vec::from_iter(listed.symmetric_difference(&taken)), [""; 0], "in {pointer}");
}

#[test]
fn the_schema_has_exactly_the_tests_that_load() {
    let (schema, fields) = (schema(""), field_names());
    let views = ["", "Asked", "Request", "Record"];
    let suffixes = ["", "Specified", "RegexMatch", "Glob", "Under", "MultipleOf", "Length"];
    let mut tests = joined(&[&["", "Min", "Max"], &views, &fields, &suffixes]);
    tests.extend(joined(&[&["Not", "AnyOf", "Holds"]]));
    let required =
        tests.iter().map(|test| format!("Require{test}")).chain(joined(&[&["Message", "Code"]])).collect();
    assert_agree(&schema, "/definitions/tests", "preprocess:\n  MatchingCriteria:\n", tests);
    assert_agree(&schema, "/definitions/required", "preprocess:\n  Requirements:\n", required);
}

#[test]
fn the_schema_has_exactly_the_other_keys_that_load() {
    let (schema, fields) = (schema(""), field_names());
    let mut actions = joined(&[&["Execution", "Default", "Add", "Remove", "Cap", "Floor"], &fields]);
    actions.extend(joined(&[&["Warn", "Reject", "ExecutionQosAppendAccount", "Lua"]]));
    assert_agree(&schema, "/definitions/applied", "preprocess:\n  Apply:\n", actions);
    assert_agree(&schema, "/properties/defaults", "defaults:\n", joined(&[&fields]));

    // Where a map has few keys, the loader lists them for one that is like none of them.
    for (pointer, policy) in [
        ("", "zzzz: 1"),
        ("/definitions/rule", "preprocess: {zzzz: 1}"),
        ("/definitions/queue", "queues: {a: {zzzz: 1}}"),
        ("/properties/architectures/additionalProperties", "architectures: {a: {zzzz: 1}}"),
        ("/properties/federation/additionalProperties", "federation: {a: {zzzz: 1}}"),
        ("/properties/extensions/additionalProperties", "extensions: {a: {zzzz: 1}}"),
    ] {
        let findings = Policy::from_yaml(policy).err().unwrap();
        let known = findings.iter().find_map(|found| found.help.as_ref()?.strip_prefix("expected one of "));
        let mut listed = keys(&schema, pointer);
        listed.remove("MatchingCritera");
        assert_eq!(listed, known.unwrap().split(", ").map(String::from).collect(), "{policy}");
    }
}

#[test]
fn the_schema_of_a_policy_has_its_extensions_keys() {
    let cori = checkout("site-policies/cori/policy.yaml");
    let option = format!("--policy {}", shlex::try_quote(cori.to_str().unwrap()).unwrap());
    let [plain, extended] = ["", &option].map(|options| keys(&schema(options), "/definitions/required"));
    for key in ["RequireNodeMode", "RequireMaxChargeHours"] {
        assert!(extended.contains(key) && !plain.contains(key), "{key}");
    }
}

#[test]
fn the_reference_in_the_docs_is_fresh() {
    let printed = Folder::with(&[]).jobweir("reference").stdout;
    let page = fs::read_to_string(checkout("docs/fields.md")).unwrap();
    assert!(printed == page, "docs/fields.md is stale; run `make generate`");
}

#[test]
fn bash_completes_verbs_and_options() {
    let folder = Folder::with(&[]);
    folder.write("jobweir.bash", folder.jobweir("completions bash").stdout);
    for (words, completed) in [
        ("jobweir expl", "explain\n"),
        ("jobweir test --req", "--require-coverage\n"),
        ("jobweir manu", "\n"),
    ] {
        let script = format!(
            "source jobweir.bash; COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _jobweir jobweir \"${{COMP_WORDS[-1]}}\" \"${{COMP_WORDS[-2]}}\"; echo \"${{COMPREPLY[@]}}\""
        );
        assert_eq!(
            Ran::of(command("bash").args(["-c", &script]).current_dir(folder.path())).stdout,
            completed
        );
    }
}

#[test]
fn other_shells_get_scripts_too() {
    for shell in ["zsh", "fish"] {
        assert!(
            Folder::with(&[]).jobweir(&format!("completions {shell}")).stdout.contains("require-coverage")
        );
    }
}
