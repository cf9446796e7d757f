//! Resolves a name in a key or template to the expressions that read it.

use super::Compiler;
use super::derived::DerivedJob;
use super::key::{self, View};
use super::rule::Body;
use crate::ir::{Comparison, Expr, Id, Measure, Mention};
use crate::job::options;
use crate::yaml::Span;
use crate::{Field, Kind, Text, Trait};

/// The family of environment variables: `Env[NAME]`.
pub(super) const ENVIRONMENT: &str = "Env";

/// What a name can stand for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Target {
    Builtin(Field),
    /// An extension's field, by the indices of the extension and its hook.
    Guest(usize, usize),
    /// The count of one resource in a list: `Gres[gpu]`.
    Count(Field, Text),
    /// One of `counts`, which may not have been declared.
    Jobs(Text),
    Variable(Text),
    /// An option of a SPANK plugin, which may not have been declared.
    Spank {
        name: Text,
        is_secret: bool,
    },
}

/// A field in one view.
#[derive(Clone, Debug)]
pub(super) struct Reading {
    pub field: Option<Field>,
    pub kind: Kind,
    /// The value; for a range of nodes, at its low end.
    pub low: Id,
    /// The value at the high end, which `Max` reads.
    pub high: Id,
    /// What `None` tests: false for a default or an estimate.
    pub is_set: Id,
    /// What `Specified` tests.
    pub is_named: Id,
    /// Whether it is available only at submission, as the script and the environment are.
    pub is_passing: bool,
    /// See [`Subject::share`](crate::ir::Subject::share).
    pub share: Option<[Id; 3]>,
    /// See [`Subject::others`](crate::ir::Subject::others).
    pub others: Option<Id>,
}

impl Reading {
    pub fn of(field: Field, value: Id, is_set: Id, is_named: Id) -> Self {
        Self {
            field: Some(field),
            is_named,
            is_passing: field == Field::Script,
            ..Self::new(field.kind(), value, is_set)
        }
    }

    pub fn new(kind: Kind, value: Id, is_set: Id) -> Self {
        Self {
            field: None,
            kind,
            low: value,
            high: value,
            is_set,
            is_named: is_set,
            is_passing: false,
            share: None,
            others: None,
        }
    }

    pub fn is_folded(&self) -> bool {
        self.field.is_some_and(|field| field.is(Trait::Folded))
    }
}

