//! Refuses a job that cannot be confined, in the name of the rule that it would break.

use super::condition::numbered;
use super::failure::{Failure, at_fewest_nodes};
use super::place::Places;
use super::{Condition, Grant, Kind, RunCheck};
use crate::ir::{Choices, Effect, Requirement, Rule};
use crate::job::set::FieldSet;
use crate::judge::{Event, Judge, Refused};
use crate::{Field, Text, Value, codes};

impl<'e> Judge<'e> {
    /// Whether rules have changed a field that bears on the job's size.
    pub(super) fn is_resized(&self) -> bool {
        let is_left_over = self.eval.ir.grant.all.overlaps(Choices::NODES)
            && self.eval.previous.explicit.get(Field::NodesUpTo).is_some()
            && self.eval.job.get(Field::NodesUpTo).is_none();
        let counts = |field: Field| {
            let texts = [self.eval.job.text(field), self.eval.asked.text(field)];
            !field.kind().is_text() || texts.into_iter().flatten().any(|list| list.contains("gpu"))
        };
        is_left_over
            || self.rewritten().intersection(FieldSet::SIZES).any(counts)
                && self.eval.size_of(&self.eval.job) != self.eval.size_of(&self.eval.asked)
    }

    /// Refuses a job that would have fitted its nodes, had the policy not changed its size. Slurm would refuse it too,
    /// or leave it waiting, and the user could not tell why.
    pub(super) fn no_longer_fits(&mut self, places: &Places<'e>) -> Option<Refused> {
        if places.all.iter().any(|place| place.estimate.is_none()) {
            return None;
        }
        let (ir, mut rewritten) = (self.eval.ir, self.rewritten().intersection(FieldSet::SIZES));
        let (field, eval) =
            (rewritten.clone().find(|field| field.kind().is_number()).or(rewritten.next())?, &mut self.eval);
        let asked = eval.size_of(&eval.asked);
        let would_have_fitted = places.all.iter().any(|place| match place.node {
            Some(_) => {
                eval.fits_in(place.grant.partition, asked, false).iter().any(|(_, nodes)| nodes.is_some())
            }
            None => {
                let needed = eval.value(ir.grant.needed_nodes).and_then(Value::as_number).unwrap_or(1);
                places.size.nodes.high < needed
                    && needed <= asked.nodes.high
                    && asked.tasks == places.size.tasks
            }
        });
        let value = places.job.get(field).map(|value| field.kind().show_with_unit(value));
        let (label, row) = (self.author(field).filter(|_| would_have_fitted)?, field.row());
        let rule = ir.rules.iter().find(|rule| rule.label == *label)?;
        let written = value.map_or_else(
            || format!("takes away the job's {}", row.noun),
            |value| format!("sets the job's {} to {value}", row.noun),
        );
        let message = format!(
            "{} {written}, and the job then does not fit its nodes\nask for fewer tasks, CPUs or GPUs, or less memory",
            rule.title()
        );
        self.refuse(rule, message, row.code.unwrap_or(codes::DENIED)).err()
    }

    /// What becomes of a job that cannot be confined: the first condition that cannot be kept decides.
    pub(super) fn failure(&mut self, conditions: &[Condition<'e>], places: &Places<'e>) -> RunCheck<'e> {
        let last = conditions.len() - 1;
        let index =
            (0..last).find(|index| self.confine(&conditions[..=*index], places).is_none()).unwrap_or(last);
        let (earlier, condition) = (&conditions[..index], &conditions[index]);
        let grants =
            self.confine(earlier, places).map_or_else(|| places.grants.clone(), |so_far| so_far.grants);
        let own = std::slice::from_ref(condition);
        let Some(failure) = self
            .first_failure(own, &grants, places)
            .or_else(|| self.first_failure(conditions, &places.grants, places))
        else {
            return RunCheck::Refused(Refused::without_rule(
                "this job's size cannot be judged".to_owned(),
                None,
            ));
        };
        let (is_wrong_estimate, refused) = self.broken(condition, &failure, places);
        if !is_wrong_estimate {
            return RunCheck::Refused(refused);
        }
        let mut pinned = at_fewest_nodes(&places.grants);
        pinned.sort_by_key(|grant| grant.place != failure.place);
        if let Some(first) = pinned.first_mut() {
            first.share.nodes = crate::allocation::Span::of(failure.nodes);
        }
        RunCheck::WrongEstimate(pinned, Some(refused))
    }

