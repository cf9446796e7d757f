//! Finds the partitions, QOS, accounts and licences that a policy names and neither it nor the cluster has,
//! and the SPANK options whose names Slurm has taken.

use std::collections::{BTreeMap, BTreeSet};

use jobweir_clients::commands_with_option;
use jobweir_policy::ir::{Mention, Rule, Stage};
use jobweir_policy::syntax::{names, resources};
use jobweir_policy::yaml::suggest;
use jobweir_policy::{Field, Severity, Text, Trait, spank};
use jobweir_prove::Property;

use super::Lint;

/// Suggestions cost a pass over all known names, so only so many get one.
const MOST_SUGGESTIONS: usize = 100;

/// Words shorter than this differ by one letter on purpose: `cpu` and `gpu`, `fat` and `fast`.
const SHORTEST_MISSPELT: usize = 5;

impl Lint<'_> {
    pub(super) fn unknown_names(&mut self) {
        let facts = self.facts;
        // A typed file need not list an account that it names as a parent or a default.
        let parents = facts.accounts.values().filter_map(|account| account.parent.as_ref());
        let defaults = facts.users.values().filter_map(|user| user.default_account.as_ref());
        let accounts =
            facts.accounts.keys().chain(parents).chain(defaults.filter(|_| !facts.accounts.is_empty()));
        let declarations = &self.ir.declarations;
        let declared_qos = Vec::from_iter(declarations.qos_names());
        let declared_accounts =
            Vec::from_iter(declarations.account_names().filter(|_| !facts.accounts.is_empty()));
        let lacks = |noun: &'static str| move |name: &str| format!("the cluster has no {noun} `{name}`");
        self.compare(&[Field::Partition], &facts.partitions.keys().collect(), lacks("partition"));
        let qos = facts.qos.keys().chain(&declared_qos).collect();
        if self.must_declare_qos() {
            self.compare(&[Field::Qos], &qos, undeclared);
        } else if !facts.qos.is_empty() {
            self.compare(&[Field::Qos], &qos, lacks("QOS"));
        }
        let accounts = accounts.chain(&declared_accounts).collect();
        self.compare(&[Field::Account, Field::AccountAncestor], &accounts, lacks("account"));
        self.compare(&[Field::Licenses], &facts.licenses.keys().collect(), lacks("licence"));
    }

    /// Slurm ignores a SPANK option that is named like one of its own. This is only a warning, since
    /// a later Slurm may take the name of an option that a working policy declares.
    pub(super) fn shadowed_spank_options(&mut self) {
        let release = self.facts.release.unwrap_or_default();
        for option in &self.ir.spank {
            let commands = commands_with_option(&option.name, release).join(", ");
            if !commands.is_empty() {
                let message =
                    format!("`--{}` is an option of Slurm {release} itself ({commands})", option.name);
                let field = spank::field(&option.name);
                let help = format!("there Slurm ignores the plugin's, so `{field}` is never set");
                self.warn(option.span, message, help);
            }
        }
    }

    /// A site that declares only some of its QOS waives the property.
    fn must_declare_qos(&self) -> bool {
        let is_waived = self.ir.settings.waivers.contains_key(<&str>::from(Property::QosDeclared));
        self.ir.declarations.qos.is_some() && !is_waived
    }

    /// The QOS that the policy writes, and that only one of its `qos` section and the cluster has.
    pub(super) fn qos_mismatches(&mut self) {
        let (ir, live) = (self.ir, &self.facts.qos);
        let declared = BTreeSet::from_iter(ir.declarations.qos_names());
        if declared.is_empty() || live.is_empty() {
            return;
        }
        let mentions = ir.rules.iter().flat_map(|rule| &rule.mentions);
        for mention in mentions.filter(|mention| mention.is_written && mention.field == Field::Qos) {
            for name in names_in(mention) {
                let (message, help) = match (declared.contains(&name), live.contains_key(&name)) {
                    (true, false) => (
                        format!("the cluster has no QOS `{name}` yet"),
                        "run `jobweir accounting apply` before this policy is in force",
                    ),
                    (false, true) if self.must_declare_qos() => {
                        (undeclared(&name), "add it to `qos`, or `accounting apply --prune` deletes it")
                    }
                    _ => continue,
                };
                self.warn(mention.span, message, help);
            }
        }
    }

    /// Writing an unknown name fails every job that gets it, so that is an error. An empty `known` means that
    /// the facts do not list such names.
    fn compare(&mut self, fields: &[Field], known: &BTreeSet<&Text>, message: impl Fn(&str) -> String) {
        if known.is_empty() {
            return;
        }
        let logical = self.logical_names(fields, known);
        for rule in &self.ir.rules {
            for (mention, name) in unknown_in(rule, fields, known) {
                // A logical name may be written too, while a queue can still replace it.
                if logical.contains(&name) && (!mention.is_written || rule.stage < Stage::Queue) {
                    continue;
                }
                let severity = if mention.is_written { Severity::Error } else { Severity::Warning };
                let others = known.iter().copied().chain(logical.iter().filter(|other| **other != name));
                let help = (self.found.len() < MOST_SUGGESTIONS).then(|| suggest(&name, others)).flatten();
                self.report(severity, mention.span, message(&name), help);
            }
        }
    }

    /// The names that only the policy knows, as `regular` where the cluster has `regular_0` and `regular_1`: a rule
    /// tests for one, and puts another in its place.
    fn logical_names(&self, fields: &[Field], known: &BTreeSet<&Text>) -> BTreeSet<Text> {
        let mut uses = BTreeMap::<Text, usize>::new();
        for rule in &self.ir.rules {
            let written: Vec<_> = self.ir.written_in(rule).collect();
            let unknown = unknown_in(rule, fields, known);
            let is_written =
                |name: &Text| unknown.iter().any(|(mention, same)| mention.is_written && same == name);
            for (mention, name) in &unknown {
                if written.contains(&mention.field) && !mention.is_negated && !is_written(name) {
                    // A rule with this name as its label counts as a second use, so the name is no typo.
                    *uses.entry(name.clone()).or_default() += 1 + usize::from(rule.label == *name);
                }
            }
        }
        let repeated = uses.iter().filter(|(_, uses)| **uses > 1).map(|(name, _)| name);
        let trusted: Vec<&Text> = known.iter().copied().chain(repeated).collect();
        let once = uses.iter().filter(|(_, uses)| **uses == 1).map(|(name, _)| name).take(MOST_SUGGESTIONS);
        let typos: BTreeSet<_> =
            once.filter(|name| trusted.iter().any(|meant| is_typo(name, meant))).collect();
        uses.keys().filter(|name| !typos.contains(name)).cloned().collect()
    }
}

