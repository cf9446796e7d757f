//! The options in force: the last value of each, and where it came from.

use std::collections::BTreeSet;

use jobweir_policy::{Field, Trait, Value};

use super::row::Row;
use super::table::OPTIONS;
use crate::values::keywords::memory_binding;
use crate::values::numbers::UNSET_32;

/// Slurm settles some conflicts in favour of what was typed, and refuses others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    /// The command line or a directive.
    Typed,
    Variable,
}

#[derive(Debug)]
struct Given {
    row: &'static Row,
    value: Value,
    origin: Origin,
}

/// The options given so far, oldest first. They are looked up by their long names.
#[derive(Debug, Default)]
pub(super) struct Options {
    given: Vec<Given>,
    /// Options whose last value, now dropped, came from a variable. Slurm's checks still count them.
    dropped_variables: BTreeSet<&'static str>,
}

impl Options {
    pub(super) fn set(&mut self, row: &'static Row, mut value: Value, origin: Origin) {
        // A repeated `--mem-bind` adds to what the earlier ones said.
        if row.name == "mem-bind"
            && let (Some(earlier), Some(text)) = (self.text(row.name), value.as_text())
        {
            let (kind, sorts) = memory_binding(earlier);
            value = format!("{},{},{text}", kind.unwrap_or("quiet"), if sorts { "sort" } else { "nosort" })
                .into();
        }
        self.forget(row.name);
        self.dropped_variables.remove(row.name);
        self.given.push(Given { row, value, origin });
    }

    /// Changes the value of an option that was given.
    pub(super) fn rewrite(&mut self, name: &str, value: Value) {
        if let Some(given) = self.given.iter_mut().find(|given| given.row.name == name) {
            given.value = value;
        }
    }

    pub(super) fn forget(&mut self, name: &str) {
        self.given.retain(|given| given.row.name != name);
    }

    /// Drops what does not carry over to the next component of a heterogeneous job.
    pub(super) fn start_component(&mut self) {
        let dropped = self.given.extract_if(.., |given| given.row.per_component);
        self.dropped_variables
            .extend(dropped.filter(|given| given.origin == Origin::Variable).map(|given| given.row.name));
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.given(name).is_some()
    }

    pub(super) fn origin(&self, name: &str) -> Option<Origin> {
        self.given(name)
            .map(|given| given.origin)
            .or(self.dropped_variables.contains(name).then_some(Origin::Variable))
    }

    pub(super) fn is_typed(&self, name: &str) -> bool {
        self.origin(name) == Some(Origin::Typed)
    }

    pub(super) fn is_variable(&self, name: &str) -> bool {
        self.origin(name) == Some(Origin::Variable)
    }

    pub(super) fn text(&self, name: &str) -> Option<&str> {
        self.given(name)?.value.as_text().map(|text| text.as_str())
    }

    pub(super) fn number(&self, name: &str) -> Option<i64> {
        self.given(name)?.value.as_number()
    }

    /// Which of these options came last.
    pub(super) fn latest(&self, names: &[&str]) -> Option<&'static str> {
        self.given.iter().map(|given| given.row.name).rfind(|name| names.contains(name))
    }

    /// The values that go into a request as they are. `--tmp=4294967294` sends Slurm's mark for not being set.
    pub(super) fn fields(&self) -> impl Iterator<Item = (Field, Value)> {
        let fields = self.given.iter().filter_map(|given| Some((given.row.field?, given.value.clone())));
        fields.filter(|(field, value)| !(field.is(Trait::IgnoresZero) && *value == UNSET_32.into()))
    }

    fn given(&self, name: &str) -> Option<&Given> {
        debug_assert!(OPTIONS.iter().any(|row| row.name == name), "no option is called {name}");
        self.given.iter().find(|given| given.row.name == name)
    }
}
