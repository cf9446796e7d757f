//! Plays jobs through the real evaluator, and notes what each call shows about a policy. No formula is involved.

use std::collections::BTreeMap;
use std::sync::Arc;

use jobweir_clients::Client;
use jobweir_policy::ir::Stage;
use jobweir_policy::{
    ClusterFacts, Decision, Event, Field, Input, Job, Kind, Policy, Record, Trace, Trait, broken_invariants,
    decide, explain, tied_queues,
};

/// When calls are made unless a witness says otherwise: 2030-01-01, UTC.
pub const SOME_DAY: i64 = 1_893_456_000;

/// Something that one call can show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sight {
    /// The rule or queue of this index acts.
    Acts(usize),
    Tie,
    Unsafe,
    Inconsistent,
    /// The invariant of this index is broken.
    Breach(usize),
    /// The two policies decide differently.
    Difference,
}

/// Each sight with the first commands that showed it.
pub type Sights = BTreeMap<Sight, String>;

/// A policy, another to compare it with, and their cluster.
pub struct Site {
    pub policy: Policy,
    pub other: Option<Policy>,
    pub facts: Arc<ClusterFacts>,
}

/// A job after some calls.
#[derive(Clone)]
pub struct History {
    pub commands: String,
    /// What the last call showed.
    pub sights: Vec<Sight>,
    /// What else it can be a witness of, though no proof is wrong for having passed over it.
    pub minor_sights: Vec<Sight>,
    submission: Input,
    /// Under the policy and under the other. There is none after a refusal.
    records: [Option<Record>; 2],
}

impl History {
    pub fn is_accepted(&self) -> bool {
        self.records[0].is_some()
    }

    pub fn note_in(&self, sights: &mut Sights) {
        for sight in &self.sights {
            sights.entry(*sight).or_insert_with(|| self.commands.clone());
        }
    }
}

impl Site {
    /// Returns nothing if Slurm's own command would refuse the line.
    pub fn submit(&self, user: &str, words: &[String], now: i64) -> Option<History> {
        let mut input = Input::submission(Job::new(), user, self.facts.clone());
        input.now = now;
        let line = client(&input)
            .submission_with(&self.policy.ir().spank, words, &|_| Ok(b"#!/bin/sh\n".to_vec()))
            .ok()?;
        (input.request, input.environment) = (line.components.into_iter().next()?, line.environment);
        input.spank = line.spank.into_iter().next()?;
        let commands = format!("{user}$ {}", words.join(" "));
        Some(self.call(commands, &input, &input, Some(&input)))
    }

    /// Returns nothing if there is no such job, or if scontrol would refuse the line.
    pub fn update(&self, before: &History, actor: &str, line: &str) -> Option<History> {
        let input = |record: &Option<Record>| {
            let record = record.as_ref()?;
            let mut input = before.submission.update(Job::new(), record.clone(), actor);
            input.request = client(&input).update(line, &record.job).ok()?;
            Some(input)
        };
        let [own, others] = before.records.each_ref().map(input);
        let commands = format!("{}; {actor}$ scontrol update {line}", before.commands);
        Some(self.call(commands, &before.submission, &own?, others.as_ref()))
    }

    fn call(&self, commands: String, submission: &Input, input: &Input, others: Option<&Input>) -> History {
        let (decision, trace) = explain(&self.policy, input);
        let [mut sights, mut minor_sights] = sights(&self.policy, submission, input, &decision, &trace);
        let mut records = [after(&self.policy, input, &decision), None];
        if let Some((other, input)) = self.other.as_ref().zip(others) {
            let (theirs, their_trace) = explain(other, input);
            records[1] = after(other, input, &theirs);
            let is_moot =
                slurm_denies(input, &trace, &theirs) || slurm_denies(input, &their_trace, &decision);
            let shows = |field| shows(field, [&decision, &theirs], records.each_ref());
            sights.extend((!is_moot && !end_alike(&decision, &theirs, shows)).then_some(Sight::Difference));
            minor_sights
                .extend((!is_moot && !end_alike(&decision, &theirs, |_| true)).then_some(Sight::Difference));
        }
        History { commands, sights, minor_sights, submission: submission.clone(), records }
    }
}

fn after(policy: &Policy, input: &Input, decision: &Decision) -> Option<Record> {
    decision.is_accepted().then(|| Record::after(policy, input, decision))
}

/// Whether a field in which two decisions differ makes the jobs differ. A value that Slurm would fill in anyway does not,
/// nor does a bound that confines the job, which may be written in several ways.
fn shows(field: Field, decisions: [&Decision; 2], records: [&Option<Record>; 2]) -> bool {
    let [one, other] = records.map(|record| record.as_ref().and_then(|record| record.job.get(field)));
    (field.is(Trait::Dropped) || one != other) && decisions.iter().all(|it| !it.confined.contains(&field))
}

