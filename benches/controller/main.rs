//! The whole plugin call in a real slurmctld, with the journal on, beside Slurm's own Lua plugin.
//!
//! `CONTROLLER_JOBS` sets how many jobs each side gets, and `CONTROLLER_SUITE=bookworm` takes Slurm 22.05.
//! `tests/cluster/cluster` says how to take a build of your own. Arguments name the parts to run: `calls`, `array`,
//! `throughput`, `memory`, `reloads`, `script`, `counting`, `yaml` and `languages`.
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
use self::product::{Folder, Ran, checkout, command};

/// The script's switch for the checks that the extension makes.
const WITH_CHECKS: &str = "EXTENSION_CHECKS = true";

/// A running cluster, which is stopped even if the benchmark fails.
struct Cluster(&'static str);

fn main() {
    if let Some(need) = unmet_need() {
        return println!("skipped the benchmark in a real slurmctld, which needs {need}");
    }
    let jobs = env::var("CONTROLLER_JOBS").map_or(1000, |jobs| jobs.parse().unwrap());
    let suite: &str = env::var("CONTROLLER_SUITE").unwrap_or_else(|_| SUITES.last().unwrap().clone()).leak();

    let _cluster = Cluster::start(suite);
    let controller = Controller::new(suite);
    let release = &controller.release;
    controller.install();
    timing::build_plugin(&controller);
    cori_cluster::enforce(&controller);
    controller.must("root", "sacctmgr -i modify qos premium set MaxSubmitJobsPerUser=-1");

    let cori = checkout("site-policies/cori");
    let script = fs::read_to_string(cori.join("job_submit.lua")).unwrap();
    controller.write("etc/job_submit.lua", &script);
    let parts = Vec::from_iter(env::args().skip(1).filter(|word| !word.starts_with('-')));
    let small = Controller::new(suite);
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

    let in_yaml = cori_parts::in_yaml_alone(&cori);
    assert!(script.contains(WITH_CHECKS));
    controller.write("etc/job_submit.lua", script.replace(WITH_CHECKS, "EXTENSION_CHECKS = false"));
    let compare = |policy: &serde_yaml::Value, what: &str| {
        controller.write("etc/policy.yaml", serde_yaml::to_string(policy).unwrap());
        timing::compare(&controller, &format!("Slurm {release}, Cori in YAML {what}"), jobs, &[]);
    };
    if is_wanted("yaml") {
        compare(&in_yaml, "alone");
    }
    for language in ["python", "js"].into_iter().filter(|_| is_wanted("languages")) {
        compare(
            &with_template(&controller, in_yaml.clone(), language),
            &format!("with a field in {language}"),
        );
    }
}

/// The policy with one more rule, which reads the field of `extension new` and refuses no job.
fn with_template(
    controller: &Controller,
    mut policy: serde_yaml::Value,
    language: &str,
) -> serde_yaml::Value {
    let folder = Folder::with(&[]);
    for words in [&format!("extension new racks --lang {language}"), "extension build racks"] {
        assert_eq!(folder.jobweir(words).status, 0);
    }
    controller.copy(&folder.path().join("racks/extension.wasm"), "etc/racks.wasm");
    // Without it, no earlier policy stands in while this one is compiled.
    let _ = fs::remove_dir_all(controller.path("save/jobweir"));
    let yaml = |text| serde_yaml::from_str::<serde_yaml::Value>(text).unwrap();
    policy["extensions"] = yaml("racks: {Module: racks.wasm, Settings: {NodesPerRack: 16}}");
    policy["postprocess"].as_sequence_mut().unwrap().push(yaml("Requirements: {RequireMaxRacks: 100000}"));
    policy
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
        ("Debian or a built Slurm", r#"[ "$JOBWEIR_SLURM_PREFIX" ] || grep -qx ID=debian /etc/os-release"#),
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
