//! Finds the allocations for which the conditions of a decision fail.

use super::place::Places;
use super::{Condition, Grant, GrantView, Kind};
use crate::Value;
use crate::allocation::{Fit, Gpus, JobSize, Share, Span};
use crate::ir::Choices;
use crate::job::set::FieldSet;
use crate::judge::{Draft, Evaluator, Judge, is_equal};
use crate::syntax::names;

/// The most parts into which a range is bisected. A part that is still undecided then counts as failing.
const MAX_PARTS: usize = 4096;

impl<'e> Evaluator<'e> {
    fn narrow_to(&mut self, share: Share) {
        if let Some(view) = self.grant_view.as_mut().filter(|view| view.grant.share != share) {
            view.grant.share = share;
            self.forget_grant();
        }
    }

    /// The part of `share` with the fewest nodes for which a condition fails.
    fn failing(&mut self, check: &Check<'_, 'e>, share: Share, parts: &mut usize) -> Option<Share> {
        self.narrow_to(Share { nodes: share.nodes.within(check.limits), ..share });
        if let Some(holds) = self.holds_in_part(check, parts) {
            return (!holds).then_some(share);
        }
        match self.halves(check.condition, share) {
            Some(halves) => halves.into_iter().find_map(|half| self.failing(check, half, parts)),
            None => self.fails_for_a_mix(check, parts).then_some(share),
        }
    }

    /// `None` if the view must be split to tell. Once there are too many parts, that counts as failing.
    fn holds_in_part(&mut self, check: &Check<'_, 'e>, parts: &mut usize) -> Option<bool> {
        let truth = self.condition_holds(check.condition, check.is_final);
        *parts += 1;
        truth.or((*parts > MAX_PARTS || self.step_budget.is_exhausted()).then_some(false))
    }

    /// Splits an undecided view by its kinds of node, and leaves the part that fails selected. It may take one node at a
    /// time, so it must not recurse.
    fn fails_for_a_mix(&mut self, check: &Check<'_, 'e>, parts: &mut usize) -> bool {
        let Some(whole) = self.grant_view.clone() else { return true };
        let mut undecided = vec![whole.clone()];
        while let Some(view) = undecided.pop() {
            let Some(halves) = view.halves() else {
                self.select(view);
                return true;
            };
            for half in halves {
                self.select(half.clone());
                match self.holds_in_part(check, parts) {
                    Some(true) => {}
                    Some(false) => return true,
                    None => undecided.push(half),
                }
            }
        }
        self.select(whole);
        false
    }

    /// Bisects the node count, and then one node's tasks or GPUs, since a ratio must compare values of the same node.
    fn halves(&self, condition: &Condition<'e>, share: Share) -> Option<[Share; 2]> {
        if !share.nodes.is_single() {
            return Some(share.nodes.halves().map(|nodes| Share { nodes, ..share }));
        }
        let view = self.grant_view.as_ref()?;
        let fit =
            view.grant.fit.filter(|_| self.ir.grant.of_rules[condition.rule].overlaps(Choices::NODE))?;
        let on_a_node = |fit: &Fit<'_>| fit.on_a_node(view.grant.share.nodes.low, true, &share);
        let [tasks, gpus] = view
            .kinds()
            .filter_map(|other| other.fit.as_ref().map(on_a_node))
            .fold(on_a_node(&fit), |a, b| [a[0].hull(b[0]), a[1].hull(b[1])]);
        // A kind that cannot have such a share gives its nearest, which must not widen the part again.
        match [tasks.within(share.tasks), gpus.within(share.gpus)] {
            [tasks, _] if !tasks.is_single() => Some(tasks.halves().map(|tasks| Share { tasks, ..share })),
            [_, gpus] if !gpus.is_single() && matches!(fit.job.gpus, Gpus::PerJob(_)) => {
                Some(gpus.halves().map(|gpus| Share { gpus, ..share }))
            }
            _ => None,
        }
    }
}

/// A condition that is being checked for one grant.
struct Check<'c, 'e> {
    condition: &'c Condition<'e>,
    is_final: bool,
    /// The nodes that the job accepted when the rule saw it.
    limits: Span,
}

/// Where a condition fails.
pub(super) struct Failure<'e> {
    /// Its place among the conditions.
    pub condition: usize,
    /// The grant as the rule sees it, narrowed to the part where the condition fails.
    pub narrowed: GrantView<'e>,
    /// The grant's place, and the fewest of its nodes at which it does.
    pub place: usize,
    pub nodes: i64,
}

impl<'e> Judge<'e> {
    /// The size of the job as a rule saw it, if later rules have changed that.
    fn size_then(&self, condition: &Condition<'e>, places: &Places<'e>) -> Option<JobSize> {
        let is_same = condition.job.differences(&places.job, FieldSet::SIZES).is_empty();
        (!is_same).then(|| self.eval.size_of(&condition.job)).filter(|size| *size != places.size)
    }

