//! What is particular to extensions in C: its build, its library, and the mistakes that the language allows.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::UnixListener;

use super::build::assert_cannot_run;
use super::languages::{C, build_in};
use crate::product::{Folder, Ran};

const POLICY: &str = "extensions: {site: {Module: extension.wasm}}";

/// Misbehaves as the job's name says. Its other half is in a second file.
const SOURCE: &str = r#"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "jobweir.h"
int descend(volatile char *above);
static bool run(void) {
    const char *name = jw_get_text("Name", "");
    if (!strcmp(name, "print")) printf("one %.1f\ntwo", 1.5);
    if (!strcmp(name, "exit")) exit(3);
    if (!strcmp(name, "recurse")) descend(NULL);
    if (!strcmp(name, "mistype")) jw_get_number("Name", 0);
    if (!strcmp(name, "inherit")) jw_inherited();
    return strcmp(name, "mute");
}
static jw_value meddle(void) { jw_set("Qos", jw_none()); return jw_none(); }
bool jw_declare(void) {
    jw_add((jw_hook){.name = "run", .reads = "Name", .before_queues = run});
    jw_add((jw_hook){.name = "Meddles", .kind = "flag", .derive = meddle});
    return true;
}
"#;
const SECOND: &str = "int descend(volatile char *above) {
    volatile char frame[4096] = {1};
    return above && !*above ? 0 : descend(frame) + frame[1];
}";

#[test]
#[ignore = "needs clang for WebAssembly"]
fn what_is_printed_is_logged_and_each_mistake_is_named() {
    let policy =
        format!("{POLICY}\nqueues: {{a: {{MatchingCriteria: {{Name: meddle, Meddles: true}}}}, b: {{}}}}");
    // As an editor on Windows saves it, and with the lock file that Emacs keeps.
    let source = format!("\u{feff}{}", SOURCE.replace('\n', "\r\n"));
    let files = [
        ("extension.c", source.as_str()),
        ("second.c", SECOND),
        (".#extension.c", "?"),
        ("policy.yaml", &policy),
    ];
    let folder = Folder::with(&files);
    let ran = Ran::of(&mut build_in(folder.path()));
    assert_eq!(ran.status, 0, "{}", ran.stderr);

    for (name, status, words) in [
        ("print", 0, "one 1.5\n"),
        ("print", 0, "two\n"),
        ("mute", 1, "`run` refused the job"),
        ("exit", 1, "exited with status 3"),
        ("recurse", 1, "ran out of stack"),
        ("mistype", 1, "`Name` is not a number"),
        ("inherit", 1, "called an inherited behaviour"),
        ("meddle", 1, "jw_set() is only for"),
    ] {
        let ran = folder.jobweir(&format!("explain -- sbatch -J {name}"));
        assert!(ran.status == status && ran.stdout.contains(words), "{words}: {ran:?}");
    }
}

#[test]
#[ignore = "needs clang for WebAssembly"]
fn a_build_that_fails_says_why_and_the_old_component_stays() {
    for (source, words) in [
        ("not C", "extension.c:1"),
        ("", "undefined symbol: jw_declare"),
        ("#include <time.h>\n_Bool jw_declare(void) { return time(0); }", "does not have: clock_time_get"),
    ] {
        let folder = Folder::with(&[("extension.c", source), ("extension.wasm", "\0asm old")]);
        assert_cannot_run(&Ran::of(&mut build_in(folder.path())), words);
        assert_eq!(fs::read(folder.path().join("extension.wasm")).unwrap(), b"\0asm old");
    }
}

#[test]
#[ignore = "needs clang for WebAssembly"]
fn the_same_source_gives_the_same_component_anywhere_and_no_source_is_written_over() {
    let [first, second] = [C.start("racks"), C.start("racks")];
    second.write("racks/jobweir-sdk/c/jobweir.h", "left by another version");
    let [one, other] = [&first, &second].map(|folder| {
        assert_eq!(folder.jobweir("extension build racks").stdout, "racks/extension.wasm\n");
        fs::read(folder.path().join("racks/extension.wasm")).unwrap()
    });
    assert!(one == other);
    assert_cannot_run(&first.jobweir("extension build racks --out racks/extension.c"), "is not WebAssembly");
}

#[test]
#[ignore = "needs clang for WebAssembly"]
fn a_build_keeps_the_old_components_mode_and_replaces_no_special_file() {
    let folder = C.start("racks");
    let component = folder.path().join("racks/extension.wasm");
    folder.write("racks/extension.wasm", "\0asm old");
    fs::set_permissions(&component, Permissions::from_mode(0o604)).unwrap();
    assert_eq!(folder.jobweir("extension build racks").status, 0);
    assert_eq!(component.metadata().unwrap().mode() & 0o777, 0o604);

    UnixListener::bind(folder.path().join("special")).unwrap();
    assert_cannot_run(&folder.jobweir("extension build racks --out special"), "is not a regular file");
}
