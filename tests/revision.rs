//! Loading a policy with its files and modules: the digest, the limits, and what is refused.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use jobweir_engine::{LoadError, Revision};

use crate::components::generating;
use crate::cori;
use crate::product::{Folder, Ran};

#[path = "../host/engine/examples/embed.rs"]
#[expect(dead_code, reason = "the example's `main`")]
mod example;

const POLICY: &str = "
extensions: {site: {Module: site.wasm, Files: data}}
tables: {staff: {File: staff.txt}}
exempt: {User: {Table: staff}}
";

fn site() -> Folder {
    let folder = Folder::with(&[("policy.yaml", POLICY), ("staff.txt", "alice\n"), ("data/a", "1")]);
    folder.write("site.wasm", generating("", ""));
    folder
}

fn load(folder: &Folder) -> Result<Revision, LoadError> {
    Revision::load(&folder.path().join("policy.yaml"))
}

fn digest(folder: &Folder) -> String {
    load(folder).unwrap_or_else(|error| panic!("{error}")).digest().to_owned()
}

/// Asserts that the policy does not load, as an unreadable one only if its own file is at fault.
#[track_caller]
fn assert_refused(folder: &Folder, culprit: &str, words: &str) {
    let error = load(folder).unwrap_err();
    assert_eq!(matches!(error, LoadError::Unreadable { .. }), culprit == "policy.yaml", "{error}");
    assert!(error.to_string().contains(culprit) && error.to_string().contains(words), "{words}: {error}");
}

/// Runs a check on a fresh site for each file in turn, with that file removed.
fn without_each_file(check: impl Fn(&Folder, &Path, &str)) {
    for (name, culprit) in [
        ("policy.yaml", "policy.yaml"),
        ("staff.txt", "staff.txt"),
        ("site.wasm", "site.wasm"),
        ("data/a", "`a`"),
    ] {
        let folder = site();
        fs::remove_file(folder.path().join(name)).unwrap();
        check(&folder, &folder.path().join(name), culprit);
    }
}

#[test]
fn the_example_of_embedding_runs() {
    let lines =
        example::submit_and_grow(&cori::path("policy.yaml"), cori::path("cluster.yaml").to_str().unwrap());
    assert_eq!(lines.unwrap(), ["accepted with QOS regular_1", "accepted with QOS regular_0"]);
}

#[test]
fn the_digest_follows_every_source_and_nothing_else() {
    let folder = site();
    folder.write("unrelated.txt", "x");
    let mut digests = vec![digest(&folder)];
    assert_eq!(digests[0], digest(&site()));
    let edits = [
        ("policy.yaml", format!("{POLICY}# a comment").into_bytes()),
        ("staff.txt", b"bob\n".to_vec()),
        ("site.wasm", generating("", "nop")),
        ("data/a", b"2".to_vec()),
        ("data/more/empty", Vec::new()),
    ];
    for (name, content) in edits {
        folder.write(name, content);
        let new = digest(&folder);
        assert!(new.len() == 64 && !digests.contains(&new), "{name}");
        digests.push(new);
    }
}

#[test]
fn a_module_must_have_the_digest_that_the_policy_pins() {
    let folder = site();
    let pin = |sum: &str| {
        folder.write("policy.yaml", POLICY.replace("Files:", &format!("Sha256: '{sum}', Files:")))
    };
    let sum = Ran::of(Command::new("sha256sum").arg(folder.path().join("site.wasm"))).stdout[..64].to_owned();
    pin(&sum);
    load(&folder).unwrap();
    pin(&"0".repeat(64));
    assert_refused(&folder, "site.wasm", &format!("has the SHA-256 digest {sum}, but `Sha256` says 0000"));
}

#[test]
fn a_missing_file_or_folder_is_named() {
    for name in ["policy.yaml", "staff.txt", "site.wasm", "data"] {
        let folder = site();
        fs::rename(folder.path().join(name), folder.path().join("elsewhere")).unwrap();
        assert_refused(&folder, name, "No such file");
    }
}

