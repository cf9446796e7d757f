//! Answers "is there a job for which…", by going through the scenarios from the simplest on.

use std::cell::OnceCell;
use std::collections::{BTreeSet, VecDeque};
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jobweir_policy::ir::{Ir, Stage};
use jobweir_policy::{ClusterFacts, Policy};
use jobweir_scenario::Played;

use crate::induction::{Induction, any_history};
use crate::logic::{Bit, Found, OUT_OF_TIME};
use crate::model::{Scope, Survey, World};
use crate::scenario::Scenario;
use crate::witness::{Clock, Draft};
use crate::{Options, Witness};

/// The most names that a proof makes room for in a list of partitions or QOS.
const MAX_LIST_CAPACITY: usize = 12;

/// A policy with more rules than this in one stage is long.
pub const SHORT_STAGE: usize = 64;

/// How long a witness with one update is looked for before a proof is tried.
const QUICK_SEARCH_TIMEOUT: Duration = Duration::from_secs(1);

/// How a job comes to the call in question.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Setting {
    /// So many updates after a submission, with everyday options alone. Most witnesses are found here, cheaply.
    Everyday(usize),
    /// So many, with any options but one partition and one QOS.
    Plain(usize),
    /// So many, with lists.
    Lists(usize),
    /// An update to a job in any state at all, which is enough to compare most pairs of policies.
    AnyState,
    /// Any number of updates. Like `AnyState`, this gives proofs but no witnesses.
    AnyHistory,
}

const SETTINGS: [Setting; 10] = [
    Setting::Everyday(0),
    Setting::Plain(0),
    Setting::Lists(0),
    Setting::Everyday(1),
    Setting::Plain(1),
    Setting::AnyState,
    Setting::AnyHistory,
    Setting::Plain(2),
    Setting::Lists(1),
    Setting::Plain(3),
];

/// What is looked for in the last call of a job.
pub trait Question {
    /// What a witness shows.
    type Shown: PartialEq;

    /// The exceptions that are to be left out.
    fn closed(&self) -> BTreeSet<usize> {
        BTreeSet::new()
    }

    fn goal(&self, scenario: &Scenario<'_>) -> Bit;

    /// What the real evaluator's decisions show, with one play for each policy; nothing if it is not what is asked.
    fn shown(&self, plays: &[Played]) -> Option<Self::Shown>;

    /// What a witness should preferably do besides.
    fn preferences(&self, _: &Scenario<'_>) -> Vec<Bit> {
        Vec::new()
    }

    /// A part of the question that is quicker to answer, and whose witnesses answer the whole.
    fn easiest(&self) -> Option<Self>
    where
        Self: Sized,
    {
        None
    }

    /// Whether the goal is about exact numbers, which [`Self::shown`] cannot see.
    fn is_exact(&self) -> bool {
        false
    }
}

pub struct Prover<'p> {
    pub policies: Vec<&'p Policy>,
    options: &'p Options,
    /// Whether administrators are left out.
    is_ordinary: bool,
    survey: Rc<Survey<'p>>,
    scope: Scope,
    clock: Clock,
    /// The same with all the facts, for what a sample of them leaves open.
    with_all_facts: OnceCell<Box<Self>>,
    scenarios: [OnceCell<Scenario<'p>>; SETTINGS.len()],
}

impl<'p> Prover<'p> {
    pub fn new(policies: Vec<&'p Policy>, options: &'p Options, is_ordinary: bool) -> Self {
        let survey =
            Rc::new(Survey::new(policies.iter().map(|policy| policy.ir()).collect(), &options.facts));
        let (scope, with_all_facts, scenarios) = Default::default();
        Self {
            clock: Clock::of(&policies, &options.facts),
            policies,
            options,
            is_ordinary,
            survey,
            scope,
            with_all_facts,
            scenarios,
        }
    }

    pub fn with_scope(&self, scope: Scope) -> Self {
        let (policies, survey) = (self.policies.clone(), self.survey.clone());
        Self {
            policies,
            survey,
            scope,
            with_all_facts: OnceCell::new(),
            scenarios: Default::default(),
            ..*self
        }
    }

