//! Finds the loosest limits on a job under which every possible allocation meets the conditions of a decision.

use super::failure::Failure;
use super::place::Places;
use super::{Condition, Grant};
use crate::allocation::{Gpus, JobSize, Share, Span, div_ceil};
use crate::judge::Judge;
use crate::{Field, UNLIMITED};

/// How many node counts are tried for an even layout, and how many parts of a range for a higher low end.
const MAX_TRIES: usize = 512;

/// Bounds on what Slurm may choose.
pub(super) struct Confinement<'e> {
    /// The job's size within the bounds.
    pub size: JobSize,
    /// The places that it is kept from.
    pub barred: Vec<usize>,
    /// What Slurm can then grant.
    pub grants: Vec<Grant<'e>>,
    /// The rule that needs the bounds; `None` if there are none.
    pub rule: Option<usize>,
}

impl<'e> Judge<'e> {
    /// Tries to limit the node count first, since that restricts the job least. A kind of node is excluded only if no
    /// count works on it.
    pub(super) fn confine(
        &mut self,
        conditions: &[Condition<'e>],
        places: &Places<'e>,
    ) -> Option<Confinement<'e>> {
        let Some(failure) = self.first_failure(conditions, &places.grants, places) else {
            let (size, grants) = (places.size, places.grants.clone());
            return Some(Confinement { size, barred: Vec::new(), grants, rule: None });
        };
        let rule = Some(conditions[failure.condition].rule);
        let mut search = Search { judge: self, conditions, places, barred: Vec::new(), alone: None };
        let (size, grants) = search
            .nodes(&places.grants, failure)
            .or_else(|| search.kinds())
            .or_else(|| search.small_kinds())?;
        Some(Confinement { size, barred: search.barred, grants, rule })
    }
}

pub(super) type Found<'e> = Option<(JobSize, Vec<Grant<'e>>)>;

pub(super) struct Search<'s, 'e> {
    judge: &'s mut Judge<'e>,
    conditions: &'s [Condition<'e>],
    pub places: &'s Places<'e>,
    pub barred: Vec<usize>,
    /// The places of one group that are being tried by themselves.
    pub alone: Option<Vec<usize>>,
}

