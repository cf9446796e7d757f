//! Tests a policy's invariants on the final state of a job.

use super::draft::Draft;
use super::evaluator::{Evaluator, Workspace};
use super::rules::{Judge, Refused};
use crate::form::{Policy, Rule};
use crate::{Input, Job};

/// The index of each invariant that `job` breaks, with the failure in words. The input is a submission of what
/// was asked for.
#[doc(hidden)]
pub fn broken_invariants(policy: &Policy, input: &Input, job: &Job) -> Vec<(usize, String)> {
    let (workspace, job) = (Workspace::new(input), job.normal());
    let broken = |(index, invariant)| {
        let mut eval = Evaluator::new(&policy.form, input, &workspace);
        eval.read_request();
        eval.start_submission();
        let mut job: Draft<'_> = job.iter().collect();
        // A decision's job comes without its script.
        job.put(crate::Field::Script, eval.request.get(crate::Field::Script));
        eval.replace(&job);
        Judge::new(eval).test(invariant).err().map(|refused| (index, refused.into_parts().1))
    };
    policy.form.invariants.iter().enumerate().filter_map(broken).collect()
}

impl<'e> Judge<'e> {
    fn test(&mut self, invariant: &'e Rule) -> Result<(), Refused> {
        for choice in self.choices()? {
            self.eval.choose(choice);
            let mut sets = invariant.criteria.iter();
            if !sets.any(|set| set.tests.iter().all(|test| self.eval.holds(test.holds))) {
                continue;
            }
            let mut requirements = invariant.requirements.iter();
            if let Some(failed) = requirements.find(|required| !self.eval.holds(required.test.holds)) {
                let message = self.objection(invariant, failed);
                return self.refuse(invariant, message, failed.code);
            }
        }
        self.check_fault(Some(invariant))
    }
}
