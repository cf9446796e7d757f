//! What must hold of the job that Slurm starts for a rule to have been judged rightly.

use super::super::draft::{Draft, is_equal};
use super::super::evaluator::{Choice, Evaluator};
use super::super::guest::Outcome;
use super::super::rules::Judge;
use super::Grant;
use super::interval::connect;
use super::place::Places;
use crate::allocation::{Gpus, JobSize, Share, Span};
use crate::form::{Choices, Effect, Id, Requirement, Rule};
use crate::job::set::FieldSet;
use crate::syntax::names;
use crate::{Field, Text, Value};

/// Into how many parts one range is cut to tell where a condition holds. What is left then counts as failing.
const MOST_PARTS: usize = 4096;

/// A part of a decision that Slurm's choices could turn.
#[derive(Clone)]
pub(in crate::judge) struct Condition<'e> {
    pub rule: usize,
    pub kind: Kind<'e>,
    /// The job as the rule saw it.
    pub(super) job: Draft<'e>,
    pub choice: Choice<'e>,
    pub(super) captures: Vec<Option<&'e Value>>,
    /// How far the decision had come: the rules that had acted, the events in the trace, and the queue.
    pub(super) acted: usize,
    pub(super) events: usize,
    pub(super) queue: Option<&'e Text>,
}

#[derive(Clone, Copy)]
pub(in crate::judge) enum Kind<'e> {
    /// A rule's criteria and requirements. If it is strict, the criteria must come out as they did. If not, the rule
    /// changes no job, and it is enough that it refuses none. `passed` counts the requirements that were put off or
    /// have held, and is the highest number if its `Reject` was put off too.
    Rule { matched: bool, is_strict: bool, passed: usize },
    /// The requirements of a rule on trial.
    Trial { matched: bool },
    /// [`Rule::bounds`].
    Bounds,
    /// An action's value must be this.
    Same(Id, Option<&'e Value>),
    /// An extension's action must not refuse the job.
    Allows(&'e Effect),
}

impl Condition<'_> {
    pub(super) fn is_strict(&self) -> bool {
        !matches!(self.kind, Kind::Rule { is_strict: false, .. })
    }
}

impl<'e> Evaluator<'e> {
    /// Whether any of these choices is open for the job as it stands.
    #[inline]
    pub(in crate::judge) fn is_open(&self, choices: Choices) -> bool {
        choices.overlaps(Choices::NODES)
            || choices.overlaps(Choices::TIME) && self.job.get(Field::TimeLimit).is_none()
            || self.has_alternatives(choices)
    }

    /// Likewise, for `--prefer` and a list of reservations alone.
    #[inline]
    pub(in crate::judge) fn has_alternatives(&self, choices: Choices) -> bool {
        choices.overlaps(Choices::PREFER) && self.job.get(Field::Prefer).is_some()
            || choices.overlaps(Choices::RESERVATION)
                && self.job.text(Field::Reservation).is_some_and(|list| list.contains(','))
    }

    /// Whether a rule's criteria match under the grant in force.
    pub(super) fn matching(&mut self, rule: &Rule) -> Option<bool> {
        let sets = rule.criteria.iter().map(|set| {
            let (form, tests) = (self.form, || set.tests.iter().map(|test| test.holds));
            // The tests that Slurm cannot turn are cheap, and rule most sets out.
            let is_fixed = |test: &Id| !form.choices(*test).overlaps(Choices::NODES.and(Choices::GUEST));
            connect(
                tests()
                    .filter(is_fixed)
                    .chain(tests().filter(|test| !is_fixed(test)))
                    .map(|test| self.truth(test)),
                false,
            )
        });
        connect(sets, true)
    }

    fn meeting(&mut self, requirements: &[Requirement], only_open: bool) -> Option<bool> {
        let truths = requirements.iter().map(|required| {
            let has_held = only_open && !self.is_open(self.form.choices(required.test.holds));
            if has_held { Some(true) } else { self.truth(required.test.holds) }
        });
        connect(truths, false)
    }

    /// Whether a condition holds under the grant in force. With `is_final`, the sizes are those of the job as all the
    /// rules left it, which only requirements are held to.
    fn keeping(&mut self, condition: &Condition<'e>, is_final: bool) -> Option<bool> {
        let rule = self.form.rule(condition.rule);
        match condition.kind {
            Kind::Rule { matched: false, is_strict: true, .. } => {
                if is_final {
                    Some(true)
                } else {
                    self.matching(rule).map(|matches| !matches)
                }
            }
            Kind::Rule { is_strict: true, .. } => {
                let matches = if is_final { Some(true) } else { self.matching(rule) };
                if matches == Some(false) || rule.is_trial {
                    return matches;
                }
                connect([matches, self.meeting(&rule.requirements, true)], false)
            }
            Kind::Rule { .. } if rule.is_trial => Some(true),
            Kind::Rule { matched, passed, .. } => self.allowing(rule, matched && passed != usize::MAX),
            Kind::Trial { matched } => self.allowing(rule, matched),
            _ if is_final => Some(true),
            Kind::Bounds => self.meeting(&rule.bounds, false),
            Kind::Same(id, value) => Some(is_equal(self.value(id), value)),
            Kind::Allows(effect) => {
                let [low, high] = [false, true].map(|is_high| {
                    self.go_to_end(is_high);
                    let mut outcome = Outcome::default();
                    self.outcome(effect, &mut outcome).is_some()
                        && outcome.said.is_none_or(|said| said.refusal.is_none())
                });
                (low == high).then_some(low)
            }
        }
    }

