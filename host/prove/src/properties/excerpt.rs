//! Asks about a long policy in short excerpts, so that the work for each rule does not grow with their number.

use std::collections::BTreeSet;
use std::ops::Range;

use jobweir_policy::ir::{Effect, Stage};

use super::last;
use crate::Witness;
use crate::logic::Bit;
use crate::model::{Ending, Scope, SymbolicCall, World};
use crate::prover::{Prover, Question, SHORT_STAGE, Setting};

/// How many rules share an excerpt.
pub const BATCH: usize = 16;
/// How often an excerpt is extended for the sake of one rule.
const MAX_EXTENSIONS: usize = 4;

/// An excerpt in which to find the job that makes a rule act. The whole policy then judges that job.
pub struct Excerpt<'e, 'p> {
    whole: &'e Prover<'p>,
    rules: BTreeSet<usize>,
    prover: Prover<'p>,
}

impl<'e, 'p> Excerpt<'e, 'p> {
    /// These rules, the one before them, and the short stages. A short policy needs no excerpt.
    pub fn around(whole: &'e Prover<'p>, batch: &[usize]) -> Option<Self> {
        let ir = whole.ir();
        let stages =
            [Stage::Exempt, Stage::Preprocess, Stage::Queue, Stage::Postprocess].map(|it| ir.stage(it));
        let (short, long): (Vec<_>, Vec<_>) =
            stages.into_iter().partition(|stage| stage.len() <= SHORT_STAGE);
        // A later rule acts only on a job that has a queue, and the last queue tends to take the most.
        let is_late = batch.iter().any(|rule| ir.rules[*rule].stage == Stage::Postprocess);
        let queue = ir.stage(Stage::Queue).next_back().filter(|_| is_late);
        let neighbours = batch.first()?.checked_sub(1).into_iter().chain(queue);
        let rules = short.into_iter().flatten().chain(batch.iter().copied()).chain(neighbours).collect();
        (!long.is_empty()).then(|| Self::of(whole, rules))
    }

    fn of(whole: &'e Prover<'p>, rules: BTreeSet<usize>) -> Self {
        let scope = Scope { rules: Some(rules.clone()), is_for_witnesses: true, ..Scope::default() };
        Self { whole, prover: whole.with_scope(scope), rules }
    }

    /// A submission on which the rule acts in the whole policy. Finding none proves nothing.
    pub fn witness(&mut self, question: &impl Question, rule: usize) -> Option<Witness> {
        for _ in 0..=MAX_EXTENSIONS {
            let settings = [Setting::Everyday(0), Setting::Plain(0)];
            let witness = settings.into_iter().find_map(|setting| self.prover.guess(question, setting))?;
            let played = witness.play_untraced(self.whole.policies[0], self.whole.facts())?;
            let acted = &last(&played)?.decision.acted;
            if acted.contains(&rule) {
                return Some(witness);
            }
            // Some rule that was left out may have taken, changed or refused the job.
            if acted.iter().all(|other| self.rules.contains(other)) {
                return None;
            }
            *self = Self::of(self.whole, self.rules.iter().chain(acted).copied().collect());
        }
        None
    }
}

/// For each invariant of a policy with many queues, runs of queues in which no accepted submission breaks it.
///
/// A job that a queue takes ends the same without the other queues, and without the rules that can only refuse it. So
/// what holds of that queue's jobs in an excerpt holds of them in the whole policy.
pub fn safe_queues(whole: &Prover<'_>) -> Vec<Vec<Range<usize>>> {
    let (ir, queues) = (whole.ir(), whole.ir().stage(Stage::Queue));
    let mut safe = vec![Vec::new(); ir.invariants.len()];
    let is_kept = |index: &usize| {
        let rule = &ir.rules[*index];
        let may_write = rule.actions.iter().any(|action| {
            !matches!(action.effect, Effect::Warn(_) | Effect::Reject(_) | Effect::RejectIf { .. })
        });
        may_write || rule.stage == Stage::Exempt || ir.stage(rule.stage).len() <= SHORT_STAGE
    };
    let others = Vec::from_iter((0..queues.start).chain(queues.end..ir.rules.len()).filter(is_kept));
    if safe.is_empty() || queues.len() <= SHORT_STAGE || others.len() > 3 * SHORT_STAGE {
        return safe;
    }
    for start in queues.clone().step_by(BATCH) {
        // A queue often counts on those just before it to take some jobs.
        let (batch, first) = (start..queues.end.min(start + BATCH), start.saturating_sub(BATCH / 2));
        let rules = others.iter().copied().chain(first.max(queues.start)..batch.end).collect();
        let prover = whole.with_scope(Scope { rules: Some(rules), ..Scope::default() });
        let Some(scenario) = prover.any_submission() else { break };
        for (invariant, safe) in safe.iter_mut().enumerate() {
            let goal =
                is_broken_in(&scenario.world, &scenario.calls[0], invariant, std::slice::from_ref(&batch));
            safe.extend(prover.rules_out(&scenario, goal).then(|| batch.clone()));
        }
    }
    safe
}

/// Whether a submission is accepted in one of these queues, and breaks an invariant.
pub fn is_broken_in(
    world: &World<'_>,
    call: &SymbolicCall,
    invariant: usize,
    queues: &[Range<usize>],
) -> Bit {
    let (logic, ir) = (&world.logic, world.irs[0]);
    let is_every_queue = queues.iter().map(Range::len).sum::<usize>() == ir.stage(Stage::Queue).len();
    let acts = queues.iter().cloned().flatten().map(|queue| call.run.trials[queue].acts);
    let is_there = if is_every_queue { Bit::TRUE } else { logic.any(acts) };
    let breaks = |ending: &Ending| world.test(0, &ir.invariants[invariant], &ending.asked, &ending.job).1;
    logic.all([!call.run.is_exempt, is_there, world.ends_with(call, breaks)])
}
