//! `jobweir priority` beside the real sshare and sprio.

mod agreement;
mod comparison;
mod coordinator;
mod nesi;

use std::fs;
use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::Value;

use super::lab::{Controller, eventually};
use super::tidying::Tidying;

/// Usage does not decay, and a controller works priorities out only as it starts.
const STILL: [&str; 2] = ["PriorityDecayHalfLife=0", "PriorityCalcPeriod=1-0"];

fn clock() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs()
}

/// Restarts the controller with these lines, waits until it has worked out every share and priority, and returns
/// the time for which it did. It also reads slurmdbd afresh, which otherwise tells it of changes in its own time.
fn recalculate(controller: &Controller, lines: &[&str]) -> u64 {
    controller.halt();
    // Under the classic algorithm, it passes over the jobs if its last calculation was in the same second.
    let halted = clock();
    eventually("the next second", || (clock() > halted).then_some(()));
    let keeps_usage = !lines.iter().any(|line| line.starts_with("PriorityUsageResetPeriod"));
    let reset = keeps_usage.then_some("PriorityUsageResetPeriod=NONE");
    controller.restart(&[&STILL, lines, reset.as_slice()].concat());
    // The last step of a calculation is to save its time.
    eventually("the controller's calculation", || {
        let saved = fs::read(controller.path("save/priority_last_decay_ran")).ok()?;
        Some(u64::from_be_bytes(*saved.first_chunk()?)).filter(|time| *time > halted)
    })
}

/// Also forgets all usage so far.
fn start_unused(controller: &Controller, lines: &[&str]) {
    recalculate(controller, &[lines, &["PriorityUsageResetPeriod=NOW"]].concat());
}

fn sacctmgr(controller: &Controller, lines: &str) {
    let script = lines.trim().lines().map(|line| format!("sacctmgr -i {line}\n")).collect::<String>();
    controller.write("work/priority.sh", script);
    controller.must("root", "sh -e priority.sh");
}

#[track_caller]
fn priority(controller: &Controller, words: &str) -> Value {
    // Another test may have left a policy beside slurm.conf.
    let policy = if words.contains("--policy") { "" } else { "--no-policy" };
    let ran = controller.run("root", &format!("jobweir priority --format json {policy} {words}"));
    let both = || controller.run("root", "sh -c 'jobweir priority; sshare -a -l -m'").stdout;
    assert_eq!((ran.status, &*ran.stderr), (0, ""), "{words}\n{}", both());
    ran.json()
}

/// Submits a job that is eligible. Its partition must be down.
#[track_caller]
fn submit(controller: &Controller, user: &str, options: &str) -> String {
    controller.must(user, &format!("sbatch --parsable {options} job.sh")).trim().to_owned()
}

#[track_caller]
fn factor<'a>(job: &'a Value, name: &str) -> &'a Value {
    let found = job["factors"].as_array().unwrap().iter().find(|factor| factor["name"] == name);
    found.unwrap_or_else(|| panic!("there is no factor {name}: {job}"))
}
