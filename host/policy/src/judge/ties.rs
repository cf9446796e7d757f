//! Finds the queues that lose a job only by coming later in the file.

use super::{Evaluator, Judge, Refused, Workspace};
use crate::Input;
use crate::ir::{Policy, Stage};

/// Each pair of a queue that takes the call's job and one of equal priority that matches it too, by their indices.
#[doc(hidden)]
pub fn tied_queues(policy: &Policy, input: &Input) -> Vec<(usize, usize)> {
    let (decision, trace) = super::explain(policy, input);
    // A requirement on a size refuses a job only once all the rules have run.
    let refuser = decision.refusal.and_then(|refusal| refusal.by);
    let mut earlier = policy.ir.rules[policy.ir.stage(Stage::Preprocess)].iter();
    if earlier.any(|rule| Some(&rule.label) == refuser.as_ref())
        || trace.events().iter().any(|event| matches!(event, super::Event::Untouched | super::Event::Exempt))
    {
        return Vec::new();
    }
    let workspace = Workspace::new(&policy.ir, None, input);
    let mut eval = Evaluator::new(&policy.ir, input, &workspace);
    eval.read_request();
    eval.start(&trace.asked().iter().collect());
    Judge::new(eval).ties().unwrap_or_default()
}

impl Judge<'_> {
    fn ties(&mut self) -> Result<Vec<(usize, usize)>, Refused> {
        let ir = self.eval.ir;
        self.rules(Stage::Preprocess)?;
        let mut ties = Vec::new();
        for choice in self.choices()? {
            self.eval.choose(choice);
            let mut matching = ir.stage(Stage::Queue).filter(|queue| {
                ir.rules[*queue]
                    .criteria
                    .iter()
                    .any(|set| set.tests.iter().all(|test| self.eval.holds(test.holds)))
            });
            let Some(winner) = matching.next() else { continue };
            let equals = matching.take_while(|queue| ir.rules[*queue].priority == ir.rules[winner].priority);
            ties.extend(equals.map(|loser| (winner, loser)));
        }
        Ok(ties)
    }
}
