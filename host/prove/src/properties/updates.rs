//! `update-safe` and `update-consistent`: an update, against a fresh submission of what is then asked for.

use jobweir_policy::ir::Stage;
use jobweir_policy::{Decision, Event, Field, Kind, Policy, Text, Trait, decide};
use jobweir_scenario::Played;

use super::{as_now_asked, differ, failures, last, queue_title, shown};
use crate::logic::Bit;
use crate::model::Ending;
use crate::prover::{Prover, Question};
use crate::scenario::Scenario;
use crate::{Finding, Property, Witness};

/// How an update can end otherwise than a fresh submission.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Flaw {
    /// It is accepted, and the submission refused.
    Admitted,
    /// It is refused, and the submission accepted.
    Refused,
    Queue,
    /// The queue is the same, but a field is not.
    Value,
}

struct Inconsistency<'i> {
    policy: &'i Policy,
    sought: &'i [Flaw],
    /// Flaws already found, each with the queue that the job was in.
    known: Vec<(Option<Text>, Flaw)>,
}

/// Whether Slurm keeps a field's recorded value when the policy no longer sets it.
pub fn keeps_its_value(field: Field) -> bool {
    field.kind().is_number()
        || field == Field::Hold
        || (field.kind() == Kind::Flag && !field.is(Trait::Switch))
}

/// The fields that should end alike. Page sorting lives in the job's environment, which no update can reach.
fn compared() -> impl Iterator<Item = Field> {
    Field::writable().filter(|field| *field != Field::SortPages)
}

impl Inconsistency<'_> {
    fn has(&self, scenario: &Scenario<'_>, flaw: Flaw) -> Bit {
        let (world, logic, call) = (&scenario.world, &scenario.world.logic, &scenario.calls[0]);
        if flaw == Flaw::Refused {
            return logic.all([
                !world.is_accepted(call),
                !call.is_denied,
                world.is_accepted(&world.submit(0, &call.asked)),
            ]);
        }
        let in_ending = |ending: &Ending| {
            let fresh = world.submit(0, &ending.asked);
            let against = |fresh: &Ending| {
                let is_same_queue = logic.alike(ending.queue, fresh.queue);
                let differs = |field| {
                    let counts =
                        if keeps_its_value(field) { logic.is_set(fresh.job[field]) } else { Bit::TRUE };
                    logic.all([counts, world.differ(field, ending.job[field], fresh.job[field])])
                };
                if flaw == Flaw::Queue {
                    !is_same_queue
                } else {
                    logic.all([is_same_queue, logic.any(compared().map(differs))])
                }
            };
            if flaw == Flaw::Admitted { !world.is_accepted(&fresh) } else { world.ends_with(&fresh, against) }
        };
        world.ends_with(call, in_ending)
    }

    /// The update, and what a fresh submission gets.
    fn compare(&self, played: &Played) -> Option<[Decision; 2]> {
        let update = last(played).filter(|call| call.is_update())?;
        let mut fresh = decide(self.policy, &as_now_asked(played)?);
        let rules = &self.policy.ir().rules;
        if fresh.refusal.is_some() && fresh.acted.last().is_some_and(|rule| rules[*rule].is_precheck) {
            // Slurm holds the updated job to that limit itself, so only the site's own rules are compared.
            let mut input = as_now_asked(played)?;
            let facts = std::sync::Arc::make_mut(&mut input.cluster);
            facts.enforce.clear();
            facts.qos.values_mut().for_each(|qos| qos.flags.clear());
            fresh = decide(self.policy, &input);
        }
        // The play's own decision leaves out Slurm's defaults, which count as asked for a job without a note.
        Some([decide(self.policy, &update.input), fresh])
    }
}

fn differing_field(update: &Decision, fresh: &Decision) -> Option<Field> {
    // An update cannot write all the bounds that a submission can, so it may keep to the same sizes by other means.
    let is_a_bound = |field: &Field| update.confined.contains(field) || fresh.confined.contains(field);
    compared().filter(|field| !is_a_bound(field)).find(|field| {
        differ(*field, update.job.get(*field), fresh.job.get(*field))
            && (fresh.job.get(*field).is_some() || !keeps_its_value(*field))
    })
}

