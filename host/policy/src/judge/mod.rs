//! `decide`: one call from Slurm, judged by a policy.

mod effort;
mod evaluator;
mod facts;
mod guest;
mod invariant;
mod limits;
mod rules;
mod ties;
mod trace;
mod update;
mod wording;

use std::collections::BTreeMap;

use self::evaluator::Evaluator;
pub use self::invariant::broken_invariants;
use self::rules::{Judge, Refused};
pub use self::ties::tied_queues;
pub use self::trace::{Event, Trace};
use crate::form::Policy;
use crate::job::note::Recalled;
use crate::{Change, Decision, Field, Input, Job, Note, Record, Text, Write};

/// Judges one call. Nothing else happens: the same policy and input always give the same decision.
pub fn decide(policy: &Policy, input: &Input) -> Decision {
    run(policy, input, None).0
}

/// Like [`decide`], and also tells how the decision came about.
pub fn explain(policy: &Policy, input: &Input) -> (Decision, Trace) {
    let (decision, trace) = run(policy, input, Some(Trace::default()));
    (decision, trace.unwrap_or_default())
}

fn run(policy: &Policy, input: &Input, trace: Option<Trace>) -> (Decision, Option<Trace>) {
    let mut judge = Judge::new(Evaluator::new(&policy.form, input, trace));
    let outcome = match &input.record {
        None => judge.submission(),
        Some(record) => judge.update(record),
    };
    let outcome = judge
        .check_effort()
        .and(outcome)
        .and_then(|accepted| accepted.note.as_ref().map_or(Ok(()), limits::check_note).map(|()| accepted));
    judge.conclude(outcome)
}

/// What an accepted call comes to.
struct Accepted {
    job: Job,
    writes: Vec<Write>,
    note: Option<Note>,
}

impl Judge<'_> {
    fn submission(&mut self) -> Result<Accepted, Refused> {
        let asked = self.eval.request.clone();
        self.eval.start(asked);
        if self.is_exempt()? {
            return Ok(Accepted { job: self.eval.asked.clone(), writes: Vec::new(), note: None });
        }
        self.judge(true)?;
        let seen = self.eval.all_seen();
        self.check_fault(None)?;
        let job = self.eval.job.clone();
        let changed = Field::stored().filter(|field| self.eval.asked.get(*field) != job.get(*field));
        let writes = changed.map(|field| self.write(field, job.get(field).cloned())).collect();
        let note = Note::new(self.queue.clone(), &self.remembered(), &job, seen);
        Ok(Accepted { job, writes, note: Some(note) })
    }

    fn write(&self, field: Field, value: Option<crate::Value>) -> Write {
        Write { field, value, by: self.authors.get(&field).cloned() }
    }

    fn conclude(mut self, outcome: Result<Accepted, Refused>) -> (Decision, Option<Trace>) {
        let mut decision = Decision {
            refusal: None,
            queue: self.queue.take(),
            job: Job::new(),
            changes: Vec::new(),
            writes: Vec::new(),
            messages: Vec::new(),
            note: None,
            log: self.eval.guests.take_log(),
            acted: std::mem::take(&mut self.acted),
        };
        match outcome {
            Ok(Accepted { job, mut writes, note }) => {
                writes.sort_by_key(|write| write.value.is_some());
                decision.changes = changes(&self.eval.asked, &job, &self.authors);
                decision.messages = self.warnings.into_iter().collect();
                (decision.job, decision.writes, decision.note) = (job, writes, note);
            }
            Err(Refused { refusal, message }) => {
                let is_update = self.eval.input.record.is_some();
                decision.job = if is_update { self.eval.recalled.held } else { self.eval.request };
                decision.messages = vec![message];
                decision.refusal = Some(refusal);
            }
        }
        decision.job.put(Field::Script, None);
        (decision, self.eval.trace.map(|trace| trace.of(self.eval.asked)))
    }
}

fn changes(asked: &Job, job: &Job, authors: &BTreeMap<Field, Text>) -> Vec<Change> {
    let changed = Field::stored()
        .filter(|field| field.is_writable() && !field.same(asked.get(*field), job.get(*field)));
    let change = |field| Change {
        field,
        from: asked.get(field).cloned(),
        to: job.get(field).cloned(),
        by: authors.get(&field).cloned().unwrap_or(Text::new_static("an earlier decision")),
    };
    changed.map(change).collect()
}

impl Record {
    /// Slurm's record of the job after a call, supposing that Slurm accepts what the policy did.
    pub fn after(policy: &Policy, input: &Input, decision: &Decision) -> Self {
        let mut record = input.record.clone().unwrap_or_default();
        if !decision.is_accepted() {
            return record;
        }
        let mut evaluator = Evaluator::new(&policy.form, input, None);
        evaluator.start(decision.job.clone());
        let defaults: Job = policy
            .form
            .recorded
            .iter()
            .filter_map(|(field, id)| Some((*field, evaluator.value(*id)?)))
            .collect();
        for field in Field::stored().filter(|field| field.is_public()) {
            let altered =
                decision.writes.iter().find(|write| write.field == field).map(|write| write.value.as_ref());
            let sent = altered
                .unwrap_or(input.request.get(field))
                .filter(|_| field.row().kept != crate::Kept::Passing);
            let is_displaced =
                field.row().alternatives.iter().any(|other| decision.job.get(*other).is_some());
            let value = match (decision.job.get(field), sent) {
                (Some(value), _) => Some(value.clone()),
                _ if input.record.is_none() => defaults.get(field).cloned(),
                (None, Some(sent)) => field.normal(Some(sent)),
                (None, None) if is_displaced => None,
                (None, None) => continue,
            };
            record.job.put(field, value);
        }
        record.note = decision.note.clone().or(record.note);
        record
    }

    /// The record once the job has started.
    #[must_use]
    pub fn started_at(mut self, now: i64) -> Self {
        let end = self.job.number(Field::TimeLimit).and_then(|limit| limit.checked_mul(60)?.checked_add(now));
        self.job.put(Field::EndTime, end.map(Into::into));
        self.started = true;
        self
    }

    /// What the user has asked for, as the note and the record together tell it.
    #[doc(hidden)]
    pub fn asked(&self) -> Job {
        self.recall().asked
    }

    fn recall(&self) -> Recalled {
        match &self.note {
            Some(note) => note.recall(&self.job),
            None => {
                let job = self.job.normal().only(|field| field.row().kept != crate::Kept::Passing);
                Recalled { asked: job.clone(), held: job }
            }
        }
    }
}
