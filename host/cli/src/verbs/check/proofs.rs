//! Runs the quick properties: rules that never act, ties between queues, and templates that give an undeclared QOS.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use jobweir_policy::ir::{Action, Effect, Id, Ir, Rule};
use jobweir_policy::{ClusterFacts, Diagnostic, Field, Policy, Severity};
use jobweir_prove::{Finding, Options, Outcome, Property};

use crate::findings;

/// `check` should answer at once. What does not fit is left to `prove`.
const TIME_LIMIT: Duration = Duration::from_secs(5);
const MOST_RULES: usize = 300;

/// The warnings, and whether every question was decided.
pub fn quick(policy: &Policy, facts: &Arc<ClusterFacts>) -> Result<(Vec<Diagnostic>, bool)> {
    let ir = policy.ir();
    if ir.rules.len() > MOST_RULES {
        return Ok((Vec::new(), false));
    }
    let options =
        Options { facts: facts.clone(), time_limit: TIME_LIMIT, deadline: Some(Instant::now() + TIME_LIMIT) };
    let declared = ir.rules.iter().any(|rule| works_out_a_qos(ir, rule)).then_some(Property::QosDeclared);
    let wanted = Vec::from_iter(declared.into_iter().chain([Property::Reachable, Property::Unambiguous]));
    let mut findings = jobweir_prove::prove(policy, &wanted, &options)?;
    findings.retain(|finding| {
        let rule = ir.rules.iter().find(|rule| Some(rule.span) == finding.span);
        finding.property != Property::QosDeclared || rule.is_none_or(|rule| works_out_a_qos(ir, rule))
    });
    let warning = |finding: &Finding| {
        let (subject, detail) = (finding.subject.as_ref()?, finding.detail.clone()?);
        let (message, help) = match &finding.witness {
            None => (format!("`{subject}` can never act"), detail),
            Some(witness) => (
                match finding.property {
                    Property::Unambiguous => format!("`{subject}` is ambiguous: {detail}"),
                    _ => format!("`{subject}`: {detail}"),
                },
                format!("for one: {}", findings::commands(witness).join("; ")),
            ),
        };
        Some(ir.sources.diagnostic(Severity::Warning, finding.span?, message, Some(help)))
    };
    // The facts in hand may have no groups or no maintenance, where tomorrow's have.
    let refuted = findings.iter().filter(|finding| {
        finding.outcome == Outcome::Refuted && finding.waived.is_none() && !finding.rests_on_facts
    });
    Ok((
        refuted.filter_map(warning).collect(),
        findings.iter().all(|finding| finding.outcome != Outcome::Unknown),
    ))
}

/// Whether a rule writes a QOS that it does not spell out. One that it does is compared by its name.
fn works_out_a_qos(ir: &Ir, rule: &Rule) -> bool {
    let writes_qos = |action: &&Action| ir.written_by(&action.effect).contains(&Field::Qos);
    rule.actions.iter().filter(writes_qos).any(|action| match action.effect {
        Effect::Write { lacks_value, .. } => lacks_value != Id::FALSE,
        _ => true,
    })
}
