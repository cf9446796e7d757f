//! Holds the prover's answers against what real jobs have shown, and plays each of its witnesses again.

use std::time::Duration;

use jobweir_prove::{Finding, Options, Outcome, Property, Witness, diff, prove};

use crate::history::{SOME_DAY, Sight, Sights, Site};

/// So long that no answer depends on the machine's speed.
pub const NO_HURRY: Duration = Duration::from_secs(600);

const PROPERTIES: [Property; 5] = [
    Property::Reachable,
    Property::Unambiguous,
    Property::UpdateSafe,
    Property::UpdateConsistent,
    Property::Invariant,
];

/// The prover's answers about one site, each with the sight that it affirms or rules out.
pub struct Answers(pub Vec<(Sight, Finding)>);

impl Answers {
    /// Every property of the policy, and whether the other is equivalent.
    pub fn all(site: &Site, time_limit: Duration) -> Self {
        let typed = site.policy.ir().rules.iter().enumerate().filter(|(_, rule)| !rule.is_lowered);
        let (mut rules, mut invariants) = (typed.map(|(index, _)| index), 0..);
        let about = |finding: Finding| match finding.property {
            Property::Reachable => (Sight::Acts(rules.next().unwrap()), finding),
            Property::Unambiguous => (Sight::Tie, finding),
            Property::UpdateSafe => (Sight::Unsafe, finding),
            Property::UpdateConsistent => (Sight::Inconsistent, finding),
            Property::Invariant => (Sight::Breach(invariants.next().unwrap()), finding),
            other => unreachable!("{other:?} was not asked for"),
        };
        let findings = prove(&site.policy, &PROPERTIES, &options(site, time_limit)).unwrap();
        Self(findings.into_iter().map(about).chain(Self::of_diff(site, time_limit).0).collect())
    }

    pub fn of_diff(site: &Site, time_limit: Duration) -> Self {
        let options = options(site, time_limit);
        let findings = site.other.iter().flat_map(|other| diff(&site.policy, other, &options).unwrap());
        Self(findings.map(|finding| (Sight::Difference, finding)).collect())
    }

    /// The answers that are `unknown`, in words.
    pub fn unknown(&self) -> Vec<String> {
        let open = self.0.iter().filter(|(_, finding)| finding.outcome == Outcome::Unknown);
        open.map(|(sight, finding)| format!("{sight:?}: {}", finding.detail.as_deref().unwrap())).collect()
    }

    /// The answers that are wrong, in words.
    pub fn faults(&self, site: &Site, seen: &Sights) -> Vec<String> {
        let fault = |(sight, finding): &(Sight, Finding)| match &finding.witness {
            Some(witness) if shows(site, witness, *sight) => None,
            Some(witness) => Some(format!("{sight:?} is not shown by {witness:?}")),
            None if rules_out(finding) => {
                seen.get(sight).map(|commands| format!("{sight:?} is ruled out, but is shown by {commands}"))
            }
            None if finding.outcome == Outcome::Unknown || self.has_witness(*sight) => None,
            None => Some(format!("{sight:?} is affirmed without a witness")),
        };
        let rules = &site.policy.ir().rules;
        let asked =
            seen.keys().filter(|sight| !matches!(sight, Sight::Acts(rule) if rules[*rule].is_lowered));
        let unanswered = asked.filter(|sight| self.0.iter().all(|(about, _)| about != *sight));
        self.0
            .iter()
            .filter_map(fault)
            .chain(unanswered.map(|sight| format!("{sight:?} has no answer")))
            .collect()
    }

    pub fn has_witness(&self, sight: Sight) -> bool {
        self.0.iter().any(|(about, finding)| *about == sight && finding.witness.is_some())
    }
}

/// Whether one of [`Answers::unknown`] might be decided on a faster machine.
pub fn ran_out_of_time(reason: &str) -> bool {
    reason.contains("time limit")
}

/// Whether a finding says that no job can show its sight.
pub fn rules_out(finding: &Finding) -> bool {
    let is_about_reach = finding.property == Property::Reachable;
    finding.outcome == if is_about_reach { Outcome::Refuted } else { Outcome::Proved }
}

fn options(site: &Site, time_limit: Duration) -> Options {
    Options { facts: site.facts.clone(), time_limit, deadline: None, now: 0 }
}

fn shows(site: &Site, witness: &Witness, sight: Sight) -> bool {
    let actor = witness.actor.as_ref().unwrap_or(&witness.user);
    let submitted = site.submit(&witness.user, &witness.submit, witness.now.unwrap_or(SOME_DAY));
    let last = witness.updates.iter().fold(submitted, |job, line| site.update(&job?, actor, line));
    last.is_some_and(|job| job.sights.contains(&sight) || job.minor_sights.contains(&sight))
}
