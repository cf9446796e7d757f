//! A scenario: all the ways in which a job can come to its next call, as formulas, with a solver for them.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Instant;

use jobweir_policy::{Field, Text};

use crate::logic::{Bit, Found, Search, Term};
use crate::model::{Ending, Origin, Request, State, SymbolicCall, World};

pub struct Scenario<'s> {
    pub world: World<'s>,
    /// That the calls before the last were accepted, or what is known of them.
    pub premise: Bit,
    /// The last call, under each policy.
    pub calls: Vec<Rc<SymbolicCall>>,
    pub is_update: bool,
    /// Whether it is one of the two scenarios that together cover all jobs.
    pub is_for_proof: bool,
    /// Whether the premise lacks something only because its proof took too long.
    pub timed_out: bool,
    /// The submission and each update. A scenario after any number of calls has none, and gives no witnesses.
    pub requests: Vec<Request>,
    /// For such a scenario, the state that those calls left.
    pub before: Option<State>,
    /// Who makes the updates.
    pub actor: Term,
    pub preferences: Vec<Bit>,
    pub search: RefCell<Search>,
}

impl<'s> Scenario<'s> {
    /// A submission and so many updates. With `is_ordinary`, no administrator takes part.
    pub fn after_updates(world: World<'s>, updates: usize, is_ordinary: bool) -> Self {
        let mut scenario = Self::new(world, is_ordinary);
        let (world, logic) = (&scenario.world, &scenario.world.logic);
        scenario.requests.push(world.request(Origin::Submission));
        scenario.calls = (0..world.irs.len())
            .map(|policy| world.submit_to_slurm(policy, &scenario.requests[0].job))
            .collect();
        for _ in 0..updates {
            let request = world.request(Origin::Update);
            scenario.premise = logic.all(
                scenario
                    .calls
                    .iter()
                    .map(|call| world.is_accepted(call))
                    .chain([scenario.premise, !scenario.calls_differ()]),
            );
            let update = |(policy, call): (usize, &Rc<SymbolicCall>)| {
                Rc::new(world.update(policy, &world.after(call), &request, scenario.actor, false))
            };
            scenario.calls = scenario.calls.iter().enumerate().map(update).collect();
            scenario.requests.push(request);
            scenario.is_update = true;
        }
        scenario.preferences = scenario.natural();
        scenario
    }

    /// A submission of anything that earlier calls may have asked for.
    pub fn any_submission(world: World<'s>, is_ordinary: bool) -> Self {
        let request = world.request(Origin::History);
        let (calls, preferences) = (vec![world.submit(0, &request.job)], world.prefer_few_options(&request));
        Self { calls, preferences, ..Self::new(world, is_ordinary) }
    }

    /// One update to a job in this state.
    pub fn update_in(mut self, state: State) -> Self {
        let request = self.world.request(Origin::Update);
        // Two policies that decide alike may still differ in what they tolerate of a job that is past a rule.
        let tolerates = self.world.irs.len() == 1;
        let update = |policy| Rc::new(self.world.update(policy, &state, &request, self.actor, tolerates));
        self.calls = (0..self.world.irs.len()).map(update).collect();
        // Simple jobs spare the solver arithmetic when it is only to find that there is some job.
        self.preferences = [
            self.world.prefer_few_options(&request),
            self.world.prefer_few_options(&self.world.as_request(&state.asked)),
        ]
        .concat();
        (self.is_update, self.before) = (true, Some(state));
        self
    }

    pub fn new(world: World<'s>, is_ordinary: bool) -> Self {
        let logic = world.logic.clone();
        let actor = logic.choose(logic.free(), world.person("bob"), world.user);
        if is_ordinary {
            logic.assert(!logic.any([world.is_admin(world.user), world.is_admin(actor)]));
        }
        let search = RefCell::new(Search::new(logic));
        Self {
            world,
            premise: Bit::TRUE,
            calls: Vec::new(),
            is_update: false,
            is_for_proof: false,
            timed_out: false,
            before: None,
            requests: Vec::new(),
            actor,
            preferences: Vec::new(),
            search,
        }
    }

    fn natural(&self) -> Vec<Bit> {
        let (world, logic) = (&self.world, &self.world.logic);
        let mut preferences = vec![logic.equal(self.actor, world.user), world.is_ordinary(world.user)];
        preferences.extend(world.plain_grants.borrow().iter().copied());
        preferences.extend(self.requests.iter().rev().flat_map(|request| world.prefer_short(request)));
        preferences.extend(world.variables.borrow().values().map(|variable| !logic.is_set(*variable)));
        preferences.extend(self.requests.iter().flat_map(|request| world.prefer_few_options(request)));
        preferences.extend(logic.smallness(&Vec::from_iter(world.counts.borrow().iter().map(|it| it.2))));
        preferences.extend(self.requests.iter().flat_map(|request| world.prefer_plain(request)));
        preferences.retain(|preference| *preference != Bit::TRUE);
        preferences
    }

    /// Whether two policies both accept the last call, and yet leave another queue or another value.
    pub fn calls_differ(&self) -> Bit {
        let logic = &self.world.logic;
        let differs =
            |field| self.in_both(|old, new| self.world.differ(field, old.job[field], new.job[field]));
        let queue_differs = self.in_both(|old, new| !logic.alike(old.queue, new.queue));
        let variables_differ = self.in_both(|old, new| {
            let differs = |name: &Text| !logic.alike(old.job.variable(name), new.job.variable(name));
            logic.any(old.job.variables.keys().chain(new.job.variables.keys()).map(differs))
        });
        logic.any(Field::writable().map(differs).chain([queue_differs, variables_differ]))
    }

    /// Looks for a solution that no lemma rules out, without making a witness of it.
    pub fn solve(&self, goal: Bit, preferences: &[Bit], deadline: Instant) -> Found<()> {
        self.search.borrow_mut().find(goal, preferences, deadline, |values| values.is_settled.then_some(()))
    }

    /// Whether two policies both accept the last call, and something holds of how they do.
    pub fn in_both(&self, holds: impl Fn(&Ending, &Ending) -> Bit) -> Bit {
        let (logic, [old, new]) = (&self.world.logic, &self.calls[..]) else { return Bit::FALSE };
        let pairs = old
            .endings
            .iter()
            .flat_map(|old| new.endings.iter().map(move |new| (old, new, logic.all([old.when, new.when]))));
        logic.any(
            pairs
                .filter(|(.., both)| *both != Bit::FALSE)
                .map(|(old, new, both)| logic.all([both, holds(old, new)])),
        )
    }
}
