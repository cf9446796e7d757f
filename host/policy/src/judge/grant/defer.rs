//! While the rules run, defers the parts of a decision that depend on Slurm's choices.

use super::{Condition, Kind};
use crate::Field;
use crate::ir::{Action, Choices, Effect, Stage};
use crate::judge::Judge;

impl<'e> Judge<'e> {
    /// Records a condition for a rule, with a snapshot of the job as the rule sees it.
    pub(in crate::judge) fn defer(&mut self, rule: usize, kind: Kind<'e>) {
        let eval = &mut self.eval;
        eval.step_budget.spend(Field::STORED);
        let criteria = eval.ir.grant.of_criteria[rule];
        let needs_gpus = matches!(kind, Kind::Rule { matched: false, .. })
            && criteria.overlaps(Choices::READS_GPUS)
            && !eval.is_open(criteria.without(Choices::READS_GPUS))
            && !eval.asks_for_gpus();
        self.conditions.push(Condition {
            rule,
            kind,
            needs_gpus,
            job: eval.job,
            choice: eval.choice,
            captures: if matches!(kind, Kind::Rule { .. }) { Vec::new() } else { eval.captures.clone() },
            acted: self.acted.len(),
            events: eval.trace.as_ref().map_or(0, |trace| trace.events().len()),
            queue: self.queue,
        });
    }

    /// Defers the rule that was just tried for the current partition and QOS, if Slurm can change its result.
    pub(in crate::judge) fn defer_rule(&mut self, index: usize, matched: bool) {
        let ir = self.eval.ir;
        if !self.eval.is_open(ir.grant.of_rules[index]) {
            return;
        }
        let is_this = |last: &mut Condition<'e>| last.rule == index && last.choice == self.eval.choice;
        self.conditions.pop_if(is_this);
        let rule = &ir.rules[index];
        rule.tests().filter(|_| self.eval.tried.is_some()).for_each(|test| _ = self.eval.tries(test.holds));
        let only_tells = |action: &Action| matches!(action.effect, Effect::Warn(_) | Effect::Reject(_));
        let is_strict =
            matches!(rule.stage, Stage::Exempt | Stage::Queue) || !rule.actions.iter().all(only_tells);
        let is_strict = is_strict && !self.eval.waives(rule, None);
        self.defer(index, Kind::Rule { matched, is_strict, passed: 0 });
    }

    /// A rule acts if it matches for any listed name, so it no longer matters whether it matches for the others.
    pub(in crate::judge) fn loosen_unmatched(&mut self, index: usize) {
        for condition in self.conditions.iter_mut().rev().take_while(|condition| condition.rule == index) {
            if let Kind::Rule { matched: false, is_strict, .. } = &mut condition.kind {
                *is_strict = false;
            }
        }
    }

    /// Records that `count` of a rule's requirements have held or been deferred, for the current partition and QOS.
    pub(in crate::judge) fn pass_requirements(&mut self, index: usize, count: usize) {
        let own = self.conditions.iter_mut().rev().take_while(|condition| condition.rule == index);
        for condition in own.filter(|condition| condition.choice == self.eval.choice) {
            if let Kind::Rule { passed, .. } = &mut condition.kind {
                *passed = count;
            }
        }
    }

    /// Whether a rule can only refuse, and Slurm could yet start the job so that it does not match. All its refusals
    /// then wait until that is known.
    pub(in crate::judge) fn may_be_avoided(&mut self, index: usize) -> bool {
        let (ir, rule) = (self.eval.ir, &self.eval.ir.rules[index]);
        rule.stage != Stage::Queue
            && !rule.is_trial
            && rule.actions.iter().all(|action| matches!(action.effect, Effect::Reject(_)))
            && self.eval.is_open(ir.grant.of_criteria[index])
    }

    /// An action that reads the architecture must come out the same on every node, and an extension must not refuse
    /// the job at another size.
    pub(in crate::judge) fn defer_action(&mut self, index: usize, action: &'e Action) {
        let ir = self.eval.ir;
        match &action.effect {
            Effect::Write { assignments, .. } => {
                for write in
                    assignments.iter().filter(|write| ir.choices(write.value).overlaps(Choices::KIND))
                {
                    if self.eval.holds(write.when) {
                        let value = self.eval.value(write.value);
                        self.defer(index, Kind::Same(write.value, value));
                    }
                }
            }
            Effect::Guest(call) if !ir.rules[index].is_trial => {
                let reads = ir.calls[*call].reads.iter().map(|(read, _)| ir.choices(*read));
                if self.eval.is_open(reads.fold(Choices::default(), Choices::and)) {
                    self.defer(index, Kind::Allows(&action.effect));
                }
            }
            _ => {}
        }
    }
}
