//! Completes a refusal with the other requirements of its rule that the job breaks.

use std::mem;

use super::update::Violation;
use super::{Event, Judge, Refused};

/// A refusal names no more requirements than this.
const MAX_NAMED: usize = 16;

impl Judge<'_> {
    /// Whether a job meets a requirement may depend on what Slurm can grant it. So the rules run again with each broken
    /// one waived, for as long as the same rule refuses. Those runs leave nothing but words behind.
    pub(super) fn with_other_requirements(&mut self, mut refused: Refused) -> Refused {
        let Some(Violation::Requirement(label, _)) = refused.violation().cloned() else { return refused };
        let ir = self.eval.ir;
        let is_it = |index: &usize| ir.rules.get(*index).is_some_and(|rule| rule.label == label);
        let index = self.acted.last().copied().filter(is_it);
        let Some(index) = index.filter(|index| ir.rules[*index].requirements.len() > 1) else {
            return refused;
        };
        let (queue, budget, mut trace) = (self.queue, self.eval.step_budget.clone(), self.eval.trace.take());
        let (acted, exceptions, effects) =
            (mem::take(&mut self.acted), mem::take(&mut self.exceptions), self.script_effects.take());
        let (log, skipped) = (mem::take(&mut self.eval.guests.log), self.eval.guests.skipped.clone());
        let mut last = refused.violation().cloned();
        self.is_already_refused = true;
        for _ in 1..ir.rules[index].requirements.len().min(MAX_NAMED) {
            self.eval.waived.extend(last.take());
            self.restart(None, Vec::new());
            let Err(next) = self.judge() else { break };
            let Some(Violation::Requirement(own, number)) = next.violation().cloned() else { break };
            if own != label || number >= ir.rules[index].requirements.len() {
                break;
            }
            if let Some(trace) = &mut trace {
                let passed = Event::Required { rule: index, requirement: number, holds: true };
                match trace.events().contains(&passed) {
                    true => trace.fail(index, number),
                    false => trace.push(Event::Required { rule: index, requirement: number, holds: false }),
                }
            }
            last = next.violation().cloned();
            refused.add_words(&next.into_parts().1);
        }
        (self.queue, self.eval.step_budget, self.eval.trace) = (queue, budget, trace);
        (self.acted, self.exceptions, self.script_effects) = (acted, exceptions, effects);
        (self.eval.guests.log, self.eval.guests.skipped) = (log, skipped);
        refused
    }
}
