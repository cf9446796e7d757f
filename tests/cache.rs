//! The compile cache: what it saves, whom it trusts, and that nothing in it can change an answer.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt as _, PermissionsExt as _, chown};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use crate::components::{generating, large};
use crate::product::{Folder, Ran, built, command};

const NOBODY: u32 = 65534;

/// A site whose module is large enough for warnings, and quick to compile all the same.
fn site() -> Folder {
    let folder = Folder::with(&[("policy.yaml", "extensions: {site: {Module: site.wasm}}")]);
    folder.write("site.wasm", large(""));
    folder
}

fn checking(site: &Folder) -> Command {
    let mut check = command(built("jobweir"));
    check.arg("check").current_dir(site.path()).env("JOBWEIR_CACHE", "cache");
    check
}

/// Loads the policy, which must work whatever the cache holds, and gives the warnings.
#[track_caller]
fn load(site: &Folder) -> String {
    let ran = Ran::of(&mut checking(site));
    assert_eq!(ran.status, 0, "{ran:?}");
    ran.stderr
}

fn files(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// A site that has been loaded once, and its entry.
fn warm_site() -> (Folder, PathBuf) {
    let site = site();
    load(&site);
    let [entry] = files(&site.path().join("cache")).try_into().unwrap();
    (site, entry)
}

/// Whether a load compiles, and so puts a new file in the entry's place.
fn compiles(site: &Folder, entry: &Path) -> bool {
    let before = File::open(entry).unwrap();
    load(site);
    before.metadata().unwrap().ino() != entry.metadata().unwrap().ino()
}

fn chmod(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

#[test]
fn a_module_is_compiled_once_and_again_when_its_content_changes() {
    let (site, entry) = warm_site();
    assert!(!compiles(&site, &entry));
    assert_eq!([&entry, entry.parent().unwrap()].map(|path| path.metadata().unwrap().mode() & 0o77), [0, 0]);

    site.write("site.wasm", generating("", "unreachable"));
    assert!(Ran::of(&mut checking(&site)).stderr.contains("unreachable"));
}

#[test]
fn a_damaged_entry_is_replaced() {
    let (site, entry) = warm_site();
    let whole = fs::read(&entry).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    for damaged in [&[], &whole[..21], &whole[..whole.len() / 2], &flipped, &vec![0; whole.len()]] {
        fs::write(&entry, damaged).unwrap();
        load(&site);
        assert!(fs::read(&entry).unwrap() == whole);
    }

    fs::remove_file(&entry).unwrap();
    assert_eq!(Ran::of(Command::new("mkfifo").arg(&entry)).status, 0);
    load(&site);
    assert!(entry.is_file());
}

#[test]
fn another_modules_code_is_not_run_under_this_ones_name() {
    let (site, entry) = warm_site();
    let other = self::site();
    other.write("site.wasm", generating("", "unreachable"));
    Ran::of(&mut checking(&other));
    fs::copy(&files(&other.path().join("cache"))[0], &entry).unwrap();
    assert!(compiles(&site, &entry));
}

#[test]
fn nothing_is_taken_from_where_others_can_write() {
    let (site, entry) = warm_site();
    let folder = entry.parent().unwrap();
    chmod(&entry, 0o666);
    assert!(compiles(&site, &entry));

    // The warning comes only after compiling.
    for mode in [0o770, 0o707, 0o1777] {
        chmod(folder, mode);
        assert!(load(&site).contains("so every load is slow: other users can write to it"), "{mode:o}");
    }
    chmod(folder, 0o755);
    assert!(!compiles(&site, &entry));

    // Only root can give a file away.
    if chown(&entry, Some(NOBODY), None).is_ok() {
        assert!(compiles(&site, &entry));
        chown(folder, Some(NOBODY), None).unwrap();
        assert!(load(&site).contains("belongs to another user"));
        Ran::of(checking(&site).env("JOBWEIR_CACHE", "cache/below"));
        assert!(!folder.join("below").exists());
    }
}

#[test]
fn the_entries_longest_unused_make_room_and_other_files_stay() {
    let (site, entry) = warm_site();
    let folder = entry.parent().unwrap();
    let add = |name: &str, megabytes: u64, hours: u64| {
        let file = File::create(folder.join(name)).unwrap();
        file.set_len(megabytes << 20).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(3600 * hours)).unwrap();
    };
    File::open(&entry).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    load(&site);
    add("notes.txt", 600, 9);
    add("draft-0.jobweir-code", 300, 2);
    add("recent.jobweir-code", 300, 1);
    site.write("site.wasm", generating("", ""));
    load(&site);
    let kept =
        ["notes.txt", "draft-0.jobweir-code", "recent.jobweir-code"].map(|name| folder.join(name).exists());
    assert_eq!((kept, entry.exists()), ([true, false, true], true));

    (0..300).for_each(|number| add(&format!("{number}.jobweir-code"), 0, 3));
    site.write("site.wasm", generating("", "nop"));
    load(&site);
    assert_eq!(files(folder).len(), 256 + 1);
}

#[test]
fn a_cache_that_cannot_be_written_costs_only_time() {
    let site = site();
    site.write("cache", "a file");
    assert!(load(&site).contains("cannot keep compiled code in `cache`"));
}

#[test]
fn the_folder_is_the_users_own_unless_another_or_none_is_named() {
    let site = site();
    site.write("site.wasm", generating("", ""));
    let run = |variables: &[(&str, &Path)]| {
        let mut check = checking(&site);
        check.env_remove("JOBWEIR_CACHE").env_remove("XDG_CACHE_HOME").env("HOME", site.path());
        assert_eq!(Ran::of(check.envs(variables.iter().copied())).status, 0);
    };
    run(&[("JOBWEIR_CACHE", Path::new("none"))]);
    assert_eq!(files(site.path()).len(), 2);
    run(&[]);
    run(&[("XDG_CACHE_HOME", &site.path().join("caches"))]);
    for folder in [".cache/jobweir/compiled", "caches/jobweir/compiled"] {
        assert_eq!(files(&site.path().join(folder)).len(), 1);
    }
}