impl Compiler<'_> {
    /// A view whose sizes are estimates from the job's options.
    pub(super) fn derived_job(&mut self, view: View) -> &DerivedJob {
        self.measured_job(view, None)
    }

    /// Only the plain view is of what Slurm will grant. The others stay as typed.
    pub(super) fn measured_job(&mut self, view: View, measure: Option<Measure>) -> &DerivedJob {
        let measure = measure.filter(|_| view == View::Plain);
        let make = || DerivedJob::new(self.b, view, measure, &self.architectures);
        self.views.entry((view, measure)).or_insert_with(make)
    }

    /// What a name without a view stands for. An extension's field wins over a built-in one, so that a field
    /// added to jobweir later does not change a site's policy.
    pub(super) fn target(&self, name: &str, index: Option<&str>) -> Option<Target> {
        match index.map(|index| index.trim().trim_matches(['"', '\''])) {
            None => self.guests.field(name).or_else(|| key::public_field(name).map(Target::Builtin)),
            Some(index) if index.is_empty() || index.contains("${") => None,
            Some(variable) if name == ENVIRONMENT => Some(Target::Variable(variable.into())),
            Some(count) if name == super::count::FAMILY => Some(Target::Jobs(count.into())),
            Some(option) if name == crate::spank::FAMILY => Some(self.spank_target(option)),
            Some(resource) => {
                let list = key::public_field(name).filter(|field| field.kind() == Kind::Resources)?;
                Some(Target::Count(list, resource.into()))
            }
        }
    }

    /// Like [`Self::target`], for a name that may end in an index.
    pub(super) fn indexed_target(&self, name: &str) -> Option<Target> {
        match name.strip_suffix(']').and_then(|open| open.split_once('[')) {
            Some((family, index)) => self.target(family, Some(index)),
            None => self.target(name, None),
        }
    }

    /// The names that a policy can read, with their kinds.
    pub(super) fn readable(&self) -> Vec<(String, Kind)> {
        let builtin =
            Field::ALL.iter().filter(|field| field.is_public()).map(|field| (field.name(), field.kind()));
        let others = [("AdvancedReservation", Kind::Text), ("Env[NAME]", Kind::Text)];
        let counts = self.ir.counts.iter().map(|count| (format!("Count[{}]", count.rule.label), Kind::Count));
        builtin
            .chain(others)
            .chain(self.ir.guest_fields())
            .map(|(name, kind)| (name.to_owned(), kind))
            .chain(counts)
            .collect()
    }

    pub(super) fn read(&mut self, view: View, target: &Target, body: &Body) -> Option<Reading> {
        let b = self.b;
        Some(match target {
            Target::Builtin(Field::CpuPerNodeFraction) if let Some(arch) = &body.execution_arch => {
                let body = Body { execution_arch: None, ..body.clone() };
                let arch = if arch.is_none() { Id::NONE } else { self.value(arch, Kind::Text, &body)? };
                self.measured_job(view, Some(body.measure)).clone().share_of(b, &self.architectures, arch)
            }
            Target::Builtin(Field::Cluster) if let Some(name) = self.resources.cluster() => {
                let name = b.constant(name);
                Reading {
                    low: name,
                    high: name,
                    is_set: Id::TRUE,
                    is_named: Id::TRUE,
                    ..self.derived_job(view).reading(Field::Cluster).clone()
                }
            }
            Target::Builtin(Field::Licenses) if matches!(view, View::Plain | View::Asked) => {
                self.all_licenses(view)
            }
            Target::Builtin(field) => {
                self.ir.reads.insert(*field);
                self.ir
                    .reads
                    .extend(matches!(field, Field::Weekday | Field::TimeOfDay).then_some(Field::Now));
                self.measured_job(view, Some(body.measure)).reading(*field).clone()
            }
            Target::Guest(extension, hook) => self.guest_field(view, body.measure, (*extension, *hook))?,
            Target::Count(list, name) => {
                let count = self.resource_count(view, *list, name);
                Reading::new(Kind::Count, count, b.compare(count, Comparison::Greater, b.constant(0)))
            }
            Target::Spank { name, .. } => self.spank_reading(view, name),
            Target::Jobs(name) => {
                self.count_reading(name).unwrap_or(Reading::new(Kind::Count, Id::NONE, Id::FALSE))
            }
            Target::Variable(name) => self.variable_reading(view, name),
        })
    }

    /// Notes the name in `Licenses[name]`, which the cluster should have, and checks those in `Spank[name]` and `Count[name]`.
    pub(super) fn mention_counted(&mut self, target: &Target, span: Span) {
        self.check_spank_target(target, span);
        if let Target::Jobs(name) = target {
            self.check_count(name, span);
        }
        if let Target::Count(field, name) = target {
            let text = name.clone();
            self.mentions.push(Mention { field: *field, text, span, is_written: false, is_negated: false });
        }
    }

    /// Reports an unknown word, if the `name` in it is one of Slurm's options or keys. Returns whether it did.
    pub(super) fn points_to_a_field(&mut self, span: Span, what: &str, word: &str, name: &str) -> bool {
        let help = match (Field::of_option(name), options::without_a_field(name)) {
            _ if key::public_field(name).is_some() => return false,
            (Some((field, option)), _) => {
                let right =
                    word.rsplit_once(name).map(|(head, tail)| format!("{head}{}{tail}", field.name()));
                format!(
                    "did you mean `{}`? `{option}` is the field `{}`",
                    right.unwrap_or_default(),
                    field.name()
                )
            }
            (_, Some((option, reason))) => format!("`{option}` has no field. {reason}"),
            _ => return false,
        };
        self.reader.error_with(span, format!("unknown {what} `{word}`"), help);
        true
    }

    /// Has a submission remember the value of an expression under `key`, for updates to find.
    pub(super) fn remember(&self, key: &str, id: Id) -> Id {
        self.b.add(Expr::CapturedAtSubmit(key.into(), id))
    }
}
