//! The baseline for an update: the job as it was, judged as a submission by its owner, with every violation collected.

use super::{KeptValue, Violation};
use crate::ir::{Effect, FILLED, Ir, Optimizations};
use crate::judge::previous::PreviousState;
use crate::judge::{Draft, Evaluator, Judge, Needs, Refused, Workspace};
use crate::{Field, Input, Job, Text};

/// Collecting stops after this many violations.
const MAX_VIOLATIONS: usize = 32;

/// What the policy makes of the job as it was.
#[derive(Default)]
pub(super) struct Baseline {
    pub asked: Job,
    pub job: Job,
    pub queue: Option<Text>,
    pub is_exempt: bool,
    /// Whether every rule was tried.
    pub is_complete: bool,
    /// What it breaks, each with [how far](Judge::excesses) if that can be told.
    pub violations: Vec<(Violation, Option<i128>)>,
    pub confined: Vec<Field>,
    /// The rule that would hold it, and what that tells the user.
    pub holder: Option<Text>,
    pub advice: Vec<Text>,
}

/// All that is needed to judge the job of an update as it was.
#[derive(Clone, Copy)]
pub(super) struct BaselineJudge<'h> {
    pub ir: &'h Ir,
    pub optimizations: Option<&'h Optimizations>,
    pub update: &'h Input,
    pub previous: &'h PreviousState,
    pub needs: &'h Needs,
}

impl<'e> Evaluator<'e> {
    pub(super) fn baseline_judge(&self) -> BaselineJudge<'e> {
        let Self { ir, optimizations, input, previous, needs, .. } = *self;
        BaselineJudge { ir, optimizations, update: input, previous, needs }
    }
}

impl BaselineJudge<'_> {
    /// Returns an error only if an extension fails or the step budget is used up. Refusals become violations.
    pub fn judge(&self, asked: &Job, kept_values: &[KeptValue]) -> Result<Baseline, Refused> {
        let input = self.submission(asked);
        let workspace = Workspace::with_previous(PreviousState {
            captured: self.previous.captured.clone(),
            explicit: self
                .previous
                .explicit
                .only(|field| matches!(field, Field::TasksPerNode | Field::UseMinNodes)),
            script_writes: self.previous.script_writes.clone(),
            is_queued: true,
            ..PreviousState::default()
        });
        let mut judge = Judge::new(Evaluator::new(self.ir, &input, &workspace));
        judge.eval.optimizations = self.optimizations;
        judge.eval.read_request();
        judge.eval.start_submission();
        judge.kept_values = kept_values.to_vec();
        let baseline = judge.baseline();
        self.needs.groups.update(|reads| reads || workspace.needs.groups.get());
        self.needs.counts.borrow_mut().extend(workspace.needs.counts.take());
        judge.check_fault(None).map(|()| Baseline { asked: asked.clone(), ..baseline })
    }

    fn submission(&self, asked: &Job) -> Input {
        let Input { user, user_facts, record, .. } = self.update;
        let mut request = asked.only(|field| field != Field::Hold);
        for (field, filled) in
            FILLED.into_iter().filter(|(field, _)| self.previous.explicit.get(*field).is_none())
        {
            request.put(filled, record.as_ref().and_then(|record| record.job.get(field)).cloned());
        }
        let coordinates =
            if self.update.actor == *user { &self.update.actor_coordinates } else { &user_facts.coordinates };
        Input {
            request,
            user: user.clone(),
            user_facts: user_facts.clone(),
            actor: user.clone(),
            actor_is_admin: user_facts.admin || self.update.actor == *user && self.update.actor_is_admin,
            actor_coordinates: coordinates.clone(),
            counts: self.update.counts.clone(),
            tasks: self.update.tasks,
            now: self.update.now,
            utc_offset: self.update.utc_offset,
            release: self.update.release,
            cluster: self.update.cluster.clone(),
            ..Input::default()
        }
    }
}

impl<'e> Judge<'e> {
    /// Drops the waivers that are not needed. A refused job is not confined, so a refusal may name a bound that
    /// confining would have met.
    fn waive_only_the_needed(&mut self, asked: &Draft<'e>) {
        for place in (0..self.eval.waived.len() - 1).rev() {
            let violation = self.eval.waived.remove(place);
            self.start_again(asked, None);
            if self.judge().is_err() {
                self.eval.waived.insert(place, violation);
            }
        }
        self.start_again(asked, None);
        let _ = self.judge();
    }

    fn baseline(&mut self) -> Baseline {
        let asked = self.eval.asked;
        if matches!(self.is_exempt(), Ok(true)) {
            return Baseline {
                job: asked.to_job(),
                is_exempt: true,
                is_complete: true,
                ..Baseline::default()
            };
        }
        let is_complete = loop {
            self.start_again(&asked, None);
            let Err(refused) = self.judge() else { break true };
            let waived = &mut self.eval.waived;
            match refused
                .into_violation()
                .filter(|violation| !waived.contains(violation) && waived.len() < MAX_VIOLATIONS)
            {
                Some(violation) => waived.push(violation),
                None => break false,
            }
        };
        if is_complete && self.eval.waived.len() > 1 {
            self.waive_only_the_needed(&asked);
        }
        let measured = |violation: &Violation| (violation.clone(), self.excess(violation));
        let violations = self.eval.waived.iter().map(measured).collect();
        let actions = self.holder.into_iter().flat_map(|rule| &rule.actions);
        let advice = actions.filter_map(|action| match action.effect {
            Effect::Warn(message) => self.eval.text(message).cloned(),
            _ => None,
        });
        let advice = advice.collect();
        Baseline {
            job: self.eval.job.to_job(),
            queue: self.queue.cloned(),
            is_complete,
            violations,
            confined: self.confined.clone(),
            holder: self.holder.map(|rule| rule.label.clone()),
            advice,
            ..Baseline::default()
        }
    }
}
