//! What a line puts into Slurm's request beyond a job's fields. Only a script can see it.

use jobweir_lua_host::members::{self, SlotValue};
use jobweir_policy::Input;
use jobweir_policy::script::Object;

use crate::values::durations;

/// Slots of one request, by their names in Slurm's structure. The last entry for a slot holds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Slots(Vec<(&'static str, Option<SlotValue>)>);

impl Slots {
    /// Sets a number, if there is one.
    pub(crate) fn number(&mut self, slot: &'static str, number: Option<i64>) {
        self.0.extend(number.map(|number| (slot, Some(SlotValue::Bits(number.cast_unsigned())))));
    }

    /// Sets a text, if there is one.
    pub(crate) fn text(&mut self, slot: &'static str, text: Option<&str>) {
        self.0.extend(text.map(|text| (slot, Some(SlotValue::Text(text.into())))));
    }

    /// Sets the command that the job runs.
    pub(crate) fn command<'w>(&mut self, words: impl IntoIterator<Item = &'w String>) {
        let words: Vec<_> = words.into_iter().map(|word| word.as_str().into()).collect();
        self.number("argc", Some(words.len() as i64));
        self.0.push(("argv", Some(SlotValue::Texts(words))));
    }

    /// Sets the wait that a count of switches has after `@`. Its field has only whole minutes.
    pub(crate) fn switch_wait(&mut self, text: &str) {
        self.number("wait4switch", text.split_once('@').and_then(|(_, wait)| durations::seconds(wait)));
    }

    /// Leaves out a text that the fields would imply.
    pub(crate) fn unset(&mut self, slot: &'static str) {
        self.0.push((slot, None));
    }

    /// Whether a slot is said to be as if nothing had set it, although the request has its field.
    pub fn is_unsent(&self, slot: &str) -> bool {
        let unset = Some(SlotValue::Bits(crate::values::numbers::UNSET_32.cast_unsigned()));
        self.0.iter().rfind(|(name, _)| *name == slot).is_some_and(|(_, value)| *value == unset)
    }

    /// Lets a script that judges this input see them.
    pub fn put_in(&self, input: &mut Input) {
        for (slot, slot_value) in &self.0 {
            for (name, member) in members::shown(input.release, slot, slot_value.as_ref()) {
                input.members.insert(Object::JobDesc, b"", &name.0, member);
            }
        }
    }
}
