//! Times both plugins' calls through `timed.c`, checks that they decided alike, and prints the ratios.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::lab::Controller;
use crate::product::{Ran, checkout};
use crate::{jobs, restart_empty};

/// Jobs whose calls are not counted: each side's first ones resolve symbols and start on fresh memory.
const WARM_UP: usize = 80;
const CALLS: &str = "log/timed.txt";

/// A line of `timed.c`.
struct Call {
    is_update: bool,
    is_lua: bool,
    job: usize,
    microseconds: f64,
    is_accepted: bool,
    found_jobs_changed: bool,
}

pub fn build_plugin(controller: &Controller) {
    controller.write("work/empty/config.h", "");
    let define = |name: &str, path: PathBuf| format!("-D{name}={path:?}");
    let mut cc = Command::new("cc");
    cc.args(["-std=gnu11", "-O2", "-Wall", "-Wextra", "-Werror", "-fPIC", "-shared"]);
    for folder in
        [controller.path("work/empty"), controller.base.join("source"), controller.base.join("include")]
    {
        cc.arg("-isystem").arg(folder);
    }
    cc.arg(define("CALLS", controller.path(CALLS)));
    cc.arg(define("LUA_PLUGIN", controller.base.join("lib/job_submit_lua.so")));
    cc.arg(define("JOBWEIR_PLUGIN", controller.path("plugins/job_submit_jobweir.so")));
    cc.arg(checkout("benches/controller/timed.c"))
        .arg("-o")
        .arg(controller.path("plugins/job_submit_timed.so"));
    let ran = Ran::of(&mut cc);
    assert_eq!(ran.status, 0, "{ran:?}");
}

/// The policy and the script are in place. `lines` are added to slurm.conf.
pub fn compare(controller: &Controller, title: &str, jobs: usize, lines: &[&str]) {
    restart_empty(controller, &[&["JobSubmitPlugins=timed"], lines].concat());
    controller.log_until("is in force");
    controller.decisions();
    jobs::send(controller, WARM_UP + jobs, "lj", "");
    let calls = calls(controller);
    let queued = check_alike(controller, &calls);
    assert_eq!(calls.iter().filter(|call| !call.is_update).count(), 2 * (WARM_UP + jobs));
    assert_eq!(controller.decisions().len(), calls.len() / 2, "the journal lacks calls");

    print_heading(&format!("{title}, as the queue grows to {queued} jobs; both sides decided alike"));
    for (event, is_update) in [("job_submit", false), ("job_modify", true)] {
        let counted = || calls.iter().filter(|call| call.is_update == is_update && call.job >= WARM_UP);
        print_row(event, counted());
        // Only the first call in each second lists the jobs, so a quiet cluster has a greater share of those.
        print_row("  less those that list the queue", counted().filter(|call| !call.found_jobs_changed));
    }
}

/// The time of all the calls since slurmctld started.
pub fn seconds_so_far(controller: &Controller) -> f64 {
    calls(controller).iter().map(|call| call.microseconds / 1e6).sum()
}

/// Prints one row for all the calls since slurmctld started.
pub fn print_all(controller: &Controller, title: &str) {
    print_heading(title);
    print_row("all calls", calls(controller).iter());
}

fn calls(controller: &Controller) -> Vec<Call> {
    fs::read_to_string(controller.path(CALLS)).unwrap().lines().filter_map(Call::read).collect()
}

fn print_heading(title: &str) {
    println!("\n{title}\n  {:<32} {:>6} {:>26} {:>26}", "", "", "median, µs", "p99, µs");
    println!(
        "  {:<32} {:>6}{}",
        "",
        "calls",
        format!(" {:>8}{:>9}{:>9}", "Lua", "jobweir", "ratio").repeat(2)
    );
}

fn print_row<'c>(title: &str, calls: impl Iterator<Item = &'c Call>) {
    let (lua, ours): (Vec<_>, Vec<_>) = calls.partition(|call| call.is_lua);
    print!("  {title:<32} {:>6}", lua.len().min(ours.len()));
    for percent in [50, 99] {
        let [lua, ours] = [&lua, &ours].map(|calls| percentile(calls, percent));
        print!(" {lua:>8.1}{ours:>9.1}{:>9.1}", lua / ours);
    }
    println!();
}

fn percentile(calls: &[&Call], percent: usize) -> f64 {
    let mut times = Vec::from_iter(calls.iter().map(|call| call.microseconds));
    times.sort_by(f64::total_cmp);
    times[(times.len() * percent).div_ceil(100) - 1]
}

/// Compares each call's verdict and each job's record, and gives the number of jobs.
fn check_alike(controller: &Controller, calls: &[Call]) -> usize {
    let mut sides = [BTreeMap::<usize, String>::new(), BTreeMap::new()];
    let mut add =
        |is_lua: bool, job, fact: &str| sides[usize::from(is_lua)].entry(job).or_default().push_str(fact);
    for call in calls {
        add(call.is_lua, call.job, if call.is_accepted { "accepted " } else { "refused " });
    }
    let records = controller.must("root", "squeue --all --noheader -o '%j %q %P %f %b %D %l'");
    for (name, record) in records.lines().filter_map(|line| line.split_once(' ')) {
        add(name.starts_with('l'), name[1..].parse().unwrap(), record);
    }
    let [ours, lua] = sides;
    assert_eq!(ours.len(), lua.len());
    for (ours, lua) in ours.iter().zip(&lua) {
        assert_eq!(
            ours,
            lua,
            "jobweir and the script differ; the jobs are in {:?}",
            controller.path("work/send.sh")
        );
    }
    records.lines().count()
}

impl Call {
    /// Nothing, for a job that is not one of the mix.
    fn read(line: &str) -> Option<Self> {
        let [event, name, took, result, changed] = Vec::from_iter(line.split(' ')).try_into().unwrap();
        Some(Self {
            is_update: event == "update",
            is_lua: name.starts_with('l'),
            job: name[1..].parse().ok()?,
            microseconds: took.parse::<f64>().unwrap() / 1e3,
            is_accepted: result == "0",
            found_jobs_changed: changed == "1",
        })
    }
}
