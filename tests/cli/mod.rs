//! The verbs that need no controller, run as an administrator would.

mod accounting;
mod check;
mod counts;
mod doctor;
mod exceptions;
mod explain;
mod federation;
mod generated;
mod include;
mod init;
mod levels;
mod licences;
mod modes;
mod newer_slurm;
mod options;
mod page_values;
mod priority;
mod proofs;
mod requirements;
mod spank;
mod status;
mod statuses;
mod test;
pub mod users_page;
mod why;

use crate::product::Folder;

const POLICY: &str = "\
defaults: {TimeLimit: 30}
queues:
  large:
    MatchingCriteria: {Qos: regular, MinNodes: 100}
    Apply: {ExecutionQos: regular_0, Warn: large jobs start on Tuesdays}
    EvaluationPriority: 3
  regular:
    MatchingCriteria: [{Qos: regular}, {Qos: None, Partition: batch}]
    Requirements: {RequireMaxTimeLimit: 2h}
    Apply: {ExecutionQos: regular_1}
    EvaluationPriority: 2
  debug:
    MatchingCriteria: {Qos: debug}
    Requirements: {RequireMaxNodes: 2}
    EvaluationPriority: 1
";

const CLUSTER: &str = "\
partitions:
  batch: {Default: true}
  gpu: {}
qos:
  regular_0: {}
  regular_1: {}
  premium: {}
  debug: {MaxWall: 30, MaxNodes: 2, MaxCpus: 64}
accounts:
  physics: {Parent: science}
licenses:
  matlab: {Count: 4}
users:
  alice: {Uid: 5001, DefaultAccount: physics}
";

/// A folder with a small policy, its cluster's facts and a script.
fn site() -> Folder {
    Folder::with(&[("policy.yaml", POLICY), ("cluster.yaml", CLUSTER), ("job.sh", "#!/bin/sh\n")])
}