impl<'e> Search<'_, 'e> {
    pub fn grants(&mut self, size: JobSize) -> Vec<Grant<'e>> {
        self.judge.eval.step_budget.spend(40 * self.places.all.len());
        self.places.grants_for(size, |place| {
            self.alone.as_ref().map_or(!self.barred.contains(&place), |alone| alone.contains(&place))
        })
    }

    fn failure(&mut self, grants: &[Grant<'e>]) -> Option<Failure<'e>> {
        self.judge.first_failure(self.conditions, grants, self.places)
    }

    /// The fewest nodes with which the job can run wherever it must be able to.
    fn fewest(&self, grants: &[Grant<'e>]) -> Option<i64> {
        match self.alone {
            Some(_) => grants.iter().map(|grant| grant.share.nodes.low).min(),
            None => self.places.fewest_everywhere(grants),
        }
    }

    /// The size with its grants, if the job can run at that size and all conditions hold there.
    fn confirmed(&mut self, size: JobSize, even: Option<i64>) -> Found<'e> {
        let mut grants = self.grants(size);
        grants.iter_mut().for_each(|grant| grant.even = even);
        // Slurm 22.05 rejects a job whose preference cannot be met.
        let prefers = |grant: &Grant<'e>| grant.prefers && !self.barred.contains(&grant.place);
        let loses_preference =
            self.alone.is_none() && self.places.grants.iter().any(prefers) && !grants.iter().any(prefers);
        (!loses_preference && self.fewest(&grants).is_some() && self.failure(&grants).is_none())
            .then_some((size, grants))
    }

    /// Bounds that leave the job the places that are not barred.
    pub fn within_places(&mut self) -> Found<'e> {
        let grants = self.grants(self.places.size);
        self.fewest(&grants)?;
        match self.failure(&grants) {
            Some(failure) => self.nodes(&grants, failure),
            None => Some((self.places.size, grants)),
        }
    }

    /// Limits on the node count and the layout that avoid `failure`.
    fn nodes(&mut self, grants: &[Grant<'e>], failure: Failure<'e>) -> Found<'e> {
        let (size, fewest) = (self.places.size, self.fewest(grants)?);
        // slurmctld 24.11 can crash on `--spread-job` with `--gpus` and a fixed layout, so no write may come near that.
        if size.spreads && matches!(size.gpus, Gpus::PerJob(_)) {
            return None;
        }
        let needed = self.places.all.iter().map(|place| place.needs.nodes.low).fold(size.nodes.low, i64::max);
        if failure.nodes > fewest {
            // A count in the job takes the place of the estimate, so it must not be lower.
            let estimated =
                self.places.all.iter().map(|place| place.estimate.map_or(0, |nodes| nodes.low)).min();
            let nodes = Span { low: needed.max(estimated.unwrap_or(0)).min(fewest), high: failure.nodes - 1 };
            return self.confirmed(JobSize { nodes, ..size }, None);
        }
        let failed = std::slice::from_ref(&self.conditions[failure.condition]);
        if self.judge.fails_throughout(failed, grants, self.places) {
            return None;
        }
        let most = grants.iter().map(|grant| grant.share.nodes.high).max()?;
        let even = self.even(Span { low: fewest, high: most });
        let most = even.as_ref().map_or(most, |(size, _)| size.nodes.low);
        // With `--ntasks-per-gpu`, more nodes may get no GPU, or have Slurm reject the job.
        // 24.11 may also reject `--gpus` on more nodes beside a host list.
        let names_hosts =
            matches!(size.gpus, Gpus::PerJob(_)) && self.places.all.iter().any(|place| place.needs.named > 0);
        let raised =
            (failure.nodes < most && size.tasks_per_gpu.is_none() && !(names_hosts && even.is_some()))
                .then(|| self.raised(grants, Span { low: failure.nodes + 1, high: most }, &mut 0));
        raised.flatten().or(even)
    }

    /// Tries an even layout, as with `--ntasks-per-node`, starting at the node count that Slurm would try first.
    fn even(&mut self, counts: Span) -> Found<'e> {
        let (size, eval) = (self.places.size, &self.judge.eval);
        let gpus = if let Gpus::PerJob(gpus) = size.gpus { gpus } else { 0 };
        let tasks = size.tasks.filter(|_| size.tasks_per_node.is_none()).unwrap_or(0);
        let shared_out = tasks.max(gpus);
        // Only an administrator's update may change the tasks per node.
        let may_write_tasks = eval.input.record.is_none() && !eval.previous.is_queued;
        let are_known = self.places.all.iter().all(|place| place.node.is_some());
        let has_one_type =
            eval.job.text(Field::GresPerJob).is_none_or(|list| list.matches("gpu").count() <= 1);
        if shared_out < 2 || !are_known || !has_one_type {
            return None;
        }
        // The next count at which the fullest node has less.
        let next = |nodes: &i64| Some(div_ceil(shared_out, div_ceil(shared_out, *nodes) - 1).max(nodes + 1));
        let fitting = std::iter::successors(Some(counts.low.max(if gpus > 1 { 1 } else { 2 })), next)
            .take_while(|nodes| *nodes <= counts.high);
        let mut tried: Vec<_> = fitting.take(MAX_TRIES).collect();
        if !size.takes_fewest {
            tried.reverse();
        }
        tried.into_iter().find_map(|nodes| {
            let even = size
                .evenly(nodes)
                .filter(|even| may_write_tasks || even.tasks_per_node == size.tasks_per_node)?;
            self.confirmed(even, Some(nodes))
        })
    }

    /// Raises the minimum node count to the first of `counts` at which the conditions hold.
    fn raised(&mut self, grants: &[Grant<'e>], counts: Span, tries: &mut usize) -> Found<'e> {
        let from = |counts: Span| {
            let overlapping = grants
                .iter()
                .filter(|grant| counts.low <= grant.share.nodes.high && grant.share.nodes.low <= counts.high);
            Vec::from_iter(
                overlapping
                    .map(|grant| Grant { share: Share::of(counts.within(grant.share.nodes)), ..*grant }),
            )
        };
        *tries += 1;
        if *tries > MAX_TRIES {
            return None;
        }
        if !counts.is_single() {
            let mut covering = from(counts);
            covering.retain(|grant| grant.share.nodes == counts);
            if self.judge.fails_throughout(self.conditions, &covering, self.places) {
                return None;
            }
            return counts.halves().into_iter().find_map(|half| self.raised(grants, half, tries));
        }
        let (size, onwards) = (self.places.size, from(Span { high: UNLIMITED, ..counts }));
        let most = onwards.iter().map(|grant| grant.share.nodes.high).max()?;
        let high = self.failure(&onwards).map_or(most, |failure| failure.nodes - 1);
        (counts.low <= high)
            .then(|| self.confirmed(JobSize { nodes: Span { high, ..counts }, ..size }, None))?
    }
}
