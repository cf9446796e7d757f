//! Policies at the edges of the model, each with a real job whose existence the prover must not deny.

use std::sync::Arc;

use jobweir_policy::Policy;

use crate::audit::{Answers, NO_HURRY};
use crate::history::{SOME_DAY, Sight, Sights, Site};

/// Takes a policy and perhaps another, and a submission with its updates. Returns what the last call shows, once
/// the prover's answers are seen to allow for it.
fn audited(policies: &[&str], commands: &[&str]) -> Vec<Sight> {
    let mut policies = policies.iter().map(|text| Policy::from_yaml(&format!("version: 1\n{text}")).unwrap());
    let site = Site { policy: policies.next().unwrap(), other: policies.next(), facts: Arc::default() };
    let submitted = site.submit("alice", &shlex::split(commands[0]).unwrap(), SOME_DAY).unwrap();
    let job = commands[1..].iter().fold(submitted, |job, line| site.update(&job, "alice", line).unwrap());
    let mut seen = Sights::new();
    job.note_in(&mut seen);
    assert_eq!(Answers::all(&site, NO_HURRY).faults(&site, &seen), [""; 0]);
    job.sights
}

fn is_not_ruled_out(policies: &[&str], commands: &[&str], sight: Sight) {
    let sights = audited(policies, commands);
    assert!(sights.contains(&sight), "the job shows only {sights:?}");
}

/// For where the prover relies on the evaluator to leave no gap.
fn does_not_happen(policies: &[&str], commands: &[&str], sight: Sight) {
    assert!(!audited(policies, commands).contains(&sight));
}

fn can_match(criteria: &str, commands: &[&str]) {
    let policy = format!("preprocess: [{{Label: r, MatchingCriteria: {criteria}, Apply: {{Warn: seen}}}}]");
    is_not_ruled_out(&[&policy], commands, Sight::Acts(0));
}

#[test]
fn a_count_of_a_resource_may_be_gigabytes() {
    can_match("{Holds: 'Gres[tmp] > 5000000000'}", &["sbatch --gres=tmp:10G"]);
}

#[test]
fn an_update_may_carry_a_hold() {
    can_match("{Event: update, RequestHold: true}", &["sbatch", "Priority=0 Comment=x"]);
}

#[test]
fn an_update_that_reorders_partitions_is_judged() {
    let policy = "preprocess: [{Label: r, MatchingCriteria: {PartitionSpecified: true}, Apply: {ExecutionComment: '${Partition}'}}]";
    does_not_happen(&[policy], &["sbatch -p a,b", "Partition=b,a"], Sight::Inconsistent);
}

#[test]
fn an_update_that_respells_a_list_is_judged() {
    let policy = "preprocess: [{Label: r, MatchingCriteria: {Gres: 'gpu:2'}, Apply: {Reject: sorry}}]";
    does_not_happen(&[policy], &["sbatch --gres=gpu:1,gpu:1", "Gres=gpu:2"], Sight::Unsafe);
}

#[test]
fn an_update_that_repeats_what_the_policy_unset_is_judged() {
    let policy = "
preprocess: [{Label: r, Apply: {ExecutionNice: None}}]
invariants: [{Label: i, Requirements: {RequireNiceSpecified: false}}]";
    does_not_happen(&[policy], &["sbatch --nice=0", "Nice=0"], Sight::Breach(0));
}

#[test]
fn a_resource_is_written_in_the_policys_spelling() {
    let policy = "
preprocess: [{Label: r, Apply: {ExecutionGres: 'gpu:1'}}]
invariants: [{Label: i, Requirements: {RequireGres: 'gpu:1'}}]";
    does_not_happen(&[policy], &["sbatch --gres=gpu"], Sight::Breach(0));
}

