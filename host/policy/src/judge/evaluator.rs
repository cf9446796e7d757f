//! The state of one call while it is judged: the job in each view, and what has been worked out from it.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::draft::{Draft, Values, is_equal, is_identical};
use super::grant::{Grant, Viewpoint};
use super::guest::Guests;
use super::step_budget::StepBudget;
use super::update::{Breach, recall};
use super::{Event, Trace};
use crate::ir::{CHOICES, Ir, Optimizations};
use crate::judge::recalled::Recalled;
use crate::syntax::names;
use crate::{Field, Input, Note, Text, Value};

/// One of the job's partitions and one of its QOS.
pub(super) type Choice<'e> = [Option<&'e Value>; 2];

/// What an [`Evaluator`] borrows from, besides the policy and the input.
pub(super) struct Workspace {
    values: Values,
    recalled: Recalled,
    /// Whether a test of the owner's groups has been reached.
    pub reads_groups: Cell<bool>,
}

impl Workspace {
    pub fn new(ir: &Ir, optimizations: Option<&Optimizations>, input: &Input) -> Self {
        let mut workspace = Self::recalling(Recalled::default());
        if let Some(record) = &input.record {
            workspace.recalled = recall(ir, optimizations, input, record, &workspace.reads_groups);
        }
        workspace
    }

    pub fn recalling(recalled: Recalled) -> Self {
        Self { values: Values::with_capacity(32), recalled, reads_groups: Cell::new(false) }
    }
}

pub(super) struct Evaluator<'e> {
    pub ir: &'e Ir,
    /// Without these every rule is tried, and every write makes all derived values be worked out again.
    pub optimizations: Option<&'e Optimizations>,
    pub input: &'e Input,
    /// The request, as the policy reads it.
    pub request: Draft<'e>,
    pub recalled: &'e Recalled,
    pub reads_groups: &'e Cell<bool>,
    /// What the job may break, since it did before.
    pub waived: Vec<Breach>,
    pub asked: Draft<'e>,
    /// Change it through [`Self::put`], which knows what depends on it.
    pub job: Draft<'e>,
    pub captures: Vec<Option<&'e Value>>,
    pub guests: Guests,
    pub step_budget: StepBudget<'e>,
    pub trace: Option<Trace>,
    /// Whether the trace is spared what is worked out.
    pub is_quiet: bool,
    /// The grant that a decision is being held against.
    pub viewpoint: Option<Viewpoint<'e>>,
    /// What the rules read in place of the estimate of the job's size, once that has proved wrong.
    pub pinned: Vec<Grant<'e>>,
    pub choice: Choice<'e>,
    /// Whether the job lists several partitions or QOS.
    has_lists: bool,
    pub member: Option<&'e Value>,
    pub shared: Vec<Option<Option<&'e Value>>>,
    pub seen: Option<Rc<BTreeMap<&'e Text, Option<&'e Value>>>>,
}

impl<'e> Evaluator<'e> {
    /// One that has not read the request yet. It is large, so that is left until it is in its place.
    pub fn new(ir: &'e Ir, input: &'e Input, workspace: &'e Workspace) -> Self {
        Self {
            ir,
            optimizations: None,
            input,
            request: Draft::new(),
            recalled: &workspace.recalled,
            reads_groups: &workspace.reads_groups,
            waived: Vec::new(),
            asked: Draft::new(),
            job: Draft::new(),
            captures: Vec::new(),
            guests: Guests::default(),
            step_budget: StepBudget::new(&workspace.values),
            trace: None,
            is_quiet: false,
            viewpoint: None,
            pinned: Vec::new(),
            choice: Choice::default(),
            has_lists: false,
            member: None,
            shared: vec![None; ir.shared],
            seen: None,
        }
    }

    /// Reads the request, which comes before all else.
    pub fn read_request(&mut self) {
        for (field, value) in self.input.request.iter() {
            let value = self.normal(field, Some(value));
            self.request.put(field, value);
        }
        if let Some((site, Some(_))) = self.request.text(Field::AdminComment).map(|text| Note::split(text)) {
            // An administrator has pasted the whole comment back, with our note in it.
            let site = (!site.is_empty()).then(|| self.step_budget.keep(site.into()));
            self.request.put(Field::AdminComment, site);
        }
    }

