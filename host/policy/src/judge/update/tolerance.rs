//! Lets a job keep what it already has against the policy, as long as an update makes that no worse.
//!
//! A job may be past a rule because it is older than the rule, or because an exempt administrator put it there.

use super::super::draft::{Draft, is_equal};
use super::super::evaluator::Evaluator;
use super::super::rules::{Judge, Refused};
use super::super::{Event, Trace};
use super::past::Past;
use crate::ir::{CHOICES, Effect, Ir, Rule, Stage};
use crate::job::set::FieldSet;
use crate::syntax::resources;
use crate::{Field, Job, Storage, Text, Trait, Value};

const RANGE: [Field; 2] = [Field::Nodes, Field::NodesUpTo];

/// A reason for which the policy refuses a job.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::judge) enum Breach {
    /// A rule's [requirement](Rule::requirement) of this number fails.
    Requirement(Text, usize),
    /// A rule refuses it in some other way.
    Rule(Text),
    NoQueue,
}

/// A value that the job keeps although the policy would write another.
#[derive(Clone)]
pub(in crate::judge) struct Exception {
    pub field: Field,
    written: Option<Value>,
    held: Value,
}

impl Evaluator<'_> {
    /// Whether the job may break this requirement of a rule, or with `None`, be refused by it otherwise.
    pub(in crate::judge) fn waives(&self, rule: &Rule, requirement: Option<usize>) -> bool {
        self.waived.iter().any(|breach| match breach {
            Breach::Requirement(label, number) => Some(*number) == requirement && *label == rule.label,
            Breach::Rule(label) => requirement.is_none() && *label == rule.label,
            Breach::NoQueue => false,
        })
    }

    pub(in crate::judge) fn rejects(&self, rule: &Rule) -> bool {
        rule.rejects() && !self.waives(rule, None)
    }
}

impl<'e> Judge<'e> {
    /// Runs the rules, and returns what they make of the job as it was, if that had to be found out.
    pub(super) fn judge_tolerantly(&mut self, asked: &Draft<'e>) -> Result<Option<Past>, Refused> {
        let (trace, recalled) = (self.eval.trace.clone(), self.eval.recalled);
        let strict = self.attempt(asked, &trace);
        let is_plain =
            strict.is_ok() && self.holder.is_none() && !self.rewritten().overlaps(recalled.granted);
        // What Slurm has left of half an update was never granted.
        if is_plain || recalled.is_half_applied || self.check_fault(None).is_err() {
            return strict.map(|()| None);
        }
        let history = self.eval.history();
        let mut past = history.judge(&recalled.asked, &[])?;
        let (mut asked, mut asked_before) = (*asked, recalled.asked.clone());
        // A waived rule confines nothing, and the job must not get back the nodes that it was kept from.
        if !past.breaches.is_empty()
            && RANGE.iter().any(|end| asked_before.get(*end) != recalled.held.get(*end))
        {
            for end in RANGE {
                asked_before.put(end, recalled.held.get(end).cloned());
                if self.eval.input.request.get(Field::Nodes).is_none() {
                    asked.put(end, recalled.held.get(end));
                }
            }
            past = history.judge(&asked_before, &[])?;
        }
        self.exceptions = self.exceptions_in(&past, &asked);
        if !self.exceptions.is_empty() {
            past = history.judge(&asked_before, &self.exceptions)?;
        } else if past.breaches.is_empty() {
            return strict.map(|()| Some(past));
        }
        self.eval.waived = past.breaches.iter().map(|(breach, _)| breach.clone()).collect();
        self.attempt_until_no_worse(&asked, &trace, &past).map(|()| Some(past))
    }

    fn attempt_until_no_worse(
        &mut self,
        asked: &Draft<'e>,
        trace: &Option<Trace>,
        past: &Past,
    ) -> Result<(), Refused> {
        loop {
            self.attempt(asked, trace)?;
            let still_waived = past.breaches.iter().filter(|(breach, _)| self.eval.waived.contains(breach));
            let no_worse = still_waived.filter(|(breach, excess)| !self.is_worse(breach, *excess, past));
            let no_worse = Vec::from_iter(no_worse.map(|(breach, _)| breach.clone()));
            if no_worse.len() == self.eval.waived.len() {
                return Ok(());
            }
            self.eval.waived = no_worse;
        }
    }

    /// The granted values that the policy would have overridden even without this update.
    fn exceptions_in(&self, past: &Past, asked: &Draft<'_>) -> Vec<Exception> {
        let recalled = self.eval.recalled;
        // A bound that confines the job follows from its other sizes, so it is waived only while those do not grow.
        let is_no_larger =
            |field| self.growth(FieldSet::SIZES.without(FieldSet::of(field)), &past.asked, asked).is_none();
        // Nor is it waived in a queue to which the policy now moves the job.
        let stays = CHOICES.into_iter().all(|field| {
            let written = past.job.get(field);
            recalled.granted.contains(field)
                || written.is_none()
                || field.same(written, recalled.held.get(field))
        });
        let exception = |field: Field| {
            let (written, held) = (past.job.get(field), recalled.held.get(field)?);
            let applies = field != Field::Hold
                && !field.same(written, Some(held))
                && (!past.confined.contains(&field) || stays && is_no_larger(field));
            applies.then(|| Exception { field, written: written.cloned(), held: held.clone() })
        };
        recalled.granted.filter_map(exception).collect()
    }

