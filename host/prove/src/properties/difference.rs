//! `equivalent`: two policies give every job the same verdict, queue and fields.

use jobweir_policy::{Decision, Event, Field, Text};
use jobweir_scenario::{Call, Played};

use super::{differ, failures, last, queue_title, shown};
use crate::logic::Bit;
use crate::model::Ending;
use crate::prover::{Prover, Question};
use crate::scenario::Scenario;
use crate::{Finding, Property};

/// A kind of difference.
#[derive(Clone, PartialEq, Eq)]
enum Change {
    /// This variable is set otherwise.
    Variable(Text),
    /// This policy alone refuses the job, by the rule of this label or by none.
    Refusal(usize, Option<Text>),
    /// The old queue and the new.
    Queue(Option<Text>, Option<Text>),
    /// In this queue, this field gets another value.
    Value(Option<Text>, Field),
}

struct Difference {
    known: Vec<Change>,
}

impl Difference {
    /// Whether one policy alone refuses the job, in a way that is not known yet.
    fn refusal(&self, scenario: &Scenario<'_>, side: usize) -> Bit {
        let (world, logic, call) = (&scenario.world, &scenario.world.logic, &scenario.calls[side]);
        let by = |label: Option<&Text>| {
            let rules = world.irs[side]
                .rules
                .iter()
                .zip(&call.run.trials)
                .filter(|(rule, _)| label.is_none_or(|label| rule.label == *label));
            logic.any(rules.map(|(_, trial)| trial.refuses))
        };
        let is_known = logic.any(self.known.iter().map(|change| match change {
            Change::Refusal(known, Some(label)) if *known == side => by(Some(label)),
            Change::Refusal(known, None) if *known == side => !by(None),
            _ => Bit::FALSE,
        }));
        // What one policy refuses on Slurm's behalf and the other leaves to Slurm comes to nothing either way.
        let other = &scenario.calls[1 - side];
        let is_left = |field| !other.alters.get(field).copied().unwrap_or(Bit::FALSE);
        let is_futile =
            logic.any(call.futile.iter().map(|(field, is_futile)| logic.all([*is_futile, is_left(field)])));
        logic.all([!world.is_accepted(call), world.is_accepted(other), !is_known, !is_futile])
    }

    fn change(&self, scenario: &Scenario<'_>, old: &Ending, new: &Ending) -> Bit {
        let (world, logic) = (&scenario.world, &scenario.world.logic);
        let is_in =
            |ending: &Ending, queue: &Option<Text>| logic.alike(ending.queue, logic.optional(queue.clone()));
        let is_known = |field: Option<Field>| {
            logic.any(self.known.iter().map(|change| match change {
                Change::Queue(was, is) if field.is_none() => logic.all([is_in(old, was), is_in(new, is)]),
                Change::Value(queue, known) if field == Some(*known) => is_in(old, queue),
                _ => Bit::FALSE,
            }))
        };
        let values = Field::writable().map(|field| {
            logic.all([world.differ(field, old.job[field], new.job[field]), !is_known(Some(field))])
        });
        let names = old.job.variables.keys().chain(new.job.variables.keys());
        let variables = names
            .filter(|name| !self.known.contains(&Change::Variable((*name).clone())))
            .map(|name| !logic.alike(old.job.variable(name), new.job.variable(name)));
        let outcome = logic.either(
            logic.alike(old.queue, new.queue),
            logic.any(values.chain(variables)),
            !is_known(None),
        );
        // The induction takes both policies from one state, so they must also leave one.
        let remembered =
            Field::stored().map(|field| world.differ(field, old.after.asked[field], new.after.asked[field]));
        let state = remembered.chain([
            !logic.agree(old.after.has_note, new.after.has_note),
            !logic.agree(old.after.has_seen, new.after.has_seen),
            !logic.alike(old.after.queue, new.after.queue),
        ]);
        if scenario.is_for_proof && self.known.is_empty() {
            logic.any(state.chain([outcome]))
        } else {
            outcome
        }
    }
}

impl Question for Difference {
    type Shown = Change;

