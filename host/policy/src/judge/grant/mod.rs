//! Checks a decision against every allocation that Slurm can choose. `-n 64` may get one node or 64, for example.
//!
//! 1. The rules run on an estimate of the job's size. Each test whose result depends on Slurm's choice is deferred, as
//!    a [`Condition`](condition::Condition).
//! 2. The job after the rules' writes gives the [`Place`](place::Place)s where it may run, each with its node counts.
//! 3. If a condition fails for some of those, the job is confined to the others, as by writing `--nodes=1-4`.
//! 4. If that cannot be done because the estimate was wrong, the rules run again on what Slurm would grant. Otherwise
//!    the job is refused.

mod bar;
mod cause;
mod condition;
mod confine;
mod defer;
mod excess;
mod failure;
mod interval;
mod mix;
mod open;
mod partitions;
mod place;
mod reason;
mod totals;
mod value;
mod write;

pub(super) use self::condition::{Condition, Kind};
use self::partitions::Confined;
pub(super) use self::value::{Grant, GrantView};
use super::{Event, Judge, Refused};

/// How often the rules run for one call, at most.
const MAX_RUNS: usize = 3;

/// The result of checking one run of the rules against Slurm's choices.
enum RunCheck<'e> {
    Confirmed,
    /// Some rule's criteria used a wrong estimate. It has the grants to retry with, and the refusal if retries run out.
    WrongEstimate(Vec<Grant<'e>>, Option<Refused>),
    Refused(Refused),
}

impl<'e> Judge<'e> {
    /// Runs everything after `exempt`.
    pub fn judge(&mut self) -> Result<(), Refused> {
        let trace = self.eval.trace.clone();
        let mut is_refused_as_asked = false;
        for run in 1.. {
            let result = self.stages();
            let check = match &result {
                _ if self.check_fault(None).is_err() => RunCheck::Confirmed,
                Ok(()) => self.untraced(|judge| judge.check_accepted(run == 1))?,
                Err(_) => self.untraced(|judge| judge.review_refusal(run == 1))?,
            };
            is_refused_as_asked |= run == 1 && result.is_err();
            let refused = match (check, result) {
                (RunCheck::WrongEstimate(grants, _), _) if run < MAX_RUNS => {
                    self.restart(trace.clone(), grants);
                    continue;
                }
                (RunCheck::Refused(refused) | RunCheck::WrongEstimate(_, Some(refused)), _)
                | (_, Err(refused)) => refused,
                (_, Ok(())) => return Ok(()),
            };
            if run == 1 || !is_refused_as_asked {
                return Err(refused);
            }
            break;
        }
        // The retries were refused too, so report what is wrong with the size that the user asked for.
        self.restart(trace, Vec::new());
        let result = self.stages();
        match self.untraced(|judge| judge.review_refusal(false))? {
            RunCheck::Refused(refused) => Err(refused),
            _ => result,
        }
    }

    /// Runs `work` with the trace paused. Fails if an extension failed or the step budget ran out meanwhile.
    fn untraced<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Result<T, Refused> {
        self.eval.is_trace_paused = true;
        let result = work(self);
        self.eval.is_trace_paused = false;
        self.check_fault(None).map(|()| result)
    }

    /// Starts again from what was asked, with sizes as in these grants.
    pub(super) fn restart(&mut self, trace: Option<super::Trace>, grants: Vec<Grant<'e>>) {
        let asked = self.eval.asked;
        self.forget_run();
        self.eval.trace = trace;
        if let Some(grant) = grants.first() {
            self.eval.emit(|| Event::Rejudged { allocation: grant.to_string() });
        }
        self.eval.pinned = grants;
        self.eval.replace(&asked);
    }

