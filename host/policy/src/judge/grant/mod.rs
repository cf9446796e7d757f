//! Holds a decision against the job that Slurm will start.
//!
//! 1. The rules run on an estimate of the job's size. Each test that Slurm's choices could turn is put off, as a
//!    [`Condition`](condition::Condition).
//! 2. The job as the rules left it gives the [`Place`](place::Place)s where it may run, and the node counts of each.
//! 3. If a condition fails for some of those, the job is confined to the others.
//! 4. If that cannot be done because the estimate was wrong, the rules run again on what Slurm would grant.
//!    Otherwise the job is refused.

mod cause;
mod condition;
mod confine;
mod defer;
mod excess;
mod failure;
mod interval;
mod open;
mod partitions;
mod place;
mod reason;
mod totals;
mod value;
mod write;

pub(super) use self::condition::{Condition, Kind};
use self::partitions::Confined;
pub(super) use self::value::{Grant, Viewpoint};
use super::Event;
use super::rules::{Judge, Refused};

/// How often the rules run for one call, at most.
const MOST_RUNS: usize = 3;

/// What came of holding one run of the rules against Slurm's choices.
enum Verdict<'e> {
    Stands,
    /// Some rule's criteria were judged by the wrong size. If no other run does better, the job is refused so.
    Misjudged(Vec<Grant<'e>>, Option<Refused>),
    Refused(Refused),
}

impl<'e> Judge<'e> {
    /// Runs everything after `exempt`.
    pub fn judge(&mut self) -> Result<(), Refused> {
        let trace = self.eval.trace.clone();
        let mut is_refused_as_asked = false;
        for run in 1.. {
            let outcome = self.stages();
            let verdict = match &outcome {
                _ if self.check_fault(None).is_err() => Verdict::Stands,
                Ok(()) => self.quietly(|judge| judge.settle(run == 1))?,
                Err(_) => self.quietly(|judge| judge.review_refusal(run == 1))?,
            };
            is_refused_as_asked |= run == 1 && outcome.is_err();
            let refused = match (verdict, outcome) {
                (Verdict::Misjudged(grants, _), _) if run < MOST_RUNS => {
                    self.restart(trace.clone(), grants);
                    continue;
                }
                (Verdict::Refused(refused) | Verdict::Misjudged(_, Some(refused)), _) | (_, Err(refused)) => {
                    refused
                }
                (_, Ok(())) => return Ok(()),
            };
            if run == 1 || !is_refused_as_asked {
                return Err(refused);
            }
            break;
        }
        // No size does better, so the user hears what is wrong with the one that they asked for.
        self.restart(trace, Vec::new());
        let outcome = self.stages();
        match self.quietly(|judge| judge.review_refusal(false))? {
            Verdict::Refused(refused) => Err(refused),
            _ => outcome,
        }
    }

    /// Works on the job without telling the trace of every value that is looked at, and then returns to the job.
    fn quietly<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Result<T, Refused> {
        self.eval.is_quiet = true;
        let result = work(self);
        self.eval.is_quiet = false;
        self.check_fault(None).map(|()| result)
    }

    /// Starts again from what was asked, with sizes as in these grants.
    fn restart(&mut self, trace: Option<super::Trace>, grants: Vec<Grant<'e>>) {
        let asked = self.eval.asked;
        self.forget_run();
        self.eval.trace = trace;
        if let Some(grant) = grants.first() {
            self.eval.note(|| Event::Rejudged { allocation: grant.to_string() });
        }
        self.eval.pinned = grants;
        self.eval.replace(&asked);
    }

