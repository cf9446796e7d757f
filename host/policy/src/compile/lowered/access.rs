//! `Access` and `DefaultFor`: who may use a QOS, and who gets it without asking.

use std::collections::{HashMap, HashSet};

use super::Place;
use super::builder::{Name, Operand};
use super::level::Level;
use crate::compile::Compiler;
use crate::compile::key::View;
use crate::ir::Comparison::Equal;
use crate::ir::{Assignment, Effect, Id};
use crate::section_keys::AUDIENCE;
use crate::yaml::{Entry, Node, Shape, Span};
use crate::{Field, Text};

/// The field that each list of [`AUDIENCE`] tests.
const FIELDS: [&str; AUDIENCE.len()] = ["User", "Groups", "AccountAncestor", "Partition"];

/// One list of [`AUDIENCE`], as typed.
struct Listed {
    /// Its index there.
    rank: usize,
    /// The value for a test of its field.
    wanted: Node,
    /// The names that it spells out; a table has none.
    names: Vec<(Text, Span)>,
}

impl Compiler<'_> {
    /// A job that is in any one of the lists may use the QOS.
    pub(super) fn access(&mut self, level: &Level) {
        let Some(entry) = &level.access else { return };
        let lists = self.lists(entry);
        if lists.is_empty() {
            return;
        }
        if let [only] = &lists[..] {
            self.check_defaults_are_open(level, only);
        }
        let kinds: Vec<_> = lists.iter().map(|list| AUDIENCE[list.rank].to_ascii_lowercase()).collect();
        let message = format!(
            "QOS `{}` is only for certain {}, and this job is not among them\n\
             choose another QOS, or ask the site's administrators for access",
            Name(&level.name).escaped(),
            kinds.join(" or "),
        );
        let tests: Vec<_> = lists.iter().map(|list| (FIELDS[list.rank], &list.wanted)).collect();
        self.lowered(Place::Last, &["qos", &level.name, "access"], entry.span)
            .when("Qos", Name(&level.name))
            .require("RequireAnyOf", tests, &message, "ESLURM_INVALID_QOS")
            .add();
    }

    /// If `Access` has one list, and `DefaultFor` has a name that is not in it, every such job without a QOS is refused.
    /// Names can show that only for users and partitions, since one group or account may be within another.
    fn check_defaults_are_open(&mut self, level: &Level, open: &Listed) {
        if open.names.is_empty() || !matches!(AUDIENCE[open.rank], "Users" | "Partitions") {
            return;
        }
        let is_open: HashSet<_> = open.names.iter().map(|(name, _)| name).collect();
        let defaults = level.default_for.iter().flat_map(|entry| self.lists(entry));
        let names =
            Vec::from_iter(defaults.filter(|list| list.rank == open.rank).flat_map(|list| list.names));
        for (name, span) in names.iter().filter(|(name, _)| !is_open.contains(name)) {
            let message = format!("`{name}` gets QOS `{}` by default, but has no access to it", level.name);
            self.reader.warn(*span, message, "add the name to `Access`, or jobs without --qos are refused");
        }
    }

    /// When a job moves to an account with another default QOS, Slurm keeps the old one, but the rules would judge the
    /// new one. So a default with `Access` or `Reservations` is written into the job, for the next update to replace.
    pub(super) fn write_out_the_default(&mut self, levels: &[Level]) {
        let guarded: Vec<_> = levels
            .iter()
            .filter_map(|level| {
                Some((&level.name, level.access.as_ref().or(level.reservations.as_ref())?.span))
            })
            .collect();
        let Some((_, span)) = guarded.first() else { return };
        let (b, qos) = (self.b, self.derived_job(View::Plain).reading(Field::Qos).clone());
        let is_guarded =
            guarded.iter().map(|(name, _)| b.compare(qos.low, Equal, b.constant((*name).clone())));
        let when = b.all([b.not(qos.is_set), b.any(is_guarded)]);
        let assignments = vec![Assignment { field: Field::Qos, when, value: qos.low }];
        self.lowered(Place::Last, &["qos", "default"], *span)
            .effect("DefaultQos: ${Qos}", Effect::Write { lacks_value: Id::FALSE, assignments })
            .add();
    }

    /// The rule of the weakest list runs first, so that each stronger one overwrites it. All overwrite `defaults`.
    pub(super) fn default_qos(&mut self, levels: &[Level]) {
        let mut claims = Vec::new();
        for level in levels {
            let lists = level.default_for.iter().flat_map(|entry| self.lists(entry));
            claims.extend(lists.map(|list| (level, list)));
        }
        self.check_claims(&claims);
        claims.sort_by_key(|(_, list)| list.rank);
        for (level, list) in claims.iter().rev() {
            let (key, field) = (AUDIENCE[list.rank], FIELDS[list.rank]);
            let purpose = format!("default-for-{}", key.to_ascii_lowercase());
            self.lowered(Place::First, &["qos", &level.name, &purpose], list.wanted.span)
                .when("AskedQos", "None")
                .when(field, &list.wanted)
                .apply("ExecutionQos", Name(&level.name))
                .add();
        }
    }

    fn check_claims(&mut self, claims: &[(&Level, Listed)]) {
        let mut claimed = HashMap::new();
        for (level, list) in claims {
            for (name, span) in &list.names {
                let is_folded = AUDIENCE[list.rank] == "Accounts";
                let spelling = if is_folded { name.to_ascii_lowercase() } else { name.to_string() };
                let (other, first) = *claimed.entry((list.rank, spelling)).or_insert((&level.name, *span));
                if *other != level.name {
                    let help = format!("it has `{other}` from {}", self.reader.place(first));
                    self.reader.error_with(*span, format!("`{name}` already has a default QOS"), help);
                }
            }
        }
    }

    fn lists(&mut self, entry: &Entry) -> Vec<Listed> {
        let errors = self.reader.errors();
        let values = self.caseless_members(entry, AUDIENCE);
        if values.iter().all(Option::is_none) && self.reader.errors() == errors {
            let help = "give it `Users`, `Groups`, `Accounts` or `Partitions`";
            self.reader.error_with(entry.span, format!("`{}` names nobody", entry.key), help);
        }
        values.into_iter().enumerate().filter_map(|(rank, node)| Some(self.listed(rank, node?))).collect()
    }

    /// Takes `jon,jill` for two names, as sacctmgr and Moab do.
    fn listed(&mut self, rank: usize, node: &Node) -> Listed {
        if let Shape::Map(_) = node.shape {
            return Listed { rank, wanted: node.clone(), names: Vec::new() };
        }
        let mut names = Vec::new();
        for item in node.items() {
            let typed = self.reader.text(item).into_iter().flat_map(|text| text.split(','));
            names.extend(
                typed
                    .map(str::trim)
                    .filter(|name| !name.is_empty())
                    .map(|name| (Text::from(name), item.span)),
            );
        }
        // Only a group from a directory service is likely to have a space in its name.
        for (name, span) in names.iter().filter(|(name, _)| name.contains(' ') && AUDIENCE[rank] != "Groups")
        {
            self.reader.error_with(*span, format!("`{name}` is not one name"), "put commas between names");
        }
        for (name, span) in names.iter().filter(|(name, _)| name.contains(['*', '?'])) {
            self.reader.error_with(
                *span,
                format!("`{name}` is a pattern, and not a name"),
                "list each name, or use a table",
            );
        }
        let items = names.iter().map(|(name, span)| Name(name).at(*span)).collect();
        Listed { rank, wanted: Node { span: node.span, shape: Shape::List(items) }, names }
    }
}
