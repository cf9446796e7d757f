//! Compares what a test expects of one call with what was decided.

use jobweir_explain::shown;
use jobweir_policy::printable::escaped;
use jobweir_policy::syntax::{array, resources};
use jobweir_policy::{Field, Job, Kind, Text, Value};
use jobweir_scenario::Call;
use serde::Serialize;

/// What a test expects of one call. Unless it says otherwise, the call is accepted.
#[derive(Default)]
pub struct Expectation {
    pub queue: Option<Option<Text>>,
    pub job: Vec<(Field, Option<Value>)>,
    /// An empty value stands for none.
    pub variables: Vec<(Text, Text)>,
    pub refused: ExpectedMessage,
    pub refused_by: Option<Text>,
    pub warned: Option<ExpectedMessage>,
    /// The message of a script or an extension that failed.
    pub fault: ExpectedMessage,
}

/// What the user is expected to be told.
#[derive(Default, PartialEq)]
pub enum ExpectedMessage {
    #[default]
    Nothing,
    Anything,
    /// A message with this in it.
    This(Text),
}

/// One way in which a call was not as expected.
#[derive(Serialize)]
pub struct Difference {
    pub what: String,
    pub expected: String,
    pub got: String,
}

impl Difference {
    pub fn new(what: &str, expected: impl Into<String>, got: impl Into<String>) -> Self {
        Self { what: what.to_owned(), expected: expected.into(), got: got.into() }
    }
}

impl Expectation {
    pub fn differences(&self, Call { decision, environment, .. }: &Call) -> Vec<Difference> {
        let is_fault = decision.refusal.as_ref().is_some_and(|refusal| refusal.is_fault);
        if let Some(difference) =
            self.fault.difference("fault", if is_fault { &decision.messages } else { &[] })
        {
            return vec![difference];
        }
        let verdict = |is_accepted| if is_accepted { "accepted" } else { "refused" };
        let expects_acceptance = self.refused == ExpectedMessage::Nothing;
        if expects_acceptance != decision.is_accepted() {
            let [expected, got] = [expects_acceptance, decision.is_accepted()].map(verdict);
            return vec![Difference::new("verdict", expected, got)];
        }
        let name = |name: Option<&Text>| name.map_or_else(|| "none".to_owned(), |name| escaped(name));
        let (warnings, refusal): (&[String], &[String]) =
            if decision.is_accepted() { (&decision.messages, &[]) } else { (&[], &decision.messages) };
        let mut differences = Vec::from_iter(self.refused.difference("refusal", refusal));
        differences.extend(self.warned.as_ref().and_then(|warned| warned.difference("warning", warnings)));
        let refused_by = decision.refusal.as_ref().and_then(|refusal| refusal.by.as_ref());
        if self.refused_by.is_some() && self.refused_by.as_ref() != refused_by {
            differences.push(Difference::new("refused by", name(self.refused_by.as_ref()), name(refused_by)));
        }
        if let Some(queue) = self.queue.as_ref().filter(|queue| **queue != decision.queue) {
            differences.push(Difference::new("queue", name(queue.as_ref()), name(decision.queue.as_ref())));
        }
        for (field, expected) in &self.job {
            let got = value_in(&decision.job, *field);
            let (expected, got) = (expected.as_ref(), got.as_ref());
            // The order of partitions is the order of preference.
            let is_same = if field.kind() == Kind::Choice {
                field.normal(expected) == field.normal(got)
            } else {
                field.same(expected, got)
            };
            if !is_same {
                differences.push(Difference::new(field.name(), shown(*field, expected), shown(*field, got)));
            }
        }
        for (name, expected) in &self.variables {
            let got = environment.get(name).map_or("", Text::as_str);
            if expected != got {
                let [expected, got] =
                    [expected, got].map(|it| if it.is_empty() { "none".to_owned() } else { escaped(it) });
                differences.push(Difference::new(&format!("Env[{name}]"), expected, got));
            }
        }
        differences
    }
}

/// A field of a job, where two that can be written are a part of others.
fn value_in(job: &Job, field: Field) -> Option<Value> {
    job.get(field).cloned().or_else(|| match field {
        Field::ArrayThrottle => Some(array::throttle(job.text(Field::Array)?).into()),
        Field::GpuType => {
            let lists =
                Field::stored().filter(|it| it.is_gres()).filter_map(|it| Some(job.text(it)?.as_str()));
            Some(resources::models(&Vec::from_iter(lists).join(","), "gpu").into())
        }
        _ => None,
    })
}

impl ExpectedMessage {
    fn difference(&self, what: &str, messages: &[String]) -> Option<Difference> {
        let expected = match self {
            Self::Nothing if !messages.is_empty() => "none".to_owned(),
            Self::Anything if messages.is_empty() => "one".to_owned(),
            Self::This(text) if !messages.iter().any(|message| message.contains(text.trim_end())) => {
                format!("one with `{}`", escaped(text))
            }
            _ => return None,
        };
        let got = if messages.is_empty() {
            "none".to_owned()
        } else {
            format!("`{}`", escaped(&messages.join("` and `")))
        };
        Some(Difference::new(what, expected, got))
    }
}
