//! Slurm's record of a job: what a decision makes of it, and what it tells of the request.

use super::previous::PreviousState;
use super::update::sent;
use super::{Evaluator, Workspace};
use crate::ir::Policy;
use crate::syntax::array;
use crate::{Decision, Field, Input, Job, Record, Trait};

impl Record {
    /// Slurm's record of the job after a call, supposing that Slurm accepts what the policy did.
    pub fn after(policy: &Policy, input: &Input, decision: &Decision) -> Self {
        let mut record = input.record.clone().unwrap_or_default();
        if !decision.is_accepted() {
            return record;
        }
        let workspace = Workspace::with_previous(PreviousState::default());
        let mut evaluator = Evaluator::new(&policy.ir, input, &workspace);
        evaluator.read_request();
        evaluator.start(&decision.job.iter().collect());
        let was_held = record.job.get(Field::Hold).cloned();
        let defaults: Job = policy
            .ir
            .recorded
            .iter()
            .filter_map(|(field, id)| Some((*field, evaluator.value(*id)?.clone())))
            .collect();
        for field in Field::stored().filter(|field| field.is_of_the_job() && !field.is(Trait::Dropped)) {
            let sent = sent(input, field, &decision.writes)
                .filter(|_| field.row().storage != crate::Storage::Transient);
            let is_displaced =
                field.row().alternatives.iter().any(|other| decision.job.get(*other).is_some());
            let value = match (decision.job.get(field), sent) {
                (Some(value), _) => Some(value.clone()),
                _ if input.record.is_none() => defaults.get(field).cloned(),
                (None, Some(sent)) => field.normal(Some(sent)),
                (None, None) if is_displaced => None,
                (None, None) => continue,
            };
            record.job.put(field, value);
        }
        if input.record.is_some() {
            let written = decision.writes.iter().find(|write| write.field == Field::Hold);
            let written = written.and_then(|write| write.value.as_ref());
            let hold = written.or(input.request.get(Field::Hold)).or(was_held.as_ref());
            record.job.put(Field::Hold, Field::Hold.normal(hold));
        }
        let of_indices = decision.job.text(Field::Array).map(|indices| array::throttle(indices).into());
        let throttle = record.job.get(Field::ArrayThrottle).cloned().or(of_indices);
        record.job.put(Field::ArrayThrottle, throttle);
        record.note = decision.note.clone().or(record.note);
        record
    }

    /// The record once the job has started.
    #[must_use]
    pub fn started_at(mut self, now: i64) -> Self {
        let end = self.job.number(Field::TimeLimit).and_then(|limit| limit.checked_mul(60)?.checked_add(now));
        self.job.put(Field::EndTime, end.map(Into::into));
        self.started = true;
        self
    }

    /// What the user has asked for, as the note and the record together tell it.
    #[doc(hidden)]
    pub fn asked(&self) -> Job {
        self.previous_state().asked
    }

    pub(super) fn previous_state(&self) -> PreviousState {
        PreviousState::new(&self.job, self.note.as_ref().filter(|note| !note.is_guessed))
    }
}
