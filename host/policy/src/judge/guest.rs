//! Calls extensions, and checks their answers against what they declared.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use smallvec::SmallVec;

use super::{Evaluator, Event};
use crate::extension::{Answer, Call, FACTS, Instance, Leaf, Reading, Role};
use crate::ir::{Effect, GuestCall, Inherited, OnFailure};
use crate::{Field, Text, Value};

/// The extensions while they serve one job.
#[derive(Default)]
pub(super) struct Guests {
    /// By the index of their extension.
    instances: BTreeMap<usize, Box<dyn Instance>>,
    /// A cache of each call's last inputs and answer, by the index of the call.
    answers: BTreeMap<usize, (CallInputs, Answer)>,
    pub log: Vec<String>,
    /// How an extension failed. From then on no other is called, and the job is refused.
    pub fault: Option<String>,
    /// The failures that did not refuse the job.
    pub skipped: BTreeSet<String>,
    /// Those that the user is warned of.
    pub warnings: BTreeSet<String>,
    /// The extension's own words for the requirement that last failed.
    pub objection: Option<String>,
}

#[derive(PartialEq)]
struct CallInputs {
    argument: Vec<Leaf>,
    reads: Vec<Reading>,
    inherited: Option<Answer>,
}

/// What an action would do.
#[derive(Default)]
pub(super) struct ActionResult<'e> {
    pub writes: SmallVec<[(Field, Option<&'e Value>); 2]>,
    pub variable: Option<(Text, Text)>,
    pub warnings: Vec<String>,
    pub refusal: Option<String>,
}

impl<'e> Evaluator<'e> {
    /// Works out what an effect would do. Returns `None` if it lacks a value or its extension has failed.
    pub(super) fn evaluate_effect(&mut self, effect: &Effect) -> Option<ActionResult<'e>> {
        let mut result = ActionResult::default();
        match effect {
            Effect::Write { lacks_value, .. } if self.holds(*lacks_value) => return None,
            Effect::Write { assignments, .. } => {
                for write in assignments {
                    if self.holds(write.when) {
                        result.writes.push((write.field, self.value(write.value)));
                    }
                }
            }
            Effect::SetVariable { name, when, value } => {
                if self.holds(*when) {
                    let value = self.text(*value).filter(|text| !text.contains('\0'))?;
                    self.emit(|| Event::SetVariable { name: name.clone() });
                    self.written_variables.insert(name.clone(), value.clone());
                    result.variable = Some((name.clone(), value.clone()));
                    self.memoized.fill(None);
                }
            }
            Effect::Warn(message) => result.warnings.push(self.text(*message)?.to_string()),
            Effect::RejectIf { when, .. } if !self.holds(*when) => {}
            Effect::Reject(message) | Effect::RejectIf { message, .. } => {
                result.refusal = Some(self.text(*message)?.to_string())
            }
            // `Judge::apply_script` runs it.
            Effect::Script(_) => return None,
            Effect::Guest(call) => match self.ask(*call)? {
                Answer::Refuse(message) => result.refusal = Some(message),
                Answer::Edits { edits, warnings } => {
                    for (field, value) in as_writes(edits) {
                        result.writes.push((field, value.map(|value| self.step_budget.alloc_new(value))));
                    }
                    result.warnings = warnings;
                }
                Answer::Holds(_) | Answer::Value(_) => return None,
            },
        }
        Some(result)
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
        let inputs = self.inputs(call).filter(|_| self.guests.fault.is_none())?;
        if let Some((_, answer)) = self.guests.answers.get(&index).filter(|(asked, _)| *asked == inputs) {
            return Some(answer.clone());
        }
        let (name, hook) = (&self.ir.extensions[call.extension].0, self.ir.hook(call));
        let answer =
            self.call_instance(call, &inputs).and_then(|it| check(call, hook.role, &it).map(|()| it));
        let answer = answer.or_else(|failure| {
            let fault = format!("extension `{name}` failed in `{}`: {failure}", hook.name);
            self.fail(call, fault)
                .then(|| inputs.inherited.clone().unwrap_or_else(|| silence(hook.role)))
                .ok_or(())
        });
        self.guests.answers.insert(index, (inputs, answer.clone().ok()?));
        answer.ok()
    }

    /// Returns whether the rules go on.
    fn fail(&mut self, call: &GuestCall, fault: String) -> bool {
        match call.on_failure {
            OnFailure::Refuse => {
                self.guests.instances.remove(&call.extension);
                self.guests.fault = Some(fault);
                return false;
            }
            OnFailure::Warn => _ = self.guests.warnings.insert(fault.clone()),
            OnFailure::Skip => {}
        }
        if self.guests.skipped.insert(fault.clone()) {
            self.emit(|| Event::Skipped { fault });
        }
        true
    }

    fn inputs(&mut self, call: &GuestCall) -> Option<CallInputs> {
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
                let ActionResult { writes, warnings, refusal, .. } = self.evaluate_effect(effect)?;
                let named =
                    |(field, value): (Field, Option<&Value>)| (field.name().to_owned(), value.cloned());
                let edits = writes.into_iter().map(named).collect();
                Some(refusal.map_or(Answer::Edits { edits, warnings }, Answer::Refuse))
            }
        };
        Some(CallInputs { argument, reads, inherited })
    }

    fn call_instance(&mut self, call: &GuestCall, inputs: &CallInputs) -> Result<Answer, String> {
        let ((name, extension), hook) = (&self.ir.extensions[call.extension], self.ir.hook(call));
        let mut own;
        let instance = match self.guests.instances.entry(call.extension) {
            // Whether a call is skipped must not depend on what the others have used, nor it use up theirs.
            _ if call.on_failure != OnFailure::Refuse => {
                own = extension.instantiate()?;
                &mut own
            }
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(extension.instantiate()?),
        };
        let CallInputs { argument, reads, inherited } = inputs;
        let fuel_before = instance.fuel_used();
        let facts = hook
            .reads
            .iter()
            .any(|name| name == FACTS)
            .then_some((&self.input.cluster, &self.input.user_facts));
        let answer = instance.call(&Call {
            hook,
            label: &call.label,
            argument,
            reads,
            inherited: inherited.as_ref(),
            facts,
        });
        let (log, fuel) = (instance.take_log(), instance.fuel_used().saturating_sub(fuel_before));
        let (percent, limit) = instance.nearest_limit();
        if percent > 50 && answer.is_ok() {
            self.emit(|| Event::NearLimit { extension: name.clone(), percent, limit });
        }
        self.guests.log.extend(log.iter().map(|line| format!("{name}: {line}")));
        self.emit(|| Event::Called { extension: name.clone(), hook: hook.name.clone(), fuel, log });
        answer
    }
}

/// The answer of a call that is skipped.
fn silence(role: Role) -> Answer {
    match role {
        Role::Match | Role::Validate => Answer::Holds(role == Role::Validate),
        Role::Derive(_) => Answer::Value(None),
        Role::Apply | Role::BeforeQueues | Role::AfterQueues => {
            Answer::Edits { edits: Vec::new(), warnings: Vec::new() }
        }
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
