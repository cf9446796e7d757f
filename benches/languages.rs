//! What an extension costs in each language: to build, to load, and for each job.
//!
//! Each is what `jobweir extension new` writes, so all do the same work. `make bench` gets their toolchains.
#![allow(clippy::panic, clippy::unwrap_used, reason = "a failed step fails the benchmark")]

use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Instant;
use std::{env, fs};

use criterion::Criterion;
use jobweir_engine::{Field, Input, Job, Revision, decide};
use jobweir_policy::decide_next;
use jobweir_policy::script::ScriptState;

const LANGUAGES: [&str; 5] = ["rust", "c", "go", "python", "js"];

/// The nearest that a policy comes to the template's without an extension.
const YAML: &str = "
preprocess:
  - Label: large-jobs-fill-racks
    MatchingCriteria: {MinNodes: 17}
    Requirements: {RequireNodes: [32, 48, 64]}
    Apply: {ExecutionComment: 2 racks}";

/// The template's work, as a site's script would do it.
const LUA: &str = r#"
function slurm_job_submit(job_desc, part_list, submit_uid)
    local nodes = job_desc.min_nodes == slurm.NO_VAL and 1 or job_desc.min_nodes
    local racks = math.ceil(nodes / 16)
    if racks < 2 then return slurm.SUCCESS end
    if nodes % 16 ~= 0 then
        slurm.log_user("ask for a multiple of 16 nodes")
        return slurm.ERROR
    end
    job_desc.comment = racks .. " racks"
    return slurm.SUCCESS
end
function slurm_job_modify(job_desc, job_rec, part_list, modify_uid) return slurm.SUCCESS end"#;

fn main() {
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let folder = scratch.path();
    jobweir_engine::cache::keep_in(folder.join("compiled"), drop);
    jobweir_engine::installation::installed_with(program());

    let mut policies = Vec::new();
    println!(
        "| Language | Size | Build | First load | Later loads | From an edit to a test |\n|---|---|---|---|---|---|"
    );
    for language in LANGUAGES {
        jobweir(folder, &["extension", "new", language, "--lang", language]);
        let build = seconds(|| jobweir(folder, &["extension", "build", language]));
        let policy = folder.join(language).join("policy.yaml");
        // Separate processes, so that only the compile cache can make the second one faster.
        let load = || seconds(|| jobweir(folder, &["explain", "--policy", language, "--", "sbatch"]));
        let (first, later) = (load(), load());
        let names = ["src/lib.rs", "extension.c", "extension.go", "extension.py", "extension.js"];
        let source =
            names.map(|name| policy.with_file_name(name)).into_iter().find(|it| it.exists()).unwrap();
        fs::write(&source, fs::read_to_string(&source).unwrap().replace("at least 1", "1 or more")).unwrap();
        let edit = seconds(|| {
            jobweir(folder, &["extension", "build", language]);
            jobweir(folder, &["test", "--policy", language]);
        });
        let kilobytes = fs::metadata(policy.with_file_name("extension.wasm")).unwrap().len() / 1000;
        println!(
            "| {language} | {kilobytes} KB | {build:.1} s | {first:.2} s | {later:.2} s | {edit:.1} s |"
        );
        policies.push((language, policy));
    }
    for (name, file, text) in [("lua", "job_submit.lua", LUA), ("yaml", "policy.yaml", YAML)] {
        fs::write(folder.join(file), text).unwrap();
        policies.push((name, folder.join(file)));
    }

    let input = Input::submission(Job::new().with(Field::Nodes, 32), "alice", Arc::default());
    let mut criterion = Criterion::default().configure_from_args();
    for (name, path) in policies {
        let revision = Revision::load(&path).unwrap_or_else(|error| panic!("{error}"));
        let decision = decide(revision.policy(), &input);
        assert!(decision.job.text(Field::Comment).is_some_and(|text| text == "2 racks"), "{decision:?}");
        criterion.bench_function(&format!("language/{name}"), |b| {
            let mut state = ScriptState::default();
            b.iter(|| decide_next(revision.policy(), black_box(&input), &mut state))
        });
    }
    criterion.final_summary();
}

fn program() -> PathBuf {
    env::current_exe().unwrap().ancestors().nth(2).unwrap().join("jobweir")
}

fn jobweir(folder: &Path, arguments: &[&str]) {
    let mut command = Command::new(program());
    command.args(arguments).current_dir(folder).env("JOBWEIR_CACHE", folder.join("compiled"));
    let output =
        command.envs(env::var_os("JOBWEIR_GUEST_RUSTC").map(|path| ("RUSTC", path))).output().unwrap();
    assert!(output.status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
}

fn seconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}
