//! Lets an update keep a violation of the policy that the job already had, as long as it gets no worse.
//!
//! A job may break a rule because it is older than the rule, or because an exempt administrator changed it.

use super::baseline::Baseline;
use crate::ir::{CHOICES, Effect, Expr, Ir, Rule, Stage, reached};
use crate::job::set::FieldSet;
use crate::judge::{Draft, Evaluator, Event, Judge, Refused, Trace, is_equal};
use crate::syntax::resources;
use crate::{Field, Job, Text, Trait, Value};

const RANGE: [Field; 2] = [Field::Nodes, Field::NodesUpTo];

/// A reason for which the policy refuses a job.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::judge) enum Violation {
    /// A rule's [requirement](Rule::requirement) of this number fails.
    Requirement(Text, usize),
    /// A rule refuses it in some other way.
    Rule(Text),
    NoQueue,
}

/// A value that the job keeps although the policy would write another.
#[derive(Clone)]
pub(in crate::judge) struct KeptValue {
    pub field: Field,
    written: Option<Value>,
    explicit: Value,
}

impl Evaluator<'_> {
    /// Whether the job may break this requirement of a rule, or with `None`, be refused by it otherwise.
    pub(in crate::judge) fn waives(&self, rule: &Rule, requirement: Option<usize>) -> bool {
        self.waived.iter().any(|violation| match violation {
            Violation::Requirement(label, number) => Some(*number) == requirement && *label == rule.label,
            Violation::Rule(label) => requirement.is_none() && *label == rule.label,
            Violation::NoQueue => false,
        })
    }

    pub(in crate::judge) fn rejects(&self, rule: &Rule) -> bool {
        rule.rejects() && !self.waives(rule, None)
    }
}

impl<'e> Judge<'e> {
    /// Runs the rules, waiving what the job already broke. Returns the baseline, if it was needed.
    pub(super) fn judge_tolerantly(&mut self, asked: &Draft<'e>) -> Result<Option<Baseline>, Refused> {
        let (trace, previous) = (self.eval.trace.clone(), self.eval.previous);
        let strict = self.attempt(asked, &trace);
        let is_plain =
            strict.is_ok() && self.holder.is_none() && !self.rewritten().overlaps(previous.granted);
        // A state that comes from a half-applied update was never accepted, so nothing is waived for it.
        if is_plain || previous.is_half_applied || self.check_fault(None).is_err() {
            return strict.map(|()| None);
        }
        let baseline_judge = self.eval.baseline_judge();
        let mut baseline = baseline_judge.judge(&previous.asked, &[])?;
        let (mut asked, mut asked_before) = (*asked, previous.asked.clone());
        // A waived rule no longer limits the node range, so take the limited range from the record as asked.
        if !baseline.violations.is_empty()
            && RANGE.iter().any(|end| asked_before.get(*end) != previous.explicit.get(*end))
        {
            for end in RANGE {
                asked_before.put(end, previous.explicit.get(end).cloned());
                if self.eval.input.request.get(Field::Nodes).is_none() {
                    asked.put(end, previous.explicit.get(end));
                }
            }
            baseline = baseline_judge.judge(&asked_before, &[])?;
        }
        self.kept_values = self.kept_values_in(&baseline, &asked);
        if !self.kept_values.is_empty() {
            baseline = baseline_judge.judge(&asked_before, &self.kept_values)?;
        } else if baseline.violations.is_empty() {
            return strict.map(|()| Some(baseline));
        }
        self.eval.waived = baseline.violations.iter().map(|(violation, _)| violation.clone()).collect();
        self.attempt_until_no_worse(&asked, &trace, &baseline).map(|()| Some(baseline))
    }

    fn attempt_until_no_worse(
        &mut self,
        asked: &Draft<'e>,
        trace: &Option<Trace>,
        baseline: &Baseline,
    ) -> Result<(), Refused> {
        loop {
            self.attempt(asked, trace)?;
            let still_waived =
                baseline.violations.iter().filter(|(violation, _)| self.eval.waived.contains(violation));
            let no_worse =
                still_waived.filter(|(violation, excess)| !self.is_worse(violation, *excess, baseline));
            let no_worse = Vec::from_iter(no_worse.map(|(violation, _)| violation.clone()));
            if no_worse.len() == self.eval.waived.len() {
                return Ok(());
            }
            self.eval.waived = no_worse;
        }
    }

    /// The granted values that the policy would have overridden even without this update.
    fn kept_values_in(&self, baseline: &Baseline, asked: &Draft<'_>) -> Vec<KeptValue> {
        let previous = self.eval.previous;
        // A bound that was written to confine the job depends on its other sizes. It is waived only if none grows.
        let is_no_larger = |field| {
            self.growth(FieldSet::SIZES.without(FieldSet::of(field)), &baseline.asked, asked).is_none()
        };
        // Nor is it waived in a queue to which the policy now moves the job.
        let stays = CHOICES.into_iter().all(|field| {
            let written = baseline.job.get(field);
            previous.granted.contains(field)
                || written.is_none()
                || field.same(written, previous.explicit.get(field))
        });
        let kept = |field: Field| {
            let (written, explicit) = (baseline.job.get(field), previous.explicit.get(field)?);
            let applies = field != Field::Hold
                && !field.same(written, Some(explicit))
                && (!baseline.confined.contains(&field) || stays && is_no_larger(field));
            applies.then(|| KeptValue { field, written: written.cloned(), explicit: explicit.clone() })
        };
        previous.granted.filter_map(kept).collect()
    }

