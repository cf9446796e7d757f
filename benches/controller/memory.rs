//! The resident memory that Cori with its extension adds to slurmctld.
//!
//! To try a job with a GRES, slurmctld takes some KB for each node, and each malloc arena keeps that: over 700 MB
//! with all of Cori's nodes. So the cluster is the small one, and without the plugin jobs ask for the policy's GRES.

use std::fs;

use crate::lab::Controller;
use crate::{jobs, restart_empty};

const JOBS: usize = 200;
const RELOADS: usize = 500;
const PLUGIN: &str = "JobSubmitPlugins=jobweir";

/// The policy's files are in place.
pub fn report(controller: &Controller) {
    // The first start on fewer nodes takes more memory, to read the state of the others.
    restart_empty(controller, &[]);
    let without = before_and_after_jobs(controller, &[], "--gres=craynetwork:1");
    let print = |title: &str, [before, after]: [f64; 2]| println!("  {title:<46}{before:>10.1}{after:>16.1}");
    println!(
        "\n{:<48}{:>10}{:>16}",
        "Resident MB of slurmctld on 500 nodes",
        "at start",
        format!("after {JOBS} jobs")
    );
    print("without a plugin", without);
    controller.halt();
    fs::remove_dir_all(controller.path("save/jobweir")).unwrap();
    for cache in ["empty", "warm"] {
        let with = before_and_after_jobs(controller, &[PLUGIN], "");
        print(
            &format!("added by Cori with its extension, cache {cache}"),
            [0, 1].map(|at| with[at] - without[at]),
        );
    }
}

/// Each reload is of a new revision, which then judges a job that is only tried.
pub fn over_reloads(controller: &Controller) {
    restart_empty(controller, &[PLUGIN]);
    controller.log_until("is in force");
    let policy = fs::read_to_string(controller.path("etc/policy.yaml")).unwrap();
    println!("\nResident MB of slurmctld on 500 nodes, under Cori with its extension");
    for number in 1..=RELOADS {
        controller.write("etc/policy.yaml", format!("# {number}\n{policy}"));
        controller.log_until("is in force");
        controller.must("alice", "sbatch --test-only -q regular -N 2 job.sh");
        if number % 100 == 0 || number == 20 {
            println!("  after {number:>3} reloads{:>10.1}", resident(controller));
        }
    }
}

fn before_and_after_jobs(controller: &Controller, lines: &[&str], options: &str) -> [f64; 2] {
    restart_empty(controller, lines);
    if !lines.is_empty() {
        controller.log_until("is in force");
    }
    let before = resident(controller);
    jobs::send(controller, JOBS, "j", options);
    [before, resident(controller)]
}

fn resident(controller: &Controller) -> f64 {
    let pid = fs::read_to_string(controller.path("run/slurmctld.pid")).unwrap();
    let usage = fs::read_to_string(format!("/proc/{}/smaps_rollup", pid.trim())).unwrap();
    let kibibytes = usage.lines().find_map(|line| line.strip_prefix("Rss:")?.strip_suffix("kB")).unwrap();
    kibibytes.trim().parse::<f64>().unwrap() * 1024.0 / 1e6
}
