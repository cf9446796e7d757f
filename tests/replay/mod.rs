//! `jobweir replay`, on histories that the tests make up.

mod comparing;
mod doubts;
mod files;
mod journals;
mod sameness;

use serde_json::Value;

use crate::product::{Folder, Ran, built, command};

const OLD: &str = "\
queues:
  debug:
    MatchingCriteria: {Qos: debug}
    Requirements: {RequireMaxTimeLimit: 1h}
    EvaluationPriority: 3
  large:
    MatchingCriteria: {MinNodes: 100}
    Apply: {ExecutionQos: large}
    EvaluationPriority: 2
  small: {EvaluationPriority: 1}
";

/// It halves `debug`'s time and `large`'s size, and has a rule that no job here meets.
const NEW: &str = "\
queues:
  debug:
    MatchingCriteria: {Qos: debug}
    Requirements: {RequireMaxTimeLimit: 30m}
    EvaluationPriority: 3
  large:
    MatchingCriteria: {MinNodes: 50}
    Apply: {ExecutionQos: large}
    EvaluationPriority: 2
  small: {EvaluationPriority: 1}
postprocess:
  - {Label: huge, MatchingCriteria: {MinNodes: 10000}, Apply: {Warn: that is the whole machine}}
";

const HEADER: &str = "JobID|User|Account|QOS|NNodes|Timelimit|Elapsed|Submit|JobName\n";

const ROWS: &str = "\
1|alice|physics|debug|1|00:45:00|00:30:00|2030-01-01T08:00:00|try
1.batch||physics||1||00:30:00|2030-01-01T08:00:00|batch
2|bob|biology|normal|64|02:00:00|01:00:00|2030-01-01T09:00:00|fold
3|bob|biology|normal|80|02:00:00|02:00:00|2030-01-01T09:00:00|fold
4|carol|physics|normal|50|02:00:00|00:30:00|2030-01-02T09:00:00|lattice
5|carol|physics|normal|8K|02:00:00|00:00:00|2030-01-02T10:00:00|lattice
6|alice|physics|normal|2|02:00:00|01:00:00|2030-01-02T11:00:00|plot
7|alice|physics|debug|2|02:00:00|00:00:00|2030-01-02T12:00:00|try
";

fn site() -> Folder {
    Folder::with(&[("policy.yaml", NEW), ("old.yaml", OLD), ("jobs.psv", &format!("{HEADER}{ROWS}"))])
}

/// Runs a line in a shell that finds `jobweir`.
fn shell(folder: &Folder, line: &str) -> Ran {
    let path = format!("{}:{}", built("jobweir").parent().unwrap().display(), std::env::var("PATH").unwrap());
    Ran::of(command("bash").args(["-c", line]).current_dir(folder.path()).env("PATH", path))
}

/// The last step of what `explain` makes of a group's example.
fn explained(folder: &Folder, group: &Value) -> Value {
    let example = &group["example"];
    assert_eq!(example["is_exact"], true, "{example}");
    let line = example["command"].as_str().unwrap().replacen(" explain ", " explain --format json ", 1);
    shell(folder, &line).json()["steps"].as_array().unwrap().last().unwrap().clone()
}

/// Each cause's title and number of jobs.
fn causes(report: &Value) -> Vec<(&str, u64)> {
    let causes = report["causes"].as_array().unwrap().iter();
    causes.map(|cause| (cause["title"].as_str().unwrap(), cause["jobs"].as_u64().unwrap())).collect()
}
