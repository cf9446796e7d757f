//! Allocations that mix kinds of node. `-N 2 --exclusive` may get 12 GPUs where each kind alone would give 8 or 16.

use std::rc::Rc;

use indexmap::IndexMap;

use super::place::Places;
use super::{Grant, GrantView};
use crate::Value;
use crate::allocation::{Fit, JobSize, Measure, Share, Size, Span, Whole};

/// The kinds of node that one allocation can mix.
#[derive(Clone)]
pub(super) struct Mix<'e> {
    kinds: Rc<[Grant<'e>]>,
    /// The nodes that the job is sure to have. At first, those that it names and one of the view's kind.
    sure: Totals,
    /// How many of the first kinds it has no further node of.
    ruled_out: usize,
}

/// What some whole nodes add up to.
#[derive(Clone, Copy, Default)]
pub(super) struct Totals {
    nodes: i64,
    cpus: i64,
    gpus: i64,
}

impl Totals {
    /// With so many more nodes of a kind.
    fn and(self, count: i64, fit: &Fit<'_>) -> Self {
        let add = |sum: i64, each: i64| sum.saturating_add(count.max(0).saturating_mul(each));
        Self {
            nodes: add(self.nodes, 1),
            cpus: add(self.cpus, fit.node.kind.cpus),
            gpus: add(self.gpus, fit.node.gpus),
        }
    }

    /// With more nodes of a kind, up to so many in all.
    fn filled(self, nodes: i64, fit: &Fit<'_>) -> Self {
        self.and(nodes - self.nodes, fit)
    }

    pub(super) fn get(self, size: Size) -> Option<i64> {
        match size {
            Size::Cpus => Some(self.cpus),
            Size::Gpus => Some(self.gpus),
            _ => None,
        }
    }
}

