//! A batch job's variables: `Env[NAME]`, and the actions that set one.

use super::Compiler;
use super::key::{self, Verb, View};
use super::reading::{ENVIRONMENT, Reading};
use super::rule::Body;
use crate::ir::{Effect, Expr, Id, Source, Unary};
use crate::judge::variables::{self, as_given};
use crate::yaml::Entry;
use crate::{Field, Kind, Text};

/// The parts of a key such as `ExecutionEnv[NAME]`.
pub(super) fn action(key: &str) -> Option<(Verb, &str)> {
    let (family, name) = key.strip_suffix(']')?.split_once('[')?;
    let (_, verb) =
        key::VERBS.into_iter().find(|(word, _)| family.strip_prefix(word) == Some(ENVIRONMENT))?;
    Some((verb, name.trim().trim_matches(['"', '\''])))
}

impl Compiler<'_> {
    pub(super) fn variable_reading(&mut self, view: View, name: &Text) -> Reading {
        let b = self.b;
        self.variables.insert(name.clone());
        let given = if view == View::Record { Id::NONE } else { b.add(Expr::Variable(name.clone())) };
        if view != View::Plain || !self.ir.written_variables.contains(name) {
            return Reading { is_passing: true, ..Reading::new(Kind::Text, given, b.is_set(given)) };
        }
        // An update makes the policy's writes anew, so only the user's own value is remembered.
        let value = b.first([b.add(Expr::Written(name.clone())), self.remember(&as_given(name), given)]);
        let value = b.unary(Unary::Fit(Field::Comment), value);
        Reading::new(Kind::Text, value, b.is_set(value))
    }

    pub(super) fn set_variable(
        &mut self,
        verb: Verb,
        name: &str,
        entry: &Entry,
        body: &Body,
    ) -> Option<Effect> {
        let b = self.b;
        if !matches!(verb, Verb::Execution | Verb::Default) {
            let help = format!("it takes ExecutionEnv[{name}], DefaultEnv[{name}]");
            return self.reader.fail_with(entry.span, format!("`{}` makes no sense", entry.key), help);
        }
        if name.is_empty() || name.contains(|letter: char| letter == '=' || !letter.is_ascii_graphic()) {
            return self.reader.fail(entry.span, format!("`{name}` is not the name of a variable"));
        }
        let name = Text::from(name);
        let value = self.written_value(verb, Field::Comment, &entry.value, body)?;
        let written = b.add(Expr::Written(name.clone()));
        let is_free = if verb == Verb::Default {
            let is_given =
                self.remember(&variables::is_given(&name), b.is_set(b.add(Expr::Variable(name.clone()))));
            b.choose(
                b.is_set(written),
                b.is_unset(b.unary(Unary::Fit(Field::Comment), written)),
                b.not(is_given),
            )
        } else {
            Id::TRUE
        };
        let when = b.all([b.is_unset(b.stored(Source::Current, Field::Interactive)), is_free]);
        self.variables.insert(name.clone());
        self.ir.written_variables.insert(name.clone());
        Some(Effect::SetVariable {
            name,
            when,
            value: if value == Id::NONE { b.constant("") } else { value },
        })
    }
}