    /// Whether a condition failed because its rule's criteria used a wrong estimate, and the refusal for it.
    fn broken(
        &mut self,
        condition: &Condition<'e>,
        failure: &Failure<'e>,
        places: &Places<'e>,
    ) -> (bool, Refused) {
        let rule = self.eval.ir.rule(condition.rule);
        self.eval.restore(condition, Some(failure.narrowed.clone()));
        let is_wrong_estimate = match condition.kind {
            Kind::Rule { matched, is_strict: true, .. } => self.eval.criteria_match(rule) != Some(matched),
            kind => matches!(kind, Kind::Same(..)),
        };
        let (number, message, code) = match is_wrong_estimate {
            true => (None, self.eval.ambiguity_message(condition.rule, places), codes::DENIED),
            false => self.failure_message(condition, failure),
        };
        (is_wrong_estimate, self.refusal_at(condition, number, message, code))
    }

    /// The message for a failed condition. It quotes the job's own options if those already break the rule.
    fn failure_message(
        &mut self,
        condition: &Condition<'e>,
        failure: &Failure<'e>,
    ) -> (Option<usize>, String, &'static str) {
        let fails_as_asked = self.fails_as_asked(condition);
        self.eval.restore(condition, (!fails_as_asked).then(|| failure.narrowed.clone()));
        self.objection_to(condition)
    }

    /// Whether a rule's requirement fails even at the size by which the rules were run.
    pub(super) fn fails_as_asked(&mut self, condition: &Condition<'e>) -> bool {
        let rule = self.eval.ir.rule(condition.rule);
        self.eval.restore(condition, None);
        self.eval.criteria_match(rule) == Some(true)
            && (self.eval.rejects(rule) || numbered(rule, false).any(|required| self.fails(rule, required)))
    }

    fn fails(&mut self, rule: &Rule, (number, required): (usize, &Requirement)) -> bool {
        self.eval.guests.objection = None;
        !self.eval.waives(rule, Some(number)) && !self.eval.holds(required.test.holds)
    }

    /// How a job breaks an invariant.
    pub(super) fn invariant_refusal(&mut self, condition: &Condition<'e>, failure: &Failure<'e>) -> Refused {
        let (_, message, code) = self.failure_message(condition, failure);
        Refused::by(self.eval.ir.rule(condition.rule), message, code)
    }

    /// The refusal for a deferred requirement that fails even at the size on which the rules were run.
    pub(super) fn deferred_refusal(&mut self, condition: &Condition<'e>) -> Option<Refused> {
        let rule = self.eval.ir.rule(condition.rule);
        let Kind::Rule { matched: true, passed, .. } = condition.kind else { return None };
        self.eval.restore(condition, None);
        let fails = numbered(rule, false).take(passed).any(|required| self.fails(rule, required));
        if rule.is_trial || !(fails || passed == usize::MAX && self.eval.rejects(rule)) {
            return None;
        }
        let (number, message, code) = self.objection_to(condition);
        Some(self.refusal_at(condition, number, message, code))
    }

    /// Takes the decision back to where it was when the rule was tried, and refuses there.
    fn refusal_at(
        &mut self,
        condition: &Condition<'e>,
        requirement: Option<usize>,
        message: String,
        code: &'static str,
    ) -> Refused {
        let (index, rule) = (condition.rule, self.eval.ir.rule(condition.rule));
        self.acted.truncate(condition.acted);
        if self.acted.last() != Some(&index) {
            self.acted.push(index);
        }
        self.queue = if rule.stage == crate::ir::Stage::Queue { Some(&rule.label) } else { condition.queue };
        if let Some(trace) = &mut self.eval.trace {
            trace.truncate(condition.events);
            let failed = requirement.filter(|number| *number < rule.requirements.len());
            let passed = (0..failed.unwrap_or(0)).map(|number| (number, true));
            for (requirement, holds) in passed.chain(failed.map(|number| (number, false))) {
                trace.push(Event::Required { rule: index, requirement, holds });
            }
        }
        Refused::by_requirement(rule, requirement, message, code)
    }

