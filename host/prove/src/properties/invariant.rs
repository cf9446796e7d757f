//! `invariant`: what a site says of every accepted job holds, after any updates.

use jobweir_policy::{Policy, broken_invariants};
use jobweir_slurm_text::scenario::Played;

use super::{as_now_asked, last};
use crate::logic::{Bit, Found};
use crate::prover::{Prover, Question};
use crate::scene::Scene;
use crate::{Finding, Outcome, Property};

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

    fn goal(&self, scene: &Scene<'_>) -> Bit {
        let (world, invariant) = (&scene.world, &self.policy.form().invariants[self.invariant]);
        let breaks = scene.calls[0].endings.iter().map(|ending| {
            world.logic.all([ending.when, world.test(0, invariant, &ending.asked, &ending.job).1])
        });
        world.logic.any(breaks)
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
            Found::Nothing => Finding::new(Property::Invariant, Outcome::Proved, None),
            Found::Undecided(reason) => {
                Finding::new(Property::Invariant, Outcome::Unknown, Some(reason.to_owned()))
            }
        };
        finding.about(Some(rule))
    };
    prover.form().invariants.iter().enumerate().map(decide).collect()
}
