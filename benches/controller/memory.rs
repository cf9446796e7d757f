//! The resident memory that Cori with its extension adds to slurmctld.
//!
//! To try a job with a GRES, slurmctld takes some KB for each node, and each malloc arena keeps that: over 700 MB
//! with all of Cori's nodes. So the cluster is the small one, and without the plugin jobs ask for the policy's GRES.

use std::fs;

use crate::lab::Controller;
use crate::{jobs, restart_empty};

const JOBS: usize = 200;
const PLUGIN: &str = "JobSubmitPlugins=jobweir";

/// The policy's files are in place.
pub fn report(controller: &Controller) {
    let without = resident_after_jobs(controller, &[], "--gres=craynetwork:1");
    println!(
        "\nResident memory of slurmctld after {JOBS} jobs on 500 nodes, {without:.1} MB without a plugin"
    );
    controller.halt();
    fs::remove_dir_all(controller.path("save/jobweir")).unwrap();
    for cache in ["an empty", "a warm"] {
        let added = resident_after_jobs(controller, &[PLUGIN], "") - without;
        println!("  added by Cori with its extension, with {cache} compile cache: {added:.1} MB");
    }
}

fn resident_after_jobs(controller: &Controller, lines: &[&str], options: &str) -> f64 {
    restart_empty(controller, lines);
    if !lines.is_empty() {
        controller.log_until("is in force");
    }
    jobs::send(controller, JOBS, "j", options);
    let pid = fs::read_to_string(controller.path("run/slurmctld.pid")).unwrap();
    let usage = fs::read_to_string(format!("/proc/{}/smaps_rollup", pid.trim())).unwrap();
    let kibibytes = usage.lines().find_map(|line| line.strip_prefix("Rss:")?.strip_suffix("kB")).unwrap();
    kibibytes.trim().parse::<f64>().unwrap() * 1024.0 / 1e6
}