    /// What becomes of a write. The owner may give up part of a granted number, but gets no more of it.
    pub(in crate::judge) fn excepted(&mut self, field: Field, value: Option<&'e Value>) -> Option<&'e Value> {
        let is_it = |one: &&Exception| one.field == field && field.same(one.written.as_ref(), value);
        let Some(held) = self.exceptions.iter().find(is_it).map(|exception| exception.held.clone()) else {
            return value;
        };
        let asked = self.eval.asked.get(field);
        let is_named =
            self.eval.input.record.is_some() && !is_equal(asked, self.eval.recalled.asked.get(field));
        let kept = match [asked, value, Some(&held)].map(|value| value.and_then(Value::as_number)) {
            _ if !is_named => held,
            [Some(asked), Some(written), Some(held)] => {
                asked.clamp(written.min(held), written.max(held)).into()
            }
            _ => return value,
        };
        self.eval.note(|| Event::Granted { field });
        Some(self.eval.step_budget.keep_new(kept))
    }

    /// Whether writing a field would displace a granted one.
    pub(in crate::judge) fn displaces_an_exception(&self, field: Field) -> bool {
        let is_displaced =
            |one: &Exception| one.written.is_none() && field.row().alternatives.contains(&one.field);
        self.exceptions.iter().any(|one| is_displaced(one) && self.eval.job.get(one.field).is_some())
    }

    /// How far the job is past a requirement that was waived.
    pub(super) fn excess(&self, breach: &Breach) -> Option<i128> {
        let mut own = self.excesses.iter().filter(|(found, _)| found == breach).map(|(_, excess)| *excess);
        let first = own.next()??;
        own.try_fold(first, |most, excess| Some(most.max(excess?)))
    }

    fn is_worse(&self, breach: &Breach, before: Option<i128>, past: &Past) -> bool {
        match (before, self.excess(breach)) {
            (_, Some(0)) => false,
            (Some(before), Some(now)) => now > before,
            _ => {
                let was_reached = self.excesses.iter().any(|(found, _)| found == breach);
                !self.only_shrinks(causes(self.eval.ir, breach, was_reached), past)
            }
        }
    }

    /// Whether the update leaves these fields as they were, or lower, both as asked and as the rules wrote them.
    pub(super) fn only_shrinks(&self, fields: FieldSet, past: &Past) -> bool {
        let bounds = past.confined.iter().chain(&self.confined).copied().collect();
        self.growth(fields, &past.asked, &self.eval.asked).is_none()
            && self.growth(fields.without(bounds), &past.job, &self.eval.job).is_none()
    }

    /// The first of these fields that has changed otherwise than by shrinking.
    fn growth(&self, fields: FieldSet, old: &Job, new: &Draft<'_>) -> Option<Field> {
        let recorded = |field| self.eval.input.record.as_ref()?.job.get(field);
        let was = |field| old.get(field).or_else(|| recorded(field));
        let is_no_more = |field: Field| match (was(field), new.get(field)) {
            (None, Some(most)) if field == Field::NodesUpTo => {
                was(Field::Nodes).is_some_and(|nodes| most <= nodes)
            }
            (Some(Value::Number(old)), Some(Value::Number(new))) if field.is(Trait::Amount) => new <= old,
            (Some(Value::Text(old)), Some(Value::Text(new))) if field.is_gres() => {
                resources::terms(new).all(|term| {
                    resources::terms(old).any(|had| {
                        (had.name, had.model) == (term.name, term.model) && term.count <= had.count
                    })
                })
            }
            (old, new) => new.is_some() && field.same(old, new),
        };
        let ignored = const { FieldSet::stored_as(Storage::Transient) }
            .union(FieldSet::listed(&[Field::Resized, Field::Hold]));
        fields
            .without(ignored)
            .find(|field| !field.same(old.get(*field), new.get(*field)) && !is_no_more(*field))
    }

    /// Without a note, nothing tells what the rules found in the job's script and environment. So the owner may
    /// change nothing that such a rule could object to.
    pub(super) fn check_unseen(&mut self) -> Result<(), Refused> {
        let Evaluator { ir, recalled, input, asked, .. } = self.eval;
        if recalled.knows_script || input.actor_is_admin {
            return Ok(());
        }
        let Some(field) = self.growth(ir.update.bound_by_script, &recalled.asked, &asked) else {
            return Ok(());
        };
        let message = format!(
            "the policy's rules for `{}` depend on the job's script or environment, which it can no longer see",
            field.name()
        );
        Err(self.deny(field, &message))
    }
}

/// The fields that bear on how badly a job breaks a rule.
fn causes(ir: &Ir, breach: &Breach, was_reached: bool) -> FieldSet {
    let named = |label: &Text| ir.rules.iter().find(|rule| rule.label == *label);
    let criteria = |rule: &Rule| Vec::from_iter(rule.criteria_tests().map(|test| test.holds));
    let roots = match breach {
        Breach::Requirement(label, number) => named(label).map(|rule| {
            let own = rule.requirement(*number).map(|required| required.test.holds);
            own.into_iter().chain(criteria(rule).into_iter().filter(|_| !was_reached)).collect()
        }),
        Breach::Rule(label) => named(label).map(|rule| {
            let operands = rule.actions.iter().flat_map(|action| match &action.effect {
                Effect::Guest(call) => ir.calls[*call].operands(),
                Effect::Write { lacks_value, .. } => vec![*lacks_value],
                other => other.operands(),
            });
            operands.chain(criteria(rule)).collect()
        }),
        Breach::NoQueue => Some(
            ir.rules[ir.stage(Stage::Queue)].iter().flat_map(Rule::tests).map(|test| test.holds).collect(),
        ),
    };
    ir.reads_of(roots.unwrap_or_else(Vec::new)).fields
}
