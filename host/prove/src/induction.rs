//! What holds of a job after any number of updates.
//!
//! The guesses all say that the job is as a fresh submission of what was asked would leave it. Those that a
//! submission establishes, and that an update keeps given all the others, hold for ever.

use std::collections::BTreeSet;
use std::time::Instant;

use jobweir_policy::ir::{FILLED, Ir, Stage};
use jobweir_policy::{Field, Storage};

use crate::logic::{Bit, Found, OUT_OF_TIME, Term};
use crate::model::{Call, Ending, Job, Origin, State, World};
use crate::properties::keeps_its_value;
use crate::scene::Scene;

#[derive(Clone, Copy, PartialEq)]
pub enum Guess {
    /// A fresh submission would be accepted.
    Accepted,
    /// It would get the job's queue.
    Queue,
    /// The job has a note from its submission, unless a fresh submission would be exempt.
    Note,
    /// A fresh submission would get this field's value.
    Value(Field),
    /// Likewise, if it would get one at all.
    ValueIfAny(Field),
}

/// An update to a job of which some guesses hold.
pub struct Induction<'i> {
    pub scene: Scene<'i>,
    /// For each guess, whether a submission or the update breaks it.
    failures: Vec<Bit>,
}

/// The scene of an update after any number of others. `build` makes an [`Induction`] in a world that is large enough.
pub fn any_history<'i>(
    ir: &Ir,
    build: impl Fn(&[Guess]) -> Induction<'i>,
    deadline: impl Fn() -> Instant,
) -> Scene<'i> {
    let (mut guesses, mut was_rushed) = (guesses(ir), false);
    loop {
        let Induction { scene, failures } = build(&guesses);
        let mut is_impossible = |failure: &Bit| {
            let found = scene
                .search
                .borrow_mut()
                .find(*failure, &scene.wishes, deadline(), |values| values.is_settled.then_some(()));
            was_rushed |= matches!(found, Found::Undecided(OUT_OF_TIME));
            matches!(found, Found::Nothing)
        };
        let kept: Vec<_> = guesses
            .iter()
            .zip(&failures)
            .filter(|(_, failure)| is_impossible(failure))
            .map(|(guess, _)| *guess)
            .collect();
        if kept == guesses {
            return Scene { was_rushed, ..scene };
        }
        guesses = kept;
    }
}

impl<'i> Induction<'i> {
    pub fn new(world: World<'i>, guesses: &[Guess], is_ordinary: bool) -> Self {
        let before = any_state(&world, guesses);
        let premise = world.logic.all(guesses.iter().map(|guess| holds(&world, *guess, &before)));
        let mut scene =
            Scene { premise, is_for_proof: true, ..Scene::new(world, is_ordinary).update_in(before) };
        let submitted = scene.world.request(Origin::Submission);
        scene.wishes.extend(scene.world.wish_for_few(&submitted));
        let (world, logic, update) = (&scene.world, &scene.world.logic, &scene.calls[0]);
        let breaks = |call: &Call, guess| {
            logic.any(
                call.endings
                    .iter()
                    .map(|ending| logic.all([ending.when, !holds(world, guess, &ending.after)])),
            )
        };
        let failures = guesses
            .iter()
            .map(|guess| {
                logic.any([
                    breaks(&world.submit(0, &submitted.job), *guess),
                    logic.all([premise, breaks(update, *guess)]),
                ])
            })
            .collect();
        // The properties compare an update with these, so their lists need room too.
        for asked in update
            .endings
            .iter()
            .map(|ending| &ending.asked)
            .chain([&update.asked])
            .filter(|_| world.irs.len() == 1)
        {
            world.submit(0, asked);
        }
        Self { scene, failures }
    }
}

/// The fields that may be otherwise than was asked.
fn written(ir: &Ir) -> Vec<Field> {
    // An update can move the high end of a range of nodes without any rule.
    let fields: BTreeSet<_> = ir.written().chain([Field::NodesUpTo]).collect();
    let is_written = |field: &Field| {
        fields.contains(field) || field.row().alternatives.iter().any(|other| fields.contains(other))
    };
    Field::stored().filter(is_written).collect()
}

fn guesses(ir: &Ir) -> Vec<Guess> {
    let loosely = written(ir).into_iter().filter(|field| keeps_its_value(*field)).map(Guess::ValueIfAny);
    [Guess::Accepted, Guess::Queue, Guess::Note]
        .into_iter()
        .chain(written(ir).into_iter().map(Guess::Value))
        .chain(loosely)
        .collect()
}

/// Any state of which the guesses hold. It is built of the fresh submission's own terms, so that the solver need
/// not find out that they are equal.
fn any_state(world: &World<'_>, guesses: &[Guess]) -> State {
    let logic = &world.logic;
    let is_assumed = |guess| Bit::from(guesses.contains(&guess));
    let anything = |field| logic.only_if(logic.free(), world.any_value(field, Origin::History));
    let asked = world.request(Origin::History).job;
    let fresh = || world.submit(0, &asked);
    let afresh = |part: &dyn Fn(&Ending) -> Term| {
        if guesses.is_empty() { Term::None } else { world.ended(&fresh(), part) }
    };
    let mut held = asked.clone();
    for field in written(world.irs[0]).into_iter().filter(|field| world.matters(*field)) {
        let value = afresh(&|ending| ending.job[field]);
        let is_fresh = logic.any([
            is_assumed(Guess::Value(field)),
            logic.all([is_assumed(Guess::ValueIfAny(field)), logic.is_set(value)]),
        ]);
        held[field] = logic.choose(is_fresh, value, anything(field));
    }
    let is_filled = |field: Field| field.row().storage == Storage::Defaulted && world.matters(field);
    let default = |field| match FILLED.iter().find(|(own, filled)| *own == field && world.matters(*filled)) {
        Some((_, filled)) => logic.or_else(asked[*filled], anything(*filled)),
        None => anything(field),
    };
    let record =
        Job::new(
            |field| if is_filled(field) { logic.or_else(held[field], default(field)) } else { held[field] },
        );
    let any_queue = logic.only_if(logic.free(), world.person("queue"));
    // Only an exempt submission leaves no note.
    let has_seen = if world.irs[0].stage(Stage::Exempt).is_empty() { Bit::TRUE } else { logic.free() };
    State {
        queue: logic.choose(is_assumed(Guess::Queue), afresh(&|ending| ending.queue), any_queue),
        has_note: logic.any([has_seen, logic.free()]),
        has_seen,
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
        Guess::Note => logic.any([state.has_seen, fresh.run.is_exempt]),
        Guess::Value(field) => !world.differ(field, state.held[field], value(field)),
        Guess::ValueIfAny(field) => {
            logic.implies(logic.is_set(value(field)), logic.equal(state.held[field], value(field)))
        }
    }
}
