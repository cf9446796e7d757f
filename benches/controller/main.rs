//! The whole plugin call in a real slurmctld, with the journal on, beside Slurm's own Lua plugin.
//!
//! `CONTROLLER_JOBS` sets how many jobs each side gets, and `CONTROLLER_SUITE=bookworm` takes Slurm 22.05. Arguments name
//! the parts to run: `calls`, `array`, `throughput`, `memory`, `reloads`, `script`, `counting` and `yaml`.
#![allow(clippy::panic, clippy::unwrap_used, reason = "a failed step fails the benchmark")]
#![allow(dead_code, reason = "it uses only a part of the modules that it shares")]

mod array;
#[path = "../../tests/controller/cori_cluster.rs"]
mod cori_cluster;
#[path = "../cori_parts.rs"]
mod cori_parts;
mod counting;
mod jobs;
#[path = "../../tests/controller/lab.rs"]
mod lab;
mod memory;
#[path = "../../tests/product.rs"]
mod product;
mod script;
mod throughput;
mod timing;

use std::process::Command;
use std::{env, fs};

use self::lab::{Controller, SUITES};
use self::product::{Ran, checkout, command};

/// The script's switch for the checks that the extension makes.
const WITH_CHECKS: &str = "EXTENSION_CHECKS = true";

/// A running cluster, which is stopped even if the benchmark fails.
struct Cluster(&'static str);

fn main() {
    if let Some(need) = unmet_need() {
        return println!("skipped the benchmark in a real slurmctld, which needs {need}");
    }
    let jobs = env::var("CONTROLLER_JOBS").map_or(1000, |jobs| jobs.parse().unwrap());
    let wanted = env::var("CONTROLLER_SUITE").unwrap_or("trixie".into());
    let (suite, release) = SUITES.into_iter().find(|(suite, _)| *suite == wanted).unwrap();

    let _cluster = Cluster::start(suite);
    let controller = Controller::new(suite, release);
    controller.install();
    timing::build_plugin(&controller);
    cori_cluster::enforce(&controller);
    controller.must("root", "sacctmgr -i modify qos premium set MaxSubmitJobsPerUser=-1");

    let cori = checkout("site-policies/cori");
    let script = fs::read_to_string(cori.join("job_submit.lua")).unwrap();
    controller.write("etc/job_submit.lua", &script);
    let parts = Vec::from_iter(env::args().skip(1).filter(|word| !word.starts_with('-')));
    let small = Controller::new(suite, release);
    let title = format!("Slurm {release}, Cori with its Rust extension");
    let all: [(&str, &dyn Fn()); 7] = [
        ("calls", &|| timing::compare(&controller, &title, jobs, &[])),
        ("array", &|| array::compare(&small, &[])),
        ("throughput", &|| throughput::compare(&small)),
        ("memory", &|| memory::report(&small)),
        ("reloads", &|| memory::over_reloads(&small)),
        ("script", &|| script::compare(&controller, &small, jobs)),
        ("counting", &|| counting::compare(&small)),
    ];
    let is_wanted = |name: &str| parts.is_empty() || parts.iter().any(|part| part == name);
    all.iter().filter(|(name, _)| is_wanted(name)).for_each(|(_, run)| run());
    if !is_wanted("yaml") {
        return;
    }

    controller.write("etc/policy.yaml", serde_yaml::to_string(&cori_parts::in_yaml_alone(&cori)).unwrap());
    assert!(script.contains(WITH_CHECKS));
    controller.write("etc/job_submit.lua", script.replace(WITH_CHECKS, "EXTENSION_CHECKS = false"));
    timing::compare(&controller, &format!("Slurm {release}, Cori in YAML alone"), jobs, &[]);
}

fn median(mut figures: Vec<f64>) -> f64 {
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}

fn unmet_need() -> Option<&'static str> {
    let succeeds =
        |test| Command::new("sh").args(["-c", test]).output().is_ok_and(|ran| ran.status.success());
    let needs = [
        ("root", "[ $(id -u) -eq 0 ]"),
        ("Debian", "grep -qx ID=debian /etc/os-release"),
        ("network and mount namespaces", "unshare --net --mount true"),
    ];
    needs.into_iter().find(|(_, test)| !succeeds(test)).map(|(need, _)| need)
}

/// Restarts slurmctld with no jobs, since the Lua plugin's time grows with their number.
fn restart_empty(controller: &Controller, lines: &[&str]) {
    controller.halt();
    controller.must("root", "sh -c 'rm -rf ../save/job_state* ../save/hash.*'");
    controller.restart(lines);
}

impl Cluster {
    fn start(suite: &'static str) -> Self {
        let cluster = Self(suite);
        let ran = cluster.run("start");
        assert_eq!(ran.status, 0, "the cluster did not start: {}", ran.stderr);
        cluster
    }

    fn run(&self, verb: &str) -> Ran {
        Ran::of(command(checkout("tests/cluster/cluster")).args([verb, self.0]))
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.run("stop");
    }
}
