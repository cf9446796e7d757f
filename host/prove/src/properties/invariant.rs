//! `invariant`: what a site says of every accepted job holds, after any updates.

use jobweir_policy::{Policy, broken_invariants};
use jobweir_scenario::Played;

use super::{as_now_asked, last};
use crate::logic::{Bit, Found};
use crate::model::{Ending, Job};
use crate::prover::{Prover, Question};
use crate::scenario::Scenario;
use crate::{Finding, Property};

struct Breach<'b> {
    policy: &'b Policy,
    invariant: usize,
}

impl Breach<'_> {
    fn failure(&self, played: &Played) -> Option<String> {
        let decision = &last(played).filter(|call| !call.is_refused())?.decision;
        let broken = broken_invariants(self.policy, &as_now_asked(played)?, &decision.job);
        broken.into_iter().find(|(invariant, _)| *invariant == self.invariant).map(|(_, failure)| failure)
    }
}

impl Question for Breach<'_> {
    type Shown = ();

    fn goal(&self, scenario: &Scenario<'_>) -> Bit {
        let (world, invariant) = (&scenario.world, &self.policy.ir().invariants[self.invariant]);
        let (logic, breaks) = (&world.logic, |asked: &Job, job: &Job| world.test(0, invariant, asked, job).1);
        // The induction takes it to have held before the update, so it must hold of the state that a call leaves too.
        let in_ending = |ending: &Ending| {
            let afterwards = if scenario.is_for_proof {
                breaks(&ending.after.asked, &ending.after.held)
            } else {
                Bit::FALSE
            };
            logic.any([breaks(&ending.asked, &ending.job), afterwards])
        };
        let held_before =
            scenario.before.as_ref().map_or(Bit::TRUE, |state| !breaks(&state.asked, &state.held));
        logic.all([held_before, world.ends_with(&scenario.calls[0], in_ending)])
    }

    fn shown(&self, plays: &[Played]) -> Option<()> {
        self.failure(&plays[0]).map(drop)
    }
}

pub fn invariants(prover: &Prover<'_>) -> Vec<Finding> {
    let decide = |(invariant, rule)| {
        let breach = Breach { policy: prover.policies[0], invariant };
        let finding = match prover.settle(&breach) {
            Found::Example((witness, ())) => {
                let failure =
                    prover.play(&witness).and_then(|plays| breach.failure(&plays[0])).unwrap_or_default();
                Finding::refuted(
                    Property::Invariant,
                    failure.lines().next().unwrap_or_default().to_owned(),
                    witness,
                )
            }
            Found::Nothing => Finding::proved(Property::Invariant),
            Found::Undecided(reason) => Finding::unknown(Property::Invariant, reason),
        };
        finding.about(Some(rule))
    };
    prover.ir().invariants.iter().enumerate().map(decide).collect()
}
