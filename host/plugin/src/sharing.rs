//! Lets the tasks of an array, or the components of a job, share one decision where their inputs are equal.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jobweir_policy::Input;

use crate::case::Case;
use crate::slurm::Call;

/// How many different inputs of one update are remembered.
const MOST_CASES: usize = 16;

/// The latest decisions of the update under way. Slurm makes one update at a time.
#[derive(Default)]
pub struct Sharing(Mutex<VecDeque<Arc<Case>>>);

impl Sharing {
    /// Forgets an earlier update's decisions.
    pub fn begin(&self) {
        self.cases().drain(..).for_each(|case| case.close());
    }

    /// An earlier decision that is this call's too, and that its job has now joined.
    pub fn join(&self, call: &Call<'_>, input: &Input, revision: &str) -> Option<Arc<Case>> {
        let is_alike = |case: &&Arc<Case>| {
            let consulted = case.decision.as_ref().and_then(|decision| decision.script.as_ref());
            case.revision == revision
                && are_alike(&case.input, input)
                && consulted
                    .is_none_or(|effects| call.with_controller(|live| effects.consulted.are_given_by(&*live)))
        };
        let job_id = call.job_id()?;
        self.cases().iter().rev().filter(is_alike).find(|case| case.add(job_id)).cloned()
    }

    pub fn offer(&self, case: &Arc<Case>) {
        let mut cases = self.cases();
        if cases.len() == MOST_CASES {
            cases.pop_front().inspect(|oldest| oldest.close());
        }
        cases.push_back(Arc::clone(case));
    }

    fn cases(&self) -> MutexGuard<'_, VecDeque<Arc<Case>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The clock may have moved on within the request. What a script asked for is compared apart.
fn are_alike(a: &Input, b: &Input) -> bool {
    a.record == b.record
        && a.request == b.request
        && Arc::ptr_eq(&a.cluster, &b.cluster)
        && (&a.user, &a.user_facts) == (&b.user, &b.user_facts)
        && (&a.actor, a.actor_is_admin, &a.actor_coordinates)
            == (&b.actor, b.actor_is_admin, &b.actor_coordinates)
}