    /// Asks with a sample of the facts, and with all of them if that may be why there is no answer.
    fn thoroughly<T>(&self, ask: impl Fn(&Self) -> Found<T>) -> Found<T> {
        match ask(self) {
            Found::Undecided(reason) if reason != OUT_OF_TIME && self.survey.has_many_facts() => {
                let scope = Scope { has_all_facts: true, ..self.scope.clone() };
                ask(self.with_all_facts.get_or_init(|| Box::new(self.with_scope(scope))))
            }
            found => found,
        }
    }

    pub fn ir(&self) -> &'p Ir {
        self.policies[0].ir()
    }

    /// The first policy's exceptions that have run out.
    pub fn expired(&self) -> BTreeSet<usize> {
        let has_expired =
            |index: &usize| self.ir().exceptions[*index].until.is_some_and(|until| until <= self.options.now);
        (0..self.ir().exceptions.len()).filter(has_expired).collect()
    }

    pub fn facts(&self) -> &'p Arc<ClusterFacts> {
        &self.options.facts
    }

    /// Finds a witness, or proves that no job has one after any number of updates.
    pub fn settle<Q: Question>(&self, question: &Q) -> Found<(Witness, Q::Shown)> {
        self.thoroughly(|prover| prover.settle_in_scope(question))
    }

    fn settle_in_scope<Q: Question>(&self, question: &Q) -> Found<(Witness, Q::Shown)> {
        // The formulas of a long policy take long to build, so the two that make a proof are tried first.
        if self.is_long() {
            let updates = if self.policies.len() > 1 { Setting::AnyState } else { Setting::AnyHistory };
            let is_ruled_out = |setting| {
                let deadline = self.after_building(setting, self.options.after_part(10));
                matches!(self.ask(question, setting, deadline), Found::Nothing)
                    && self.scenario(setting).world.logic.incompleteness().is_none()
            };
            if [Setting::Lists(0), updates].into_iter().all(is_ruled_out) {
                return Found::Nothing;
            }
        }
        let mut deadline = self.options.after_part(1);
        let mut incomplete = None;
        let is_of_use = |setting: &Setting| *setting != Setting::AnyState || self.policies.len() > 1;
        let (mut settings, mut tried_proof) =
            (VecDeque::from_iter(SETTINGS.into_iter().filter(is_of_use)), false);
        while let Some(setting) = settings.pop_front() {
            deadline = self.after_building(setting, deadline);
            let is_a_proof = matches!(setting, Setting::Lists(0) | Setting::AnyHistory);
            // A proof is often quicker than a vain search for a witness, so a long search waits until after it.
            let may_wait = !tried_proof && matches!(setting, Setting::Everyday(1) | Setting::Plain(1));
            let deadline =
                if may_wait { deadline.min(Instant::now() + QUICK_SEARCH_TIMEOUT) } else { deadline };
            tried_proof |= setting == Setting::AnyHistory;
            let gap = || self.scenario(setting).world.logic.incompleteness();
            match self.ask(question, setting, deadline) {
                Found::Example(example) => return Found::Example(example),
                Found::Undecided(OUT_OF_TIME) if may_wait => {
                    let place = settings.iter().position(|later| *later == Setting::Plain(2));
                    settings.insert(place.unwrap_or(settings.len()), setting);
                }
                Found::Undecided(reason) if is_a_proof => incomplete = incomplete.or(Some(reason)),
                Found::Nothing if setting == Setting::AnyState && incomplete.or(gap()).is_none() => {
                    return Found::Nothing;
                }
                Found::Nothing if is_a_proof => incomplete = incomplete.or(gap()),
                _ => {}
            }
            if setting == Setting::AnyHistory && incomplete.is_none() {
                return Found::Nothing;
            }
        }
        Found::Undecided(incomplete.unwrap_or_default())
    }

    /// Looks for a witness of at most one update, for a tenth of the time limit and no longer than `longest`.
    pub fn look<Q: Question>(&self, question: &Q, longest: Duration) -> Found<(Witness, Q::Shown)> {
        self.thoroughly(|prover| prover.look_in_scope(question, longest))
    }

    fn look_in_scope<Q: Question>(&self, question: &Q, longest: Duration) -> Found<(Witness, Q::Shown)> {
        let mut deadline = self.options.after_part(10).min(Instant::now() + longest);
        let mut found = Found::Nothing;
        for setting in SETTINGS.into_iter().take_while(|setting| *setting != Setting::AnyState) {
            deadline = self.after_building(setting, deadline);
            match self.ask(question, setting, deadline) {
                Found::Example(example) => return Found::Example(example),
                Found::Undecided(reason) => found = Found::Undecided(reason),
                Found::Nothing => {}
            }
        }
        found
    }

    pub fn is_long(&self) -> bool {
        let stages = [Stage::Preprocess, Stage::Queue, Stage::Postprocess];
        self.policies
            .iter()
            .any(|policy| stages.iter().any(|stage| policy.ir().stage(*stage).len() > SHORT_STAGE))
    }

    /// Builds the formulas of a long policy, and puts a deadline off by the time that took. All questions share them.
    fn after_building(&self, setting: Setting, deadline: Instant) -> Instant {
        let start = Instant::now();
        if self.is_long() && start <= deadline {
            self.scenario(setting);
            return self.options.at_most(deadline + start.elapsed());
        }
        deadline
    }

    /// The submission of anything that a job may have asked for, after any updates. Nothing if time has run out.
    pub fn any_submission(&self) -> Option<Scenario<'p>> {
        let build = |world| Scenario::any_submission(world, self.is_ordinary);
        (Instant::now() <= self.options.after_part(1)).then(|| self.with_capacity(build, |it| &it.world))
    }

    /// Whether a goal is quickly proved impossible.
    pub fn rules_out(&self, scenario: &Scenario<'_>, goal: Bit) -> bool {
        let deadline = self.options.after_part(10).min(Instant::now() + QUICK_SEARCH_TIMEOUT);
        matches!(scenario.solve(goal, &scenario.preferences, deadline), Found::Nothing)
            && scenario.world.logic.incompleteness().is_none()
    }

    /// A submission that meets a goal in the formulas, if one is quickly found. It has not been run.
    pub fn guess<Q: Question>(&self, question: &Q, setting: Setting) -> Option<Witness> {
        let deadline = self.options.after_part(10).min(Instant::now() + QUICK_SEARCH_TIMEOUT);
        let scenario = (Instant::now() <= deadline).then(|| self.scenario(setting))?;
        let Scenario { world, requests, actor, search, .. } = scenario;
        let goal = world.logic.all([question.goal(scenario), world.opens_all_but(&question.closed())]);
        let preferences = [question.preferences(scenario), scenario.preferences.clone()].concat();
        let found = search.borrow_mut().find(goal, &preferences, deadline, |values| {
            values.is_settled.then(|| Draft::new(world, requests, *actor, self.clock, values).witness())
        });
        if let Found::Example(witness) = found { Some(witness) } else { None }
    }

    /// Whether the solver sees a way to something in one setting. It need not be real, so this serves only to explain.
    pub fn seems_possible(&self, setting: Setting, goal: impl Fn(&Scenario<'_>) -> Bit) -> bool {
        let scenario = self.scenario(setting);
        let goal = scenario.world.logic.all([scenario.premise, goal(scenario)]);
        matches!(scenario.solve(goal, &[], self.options.after_part(20)), Found::Example(()))
    }

    pub fn ask<Q: Question>(
        &self,
        question: &Q,
        setting: Setting,
        deadline: Instant,
    ) -> Found<(Witness, Q::Shown)> {
        if Instant::now() > deadline {
            return Found::Undecided(OUT_OF_TIME);
        }
        let scenario = self.scenario(setting);
        let goal = scenario.world.logic.all([
            scenario.premise,
            question.goal(scenario),
            scenario.world.opens_all_but(&question.closed()),
        ]);
        // No one setting may use up the time of the others.
        let deadline = deadline.min(self.options.after_part(3));
        if scenario.before.is_some() {
            return match scenario.solve(goal, &scenario.preferences, deadline) {
                Found::Nothing => Found::Nothing,
                Found::Example(()) if scenario.timed_out => Found::Undecided(OUT_OF_TIME),
                Found::Example(()) => {
                    Found::Undecided("three updates show nothing, but induction could not rule out more")
                }
                Found::Undecided(reason) => Found::Undecided(reason),
            };
        }
        let preferences = [question.preferences(scenario), scenario.preferences.clone()].concat();
        let Scenario { world, requests, actor, search, .. } = scenario;
        search.borrow_mut().find(goal, &preferences, deadline, |values| {
            if question.is_exact() && !values.is_settled {
                return None;
            }
            let draft = Draft::new(world, requests, *actor, self.clock, values);
            let is_sized = self.policies.iter().any(|policy| policy.ir().reads_sizes());
            let variants = draft
                .variants(self.facts())
                .filter(|_| is_sized && values.is_settled && !question.is_exact());
            let mut drafts = std::iter::once(draft.clone()).chain(variants);
            let (draft, (verdicts, shown)) =
                drafts.find_map(|draft| self.shown(question, &draft).map(|shown| (draft, shown)))?;
            let is_alike = |draft: &Draft| {
                self.shown(question, draft).is_some_and(|other| other.0 == verdicts && other.1 == shown)
            };
            let draft = if question.is_exact() { draft } else { draft.shrunk(is_alike) };
            let today = self.options.now - self.options.now % 86_400;
            let draft = draft.moved_to(today).filter(is_alike).unwrap_or(draft);
            Some((draft.witness(), shown))
        })
    }

    pub fn play(&self, witness: &Witness) -> Option<Vec<Played>> {
        self.policies.iter().map(|policy| witness.play(policy, &self.options.facts)).collect()
    }

    /// The last call's verdicts, and what a draft shows. All calls before the last must be accepted.
    fn shown<Q: Question>(&self, question: &Q, draft: &Draft) -> Option<(Vec<bool>, Q::Shown)> {
        let witness = draft.witness();
        let plays = self.play(&witness)?;
        let mut verdicts = Vec::new();
        for played in &plays {
            let (last, earlier) =
                played.steps.split_last().filter(|_| played.steps.len() > witness.updates.len())?;
            let has_admin =
                played.steps.iter().flat_map(|step| &step.calls).any(|call| call.input.actor_is_admin);
            if earlier.iter().any(|step| step.is_refused()) || (self.is_ordinary && has_admin) {
                return None;
            }
            verdicts.push(last.is_refused());
        }
        Some((verdicts, question.shown(&plays)?))
    }

    pub fn scenario(&self, setting: Setting) -> &Scenario<'p> {
        let place = SETTINGS.iter().position(|other| *other == setting).unwrap_or_default();
        self.scenarios[place].get_or_init(|| {
            let after = |world, updates| Scenario::after_updates(world, updates, self.is_ordinary);
            let induction = |hypotheses: &[_]| {
                self.with_capacity(
                    |world| Induction::new(world, hypotheses, self.is_ordinary),
                    |induction| &induction.scenario.world,
                )
            };
            match setting {
                Setting::Everyday(updates) => after(self.world([1, 1]).without_rare_options(), updates),
                Setting::Plain(updates) => after(self.world([1, 1]), updates),
                Setting::Lists(0) => Scenario {
                    is_for_proof: true,
                    ..self.with_capacity(|world| after(world, 0), |scenario| &scenario.world)
                },
                Setting::Lists(updates) => after(self.world([2, 2]), updates),
                Setting::AnyState => induction(&[]).scenario,
                Setting::AnyHistory => any_history(self.ir(), induction, || self.options.after_part(10)),
            }
        })
    }

    fn world(&self, capacity: [usize; 2]) -> World<'p> {
        World::new(&self.survey, &self.scope, capacity)
    }

    /// Builds something with lists that are long enough for a proof. That length is known only after a first build.
    fn with_capacity<T>(&self, build: impl Fn(World<'p>) -> T, world: impl Fn(&T) -> &World<'p>) -> T {
        let trial = build(self.world([2, 2]));
        match world(&trial).capacity_needed() {
            needed if needed.iter().all(|capacity| *capacity <= 2) => trial,
            needed if needed.iter().all(|capacity| *capacity <= MAX_LIST_CAPACITY) => {
                build(self.world(needed))
            }
            _ => {
                world(&trial)
                    .logic
                    .mark_incomplete("too many rules tell the names in a list of partitions or QOS apart");
                trial
            }
        }
    }
}
