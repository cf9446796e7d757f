//! Lets an update take back a variable that no rule sets any more. Slurm does not show it the job's environment.

use std::collections::BTreeMap;

use super::Judge;
use crate::{Text, Value};

/// The note keeps no longer value, lest it grow too large.
const LONGEST_KEPT: usize = 2048;

/// The key under which the note has the value that the user gave a variable.
pub(crate) fn as_given(name: &str) -> Text {
    format!("Env[{name}]").into()
}

/// The key under which it has whether the user gave one.
pub(crate) fn is_given(name: &str) -> Text {
    format!("Env[{name}] is set").into()
}

fn is_written(name: &str) -> Text {
    format!("Env[{name}] is written").into()
}

impl Judge<'_> {
    /// Adds to what a submission's note remembers. A write at submission only counts as the user's own.
    pub(super) fn remember_variables(&self, found: &mut BTreeMap<Text, Value>) {
        for name in &self.eval.ir.written_variables {
            let own = self.eval.input.environment.get(name).filter(|value| value.len() <= LONGEST_KEPT);
            if let Some(value) = self.persistent_variables.get(name) {
                found.insert(as_given(name), value.clone().into());
                found.insert(is_given(name), (!value.is_empty()).into());
            } else if let Some(value) = own {
                found.insert(as_given(name), value.clone().into());
            }
        }
        found.extend(self.written_variables());
    }

    /// The marks that the note gets for the variables that this call sets.
    pub(super) fn written_variables(&self) -> impl Iterator<Item = (Text, Value)> {
        self.eval.written_variables.keys().map(|name| (is_written(name), true.into()))
    }

    /// Gives the user's value back to each variable that an earlier call set and this one does not.
    pub(super) fn restore_variables(&mut self) {
        let Some(found) = &self.eval.previous.captured else { return };
        for name in self.eval.ir.written_variables.iter().filter(|name| found.contains_key(&is_written(name)))
        {
            let own = found.get(&as_given(name)).and_then(Value::as_text).cloned().unwrap_or_default();
            self.eval.written_variables.entry(name.clone()).or_insert(own);
        }
    }
}
