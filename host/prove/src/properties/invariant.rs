//! `invariant`: what a site says of every accepted job holds, after any updates.

use std::collections::BTreeSet;
use std::ops::Range;

use jobweir_policy::{Policy, broken_invariants};
use jobweir_scenario::Played;

use super::excerpt::{is_broken_in, safe_queues};
use super::{as_now_asked, last};
use crate::logic::{Bit, Found};
use crate::model::{Ending, Job};
use crate::prover::{Prover, Question};
use crate::scenario::Scenario;
use crate::{Finding, Opening, Property};

/// After so many, the other exceptions of a rule are listed without an example.
const MAX_OPENINGS: usize = 10;

#[derive(Clone)]
struct Breach<'b> {
    policy: &'b Policy,
    invariant: usize,
    /// The exceptions that are left out.
    closed: BTreeSet<usize>,
    /// The queues in which no submission breaks it, as far as that is known already.
    safe_queues: &'b [Range<usize>],
}

impl Breach<'_> {
    fn failure(&self, played: &Played) -> Option<String> {
        let decision = &last(played).filter(|call| !call.is_refused())?.decision;
        let broken = broken_invariants(self.policy, &as_now_asked(played)?, &decision.job);
        broken.into_iter().find(|(invariant, _)| *invariant == self.invariant).map(|(_, failure)| failure)
    }
}

impl Question for Breach<'_> {
    /// The open exceptions that applied to the job.
    type Shown = BTreeSet<usize>;

    fn closed(&self) -> BTreeSet<usize> {
        self.closed.clone()
    }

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
            let is_ruled_out = match self.safe_queues {
                [] => Bit::FALSE,
                queues => is_broken_in(world, &world.submit(0, &ending.asked), self.invariant, queues),
            };
            logic.all([!is_ruled_out, logic.any([breaks(&ending.asked, &ending.job), afterwards])])
        };
        let held_before =
            scenario.before.as_ref().map_or(Bit::TRUE, |state| !breaks(&state.asked, &state.held));
        logic.all([held_before, world.ends_with(&scenario.calls[0], in_ending)])
    }

    fn shown(&self, plays: &[Played]) -> Option<Self::Shown> {
        let calls = plays[0].steps.iter().flat_map(|step| &step.calls);
        let used =
            BTreeSet::from_iter(calls.flat_map(|call| &call.decision.exceptions).map(|(index, _)| *index));
        self.failure(&plays[0]).map(|_| &used - &self.closed)
    }
}

pub fn invariants(prover: &Prover<'_>, step: &dyn Fn()) -> Vec<Finding> {
    let safe = safe_queues(prover);
    prover
        .ir()
        .invariants
        .iter()
        .enumerate()
        .map(|(index, rule)| decide(prover, index, &safe[index]).about(Some(rule)))
        .inspect(|_| step())
        .collect()
}

/// A job that breaks the invariant through an exception is listed, and the search goes on without that exception.
fn decide(prover: &Prover<'_>, invariant: usize, safe_queues: &[Range<usize>]) -> Finding {
    let (ir, mut opened_by) = (prover.ir(), Vec::new());
    let mut breach = Breach { policy: prover.policies[0], invariant, closed: prover.expired(), safe_queues };
    loop {
        let (witness, used) = match prover.settle(&breach) {
            Found::Example(found) => found,
            Found::Nothing => return Finding { opened_by, ..Finding::proved(Property::Invariant) },
            Found::Undecided(reason) => return Finding::unknown(Property::Invariant, reason),
        };
        // A job may have an exception, and break the invariant without needing it.
        let without = Breach { closed: (0..ir.exceptions.len()).collect(), ..breach.clone() };
        let found =
            if used.is_empty() { None } else { opened_by.is_empty().then(|| prover.settle(&without)) };
        let witness = match found {
            Some(Found::Example((witness, _))) => witness,
            Some(Found::Undecided(reason)) => return Finding::unknown(Property::Invariant, reason),
            _ if used.is_empty() => witness,
            _ => {
                let is_crowded = opened_by.len() >= MAX_OPENINGS;
                let of_its_rule =
                    |it: &usize| used.iter().any(|own| ir.exceptions[*own].rule == ir.exceptions[*it].rule);
                let others = (0..ir.exceptions.len()).filter(|it| is_crowded && of_its_rule(it));
                for exception in used.iter().copied().chain(others).filter(|it| breach.closed.insert(*it)) {
                    let witness = used.contains(&exception).then(|| witness.clone());
                    opened_by.push(Opening { exception: ir.describe_exception(exception), witness });
                }
                continue;
            }
        };
        let failure = prover.play(&witness).and_then(|plays| breach.failure(&plays[0])).unwrap_or_default();
        return Finding::refuted(
            Property::Invariant,
            failure.lines().next().unwrap_or_default().to_owned(),
            witness,
        );
    }
}
