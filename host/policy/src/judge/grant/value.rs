//! Evaluates [`Granted`] values for one set of the allocations that Slurm can choose.

use std::fmt;

use super::mix::{Mix, Totals};
use crate::allocation::{Fit, JobSize, Share, Span};
use crate::ir::{Granted, Id, Measure, Size};
use crate::judge::{Choice, Draft, Evaluator, flag, is_equal};
use crate::syntax::names;
use crate::{Field, Text, Value};

/// The work of one size on one kind of node.
const STEPS_PER_SIZE: usize = 4;

/// Some of the allocations that Slurm can choose: those on one kind of node, with a range of nodes.
#[derive(Clone, Copy)]
pub(in crate::judge) struct Grant<'e> {
    /// Its index in [`Places::all`](super::place::Places::all).
    pub(super) place: usize,
    pub(super) choice: Choice<'e>,
    pub(super) partition: Option<&'e Text>,
    /// The job as the rules left it, on the node; `None` if the facts do not describe the partition's nodes.
    pub(super) fit: Option<Fit<'e>>,
    pub(super) share: Share,
    /// The number of nodes over which the job is to be laid out evenly.
    pub(super) even: Option<i64>,
    pub(super) prefers: bool,
    /// The node's architecture, and the one that the job's constraint names.
    pub(super) arch: Option<&'e Value>,
    pub(super) named_arch: Option<&'e Value>,
    /// The types of GPU that Slurm picks for a job that names none.
    pub(super) gpu_type: Option<&'e Value>,
    /// The place of the reservation in the job's list.
    pub(super) reservation: usize,
    /// The job's time limit, if that is a default.
    pub(super) default_time: Option<&'e Value>,
}

/// A grant while expressions are worked out for it.
#[derive(Clone)]
pub(in crate::judge) struct GrantView<'e> {
    pub(super) grant: Grant<'e>,
    /// Whether a size is read as the most that the grant allows, and not the least.
    pub(super) is_high: bool,
    /// If only one of the job's nodes need be of the grant's kind: what the others may be.
    pub(super) mix: Option<Mix<'e>>,
    /// What its nodes add up to, if one such mix is looked at.
    pub(super) totals: Option<Totals>,
}

impl<'e> GrantView<'e> {
    pub(super) fn of(grant: Grant<'e>) -> Self {
        Self { grant, is_high: false, mix: None, totals: None }
    }
}

impl<'e> Grant<'e> {
    /// The same nodes for the job as an earlier rule saw it. Slurm's defaults apply only if no later rule has set
    /// what they stand in for.
    pub(super) fn for_job(mut self, mut job: JobSize) -> Self {
        let Some(last) = self.fit else { return self };
        job.takes_default_memory &= last.job.takes_default_memory;
        job.takes_default_cpus &= last.job.takes_default_cpus;
        self.share.nodes = self.share.nodes.within(job.nodes);
        let fit = Fit::new(self.even.and_then(|nodes| job.evenly(nodes)).unwrap_or(job), last.node);
        Self {
            fit: Some(if fit.most_tasks == 0 || last.is_unlimited() { fit.unlimited() } else { fit }),
            ..self
        }
    }
}

impl fmt::Display for Grant<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let nodes = self.share.nodes.low;
        write!(f, "{nodes} node{}", if nodes == 1 { "" } else { "s" })?;
        if let Some(names) = self.fit.and_then(|fit| fit.node.kind.names.as_ref()) {
            write!(f, " among {}", crate::clipped(names, 60))?;
        }
        self.partition.map_or(Ok(()), |name| write!(f, " in partition {name}"))
    }
}

impl<'e> Evaluator<'e> {
    /// Makes expressions evaluate for this job and this grant.
    pub(in crate::judge) fn set_view(&mut self, job: &Draft<'e>, view: Option<GrantView<'e>>) {
        self.change_to(job);
        self.choose_first();
        self.forget_grant();
        self.grant_view = view;
    }

    /// The options that decide a job's size. `--mincpus` is ignored if it is only sbatch's copy of `--cpus-per-task`.
    pub(in crate::judge) fn size_of(&self, job: &Draft<'e>) -> JobSize {
        let is_a_copy =
            is_equal(self.asked.get(Field::CpusPerNodeAtLeast), self.asked.get(Field::CpusPerTask));
        let size = JobSize::read(|field| match field {
            Field::CpusPerNodeAtLeast if is_a_copy => None,
            // An update cannot take these back, so the record keeps them.
            Field::UseMinNodes | Field::TasksPerNode => job.get(field).or(self.previous.explicit.get(field)),
            _ => job.get(field),
        });
        let size = JobSize {
            implies_most_nodes: self.input.release.implies_most_nodes(),
            may_lack_default_cpus: self.input.release.may_lack_default_cpus(),
            is_new: self.input.record.is_none(),
            ..size
        };
        if self.input.release.fits_resources_to_tasks() { size } else { size.with_old_slurm_rules() }
    }

