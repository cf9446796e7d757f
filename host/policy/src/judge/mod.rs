//! `decide`: one call from Slurm, judged by a policy.

mod draft;
mod effort;
mod evaluator;
mod expression;
mod facts;
mod guest;
mod invariant;
mod limits;
mod matching;
mod record;
mod rules;
mod script;
mod ties;
mod trace;
mod update;
mod wording;

use std::collections::BTreeMap;

use self::draft::Draft;
use self::evaluator::{Evaluator, Workspace};
pub use self::invariant::broken_invariants;
use self::rules::{Judge, Refused};
pub use self::script::decide_live;
pub use self::ties::tied_queues;
pub use self::trace::{Event, Trace};
use crate::form::{Policy, Shortcuts};
use crate::{Change, Decision, Field, Input, Job, Kept, Note, Text, Value, Write};

/// Judges one call. Nothing else happens: the same policy and input always give the same decision.
pub fn decide(policy: &Policy, input: &Input) -> Decision {
    match &policy.script {
        Some(script) => script::judge(policy, script, input, None).0,
        None => run(policy, input, Some(&policy.shortcuts), None).0,
    }
}

/// Like [`decide`], and also tells how the decision came about.
///
/// The story has every rule in it, while [`decide`] skips those that cannot match. So the call is judged twice,
/// and a job near the limit of work still gets the controller's answer.
pub fn explain(policy: &Policy, input: &Input) -> (Decision, Trace) {
    match &policy.script {
        Some(script) => script::explain(policy, script, input),
        None => (decide(policy, input), explain_plainly(policy, input).1),
    }
}

/// Like [`explain`], without any of the shortcuts that make [`decide`] fast. Tests hold the two equal.
#[doc(hidden)]
pub fn explain_plainly(policy: &Policy, input: &Input) -> (Decision, Trace) {
    let (decision, trace) = run(policy, input, None, Some(Trace::default()));
    (decision, trace.unwrap_or_default())
}

fn run(
    policy: &Policy,
    input: &Input,
    shortcuts: Option<&Shortcuts>,
    trace: Option<Trace>,
) -> (Decision, Option<Trace>) {
    let workspace = Workspace::new(input);
    let mut judge = Judge::new(Evaluator::new(&policy.form, input, &workspace));
    (judge.eval.shortcuts, judge.eval.trace) = (shortcuts, trace);
    let outcome = match &input.record {
        None => judge.submission(),
        Some(record) => judge.update(record),
    };
    let mut decision = match outcome.and_then(|accepted| judge.accept(accepted)) {
        Ok(decision) => decision,
        Err(refused) => judge.reject(refused),
    };
    decision.job.put(Field::Script, None);
    (decision, judge.eval.trace.take().map(|trace| trace.of(judge.eval.asked.to_job())))
}

/// What an accepted call comes to.
struct Accepted<'e> {
    job: Draft<'e>,
    writes: Vec<Write>,
    note: Option<Note>,
}

impl<'e> Judge<'e> {
    fn submission(&mut self) -> Result<Accepted<'e>, Refused> {
        self.eval.start(self.eval.request);
        if self.is_exempt()? {
            return Ok(Accepted { job: self.eval.asked, writes: Vec::new(), note: None });
        }
        self.judge(true)?;
        let seen = self.eval.all_seen();
        self.check_fault(None)?;
        let job = &self.eval.job;
        let writes =
            self.eval.asked.differences(job).map(|field| self.write(field, job.get(field))).collect();
        let note = first_note(self.queue, &self.remembered(), job, seen);
        Ok(Accepted { job: *job, writes, note: Some(note) })
    }

    fn write(&self, field: Field, value: Option<&Value>) -> Write {
        Write { field, value: value.cloned(), by: self.author(field).cloned() }
    }

    fn accept(&mut self, Accepted { job, mut writes, note }: Accepted<'e>) -> Result<Decision, Refused> {
        self.check_effort()?;
        note.as_ref().map_or(Ok(()), limits::check_note)?;
        writes.sort_by_key(|write| write.value.is_some());
        let messages = self.warnings.drain(..).collect();
        Ok(Decision { changes: self.changes(&job), writes, note, ..self.decision(job.to_job(), messages) })
    }

    fn reject(&mut self, refused: Refused) -> Decision {
        let Refused { refusal, message } = self.check_effort().err().unwrap_or(refused);
        let job = match self.eval.input.record {
            Some(_) => self.eval.recalled.held.clone(),
            None => self.eval.request.to_job(),
        };
        Decision { refusal: Some(refusal), ..self.decision(job, vec![message]) }
    }

    fn decision(&mut self, job: Job, messages: Vec<String>) -> Decision {
        Decision {
            refusal: None,
            queue: self.queue.cloned(),
            job,
            changes: Vec::new(),
            writes: Vec::new(),
            messages,
            note: None,
            log: self.eval.guests.take_log(),
            acted: std::mem::take(&mut self.acted),
            script: None,
        }
    }

    fn changes(&self, job: &Draft<'e>) -> Vec<Change> {
        let asked = &self.eval.asked;
        let is_changed =
            |field: &Field| field.is_writable() && !field.same(asked.get(*field), job.get(*field));
        let change = |field| Change {
            field,
            from: asked.get(field).cloned(),
            to: job.get(field).cloned(),
            by: self.author(field).cloned().unwrap_or(Text::new_static("an earlier decision")),
        };
        asked.differences(job).filter(is_changed).map(change).collect()
    }
}

/// A note of what was asked and what the record is about to hold, with nothing of an earlier state.
fn first_note(
    queue: Option<&Text>,
    asked: &Draft<'_>,
    held: &Draft<'_>,
    seen: BTreeMap<Text, Value>,
) -> Note {
    let rewritten = asked.differences(held);
    let is_noted = |field: &Field| match field.row().kept {
        Kept::Passing => false,
        Kept::Verbatim => rewritten.contains(*field),
        _ => true,
    };
    let mut note = Note {
        queue: queue.cloned(),
        asked: asked.only(asked.fields().filter(is_noted).collect()),
        seen,
        ..Note::default()
    };
    note.wrote.extend(rewritten.filter(is_noted).map(|field| (field, held.get(field).cloned())));
    note
}
