//! The properties, each as a question to the prover: a formula, and the same thing asked of real decisions.

mod declared;
mod difference;
mod excerpt;
mod invariant;
mod overlap;
mod reach;
mod suite;
mod ties;
mod updates;

use std::time::Duration;

use jobweir_policy::ir::Rule;
use jobweir_policy::{Field, Input, Value};
use jobweir_scenario::{Call, Played};

pub use self::declared::qos_declared;
pub use self::difference::differences;
pub use self::invariant::invariants;
pub use self::reach::{own_rules, reachable};
pub use self::suite::suite;
pub use self::ties::unambiguous;
pub use self::updates::{keeps_its_value, update_consistent, update_safe};
use crate::logic::Found;
use crate::prover::{Prover, Question};
use crate::{Finding, Outcome, Property, Witness};

/// The most kinds of failure that are listed for one property.
const MAX_KINDS: usize = 40;

const SHORT_TIMEOUT: Duration = Duration::from_secs(3);
const NO_TIMEOUT: Duration = Duration::from_secs(24 * 60 * 60);

impl Finding {
    fn new(property: Property, outcome: Outcome, detail: Option<String>) -> Self {
        Self {
            property,
            subject: None,
            outcome,
            detail,
            witness: None,
            waived: None,
            opened_by: Vec::new(),
            rests_on_facts: false,
            span: None,
        }
    }

    fn proved(property: Property) -> Self {
        Self::new(property, Outcome::Proved, None)
    }

    fn unknown(property: Property, reason: &str) -> Self {
        Self::new(property, Outcome::Unknown, Some(reason.to_owned()))
    }

    fn about(self, rule: Option<&Rule>) -> Self {
        Self { subject: rule.map(|rule| rule.label.to_string()), span: rule.map(|rule| rule.span), ..self }
    }

    pub(crate) fn refuted(property: Property, detail: String, witness: Witness) -> Self {
        Self { witness: Some(witness), ..Self::new(property, Outcome::Refuted, Some(detail)) }
    }
}

/// A property that can fail in several ways. `question` asks for one that is not among those found so far.
fn failures<Q: Question>(
    prover: &Prover<'_>,
    property: Property,
    question: impl Fn(Vec<Q::Shown>) -> Q,
    describe: impl Fn(&Q::Shown, Witness) -> Finding,
) -> Vec<Finding>
where
    Q::Shown: Clone,
{
    let (mut kinds, mut findings) = (Vec::new(), Vec::new());
    // Only a list of differences is meant to be whole. For the others one flaw settles the outcome.
    let longest = if property == Property::Equivalent { NO_TIMEOUT } else { SHORT_TIMEOUT };
    let first = question(Vec::new());
    let mut found =
        match first.easiest().filter(|_| !prover.is_long()).map(|part| prover.look(&part, SHORT_TIMEOUT)) {
            Some(example @ Found::Example(_)) => example,
            _ => prover.settle(&first),
        };
    loop {
        match found {
            Found::Example((witness, kind)) if kinds.len() < MAX_KINDS => {
                findings.push(describe(&kind, witness));
                kinds.push(kind);
                found = prover.look(&question(kinds.clone()), longest);
                continue;
            }
            Found::Example(_) => {
                let detail = format!("there are more kinds than these {MAX_KINDS}");
                findings.push(Finding::new(property, Outcome::Refuted, Some(detail)));
            }
            Found::Nothing if findings.is_empty() => findings.push(Finding::proved(property)),
            Found::Undecided(reason) if findings.is_empty() || property == Property::Equivalent => {
                findings.push(Finding::unknown(property, reason));
            }
            _ => {}
        }
        return findings;
    }
}

/// The last call of a play. A witness has one component.
fn last(played: &Played) -> Option<&Call> {
    played.steps.last()?.calls.first()
}

/// The submission of what has been asked for by the end of a play.
fn as_now_asked(played: &Played) -> Option<Input> {
    let mut input = played.steps.first()?.calls.last()?.input.clone();
    let calls = played.steps.iter().filter_map(|step| step.calls.last());
    input.environment.extend(calls.flat_map(|call| call.decision.variables.clone()));
    let script = input.request.get(Field::Script).cloned();
    input.request = last(played)?.trace.asked().clone();
    input.request.put(Field::Script, script);
    Some(input)
}

/// The same as [`World::differ`](crate::model::World::differ).
pub(crate) fn differ(field: Field, a: Option<&Value>, b: Option<&Value>) -> bool {
    let order = |list: Option<&Value>| {
        let names = list.and_then(Value::as_text).map(|list| list.split(',').map(String::from));
        Vec::from_iter(names.into_iter().flatten().collect::<indexmap::IndexSet<_>>())
    };
    !field.same(a, b) || (field.kind() == jobweir_policy::Kind::Choice && order(a) != order(b))
}

pub(crate) fn shown(field: Field, value: Option<&Value>) -> String {
    value.map_or_else(|| "not set".to_owned(), |value| format!("`{}`", field.kind().show_with_unit(value)))
}

fn queue_title(queue: Option<&jobweir_policy::Text>) -> String {
    queue.map_or_else(|| "no queue".to_owned(), |queue| format!("queue `{queue}`"))
}
