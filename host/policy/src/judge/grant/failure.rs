//! Finds the allocations for which the conditions of a decision fail.

use super::super::draft::{Draft, is_equal};
use super::super::evaluator::Evaluator;
use super::super::rules::Judge;
use super::place::Places;
use super::{Condition, Grant, Kind, Viewpoint};
use crate::Value;
use crate::allocation::{Gpus, JobSize, Share, Span};
use crate::ir::Choices;
use crate::job::set::FieldSet;
use crate::syntax::names;

/// Into how many parts one range is cut to tell where a condition holds. What is left then counts as failing.
const MOST_PARTS: usize = 4096;

impl<'e> Evaluator<'e> {
    fn narrow_to(&mut self, share: Share) {
        if let Some(view) = self.viewpoint.as_mut().filter(|view| view.grant.share != share) {
            view.grant.share = share;
            self.forget_grant();
        }
    }

    /// The part of `share` with the fewest nodes for which a condition fails.
    fn failing(&mut self, check: &Check<'_, 'e>, share: Share, parts: &mut usize) -> Option<Share> {
        self.narrow_to(Share { nodes: share.nodes.within(check.limits), ..share });
        let truth = self.keeping(check.condition, check.is_final);
        *parts += 1;
        if truth.is_some() || *parts > MOST_PARTS || self.step_budget.is_spent() {
            return (truth != Some(true)).then_some(share);
        }
        let Some(halves) = self.halves(check.condition, share) else { return Some(share) };
        halves.into_iter().find_map(|half| self.failing(check, half, parts))
    }

    /// Cuts by the number of nodes, and then by what one node has: a ratio on a node must compare that node's own.
    fn halves(&self, condition: &Condition<'e>, share: Share) -> Option<[Share; 2]> {
        if !share.nodes.is_single() {
            return Some(share.nodes.halves().map(|nodes| Share { nodes, ..share }));
        }
        let grant = &self.viewpoint.as_ref()?.grant;
        let fit = grant.fit.filter(|_| self.ir.grant.of_rules[condition.rule].overlaps(Choices::NODE))?;
        match fit.on_a_node(grant.share.nodes.low, true, &share) {
            [tasks, _] if !tasks.is_single() => Some(tasks.halves().map(|tasks| Share { tasks, ..share })),
            [_, gpus] if !gpus.is_single() && matches!(fit.job.gpus, Gpus::PerJob(_)) => {
                Some(gpus.halves().map(|gpus| Share { gpus, ..share }))
            }
            _ => None,
        }
    }
}

/// A condition while it is held against one grant.
struct Check<'c, 'e> {
    condition: &'c Condition<'e>,
    is_final: bool,
    /// The nodes that the job accepted when the rule saw it.
    limits: Span,
}

/// Where a condition fails.
#[derive(Clone, Copy)]
pub(super) struct Failure<'e> {
    /// Its place among the conditions.
    pub condition: usize,
    /// The grant as the rule is to read it, narrowed to where the condition fails.
    pub seen: Grant<'e>,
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

    /// Has expressions read each grant that bears on a condition, as its rule is to read it, until `stop` says so.
    /// That gets the original grant, and whether the view is of the job as all the rules left it and not as this one
    /// saw it.
    pub(super) fn any_view(
        &mut self,
        condition: &Condition<'e>,
        grants: &[Grant<'e>],
        places: &Places<'e>,
        mut stop: impl FnMut(&mut Evaluator<'e>, &Grant<'e>, bool) -> bool,
    ) -> bool {
        let size = self.size_then(condition, places);
        let reads_reservation = self.eval.ir.grant.of_rules[condition.rule].overlaps(Choices::RESERVATION);
        let reservations = if reads_reservation { places.reservations } else { 1 };
        self.eval.return_to(condition, None);
        for grant in grants.iter().filter(|grant| bears_on(condition, grant, &places.job)) {
            let then = size.as_ref().filter(|_| grant.fit.is_some());
            for is_final in std::iter::once(false).chain(then.map(|_| true)) {
                for reservation in 0..reservations {
                    let view = self.eval.viewpoint.insert(Viewpoint { grant: *grant, is_high: false });
                    view.grant.reservation = reservation;
                    if let Some(size) = then.filter(|_| !is_final) {
                        view.grant = view.grant.for_job(*size);
                    }
                    self.eval.forget_grant();
                    if stop(&mut self.eval, grant, is_final) {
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
                let limits = eval.viewpoint.as_ref().map(|view| view.grant.share.nodes);
                if let Some(limits) = limits.filter(|_| share.nodes.low <= share.nodes.high)
                    && let Some(part) = eval.failing(&Check { condition, is_final, limits }, share, &mut 0)
                    && let Some(view) = &eval.viewpoint
                {
                    let nodes = Span::of(part.nodes.low).within(limits);
                    let seen = Grant { share: Share { nodes, ..part }, ..view.grant };
                    first =
                        Some(Failure { condition: index, seen, place: grant.place, nodes: part.nodes.low });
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
                eval.keeping(condition, is_final) == Some(false)
            })
        })
    }

    /// If some rule's criteria come out the other way whatever Slurm grants: the grants to judge the job by instead.
    pub(super) fn contrary<'c>(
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
                    !is_final && eval.matching(rule) != Some(!matched)
                })
                && has_views
        });
        is_contrary.then(|| least_of(&places.grants))
    }
}

/// Each grant at its fewest nodes.
pub(super) fn least_of<'e>(grants: &[Grant<'e>]) -> Vec<Grant<'e>> {
    grants.iter().map(|grant| Grant { share: Share::of(Span::of(grant.share.nodes.low)), ..*grant }).collect()
}

/// With `-p a,b`, what was judged for `a` need not hold in `b`, as long as the job still lists both.
fn bears_on(condition: &Condition<'_>, grant: &Grant<'_>, last: &Draft<'_>) -> bool {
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
