//! `decide`: one call from Slurm, judged by a policy.

mod count;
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
mod requirements;
mod rules;
mod script;
mod script_rule;
mod step_budget;
mod ties;
mod trace;
mod update;
pub(crate) mod variables;
mod wording;

use std::cell::RefCell;
use std::mem;
use std::rc::Rc;

pub use self::count::counted_in;
use self::draft::{Draft, flag, is_equal, is_identical};
use self::evaluator::{Choice, Evaluator, Needs, Workspace};
pub use self::invariant::broken_invariants;
use self::rules::{Judge, Refused};
pub use self::ties::tied_queues;
pub use self::trace::{Event, Trace};
use crate::ir::{Id, Optimizations, Policy};
use crate::script::{Answers, Controller, ScriptRunner, ScriptState};
use crate::{Change, Decision, Field, Input, Text, Value, Write};

/// Judges one call. Nothing else happens: the same policy and input always give the same decision. So a Lua script
/// starts afresh for each call.
pub fn decide(policy: &Policy, input: &Input) -> Decision {
    run(policy, input, Options::of(policy), &mut ScriptRunner::default()).0
}

/// Like [`decide`], for one of a series of calls. The policy's scripts go on from the state that the last one left.
pub fn decide_next(policy: &Policy, input: &Input, state: &mut ScriptState) -> Decision {
    in_turn(policy, input, state, None, Options::of(policy)).0
}

/// Like [`decide_next`], in a running controller. What scripts read there is added to the input, so that the series of
/// inputs gives the same decisions again.
pub fn decide_live(
    policy: &Policy,
    input: &mut Input,
    state: &mut ScriptState,
    controller: Rc<dyn Controller>,
) -> Decision {
    let decision;
    (decision, _, input.members) = in_turn(policy, input, state, Some(controller), Options::of(policy));
    decision
}

/// Like [`decide_next`], for a call of which something is not known.
///
/// `inverted` is a test of the script or the environment that is to come out the other way, by its key in
/// [`Expr::CapturedAtSubmit`](crate::ir::Expr::CapturedAtSubmit).
pub fn decide_past(
    policy: &Policy,
    input: &Input,
    state: &mut ScriptState,
    inverted: Option<&Text>,
) -> (Decision, Tried) {
    let tried = RefCell::new(Tried { criteria: Vec::with_capacity(32), reads_clock: false });
    let options = Options { inverted, tried: Some(&tried), ..Options::of(policy) };
    (in_turn(policy, input, state, None, options).0, tried.take())
}

/// Like [`decide`], and also returns a trace of how the decision came about.
pub fn explain(policy: &Policy, input: &Input) -> (Decision, Trace) {
    explain_next(policy, input, &mut ScriptState::default())
}

/// Like [`decide_next`], with a trace.
///
/// The trace lists every rule, while [`decide`] skips those that cannot match. So the call is judged twice, and a job
/// near the limit of work still gets the controller's answer. A script runs only once.
pub fn explain_next(policy: &Policy, input: &Input, state: &mut ScriptState) -> (Decision, Trace) {
    let mut runner = ScriptRunner::new(mem::take(state), None);
    let (decision, _) = run(policy, input, Options::of(policy), &mut runner);
    let trace = match policy.script() {
        Some(script) => script::trace(policy, script, input, &decision),
        None => run(policy, input, Options::traced(), &mut runner).1.unwrap_or_default(),
    };
    (*state, _) = runner.finish();
    (decision, trace)
}

/// Like [`explain`], without the optimizations that [`decide`] uses. Tests check that both give the same decision.
pub fn explain_plainly(policy: &Policy, input: &Input) -> (Decision, Trace) {
    let (decision, trace) = run(policy, input, Options::traced(), &mut ScriptRunner::default());
    (decision, trace.unwrap_or_default())
}

/// Like [`decide`], with a trace that leaves out which rules were tried.
#[doc(hidden)]
pub fn explain_briefly(policy: &Policy, input: &Input) -> (Decision, Trace) {
    let options = Options { trace: Some(Trace::default()), ..Options::of(policy) };
    let (decision, trace) = run(policy, input, options, &mut ScriptRunner::default());
    (decision, trace.unwrap_or_default())
}

/// What the rules looked at on the way to a decision.
#[derive(Default)]
pub struct Tried {
    /// The criteria, and the expressions that stood in for some.
    pub criteria: Vec<Id>,
    /// Whether any expression read the time.
    pub reads_clock: bool,
}

