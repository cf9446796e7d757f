//! The deferred parts of a decision, which must hold for every allocation that Slurm can choose.

use crate::judge::{Choice, Draft, Evaluator, is_equal};

use super::GrantView;
use super::interval::connect;
use crate::ir::{Choices, Effect, Id, Requirement, Rule};
use crate::{Text, Value};

/// A part of a decision whose result depends on Slurm's choices.
#[derive(Clone)]
pub(in crate::judge) struct Condition<'e> {
    pub rule: usize,
    pub kind: Kind<'e>,
    /// Whether it can fail only if the job gets GPUs that it did not ask for.
    pub(super) needs_gpus: bool,
    /// The job as the rule saw it.
    pub(super) job: Draft<'e>,
    pub choice: Choice<'e>,
    pub(super) captures: Vec<Option<&'e Value>>,
    /// Where to roll back to if it fails: the number of rules that had acted and of events in the trace, and the queue.
    pub(super) acted: usize,
    pub(super) events: usize,
    pub(super) queue: Option<&'e Text>,
}

#[derive(Clone, Copy)]
pub(in crate::judge) enum Kind<'e> {
    /// A rule's criteria and requirements. A strict rule writes or picks a queue, so its criteria must give `matched`
    /// for every allocation. Any other rule only must not refuse. `passed` counts the requirements that held or were
    /// deferred, and is `usize::MAX` if a `Reject` was deferred too.
    Rule { matched: bool, is_strict: bool, passed: usize },
    /// The requirements of a rule with `Enforce: warn`.
    Trial { matched: bool },
    /// [`Rule::bounds`].
    Bounds,
    /// An action's value must be this.
    Same(Id, Option<&'e Value>),
    /// An extension's action must not refuse the job.
    Allows(&'e Effect),
    /// The requirement of this number need not hold, but is measured.
    Waived(usize),
}

/// A rule's requirements, or else its bounds, each with its [number](Rule::requirement).
pub(super) fn numbered(rule: &Rule, are_bounds: bool) -> impl Iterator<Item = (usize, &Requirement)> {
    let (first, own) =
        if are_bounds { (rule.requirements.len(), &rule.bounds) } else { (0, &rule.requirements) };
    (first..).zip(own)
}

impl Condition<'_> {
    pub(super) fn is_strict(&self) -> bool {
        !matches!(self.kind, Kind::Rule { is_strict: false, .. })
    }
}

impl<'e> Evaluator<'e> {
    /// Whether a rule's criteria match under the grant in force.
    pub(super) fn criteria_match(&mut self, rule: &Rule) -> Option<bool> {
        let sets = rule.criteria.iter().map(|set| {
            let (ir, tests) = (self.ir, || set.tests.iter().map(|test| test.holds));
            // The tests that do not depend on Slurm's choices are cheap and rule most sets out, so they go first.
            let is_fixed = |test: &Id| !ir.choices(*test).overlaps(Choices::NODES.and(Choices::GUEST));
            connect(
                tests()
                    .filter(is_fixed)
                    .chain(tests().filter(|test| !is_fixed(test)))
                    .map(|test| self.truth(test)),
                false,
            )
        });
        connect(sets, true)
    }

    /// Whether a rule's requirements hold, or else its bounds.
    fn requirements_hold(&mut self, rule: &Rule, are_bounds: bool, only_open: bool) -> Option<bool> {
        let truths = numbered(rule, are_bounds).map(|(number, required)| {
            let has_passed = self.waives(rule, Some(number))
                || only_open && !self.is_open(self.ir.choices(required.test.holds));
            if has_passed { Some(true) } else { self.truth(required.test.holds) }
        });
        connect(truths, false)
    }

    /// Whether a condition holds for the current grant; `None` if it does only for a part. With `is_final`, sizes are
    /// those of the job after all rules, and only requirements are checked.
    pub(super) fn condition_holds(&mut self, condition: &Condition<'e>, is_final: bool) -> Option<bool> {
        let rule = self.ir.rule(condition.rule);
        match condition.kind {
            Kind::Rule { matched: false, is_strict: true, .. } if is_final => Some(true),
            Kind::Rule { matched: false, is_strict: true, .. } => {
                self.criteria_match(rule).map(|matches| !matches)
            }
            Kind::Rule { is_strict: true, .. } => {
                let matches = if is_final { Some(true) } else { self.criteria_match(rule) };
                if matches == Some(false) || rule.is_trial {
                    return matches;
                }
                connect([matches, self.requirements_hold(rule, false, true)], false)
            }
            Kind::Rule { .. } if rule.is_trial => Some(true),
            Kind::Rule { matched, passed, .. } => self.rule_allows(rule, matched && passed != usize::MAX),
            Kind::Trial { matched } => self.rule_allows(rule, matched),
            _ if is_final => Some(true),
            Kind::Bounds => self.requirements_hold(rule, true, false),
            Kind::Waived(_) => Some(true),
            _ if self.waives(rule, None) => Some(true),
            Kind::Same(id, value) => Some(is_equal(self.value(id), value)),
            Kind::Allows(effect) => {
                let [low, high] = [false, true].map(|is_high| {
                    self.select_end(is_high);
                    self.evaluate_effect(effect).is_some_and(|result| result.refusal.is_none())
                });
                (low == high).then_some(low)
            }
        }
    }

    /// Whether a rule lets the job pass: it does not match, or its requirements hold.
    fn rule_allows(&mut self, rule: &Rule, has_matched: bool) -> Option<bool> {
        let matches = self.criteria_match(rule);
        if matches == Some(false) {
            return Some(true);
        }
        let rejects = !has_matched && self.rejects(rule);
        let meets = if rejects { Some(false) } else { self.requirements_hold(rule, false, has_matched) };
        connect([matches.map(|matches| !matches), meets], true)
    }

    /// Restores the job as the condition's rule saw it, to be evaluated under a grant.
    pub(super) fn restore(&mut self, condition: &Condition<'e>, view: Option<GrantView<'e>>) {
        self.set_view(&condition.job, view);
        self.choose(condition.choice);
        self.captures.clone_from(&condition.captures);
    }
}
