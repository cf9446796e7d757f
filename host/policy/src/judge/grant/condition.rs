//! What must hold of the job that Slurm starts for a rule to have been judged rightly.

use super::super::draft::{Draft, is_equal};
use super::super::evaluator::{Choice, Evaluator};
use super::super::guest::Outcome;
use super::Grant;
use super::interval::connect;
use crate::ir::{Choices, Effect, Id, Requirement, Rule};
use crate::{Text, Value};

/// A part of a decision that Slurm's choices could turn.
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
    /// How far the decision had come: the rules that had acted, the events in the trace, and the queue.
    pub(super) acted: usize,
    pub(super) events: usize,
    pub(super) queue: Option<&'e Text>,
}

#[derive(Clone, Copy)]
pub(in crate::judge) enum Kind<'e> {
    /// A rule's criteria and requirements. If it is strict, the criteria must come out as they did. If not, the rule
    /// changes no job, and it is enough that it refuses none. `passed` counts the requirements that were put off or
    /// have held, and is the highest number if its `Reject` was put off too.
    Rule { matched: bool, is_strict: bool, passed: usize },
    /// The requirements of a rule on trial.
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
    pub(super) fn matching(&mut self, rule: &Rule) -> Option<bool> {
        let sets = rule.criteria.iter().map(|set| {
            let (ir, tests) = (self.ir, || set.tests.iter().map(|test| test.holds));
            // The tests that Slurm cannot turn are cheap, and rule most sets out.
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
    fn meeting(&mut self, rule: &Rule, are_bounds: bool, only_open: bool) -> Option<bool> {
        let truths = numbered(rule, are_bounds).map(|(number, required)| {
            let has_held = self.waives(rule, Some(number))
                || only_open && !self.is_open(self.ir.choices(required.test.holds));
            if has_held { Some(true) } else { self.truth(required.test.holds) }
        });
        connect(truths, false)
    }

    /// Whether a condition holds under the grant in force. With `is_final`, the sizes are those of the job as all the
    /// rules left it, which only requirements are held to.
    pub(super) fn keeping(&mut self, condition: &Condition<'e>, is_final: bool) -> Option<bool> {
        let rule = self.ir.rule(condition.rule);
        match condition.kind {
            Kind::Rule { matched: false, is_strict: true, .. } => {
                if is_final {
                    Some(true)
                } else {
                    self.matching(rule).map(|matches| !matches)
                }
            }
            Kind::Rule { is_strict: true, .. } => {
                let matches = if is_final { Some(true) } else { self.matching(rule) };
                if matches == Some(false) || rule.is_trial {
                    return matches;
                }
                connect([matches, self.meeting(rule, false, true)], false)
            }
            Kind::Rule { .. } if rule.is_trial => Some(true),
            Kind::Rule { matched, passed, .. } => self.allowing(rule, matched && passed != usize::MAX),
            Kind::Trial { matched } => self.allowing(rule, matched),
            _ if is_final => Some(true),
            Kind::Bounds => self.meeting(rule, true, false),
            Kind::Waived(_) => Some(true),
            _ if self.waives(rule, None) => Some(true),
            Kind::Same(id, value) => Some(is_equal(self.value(id), value)),
            Kind::Allows(effect) => {
                let [low, high] = [false, true].map(|is_high| {
                    self.go_to_end(is_high);
                    let mut outcome = Outcome::default();
                    self.outcome(effect, &mut outcome).is_some()
                        && outcome.said.is_none_or(|said| said.refusal.is_none())
                });
                (low == high).then_some(low)
            }
        }
    }

    /// Whether a rule lets the job pass: it does not match, or its requirements hold.
    fn allowing(&mut self, rule: &Rule, has_matched: bool) -> Option<bool> {
        let matches = self.matching(rule);
        if matches == Some(false) {
            return Some(true);
        }
        let rejects = !has_matched && self.rejects(rule);
        let meets = if rejects { Some(false) } else { self.meeting(rule, false, has_matched) };
        connect([matches.map(|matches| !matches), meets], true)
    }

    /// Has expressions read the job that a rule saw, under a grant.
    pub(super) fn return_to(&mut self, condition: &Condition<'e>, grant: Option<Grant<'e>>) {
        self.look_at(&condition.job, grant);
        self.choose(condition.choice);
        self.captures.clone_from(&condition.captures);
    }
}
