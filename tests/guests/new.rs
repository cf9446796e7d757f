//! `jobweir extension new`, and what `build` does before it needs a compiler.

use std::fs;

use super::build::assert_cannot_run;
use super::extension_build;
use super::languages::{C, GO, JS, PYTHON, RUST};
use crate::product::{Folder, Ran};

#[test]
fn nothing_is_written_over_or_beside_a_file_that_exists() {
    let folder = Folder::with(&[("racks/tests.yaml", "mine")]);
    assert_cannot_run(&folder.jobweir("extension new racks --lang c"), "`racks/tests.yaml` already exists");
    assert_eq!(fs::read_dir(folder.path().join("racks")).unwrap().count(), 1);
    assert_eq!(fs::read_to_string(folder.path().join("racks/tests.yaml")).unwrap(), "mine");
}

#[test]
fn a_name_that_yaml_or_a_compiler_would_act_on_is_refused() {
    let folder = Folder::with(&[]);
    for name in ["'a b'", "'a\"b'", "9lives", "'${x}'", "..", "/"] {
        assert_cannot_run(&folder.jobweir(&format!("extension new {name}")), "cannot name an extension");
    }
    assert_cannot_run(&folder.jobweir("extension new racks --lang cobol"), "rust, c, python, js, go");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn each_languages_missing_tool_is_named_with_the_way_to_get_it() {
    for (language, tool, advice) in [
        (&RUST, "rustc", "rustup target add wasm32-unknown-unknown"),
        (&C, "clang", "apt install clang lld"),
        (&PYTHON, "componentize-py", "install"),
        (&JS, "componentize-js", "npm install"),
        (&GO, "go", "install Go"),
    ] {
        let folder = language.start("racks");
        let ran = Ran::of(
            extension_build().arg(folder.path().join("racks")).env_clear().env("PATH", folder.path()),
        );
        assert_cannot_run(&ran, tool);
        assert_cannot_run(&ran, "to get it:");
        assert_cannot_run(&ran, advice);
    }
}

#[test]
fn a_folder_of_no_language_or_of_two_is_explained() {
    let folder = Folder::with(&[]);
    assert_cannot_run(&folder.jobweir("extension build"), "`jobweir extension new` starts one");
    assert_cannot_run(&folder.jobweir("extension build nowhere"), "cannot read `nowhere`");
    folder.write("extension.c", "");
    folder.write("extension.py", "");
    assert_cannot_run(&folder.jobweir("extension build"), "choose one with --lang");
    assert_cannot_run(&folder.jobweir("extension build --lang js"), "has no `extension.js`");
}

#[test]
fn a_folder_that_only_has_the_sdks_name_is_left_alone() {
    let folder = Folder::with(&[("extension.c", ""), ("jobweir-sdk/c/jobweir.h", "mine")]);
    assert_cannot_run(&folder.jobweir("extension build"), "is not marked as jobweir's own");
    assert_eq!(fs::read_to_string(folder.path().join("jobweir-sdk/c/jobweir.h")).unwrap(), "mine");
}