    /// Checks an accepted job, and confines it if need be.
    fn settle(&mut self, is_first: bool) -> Verdict<'e> {
        if self.conditions.iter().any(|condition| condition.needs_gpus) && !self.eval.may_find_gpus() {
            self.conditions.retain(|condition| !condition.needs_gpus);
        }
        if self.conditions.is_empty() && !self.is_resized() {
            return Verdict::Stands;
        }
        let job = self.eval.job;
        let (conditions, places, confinement) = match self.confined(is_first) {
            Ok(confined) => confined,
            Err(verdict) => return verdict,
        };
        let confinement = self.leave_room(confinement, &conditions, &places);
        self.warn_of_trials(&conditions, &places);
        self.measure_excesses(&conditions, &confinement.grants, &places);
        self.count_totals(&conditions, &confinement, &places.job);
        self.note_unknown_nodes(&conditions, &places);
        self.eval.pinned.clear();
        self.eval.look_at(&job, None);
        self.write_bounds(&confinement, &places).err().map_or(Verdict::Stands, Verdict::Refused)
    }

    fn confined(&mut self, is_first: bool) -> Result<Confined<'e>, Verdict<'e>> {
        let (conditions, pinned) =
            (std::mem::take(&mut self.conditions), std::mem::take(&mut self.eval.pinned));
        let places = self.places().map_err(Verdict::Refused)?;
        let misfit = self.misfit(&places);
        self.eval.pinned = pinned;
        if let Some(refused) = misfit {
            let earlier = conditions.iter().find_map(|condition| self.broken_as_judged(condition));
            return Err(Verdict::Refused(earlier.unwrap_or(refused)));
        }
        // A rule that only refuses or warns needs no second run to be enforced. It gets one to warn the right jobs.
        let is_loose = |condition: &&Condition<'_>| is_first && !condition.is_strict();
        if let Some(grants) = self.contrary(conditions.iter().filter(is_loose), &places) {
            return Err(Verdict::Misjudged(grants, None));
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
        let refused = candidates.find_map(|condition| self.broken_as_judged(condition));
        Err(refused.map_or_else(|| self.failure(&conditions, &places), Verdict::Refused))
    }

    /// Checks whether a refusal is the right one: a requirement that was put off may have failed before it, and
    /// criteria may have been judged by a size that the job cannot get.
    fn review_refusal(&mut self, may_run_again: bool) -> Verdict<'e> {
        if self.conditions.is_empty() {
            return Verdict::Stands;
        }
        let (conditions, pinned) =
            (std::mem::take(&mut self.conditions), std::mem::take(&mut self.eval.pinned));
        let grants = self
            .places()
            .ok()
            .filter(|_| may_run_again)
            .and_then(|places| self.contrary(conditions.iter(), &places));
        if let Some(grants) = grants {
            return Verdict::Misjudged(grants, None);
        }
        self.eval.pinned = pinned;
        let earlier = conditions.iter().find_map(|condition| self.broken_as_judged(condition));
        earlier.map_or(Verdict::Stands, Verdict::Refused)
    }

    /// Refuses the job as it stands if Slurm can start it so that it breaks an invariant.
    pub(super) fn test_invariant(&mut self, invariant: usize) -> Result<(), Refused> {
        let index = self.eval.ir.rules.len() + invariant;
        for choice in self.choices()? {
            self.eval.choose(choice);
            self.put_off(index, Kind::Rule { matched: false, is_strict: false, passed: 0 });
        }
        let (conditions, places) = (std::mem::take(&mut self.conditions), self.places()?);
        match self.first_failure(&conditions, &places.grants, &places) {
            Some(failure) => Err(self.breach(&conditions[failure.condition], &failure)),
            None => self.check_fault(None),
        }
    }

    /// Whether a job that matches `exempt` does so whatever Slurm gives it.
    pub(super) fn is_surely_exempt(&mut self) -> Result<bool, Refused> {
        if self.conditions.is_empty() {
            return Ok(true);
        }
        let (job, conditions) = (self.eval.job, std::mem::take(&mut self.conditions));
        let places = self.quietly(Self::places)??;
        let holds = self.quietly(|judge| judge.first_failure(&conditions, &places.grants, &places).is_none());
        self.eval.look_at(&job, None);
        holds
    }
}
