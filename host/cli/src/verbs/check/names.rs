//! Finds the partitions, QOS, accounts and licences that a policy names and the cluster does not have.

use std::collections::BTreeSet;

use jobweir_policy::form::{Mention, Rule};
use jobweir_policy::syntax::{names, resources};
use jobweir_policy::yaml::suggest;
use jobweir_policy::{Field, Severity, Text};

use super::Lint;

/// Suggestions cost a pass over all known names, so only so many get one.
const MOST_SUGGESTIONS: usize = 100;

impl Lint<'_> {
    pub(super) fn unknown_names(&mut self) {
        let facts = self.facts;
        // A typed file need not list an account that it names as a parent or a default.
        let parents = facts.accounts.values().filter_map(|account| account.parent.as_ref());
        let defaults = facts.users.values().filter_map(|user| user.default_account.as_ref());
        let accounts =
            facts.accounts.keys().chain(parents).chain(defaults.filter(|_| !facts.accounts.is_empty()));
        self.compare(&[Field::Partition], "partition", &facts.partitions.keys().collect());
        self.compare(&[Field::Qos], "QOS", &facts.qos.keys().collect());
        self.compare(&[Field::Account, Field::AccountAncestor], "account", &accounts.collect());
        self.compare(&[Field::Licenses], "licence", &facts.licenses.keys().collect());
    }

    /// Writing an unknown name fails every job that gets it, so that is an error. With nothing `known`, the facts
    /// do not cover these names.
    fn compare(&mut self, fields: &[Field], noun: &str, known: &BTreeSet<&Text>) {
        let form = self.form;
        let unknown = |rule: &Rule| {
            let mentions =
                rule.mentions.iter().filter(|mention| fields.contains(&mention.field) && !known.is_empty());
            let named = mentions
                .flat_map(|mention| names_in(mention).into_iter().map(|name| (mention.clone(), name)));
            named.filter(|(_, name)| !known.contains(name)).collect::<Vec<_>>()
        };
        // A name that only the policy knows is fine, if a rule that tests for it puts another in its place.
        let mut logical = BTreeSet::new();
        for rule in &form.rules {
            let replaces =
                |field| rule.actions.iter().any(|action| form.written_by(&action.effect).contains(&field));
            let (written, tested): (Vec<_>, Vec<_>) =
                unknown(rule).into_iter().partition(|(mention, _)| mention.is_written);
            let replaced =
                tested.into_iter().filter(|(mention, _)| replaces(mention.field)).map(|(_, name)| name);
            logical.extend(replaced.filter(|name| written.iter().all(|(_, same)| same != name)));
        }
        for rule in &form.rules {
            let is_before_the_queues = rule.stage < jobweir_policy::form::Stage::Queue;
            for (mention, name) in unknown(rule) {
                if logical.contains(&name) && (!mention.is_written || is_before_the_queues) {
                    continue;
                }
                let severity = if mention.is_written { Severity::Error } else { Severity::Warning };
                let help = (self.found.len() < MOST_SUGGESTIONS).then(|| suggest(&name, known)).flatten();
                self.report(severity, mention.span, format!("the cluster has no {noun} `{name}`"), help);
            }
        }
    }
}

/// The names in a literal, as Slurm would compare them.
pub(super) fn names_in(mention: &Mention) -> Vec<Text> {
    let text =
        if mention.field.row().folded { mention.text.to_ascii_lowercase() } else { mention.text.to_string() };
    match mention.field {
        Field::Licenses => resources::terms(&text).map(|term| term.name.into()).collect(),
        _ => names::split(&text).map(|name| name.trim().into()).collect(),
    }
}
