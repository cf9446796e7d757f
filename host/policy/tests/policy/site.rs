//! A small cluster, and a short way to write jobs and what becomes of them.
//!
//! A job is written `Qos=debug Nodes=4`. An outcome is `refused`, or the fields that the policy changed, in
//! alphabetical order, with `Qos=` for one that it unset.

use std::sync::{Arc, LazyLock};

use jobweir_policy::{ClusterFacts, Decision, Field, Input, Job, Note, Policy, Record, Value, decide};

const CLUSTER: &str = "
name: tiny
partitions:
  batch: {Default: true, MaxTime: 2-0, DefaultTime: 60, CpusPerNode: 32}
  short: {MaxTime: 30, CpusPerNode: 16}
  gpu: {MaxTime: 1-0, CpusPerNode: 64}
  open: {}
qos:
  debug: {MaxWall: 20}
accounts:
  m1: {Parent: physics}
  physics: {Parent: science}
users:
  alice:
    Uid: 5001
    Groups: [hpc, staff]
    DefaultAccount: m1
    DefaultQos: normal
    Associations:
      - {Account: m2, DefaultQos: low}
      - {Account: m2, Partition: gpu, DefaultQos: gpu}
  operator: {Admin: true}
reservations:
  upgrade: {Start: 7200, End: 9000, Maintenance: true}
";

/// The sections that every short case may use.
const PRELUDE: &str = "
architectures: {haswell: {CpusPerNode: 64}, knl: {CpusPerNode: 272}}
tables:
  staff: [alice, bob]
  projects: [M1]
  cores: {batch: 32, gpu: 64}
  max-time: {batch: '4:00:00', gpu: 2d}
";

static FACTS: LazyLock<Arc<ClusterFacts>> =
    LazyLock::new(|| Arc::new(ClusterFacts::from_yaml("cluster.yaml", CLUSTER).unwrap()));

pub fn policy(sections: &str) -> Policy {
    Policy::from_yaml(&format!("{PRELUDE}{sections}")).unwrap_or_else(|mistakes| panic!("{mistakes}"))
}

/// A policy of one rule, `r`, with these keys.
pub fn rule(body: &str) -> Policy {
    policy(&format!("preprocess: [{{Label: r, {body}}}]"))
}

pub fn job(fields: &str) -> Job {
    let field = |pair: &str| {
        let (name, text) = pair.split_once('=').unwrap();
        let field = Field::named(name).filter(|field| field.is_stored()).unwrap();
        (field, field.kind().parse(text).unwrap())
    };
    fields.split_whitespace().map(field).collect()
}

/// A submission by alice.
pub fn submission(fields: &str) -> Input {
    Input::submission(job(fields), "alice", Arc::clone(&FACTS))
}

pub fn without_facts(fields: &str) -> Input {
    Input::submission(job(fields), "alice", Arc::default())
}

fn spelled<'v>(fields: impl Iterator<Item = (Field, Option<&'v Value>)>) -> String {
    let shown = |field: Field, value: Option<&Value>| value.map(|value| field.kind().show(value));
    let mut pairs: Vec<_> = fields
        .map(|(field, value)| format!("{}={}", field.name(), shown(field, value).unwrap_or_default()))
        .collect();
    pairs.sort();
    pairs.join(" ")
}

pub fn outcome(decision: &Decision) -> String {
    if decision.is_accepted() {
        spelled(decision.changes.iter().map(|change| (change.field, change.to.as_ref())))
    } else {
        assert!(decision.writes.is_empty() && decision.note.is_none() && decision.messages.len() == 1);
        "refused".to_owned()
    }
}

/// Reports every case whose answer is not the one expected.
#[track_caller]
pub fn check<const N: usize>(cases: &[([&str; N], &str)], answer: impl Fn([&str; N]) -> String) {
    let wrong = cases.iter().filter_map(|(case, expected)| {
        let got = answer(*case);
        (got != *expected).then(|| format!("{case:?}\n  expected {expected:?}\n  got      {got:?}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "\n{wrong}");
}

/// Each case is a rule's keys, a job and the outcome.
#[track_caller]
pub fn check_rules(cases: &[(&str, &str, &str)]) {
    let cases: Vec<_> = cases.iter().map(|(body, job, expected)| ([*body, *job], *expected)).collect();
    check(&cases, |[body, job]| outcome(&decide(&rule(body), &submission(job))));
}

pub fn matches(criteria: &str, input: &Input) -> bool {
    !decide(&rule(&format!("MatchingCriteria: {{{criteria}}}, Apply: {{Reject: matched}}")), input)
        .is_accepted()
}

/// Each case is a map of criteria, the jobs that match it and the jobs that do not.
#[track_caller]
pub fn check_criteria(cases: &[(&str, &[&str], &[&str])]) {
    let mut each = Vec::new();
    for (criteria, matching, others) in cases {
        each.extend(matching.iter().map(|job| ([*criteria, *job], "true")));
        each.extend(others.iter().map(|job| ([*criteria, *job], "false")));
    }
    check(&each, |[criteria, job]| matches(criteria, &submission(job)).to_string());
}

/// A job in the controller.
pub struct Queued<'p> {
    pub policy: &'p Policy,
    pub input: Input,
    pub record: Record,
}

impl<'p> Queued<'p> {
    pub fn submit(policy: &'p Policy, fields: &str) -> Self {
        Self::new(policy, submission(fields))
    }

    #[track_caller]
    pub fn new(policy: &'p Policy, input: Input) -> Self {
        let decision = decide(policy, &input);
        assert!(decision.is_accepted(), "{:?}", decision.messages);
        let record = stored(Record::after(policy, &input, &decision));
        Self { policy, input, record }
    }

    pub fn update(&mut self, fields: &str) -> Decision {
        self.update_as("alice", job(fields))
    }

    pub fn update_as(&mut self, actor: &str, request: Job) -> Decision {
        let input = self.input.update(request, self.record.clone(), actor);
        let decision = decide(self.policy, &input);
        self.record = stored(Record::after(self.policy, &input, &decision));
        decision
    }

    /// What an update's request is given, or `refused`.
    pub fn writes(&mut self, fields: &str) -> String {
        let decision = self.update(fields);
        if !decision.is_accepted() {
            return outcome(&decision);
        }
        spelled(decision.writes.iter().map(|write| (write.field, write.value.as_ref())))
    }

    /// The same job once another tool has overwritten its AdminComment.
    pub fn without_note(mut self) -> Self {
        self.record.note = None;
        self
    }

    /// An update that the policy accepts, of which Slurm then applies only some fields.
    pub fn update_in_part(&mut self, fields: &str, applied: &[Field]) {
        let mut kept = self.record.job.clone();
        assert!(self.update(fields).is_accepted());
        applied.iter().for_each(|field| kept.put(*field, self.record.job.get(*field).cloned()));
        self.record.job = kept;
    }
}

/// The record with its note written into a comment and read back.
fn stored(mut record: Record) -> Record {
    record.note = record.note.map(|note| {
        let sealed = note.sealed(|text| String::from_utf8(text.to_vec()).ok()).unwrap_or(note);
        let mut note = Note::split(&sealed.beside("")).1.unwrap();
        note.unseal(|text| Some(text.into()));
        note
    });
    record
}
