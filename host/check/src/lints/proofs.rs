//! Runs the quick properties: rules that never act, ties between queues, and templates that give an undeclared QOS.

use std::io;
use std::time::{Duration, Instant};

use jobweir_policy::ir::{Action, Effect, Id, Ir, Rule};
use jobweir_policy::{Field, Policy};
use jobweir_prove::{Options, Outcome, Property};

use super::Lint;
use crate::witness_commands;

/// `check` should answer at once. What does not fit is left to `prove`.
const TIME_LIMIT: Duration = Duration::from_secs(5);
const MOST_RULES: usize = 300;

impl Lint<'_> {
    /// Warns of what is refuted. Returns whether every question was decided in time.
    pub(super) fn quick_proofs(&mut self, policy: &Policy) -> io::Result<bool> {
        let (ir, facts) = (self.ir, self.facts.clone());
        if ir.rules.len() > MOST_RULES {
            return Ok(false);
        }
        let options = Options {
            facts,
            time_limit: TIME_LIMIT,
            deadline: Some(Instant::now() + TIME_LIMIT),
            now: self.now,
        };
        let declared = ir.rules.iter().any(|rule| computes_a_qos(ir, rule)).then_some(Property::QosDeclared);
        let wanted = Vec::from_iter(declared.into_iter().chain([Property::Reachable, Property::Unambiguous]));
        let mut findings = jobweir_prove::prove(policy, &wanted, &options)?;
        findings.retain(|finding| {
            let rule = ir.rules.iter().find(|rule| Some(rule.span) == finding.span);
            finding.property != Property::QosDeclared || rule.is_none_or(|rule| computes_a_qos(ir, rule))
        });
        // What rests on the facts is left out: they may have no groups or no maintenance today, but have some tomorrow.
        for finding in findings.iter().filter(|it| it.outcome == Outcome::Refuted && !it.rests_on_facts) {
            let (None, Some(span), Some(subject), Some(detail)) =
                (&finding.waived, finding.span, &finding.subject, &finding.detail)
            else {
                continue;
            };
            let Some(witness) = &finding.witness else {
                self.warn(span, format!("`{subject}` can never act"), detail);
                continue;
            };
            let fault = if finding.property == Property::Unambiguous { " is ambiguous" } else { "" };
            let help = format!("for one: {}", witness_commands(witness).join("; "));
            self.warn(span, format!("`{subject}`{fault}: {detail}"), help);
        }
        Ok(findings.iter().all(|finding| finding.outcome != Outcome::Unknown))
    }
}

/// Whether a rule writes a QOS that is computed. A literal one is checked by `unknown_names`.
fn computes_a_qos(ir: &Ir, rule: &Rule) -> bool {
    let writes_qos = |action: &&Action| ir.written_by(&action.effect).contains(&Field::Qos);
    rule.actions.iter().filter(writes_qos).any(|action| match action.effect {
        Effect::Write { lacks_value, .. } => lacks_value != Id::FALSE,
        _ => true,
    })
}
