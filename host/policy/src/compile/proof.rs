//! The sections that add no rule: `invariants` and `settings`.

use std::collections::HashMap;

use jiff::tz::TimeZone;

use super::Compiler;
use super::extension::Within;
use super::rule::Body;
use crate::ir::{Rule, Stage};
use crate::section_keys::{INVARIANT, PROPERTIES, SETTINGS, TIME_ZONE};
use crate::syntax::dates;
use crate::yaml::{Entry, Node};

impl Compiler<'_> {
    /// Must be called last: the fields that only invariants read are not to count as read by the rules.
    pub(super) fn invariants(&mut self, section: &Node) {
        let reads = self.ir.reads.clone();
        let are_read = Vec::from_iter(self.ir.counts.iter().map(|count| count.is_read));
        let mut labels = HashMap::new();
        for node in self.reader.list(section) {
            let Some(invariant) = self.invariant(node) else { continue };
            if let Some(first) = labels.insert(invariant.label.clone(), node.span) {
                let message = format!("two invariants are labelled `{}`", invariant.label);
                let help = format!("the other is at {}", self.reader.place(first));
                self.reader.error_with(node.span, message, help);
            }
            self.ir.invariants.push(invariant);
        }
        self.ir.counts.iter_mut().zip(are_read).for_each(|(count, is_read)| count.is_read = is_read);
        // A witness has buffers only if the policy counts as reading them.
        self.ir.reads.retain(|field| reads.contains(field) || crate::buffers::is_about_them(*field));
    }

    fn invariant(&mut self, node: &Node) -> Option<Rule> {
        let [label, description, criteria, requirements] =
            self.reader.members(node, "an invariant", INVARIANT);
        let label = label.or_else(|| self.reader.fail(node.span, "an invariant needs a `Label`"));
        let label = label.and_then(|label| self.reader.text(label).cloned());
        let mut body = Body { label: label.clone().unwrap_or_default(), ..Body::default() };
        let mut rule = Rule::new(body.label.clone(), node.span, Stage::Postprocess);
        rule.description = description.and_then(|node| self.reader.text(node).cloned());
        self.guests.within = Within::Invariant;
        if let Some(node) = criteria {
            rule.criteria = self.criteria(node, &mut body);
        }
        let errors = self.reader.errors();
        rule.requirements = requirements.map(|node| self.requirements(node, &mut body)).unwrap_or_default();
        if rule.requirements.is_empty() && self.reader.errors() == errors {
            self.reader.error(node.span, "an invariant needs `Requirements`");
        }
        self.guests.within = Within::Rule;
        self.check_depth(node.span);
        rule.mentions = std::mem::take(&mut self.mentions);
        label.map(|_| rule)
    }

    /// Must be called before any date is read.
    pub(super) fn time_zone(&mut self, sections: &[Entry]) {
        let settings = sections.iter().filter(|section| section.key == "settings");
        let mut keys = settings.flat_map(|section| crate::ir::entries(&section.value));
        let named = keys.find(|entry| entry.key == TIME_ZONE).and_then(|Entry { value, .. }| {
            let zone = dates::named_zone(self.reader.text(value)?.trim());
            zone.map_err(|error| self.reader.error(value.span, error)).ok()
        });
        self.ir.settings.names_time_zone = named.is_some();
        self.ir.settings.time_zone = named.unwrap_or_else(TimeZone::system);
        self.reader.time_zone = Some(self.ir.settings.time_zone.clone());
    }

    pub(super) fn settings(&mut self, section: &Node) {
        let [waive, trust, note, ..] = self.reader.members(section, "`settings`", SETTINGS);
        self.ir.settings.keeps_note = note.and_then(|node| self.reader.flag(node)).unwrap_or(true);
        self.ir.settings.trusts_administrators =
            trust.and_then(|node| self.reader.flag(node)).unwrap_or(false);
        for entry in waive.map_or(&[][..], |node| self.reader.map(node, "`Waive`")) {
            if !PROPERTIES.contains(&entry.key.as_str()) {
                self.reader.unknown(entry.span, "property", &entry.key, PROPERTIES);
            } else if entry.value.is_none() || entry.value.summary().trim().is_empty() {
                let help = "say why the property need not hold";
                self.reader.error_with(entry.span, "a waiver needs its reason", help);
            } else if let Some(reason) = self.reader.text(&entry.value) {
                self.ir.settings.waivers.insert(entry.key.clone(), reason.clone());
            }
        }
    }
}
