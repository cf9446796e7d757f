//! The state of one call while it is judged: the job in each view, and what has been worked out from it.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::draft::{Draft, Values, is_equal, is_identical};
use super::grant::{Grant, GrantView};
use super::guest::Guests;
use super::previous::PreviousState;
use super::step_budget::StepBudget;
use super::update::{Violation, previous_state};
use super::{Event, Trace};
use crate::ir::{CHOICES, Ir, Optimizations};
use crate::script::ScriptRunner;
use crate::syntax::names;
use crate::{Field, Input, Note, Text, Value};

/// One of the job's partitions and one of its QOS.
pub(super) type Choice<'e> = [Option<&'e Value>; 2];

/// What an [`Evaluator`] borrows from, besides the policy and the input.
pub(super) struct Workspace {
    values: Values,
    previous: PreviousState,
    pub needs: Needs,
    pub scripts: RefCell<ScriptRunner>,
}

/// What the rules have read that an input may lack.
#[derive(Default)]
pub(super) struct Needs {
    /// Whether a test of the owner's groups has been reached.
    pub groups: Cell<bool>,
    /// See [`Decision::missing_counts`](crate::Decision::missing_counts).
    pub counts: RefCell<BTreeSet<(usize, Text)>>,
}

impl Workspace {
    pub fn new(ir: &Ir, optimizations: Option<&Optimizations>, input: &Input) -> Self {
        let mut workspace = Self::with_previous(PreviousState::default());
        if let Some(record) = &input.record {
            workspace.previous = previous_state(ir, optimizations, input, record, &workspace.needs);
        }
        workspace
    }

    pub fn with_previous(previous: PreviousState) -> Self {
        let (needs, scripts) = Default::default();
        Self { values: Values::with_capacity(32), previous, needs, scripts }
    }
}

pub(super) struct Evaluator<'e> {
    pub ir: &'e Ir,
    /// With `None`, every rule is tried, and every write clears all memoized values.
    pub optimizations: Option<&'e Optimizations>,
    pub input: &'e Input,
    /// The request, as the policy reads it.
    pub request: Draft<'e>,
    pub previous: &'e PreviousState,
    pub needs: &'e Needs,
    pub reads_clock: Cell<bool>,
    pub scripts: &'e RefCell<ScriptRunner>,
    /// The key of a test of the script or the environment that is to come out the other way.
    pub inverted: Option<&'e Text>,
    /// Where the criteria that are tried are listed, if anyone asks.
    pub tried: Option<&'e RefCell<super::Tried>>,
    /// The violations that an update may keep, because the job already had them.
    pub waived: Vec<Violation>,
    pub asked: Draft<'e>,
    /// Change it through [`Self::put`], which knows what depends on it.
    pub job: Draft<'e>,
    /// The variables that a script has set.
    pub variables: BTreeMap<Text, Text>,
    /// Those that the other rules have set.
    pub written_variables: BTreeMap<Text, Text>,
    pub captures: Vec<Option<&'e Value>>,
    pub guests: Guests,
    pub step_budget: StepBudget<'e>,
    pub trace: Option<Trace>,
    /// While this is set, no events are added to the trace.
    pub is_trace_paused: bool,
    /// The allocation for which a deferred condition is being checked.
    pub grant_view: Option<GrantView<'e>>,
    /// When the rules run again because the estimated size was wrong: the allocations whose sizes they read instead.
    pub pinned: Vec<Grant<'e>>,
    pub choice: Choice<'e>,
    /// Whether the job lists several partitions or QOS.
    has_lists: bool,
    pub member: Option<&'e Value>,
    pub memoized: Vec<Option<Option<&'e Value>>>,
    pub captured: Option<Rc<BTreeMap<&'e Text, Option<&'e Value>>>>,
}

impl<'e> Evaluator<'e> {
    /// Call [`Self::read_request`] next. It is a separate step because the evaluator is too large to move cheaply.
    pub fn new(ir: &'e Ir, input: &'e Input, workspace: &'e Workspace) -> Self {
        Self {
            ir,
            optimizations: None,
            input,
            request: Draft::new(),
            previous: &workspace.previous,
            needs: &workspace.needs,
            reads_clock: Cell::new(false),
            scripts: &workspace.scripts,
            inverted: None,
            tried: None,
            waived: Vec::new(),
            asked: Draft::new(),
            job: Draft::new(),
            variables: BTreeMap::new(),
            written_variables: BTreeMap::new(),
            captures: Vec::new(),
            guests: Guests::default(),
            step_budget: StepBudget::new(&workspace.values),
            trace: None,
            is_trace_paused: false,
            grant_view: None,
            pinned: Vec::new(),
            choice: Choice::default(),
            has_lists: false,
            member: None,
            memoized: vec![None; ir.memo_slots],
            captured: None,
        }
    }

    /// Normalizes the request. This must be done before anything is evaluated.
    pub fn read_request(&mut self) {
        for (field, value) in self.input.request.iter() {
            let value = self.normal(field, Some(value));
            self.request.put(field, value);
        }
        if let Some((site, Some(_))) = self.request.text(Field::AdminComment).map(|text| Note::split(text)) {
            // An administrator has pasted the whole comment back, with our note in it.
            let site = (!site.is_empty()).then(|| self.step_budget.alloc(site.into()));
            self.request.put(Field::AdminComment, site);
        }
    }

    /// A value as the policy reads it: see [`Field::normal`].
    pub fn normal(&mut self, field: Field, value: Option<&'e Value>) -> Option<&'e Value> {
        Some(match field.normalised(value?)? {
            Cow::Borrowed(value) => value,
            Cow::Owned(value) => self.step_budget.alloc_new(value),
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
        self.memoized.fill(None);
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
        let Some(optimizations) = self.optimizations else { return self.memoized.fill(None) };
        optimizations.granted.iter().for_each(|slot| self.memoized[*slot] = None);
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
        let Some(optimizations) = self.optimizations else { return self.memoized.fill(None) };
        for slot in optimizations.dependents.get(field as usize).into_iter().flatten() {
            self.memoized[*slot] = None;
        }
    }

    /// Selects one of the job's listed partitions and QOS, for `Partition` and `Qos` to read.
    pub fn choose(&mut self, choice: Choice<'e>) {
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

    /// Selects the first partition and QOS that the job lists.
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

    /// Keeps each name of a choice if the job still lists it, and otherwise takes the first name that it lists.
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
        chosen.filter(is_listed).or_else(|| Some(self.step_budget.alloc(names::split(list).next()?.into())))
    }

    /// Adds to the trace, if one is being kept.
    pub fn emit(&mut self, event: impl FnOnce() -> Event) {
        if let Some(trace) = self.trace.as_mut().filter(|_| !self.is_trace_paused) {
            trace.push(event());
        }
    }

    /// Works something out without telling the trace.
    pub fn untraced<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let was_paused = std::mem::replace(&mut self.is_trace_paused, true);
        let result = work(self);
        self.is_trace_paused = was_paused;
        result
    }

    /// Evaluates something for a message, and then restores the trace, the step budget and the caches.
    pub fn dry_run<T>(&mut self, look: impl FnOnce(&mut Self) -> T) -> T {
        let before =
            (self.trace.take(), self.step_budget.clone(), self.memoized.clone(), self.captured.clone());
        let found = look(self);
        (self.trace, self.step_budget, self.memoized, self.captured) = before;
        found
    }
}
