//! The queues as formulas: the first that matches decides.

use jobweir_policy::Field;
use jobweir_policy::ir::Stage;
use rustc_hash::FxHashMap;

use super::rules::{Judge, Run, Trial};
use super::{Job, MANY_VALUES, World};
use crate::logic::{Bit, Term};

/// What one queue, or all of them together, would make of a job.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Outcome {
    /// For each pair of partition and QOS.
    matches: Vec<Bit>,
    objects: Bit,
    queue: Term,
    job: Job,
    remembered: Job,
}

/// A run of the queues on one job, for later runs to be compared with.
pub(super) struct Queues {
    /// The job as it came to them, and what was remembered of it.
    given: [Job; 2],
    each: Vec<Outcome>,
    all: Outcome,
}

impl Judge<'_> {
    pub(super) fn queues(&mut self, run: &mut Run) {
        let (logic, ir, world) = (self.frame.logic, self.frame.ir, self.frame.world);
        let (mut is_open, mut refusals, mut objections, mut each) =
            (Bit::TRUE, Vec::new(), Vec::new(), Vec::new());
        for (index, queue) in ir.stage(Stage::Queue).map(|index| (index, &ir.rules[index])) {
            if world.leaves_out(index) {
                run.trials.push(Trial::untried(queue));
                continue;
            }
            let (mut matches, mut trial) = self.try_rule(queue, logic.all([run.is_accepted, is_open]));
            let (for_any, for_all) =
                (logic.any(trial.matches.iter().copied()), logic.all(trial.matches.iter().copied()));
            refusals.push(logic.all([is_open, for_any, !for_all]));
            trial.acts = logic.all([trial.is_reached, for_all]);
            trial.is_reached = run.is_accepted;
            // Each queue acts on a job of its own, so that none sees the writes of one that did not match.
            let mut own = self.clone();
            matches.iter_mut().for_each(|matched| matched.holds = Bit::TRUE);
            own.act(queue, matches, &mut trial);
            refusals.push(trial.refuses);
            let objects = logic.any([trial.objects, !for_all]);
            trial.objects = logic.all([is_open, for_any, objects]);
            objections.push(trial.objects);
            let (queue, job, remembered) =
                (logic.constant(queue.label.clone()), own.frame.job, own.remembered);
            each.push(Outcome { matches: trial.matches.clone(), objects, queue, job, remembered });
            is_open = logic.all([is_open, !for_any]);
            run.trials.push(trial);
        }
        let given = [self.frame.job.clone(), self.remembered.clone()];
        let [job, remembered] = given.clone();
        let has_queue = if ir.stage(Stage::Queue).is_empty() { Bit::TRUE } else { !is_open };
        let mut all = Outcome {
            matches: vec![has_queue],
            objects: logic.any(refusals),
            queue: Term::None,
            job,
            remembered,
        };
        for own in each.iter().rev() {
            all.choose(world, logic.any(own.matches.iter().copied()), own);
        }
        if each.len() > MANY_VALUES {
            let written = Field::stored().filter(|field| all.job[*field] != given[0][*field]);
            written.for_each(|field| logic.keep_whole(all.job[field]));
            logic.keep_whole(all.queue);
            // This does not depend on the verdict of earlier rules, in which two runs may differ.
            all.objects = logic.any(objections);
            all = world.shared(Queues { given, each, all });
        }
        (run.has_queue, run.queue, self.remembered) = (all.matches[0], all.queue, all.remembered);
        run.is_accepted = logic.all([run.is_accepted, !all.objects, run.has_queue]);
        Field::stored().for_each(|field| self.frame.put(field, all.job[field]));
        self.frame.put_variables(all.job.variables);
    }
}

impl Outcome {
    /// Takes the other's queue and job where `when` holds.
    fn choose(&mut self, world: &World<'_>, when: Bit, other: &Self) {
        self.queue = world.logic.choose(when, other.queue, self.queue);
        self.job = world.choose_job(when, &other.job, &self.job);
        self.remembered = world.choose_job(when, &other.remembered, &self.remembered);
    }
}

impl World<'_> {
    /// The outcome of many queues, in the terms of an earlier run on the same job: of the other policy, or in another
    /// kind of call. The two come out alike unless the job matches a queue that they do not have in common, so the
    /// solver need look only at those.
    fn shared(&self, mut queues: Queues) -> Outcome {
        let (logic, mut runs) = (&self.logic, self.runs_of_queues.borrow_mut());
        let alike = runs.iter().filter(|old| old.given == queues.given);
        let nearest = alike.map(|old| (old, changed(old, &queues))).min_by_key(|(_, changed)| changed.len());
        if let Some((old, changed)) = nearest {
            let (is_changed, mut all) = (logic.any(changed), old.all.clone());
            if is_changed == Bit::FALSE {
                return all;
            }
            all.choose(self, is_changed, &queues.all);
            all.matches[0] = logic.either(is_changed, queues.all.matches[0], all.matches[0]);
            all.objects = logic.either(is_changed, queues.all.objects, all.objects);
            queues.all = all;
        }
        let all = queues.all.clone();
        runs.push(queues);
        all
    }
}

/// The matches of all queues but some that both have, in the same order.
fn changed(old: &Queues, new: &Queues) -> Vec<Bit> {
    let places = FxHashMap::from_iter(old.each.iter().enumerate().map(|(place, outcome)| (outcome, place)));
    let (mut changed, mut next) = (Vec::new(), 0);
    for outcome in &new.each {
        match places.get(outcome).filter(|place| **place >= next) {
            Some(&place) => {
                changed.extend(&old.each[next..place]);
                next = place + 1;
            }
            None => changed.push(outcome),
        }
    }
    changed.into_iter().chain(&old.each[next..]).flat_map(|outcome| outcome.matches.iter().copied()).collect()
}
