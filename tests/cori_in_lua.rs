//! Cori's job_submit.lua decides as its policy does, so the benchmarks compare like with like.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::time::Duration;

use jobweir_engine::journal::{Decided, Journal, Mode};
use jobweir_engine::status::Status;
use jobweir_engine::{Field, Input, Policy, Revision, decide};
use jobweir_policy::ir::Stage;
use jobweir_policy::{Event, explain};
use serde_json::{Value, json};

use crate::cori::{cluster, parts, path, revision};
use crate::product::{Folder, built, cache_compiled_code};

#[path = "../benches/mixed_jobs.rs"]
mod mixed_jobs;

use mixed_jobs::Call;

/// A few calls for each way in which the policy answers. Some refusals take thousands of tries to come by.
fn sample(policy: &Policy) -> Vec<Call> {
    let mut seen = BTreeMap::new();
    let is_wanted = |call: &Call| {
        let decision = decide(policy, &call.input);
        let words = decision.messages.concat().replace(|letter: char| letter.is_ascii_digit(), "");
        let most = if decision.is_accepted() { 20 } else { 3 };
        let count = seen.entry((decision.queue, words, call.submission.is_some())).or_insert(0);
        *count += 1;
        *count <= most
    };
    mixed_jobs::calls(policy, cluster(), 50)
        .take(30_000)
        .filter(|call| !call.is_beyond_a_script(policy))
        .filter(is_wanted)
        .collect()
}

/// A folder with the script, the policy, and a journal of the calls.
fn site(policy: &str, script: &str, calls: &[Call]) -> Folder {
    let folder = Folder::with(&[("policy.yaml", policy), ("job_submit.lua", script)]);
    for name in ["extension/cori.wasm", "data/projects.txt"] {
        folder.write(name, fs::read(path(name)).unwrap());
    }
    cache_compiled_code();
    jobweir_engine::installation::installed_with(built("jobweir"));
    let [policy, script] = ["policy.yaml", "job_submit.lua"]
        .map(|name| Revision::load(&folder.path().join(name)).unwrap_or_else(|error| panic!("{error}")));
    let file = folder.path().join("journal");
    let journal = Journal::start(file.clone(), Status::new(&file, Mode::Enforce), |_| {}).unwrap();
    for call in calls {
        let input = with_both_notes(call, script.policy());
        let (decision, revision) = (decide(policy.policy(), &input), policy.digest().into());
        journal.record(Decided {
            new_job_id: None,
            array_job_id: None,
            input,
            decision,
            revision,
            job_id: None,
            mode: Mode::Enforce,
            also: Vec::new(),
        });
    }
    journal.flush(Duration::from_secs(60));
    folder
}

/// To the policy, the script's note is the site's own text.
fn with_both_notes(Call { input, submission }: &Call, script: &Policy) -> Input {
    let mut input = input.clone();
    if let (Some(record), Some(submission)) = (&mut input.record, submission) {
        record.job.put(Field::AdminComment, decide(script, submission).job.get(Field::AdminComment).cloned());
    }
    input
}

fn replayed(site: &Folder) -> Value {
    site.jobweir("replay --policy policy.yaml --against job_submit.lua --format json journal").json()
}

/// Every cause of change but the script's note, which each accepted submission gets.
fn differences(report: &Value) -> Vec<&Value> {
    let causes = report["causes"].as_array().unwrap().iter();
    causes.filter(|cause| cause["title"] != "changed in `AdminComment` by `job_submit.lua`").collect()
}

fn whole() -> [String; 2] {
    ["policy.yaml", "job_submit.lua"].map(|name| fs::read_to_string(path(name)).unwrap())
}

fn yaml_alone() -> [String; 2] {
    [serde_yaml::to_string(&parts::in_yaml_alone(&path(""))).unwrap(), parts::script_of_yaml_alone(&path(""))]
}

fn assert_reach_everything(policy: &Policy, calls: &[Call]) {
    let (mut accepting, mut failed) = (BTreeSet::new(), BTreeSet::new());
    for call in calls {
        let (decision, trace) = explain(policy, &call.input);
        accepting.extend(decision.queue.clone().filter(|_| decision.is_accepted()));
        failed.extend(trace.events().iter().filter_map(|event| match event {
            Event::Required { rule, requirement, holds: false } => Some((*rule, *requirement)),
            _ => None,
        }));
    }
    assert_eq!(accepting.len(), 22, "only these queues accept a job: {accepting:?}");
    let ir = policy.ir();
    let rules = [Stage::Preprocess, Stage::Queue, Stage::Postprocess].into_iter().flat_map(|it| ir.stage(it));
    let all = rules.flat_map(|rule| (0..ir.rules[rule].requirements.len()).map(move |index| (rule, index)));
    let name = |(rule, index): (usize, usize)| {
        format!("{}: {}", ir.rules[rule].label, ir.rules[rule].requirements[index].test.text)
    };
    let unreached: Vec<_> = all.filter(|requirement| !failed.contains(requirement)).map(name).collect();
    assert!(unreached.is_empty(), "no job fails {unreached:#?}");
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn replay_finds_no_difference_on_jobs_that_reach_every_queue_and_refusal() {
    let revision = revision();
    let calls = sample(revision.policy());
    assert_reach_everything(revision.policy(), &calls);
    for [policy, script] in [whole(), yaml_alone()] {
        let own = Revision::load(&site(&policy, &script, &[]).path().join("policy.yaml")).unwrap();
        let calls =
            Vec::from_iter(calls.iter().filter(|call| !call.is_beyond_a_script(own.policy())).cloned());
        let updates = calls.iter().filter(|call| call.submission.is_some()).count();
        let report = replayed(&site(&policy, &script, &calls));
        assert_eq!(json!([report["compared"], report["updates"]]), json!([calls.len(), updates]));
        assert!(report["accepted"].as_u64().unwrap() > 400 && report["rejected"].as_u64().unwrap() > 200);
        assert!(differences(&report).is_empty(), "{:#}", json!(differences(&report)));
    }
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn replay_finds_a_script_that_was_altered() {
    let [policy, script] = yaml_alone();
    let calls: Vec<_> = mixed_jobs::calls(revision().policy(), cluster(), 50).take(400).collect();
    let site = site(&policy, &script, &calls);
    let alterations = [
        ("max_time(30)", "max_time(20)", "no longer refused"),
        ("ARCH_CPUS.haswell / 2", "ARCH_CPUS.haswell", "now refused by `shared`"),
        (r#"qos = "regular_knl_1""#, r#"qos = "regular_1""#, "changed in `Qos`"),
        ("EXTENSION_CHECKS = false", "EXTENSION_CHECKS = true", "no longer refused"),
        ("for key, value in pairs(update) do", "for key, value in pairs({}) do", "changed in `Qos`"),
    ];
    for (right, wrong, finding) in alterations {
        assert!(script.contains(right), "{right}");
        site.write("job_submit.lua", script.replace(right, wrong));
        let report = replayed(&site);
        let is_found = |cause: &&Value| cause["title"].as_str().unwrap().starts_with(finding);
        assert!(differences(&report).iter().any(is_found), "{wrong}: {:#}", report["causes"]);
    }
}
