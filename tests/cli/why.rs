//! `jobweir why`, on journals that are written by hand.

use std::process::Command;

use serde_json::{Value, json};

use crate::product::{Folder, Ran};

/// 2026-01-01T00:00:00Z
const START: i64 = 1_767_225_600;

fn line(user: &str, hour: i64, ids: Value, name: &str) -> String {
    let mut line = json!({"journal": 1, "decision": {"verdict": "accept", "queue": null, "job": {}}});
    line.as_object_mut().unwrap().extend(ids.as_object().unwrap().clone());
    let mut input =
        json!({"request": {"Name": name}, "user": user, "actor": user, "now": START + hour * 3600});
    if ids.get("job_id").is_some() {
        input["record"] = json!({"job": {}, "note": null, "started": false});
    }
    line.as_object_mut().unwrap().extend(
        [("revision", json!("r")), ("mode", json!("enforce")), ("facts", json!("f")), ("input", input)]
            .map(|(key, value)| (key.to_owned(), value)),
    );
    format!("{line}\n")
}

/// Job 7 is bob's first, and then ann's. Her job's updates are spread over the later files.
fn rotated() -> Folder {
    let folder = Folder::with(&[
        (
            "j.jsonl.10",
            &(line("bob", 0, json!({"new_job_id": 7}), "old")
                + &line("bob", 1, json!({"job_id": 7}), "older")),
        ),
        (
            "j.jsonl.2",
            &(line("ann", 2, json!({"new_job_id": 7}), "a")
                + &line("ann", 3, json!({"new_job_id": 70}), "other")),
        ),
        ("j.jsonl-20260101", &line("ann", 4, json!({"job_id": 5, "also": [[6, 9]]}), "b")),
        (
            "j.jsonl",
            &(line("anna", 5, json!({}), "\"user\":\"ann\"") + &line("ann", 6, json!({"job_id": 7}), "c")),
        ),
        ("j.prom", "not a journal"),
    ]);
    assert!(
        Command::new("gzip")
            .args(["j.jsonl.10", "j.jsonl.2"])
            .current_dir(folder.path())
            .status()
            .unwrap()
            .success()
    );
    folder
}

fn names(folder: &Folder, words: &str) -> (String, Ran) {
    let ran = folder.jobweir(&format!("why --format json {words}"));
    let told = ran.json();
    let names =
        told["decisions"].as_array().unwrap().iter().map(|it| it["request"]["Name"].as_str().unwrap());
    (Vec::from_iter(names).join(" "), ran)
}

#[test]
fn a_job_or_a_user_is_followed_through_rotated_files_in_order() {
    let folder = rotated();
    for (words, expected) in [
        ("7", "a b c"),
        ("7.batch", "a b c"),
        ("70", "other"),
        ("--user ann", "a other b c"),
        ("--user ann --since '2026-01-01 03:00'", "other b c"),
        ("--user ann --since 2026-01-01T05:00+01:00", "b c"),
        ("--user ann --since 'now-9000days'", "a other b c"),
        ("--user ann --since yesterday", ""),
        ("--user ann --since 2h", ""),
        ("99", ""),
    ] {
        for journal in ["j.jsonl", ".", "j.jsonl --journal j.jsonl.2.gz"] {
            let (names, ran) = names(&folder, &format!("{words} --journal {journal}"));
            assert_eq!((&*names, ran.status), (expected, i32::from(expected.is_empty())), "{words}: {ran:?}");
        }
    }
}

#[test]
fn the_journals_of_two_controllers_are_merged() {
    let folder = rotated();
    folder.write(
        "backup",
        line("bob", 1, json!({}), "first") + &line("ann", 5, json!({"job_id": 7}), "between"),
    );
    assert_eq!(names(&folder, "7 --journal j.jsonl --journal backup").0, "a b between c");
}

#[test]
fn damage_and_lost_lines_are_told_and_the_rest_is_read() {
    let folder = rotated();
    let whole = line("ann", 6, json!({"job_id": 7}), "c");
    let lost = json!({"journal": 1, "lost": 12, "now": START + 5 * 3600});
    folder
        .write("j.jsonl", format!("{}\n{lost}\n{}", &whole[..whole.len() - 9], whole.replace('\n', "\r\n")));
    let packed = std::fs::read(folder.path().join("j.jsonl.2.gz")).unwrap();
    folder.write("j.jsonl.2.gz", &packed[..packed.len() - 4]);
    folder.write("j.jsonl.3.xz", b"\xfd7zXZ\0\n");
    let (names, ran) = names(&folder, "7 --journal j.jsonl");
    assert_eq!(names, "a b c");
    for told in
        ["could not journal 12 decisions", "cut off", "j.jsonl.2.gz", "j.jsonl.3.xz`: it is no journal"]
    {
        assert!(ran.stderr.contains(told), "{told}: {ran:?}");
    }
}

#[test]
fn a_job_s_text_stays_text() {
    let folder =
        Folder::with(&[("j", &line("ann", 0, json!({"new_job_id": 1}), "a\u{1b}[2J\n$(id)\u{202e}"))]);
    for words in ["1", "1 --format json"] {
        let told = folder.jobweir(&format!("why --journal j {words}")).stdout;
        assert!(told.contains("[2J") || told.contains("\\033"), "{told}");
        assert!(!told.contains(['\u{1b}', '\u{202e}']) && !told.contains("\n$("), "{told}");
    }
}

#[test]
fn a_mistake_gets_a_clear_error() {
    let folder = rotated();
    for (words, told) in [
        ("alice --journal j.jsonl", "for a user's jobs, use --user"),
        ("--user ann --since 03/04/2026 --journal j.jsonl", "is not a time"),
        ("7 --journal j.prom", "it is no journal"),
        ("7 --journal missing", "cannot read `missing`"),
    ] {
        let ran = folder.jobweir(&format!("why {words}"));
        assert!(ran.status == 2 && ran.stderr.contains(told), "{words}: {ran:?}");
    }
}

#[test]
fn a_release_a_long_script_and_a_missing_component_are_told_truly() {
    let request = |line: String, fields: &str| line.replace(r#""Name":"x""#, fields);
    let journal = [
        request(
            line("ann", 0, json!({"new_job_id": 1}), "x"),
            &format!(r#""Script":"{}""#, "x".repeat(3000)),
        ),
        request(line("ann", 1, json!({"job_id": 1}), "x"), r#""Hold":false"#),
        line("bob", 2, json!({"new_job_id": 2}), "x"),
    ];
    let folder = Folder::with(&[("j", &journal.concat())]);
    let told = folder.jobweir("why --journal j 1").stdout;
    for part in ["too long to show", "-- sbatch job.sh\n", "updates job 1: release\n", "--update=release"] {
        assert!(told.contains(part), "`{part}` is not in:\n{told}");
    }
    assert_eq!(folder.jobweir("why --journal j 1+1").status, 1);
}
