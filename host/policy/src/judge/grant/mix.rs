//! Allocations that mix kinds of node. `-N 2 --exclusive` may get 12 GPUs where each kind alone would give 8 or 16.

use std::rc::Rc;

use super::place::Places;
use super::{Grant, GrantView};
use crate::allocation::{Measure, Share, Size, Span};

impl<'e> Places<'e> {
    /// The views of allocations with several kinds of node: one for each kind that a rule can tell from the others.
    pub(super) fn mixes(&self, grants: &[Grant<'e>]) -> Vec<GrantView<'e>> {
        let on_several = |grant: &Grant<'e>| {
            let nodes = Span { low: grant.share.nodes.low.max(2), ..grant.share.nodes };
            (grant.fit.is_some() && nodes.low <= nodes.high)
                .then_some(Grant { share: Share::of(nodes), ..*grant })
        };
        let mut views: Vec<GrantView<'e>> = Vec::new();
        let groups = grants.chunk_by(|a, b| self.all[a.place].group == self.all[b.place].group);
        for group in groups.filter(|group| group.len() > 1) {
            let (kinds, first) = (Rc::<[_]>::from_iter(group.iter().filter_map(on_several)), views.len());
            for grant in kinds.iter().filter(|_| kinds.len() > 1) {
                let is_same =
                    |view: &GrantView<'e>| view.grant.share == grant.share && view.grant.is_like(grant);
                if !views[first..].iter().any(is_same) {
                    views.push(GrantView { mix: Some(Rc::clone(&kinds)), ..GrantView::of(*grant) });
                }
            }
        }
        views
    }
}

impl Grant<'_> {
    /// Whether the two kinds of node have the same architecture, CPUs and GPUs.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        let all = |grant: &Self| grant.fit.map(|fit| (fit.node.kind.cpus, fit.node.gpus));
        (self.arch, self.gpu_type, all(self)) == (other.arch, other.gpu_type, all(other))
    }
}

impl<'e> GrantView<'e> {
    /// The kinds that the job's other nodes may be of, each with the part of the view's share at which they can.
    pub(super) fn others(&self) -> impl Iterator<Item = Grant<'e>> {
        let share = self.grant.share;
        self.mix.iter().flat_map(|kinds| kinds.iter()).filter_map(move |other| {
            let nodes = share.nodes.overlap(other.share.nodes)?;
            Some(Grant { share: Share { nodes, ..share }, ..*other })
        })
    }

    /// Widens `own`, which is a size with nodes of the view's kind alone, by every mix.
    pub(super) fn widened(&self, own: Span, size: Size, measure: Measure) -> Span {
        let beside = |other: Grant<'e>| self.grant.fit?.size_beside(&other.fit?, size, measure, &other.share);
        self.others().filter_map(beside).fold(own, Span::hull)
    }
}