    /// The grant in force: the one being checked, or in a later run of the rules, the one that they are run for.
    fn grant(&self) -> Option<&Grant<'e>> {
        let pinned = || self.pinned.iter().find(|grant| is_equal(grant.choice[0], self.choice[0]));
        self.grant_view.as_ref().map(|view| &view.grant).or_else(|| pinned().or(self.pinned.first()))
    }

    pub(in crate::judge) fn granted(&mut self, what: Granted, estimate: Id) -> Option<&'e Value> {
        match (what, self.grant()) {
            (Granted::Size(size, Measure::Least), _) => self.least(size, estimate),
            (Granted::Reservation, grant) => {
                let (place, list) = (grant.map_or(0, |grant| grant.reservation), self.value(estimate)?);
                let Some(names) = list.as_text().filter(|list| list.contains(',')) else { return Some(list) };
                self.step_budget.parse(names)?;
                let name = names::split(names).nth(place).or(names::split(names).next())?;
                Some(self.step_budget.alloc(name.into()))
            }
            (_, None) => self.value(estimate),
            (Granted::Size(size, measure), Some(_)) => {
                let Some(span) = self.size(size, measure) else { return self.value(estimate) };
                let is_high = self.grant_view.as_ref().is_some_and(|view| view.is_high);
                span.map(|span| self.step_budget.alloc(if is_high { span.high } else { span.low }.into()))
            }
            (Granted::Prefers, Some(grant)) => Some(flag(grant.prefers)),
            (Granted::DefaultTime, Some(grant)) => grant.default_time.or_else(|| self.value(estimate)),
            (Granted::Exclusive, Some(grant)) => {
                let is_whole = grant.fit.is_some_and(|fit| fit.is_whole_unasked());
                if is_whole { Some(flag(true)) } else { self.value(estimate) }
            }
            (Granted::Arch, Some(&Grant { fit, arch, named_arch, .. })) => {
                let named = self.value(estimate);
                // A rule is not held to an architecture that a later rule has put in place of the one that it saw.
                if fit.is_some() && is_equal(named, named_arch) { arch } else { named }
            }
            (Granted::GpuType, Some(&Grant { gpu_type, .. })) => gpu_type.or_else(|| self.value(estimate)),
        }
    }

    /// A size under the current grant; `Some(None)` if the job has no particular amount. `None` means that the nodes
    /// are not described, and the caller must use the estimate.
    pub(super) fn size(&mut self, size: Size, measure: Measure) -> Option<Option<Span>> {
        let grant = match &self.grant_view {
            Some(view) => &view.grant,
            None => &self.grant()?.for_job(self.size_of(&self.job)),
        };
        if let Some(fit) = &grant.fit {
            return Some(match &self.grant_view {
                Some(view) if view.mix.is_some() => {
                    self.step_budget.spend(STEPS_PER_SIZE * view.kinds().count());
                    view.mixed_size(size, measure)
                }
                Some(GrantView { totals: Some(totals), .. }) if totals.get(size).is_some() => {
                    totals.get(size).map(Span::of)
                }
                _ => fit.size(size, measure, &grant.share),
            });
        }
        let nodes = Some(grant.share.nodes).filter(|_| size == Size::Nodes)?;
        let [fewest, _, most] = self.ir.grant.nodes;
        let [low, high] = [fewest, most].map(|end| self.value(end).and_then(Value::as_number));
        Some(Some(nodes.within(Span { low: low?, high: high? })))
    }

    /// The estimate, raised to the least that Slurm can give the job.
    fn least(&mut self, size: Size, estimate: Id) -> Option<&'e Value> {
        let value = self.value(estimate);
        let partition = self.text(self.ir.grant.partition);
        let sizes =
            self.fits_in(partition, self.size_of(&self.job), false).into_iter().filter_map(|(fit, nodes)| {
                Some(fit.size(size, Measure::Least, &Share::of(Span::of(nodes?.low)))?.low)
            });
        match sizes.min() {
            Some(least) if value.and_then(Value::as_number).is_none_or(|estimate| estimate < least) => {
                Some(self.step_budget.alloc(least.into()))
            }
            _ => value,
        }
    }

    pub(in crate::judge) fn earlier(&mut self, rule: &Text, size: Size) -> Option<&'e Value> {
        let place = Size::TOTALS.iter().position(|total| *total == size)?;
        Some(self.step_budget.alloc(self.input.earlier.get(rule)?[place].into()))
    }
}
