//! What holds of a job after any number of updates.
//!
//! The guesses all say that the job is as a fresh submission of what was asked would leave it. Those that a
//! submission establishes, and that an update keeps given all the others, hold for ever.

use std::time::Instant;

use jobweir_policy::{Field, Kept};

use crate::logic::{Bit, Found, Term};
use crate::model::{Job, Origin, State, World};
use crate::properties::keeps_its_value;
use crate::scene::Scene;

#[derive(Clone, Copy, PartialEq)]
enum Guess {
    /// A fresh submission would be accepted.
    Accepted,
    /// It would get the job's queue.
    Queue,
    /// The job has a note, unless a fresh submission would be exempt.
    Note,
    /// A fresh submission would get this field's value.
    Value(Field),
    /// Likewise, if it would get one at all.
    ValueIfAny(Field),
    /// One of the site's invariants holds.
    Invariant(usize),
}

/// One guess, as formulas.
struct Claim {
    /// That it is taken to hold before the update.
    is_assumed: Bit,
    fails_at_submission: Bit,
    fails_after_update: Bit,
}

pub struct Induction<'i> {
    /// An update to a job in any state.
    scene: Scene<'i>,
    claims: Vec<Claim>,
}

impl<'i> Induction<'i> {
    pub fn new(world: World<'i>, is_ordinary: bool) -> Self {
        let scene = Scene::new(world, is_ordinary);
        let guesses: Vec<_> =
            guesses(&scene.world).into_iter().map(|guess| (guess, scene.world.logic.free())).collect();
        let before = any_state(&scene.world, &guesses);
        let scene = scene.update_in(&before);
        let (world, logic) = (&scene.world, &scene.world.logic);
        let submission = world.submit(0, &world.request(Origin::Submission).job);
        let claims = guesses.iter().map(|(guess, is_assumed)| {
            if matches!(guess, Guess::Accepted | Guess::Note | Guess::Invariant(_)) {
                logic.assert(logic.implies(*is_assumed, holds(world, *guess, &before)));
            }
            let [fails_at_submission, fails_after_update] = [&submission, &scene.calls[0]].map(|call| {
                logic.any(
                    call.endings
                        .iter()
                        .map(|ending| logic.all([ending.when, !holds(world, *guess, &ending.after)])),
                )
            });
            Claim { is_assumed: *is_assumed, fails_at_submission, fails_after_update }
        });
        let claims = claims.collect();
        // The properties compare an update with these.
        for asked in scene.calls[0].endings.iter().map(|ending| &ending.asked).chain([&scene.calls[0].asked])
        {
            world.submit(0, asked);
        }
        Self { scene, claims }
    }

    pub fn world(&self) -> &World<'i> {
        &self.scene.world
    }

    /// The scene, with the guesses that can be proved as its premise.
    pub fn proved(self, deadline: impl Fn() -> Instant) -> Scene<'i> {
        let Self { mut scene, mut claims } = self;
        let logic = scene.world.logic.clone();
        let is_impossible = |goal| {
            let found = scene
                .search
                .borrow_mut()
                .find(goal, &[], deadline(), |values| values.is_settled.then_some(()));
            matches!(found, Found::Nothing)
        };
        claims.retain(|claim| is_impossible(claim.fails_at_submission));
        loop {
            let (premise, count) = (logic.all(claims.iter().map(|claim| claim.is_assumed)), claims.len());
            claims.retain(|claim| is_impossible(logic.all([premise, claim.fails_after_update])));
            if claims.len() == count {
                scene.premise = premise;
                return scene;
            }
        }
    }
}

fn written(world: &World<'_>) -> Vec<Field> {
    let form = world.forms[0];
    let fields: Vec<_> = form
        .rules
        .iter()
        .flat_map(|rule| &rule.actions)
        .flat_map(|action| form.written_by(&action.effect))
        .collect();
    Field::stored()
        .filter(|field| {
            fields.iter().any(|written| written == field || written.row().alternatives.contains(field))
        })
        .collect()
}

fn guesses(world: &World<'_>) -> Vec<Guess> {
    let loosely = written(world).into_iter().filter(|field| keeps_its_value(*field)).map(Guess::ValueIfAny);
    let values = written(world).into_iter().map(Guess::Value).chain(loosely);
    let invariants = (0..world.forms[0].invariants.len()).map(Guess::Invariant);
    [Guess::Accepted, Guess::Queue, Guess::Note].into_iter().chain(values).chain(invariants).collect()
}

/// Any state at all. Where a guess is assumed, the state is built of the fresh submission's own terms, so that
/// the solver need not find out that they are equal.
fn any_state(world: &World<'_>, guesses: &[(Guess, Bit)]) -> State {
    let logic = &world.logic;
    let is_assumed = |wanted| {
        guesses.iter().find(|(guess, _)| *guess == wanted).map_or(Bit::FALSE, |(_, is_assumed)| *is_assumed)
    };
    let anything = |field| logic.only_if(logic.free(), world.any_value(field, false));
    let asked = world.request(Origin::History).job;
    let fresh = world.submit(0, &asked);
    let mut held = asked.clone();
    for field in written(world) {
        let value = world.ended(&fresh, |ending| ending.job[field]);
        let is_fresh = logic.any([
            is_assumed(Guess::Value(field)),
            logic.all([is_assumed(Guess::ValueIfAny(field)), logic.is_set(value)]),
        ]);
        held[field] = logic.choose(is_fresh, value, anything(field));
    }
    let is_filled = |field: Field| field.row().kept == Kept::Filled && world.matters(field);
    let record =
        Job::new(
            |field| if is_filled(field) { logic.or_else(held[field], anything(field)) } else { held[field] },
        );
    let any_queue = logic.only_if(logic.free(), world.person("queue"));
    State {
        queue: logic.choose(is_assumed(Guess::Queue), world.ended(&fresh, |ending| ending.queue), any_queue),
        // Only an exempt submission leaves no note.
        has_note: if fresh.run.is_exempt == Bit::FALSE { Bit::TRUE } else { logic.free() },
        asked,
        held,
        record,
    }
}

fn holds(world: &World<'_>, guess: Guess, state: &State) -> Bit {
    let (logic, fresh) = (&world.logic, world.submit(0, &state.asked));
    let value = |field| -> Term { world.ended(&fresh, |ending| ending.job[field]) };
    match guess {
        Guess::Accepted => world.is_accepted(&fresh),
        Guess::Queue => logic.alike(state.queue, world.ended(&fresh, |ending| ending.queue)),
        Guess::Note => logic.any([state.has_note, fresh.run.is_exempt]),
        Guess::Value(field) => !world.differ(field, state.held[field], value(field)),
        Guess::ValueIfAny(field) => {
            logic.implies(logic.is_set(value(field)), logic.equal(state.held[field], value(field)))
        }
        Guess::Invariant(index) => {
            !world.test(0, &world.forms[0].invariants[index], &state.asked, &state.held).1
        }
    }
}
