//! Repeats a write to `Features` or `Arch` in `Prefer`, which Slurm uses in place of the constraint while it can.

use super::Compiler;
use super::key::Verb;
use crate::ir::{Assignment, Binary, Comparison, Edit, Expr, Id, Source};
use crate::syntax::features;
use crate::{Field, Kind, Text, Value};

impl Compiler<'_> {
    /// The write to `Prefer` that goes with an action, if that `applies`.
    pub(super) fn in_prefer(&self, verb: Verb, field: Field, applies: Id, value: Id) -> Option<Assignment> {
        if !matches!(field, Field::Features | Field::Arch) {
            return None;
        }
        let b = self.b;
        let prefer = b.stored(Source::Current, Field::Prefer);
        let edited = |edit, names| b.binary(Binary::Edit(Kind::Features, edit), prefer, names);
        let (when, value) = match (verb, field) {
            (Verb::Remove, _) => (Id::TRUE, edited(Edit::Remove, value)),
            (Verb::Execution, Field::Features) => (Id::TRUE, Id::NONE),
            (Verb::Execution, _) if value == Id::NONE => {
                let all = Vec::from_iter(self.architectures.keys().map(Text::as_str)).join("&");
                (Id::TRUE, edited(Edit::Remove, b.constant(all)))
            }
            // A default gives way to an architecture that the user has named.
            (Verb::Default, _) => (b.not(self.prefers_another(field, value)), edited(Edit::Add, value)),
            // What else was preferred was meant for the other architecture, and no node would have it all.
            _ => (Id::TRUE, b.choose(self.prefers_another(field, value), Id::NONE, edited(Edit::Add, value))),
        };
        Some(Assignment { field: Field::Prefer, when: b.all([b.is_set(prefer), applies, when]), value })
    }

    /// Whether `value`, written to `field`, names an architecture while `Prefer` names another.
    pub(super) fn prefers_another(&self, field: Field, value: Id) -> Id {
        let b = self.b;
        let prefers = |name: &Text| {
            let is_it = b.compare(b.add(Expr::Member), Comparison::Equal, b.constant(name.clone()));
            b.is_set(b.add(Expr::Find(Kind::Features, b.stored(Source::Current, Field::Prefer), is_it)))
        };
        let all = self.architectures.keys();
        match b.literal(value) {
            Some(Value::Text(written)) => {
                let (own, others): (Vec<_>, Vec<_>) =
                    all.partition(|name| features::names(&written).any(|own| own == name.as_str()));
                if own.is_empty() { Id::FALSE } else { b.any(others.into_iter().map(prefers)) }
            }
            _ if field == Field::Arch => b.any(all.map(|name| {
                b.all([prefers(name), b.compare(value, Comparison::NotEqual, b.constant(name.clone()))])
            })),
            _ => Id::FALSE,
        }
    }
}
