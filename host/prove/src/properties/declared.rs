//! `qos-declared`: every QOS that the policy can give a job is in its `qos` section.

use std::collections::BTreeSet;

use jobweir_policy::ir::{Ir, Rule, Stage};
use jobweir_policy::syntax::names;
use jobweir_policy::{Event, Field, Text, Value};
use jobweir_scenario::{Call, Played};

use super::{failures, last};
use crate::logic::{Bit, Term};
use crate::prover::{Prover, Question};
use crate::scenario::Scenario;
use crate::{Finding, Property, Witness};

struct Undeclared<'u> {
    ir: &'u Ir,
    declared: &'u BTreeSet<Text>,
    /// Slurm refuses a job of any other account, whatever its QOS. Empty if they are not known.
    accounts: &'u BTreeSet<Text>,
    /// The rules already found to write an undeclared QOS.
    known: Vec<usize>,
}

/// The QOS names that a rule writes as literals. It answers for them even if the user asked for the same.
fn literal_qos(rule: &Rule) -> impl Iterator<Item = Text> {
    let written = rule.mentions.iter().filter(|mention| mention.is_written && mention.field == Field::Qos);
    written.flat_map(|mention| names::split(&mention.text)).map(|name| name.to_ascii_lowercase().into())
}

/// These rules refuse a QOS that the cluster lacks, and so would hide the very flaw that is sought.
fn is_a_last_check(rule: &Rule) -> bool {
    rule.is_lowered && rule.stage == Stage::Postprocess
}

fn listed(value: Option<&Value>) -> Vec<Text> {
    value.and_then(Value::as_text).into_iter().flat_map(|list| names::split(list)).map(Text::from).collect()
}

impl Undeclared<'_> {
    /// The rule that gave the job an undeclared QOS, and that QOS.
    fn culprit(&self, call: &Call) -> Option<(usize, Text)> {
        let (rules, events) = (&self.ir.rules, call.trace.events());
        let by = call.decision.refusal.as_ref().and_then(|refusal| refusal.by.as_ref());
        let has_passed = call.decision.is_accepted()
            || rules.iter().any(|rule| is_a_last_check(rule) && Some(&rule.label) == by)
            || events.iter().any(|event| matches!(event, Event::Denied { .. }));
        let asked = listed(call.trace.asked().get(Field::Qos));
        let (mut job, mut authors, mut tried) = (asked.clone(), Vec::new(), 0);
        for event in events {
            match event {
                Event::Tried { rule, .. } => tried = *rule,
                Event::Wrote { field: Field::Qos, to, .. } => {
                    let before = std::mem::replace(&mut job, listed(to.as_ref()));
                    let added = job.iter().filter(|name| !before.contains(name) && !asked.contains(name));
                    authors.extend(added.map(|name| (tried, name.clone())));
                }
                _ => {}
            }
        }
        for rule in &call.decision.acted {
            authors.extend(literal_qos(&rules[*rule]).map(|name| (*rule, name)));
        }
        authors
            .into_iter()
            .rfind(|(_, name)| has_passed && job.contains(name) && !self.declared.contains(name))
    }
}

impl Question for Undeclared<'_> {
    type Shown = usize;

    fn goal(&self, scenario: &Scenario<'_>) -> Bit {
        let (logic, call) = (&scenario.world.logic, &scenario.calls[0]);
        let (job, trials) = (&call.run.job, || self.ir.rules.iter().zip(&call.run.trials));
        let is = |term: Term, name: &Text| logic.equal(term, logic.constant(name.clone()));
        let is_flawed = |(is_listed, name): (Bit, _)| {
            let is_asked = logic.lists(logic.text(call.asked[Field::Qos]), name);
            let spelled =
                trials().flat_map(|(rule, trial)| literal_qos(rule).map(move |own| (own, trial.acts)));
            let is_spelled = logic.any(spelled.map(|(own, acts)| logic.all([acts, is(name.into(), &own)])));
            let is_declared = logic.any(self.declared.iter().map(|declared| is(name.into(), declared)));
            logic.all([is_listed, !is_declared, logic.any([!is_asked, is_spelled])])
        };
        let last_check = trials().find(|(rule, _)| is_a_last_check(rule));
        let is_real = self.accounts.iter().map(|account| is(job[Field::Account], account));
        logic.all([
            scenario.world.meets_the_rules(call),
            last_check.map_or(call.run.is_accepted, |(_, trial)| trial.is_reached),
            logic.any(is_real.chain([self.accounts.is_empty().into(), !logic.is_set(job[Field::Account])])),
            !logic.any(self.known.iter().map(|rule| call.run.trials[*rule].acts)),
            logic.any(logic.members(logic.text(job[Field::Qos])).into_iter().map(is_flawed)),
        ])
    }

    fn shown(&self, plays: &[Played]) -> Option<usize> {
        self.culprit(last(&plays[0])?).map(|(rule, _)| rule).filter(|rule| !self.known.contains(rule))
    }
}

/// A policy without a `qos` section makes no such claim.
pub fn qos_declared(prover: &Prover<'_>) -> Vec<Finding> {
    let ir = prover.ir();
    if ir.declarations.qos.is_none() {
        return Vec::new();
    }
    let declared = ir.declarations.qos_names().collect();
    let accounts = ir.declarations.account_names().chain(prover.facts().accounts.keys().cloned()).collect();
    let question = |known| Undeclared { ir, declared: &declared, accounts: &accounts, known };
    failures(prover, Property::QosDeclared, question, |rule, witness: Witness| {
        let plays = prover.play(&witness).unwrap_or_default();
        let found = plays.first().and_then(|played| question(Vec::new()).culprit(last(played)?));
        let name = found.map(|(_, name)| name).unwrap_or_default();
        let detail = format!("it can write QOS `{name}`, which is not declared");
        Finding::refuted(Property::QosDeclared, detail, witness).about(Some(&ir.rules[*rule]))
    })
}