fn undeclared(qos: &str) -> String {
    format!("QOS `{qos}` is not declared")
}

/// The names of these fields that a rule spells out and the cluster lacks.
fn unknown_in<'r>(rule: &'r Rule, fields: &[Field], known: &BTreeSet<&Text>) -> Vec<(&'r Mention, Text)> {
    let mentions = rule.mentions.iter().filter(|mention| fields.contains(&mention.field));
    let named = mentions.flat_map(|mention| names_in(mention).into_iter().map(move |name| (mention, name)));
    named.filter(|(_, name)| !known.contains(name)).collect()
}

/// Whether two names differ only by one typo inside a long word. A letter added at the end, as in
/// `regularx`, makes another name.
fn is_typo(typed: &str, meant: &str) -> bool {
    let is_separator = |letter: char| !letter.is_alphabetic();
    let mut words = typed.split(is_separator).zip(meant.split(is_separator));
    typed.len().abs_diff(meant.len()) <= 1
        && words.any(|(typed, meant)| {
            meant.len() >= SHORTEST_MISSPELT && !typed.starts_with(meant) && !meant.starts_with(typed)
        })
        && strsim::osa_distance(typed, meant) == 1
}

/// The names in a literal, as Slurm would compare them.
pub(super) fn names_in(mention: &Mention) -> Vec<Text> {
    let text = if mention.field.is(Trait::Folded) {
        mention.text.to_ascii_lowercase()
    } else {
        mention.text.to_string()
    };
    match mention.field {
        Field::Licenses => resources::terms(&text).map(|term| term.name.into()).collect(),
        _ => names::split(&text).map(|name| name.trim().into()).collect(),
    }
}