#[test]
fn a_feature_with_a_count_is_added_again() {
    let policy = "
architectures: {knl: {CpusPerNode: 8}}
preprocess: [{Label: r, MatchingCriteria: {Arch: knl}, Apply: {ACTION}}]";
    let [old, new] = ["AddFeatures: knl", "Warn: seen"].map(|action| policy.replace("ACTION", action));
    is_not_ruled_out(&[&old, &new], &["sbatch -C knl*2"], Sight::Difference);
}

#[test]
fn a_cap_runs_once_for_a_name_that_became_the_first() {
    let policy = "
preprocess:
  - {Label: a, Apply: {ExecutionPartition: 'a,b', ExecutionTimeLimit: 100}}
  - {Label: b, MatchingCriteria: {Comment: x}, Apply: {ExecutionPartition: 'a,c'}}
  - {Label: c, Apply: {RemovePartition: a}}
  - {Label: d, Apply: {CapTimeLimit: '${TimeLimit - 10}'}}
invariants: [{Label: i, MatchingCriteria: {AskedTimeLimit: None}, Requirements: {RequireMaxTimeLimit: 80}}]";
    is_not_ruled_out(&[policy], &["sbatch"], Sight::Breach(0));
}

#[test]
fn a_size_in_a_name_is_lowered() {
    let policy = "
preprocess: [{Label: r, MatchingCriteria: {MinMemory: 1}, Apply: {ExecutionAccount: 'm${Memory}'}}]
invariants: [{Label: i, MatchingCriteria: {Memory: 4G, AskedAccount: None}, Requirements: {RequireNot: {Account: [m4g, m4096]}}}]";
    is_not_ruled_out(&[policy], &["sbatch --mem=4G"], Sight::Breach(0));
}

#[test]
fn an_exempt_job_remembers_nothing_of_its_environment() {
    let policy = "
exempt: {Comment: x}
preprocess: [{Label: r, MatchingCriteria: {'Env[MODE]': fast}, Apply: {Reject: sorry}}]";
    is_not_ruled_out(&[policy], &["sbatch --comment=x --export=ALL,MODE=fast", "Comment=y"], Sight::Unsafe);
}

#[test]
fn an_update_may_unset_the_tasks() {
    let policy = "
preprocess: [{Label: r, MatchingCriteria: {Event: submit}, Requirements: {RequireTasksSpecified: true}}]";
    is_not_ruled_out(&[policy], &["sbatch -n 2", "NumTasks=0"], Sight::Unsafe);
}

#[test]
fn an_update_may_give_a_relative_directory() {
    can_match("{WorkDirRegexMatch: '^[^/]'}", &["sbatch", "WorkDir=here"]);
}

#[test]
fn a_deadline_may_be_far_off() {
    can_match("{MinDeadline: 5000000000}", &["sbatch --deadline=2200-01-01"]);
}

#[test]
fn a_lasting_write_may_be_what_no_user_can_ask() {
    let policy = "
preprocess:
  - {Label: a, MatchingCriteria: {Event: submit}, Apply: {ExecutionNodes: 0}}
  - {Label: b, MatchingCriteria: {Event: update, AskedNodes: 0, RecordComment: x, Comment: y}, Apply: {ExecutionNice: 1}}
  - {Label: c, MatchingCriteria: {Event: submit}, Requirements: {RequireComment: None}}";
    is_not_ruled_out(&[policy], &["sbatch", "Comment=x", "Comment=y"], Sight::Acts(1));
}

#[test]
fn one_list_may_be_copied_to_the_other() {
    let policy = "
preprocess:
  - {Label: copy, MatchingCriteria: {QosSpecified: true}, Apply: {ExecutionPartition: '${AskedQos}'}}
  - {Label: reset, Apply: {ExecutionNice: 0}}
  - {Label: a, MatchingCriteria: {Partition: a}, Apply: {ExecutionNice: '${Nice + 1}'}}
  - {Label: b, MatchingCriteria: {Partition: b}, Apply: {ExecutionNice: '${Nice + 1}'}}
  - {Label: c, MatchingCriteria: {Partition: c}, Apply: {ExecutionNice: '${Nice + 1}'}}
  - {Label: all, MatchingCriteria: {Nice: 3, QosSpecified: true}, Apply: {Warn: seen}}";
    is_not_ruled_out(&[policy], &["sbatch -q a,b,c"], Sight::Acts(5));
}

