//! A scene: all the ways in which a job can come to its next call, as formulas, with a solver for them.

use std::cell::RefCell;
use std::rc::Rc;

use jobweir_policy::Field;

use crate::logic::{Bit, Search, Term};
use crate::model::{Call, Origin, Request, State, World};

pub struct Scene<'s> {
    pub world: World<'s>,
    /// That the calls before the last were accepted, or what is known of them.
    pub premise: Bit,
    /// The last call, under each policy.
    pub calls: Vec<Rc<Call>>,
    pub is_update: bool,
    /// Whether it is one of the two scenes that together cover all jobs.
    pub is_for_proof: bool,
    /// Whether the premise lacks something only because its proof took too long.
    pub was_rushed: bool,
    /// The submission and each update. A scene after any number of calls has none, and gives no witnesses.
    pub requests: Vec<Request>,
    /// For such a scene, the state that those calls left.
    pub before: Option<State>,
    /// Who makes the updates.
    pub actor: Term,
    pub wishes: Vec<Bit>,
    pub search: RefCell<Search>,
}

impl<'s> Scene<'s> {
    /// A submission and so many updates. With `is_ordinary`, no administrator takes part.
    pub fn after_updates(world: World<'s>, updates: usize, is_ordinary: bool) -> Self {
        let mut scene = Self::new(world, is_ordinary);
        let (world, logic) = (&scene.world, &scene.world.logic);
        scene.requests.push(world.request(Origin::Submission));
        scene.calls = (0..world.irs.len())
            .map(|policy| world.submit_to_slurm(policy, &scene.requests[0].job))
            .collect();
        for _ in 0..updates {
            let request = world.request(Origin::Update);
            scene.premise = logic.all(
                scene
                    .calls
                    .iter()
                    .map(|call| world.is_accepted(call))
                    .chain([scene.premise, !scene.calls_differ()]),
            );
            let update = |(policy, call): (usize, &Rc<Call>)| {
                Rc::new(world.update(policy, &world.after(call), &request, scene.actor, false))
            };
            scene.calls = scene.calls.iter().enumerate().map(update).collect();
            scene.requests.push(request);
            scene.is_update = true;
        }
        scene.wishes = scene.natural();
        scene
    }

    /// One update to a job in this state.
    pub fn update_in(mut self, state: State) -> Self {
        let request = self.world.request(Origin::Update);
        // Two policies that decide alike may still differ in what they tolerate of a job that is past a rule.
        let tolerates = self.world.irs.len() == 1;
        let update = |policy| Rc::new(self.world.update(policy, &state, &request, self.actor, tolerates));
        self.calls = (0..self.world.irs.len()).map(update).collect();
        // Simple jobs spare the solver arithmetic when it is only to find that there is some job.
        self.wishes = [
            self.world.wish_for_few(&request),
            self.world.wish_for_few(&self.world.as_request(&state.asked)),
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
            was_rushed: false,
            before: None,
            requests: Vec::new(),
            actor,
            wishes: Vec::new(),
            search,
        }
    }

    fn natural(&self) -> Vec<Bit> {
        let (world, logic) = (&self.world, &self.world.logic);
        let mut wishes = vec![logic.equal(self.actor, world.user), world.is_ordinary(world.user)];
        wishes.extend(world.plain_grants.borrow().iter().copied());
        wishes.extend(self.requests.iter().rev().flat_map(|request| world.wish_for_short(request)));
        wishes.extend(world.variables.borrow().values().map(|variable| !logic.is_set(*variable)));
        wishes.extend(self.requests.iter().flat_map(|request| world.wish_for_few(request)));
        wishes.extend(self.requests.iter().flat_map(|request| world.wish_for_plain(request)));
        wishes.retain(|wish| *wish != Bit::TRUE);
        wishes
    }

    /// Whether two policies both accept the last call, and yet leave another queue or another value.
    pub fn calls_differ(&self) -> Bit {
        let logic = &self.world.logic;
        let fields = Field::writable();
        logic.any(
            fields
                .map(|field| self.field_differs(field))
                .chain([self.in_both(|old, new| !logic.alike(old.queue, new.queue))]),
        )
    }

    pub fn field_differs(&self, field: Field) -> Bit {
        self.in_both(|old, new| self.world.differ(field, old.job[field], new.job[field]))
    }

    /// Whether two policies both accept the last call, and something holds of how they do.
    pub fn in_both(&self, holds: impl Fn(&crate::model::Ending, &crate::model::Ending) -> Bit) -> Bit {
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