    /// The words for what fails under the grant in force, with the number of the requirement if it is one.
    fn objection_to(&mut self, condition: &Condition<'e>) -> (Option<usize>, String, &'static str) {
        let rule = self.eval.ir.rule(condition.rule);
        let is_bounds = matches!(condition.kind, Kind::Bounds);
        let effects = rule.actions.iter().map(|action| &action.effect);
        let effects = match condition.kind {
            Kind::Allows(effect) => vec![effect],
            _ => effects.filter(|effect| matches!(effect, Effect::Reject(_))).collect(),
        };
        for is_high in [false, true] {
            self.eval.select_end(is_high);
            if let Some((number, required)) =
                numbered(rule, is_bounds).find(|required| self.fails(rule, *required))
            {
                return (Some(number), self.objection(rule, required), required.code);
            }
            for effect in &effects {
                if let Some(message) = self.eval.evaluate_effect(effect).and_then(|result| result.refusal) {
                    return (None, message, codes::DENIED);
                }
            }
        }
        let unsure = numbered(rule, is_bounds).find(|(number, required)| {
            !self.eval.waives(rule, Some(*number)) && self.eval.truth(required.test.holds) != Some(true)
        });
        let test = unsure.map_or("its requirements", |(_, required)| &required.test.text);
        let message = format!(
            "{} needs `{test}`, which Slurm may not keep to on every node\ngive --nodes and the same share for each",
            rule.title()
        );
        (unsure.map(|(number, _)| number), message, codes::DENIED)
    }

    /// A rule with `Enforce: warn` confines no job. It warns if the job could not have been confined to meet it.
    pub(super) fn warn_of_trials(&mut self, conditions: &[Condition<'e>], places: &Places<'e>) {
        let ir = self.eval.ir;
        for condition in conditions.iter().filter(|condition| ir.rules[condition.rule].is_trial) {
            let Kind::Rule { matched, .. } = condition.kind else { continue };
            let trial = [Condition { kind: Kind::Trial { matched }, captures: Vec::new(), ..*condition }];
            if self.confine(&trial, places).is_none()
                && let Some(failure) = self.first_failure(&trial, &places.grants, places)
            {
                let rule = ir.rule(condition.rule);
                let (number, message, code) = self.failure_message(&trial[0], &failure);
                if let Some((trace, requirement)) = self.eval.trace.as_mut().zip(number) {
                    trace.fail(condition.rule, requirement);
                }
                drop(self.refuse(rule, message, code));
            }
        }
    }

    /// Tells the trace of each partition for which a size could only be estimated.
    pub(super) fn note_unknown_nodes(&mut self, conditions: &[Condition<'e>], places: &Places<'e>) {
        let Some(trace) = &mut self.eval.trace else { return };
        let (ir, cluster) = (self.eval.ir, &self.eval.input.cluster);
        let reads_kinds =
            conditions.iter().any(|condition| ir.grant.of_rules[condition.rule].overlaps(Choices::KIND));
        let is_unknown = |name: Option<&Text>| {
            name.and_then(|name| cluster.partitions.get(name)).is_none_or(|facts| facts.nodes.is_empty())
        };
        let matters = |grant: &&Grant<'e>| {
            reads_kinds
                || !conditions.is_empty() && !grant.share.nodes.is_single() && places.size.takes_fewest
        };
        if let Some(grant) = places.grants.iter().filter(matters).find(|grant| is_unknown(grant.partition)) {
            trace.push(Event::UnknownNodes { partition: grant.partition.cloned() });
        }
    }
}