#[test]
fn a_lasting_write_moves_the_copy_of_cpus_per_task() {
    let policy = "
preprocess:
  - {Label: a, MatchingCriteria: {Event: submit}, Apply: {ExecutionCpusPerTask: 1}}
  - {Label: b, MatchingCriteria: {Event: update, Holds: RecordCpusPerNodeAtLeast > AskedCpusPerNodeAtLeast, RecordComment: x}, Apply: {Warn: seen}}
  - {Label: c, MatchingCriteria: {Event: submit}, Requirements: {RequireComment: None}}
  - {Label: d, MatchingCriteria: {Event: update}, Requirements: {RequireRequestCpusPerNodeAtLeastSpecified: false, RequireRequestCpusPerTaskSpecified: false}}";
    is_not_ruled_out(&[policy], &["sbatch -c 4", "Comment=x", "Comment=y"], Sight::Acts(1));
}

#[test]
fn a_diff_sees_a_spelling_that_a_later_update_reads() {
    let policy = "
preprocess:
  - {Label: a, Apply: [{ExecutionFeatures: 'WORDS'}]}
  - {Label: b, MatchingCriteria: {RecordFeaturesGlob: 'x*'}, Apply: {Reject: sorry}}";
    let [old, new] = ["x&y", "y&x"].map(|words| policy.replace("WORDS", words));
    is_not_ruled_out(&[&old, &new], &["sbatch", "Features=z"], Sight::Difference);
}

#[test]
fn an_update_to_what_the_policy_wrote_is_remembered() {
    let policy = "
preprocess:
  - {Label: a, MatchingCriteria: {Comment: x}, Apply: {ExecutionNetwork: fast}}
  - {Label: b, Apply: {DefaultComment: x}}";
    does_not_happen(&[policy], &["sbatch", "Comment=x", "Name=other"], Sight::Inconsistent);
}

#[test]
fn an_update_that_the_policy_unsets_is_remembered() {
    let policy = "preprocess: [{Label: r, Apply: {ExecutionComment: 'n${Nice}', ExecutionNice: None}}]";
    does_not_happen(&[policy], &["sbatch --nice=1", "Nice=2", "Name=other"], Sight::Inconsistent);
}

#[test]
fn a_witness_has_another_user_than_the_one_ruled_out() {
    let policy = "
preprocess: [{Label: r, MatchingCriteria: {Not: {User: alice}}, Requirements: {RequireMaxNodes: 5}}]";
    let site = Site { policy: Policy::from_yaml(policy).unwrap(), other: None, facts: Arc::default() };
    let answers = Answers::all(&site, NO_HURRY);
    assert!(answers.has_witness(Sight::Acts(0)), "{:?}", answers.unknown());
    assert_eq!(answers.faults(&site, &Sights::new()), [""; 0]);
}

#[test]
fn a_job_that_keeps_its_default_time_is_compared_with_a_submission_that_has_it() {
    let policy = Policy::from_yaml("queues: {q: {MatchingCriteria: {Holds: TimeLimit < PartitionMaxTime}}}");
    let facts = jobweir_policy::ClusterFacts::from_yaml("cluster.yaml", crate::topics::CLUSTER).unwrap();
    let site = Site { policy: policy.unwrap(), other: None, facts: Arc::new(facts) };
    let submit = |line| site.submit("alice", &shlex::split(line).unwrap(), SOME_DAY).unwrap();
    assert!(!submit("sbatch -p b -q other").is_accepted());
    let moved = site.update(&submit("sbatch -p a -q other"), "alice", "Partition=b").unwrap();
    assert!(moved.is_accepted() && !moved.sights.contains(&Sight::Unsafe));
}
