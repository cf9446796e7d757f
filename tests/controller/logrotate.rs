//! The journal under the real logrotate, with the file that we ship. The clusters' set-up installs logrotate.

use std::fs;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use super::lab::eventually;
use crate::journal::{Bench, Contents};
use crate::product::{Ran, checkout};

const ROTATIONS: usize = 5;

/// Rotates a journal while jobs are recorded. Gives the number recorded and the files' jobs, oldest first.
fn rotate_under_load(method: &str) -> (u64, Vec<String>) {
    let bench = Bench::new();
    let shipped = fs::read_to_string(checkout("docs/jobweir.logrotate")).unwrap();
    let settings = shipped
        .replace("/var/log/slurm/jobweir.jsonl", bench.path.to_str().unwrap())
        .replace("    create\n", &format!("    {method}\n"));
    bench.folder.write("settings", settings);

    let is_done = AtomicBool::new(false);
    let runs: Vec<_> = thread::scope(|scope| {
        scope.spawn(|| {
            for number in (0..).take_while(|_| !is_done.load(Ordering::Relaxed)) {
                bench.submit(&number.to_string(), "a");
                bench.settle();
            }
        });
        let rotate = |_| {
            eventually("a line", || fs::metadata(&bench.path).ok().filter(|file| file.len() > 0));
            let mut logrotate = Command::new("/usr/sbin/logrotate");
            logrotate
                .args(["--force", "--state", "state", "settings"])
                .current_dir(bench.folder.path())
                .output()
        };
        let runs = (0..ROTATIONS).map(rotate).collect();
        is_done.store(true, Ordering::Relaxed);
        runs
    });
    for run in runs.into_iter().map(Result::unwrap) {
        assert!(run.status.success() && run.stderr.is_empty(), "{run:?}");
    }

    let endings = (2..=ROTATIONS).rev().map(|age| format!(".{age}.gz")).chain([".1".into(), String::new()]);
    let read_alone = |ending| {
        let text = Ran::of(Command::new("zcat").arg("-f").arg(format!("{}{ending}", bench.path.display())));
        let contents = Contents::of(text.stdout.as_bytes());
        // logrotate's copy may end inside the line that is being written.
        let may_be_cut = usize::from(method == "copytruncate" && !text.stdout.ends_with('\n'));
        assert!(
            text.status == 0 && contents.unreadable.len() <= may_be_cut,
            "{ending}: {:?}",
            contents.unreadable
        );
        contents.jobs()
    };
    let (written, dropped) = bench.settle();
    assert_eq!(dropped, 0);
    (written, endings.flat_map(read_alone).collect())
}

#[test]
#[ignore = "needs root and logrotate"]
fn rotation_by_renaming_loses_no_line_and_each_file_reads_alone() {
    let (written, jobs) = rotate_under_load("create");
    assert!(jobs.into_iter().eq((0..written).map(|number| format!("{number}@a"))));
}

#[test]
#[ignore = "needs root and logrotate"]
fn after_copytruncate_each_file_reads_alone() {
    // logrotate itself loses what is written between its copy and its truncation.
    let (_, jobs) = rotate_under_load("copytruncate");
    let numbers = jobs.iter().map(|job| job.strip_suffix("@a").unwrap().parse::<u64>().unwrap());
    assert!(jobs.len() >= ROTATIONS && numbers.is_sorted_by(|a, b| a < b));
}
