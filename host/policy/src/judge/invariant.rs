//! Tests a policy's invariants on the final state of a job.

use super::{Draft, Evaluator, Judge, Workspace};
use crate::ir::Policy;
use crate::{Input, Job};

/// The index of each invariant that `job` breaks, with the failure in words. The input is a submission of what
/// was asked for.
#[doc(hidden)]
pub fn broken_invariants(policy: &Policy, input: &Input, job: &Job) -> Vec<(usize, String)> {
    let (workspace, job) = (Workspace::new(&policy.ir, None, input), job.normal());
    let broken = |index| {
        let mut eval = Evaluator::new(&policy.ir, input, &workspace);
        eval.read_request();
        eval.start_submission();
        let mut job: Draft<'_> = job.iter().collect();
        // A decision's job comes without its script.
        job.put(crate::Field::Script, eval.request.get(crate::Field::Script));
        eval.replace(&job);
        Judge::new(eval).test_invariant(index).err().map(|refused| (index, refused.into_parts().1))
    };
    (0..policy.ir.invariants.len()).filter_map(broken).collect()
}
