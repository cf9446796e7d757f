//! `jobweir extension build` for Rust, and the one component that is committed.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use jobweir_engine::{Revision, decide};

use super::{build, extension_build};
use crate::cori;
use crate::product::{Folder, Ran, checkout};

const MANIFEST: &str = "[package]\nname = \"site-rules\"\nedition = \"2024\"\n[workspace]\n";
const CDYLIB: &str = "[lib]\ncrate-type = [\"cdylib\"]\n";

#[track_caller]
pub fn assert_cannot_run(ran: &Ran, words: &str) {
    assert!(ran.status == 2 && ran.stderr.contains(words), "{words}: {ran:?}");
}

#[track_caller]
pub fn assert_holds_no_local_path(component: &Path) {
    let bytes = fs::read(component).unwrap();
    let text = String::from_utf8_lossy(&bytes);
    let home = std::env::home_dir().unwrap().join("");
    for path in [checkout("").to_str().unwrap(), home.to_str().unwrap(), ".cargo", "registry/src"] {
        assert!(!text.contains(path), "{} holds {path}", component.display());
    }
}

#[test]
fn a_chosen_tool_that_is_missing_is_named() {
    let folder = Folder::with(&[("Cargo.toml", MANIFEST)]);
    let ran = Ran::of(extension_build().arg(folder.path()).env("RUSTC", "no-such-rustc"));
    assert_cannot_run(&ran, "cannot run `no-such-rustc`");
}

#[test]
fn a_missing_target_is_named_with_the_way_to_get_it() {
    let folder = Folder::with(&[("Cargo.toml", MANIFEST), ("rustc", "#!/bin/sh\necho no-such-folder\n")]);
    let rustc = folder.path().join("rustc");
    fs::set_permissions(&rustc, Permissions::from_mode(0o755)).unwrap();
    let ran = Ran::of(extension_build().arg(folder.path()).env("RUSTC", rustc));
    assert_cannot_run(&ran, "rustup target add wasm32-unknown-unknown");
}

#[test]
#[ignore = "needs the wasm32 target"]
fn a_crate_that_is_no_extension_is_told_why_and_the_old_component_stays() {
    let cases = [
        ("", "", "crate-type = [\"cdylib\"]"),
        (CDYLIB, "", "the library exports nothing"),
        (CDYLIB, "not Rust", "src/lib.rs:1"),
    ];
    for (lib, source, words) in cases {
        let manifest = format!("{MANIFEST}{lib}");
        let folder =
            Folder::with(&[("Cargo.toml", &manifest), ("src/lib.rs", source), ("site_rules.wasm", "old")]);
        assert_cannot_run(&Ran::of(extension_build().current_dir(folder.path())), words);
        assert_eq!(fs::read_to_string(folder.path().join("site_rules.wasm")).unwrap(), "old");
    }
}

#[test]
fn the_committed_component_holds_no_local_path() {
    assert_holds_no_local_path(&checkout("site-policies/cori/extension/cori.wasm"));
}

#[test]
#[ignore = "needs the wasm32 target"]
fn a_fresh_build_of_coris_extension_decides_like_the_committed_one() {
    let folder = Folder::with(&[]);
    for path in ["policy.yaml", "data/projects.txt"] {
        folder.write(path, fs::read(cori::path(path)).unwrap());
    }
    folder.write("extension/cori.wasm", fs::read(build("site-policies/cori/extension")).unwrap());
    let (fresh, committed) = (Revision::load(&folder.path().join("policy.yaml")).unwrap(), cori::revision());

    let mut messages = String::new();
    for input in cori::assorted_submissions() {
        let decision = decide(committed.policy(), &input);
        assert_eq!(decide(fresh.policy(), &input), decision, "{:?}", input.request);
        messages.extend(decision.messages);
    }
    for from_the_extension in ["could be charged", "offers the node modes", "is only for account"] {
        assert!(messages.contains(from_the_extension), "no job was told: {from_the_extension}");
    }
}