fn client(caller: &Input) -> Client {
    Client {
        release: caller.release,
        now: caller.now,
        work_dir: format!("/home/{}", caller.user),
        is_admin: caller.actor_is_admin,
        ..Client::default()
    }
}

/// What a call shows, and its minor sights.
fn sights(
    policy: &Policy,
    submission: &Input,
    input: &Input,
    decision: &Decision,
    trace: &Trace,
) -> [Vec<Sight>; 2] {
    let mut minor = rules_that_acted(policy, decision, trace);
    // A rule is no less dead for acting on a job that is past an earlier one.
    let is_past_a_rule = trace.events().iter().any(|event| matches!(event, Event::Waived { .. }));
    let mut sights = if is_past_a_rule { Vec::new() } else { minor.clone() };
    if !tied_queues(policy, input).is_empty() {
        sights.push(Sight::Tie);
    }
    let mut as_now_asked = submission.clone();
    as_now_asked.request = trace.asked().clone();
    as_now_asked.request.put(Field::Script, submission.request.get(Field::Script).cloned());
    if decision.is_accepted() {
        let broken = broken_invariants(policy, &as_now_asked, &decision.job);
        sights.extend(broken.into_iter().map(|(invariant, _)| Sight::Breach(invariant)));
    }
    let is_denied = trace.events().iter().any(|event| matches!(event, Event::Denied { .. }));
    if input.record.is_some() && !is_denied {
        let fresh = decide(policy, &as_now_asked);
        if decision.is_accepted() && !fresh.is_accepted() {
            sights.push(Sight::Unsafe);
        }
        let records = [after(policy, input, decision), after(policy, &as_now_asked, &fresh)];
        let counts = |field| fresh.job.get(field).is_some() || can_be_unset(field);
        let shows = |field| counts(field) && shows(field, [decision, &fresh], records.each_ref());
        // Slurm would refuse the submission if the policy left it no node.
        let shows = |field| shows(field) && fresh.job.number(Field::Nodes) != Some(0);
        sights.extend((!end_alike(decision, &fresh, shows)).then_some(Sight::Inconsistent));
        minor.extend((!end_alike(decision, &fresh, counts)).then_some(Sight::Inconsistent));
    }
    [sights, minor]
}

fn rules_that_acted(policy: &Policy, decision: &Decision, trace: &Trace) -> Vec<Sight> {
    let acted = |event: &Event| {
        let Event::Matched { rule: index, .. } = event else { return None };
        let rule = &policy.ir().rules[*index];
        let has_acted = match rule.stage {
            Stage::Exempt => trace.events().contains(&Event::Exempt),
            Stage::Queue => decision.queue.as_ref() == Some(&rule.label),
            Stage::Preprocess | Stage::Postprocess => true,
        };
        has_acted.then_some(Sight::Acts(*index))
    };
    trace.events().iter().filter_map(acted).collect()
}

/// Whether one policy refuses what the user named because Slurm would, and the other leaves it for Slurm to refuse.
fn slurm_denies(input: &Input, trace: &Trace, other: &Decision) -> bool {
    trace.events().iter().any(|event| {
        let Event::Denied { field } = event else { return false };
        input.request.get(*field).is_some() && other.writes.iter().all(|write| write.field != *field)
    })
}

/// Whether an update can take a field out of Slurm's record.
fn can_be_unset(field: Field) -> bool {
    field.kind().is_text() || matches!(field, Field::Exclusive | Field::Oversubscribe)
}

/// Whether two decisions have one verdict and, if they accept, one queue and the same in the fields that count.
fn end_alike(a: &Decision, b: &Decision, counts: impl Fn(Field) -> bool) -> bool {
    if !a.is_accepted() || !b.is_accepted() {
        return a.is_accepted() == b.is_accepted();
    }
    let is_alike = |field: Field| match field.kind() {
        Kind::Choice => in_order(&a.job, field) == in_order(&b.job, field),
        _ => field.same(a.job.get(field), b.job.get(field)),
    };
    a.queue == b.queue && Field::stored().filter(|field| field.is_writable() && counts(*field)).all(is_alike)
}

/// A job's partitions or QOS, by preference.
fn in_order(job: &Job, field: Field) -> Vec<&str> {
    let names = job.text(field).into_iter().flat_map(|list| list.split(',')).filter(|name| !name.is_empty());
    names.collect::<indexmap::IndexSet<_>>().into_iter().collect()
}
