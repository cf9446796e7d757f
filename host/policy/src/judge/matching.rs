//! Finds the next rule that matches, for each partition and QOS that the job lists.

use indexmap::IndexSet;
use smallvec::{SmallVec, smallvec};

use super::wording::quoted;
use super::{Choice, Evaluator, Event, Judge, Refused};
use crate::ir::{CHOICES, Choices, Id, Index, Stage, Test};
use crate::syntax::names;
use crate::{Field, Value};

/// The most pairs of partition and QOS that a job may list, since every rule is tried for each.
const MAX_CHOICES: usize = 512;

/// A choice for which a rule matched.
pub(super) struct Match<'e> {
    pub choice: Choice<'e>,
    pub is_persistent: bool,
}

pub(super) type Matches<'e> = SmallVec<[Match<'e>; 1]>;

impl<'e> Judge<'e> {
    /// Each pair of a listed partition and a listed QOS.
    pub fn choices(&mut self) -> Result<SmallVec<[Choice<'e>; 1]>, Refused> {
        if let Some(only) = self.eval.only_choice() {
            return Ok(smallvec![only]);
        }
        let lists = CHOICES.map(|field| self.eval.job.text(field));
        for list in lists.into_iter().flatten() {
            self.eval.step_budget.parse(list);
        }
        self.check_step_budget()?;
        let lists = lists.map(|list| match list {
            Some(list) => names::split(list).map(Some).collect(),
            None => IndexSet::from([None]),
        });
        if lists[0].len().saturating_mul(lists[1].len()) > MAX_CHOICES {
            let message = format!("the job lists more than {MAX_CHOICES} pairs of partition and QOS");
            return Err(Refused::without_rule(message, Some(Field::Partition)));
        }
        let [partitions, qos] = lists.map(|names| {
            names.into_iter().map(|name| Some(self.eval.step_budget.alloc(name?.into()))).collect::<Vec<_>>()
        });
        Ok(partitions.iter().flat_map(|partition| qos.iter().map(|qos| [*partition, *qos])).collect())
    }

    /// The first rule of a stage, from the one with the index `start` on, that matches for some choice. Those
    /// choices are left in `matches`.
    pub(super) fn first_match(
        &mut self,
        stage: Stage,
        start: usize,
        matches: &mut Matches<'e>,
    ) -> Result<Option<usize>, Refused> {
        matches.clear();
        // The index cannot be used for a job with `--prefer` or with several reservations.
        let is_indexable = |_: &_| !self.eval.has_alternatives(self.eval.ir.grant.all);
        match self.eval.optimizations.filter(is_indexable).zip(self.eval.only_choice()) {
            Some((optimizations, choice)) => self.look_up(optimizations.index(stage), start, choice, matches),
            None => self.try_each(stage, start, matches),
        }
    }

