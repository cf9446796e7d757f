//! Runs the quick properties: queues and rules that never act, and ties between queues.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use jobweir_policy::{ClusterFacts, Diagnostic, Policy, Severity};
use jobweir_prove::{Finding, Options, Outcome, Property};

use crate::findings;

/// `check` should answer at once. What does not fit is left to `prove`.
const TIME_LIMIT: Duration = Duration::from_secs(5);
const MOST_RULES: usize = 300;

/// The warnings, and whether every question was decided.
pub fn quick(policy: &Policy, facts: &Arc<ClusterFacts>) -> Result<(Vec<Diagnostic>, bool)> {
    let form = policy.form();
    if form.rules.len() > MOST_RULES {
        return Ok((Vec::new(), false));
    }
    let options =
        Options { facts: facts.clone(), time_limit: TIME_LIMIT, deadline: Some(Instant::now() + TIME_LIMIT) };
    let findings = jobweir_prove::prove(policy, &[Property::Reachable, Property::Unambiguous], &options)?;
    let warning = |finding: &Finding| {
        let (subject, detail) = (finding.subject.as_ref()?, finding.detail.clone()?);
        let (message, help) = match &finding.witness {
            None => (format!("`{subject}` can never act"), detail),
            Some(witness) => (
                format!("`{subject}` is ambiguous: {detail}"),
                format!("for one: {}", findings::commands(witness).join("; ")),
            ),
        };
        Some(form.sources.diagnostic(Severity::Warning, finding.span?, message, Some(help)))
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
