//! How a job may ask for modes: with their architecture, joined by AND, supported, and one from each group.

use super::section::{Architecture, Group};
use crate::compile::Compiler;
use crate::compile::key::{Suffix, View};
use crate::compile::lowered::Place;
use crate::compile::lowered::builder::Name;
use crate::ir::Comparison::Equal;
use crate::ir::{Binary, Edit, Expr, Id, Unary};
use crate::{Field, Kind, Text};

/// The options that can name modes. Slurm tries `--prefer` in place of `--constraint`, so either can reboot nodes.
pub(super) const OPTIONS: [Field; 2] = [Field::Features, Field::Prefer];

/// A Lua pattern for Slurm's operators other than AND: OR, matching OR, and counts.
const OTHER_OPERATORS: &str = "[|*%[]";

const CODE: &str = "ESLURM_INVALID_FEATURE";

/// A requirement: what `explain` shows, whether it holds, and the refusal.
type Demand = (String, Id, Id);

impl Compiler<'_> {
    /// Whether an option names a feature, under whatever operator.
    pub(super) fn names_feature(&mut self, field: Field, name: &Text) -> Id {
        let (b, list) = (self.b, self.expression_in(field));
        let is_it = b.compare(b.add(Expr::Member), Equal, b.constant(name.clone()));
        b.is_set(b.add(Expr::Find(Kind::Features, list, is_it)))
    }

    pub(super) fn asks_for(&mut self, architecture: &Architecture<'_>) -> Id {
        let b = self.b;
        b.compare(self.expression_in(Field::Arch), Equal, b.constant(architecture.name.clone()))
    }

    pub(super) fn check_modes_in(&mut self, field: Field, own: &Architecture<'_>, all: &[Architecture<'_>]) {
        let (b, option) = (self.b, field.row().option);
        // The defaults are joined to the constraint of every job on the architecture.
        let mut named = Vec::from_iter((field == Field::Features).then(|| self.asks_for(own)));
        for mode in own.modes() {
            // Another architecture may have a mode of the same name, and then judges its own jobs.
            let others =
                all.iter().filter(|other| other.name != own.name && other.modes().any(|its| its == mode));
            let is_theirs = b.any(Vec::from_iter(others.map(|other| self.asks_for(other))));
            named.push(b.all([self.names_feature(field, mode), b.not(is_theirs)]));
        }
        let (text, holds, message) = self.joined_by_and(field, own);
        let mut demands = Vec::new();
        for group in &own.groups {
            demands.extend(self.supported(field, own, group));
            demands.push(self.one_of(field, group));
        }
        let name = Name(own.name).escaped();
        let elsewhere = format!(
            "{option} names a mode of {name} nodes, but the job does not ask for those\n\
             ask for {name} with --constraint, or take the mode out"
        );
        let rule = self
            .lowered(Place::First, &["modes", own.name, option.trim_start_matches('-')], own.span)
            .when_holds(&format!("{option} has or gets a mode"), b.any(named))
            .require_holds(&text, holds, message, CODE)
            .require("RequireArch", Name(own.name), &elsewhere, CODE);
        demands
            .iter()
            .fold(rule, |rule, (text, holds, message)| rule.require_holds(text, *holds, *message, CODE))
            .add();
    }

    pub(super) fn expression_in(&mut self, field: Field) -> Id {
        self.derived_job(View::Plain).reading(field).low
    }

    /// The pattern already implies that every named mode is demanded of all nodes, but the prover cannot see that.
    fn joined_by_and(&mut self, field: Field, own: &Architecture<'_>) -> Demand {
        let (b, list) = (self.b, self.expression_in(field));
        let pattern = self.compiled(&OTHER_OPERATORS.into(), Suffix::RegexMatch);
        let mut faults = Vec::from_iter(pattern.map(|pattern| b.unary(Unary::Matches(pattern), list)));
        for mode in own.modes() {
            let added = b.binary(Binary::Edit(Kind::Features, Edit::Add), list, b.constant(mode.clone()));
            faults.push(
                b.all([self.names_feature(field, mode), b.not(b.binary(Binary::Same(field), list, added))]),
            );
        }
        let message = format!(
            "node modes can only be joined by AND\nevery job on {} nodes has modes, so take `|`, `*` and `[]` out of {}",
            own.name,
            field.row().option
        );
        ("modes are joined by AND".to_owned(), b.not(b.any(faults)), b.constant(message))
    }

    fn supported(&mut self, field: Field, own: &Architecture<'_>, group: &Group<'_>) -> Vec<Demand> {
        let (b, offered) = (self.b, Vec::from_iter(group.offered().map(Text::as_str)).join(", "));
        let refuse = |mode: &Text| {
            let message = format!(
                "{} nodes do not support the {} mode {mode}\nin {}, choose from {offered}",
                own.name,
                group.name,
                field.row().option
            );
            (format!("no {mode}"), b.not(self.names_feature(field, mode)), b.constant(message))
        };
        group.unsupported.iter().map(refuse).collect()
    }

    fn one_of(&mut self, field: Field, group: &Group<'_>) -> Demand {
        let b = self.b;
        let named: Vec<_> =
            group.offered().map(|mode| (self.names_feature(field, mode), b.constant(mode.clone()))).collect();
        let with_later =
            |at: usize| b.all([named[at].0, b.any(named[at + 1..].iter().map(|(is_named, _)| *is_named))]);
        let nothing = b.constant("");
        let message = b.join([
            b.constant(format!("a node has one {} mode, but you asked for ", group.name)),
            b.cases(named.iter().copied(), nothing),
            b.constant(" and "),
            b.cases(named.iter().copied().rev(), nothing),
            b.constant(format!("\nkeep one of them in {}", field.row().option)),
        ]);
        (format!("one {} mode", group.name), b.not(b.any((0..named.len()).map(with_later))), message)
    }
}