/// How the rules are run.
#[derive(Default)]
struct Options<'o> {
    optimizations: Option<&'o Optimizations>,
    trace: Option<Trace>,
    inverted: Option<&'o Text>,
    tried: Option<&'o RefCell<Tried>>,
}

impl<'o> Options<'o> {
    fn of(policy: &'o Policy) -> Self {
        Self { optimizations: Some(&policy.optimizations), ..Self::default() }
    }

    fn traced() -> Self {
        Self { trace: Some(Trace::default()), ..Self::default() }
    }
}

fn in_turn(
    policy: &Policy,
    input: &Input,
    state: &mut ScriptState,
    controller: Option<Rc<dyn Controller>>,
    options: Options<'_>,
) -> (Decision, Option<Trace>, Answers) {
    let mut runner = ScriptRunner::new(mem::take(state), controller);
    if !policy.ir.scripts.is_empty() {
        runner.begin(&policy.ir.scripts, input);
    }
    let (decision, trace) = run(policy, input, options, &mut runner);
    let answers;
    (*state, answers) = runner.finish();
    (decision, trace, answers)
}

fn run(
    policy: &Policy,
    input: &Input,
    options: Options<'_>,
    runner: &mut ScriptRunner,
) -> (Decision, Option<Trace>) {
    match policy.script() {
        Some(script) => (script::judge(policy, script, input, runner), None),
        None => run_rules(policy, input, options, runner),
    }
}

fn run_rules(
    policy: &Policy,
    input: &Input,
    Options { optimizations, trace, inverted, tried }: Options<'_>,
    runner: &mut ScriptRunner,
) -> (Decision, Option<Trace>) {
    let workspace = Workspace::new(&policy.ir, optimizations, input);
    let swap_scripts = |runner: &mut ScriptRunner| mem::swap(runner, &mut workspace.scripts.borrow_mut());
    swap_scripts(runner);
    let mut judge = Judge::new(Evaluator::new(&policy.ir, input, &workspace));
    (judge.eval.optimizations, judge.eval.trace, judge.eval.inverted) = (optimizations, trace, inverted);
    judge.eval.tried = tried;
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
    decision.log = mem::take(&mut judge.eval.guests.log);
    decision.skipped = mem::take(&mut judge.eval.guests.skipped).into_iter().collect();
    decision.acted = mem::take(&mut judge.acted);
    decision.script = judge.script_effects.take();
    if let Some(effects) = decision.script.as_mut().filter(|_| decision.refusal.is_some()) {
        (effects.writes, effects.members) = Default::default();
    }
    (decision.reads_groups, decision.missing_counts) =
        (workspace.needs.groups.get(), workspace.needs.counts.take());
    decision.exceptions =
        judge.exceptions.iter().map(|it| (*it, policy.ir.describe_exception(*it))).collect();
    tried.inspect(|tried| tried.borrow_mut().reads_clock = judge.eval.reads_clock.get());
    swap_scripts(runner);
    let trace = judge.eval.trace.take().map(|trace| trace.of(judge.eval.asked.to_job()));
    (decision, trace)
}

impl<'e> Judge<'e> {
    /// Judges a submission. On success `eval.job` is the accepted job, and `decision` has its writes and note.
    fn submission(&mut self, decision: &mut Decision) -> Result<(), Refused> {
        self.eval.start_submission();
        if self.is_exempt()? {
            return Ok(());
        }
        self.judge()?;
        let mut captured = self.eval.capture_all();
        self.remember_variables(&mut captured);
        self.check_fault(None)?;
        let job = &self.eval.job;
        let written = self.eval.asked.differences(job, self.rewritten().without(self.written_as_members()));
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
        mem::take(&mut self.eval.guests.warnings).iter().for_each(|fault| self.warn_of_refusal(fault));
        decision.messages.extend(self.warnings.take().into_iter().flatten());
        (decision.changes, decision.variables) =
            (self.changes(), mem::take(&mut self.eval.written_variables));
        (decision.confined, decision.totals) = (mem::take(&mut self.confined), self.sum_totals());
        decision.job = self.eval.job.shown();
        Ok(())
    }

    fn reject(&mut self, refused: Refused) -> Decision {
        let refused = self.check_step_budget().err().unwrap_or(refused);
        let (refusal, message) = self.with_other_requirements(refused).into_parts();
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