    fn try_each(
        &mut self,
        stage: Stage,
        start: usize,
        matches: &mut Matches<'e>,
    ) -> Result<Option<usize>, Refused> {
        let rules = self.eval.ir.stage(stage);
        let rules = rules.start.max(start)..rules.end;
        if rules.is_empty() {
            return Ok(None);
        }
        let choices = self.choices()?;
        for index in rules {
            *matches = self.matches(index, &choices)?;
            if !matches.is_empty() {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    fn look_up(
        &mut self,
        mut index: &Index,
        start: usize,
        choice: Choice<'e>,
        matches: &mut Matches<'e>,
    ) -> Result<Option<usize>, Refused> {
        self.eval.choose(choice);
        let candidates = loop {
            index = match index {
                Index::Ask { key, branches, otherwise } => self
                    .eval
                    .key(self.eval.tries(*key))
                    .and_then(|value| branches.get(value))
                    .unwrap_or(otherwise),
                Index::Test(test, branches) => {
                    &branches[usize::from(self.eval.holds(self.eval.tries(*test)))]
                }
                Index::Try(candidates) => break candidates,
            };
        };
        let skipped = candidates.partition_point(|candidate| candidate.rule < start);
        for candidate in &candidates[skipped..] {
            let failed = candidate.tests.iter().find(|test| !self.eval.holds(self.eval.tries(**test)));
            let holds = failed.is_none();
            if failed.is_none_or(|test| self.eval.is_open(self.eval.ir.choices(*test))) {
                self.defer_rule(candidate.rule, holds);
            }
            if holds {
                matches.push(self.matched(choice, candidate.is_persistent));
            }
            self.check_fault(self.eval.ir.rules.get(candidate.rule))?;
            if holds {
                return Ok(Some(candidate.rule));
            }
        }
        Ok(None)
    }

    fn matches(&mut self, index: usize, choices: &[Choice<'e>]) -> Result<Matches<'e>, Refused> {
        let rule = &self.eval.ir.rules[index];
        let mut matches = Matches::new();
        for choice in choices {
            self.eval.step_budget.count_step();
            self.eval.choose(*choice);
            let listed = || {
                (choices.len() > 1).then(|| {
                    choice.iter().flatten().map(|name| name_of(Some(name))).collect::<Vec<_>>().join(", ")
                })
            };
            self.eval.emit(|| Event::Tried { rule: index, listed: listed() });
            for (set, criteria) in rule.criteria.iter().enumerate() {
                let Some(passed) =
                    criteria.tests.iter().position(|test| !self.eval.holds(self.eval.tries(test.holds)))
                else {
                    self.eval.emit(|| Event::Matched { rule: index, set });
                    self.defer_rule(index, true);
                    matches.push(self.matched(*choice, criteria.is_persistent));
                    break;
                };
                if self.could_still_match(&criteria.tests[passed..]) {
                    self.defer_rule(index, false);
                }
                if self.eval.trace.is_some() {
                    let failed = &criteria.tests[passed];
                    let found = self.eval.finding(failed);
                    self.eval.emit(|| Event::Missed { passed, test: failed.text.clone(), found });
                }
            }
        }
        self.check_fault(Some(rule)).map(|()| matches)
    }

    /// The first of these tests has failed on the estimate. Whether all could still hold for some allocation.
    fn could_still_match(&mut self, tests: &[Test]) -> bool {
        let ir = self.eval.ir;
        let is_open = |eval: &mut Evaluator<'_>, test: &Test| eval.is_open(ir.choices(test.holds));
        let mut later = tests[1..].iter().take_while(|test| !ir.choices(test.holds).overlaps(Choices::GUEST));
        is_open(&mut self.eval, &tests[0])
            && later.all(|test| {
                is_open(&mut self.eval, test) || self.eval.untraced(|eval| eval.holds(eval.tries(test.holds)))
            })
    }

    fn matched(&mut self, choice: Choice<'e>, is_persistent: Id) -> Match<'e> {
        Match { choice, is_persistent: self.eval.holds(is_persistent) }
    }

    /// Refuses a job whose listed names lead to different queues.
    pub(super) fn check_undivided(&mut self, index: usize, matches: &[Match<'e>]) -> Result<(), Refused> {
        let choices = self.choices()?;
        let is_unmatched = |choice: &&Choice<'_>| matches.iter().all(|found| found.choice != **choice);
        let unmatched = (matches.len() < choices.len()).then(|| choices.iter().find(is_unmatched)).flatten();
        let (Some(&Match { choice: first, .. }), Some(&other)) = (matches.first(), unmatched) else {
            return Ok(());
        };
        let ir = self.eval.ir;
        let mut elsewhere = "no queue".to_owned();
        for later in index + 1..ir.stage(Stage::Queue).end {
            if !self.matches(later, &[other])?.is_empty() {
                elsewhere = ir.rules[later].title();
                break;
            }
        }
        let which = usize::from(first[0] == other[0]);
        let (field, here) = (CHOICES[which], ir.rules[index].title());
        let [first, other] = [first, other].map(|choice| quoted(name_of(choice[which])));
        let (noun, option) = (field.row().noun, field.row().option);
        let message = format!(
            "{noun} {first} leads to {here}, but {other} leads to {elsewhere}\ngive {option} only one of them"
        );
        Err(Refused::without_rule(message, Some(field)))
    }
}

impl Evaluator<'_> {
    /// Lists a criterion as tried, and returns it.
    pub(super) fn tries(&self, criterion: Id) -> Id {
        self.tried.inspect(|tried| tried.borrow_mut().criteria.push(criterion));
        criterion
    }
}

fn name_of(chosen: Option<&Value>) -> &str {
    chosen.and_then(Value::as_text).map_or("", |name| name)
}
