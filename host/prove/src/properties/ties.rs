//! `unambiguous`: no job matches two queues of equal priority and no higher one.

use jobweir_policy::ir::Stage;
use jobweir_policy::{Policy, tied_queues};
use jobweir_scenario::Played;

use super::{failures, last};
use crate::logic::Bit;
use crate::prover::{Prover, Question};
use crate::scenario::Scenario;
use crate::{Finding, Property};

struct Tie<'t> {
    policy: &'t Policy,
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
        let queues = Vec::from_iter(ir.stage(Stage::Queue));
        let first = &call.run.trials[queues[0]];
        let mut ties = Vec::new();
        for pair in 0..first.matches.len() {
            let mut has_higher = Bit::FALSE;
            for level in queues.chunk_by(|a, b| ir.rules[*a].priority == ir.rules[*b].priority) {
                let mut has_equal = Bit::FALSE;
                for queue in level {
                    let matches = call.run.trials[*queue].matches[pair];
                    ties.push(logic.all([matches, has_equal, !has_higher, self.is_new(*queue).into()]));
                    has_equal = logic.any([has_equal, matches]);
                }
                has_higher = logic.any([has_higher, has_equal]);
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
    if ir.rules[ir.stage(Stage::Queue)].windows(2).all(|pair| pair[0].priority != pair[1].priority) {
        return vec![Finding::proved(Property::Unambiguous)];
    }
    failures(
        prover,
        Property::Unambiguous,
        |known| Tie { policy, known },
        |(winner, loser), witness| {
            let detail = format!(
                "{} has the same priority and matches the same job; it wins by coming first",
                ir.rules[*winner].title()
            );
            Finding::refuted(Property::Unambiguous, detail, witness).about(Some(&ir.rules[*loser]))
        },
    )
}
