//! What holds of a job after any number of updates.
//!
//! The hypotheses all say that the job is as a fresh submission of what was asked would leave it. Those that a
//! submission establishes, and that an update keeps given all the others, hold for ever.

use std::collections::BTreeSet;
use std::time::Instant;

use jobweir_policy::ir::{FILLED, Ir, Stage};
use jobweir_policy::{Field, Storage};

use crate::logic::{Bit, Found, OUT_OF_TIME, Term};
use crate::model::{Ending, Job, Origin, State, SymbolicCall, World};
use crate::properties::keeps_its_value;
use crate::scenario::Scenario;

#[derive(Clone, Copy, PartialEq)]
pub enum Hypothesis {
    /// A fresh submission would be accepted.
    Accepted,
    /// Under a policy with scripts, the rules accept the job as it is.
    WithinRules,
    /// A fresh submission would get the job's queue.
    Queue,
    /// The job has a note from its submission, unless a fresh submission would be exempt.
    Note,
    /// A fresh submission would get this field's value.
    Value(Field),
    /// Likewise, if it would get one at all.
    ValueIfAny(Field),
}

/// An update to a job of which some hypotheses hold.
pub struct Induction<'i> {
    pub scenario: Scenario<'i>,
    /// For each hypothesis, whether a submission or the update breaks it.
    failures: Vec<Bit>,
}

/// The scenario of an update after any number of others. `build` makes an [`Induction`] in a large enough world.
pub fn any_history<'i>(
    ir: &Ir,
    build: impl Fn(&[Hypothesis]) -> Induction<'i>,
    deadline: impl Fn() -> Instant,
) -> Scenario<'i> {
    let (mut hypotheses, mut timed_out) = (hypotheses(ir), false);
    loop {
        let Induction { scenario, failures } = build(&hypotheses);
        let mut is_impossible = |failure: &Bit| {
            let found = scenario.solve(*failure, &scenario.preferences, deadline());
            timed_out |= matches!(found, Found::Undecided(OUT_OF_TIME));
            matches!(found, Found::Nothing)
        };
        let kept: Vec<_> = hypotheses
            .iter()
            .zip(&failures)
            .filter(|(_, failure)| is_impossible(failure))
            .map(|(hypothesis, _)| *hypothesis)
            .collect();
        if kept == hypotheses {
            return Scenario { timed_out, ..scenario };
        }
        hypotheses = kept;
    }
}

impl<'i> Induction<'i> {
    pub fn new(world: World<'i>, hypotheses: &[Hypothesis], is_ordinary: bool) -> Self {
        let before = any_state(&world, hypotheses);
        let premise =
            world.logic.all(hypotheses.iter().map(|hypothesis| holds(&world, *hypothesis, &before)));
        let mut scenario =
            Scenario { premise, is_for_proof: true, ..Scenario::new(world, is_ordinary).update_in(before) };
        let submitted = scenario.world.request(Origin::Submission);
        scenario.preferences.extend(scenario.world.prefer_few_options(&submitted));
        let (world, logic, update) = (&scenario.world, &scenario.world.logic, &scenario.calls[0]);
        let breaks = |call: &SymbolicCall, hypothesis| {
            world.ends_with(call, |ending| !holds(world, hypothesis, &ending.after))
        };
        let failures = hypotheses
            .iter()
            .map(|hypothesis| {
                logic.any([
                    breaks(&world.submit(0, &submitted.job), *hypothesis),
                    logic.all([premise, breaks(update, *hypothesis)]),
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
        Self { scenario, failures }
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

fn hypotheses(ir: &Ir) -> Vec<Hypothesis> {
    let loosely = written(ir).into_iter().filter(|field| keeps_its_value(*field)).map(Hypothesis::ValueIfAny);
    // What a script writes at an update has nothing to do with a fresh submission.
    if !ir.scripts.is_empty() {
        return vec![Hypothesis::WithinRules, Hypothesis::Note];
    }
    [Hypothesis::Accepted, Hypothesis::Queue, Hypothesis::Note]
        .into_iter()
        .chain(written(ir).into_iter().map(Hypothesis::Value))
        .chain(loosely)
        .collect()
}

/// Any state of which the hypotheses hold. It is built of the fresh submission's own terms, so that the solver need
/// not find out that they are equal.
fn any_state(world: &World<'_>, hypotheses: &[Hypothesis]) -> State {
    let logic = &world.logic;
    let is_assumed = |hypothesis| Bit::from(hypotheses.contains(&hypothesis));
    let anything = |field| logic.only_if(logic.free(), world.any_value(field, Origin::History));
    let asked = world.request(Origin::History).job;
    let fresh = || world.submit(0, &asked);
    let afresh = |part: &dyn Fn(&Ending) -> Term| {
        if hypotheses.is_empty() { Term::None } else { world.ended(&fresh(), part) }
    };
    let mut held = asked.clone().with_variables(world.each_variable(|_| anything(Field::Comment)));
    for field in written(world.irs[0]).into_iter().filter(|field| world.matters(*field)) {
        let value = afresh(&|ending| ending.job[field]);
        let is_fresh = logic.any([
            is_assumed(Hypothesis::Value(field)),
            logic.all([is_assumed(Hypothesis::ValueIfAny(field)), logic.is_set(value)]),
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
        queue: logic.choose(is_assumed(Hypothesis::Queue), afresh(&|ending| ending.queue), any_queue),
        has_note: logic.any([has_seen, logic.free()]),
        has_seen,
        is_within_rules: is_assumed(Hypothesis::WithinRules),
        asked,
        held,
        record,
    }
}

fn holds(world: &World<'_>, hypothesis: Hypothesis, state: &State) -> Bit {
    let (logic, fresh) = (&world.logic, world.submit(0, &state.asked));
    let value = |field| -> Term { world.ended(&fresh, |ending| ending.job[field]) };
    match hypothesis {
        Hypothesis::Accepted => world.is_accepted(&fresh),
        Hypothesis::WithinRules => state.is_within_rules,
        Hypothesis::Queue => logic.alike(state.queue, world.ended(&fresh, |ending| ending.queue)),
        Hypothesis::Note => logic.any([state.has_seen, fresh.run.is_exempt]),
        Hypothesis::Value(field) => !world.differ(field, state.held[field], value(field)),
        Hypothesis::ValueIfAny(field) => {
            logic.implies(logic.is_set(value(field)), logic.equal(state.held[field], value(field)))
        }
    }
}
