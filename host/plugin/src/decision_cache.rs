//! Lets the tasks of an array, or the components of a job, share one decision where their inputs are equal.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jobweir_policy::Input;
use jobweir_policy::script::{ScriptEffects, ScriptState};

use crate::judged_call::JudgedCall;
use crate::slurm::Call;

/// How many different inputs of one update are remembered.
const CAPACITY: usize = 16;

/// How often in one update the scripts' state is hashed. One that every call changes is not worth more.
const MAX_HASHES: usize = 2 * CAPACITY;

/// The latest decisions of the update under way. Slurm makes one update at a time.
#[derive(Default)]
pub struct DecisionCache(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    latest: VecDeque<Arc<JudgedCall>>,
    hashes: usize,
}

/// What an earlier call of the update is good for.
pub enum Earlier {
    /// This call's job has been added to it.
    Shared(Arc<JudgedCall>),
    /// It was the same call, but may have changed the scripts' state. If this one does not, later ones can share it.
    Alike,
    None,
}

impl DecisionCache {
    /// Forgets an earlier update's decisions.
    pub fn begin(&self) {
        std::mem::take(&mut *self.entries()).latest.iter().for_each(|judged| judged.close());
    }

    /// Looks for an earlier decision with the same input. `scripts` is absent if the policy has none.
    pub fn join(
        &self,
        call: &Call<'_>,
        input: &Input,
        revision: &str,
        scripts: Option<&ScriptState>,
    ) -> Earlier {
        let is_alike = |judged: &&Arc<JudgedCall>| {
            let is_answered_alike = |effects: &ScriptEffects| {
                !effects.saw_other_jobs && call.with_controller(|live| effects.consulted.are_given_by(&*live))
            };
            judged.revision == revision
                && judged.decision.as_ref().and_then(|it| it.script.as_deref()).is_none_or(is_answered_alike)
                && are_alike(&judged.input, input)
        };
        let is_repeatable = |judged: &JudgedCall| {
            scripts
                .is_none_or(|state| state.known_hash().is_some_and(|hash| judged.script_state == Some(hash)))
        };
        let (Some(job_id), mut entries) = (call.job_id(), self.entries()) else { return Earlier::None };
        let Some(judged) = entries.latest.iter().rev().find(is_alike) else { return Earlier::None };
        if is_repeatable(judged) && judged.add(job_id) {
            return Earlier::Shared(Arc::clone(judged));
        }
        // One whose line has been written only had to be made again.
        entries.hashes += usize::from(!is_repeatable(judged));
        if entries.hashes <= MAX_HASHES { Earlier::Alike } else { Earlier::None }
    }

    pub fn offer(&self, judged: &Arc<JudgedCall>) {
        let latest = &mut self.entries().latest;
        if latest.len() == CAPACITY {
            latest.pop_front().inspect(|oldest| oldest.close());
        }
        latest.push_back(Arc::clone(judged));
    }

    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Ignores the time, which may move on within a request. `join` compares what a script looked up.
fn are_alike(a: &Input, b: &Input) -> bool {
    a.record == b.record
        && (&a.request, &a.counts, a.tasks) == (&b.request, &b.counts, b.tasks)
        && Arc::ptr_eq(&a.cluster, &b.cluster)
        && (&a.user, &a.user_facts) == (&b.user, &b.user_facts)
        && (&a.actor, a.actor_is_admin, &a.actor_coordinates)
            == (&b.actor, b.actor_is_admin, &b.actor_coordinates)
}