    fn goal(&self, scenario: &Scenario<'_>) -> Bit {
        scenario.world.logic.any([
            self.refusal(scenario, 0),
            self.refusal(scenario, 1),
            scenario.in_both(|old, new| self.change(scenario, old, new)),
        ])
    }

    fn shown(&self, plays: &[Played]) -> Option<Change> {
        let mut steps = plays[0]
            .steps
            .iter()
            .zip(&plays[1].steps)
            .map(|(old, new)| changes(&old.calls[0].decision, &new.calls[0].decision));
        let (old, new) = (last(&plays[0])?, last(&plays[1])?);
        let at_last = steps.next_back().filter(|_| !is_futile(old, new) && !is_futile(new, old))?;
        at_last
            .into_iter()
            .find(|change| !self.known.contains(change))
            .filter(|_| steps.all(|earlier| earlier.is_empty()))
    }
}

/// Whether `call` is refused only for a change that the user named, and that `other` leaves to Slurm.
fn is_futile(call: &Call, other: &Call) -> bool {
    call.trace.events().iter().any(|event| {
        matches!(event, Event::Denied { field } if call.input.request.get(*field).is_some()
            && other.decision.writes.iter().all(|write| write.field != *field))
    })
}

fn changes(old: &Decision, new: &Decision) -> Vec<Change> {
    match (&old.refusal, &new.refusal) {
        (Some(_), Some(_)) => Vec::new(),
        (Some(refusal), None) => vec![Change::Refusal(0, refusal.by.clone())],
        (None, Some(refusal)) => vec![Change::Refusal(1, refusal.by.clone())],
        _ if old.queue != new.queue => vec![Change::Queue(old.queue.clone(), new.queue.clone())],
        _ => {
            let fields =
                Field::writable().filter(|field| differ(*field, old.job.get(*field), new.job.get(*field)));
            let names = old.variables.keys().chain(new.variables.keys());
            let variables = names.filter(|name| old.variables.get(*name) != new.variables.get(*name));
            let fields = fields.map(|field| Change::Value(old.queue.clone(), field));
            fields.chain(variables.take(1).cloned().map(Change::Variable)).collect()
        }
    }
}

pub fn differences(prover: &Prover<'_>) -> Vec<Finding> {
    failures(
        prover,
        Property::Equivalent,
        |known| Difference { known },
        |change, witness| {
            let plays = prover.play(&witness).unwrap_or_default();
            let decisions: Vec<_> = plays.iter().filter_map(last).map(|call| &call.decision).collect();
            let detail =
                if let [old, new] = decisions[..] { describe(change, old, new) } else { String::new() };
            let subject = match change {
                Change::Refusal(_, subject) | Change::Queue(subject, _) | Change::Value(subject, _) => {
                    subject
                }
                Change::Variable(_) => &None,
            };
            Finding {
                subject: subject.as_ref().map(ToString::to_string),
                ..Finding::refuted(Property::Equivalent, detail, witness)
            }
        },
    )
}

fn describe(change: &Change, old: &Decision, new: &Decision) -> String {
    let verdict = |decision: &Decision| match (&decision.refusal, &decision.queue) {
        (Some(refusal), _) => match &refusal.by {
            Some(label) => format!("refused by `{label}`"),
            None => format!("refused ({})", decision.messages.concat().lines().next().unwrap_or_default()),
        },
        (None, Some(queue)) => format!("accepted in queue `{queue}`"),
        (None, None) => "accepted".to_owned(),
    };
    match change {
        Change::Refusal(..) => format!("was {}, now {}", verdict(old), verdict(new)),
        Change::Variable(name) => {
            let [was, is] =
                [old, new].map(|it| it.variables.get(name).map_or("as given".into(), |it| format!("`{it}`")));
            format!("Env[{name}] was {was}, now {is}")
        }
        Change::Queue(was, is) => {
            format!("was {}, now {}", queue_title(was.as_ref()), queue_title(is.as_ref()))
        }
        Change::Value(queue, field) => {
            let place = queue.as_ref().map(|queue| format!("in queue `{queue}`, ")).unwrap_or_default();
            format!(
                "{place}{} was {}, now {}",
                field.name(),
                shown(*field, old.job.get(*field)),
                shown(*field, new.job.get(*field))
            )
        }
    }
}
