//! Jobs that reach every set of criteria and every requirement, and stand on both sides of every bound.

use jobweir_policy::Event;
use jobweir_scenario::Played;

use super::reach::happens;
use super::{NO_TIMEOUT, last};
use crate::Suite;
use crate::logic::{Bit, Found};
use crate::model::{Probe, Scope, depends_on_guest};
use crate::prover::{Prover, Question, Setting};
use crate::scenario::Scenario;

/// A part of a rule, by its index.
#[derive(Clone, Copy)]
enum Part {
    Set(usize),
    Requirement(usize),
    OnBound(usize),
    PastBound(usize),
}

struct Target {
    rule: usize,
    part: Part,
}

impl Question for Target {
    type Shown = ();

    fn goal(&self, scenario: &Scenario<'_>) -> Bit {
        let trial = &scenario.calls[0].run.trials[self.rule];
        let event = match self.part {
            Part::Set(index) => trial.sets[index],
            Part::Requirement(index) => trial.failures[index],
            Part::OnBound(index) => trial.probes[index].is_on_it,
            Part::PastBound(index) => trial.probes[index].is_just_past,
        };
        happens(scenario, self.rule, event)
    }

    fn preferences(&self, scenario: &Scenario<'_>) -> Vec<Bit> {
        vec![scenario.world.is_accepted(&scenario.calls[0])]
    }

    fn is_exact(&self) -> bool {
        matches!(self.part, Part::OnBound(_) | Part::PastBound(_))
    }

    fn shown(&self, plays: &[Played]) -> Option<()> {
        let is_it = |event: &Event| match (event, self.part) {
            (Event::Matched { rule, set }, Part::Set(index)) => (*rule, *set) == (self.rule, index),
            (Event::Required { rule, requirement, holds: false }, Part::Requirement(index)) => {
                (*rule, *requirement) == (self.rule, index)
            }
            (Event::Tried { rule, .. }, _) => *rule == self.rule && self.is_exact(),
            _ => false,
        };
        last(&plays[0])?.trace.events().iter().any(is_it).then_some(())
    }
}

pub fn suite(prover: &Prover<'_>) -> Suite {
    let prover = prover.with_scope(Scope { has_probes: true, ..Scope::default() });
    let mut suite = Suite::default();
    let trials = &prover.scenario(Setting::Plain(0)).calls[0].run.trials;
    for (index, (rule, trial)) in prover.ir().rules.iter().zip(trials).enumerate() {
        let sets = rule.criteria.iter().enumerate().map(|(set, criteria)| {
            let tests: Vec<_> = criteria.tests.iter().map(|test| &*test.text).collect();
            (
                Part::Set(set),
                format!("matches {}", if tests.is_empty() { "any job".to_owned() } else { tests.join(", ") }),
            )
        });
        let requirements = rule
            .requirements
            .iter()
            .enumerate()
            .map(|(place, required)| (Part::Requirement(place), format!("fails {}", required.test.text)));
        let bounds = trial.probes.iter().enumerate().filter(|(_, probe)| !probe.is_from_guest).flat_map(
            |(place, Probe { test, .. })| {
                [
                    (Part::OnBound(place), format!("exactly at {test}")),
                    (Part::PastBound(place), format!("just past {test}")),
                ]
            },
        );
        for (part, purpose) in sets.chain(requirements).chain(bounds) {
            let name = format!("{}: {purpose}", rule.label);
            if let Part::Requirement(place) = part
                && depends_on_guest(prover.ir(), &rule.requirements[place].test)
            {
                suite.missed.push(name);
                continue;
            }
            match prover.look(&Target { rule: index, part }, NO_TIMEOUT) {
                Found::Example((witness, ())) if suite.cases.iter().all(|(_, known)| *known != witness) => {
                    suite.cases.push((name, witness))
                }
                Found::Undecided(_) => suite.missed.push(name),
                _ => {}
            }
        }
    }
    suite
}
