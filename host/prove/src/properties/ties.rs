//! `unambiguous`: no job matches two queues of equal priority and no higher one.

use std::collections::BTreeSet;

use jobweir_policy::ir::Stage;
use jobweir_policy::{Policy, tied_queues};
use jobweir_scenario::Played;

use super::{failures, last, overlap};
use crate::logic::Bit;
use crate::prover::{Prover, Question};
use crate::scenario::Scenario;
use crate::{Finding, Property};

struct Tie<'t> {
    policy: &'t Policy,
    /// The queues of each priority, from the highest down, with the groups of them that may match one job.
    levels: &'t [(&'t [usize], BTreeSet<overlap::Group>)],
    /// The queues already found to lose a tie, each after the one that wins.
    known: Vec<(usize, usize)>,
}

impl Tie<'_> {
    fn is_new(&self, loser: usize) -> bool {
        self.known.iter().all(|(_, known)| *known != loser)
    }
}

impl Question for Tie<'_> {
    type Shown = (usize, usize);

    fn goal(&self, scenario: &Scenario<'_>) -> Bit {
        let (ir, logic, call) = (self.policy.ir(), &scenario.world.logic, &scenario.calls[0]);
        let first = &call.run.trials[ir.stage(Stage::Queue).start];
        let mut ties = Vec::new();
        for pair in 0..first.matches.len() {
            let mut has_higher = Bit::FALSE;
            let matches = |queue: &usize| call.run.trials[*queue].matches[pair];
            for (level, groups) in self.levels {
                for group in groups {
                    let (mut has_earlier, mut has_wide, mut losses) = (Bit::FALSE, Bit::FALSE, Vec::new());
                    for (queue, is_wide) in group {
                        let has_rival = if *is_wide { has_earlier } else { has_wide };
                        losses.push(logic.all([matches(queue), has_rival, self.is_new(*queue).into()]));
                        has_earlier = logic.any([has_earlier, matches(queue)]);
                        has_wide = logic.any([has_wide, logic.all([matches(queue), (*is_wide).into()])]);
                    }
                    // `has_wide` adds nothing, but tells the solver where to begin.
                    ties.push(logic.all([has_wide, !has_higher, logic.any(losses)]));
                }
                has_higher = logic.any(level.iter().map(matches).chain([has_higher]));
            }
        }
        logic.all([scenario.world.meets_the_rules(call), first.is_reached, logic.any(ties)])
    }

    fn shown(&self, plays: &[Played]) -> Option<Self::Shown> {
        tied_queues(self.policy, &last(&plays[0])?.input).into_iter().find(|(_, loser)| self.is_new(*loser))
    }
}

pub fn unambiguous(prover: &Prover<'_>) -> Vec<Finding> {
    let (policy, ir) = (prover.policies[0], prover.ir());
    let queues = Vec::from_iter(ir.stage(Stage::Queue));
    let levels = queues.chunk_by(|a, b| ir.rules[*a].priority == ir.rules[*b].priority);
    let levels = Vec::from_iter(levels.map(|level| (level, overlap::groups(ir, level))));
    if levels.iter().all(|(_, groups)| groups.is_empty()) {
        return vec![Finding::proved(Property::Unambiguous)];
    }
    failures(
        prover,
        Property::Unambiguous,
        |known| Tie { policy, levels: &levels, known },
        |(winner, loser), witness| {
            let detail = format!(
                "{} has the same priority and matches the same job; it wins by coming first",
                ir.rules[*winner].title()
            );
            Finding::refuted(Property::Unambiguous, detail, witness).about(Some(&ir.rules[*loser]))
        },
    )
}