    /// The value to write, given those that are kept. The owner may lower a granted time limit, say, but not raise it.
    pub(in crate::judge) fn or_kept(&mut self, field: Field, value: Option<&'e Value>) -> Option<&'e Value> {
        let is_it = |one: &&KeptValue| one.field == field && field.same(one.written.as_ref(), value);
        let Some(explicit) = self.kept_values.iter().find(is_it).map(|kept| kept.explicit.clone()) else {
            return value;
        };
        let asked = self.eval.asked.get(field);
        let is_named =
            self.eval.input.record.is_some() && !is_equal(asked, self.eval.previous.asked.get(field));
        let kept = match [asked, value, Some(&explicit)].map(|value| value.and_then(Value::as_number)) {
            _ if !is_named => explicit,
            [Some(asked), Some(written), Some(explicit)] => {
                asked.clamp(written.min(explicit), written.max(explicit)).into()
            }
            _ => return value,
        };
        self.eval.emit(|| Event::Granted { field });
        Some(self.eval.step_budget.alloc_new(kept))
    }

    /// Whether writing a field would displace a granted one.
    pub(in crate::judge) fn displaces_a_kept_value(&self, field: Field) -> bool {
        let is_displaced =
            |one: &KeptValue| one.written.is_none() && field.row().alternatives.contains(&one.field);
        self.kept_values.iter().any(|one| is_displaced(one) && self.eval.job.get(one.field).is_some())
    }

    /// By how much the job exceeds a waived requirement, if that can be measured.
    pub(super) fn excess(&self, violation: &Violation) -> Option<i128> {
        let mut own = self.excesses.iter().filter(|(found, _)| found == violation).map(|(_, excess)| *excess);
        let first = own.next()??;
        own.try_fold(first, |most, excess| Some(most.max(excess?)))
    }

    fn is_worse(&self, violation: &Violation, before: Option<i128>, baseline: &Baseline) -> bool {
        match (before, self.excess(violation)) {
            (_, Some(0)) => false,
            // The jobs that it was counted with excuse nothing among others.
            _ if self
                .growth(counted_per(self.eval.ir, violation), &baseline.job, &self.eval.job)
                .is_some() =>
            {
                true
            }
            (Some(before), Some(now)) => now > before,
            _ => {
                let was_reached = self.excesses.iter().any(|(found, _)| found == violation);
                !self.only_shrinks(causes(self.eval.ir, violation, was_reached), baseline)
            }
        }
    }

    /// Whether the update leaves these fields as they were, or lower, both as asked and as the rules wrote them.
    pub(super) fn only_shrinks(&self, fields: FieldSet, baseline: &Baseline) -> bool {
        let bounds = baseline.confined.iter().chain(&self.confined).copied().collect();
        self.growth(fields, &baseline.asked, &self.eval.asked).is_none()
            && self.growth(fields.without(bounds), &baseline.job, &self.eval.job).is_none()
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
        let ignored = FieldSet::TRANSIENT.union(FieldSet::listed(&[Field::Resized, Field::Hold]));
        fields
            .without(ignored)
            .find(|field| !field.same(old.get(*field), new.get(*field)) && !is_no_more(*field))
    }

    /// Without a note, nothing tells what the rules found in the job's script and environment. So the owner may
    /// change nothing that such a rule could object to.
    pub(super) fn check_script_is_known(&mut self) -> Result<(), Refused> {
        let Evaluator { ir, previous, input, asked, .. } = self.eval;
        if previous.knows_script || input.actor_is_admin {
            return Ok(());
        }
        let Some(field) = self.growth(ir.update.bound_by_script, &previous.asked, &asked) else {
            return Ok(());
        };
        let message = format!(
            "the policy's rules for `{}` depend on the job's script or environment, which it can no longer see",
            field.name()
        );
        Err(self.deny(field, &message))
    }
}

/// The `Per` of the counts that a requirement reads.
fn counted_per(ir: &Ir, violation: &Violation) -> FieldSet {
    let Violation::Requirement(label, number) = violation else { return FieldSet::default() };
    let required =
        ir.rules.iter().find(|rule| rule.label == *label).and_then(|rule| rule.requirement(*number));
    let inside = reached(required.map(|it| it.test.holds), |id| ir.operands(ir.expression(id)));
    let per = inside.into_iter().flat_map(|id| match ir.expression(id) {
        Expr::Others(count, _) => ir.counts[*count].per.as_slice(),
        _ => &[],
    });
    per.copied().filter(|field| field.is_stored()).collect()
}

/// The fields that decide how badly a job breaks a rule.
fn causes(ir: &Ir, violation: &Violation, was_reached: bool) -> FieldSet {
    let named = |label: &Text| ir.rules.iter().find(|rule| rule.label == *label);
    let criteria = |rule: &Rule| Vec::from_iter(rule.criteria_tests().map(|test| test.holds));
    let roots = match violation {
        Violation::Requirement(label, number) => named(label).map(|rule| {
            let own = rule.requirement(*number).map(|required| required.test.holds);
            own.into_iter().chain(criteria(rule).into_iter().filter(|_| !was_reached)).collect()
        }),
        Violation::Rule(label) => named(label).map(|rule| {
            let operands = rule.actions.iter().flat_map(|action| match &action.effect {
                Effect::Guest(call) => ir.calls[*call].operands(),
                Effect::Write { lacks_value, .. } => vec![*lacks_value],
                other => other.operands(),
            });
            operands.chain(criteria(rule)).collect()
        }),
        Violation::NoQueue => Some(
            ir.rules[ir.stage(Stage::Queue)].iter().flat_map(Rule::tests).map(|test| test.holds).collect(),
        ),
    };
    ir.reads_of(roots.unwrap_or_else(Vec::new)).fields
}