#[test]
fn a_fifo_is_refused_without_waiting_for_a_writer() {
    without_each_file(|folder, path, culprit| {
        assert_eq!(Ran::of(Command::new("mkfifo").arg(path)).status, 0);
        assert_refused(folder, culprit, "not a regular file");
    });
}

#[test]
fn a_device_is_refused() {
    without_each_file(|folder, path, culprit| {
        symlink("/dev/zero", path).unwrap();
        assert_refused(folder, culprit, if culprit == "`a`" { "outside" } else { "not a regular file" });
    });
}

#[test]
fn a_file_past_its_limit_is_refused_unread() {
    without_each_file(|folder, path, culprit| {
        File::create(path).unwrap().set_len(1 << 40).unwrap();
        assert_refused(folder, culprit, " MiB");
    });
}

#[test]
fn a_granted_folder_is_limited_as_a_whole() {
    let folder = site();
    for name in ["data/b", "data/c"] {
        File::create(folder.path().join(name)).unwrap().set_len(9 << 20).unwrap();
    }
    assert_refused(&folder, "data", "it takes the folder past 16 MiB");

    let folder = site();
    (0..4096).for_each(|number| folder.write(&format!("data/{number}"), ""));
    assert_refused(&folder, "data", "more than 4096 entries");

    let folder = site();
    symlink(".", folder.path().join("data/again")).unwrap();
    assert_refused(&folder, "data", "more than 16 folders deep");
}

#[test]
fn a_policy_is_limited_in_its_extensions_and_in_all_that_it_reads() {
    let folder = site();
    let name_times = |module: &str, count: usize| {
        let entries: Vec<_> = (0..count).map(|number| format!("e{number}: {{Module: {module}}}")).collect();
        folder.write("policy.yaml", format!("extensions: {{{}}}", entries.join(", ")));
    };
    name_times("site.wasm", 16);
    load(&folder).unwrap();
    name_times("site.wasm", 17);
    assert_refused(&folder, "`e16`", "at most 16 extensions");

    File::create(folder.path().join("large")).unwrap().set_len(60 << 20).unwrap();
    name_times("large", 5);
    assert_refused(&folder, "`e4`", "takes the policy's files past 256 MiB");
}

#[test]
fn a_link_in_a_granted_folder_is_followed_only_if_it_stays_inside() {
    let folder = site();
    let before = digest(&folder);
    symlink("a", folder.path().join("data/link")).unwrap();
    assert_ne!(digest(&folder), before);

    for target in ["../staff.txt".into(), "..".into(), folder.path().join("staff.txt")] {
        fs::remove_file(folder.path().join("data/link")).unwrap();
        symlink(target, folder.path().join("data/link")).unwrap();
        assert_refused(&folder, "`link`", "outside");
    }
}

#[test]
fn utf16_reads_like_utf8() {
    let folder = site();
    let policy = folder.path().join("policy.yaml");
    let digest = || Revision::load(&policy).unwrap().digest().to_owned();
    let before = digest();
    for name in ["policy.yaml", "staff.txt"] {
        let text = format!("\u{feff}{}", std::fs::read_to_string(folder.path().join(name)).unwrap());
        folder.write(name, Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)));
    }
    assert_eq!(digest(), before);
}

#[test]
fn the_marks_count_among_the_first_and_the_last_comments() {
    let folder = site();
    let whole = "# schema\n---\n# jobweir: begin\nqueues: {a: {}}\n# jobweir: end\n\n# vim: et\n";
    folder.write("policy.yaml", whole);
    Revision::load(&folder.path().join("policy.yaml")).unwrap();
    for cut in [whole.replace("# jobweir: end", ""), format!("{whole}defaults: {{}}\n")] {
        folder.write("policy.yaml", cut);
        assert_refused(&folder, "policy.yaml", "cut off");
    }
}

#[test]
fn other_text_that_is_not_utf8_is_refused_with_its_line() {
    for name in ["policy.yaml", "staff.txt"] {
        let folder = site();
        folder.write(name, b"# staff\n# caf\xe9\n");
        assert_refused(&folder, name, "line 2 is not UTF-8");
    }
}
