//! Says a field or a formula in a user's words, for refusals.

use super::Compiler;
use super::key;
use super::reading::Target;
use crate::ir::Arithmetic;
use crate::syntax::template::{self, Formula};
use crate::{Field, spank};

impl Compiler<'_> {
    /// What a message calls a field. For a count, this is what is counted.
    pub(super) fn noun(&self, target: &Target) -> String {
        match target {
            Target::Builtin(field) => field.row().noun.to_owned(),
            Target::Guest(extension, hook) => {
                let hook = &self.ir.extensions[*extension].1.manifest().hooks[*hook];
                let words =
                    hook.name.chars().flat_map(|it| it.is_uppercase().then_some(' ').into_iter().chain([it]));
                String::from_iter(words).trim().to_lowercase()
            }
            Target::Count(Field::Licenses, name) => format!("{name} licences"),
            Target::Count(list, name) => {
                let what = match name.split_once(':').unwrap_or((name, "")) {
                    ("gpu", "") => "GPUs".to_owned(),
                    ("gpu", model) => format!("{model} GPUs"),
                    ("shard", "") => "GPU shards".to_owned(),
                    ("shard", model) => format!("{model} GPU shards"),
                    _ => format!("units of {name}"),
                };
                let scope = match list {
                    Field::GresPerJob => "job",
                    Field::GresPerTask => "task",
                    Field::GresPerSocket => "socket",
                    _ => "node",
                };
                format!("{what} per {scope}")
            }
            Target::Jobs(name) => {
                self.count_named(name).map(|it| self.ir.counts[it].noun()).unwrap_or_default()
            }
            Target::Variable(name) => format!("variable {name}"),
            Target::Spank { name, .. } => format!("option --{}", spank::option_of(name).unwrap_or(name)),
        }
    }

    /// `Gpus * 16` as "the GPUs times 16".
    pub(super) fn in_words(&self, formula: &Formula<'_>) -> String {
        match formula {
            Formula::Quantity(text) | Formula::Hyphenated(text) => (*text).to_owned(),
            Formula::Quoted(text) => format!("`{text}`"),
            Formula::Capture(_) => "the part that matched".to_owned(),
            Formula::Name(name, Some(index)) if self.tables.contains_key(*name) => {
                let key = template::formula(index).map(|key| self.in_words(&key)).unwrap_or_default();
                format!("the `{name}` entry for {key}")
            }
            Formula::Name(name, index) => match key::viewed(name, |name| self.target(name, *index)) {
                Some((_, target)) => format!("the {}", self.noun(&target)),
                None => (*name).to_owned(),
            },
            Formula::Operation(operator, left, right) => {
                let is_a_product = matches!(operator, Arithmetic::Multiply | Arithmetic::Divide);
                let side = |side: &Formula<'_>, is_right: bool| match side {
                    Formula::Operation(Arithmetic::Add | Arithmetic::Subtract, ..)
                        if is_a_product || is_right && *operator == Arithmetic::Subtract =>
                    {
                        format!("({})", self.in_words(side))
                    }
                    Formula::Operation(..) if is_right && *operator == Arithmetic::Divide => {
                        format!("({})", self.in_words(side))
                    }
                    _ => self.in_words(side),
                };
                operator.in_words(&side(left, false), &side(right, true))
            }
        }
    }
}
