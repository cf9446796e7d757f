//! Judges a job as it was before an update: as its owner's submission, and past every refusal.

use std::cell::Cell;

use super::super::draft::Draft;
use super::super::evaluator::{Evaluator, Workspace};
use super::super::rules::{Judge, Refused};
use super::{Breach, Exception};
use crate::ir::{Effect, FILLED, Ir, Optimizations};
use crate::judge::recalled::Recalled;
use crate::{Field, Input, Job, Text};

/// A job that breaks more is not judged further.
const MOST_BREACHES: usize = 32;

/// What the policy makes of the job as it was.
#[derive(Default)]
pub(super) struct Past {
    pub asked: Job,
    pub job: Job,
    pub queue: Option<Text>,
    pub is_exempt: bool,
    /// Whether every rule was tried.
    pub is_complete: bool,
    /// What it breaks, each with [how far](Judge::excesses) if that can be told.
    pub breaches: Vec<(Breach, Option<i128>)>,
    pub confined: Vec<Field>,
    /// The rule that would hold it, and what that tells the user.
    pub holder: Option<Text>,
    pub advice: Vec<Text>,
}

/// All that is needed to judge the job of an update as it was.
#[derive(Clone, Copy)]
pub(super) struct History<'h> {
    pub ir: &'h Ir,
    pub optimizations: Option<&'h Optimizations>,
    pub update: &'h Input,
    pub recalled: &'h Recalled,
    pub reads_groups: &'h Cell<bool>,
}

impl<'e> Evaluator<'e> {
    pub(super) fn history(&self) -> History<'e> {
        let Self { ir, optimizations, input, recalled, reads_groups, .. } = *self;
        History { ir, optimizations, update: input, recalled, reads_groups }
    }
}

impl History<'_> {
    /// Only a fault ends it.
    pub fn judge(&self, asked: &Job, exceptions: &[Exception]) -> Result<Past, Refused> {
        let input = self.submission(asked);
        let workspace = Workspace::recalling(Recalled {
            seen: self.recalled.seen.clone(),
            held: self.recalled.held.only(|field| matches!(field, Field::TasksPerNode | Field::UseMinNodes)),
            is_queued: true,
            ..Recalled::default()
        });
        let mut judge = Judge::new(Evaluator::new(self.ir, &input, &workspace));
        judge.eval.optimizations = self.optimizations;
        judge.eval.read_request();
        judge.eval.start_submission();
        judge.exceptions = exceptions.to_vec();
        let past = judge.past();
        self.reads_groups.set(self.reads_groups.get() || workspace.reads_groups.get());
        judge.check_fault(None).map(|()| Past { asked: asked.clone(), ..past })
    }

    fn submission(&self, asked: &Job) -> Input {
        let Input { user, user_facts, record, .. } = self.update;
        let mut request = asked.only(|field| field != Field::Hold);
        for (field, filled) in
            FILLED.into_iter().filter(|(field, _)| self.recalled.held.get(*field).is_none())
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
            now: self.update.now,
            release: self.update.release,
            cluster: self.update.cluster.clone(),
            ..Input::default()
        }
    }
}

impl<'e> Judge<'e> {
    /// A refused job is not confined, so a bound that it could have kept may be named before the one that it breaks.
    fn waive_only_the_needed(&mut self, asked: &Draft<'e>) {
        for place in (0..self.eval.waived.len() - 1).rev() {
            let breach = self.eval.waived.remove(place);
            self.start_again(asked, None);
            if self.judge().is_err() {
                self.eval.waived.insert(place, breach);
            }
        }
        self.start_again(asked, None);
        let _ = self.judge();
    }

    fn past(&mut self) -> Past {
        let asked = self.eval.asked;
        if matches!(self.is_exempt(), Ok(true)) {
            return Past { job: asked.to_job(), is_exempt: true, is_complete: true, ..Past::default() };
        }
        let is_complete = loop {
            self.start_again(&asked, None);
            let Err(refused) = self.judge() else { break true };
            let waived = &mut self.eval.waived;
            match refused
                .into_breach()
                .filter(|breach| !waived.contains(breach) && waived.len() < MOST_BREACHES)
            {
                Some(breach) => waived.push(breach),
                None => break false,
            }
        };
        if is_complete && self.eval.waived.len() > 1 {
            self.waive_only_the_needed(&asked);
        }
        let measured = |breach: &Breach| (breach.clone(), self.excess(breach));
        let breaches = self.eval.waived.iter().map(measured).collect();
        let warnings =
            self.holder.iter().flat_map(|rule| &rule.actions).filter_map(|action| match action.effect {
                Effect::Warn(message) => Some(message),
                _ => None,
            });
        let advice = Vec::from_iter(warnings)
            .into_iter()
            .filter_map(|message| self.eval.text(message).cloned())
            .collect();
        Past {
            job: self.eval.job.to_job(),
            queue: self.queue.cloned(),
            is_complete,
            breaches,
            confined: self.confined.clone(),
            holder: self.holder.map(|rule| rule.label.clone()),
            advice,
            ..Past::default()
        }
    }
}
