//! `decide`: one call from Slurm, judged by a policy.

mod draft;
mod evaluator;
mod expression;
mod facts;
mod grant;
mod guest;
mod invariant;
mod limits;
mod matching;
mod nearest;
mod note;
mod previous;
mod record;
mod rules;
mod script;
mod step_budget;
mod ties;
mod trace;
mod update;
mod wording;

use self::draft::{Draft, flag, is_equal, is_identical};
use self::evaluator::{Choice, Evaluator, Workspace};
pub use self::invariant::broken_invariants;
use self::rules::{Judge, Refused};
pub use self::script::decide_live;
pub use self::ties::tied_queues;
pub use self::trace::{Event, Trace};
use crate::ir::{FILLED, Optimizations, Policy};
use crate::{Change, Decision, Field, Input, Text, Value, Write};

/// Judges one call. Nothing else happens: the same policy and input always give the same decision.
pub fn decide(policy: &Policy, input: &Input) -> Decision {
    match policy.script() {
        Some(script) => script::judge(policy, script, input, None).0,
        None => run(policy, input, Some(&policy.optimizations), None).0,
    }
}

/// Like [`decide`], and also tells whether a test of the owner's groups was reached. If not, they need not be known.
#[doc(hidden)]
pub fn decide_watching_groups(policy: &Policy, input: &Input) -> (Decision, bool) {
    let (decision, _, reads_groups) = run(policy, input, Some(&policy.optimizations), None);
    (decision, reads_groups)
}

/// Like [`decide`], and also returns a trace of how the decision came about.
///
/// The trace lists every rule, while [`decide`] skips those that cannot match. So the call is judged twice, and a job
/// near the limit of work still gets the controller's answer.
pub fn explain(policy: &Policy, input: &Input) -> (Decision, Trace) {
    match policy.script() {
        Some(script) => script::explain(policy, script, input),
        None => (decide(policy, input), explain_plainly(policy, input).1),
    }
}

/// Like [`explain`], without the optimizations that [`decide`] uses. Tests check that both give the same decision.
#[doc(hidden)]
pub fn explain_plainly(policy: &Policy, input: &Input) -> (Decision, Trace) {
    let (decision, trace, _) = run(policy, input, None, Some(Trace::default()));
    (decision, trace.unwrap_or_default())
}

fn run(
    policy: &Policy,
    input: &Input,
    optimizations: Option<&Optimizations>,
    trace: Option<Trace>,
) -> (Decision, Option<Trace>, bool) {
    let workspace = Workspace::new(&policy.ir, optimizations, input);
    let mut judge = Judge::new(Evaluator::new(&policy.ir, input, &workspace));
    judge.eval.optimizations = optimizations;
    judge.eval.trace = trace;
    judge.eval.read_request();
    let mut decision = Decision::empty();
    let result = match &input.record {
        None => judge.submission(&mut decision),
        Some(record) => judge.update(record, &mut decision),
    };
    if let Err(refused) = result.and_then(|()| judge.accept(&mut decision)) {
        decision = judge.reject(refused);
    }
    decision.queue = judge.queue.cloned();
    decision.log = std::mem::take(&mut judge.eval.guests.log);
    decision.acted = std::mem::take(&mut judge.acted);
    let asked = || judge.eval.asked.to_job().only(|field| FILLED.iter().all(|(_, filled)| *filled != field));
    let trace = judge.eval.trace.take().map(|trace| trace.of(asked()));
    (decision, trace, workspace.reads_groups.get())
}

impl<'e> Judge<'e> {
    /// Judges a submission. On success `eval.job` is the accepted job, and `decision` has its writes and note.
    fn submission(&mut self, decision: &mut Decision) -> Result<(), Refused> {
        self.eval.start_submission();
        if self.is_exempt()? {
            return Ok(());
        }
        self.judge()?;
        let captured = self.eval.capture_all();
        self.check_fault(None)?;
        let job = &self.eval.job;
        let written = self.eval.asked.differences(job, self.rewritten());
        decision.writes = written.map(|field| self.write(field, job.get(field))).collect();
        let mut note = self.new_note(self.queue, &self.remembered(), job, captured);
        note.held_by = self.holder.map(|rule| rule.label.clone());
        decision.note = self.if_needed(note, false);
        Ok(())
    }

    fn write(&self, field: Field, value: Option<&Value>) -> Write {
        Write { field, value: value.cloned(), by: self.author(field).cloned() }
    }

    fn accept(&mut self, decision: &mut Decision) -> Result<(), Refused> {
        self.check_step_budget()?;
        decision.note.as_ref().map_or(Ok(()), limits::check_note)?;
        decision.writes.sort_by_key(|write| write.value.is_some());
        decision.messages.extend(self.warnings.take().into_iter().flatten());
        decision.changes = self.changes();
        (decision.confined, decision.totals) = (std::mem::take(&mut self.confined), self.sum_totals());
        decision.job = self.eval.job.shown();
        Ok(())
    }

    fn reject(&mut self, refused: Refused) -> Decision {
        let (refusal, message) = self.check_step_budget().err().unwrap_or(refused).into_parts();
        let job = match self.eval.input.record {
            Some(_) => self.eval.previous.explicit.clone(),
            None => self.eval.request.shown(),
        };
        Decision { refusal: Some(refusal), job, messages: vec![message], ..Decision::empty() }
    }

    fn changes(&self) -> Vec<Change> {
        let Evaluator { asked, job, input, .. } = &self.eval;
        let (mut changes, is_update) = (Vec::new(), input.record.is_some());
        let fields = if is_update { asked.fields().union(job.fields()) } else { self.rewritten() };
        // An update's values may come from the note, so they may not be normalized.
        let same = if is_update { Field::same } else { Field::same_as_normal };
        for field in fields {
            let (from, to) = (asked.get(field), job.get(field));
            if field.is_writable() && !is_identical(from, to) && !same(field, from, to) {
                let by = self.author(field).cloned().unwrap_or(Text::new_static("an earlier decision"));
                changes.push(Change { field, from: from.cloned(), to: to.cloned(), by });
            }
        }
        changes
    }
}