    /// Checks an accepted job, and confines it if need be.
    fn check_accepted(&mut self, is_first: bool) -> RunCheck<'e> {
        if self.conditions.iter().any(|condition| condition.needs_gpus) && !self.eval.may_find_gpus() {
            self.conditions.retain(|condition| !condition.needs_gpus);
        }
        if self.conditions.is_empty() && !self.is_resized() {
            return RunCheck::Confirmed;
        }
        let job = self.eval.job;
        let (conditions, places, confinement) = match self.confined(is_first) {
            Ok(confined) => confined,
            Err(check) => return check,
        };
        let confinement = self.leave_room(confinement, &conditions, &places);
        self.warn_of_trials(&conditions, &places);
        self.measure_excesses(&conditions, &confinement.grants, &places);
        self.count_totals(&conditions, &confinement, &places);
        self.note_unknown_nodes(&conditions, &places);
        self.eval.pinned.clear();
        self.eval.set_view(&job, None);
        self.write_bounds(&confinement, &places).err().map_or(RunCheck::Confirmed, RunCheck::Refused)
    }

    fn confined(&mut self, is_first: bool) -> Result<Confined<'e>, RunCheck<'e>> {
        let (conditions, pinned) =
            (std::mem::take(&mut self.conditions), std::mem::take(&mut self.eval.pinned));
        let places = self.places().map_err(RunCheck::Refused)?;
        let no_longer_fits = self.no_longer_fits(&places);
        self.eval.pinned = pinned;
        if let Some(refused) = no_longer_fits {
            let earlier = conditions.iter().find_map(|condition| self.deferred_refusal(condition));
            return Err(RunCheck::Refused(earlier.unwrap_or(refused)));
        }
        // A rule that only refuses or warns is enforced without a second run, but needs one to warn the right jobs.
        let is_loose = |condition: &&Condition<'_>| is_first && !condition.is_strict();
        if let Some(grants) = self.retry_grants(conditions.iter().filter(is_loose), &places) {
            return Err(RunCheck::WrongEstimate(grants, None));
        }
        if let Some(confinement) = self.confine(&conditions, &places) {
            return Ok((conditions, places, confinement));
        }
        if let Some(confined) = self.in_fewer_partitions(&conditions, &places) {
            return Ok(confined);
        }
        // A job that fits no node is best told what is wrong with its own options.
        let fits_nowhere = places.all.iter().all(|place| place.estimate.is_some() && place.node.is_some());
        let mut candidates = conditions.iter().filter(|_| fits_nowhere);
        let refused = candidates.find_map(|condition| self.deferred_refusal(condition));
        Err(refused.map_or_else(|| self.failure(&conditions, &places), RunCheck::Refused))
    }

    /// Checks that a refusal is the right one. A deferred requirement may have failed before it, or criteria may have
    /// matched on a size that the job cannot get.
    fn review_refusal(&mut self, may_run_again: bool) -> RunCheck<'e> {
        if self.conditions.is_empty() {
            return RunCheck::Confirmed;
        }
        let (conditions, pinned) =
            (std::mem::take(&mut self.conditions), std::mem::take(&mut self.eval.pinned));
        let grants = self
            .places()
            .ok()
            .filter(|_| may_run_again)
            .and_then(|places| self.retry_grants(conditions.iter(), &places));
        if let Some(grants) = grants {
            return RunCheck::WrongEstimate(grants, None);
        }
        self.eval.pinned = pinned;
        let earlier = conditions.iter().find_map(|condition| self.deferred_refusal(condition));
        earlier.map_or(RunCheck::Confirmed, RunCheck::Refused)
    }

    /// Refuses the job as it stands if Slurm can start it so that it breaks an invariant.
    pub(super) fn test_invariant(&mut self, invariant: usize) -> Result<(), Refused> {
        let index = self.eval.ir.rules.len() + invariant;
        for choice in self.choices()? {
            self.eval.choose(choice);
            self.defer(index, Kind::Rule { matched: false, is_strict: false, passed: 0 });
        }
        let (conditions, places) = (std::mem::take(&mut self.conditions), self.places()?);
        match self.first_failure(&conditions, &places.grants, &places) {
            Some(failure) => Err(self.invariant_refusal(&conditions[failure.condition], &failure)),
            None => self.check_fault(None),
        }
    }

    /// Whether the job breaks a rule, by its [index](crate::ir::Ir::rule), for the chosen partition and QOS and some
    /// allocation. If that cannot be worked out, it does.
    pub(super) fn can_break(&mut self, index: usize) -> bool {
        self.defer(index, Kind::Rule { matched: false, is_strict: false, passed: 0 });
        let conditions = std::mem::take(&mut self.conditions);
        self.places()
            .map_or(true, |places| self.first_failure(&conditions, &places.grants, &places).is_some())
    }

    /// Whether a job that matches `exempt` does so whatever Slurm gives it.
    pub(super) fn is_surely_exempt(&mut self) -> Result<bool, Refused> {
        if self.conditions.is_empty() {
            return Ok(true);
        }
        let (job, conditions) = (self.eval.job, std::mem::take(&mut self.conditions));
        let places = self.untraced(Self::places)??;
        let holds =
            self.untraced(|judge| judge.first_failure(&conditions, &places.grants, &places).is_none());
        self.eval.set_view(&job, None);
        holds
    }
}
