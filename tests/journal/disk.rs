//! The writer, on a file that is rotated, torn, missing or slow.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::sync::mpsc;

use super::{Bench, Contents};

#[test]
fn facts_are_written_once_for_each_change() {
    let bench = Bench::new();
    for (job, cluster) in [("1", "a"), ("2", "a"), ("3", "b"), ("4", "b"), ("5", "a")] {
        bench.submit(job, cluster);
        bench.settle();
    }
    assert_eq!(bench.contents().jobs(), ["1@a", "2@a", "3@b", "4@b", "5@a"]);
    assert_eq!(fs::read_to_string(&bench.path).unwrap().lines().count(), 5 + 3);
}

#[test]
fn a_file_that_follows_a_renamed_truncated_or_deleted_one_reads_alone() {
    let bench = Bench::new();
    let rename = || fs::rename(&bench.path, bench.path.with_extension("1")).unwrap();
    let truncate = || drop(File::create(&bench.path).unwrap());
    let replace = || [&rename as &dyn Fn(), &truncate].iter().for_each(|step| step());
    for rotate in [&rename as &dyn Fn(), &truncate, &replace, &|| fs::remove_file(&bench.path).unwrap()] {
        bench.submit("before", "a");
        bench.settle();
        rotate();
        bench.submit("after", "a");
        assert_eq!(bench.contents().jobs(), ["after@a"]);
    }
    assert_eq!(bench.settle(), (8, 0));
}

#[test]
fn a_line_torn_at_any_byte_spoils_no_other() {
    let bench = Bench::new();
    bench.submit("old", "a");
    bench.settle();
    let whole = fs::read(&bench.path).unwrap();
    for length in 0..whole.len() {
        fs::write(&bench.path, &whole[..length]).unwrap();
        bench.submit("new", "b");
        let contents = bench.contents();
        let expected: &[_] = if length + 1 < whole.len() { &["new@b"] } else { &["old@a", "new@b"] };
        assert_eq!(contents.jobs(), expected, "cut at {length}");
        assert!(contents.unreadable.iter().all(|(_, why)| why == "the line is cut off"), "{contents:?}");
        assert!(jobweir_engine::journal::is_journal(&fs::read(&bench.path).unwrap()), "cut at {length}");
    }
}

#[test]
fn the_file_is_closed_to_others_even_if_logrotate_made_it_open() {
    let bench = Bench::new();
    let mode_after_a_job = || {
        bench.submit("1", "a");
        bench.settle();
        fs::metadata(&bench.path).unwrap().mode() & 0o777
    };
    assert_eq!(mode_after_a_job(), 0o600);
    fs::set_permissions(&bench.path, Permissions::from_mode(0o644)).unwrap();
    assert_eq!(mode_after_a_job(), 0o640);
}

#[test]
fn a_missing_folder_costs_lines_and_the_journal_says_so_later() {
    let (complain, complaints) = mpsc::channel();
    let bench = Bench::at("log/jobweir.jsonl", move |text| drop(complain.send(text.to_owned())));
    for job in ["1", "2", "3"] {
        bench.submit(job, "a");
        bench.settle();
    }
    assert_eq!(bench.settle(), (0, 3));
    assert!(bench.status.snapshot().journal.unwrap().error.unwrap().contains("No such file"));

    fs::create_dir(bench.folder.path().join("log")).unwrap();
    bench.submit("4", "a");
    let contents = bench.contents();
    assert_eq!((contents.jobs(), contents.lost), (vec!["4@a".into()], 3));
    assert_eq!(bench.status.snapshot().journal.unwrap().error, None);
    let complaints = Vec::from_iter(complaints.try_iter());
    assert!(matches!(&complaints[..], [only] if only.contains("is dropping lines")), "{complaints:?}");
}

#[test]
fn a_pipe_in_its_place_is_left_alone() {
    let bench = Bench::new();
    let pipe = bench.folder.path().join("pipe");
    assert!(std::process::Command::new("mkfifo").args(["-m", "666"]).arg(&pipe).status().unwrap().success());
    symlink(&pipe, &bench.path).unwrap();
    bench.submit("1", "a");
    assert_eq!(bench.settle(), (0, 1));
    assert_eq!(fs::metadata(&pipe).unwrap().mode() & 0o777, 0o666);
}

#[test]
fn a_stalled_writer_holds_a_bounded_number_of_lines_and_bytes() {
    for (name, jobs, held) in [("x".to_owned(), 5000, 4096..=4096), ("x".repeat(1 << 20), 40, 10..=32)] {
        // The writer stalls in its first complaint, as it would on a disk that hangs.
        let (stalled, has_stalled) = mpsc::channel();
        let (release, released) = mpsc::channel::<()>();
        let bench = Bench::at("log/jobweir.jsonl", move |_| _ = (stalled.send(()), released.recv()));
        bench.submit("first", "");
        has_stalled.recv().unwrap();

        (0..jobs).for_each(|_| bench.submit(&name, "a"));
        let dropped = bench.status.snapshot().journal.unwrap().dropped;
        let waiting = 1 + jobs - dropped;
        assert!(held.contains(&waiting), "{waiting} lines are waiting");

        fs::create_dir(bench.folder.path().join("log")).unwrap();
        drop(release);
        assert_eq!(bench.settle(), (waiting, dropped));
        let contents = Contents::of(&fs::read(&bench.path).unwrap());
        assert_eq!((contents.entries.len() as u64, contents.lost), (waiting, dropped));
    }
}

#[test]
fn a_job_s_text_stays_text() {
    let name = "a\n{\"journal\":1,\"lost\":9,\"now\":0}\r\u{1b}[2J\u{7f}\u{85}\u{9b}\u{2028}\u{202e}\\";
    let bench = Bench::new();
    bench.submit(name, "a");
    let contents = bench.contents();
    assert_eq!((contents.jobs(), contents.lost), (vec![format!("{name}@a")], 0));
    let text = fs::read_to_string(&bench.path).unwrap();
    assert!(text.bytes().all(|byte| byte == b'\n' || (b' '..=b'~').contains(&byte)), "{text}");
}