impl<'e> Places<'e> {
    /// These grants by partition and constraint. One allocation can mix those of a group.
    pub(super) fn by_group<'g>(&self, grants: &'g [Grant<'e>]) -> impl Iterator<Item = &'g [Grant<'e>]> {
        grants.chunk_by(|a, b| self.all[a.place].group == self.all[b.place].group)
    }

    /// The views of allocations with several kinds of node: one for each kind that such an allocation has.
    pub(super) fn mixes(&self, grants: &[Grant<'e>]) -> Vec<GrantView<'e>> {
        let mut views = Vec::new();
        for group in self.by_group(grants).filter(|group| group.len() > 1) {
            // Of the kinds that differ only in memory, the smallest and the largest stand for all.
            let mut alike = IndexMap::<_, [(i64, Grant<'e>); 2]>::new();
            let mut named = Totals::default();
            for grant in group {
                let nodes = Span { low: grant.share.nodes.low.max(2), ..grant.share.nodes };
                let Some(fit) = grant.fit.as_ref().filter(|_| nodes.low <= nodes.high) else { continue };
                named = named.and(fit.node.named, fit);
                let own = (fit.node.kind.memory, Grant { share: Share::of(nodes), ..*grant });
                let key = (grant.hardware(), fit.node.named > 0, nodes.low, nodes.high);
                let [least, most] = alike.entry(key).or_insert([own; 2]);
                if own.0 < least.0 {
                    *least = own;
                } else if own.0 > most.0 {
                    *most = own;
                }
            }
            let mut kinds = Vec::from_iter(alike.values().flatten().map(|(_, grant)| *grant));
            kinds.dedup_by_key(|grant| grant.place);
            let kinds = Rc::<[_]>::from(kinds);
            for [(_, grant), _] in alike.values().filter(|_| kinds.len() > 1) {
                let sure = grant.fit.map_or(named, |fit| named.and(i64::from(fit.node.named == 0), &fit));
                let mix = Mix { kinds: Rc::clone(&kinds), sure, ruled_out: 0 };
                views.push(GrantView { mix: Some(mix), ..GrantView::of(*grant) });
            }
        }
        views
    }
}

impl<'e> Grant<'e> {
    /// All of its kind of node that a size or a rule depends on, but for the memory.
    pub(super) fn hardware(&self) -> ([Option<&'e str>; 2], Option<[i64; 5]>) {
        let names = [self.arch, self.gpu_type].map(|name| Some(name.and_then(Value::as_text)?.as_str()));
        let counts = |Fit { node, threads, .. }: &Fit<'e>| {
            [node.kind.cpus, node.kind.sockets, *threads, node.gpus, node.usable_gpus]
        };
        (names, self.fit.as_ref().map(counts))
    }
}

impl<'e> GrantView<'e> {
    /// See [`Grant::for_job`].
    pub(super) fn for_job(&self, job: JobSize) -> Self {
        let for_job =
            |mix: &Mix<'e>| Mix { kinds: mix.kinds.iter().map(|kind| kind.for_job(job)).collect(), ..*mix };
        Self { mix: self.mix.as_ref().map(for_job), ..Self::of(self.grant.for_job(job)) }
    }

    /// The kinds that the job's nodes may be of, each with the part of the view's share at which they can.
    pub(super) fn kinds(&self) -> impl Iterator<Item = Grant<'e>> {
        let share = self.grant.share;
        self.mix.iter().flat_map(|mix| mix.kinds.iter()).filter_map(move |kind| {
            let nodes = share.nodes.overlap(kind.share.nodes)?;
            Some(Grant { share: Share { nodes, ..share }, ..*kind })
        })
    }

    /// The mix, if the job has all of each node.
    fn of_whole_nodes(&self) -> Option<&Mix<'e>> {
        self.mix.as_ref().filter(|_| {
            matches!(self.grant.fit.and_then(|fit| fit.whole), Some(Whole::Exclusive | Whole::Partition))
        })
    }

    /// The least and the most of a size in any mix.
    pub(super) fn mixed_size(&self, size: Size, measure: Measure) -> Option<Span> {
        let Some(mix) = self.of_whole_nodes().filter(|mix| mix.sure.get(size).is_some()) else {
            // Nearly all of the job may be on any one kind.
            return self
                .kinds()
                .filter_map(|kind| kind.fit?.size(size, measure, &kind.share))
                .reduce(Span::hull);
        };
        let filled_with = |kind: Grant<'e>| {
            let [low, high] = [kind.share.nodes.low, kind.share.nodes.high]
                .map(|nodes| mix.sure.filled(nodes, &kind.fit?).get(size));
            Some(Span { low: low?, high: high? })
        };
        self.kinds().skip(mix.ruled_out).filter_map(filled_with).reduce(Span::hull)
    }

    /// For one count of whole nodes: the mix, how many nodes are not sure, and the kinds that those may be of.
    fn unsure(&self) -> Option<(&Mix<'e>, i64, Vec<Fit<'e>>)> {
        let (mix, nodes) = (self.of_whole_nodes()?, self.grant.share.nodes);
        let fits = Vec::from_iter(self.kinds().skip(mix.ruled_out).filter_map(|kind| kind.fit));
        (nodes.is_single() && nodes.low > mix.sure.nodes && fits.len() > 1).then_some((
            mix,
            nodes.low - mix.sure.nodes,
            fits,
        ))
    }

    /// The totals where the nodes that are not sure are all of one kind, or all but one are of the first. Every mix lies
    /// between the former, and differs from them by the steps of the latter.
    pub(super) fn corners(&self) -> Option<Vec<Totals>> {
        let (mix, count, fits) = self.unsure()?;
        let with = |fit| [count, 1].map(|own| mix.sure.and(own, fit).and(count - own, &fits[0]));
        Some(fits.iter().flat_map(with).collect())
    }

    /// The mixes with no further node of some kind, and those with one more.
    pub(super) fn halves(&self) -> Option<[Self; 2]> {
        let (mix, _, fits) = self.unsure()?;
        let halves = [
            Mix { ruled_out: mix.ruled_out + 1, ..mix.clone() },
            Mix { sure: mix.sure.and(1, &fits[0]), ..mix.clone() },
        ];
        Some(halves.map(|half| Self { mix: Some(half), ..Self::of(self.grant) }))
    }
}