    /// A value as the policy reads it: see [`Field::normal`].
    pub fn normal(&mut self, field: Field, value: Option<&'e Value>) -> Option<&'e Value> {
        Some(match field.normalised(value?)? {
            Cow::Borrowed(value) => value,
            Cow::Owned(value) => self.step_budget.keep_new(value),
        })
    }

    /// Begins with the job that was asked for.
    pub fn start(&mut self, asked: &Draft<'e>) {
        self.asked = *asked;
        self.replace(asked);
    }

    /// Begins with the request, in a new evaluator.
    pub fn start_submission(&mut self) {
        self.asked = self.request;
        self.job = self.request;
        self.look_for_lists();
        self.choose_first();
    }

    /// Puts another job in place of the job as it stands.
    pub fn replace(&mut self, job: &Draft<'e>) {
        self.job = *job;
        self.shared.fill(None);
        self.look_for_lists();
        self.choose_first();
    }

    /// Like [`Self::replace`], for a job that has most of its values from the one that stands.
    pub fn change_to(&mut self, job: &Draft<'e>) {
        for field in self.job.fields().union(job.fields()) {
            if !is_identical(self.job.get(field), job.get(field)) {
                self.put(field, job.get(field));
            }
        }
    }

    /// Forgets the derived values that follow what Slurm grants.
    pub fn forget_grant(&mut self) {
        let Some(optimizations) = self.optimizations else { return self.shared.fill(None) };
        optimizations.granted.iter().for_each(|slot| self.shared[*slot] = None);
    }

    /// Sets or unsets a field of the job as it stands.
    pub fn put(&mut self, field: Field, value: Option<&'e Value>) {
        self.job.put(field, value);
        self.forget(field);
        if CHOICES.contains(&field) && (self.has_lists || self.is_list(field)) {
            self.look_for_lists();
        }
    }

    /// Forgets the derived values that follow a field.
    fn forget(&mut self, field: Field) {
        let Some(optimizations) = self.optimizations else { return self.shared.fill(None) };
        for slot in optimizations.dependents.get(field as usize).into_iter().flatten() {
            self.shared[*slot] = None;
        }
    }

    /// Has the plain view read this partition and QOS.
    pub fn choose(&mut self, choice: Choice<'e>) {
        if !is_identical(self.choice[0], choice[0]) || !is_identical(self.choice[1], choice[1]) {
            self.choose_anew(choice);
        }
    }

    fn choose_anew(&mut self, choice: Choice<'e>) {
        for index in [0, 1] {
            if !is_equal(std::mem::replace(&mut self.choice[index], choice[index]), choice[index]) {
                self.forget(CHOICES[index]);
            }
        }
    }

    /// The first partition that the job lists, if it lists several names.
    pub(super) fn first_partition(&mut self) -> Option<&'e Value> {
        self.has_lists.then(|| self.nearest_name(Field::Partition, None))?
    }

    /// Has the plain view read the first partition and QOS that the job lists.
    pub fn choose_first(&mut self) {
        let first = self.nearest(Choice::default());
        self.choose(first);
    }

    /// The job's partition and QOS, unless it lists several of either.
    pub fn only_choice(&self) -> Option<Choice<'e>> {
        (!self.has_lists).then(|| [self.job.get(CHOICES[0]), self.job.get(CHOICES[1])])
    }

    fn look_for_lists(&mut self) {
        self.has_lists = self.is_list(CHOICES[0]) || self.is_list(CHOICES[1]);
    }

    fn is_list(&mut self, field: Field) -> bool {
        let list = self.job.text(field).map_or("", Text::as_str);
        self.step_budget.scan(list).is_none() || list.bytes().any(|byte| byte == b',')
    }

    /// The choice itself as far as the job still lists its names, and otherwise the first that it does list.
    pub fn nearest(&mut self, choice: Choice<'e>) -> Choice<'e> {
        self.only_choice()
            .unwrap_or_else(|| [0, 1].map(|index| self.nearest_name(CHOICES[index], choice[index])))
    }

    fn nearest_name(&mut self, field: Field, chosen: Option<&'e Value>) -> Option<&'e Value> {
        let list = self.job.text(field)?;
        self.step_budget.parse(list)?;
        let is_listed = |chosen: &&Value| {
            names::split(list).any(|name| chosen.as_text().is_some_and(|chosen| chosen == name))
        };
        chosen.filter(is_listed).or_else(|| Some(self.step_budget.keep(names::split(list).next()?.into())))
    }

    /// Adds to the trace, if one is being kept.
    pub fn note(&mut self, event: impl FnOnce() -> Event) {
        if let Some(trace) = self.trace.as_mut().filter(|_| !self.is_quiet) {
            trace.push(event());
        }
    }

    /// Works something out without telling the trace.
    pub fn unnoted<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let was_quiet = std::mem::replace(&mut self.is_quiet, true);
        let result = work(self);
        self.is_quiet = was_quiet;
        result
    }

    /// Looks at values only to describe them. That is no part of the story that the trace tells, and it leaves
    /// nothing behind that bears on the rest.
    pub fn quietly<T>(&mut self, look: impl FnOnce(&mut Self) -> T) -> T {
        let before = (self.trace.take(), self.step_budget.clone(), self.shared.clone(), self.seen.clone());
        let found = look(self);
        (self.trace, self.step_budget, self.shared, self.seen) = before;
        found
    }
}