impl Question for Inconsistency<'_> {
    type Shown = (Option<Text>, Flaw);

    fn goal(&self, scenario: &Scenario<'_>) -> Bit {
        let logic = &scenario.world.logic;
        let is_new = |flaw: Flaw| {
            let queues = self
                .known
                .iter()
                .filter(|(_, known)| *known == flaw)
                .map(|(queue, _)| logic.optional(queue.clone()));
            !logic.any(queues.map(|queue| logic.alike(scenario.calls[0].queue_before, queue)))
        };
        logic.any(
            self.sought
                .iter()
                .filter(|_| scenario.is_update)
                .map(|flaw| logic.all([is_new(*flaw), self.has(scenario, *flaw)])),
        )
    }

    fn easiest(&self) -> Option<Self> {
        (self.sought.len() > 1).then(|| Self {
            sought: &[Flaw::Admitted],
            known: self.known.clone(),
            ..*self
        })
    }

    fn shown(&self, plays: &[Played]) -> Option<Self::Shown> {
        let (call, [update, fresh]) = (last(&plays[0])?, self.compare(&plays[0])?);
        let flaw = match (update.is_accepted(), fresh.is_accepted()) {
            _ if call.trace.events().iter().any(|event| matches!(event, Event::Denied { .. })) => {
                return None;
            }
            (false, false) => return None,
            (true, false) => Flaw::Admitted,
            (false, true) => Flaw::Refused,
            _ if update.queue != fresh.queue => Flaw::Queue,
            _ => differing_field(&update, &fresh).map(|_| Flaw::Value)?,
        };
        let queue = call.input.record.as_ref()?.note.as_ref().and_then(|note| note.queue()).map(Text::from);
        Some((queue, flaw)).filter(|shown| self.sought.contains(&flaw) && !self.known.contains(shown))
    }
}

pub fn update_safe(prover: &Prover<'_>) -> Vec<Finding> {
    flaws(prover, Property::UpdateSafe, &[Flaw::Admitted])
}

pub fn update_consistent(prover: &Prover<'_>) -> Vec<Finding> {
    flaws(prover, Property::UpdateConsistent, &[Flaw::Admitted, Flaw::Refused, Flaw::Queue, Flaw::Value])
}

fn flaws(prover: &Prover<'_>, property: Property, sought: &[Flaw]) -> Vec<Finding> {
    let (policy, ir) = (prover.policies[0], prover.ir());
    let question = |known| Inconsistency { policy, sought, known };
    failures(prover, property, question, |(queue, flaw), witness: Witness| {
        let plays = prover.play(&witness).unwrap_or_default();
        let detail = plays
            .first()
            .and_then(|played| question(Vec::new()).compare(played))
            .map(|[update, fresh]| describe(*flaw, &update, &fresh));
        let queue = ir.rules[ir.stage(Stage::Queue)].iter().find(|rule| Some(&rule.label) == queue.as_ref());
        Finding::refuted(property, detail.unwrap_or_default(), witness).about(queue)
    })
}

fn describe(flaw: Flaw, update: &Decision, fresh: &Decision) -> String {
    let reason = |decision: &Decision| {
        decision.messages.first().and_then(|message| message.lines().next()).unwrap_or_default().to_owned()
    };
    let [here, there] = [update, fresh].map(|decision| queue_title(decision.queue.as_ref()));
    match (flaw, differing_field(update, fresh)) {
        (Flaw::Admitted, _) => {
            format!("the update is accepted, but submitted so the job is refused: {}", reason(fresh))
        }
        (Flaw::Refused, _) => {
            format!("submitted so the job is accepted, but the update is refused: {}", reason(update))
        }
        (Flaw::Value, Some(field)) => {
            let [after, afresh] = [update, fresh].map(|decision| shown(field, decision.job.get(field)));
            format!("after the update {} is {after}, but submitted so it is {afresh}", field.name())
        }
        _ => format!("after the update the job is in {here}, but submitted so it is in {there}"),
    }
}
