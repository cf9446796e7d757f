//! The grammar of keys: `[Require] [Min|Max] [view] <Field> [suffix]` for tests, `<verb><Field>` for actions.

use crate::{Field, Kind};

/// Which job a test reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum View {
    /// The job as it stands.
    Plain,
    /// What the user has asked for.
    Asked,
    /// What this call carried.
    Request,
    /// Slurm's record.
    Record,
}

/// The bound in front of a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    /// None: the test is for equality, or what its suffix says.
    Exact,
    /// `Min`.
    Min,
    /// `Max`.
    Max,
}

/// The word at the end of a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each is spelled as in a key")]
pub enum Suffix {
    Bare,
    Specified,
    RegexMatch,
    Glob,
    Under,
    MultipleOf,
    Length,
}

/// What an action does to its field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is spelled as in a key")]
pub enum Verb {
    Execution,
    Default,
    Add,
    Remove,
    Cap,
    Floor,
}

/// The views with their spellings.
pub(super) const VIEWS: [(&str, View); 4] =
    [("", View::Plain), ("Asked", View::Asked), ("Request", View::Request), ("Record", View::Record)];

const BOUNDS: [(&str, Bound); 3] = [("", Bound::Exact), ("Min", Bound::Min), ("Max", Bound::Max)];

const SUFFIXES: [(&str, Suffix); 7] = [
    ("", Suffix::Bare),
    ("Specified", Suffix::Specified),
    ("RegexMatch", Suffix::RegexMatch),
    ("Glob", Suffix::Glob),
    ("Under", Suffix::Under),
    ("MultipleOf", Suffix::MultipleOf),
    ("Length", Suffix::Length),
];

/// The verbs with their spellings.
pub const VERBS: [(&str, Verb); 6] = [
    ("Execution", Verb::Execution),
    ("Default", Verb::Default),
    ("Add", Verb::Add),
    ("Remove", Verb::Remove),
    ("Cap", Verb::Cap),
    ("Floor", Verb::Floor),
];

/// The tests that name no field.
pub(super) const COMPOUND_TESTS: [&str; 3] = ["Not", "AnyOf", "Holds"];

/// The actions that name no field.
pub(super) const OTHER_ACTIONS: [&str; 4] = ["Warn", "Reject", "ExecutionQosAppendAccount", LUA];
pub(super) const LUA: &str = "Lua";

/// The parts of a test's key, without `Require`.
#[derive(Clone, Copy, Debug)]
pub struct TestKey<T> {
    /// The bound.
    pub bound: Bound,
    /// The view.
    pub view: View,
    /// The field.
    pub target: T,
    /// The suffix.
    pub suffix: Suffix,
}

/// Splits a test's key round a name that `find` knows. The longest name wins.
pub(super) fn test<T>(key: &str, find: impl Fn(&str) -> Option<T>) -> Option<TestKey<T>> {
    BOUNDS.into_iter().find_map(|(word, bound)| {
        let rest = key.strip_prefix(word)?;
        SUFFIXES.into_iter().find_map(|(word, suffix)| {
            let (view, target) = viewed(rest.strip_suffix(word)?, &find)?;
            Some(TestKey { bound, view, target, suffix })
        })
    })
}

/// Each part of a test's key that could be the name of its field.
pub(super) fn names_in(key: &str) -> impl Iterator<Item = &str> {
    let bare = BOUNDS.into_iter().filter_map(|(word, _)| key.strip_prefix(word));
    let unviewed = bare.flat_map(|key| VIEWS.into_iter().filter_map(|(word, _)| key.strip_prefix(word)));
    unviewed.flat_map(|key| SUFFIXES.into_iter().filter_map(|(word, _)| key.strip_suffix(word)))
}

/// Splits a view from a name that `find` knows.
pub(super) fn viewed<T>(name: &str, find: impl Fn(&str) -> Option<T>) -> Option<(View, T)> {
    VIEWS.into_iter().find_map(|(word, view)| Some((view, find(name.strip_prefix(word)?)?)))
}

/// Splits an action's key.
pub(super) fn action(key: &str) -> Option<(Verb, Field)> {
    VERBS.into_iter().find_map(|(word, verb)| Some((verb, public_field(key.strip_prefix(word)?)?)))
}

pub(super) fn public_field(name: &str) -> Option<Field> {
    Field::named(name).filter(|field| field.is_public())
}

/// Whether a field of this kind can be tested so.
pub(super) fn takes_test(kind: Kind, bound: Bound, suffix: Suffix) -> bool {
    match suffix {
        Suffix::Bare => bound == Bound::Exact || kind.is_number(),
        Suffix::Length => kind.is_text(),
        _ if bound != Bound::Exact => false,
        Suffix::Specified => true,
        Suffix::RegexMatch | Suffix::Glob => kind.is_text(),
        Suffix::Under => matches!(kind, Kind::Path | Kind::Text),
        Suffix::MultipleOf => kind.is_number() && kind != Kind::Fraction,
    }
}

/// Whether a field can be written so.
pub fn takes_action(field: Field, verb: Verb) -> bool {
    field.is_writable()
        && match verb {
            Verb::Execution | Verb::Default => true,
            Verb::Add | Verb::Remove if field == Field::GpuType => false,
            Verb::Add | Verb::Remove => field.kind().is_list() || field.kind() == Kind::Choice,
            Verb::Cap | Verb::Floor => field.kind().is_number(),
        }
}

/// Every key that tests a field of this name and kind, without `Require`.
pub fn tests_of(name: &str, kind: Kind) -> impl Iterator<Item = (String, TestKey<()>)> {
    let pairs = BOUNDS.into_iter().flat_map(|bound| SUFFIXES.map(|suffix| (bound, suffix)));
    pairs.filter(move |((_, bound), (_, suffix))| takes_test(kind, *bound, *suffix)).flat_map(
        move |((before, bound), (after, suffix))| {
            VIEWS.map(|(word, view)| {
                (format!("{before}{word}{name}{after}"), TestKey { bound, view, target: (), suffix })
            })
        },
    )
}

/// Every key that writes a field.
pub fn actions() -> impl Iterator<Item = (String, Verb, Field)> {
    let pairs = VERBS.into_iter().flat_map(|verb| Field::ALL.iter().map(move |field| (verb, *field)));
    pairs
        .filter(|((_, verb), field)| takes_action(*field, *verb))
        .map(|((word, verb), field)| (format!("{word}{}", field.name()), verb, field))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The longest name in a key wins, so a field `MinRacks` would take that key from an extension's field `Racks`.
    #[test]
    fn no_built_in_field_begins_or_ends_with_a_word_of_the_grammar() {
        for field in Field::ALL.iter().filter(|field| field.is_public()) {
            let part = test(field.name(), |name| (name != field.name() && !name.is_empty()).then_some(()));
            assert!(part.is_none() && !field.name().starts_with("Require"), "{field:?}: {part:?}");
        }
        let part = test("MinRacks", |name| (name != "MinRacks").then_some(())).unwrap();
        assert_eq!((part.bound, part.view, part.suffix), (Bound::Min, View::Plain, Suffix::Bare));
    }
}
