//! Calls extensions, and holds them to what they declared.

use smallvec::SmallVec;

use super::Event;
use super::evaluator::Evaluator;
use crate::extension::{Answer, Call, Instance, Leaf, Reading, Role};
use crate::ir::{Effect, GuestCall, Inherited};
use crate::{Field, Value};

/// The extensions while they serve one job.
#[derive(Default)]
pub(super) struct Guests {
    /// Each with the index of its extension.
    instances: Vec<(usize, Box<dyn Instance>)>,
    /// The last question of each call with its answer, so that the same question is not asked twice. They are
    /// in the order of the calls' indices.
    answers: Vec<(usize, Question, Answer)>,
    log: Vec<String>,
    /// How an extension failed. From then on no other is called, and the job is refused.
    pub fault: Option<String>,
    /// The extension's own words for the requirement that last failed.
    pub objection: Option<String>,
}

impl Guests {
    pub fn take_log(&mut self) -> Vec<String> {
        std::mem::take(&mut self.log)
    }
}

#[derive(PartialEq)]
struct Question {
    argument: Vec<Leaf>,
    reads: Vec<Reading>,
    inherited: Option<Answer>,
}

/// What an action comes to.
#[derive(Default)]
pub(super) struct Outcome<'e> {
    pub writes: SmallVec<[(Field, Option<&'e Value>); 2]>,
    /// What the user is told, which most actions leave out.
    pub said: Option<Box<Said>>,
}

pub(super) struct Said {
    pub warnings: Vec<String>,
    pub refusal: Option<String>,
}

impl<'e> Evaluator<'e> {
    /// Fills in what an effect would do. Returns nothing if it lacks a value or its extension has failed.
    pub(super) fn outcome(&mut self, effect: &Effect, outcome: &mut Outcome<'e>) -> Option<()> {
        let Effect::Write { lacks_value, assignments } = effect else {
            return self.spoken(effect, outcome).map(|said| outcome.said = Some(Box::new(said)));
        };
        if self.holds(*lacks_value) {
            return None;
        }
        for write in assignments {
            if self.holds(write.when) {
                outcome.writes.push((write.field, self.value(write.value)));
            }
        }
        Some(())
    }

    /// The effects that may say something.
    fn spoken(&mut self, effect: &Effect, outcome: &mut Outcome<'e>) -> Option<Said> {
        let (warnings, refusal) = match effect {
            Effect::Write { .. } => (Vec::new(), None),
            Effect::Warn(message) => (vec![self.text(*message)?.to_string()], None),
            Effect::Reject(message) => (Vec::new(), Some(self.text(*message)?.to_string())),
            Effect::RejectIf { when, .. } if !self.holds(*when) => (Vec::new(), None),
            Effect::RejectIf { message, .. } => (Vec::new(), Some(self.text(*message)?.to_string())),
            Effect::Guest(call) => match self.ask(*call)? {
                Answer::Refuse(message) => (Vec::new(), Some(message)),
                Answer::Edits { edits, warnings } => {
                    let kept = |(field, value): (_, Option<_>)| {
                        (field, value.map(|value| self.step_budget.keep_new(value)))
                    };
                    outcome.writes.extend(as_writes(edits).into_iter().map(kept));
                    (warnings, None)
                }
                Answer::Holds(_) | Answer::Value(_) => return None,
            },
        };
        Some(Said { warnings, refusal })
    }

    /// The answer of a test or a derived field.
    pub(super) fn guest_value(&mut self, call: usize) -> Option<Value> {
        match self.ask(call)? {
            Answer::Holds(holds) => Some(holds.into()),
            Answer::Value(value) => value.filter(|value| !value.is_empty()),
            Answer::Refuse(message) => {
                self.guests.objection = Some(message);
                Some(false.into())
            }
            Answer::Edits { .. } => None,
        }
    }

    fn ask(&mut self, index: usize) -> Option<Answer> {
        let call = &self.ir.calls[index];
        let question = self.question(call).filter(|_| self.guests.fault.is_none())?;
        let place = self.guests.answers.partition_point(|(call, ..)| *call < index);
        if let Some((_, asked, answer)) = self.guests.answers.get(place).filter(|(call, ..)| *call == index) {
            if *asked == question {
                return Some(answer.clone());
            }
            self.guests.answers.remove(place);
        }
        let (name, hook) = (&self.ir.extensions[call.extension].0, self.ir.hook(call));
        match self
            .put_question(call, &question)
            .and_then(|answer| check(call, hook.role, &answer).map(|()| answer))
        {
            Ok(answer) => {
                self.guests.answers.insert(place, (index, question, answer.clone()));
                Some(answer)
            }
            Err(failure) => {
                self.guests.instances.retain(|(extension, _)| *extension != call.extension);
                self.guests.fault = Some(format!("extension `{name}` failed in `{}`: {failure}", hook.name));
                None
            }
        }
    }

    fn question(&mut self, call: &GuestCall) -> Option<Question> {
        let leaf = |(path, text): &(Vec<String>, _)| {
            Some(Leaf { path: path.clone(), text: self.text(*text)?.to_string() })
        };
        let argument = call.argument.iter().map(leaf).collect::<Option<_>>()?;
        let read = |(value, is_set): &(_, _)| Reading {
            value: self.value(*value).cloned(),
            specified: self.holds(*is_set),
        };
        let reads = call.reads.iter().map(read).collect();
        let inherited = match &call.inherited {
            None => None,
            Some(Inherited::Test(holds)) => Some(Answer::Holds(self.holds(*holds))),
            Some(Inherited::Action(effect)) => {
                let mut outcome = Outcome::default();
                self.outcome(effect, &mut outcome)?;
                let named =
                    |(field, value): (Field, Option<&Value>)| (field.name().to_owned(), value.cloned());
                let edits = outcome.writes.into_iter().map(named).collect();
                Some(match outcome.said.map(|said| *said) {
                    Some(Said { refusal: Some(message), .. }) => Answer::Refuse(message),
                    said => {
                        Answer::Edits { edits, warnings: said.map(|said| said.warnings).unwrap_or_default() }
                    }
                })
            }
        };
        Some(Question { argument, reads, inherited })
    }

    fn put_question(&mut self, call: &GuestCall, question: &Question) -> Result<Answer, String> {
        let ((name, extension), hook) = (&self.ir.extensions[call.extension], self.ir.hook(call));
        let instances = &mut self.guests.instances;
        let place = instances
            .iter()
            .position(|(extension, _)| *extension == call.extension)
            .unwrap_or(instances.len());
        if place == instances.len() {
            instances.push((call.extension, extension.instantiate()?));
        }
        let instance = &mut instances[place].1;
        let Question { argument, reads, inherited } = question;
        let fuel_before = instance.fuel_used();
        let answer =
            instance.call(&Call { hook, label: &call.label, argument, reads, inherited: inherited.as_ref() });
        let (log, fuel) = (instance.take_log(), instance.fuel_used().saturating_sub(fuel_before));
        self.guests.log.extend(log.iter().map(|line| format!("{name}: {line}")));
        self.note(|| Event::Called { extension: name.clone(), hook: hook.name.clone(), fuel, log });
        answer
    }
}

/// Checks an answer against the hook's role and its declared writes.
fn check(call: &GuestCall, role: Role, answer: &Answer) -> Result<(), String> {
    let acts = matches!(role, Role::Apply | Role::BeforeQueues | Role::AfterQueues);
    match (role, answer) {
        (Role::Match | Role::Validate, Answer::Holds(_)) | (Role::Validate, Answer::Refuse(_)) => Ok(()),
        (Role::Derive(kind), Answer::Value(value))
            if value.as_ref().is_none_or(|value| kind.admits(value)) =>
        {
            Ok(())
        }
        (Role::Derive(kind), _) => {
            Err(format!("it declared {}, and answered something else", kind.describe()))
        }
        (_, Answer::Refuse(_)) if acts => Ok(()),
        (_, Answer::Edits { edits, .. }) if acts => edits.iter().try_for_each(|(name, value)| {
            match (Field::named(name).filter(|field| call.writes.contains(field)), value) {
                (None, _) => Err(format!("it wrote `{name}`, which it did not declare")),
                (Some(field), Some(value)) if !field.fits(value) => Err(format!(
                    "it wrote `{}` to `{name}`, which cannot hold that",
                    field.kind().show(value)
                )),
                _ => Ok(()),
            }
        }),
        _ => Err("it gave the wrong kind of answer".into()),
    }
}

/// Edits as writes. Like `ExecutionNodes`, an edit of one end of a range sets both, unless both are given. Like
/// `ExecutionFeatures`, an edit of `Features` unsets `Prefer`, unless that is given.
fn as_writes(edits: Vec<(String, Option<Value>)>) -> Vec<(Field, Option<Value>)> {
    let writes: Vec<_> =
        edits.into_iter().filter_map(|(name, value)| Some((Field::named(&name)?, value))).collect();
    let upper_ends = writes.iter().filter_map(|(field, value)| Some((field.row().upper_end?, value.clone())));
    let is_written = |wanted| writes.iter().any(|(field, _)| *field == wanted);
    let prefer = (is_written(Field::Features) && !is_written(Field::Prefer)).then_some((Field::Prefer, None));
    upper_ends.chain(prefer).chain(writes.iter().cloned()).collect()
}
