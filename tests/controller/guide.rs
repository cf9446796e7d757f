//! Follows a page, such as docs/rollout.md, on real controllers.
//!
//! An `ini` block replaces the lines of slurm.conf that the guide sets, and a block with a title is a file beside
//! slurm.conf. In a `console root` block each `$` line is run there, and `...` stands for any text.

use std::fs;
use std::thread::sleep;
use std::time::{Duration, Instant};

use super::lab::{Controller, on_both};
use super::observing::LUA;
use crate::docs::blocks;
use crate::product::{Ran, checkout};

const KEYS: [&str; 2] = ["JobSubmitPlugins=", "SlurmctldParameters="];
/// Enough for a busy machine to compile Python's interpreter.
const PATIENCE: Duration = Duration::from_secs(240);

pub fn is_match(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once("...") else { return pattern == text };
    text.strip_prefix(start)
        .is_some_and(|text| (0..=text.len()).filter_map(|at| text.get(at..)).any(|text| is_match(rest, text)))
}

fn configure(controller: &Controller, lines: &str) {
    let old = fs::read_to_string(controller.path("etc/slurm.conf")).unwrap();
    let kept = old.split_inclusive('\n').filter(|line| !KEYS.iter().any(|key| line.starts_with(key)));
    controller.write("etc/slurm.conf", kept.chain([lines]).collect::<String>());
}

fn shell(controller: &Controller, line: &str) -> String {
    let mut bash = controller.command("root", "bash -c");
    bash.arg(format!("exec 2>&1; cd ../etc; {line}"))
        .env("SLURM_SOURCE", controller.base.join("source"))
        .env("JOURNAL", controller.path("log/jobweir.jsonl"));
    Ran::of(&mut bash).stdout
}

fn run(controller: &Controller, line: &str, expected: &str) {
    let deadline = Instant::now() + PATIENCE;
    loop {
        let got = shell(controller, line);
        if is_match(expected.trim_end(), got.trim_end()) {
            return;
        }
        // The status and the journal follow a moment behind, and a reader would look again.
        let only_looks = line.starts_with("jobweir status") || line.starts_with("jobweir replay");
        assert!(only_looks && Instant::now() < deadline, "`{line}` printed:\n{got}");
        sleep(Duration::from_millis(100));
    }
}

/// Takes every step of a page.
pub fn follow(controller: &Controller, page: &str) {
    let (mut settings, mut commands) = (String::new(), 0);
    for block in blocks(page) {
        if let Some((_, name)) = block.info.split_once("title=") {
            controller.write(&format!("etc/{name}"), &block.text);
        } else if block.info == "ini" {
            configure(controller, &block.text);
            settings = block.text;
        } else {
            assert_eq!(block.info, "console root", "nothing runs the block at line {}", block.line);
            for example in format!("\n{}", block.text).split("\n$ ").skip(1) {
                commands += 1;
                match example.split_once('\n').unwrap_or((example, "")) {
                    ("systemctl restart slurmctld", _) => {
                        controller.restart(&Vec::from_iter(settings.lines()))
                    }
                    (line, expected) => run(controller, line, expected),
                }
            }
        }
    }
    assert!(commands > 10, "the steps were not found");
}

#[test]
#[ignore = "needs real Slurm"]
fn the_guide_to_rolling_out_can_be_followed() {
    let page = fs::read_to_string(checkout("docs/rollout.md")).unwrap();
    on_both(|controller| {
        controller.write("etc/job_submit.lua", LUA.replace("slurm.log_user(", "slurm.log_info("));
        controller.start_afresh(&["JobSubmitPlugins=lua"]);
        fs::remove_file(controller.path("plugins/job_submit_jobweir.so")).unwrap();
        follow(controller, &page);
    });
}
