//! Lets the tasks of an array, or the components of a job, share one decision where their inputs are equal.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jobweir_policy::Input;

use crate::judged_call::JudgedCall;
use crate::slurm::Call;

/// How many different inputs of one update are remembered.
const CAPACITY: usize = 16;

/// The latest decisions of the update under way. Slurm makes one update at a time.
#[derive(Default)]
pub struct DecisionCache(Mutex<VecDeque<Arc<JudgedCall>>>);

impl DecisionCache {
    /// Forgets an earlier update's decisions.
    pub fn begin(&self) {
        self.entries().drain(..).for_each(|judged| judged.close());
    }

    /// Finds an earlier decision with the same input, and adds this call's job to it.
    pub fn join(&self, call: &Call<'_>, input: &Input, revision: &str) -> Option<Arc<JudgedCall>> {
        let is_alike = |judged: &&Arc<JudgedCall>| {
            let consulted = judged.decision.as_ref().and_then(|decision| decision.script.as_ref());
            judged.revision == revision
                && are_alike(&judged.input, input)
                && consulted
                    .is_none_or(|effects| call.with_controller(|live| effects.consulted.are_given_by(&*live)))
        };
        let job_id = call.job_id()?;
        self.entries().iter().rev().filter(is_alike).find(|judged| judged.add(job_id)).cloned()
    }

    pub fn offer(&self, judged: &Arc<JudgedCall>) {
        let mut entries = self.entries();
        if entries.len() == CAPACITY {
            entries.pop_front().inspect(|oldest| oldest.close());
        }
        entries.push_back(Arc::clone(judged));
    }

    fn entries(&self) -> MutexGuard<'_, VecDeque<Arc<JudgedCall>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Ignores the time, which may move on within a request. `join` compares what a script looked up.
fn are_alike(a: &Input, b: &Input) -> bool {
    a.record == b.record
        && a.request == b.request
        && Arc::ptr_eq(&a.cluster, &b.cluster)
        && (&a.user, &a.user_facts) == (&b.user, &b.user_facts)
        && (&a.actor, a.actor_is_admin, &a.actor_coordinates)
            == (&b.actor, b.actor_is_admin, &b.actor_coordinates)
}