    /// Selects in turn each grant that a condition applies to, and then their mixes, until `stop` returns true. `stop`
    /// gets the grant and `is_final`, which is true if sizes are those after all rules, and false if they are as this
    /// rule saw them.
    pub(super) fn any_view(
        &mut self,
        condition: &Condition<'e>,
        grants: &[Grant<'e>],
        places: &Places<'e>,
        mut stop: impl FnMut(&mut Evaluator<'e>, &Grant<'e>, bool) -> bool,
    ) -> bool {
        let size = self.size_then(condition, places);
        let reads = self.eval.ir.grant.of_rules[condition.rule];
        let reservations = if reads.overlaps(Choices::RESERVATION) { places.reservations } else { 1 };
        self.eval.restore(condition, None);
        // Otherwise each node is judged by itself, as it would be among its own kind.
        let may_mix = reads.overlaps(Choices::SUM)
            || reads.overlaps(Choices::COUNT)
                && self.eval.ir.grant.of_criteria[condition.rule].overlaps(Choices::KIND);
        let mixes = if may_mix { places.mixes(grants) } else { Vec::new() };
        let views = grants.iter().copied().map(GrantView::of).chain(mixes);
        for last in views.filter(|view| applies_to(condition, &view.grant, &places.job)) {
            let then = size.filter(|_| last.grant.fit.is_some());
            for is_final in std::iter::once(false).chain(then.map(|_| true)) {
                for reservation in 0..reservations {
                    let view =
                        then.filter(|_| !is_final).map_or_else(|| last.clone(), |size| last.for_job(size));
                    self.eval.grant_view.insert(view).grant.reservation = reservation;
                    self.eval.forget_grant();
                    if stop(&mut self.eval, &last.grant, is_final) {
                        return true;
                    }
                }
            }
        }
        false
    }

    /// Where, among these grants, some condition fails at the fewest nodes.
    pub(super) fn first_failure(
        &mut self,
        conditions: &[Condition<'e>],
        grants: &[Grant<'e>],
        places: &Places<'e>,
    ) -> Option<Failure<'e>> {
        let (mut first, mut most) = (None, i64::MAX);
        for (index, condition) in conditions.iter().enumerate() {
            if grants.iter().all(|grant| grant.share.nodes.low > most) {
                break;
            }
            self.any_view(condition, grants, places, |eval, grant, is_final| {
                let mut share = grant.share;
                share.nodes.high = share.nodes.high.min(most);
                let limits = eval.grant_view.as_ref().map(|view| view.grant.share.nodes);
                if let Some(limits) = limits.filter(|_| share.nodes.low <= share.nodes.high)
                    && let Some(part) = eval.failing(&Check { condition, is_final, limits }, share, &mut 0)
                    && let Some(view) = &eval.grant_view
                {
                    let nodes = Span::of(part.nodes.low).within(limits);
                    let mut narrowed = GrantView { is_high: false, ..view.clone() };
                    narrowed.grant.share = Share { nodes, ..part };
                    first = Some(Failure {
                        condition: index,
                        narrowed,
                        place: grant.place,
                        nodes: part.nodes.low,
                    });
                    most = part.nodes.low.saturating_sub(1);
                }
                false
            });
        }
        first
    }

    /// Whether some condition fails for every allocation of some grant.
    pub(super) fn fails_throughout(
        &mut self,
        conditions: &[Condition<'e>],
        grants: &[Grant<'e>],
        places: &Places<'e>,
    ) -> bool {
        conditions.iter().any(|condition| {
            self.any_view(condition, grants, places, |eval, _, is_final| {
                eval.condition_holds(condition, is_final) == Some(false)
            })
        })
    }

    /// If some rule's criteria give the opposite of the estimate's result for every allocation: the grants to retry
    /// with.
    pub(super) fn retry_grants<'c>(
        &mut self,
        mut conditions: impl Iterator<Item = &'c Condition<'e>>,
        places: &Places<'e>,
    ) -> Option<Vec<Grant<'e>>>
    where
        'e: 'c,
    {
        let is_contrary = conditions.any(|condition| {
            let (ir, Kind::Rule { matched, .. }) = (self.eval.ir, condition.kind) else { return false };
            let (rule, mut has_views) = (ir.rule(condition.rule), false);
            ir.grant.of_criteria[condition.rule].overlaps(Choices::NODES.and(Choices::TIME))
                && !self.any_view(condition, &places.grants, places, |eval, _, is_final| {
                    has_views = true;
                    !is_final && eval.criteria_match(rule) != Some(!matched)
                })
                && has_views
        });
        is_contrary.then(|| at_fewest_nodes(&places.grants))
    }
}

/// Each grant at its fewest nodes.
pub(super) fn at_fewest_nodes<'e>(grants: &[Grant<'e>]) -> Vec<Grant<'e>> {
    grants.iter().map(|grant| Grant { share: Share::of(Span::of(grant.share.nodes.low)), ..*grant }).collect()
}

/// With `-p a,b`, what was judged for `a` need not hold in `b`, as long as the job still lists both.
fn applies_to(condition: &Condition<'_>, grant: &Grant<'_>, last: &Draft<'_>) -> bool {
    let lists = |job: &Draft<'_>, field, name: Option<&Value>| {
        job.text(field)
            .zip(name.and_then(Value::as_text))
            .is_some_and(|(list, name)| names::split(list).any(|own| own == name))
    };
    crate::ir::CHOICES.into_iter().zip(condition.choice.into_iter().zip(grant.choice)).all(
        |(field, (then, now))| {
            is_equal(then, now) || !lists(&condition.job, field, now) || !lists(last, field, then)
        },
    )
}