    /// Whether a rule lets the job pass: it does not match, or its requirements hold.
    fn allowing(&mut self, rule: &Rule, has_matched: bool) -> Option<bool> {
        let matches = self.matching(rule);
        if matches == Some(false) {
            return Some(true);
        }
        let rejects = !has_matched && rule.rejects();
        let meets = if rejects { Some(false) } else { self.meeting(&rule.requirements, has_matched) };
        connect([matches.map(|matches| !matches), meets], true)
    }

    /// Has expressions read the job that a rule saw, under a grant.
    pub(super) fn return_to(&mut self, condition: &Condition<'e>, grant: Option<Grant<'e>>) {
        self.look_at(&condition.job, grant);
        self.choose(condition.choice);
        self.captures.clone_from(&condition.captures);
    }

    pub(super) fn narrow_to(&mut self, share: Share) {
        if let Some(view) = self.viewpoint.as_mut().filter(|view| view.grant.share != share) {
            view.grant.share = share;
            self.shared.fill(None);
        }
    }

    /// The part of `share` with the fewest nodes for which a condition fails.
    fn failing(&mut self, check: &Check<'_, 'e>, share: Share, parts: &mut usize) -> Option<Share> {
        self.narrow_to(Share { nodes: share.nodes.within(check.limits), ..share });
        let truth = self.keeping(check.condition, check.is_final);
        *parts += 1;
        if truth.is_some() || *parts > MOST_PARTS || self.effort.is_spent() {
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
        let fit = grant.fit.filter(|_| self.form.grant.of_rules[condition.rule].overlaps(Choices::NODE))?;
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

    /// The grants that bear on a condition, as its rule is to read them. Each comes after its original, and with
    /// whether it is of the job as all the rules left it and not as this one saw it.
    pub(super) fn as_seen<'g>(
        &self,
        condition: &'g Condition<'e>,
        grants: &'g [Grant<'e>],
        places: &'g Places<'e>,
    ) -> impl Iterator<Item = (&'g Grant<'e>, Grant<'e>, bool)> + use<'g, 'e> {
        let size = self.size_then(condition, places);
        let reads_reservation = self.eval.form.grant.of_rules[condition.rule].overlaps(Choices::RESERVATION);
        let reservations = if reads_reservation { places.reservations } else { 1 };
        grants.iter().filter(|grant| bears_on(condition, grant, &places.job)).flat_map(move |grant| {
            let then = size.filter(|_| grant.fit.is_some()).map(|size| grant.for_job(size));
            let views = [Some((then.unwrap_or(*grant), false)), then.map(|_| (*grant, true))];
            views.into_iter().flatten().flat_map(move |(seen, is_final)| {
                (0..reservations).map(move |reservation| (grant, Grant { reservation, ..seen }, is_final))
            })
        })
    }

    /// Where, among these grants, some condition fails at the fewest nodes.
    pub(super) fn first_failure(
        &mut self,
        conditions: &[Condition<'e>],
        grants: &[Grant<'e>],
        places: &Places<'e>,
    ) -> Option<Failure<'e>> {
        let mut first: Option<Failure<'e>> = None;
        for (index, condition) in conditions.iter().enumerate() {
            for (grant, seen, is_final) in self.as_seen(condition, grants, places) {
                let mut share = grant.share;
                share.nodes.high = share.nodes.high.min(first.map_or(i64::MAX, |first| first.nodes - 1));
                if share.nodes.low > share.nodes.high {
                    continue;
                }
                self.eval.return_to(condition, Some(seen));
                let check = Check { condition, is_final, limits: seen.share.nodes };
                if let Some(part) = self.eval.failing(&check, share, &mut 0) {
                    let nodes = Span::of(part.nodes.low).within(check.limits);
                    let seen = Grant { share: Share { nodes, ..part }, ..seen };
                    first =
                        Some(Failure { condition: index, seen, place: grant.place, nodes: part.nodes.low });
                }
            }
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
            self.as_seen(condition, grants, places).any(|(_, seen, is_final)| {
                self.eval.return_to(condition, Some(seen));
                self.eval.keeping(condition, is_final) == Some(false)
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
            let (form, Kind::Rule { matched, .. }) = (self.eval.form, condition.kind) else { return false };
            let rule = form.rule(condition.rule);
            if !rule
                .criteria_tests()
                .any(|test| form.choices(test.holds).overlaps(Choices::NODES.and(Choices::TIME)))
            {
                return false;
            }
            let mut views =
                self.as_seen(condition, &places.grants, places).filter(|(.., is_final)| !is_final).peekable();
            views.peek().is_some()
                && views.all(|(_, seen, _)| {
                    self.eval.return_to(condition, Some(seen));
                    self.eval.matching(rule) == Some(!matched)
                })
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
    crate::form::CHOICES.into_iter().zip(condition.choice.into_iter().zip(grant.choice)).all(
        |(field, (then, now))| {
            is_equal(then, now) || !lists(&condition.job, field, now) || !lists(last, field, then)
        },
    )
}
