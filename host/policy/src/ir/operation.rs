//! The operations on values. Unless noted, the result has no value if an operand has none.

use super::Ir;
use crate::job::field::lower_case;
use crate::syntax::operators::{Arithmetic, Comparison};
use crate::syntax::{array, features, hosts, names, paths, resources};
use crate::{Field, Kind, Text, Value};

/// An operation on one value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    /// Whether a condition does not hold. It always has a value.
    Not,
    /// Whether there is a value. It always has one.
    IsSet,
    /// Text in lower case.
    Lower,
    /// The characters of a text.
    Length,
    /// A value of this kind as text.
    Show(Kind),
    /// Text, read as this kind.
    Parse(Kind),
    /// The value as a field would hold it; none if it is empty or out of the field's range.
    Fit(Field),
    /// Whether a pattern matches.
    Matches(usize),
    /// A capture of a pattern.
    Capture(usize, usize),
    /// Whether a table has this key.
    InTable(usize),
    /// A table's value for this key.
    Lookup(usize),
    /// How many of a resource a list asks for. With no list it is 0.
    Count(Text),
    /// The types that a list names for a resource.
    Models(Text),
    /// Whether a feature expression demands a name.
    Demands(Text),
    /// How many hosts a list names.
    Hosts,
    /// How many tasks the indices of an array make.
    ArrayTasks,
    /// Their `%` limit.
    ArrayThrottle,
}

/// An operation on two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    /// A comparison of two values of one type.
    Compare(Comparison),
    /// Integer arithmetic.
    Arithmetic(Arithmetic),
    /// Whether two values of a field mean the same to Slurm. It always has a value.
    Same(Field),
    /// Whether a path is a directory or lies below it.
    Under,
    /// A path as seen from a directory.
    FromDirectory,
    /// A list of this kind after an edit. A list without a value is empty, and an empty result has no value.
    Edit(Kind, Edit),
    /// Whether going from the first list of resources to the second takes a count to zero.
    Zeroes,
    /// Whether the first list of resources has at least as many of each as the second.
    Covers,
}

/// A change to a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Edit {
    /// Adds the members that are missing.
    Add,
    /// Adds the resources that are missing or have a count of zero.
    Fill,
    /// Takes members out.
    Remove,
    /// Puts resources in place of those of their names.
    Replace,
    /// Gives the resources of a name the type in `name:type`, or with `name` alone no type.
    Retype,
}

impl Unary {
    /// The result, if there is one.
    pub fn apply(&self, ir: &Ir, value: Option<&Value>) -> Option<Value> {
        let text = || value?.as_text();
        let count = |count: usize| i64::try_from(count).ok().map(Value::Number);
        match self {
            Self::Not => Some((value != Some(&Value::Flag(true))).into()),
            Self::IsSet => Some(value.is_some().into()),
            Self::Lower => Some(lower_case(text()?).into()),
            Self::Length => count(text()?.chars().count()),
            Self::Show(kind) => Some(kind.show(value?).into()),
            Self::Parse(kind) => kind.parse(text()?),
            Self::Fit(field) => value.filter(|value| field.fits(value) && !value.is_empty()).cloned(),
            Self::Matches(pattern) => Some(ir.patterns[*pattern].is_match(text()?).into()),
            Self::Capture(pattern, index) => ir.patterns[*pattern].capture(text()?, *index).map(Value::from),
            Self::InTable(table) => Some(ir.tables[*table].contains_key(text()?).into()),
            Self::Lookup(table) => ir.tables[*table].get(text()?)?.clone().map(Value::from),
            Self::Count(name) => Some(text().map_or(0, |list| resources::count(list, name)).into()),
            Self::Models(name) => unless_empty(resources::models(text()?, name)),
            Self::Demands(name) => Some(features::demands(text()?, name).into()),
            Self::ArrayTasks => array::tasks(text()?).map(Value::from),
            Self::ArrayThrottle => Some(array::throttle(text()?).into()),
            Self::Hosts => count(hosts::count(text()?).ok()?),
        }
    }
}

impl Binary {
    /// The result, if there is one.
    pub fn apply(self, a: Option<&Value>, b: Option<&Value>) -> Option<Value> {
        let list = a.and_then(Value::as_text).map_or("", |list| list.as_str());
        match self {
            Self::Compare(comparison) => Some(comparison.holds(a?.cmp(b?)).into()),
            Self::Arithmetic(operator) => operator.apply(a?.as_number()?, b?.as_number()?).map(Value::Number),
            Self::Same(field) => Some(field.same(a, b).into()),
            Self::Under => Some(paths::is_under(a?.as_text()?, b?.as_text()?).into()),
            Self::FromDirectory => Some(paths::from_directory(a?.as_text()?, b?.as_text()?).into()),
            Self::Edit(kind, edit) => unless_empty(edit.apply(kind, list, b?.as_text()?)?),
            Self::Covers => {
                let (available, needed) = (a?.as_text()?, b?.as_text()?);
                let is_covered = |name| resources::count(available, name) >= resources::count(needed, name);
                Some(resources::terms(needed).all(|term| is_covered(term.name)).into())
            }
            Self::Zeroes => {
                Some(resources::zeroes(list, b.and_then(Value::as_text).map_or("", |new| new)).into())
            }
        }
    }
}

impl Edit {
    /// The list after the edit; nothing if it or the operand cannot be read.
    pub fn apply(self, kind: Kind, list: &str, operand: &str) -> Option<String> {
        Some(match (kind, self) {
            (Kind::Resources, Self::Add) => resources::add(list, operand),
            (Kind::Resources, Self::Fill) => resources::fill(list, operand),
            (Kind::Resources, Self::Remove) => resources::remove(list, operand),
            (Kind::Resources, Self::Replace) => resources::replace(list, operand),
            (_, Self::Retype) => resources::retype(list, operand),
            (_, Self::Replace) => operand.to_owned(),
            (Kind::Features, Self::Add) => features::add(list, operand),
            (Kind::Features, Self::Remove) => {
                features::remove(list, |name| features::names(operand).any(|n| n == name))
            }
            (Kind::Hosts, Self::Add) => hosts::add(list, operand).ok()?,
            (Kind::Hosts, Self::Remove) => hosts::remove(list, operand).ok()?,
            (_, Self::Add | Self::Fill) => names::add(list, operand),
            (_, Self::Remove) => names::remove(list, operand),
        })
    }
}

fn unless_empty(text: String) -> Option<Value> {
    (!text.is_empty()).then(|| text.into())
}
