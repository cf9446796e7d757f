//! Compiles rules and queues, and the sections that are rules in disguise.

use std::collections::HashMap;

use super::Compiler;
use super::action::APPEND_ACCOUNT;
use super::extension::Within;
use super::key::{self, Verb};
use super::variable;
use crate::ir::{Action, CriteriaSet, Expr, Id, Measure, Rule, Stage};
use crate::yaml::{Entry, Node, Span};
use crate::{Field, Kind, Text};

/// NERSC's slides spell `MatchingCriteria` so in one place, and people copy from them.
const MISSPELT: &str = "MatchingCritera";

/// The keys that rules and queues share.
const BODY_KEYS: [&str; 7] =
    ["Description", "MatchingCriteria", "Requirements", "Apply", "Enforce", "Class", "Except"];

/// What the keys of one rule or queue know of each other.
#[derive(Clone, Default)]
pub(super) struct Body {
    pub label: Text,
    /// The extension that is its `Class`.
    pub class: Option<usize>,
    pub execution_arch: Option<Node>,
    pub appends_account: bool,
    /// `${0}`, `${1}` and so on, from the last pattern.
    pub captures: Vec<Id>,
    /// Whether the set of criteria being read holds `Event: submit`.
    pub is_persistent: Id,
    /// Whether the criteria being read act by failing: under `Not`, or as requirements.
    pub is_negated: bool,
    /// How the key being read takes sizes.
    pub measure: Measure,
}

impl Rule {
    /// A rule that matches every job and does nothing.
    pub(super) fn new(label: Text, span: Span, stage: Stage) -> Self {
        let criteria = vec![CriteriaSet { span, tests: Vec::new(), is_persistent: Id::FALSE }];
        Self { label, span, stage, criteria, ..Self::default() }
    }
}

impl Compiler<'_> {
    pub(super) fn add_rule(&mut self, rule: Rule) {
        self.check_depth(rule.span);
        self.ir.rules.push(Rule { mentions: std::mem::take(&mut self.mentions), ..rule });
    }

    pub(super) fn exempt(&mut self, section: &Entry) {
        if !self.reader.list(&section.value).is_empty() {
            let criteria =
                self.criteria(&section.value, &mut Body { label: section.key.clone(), ..Body::default() });
            for map in section.value.items().iter().filter(|map| map.is_empty_map()) {
                self.reader.warn(map.span, "this exempts every job", "to exempt none, write `[]`");
            }
            self.add_rule(Rule { criteria, ..Rule::new(section.key.clone(), section.span, Stage::Exempt) });
        }
    }

    pub(super) fn defaults(&mut self, section: &Entry) {
        let mut rule = Rule::new(section.key.clone(), section.span, Stage::Preprocess);
        for entry in self.reader.map(&section.value, "`defaults`") {
            let as_action = format!("Default{}", entry.key);
            let effect = match (key::public_field(&entry.key), variable::action(&as_action)) {
                (Some(field), _) => self.write(Verb::Default, field, entry, &Body::default()),
                (_, Some((verb, name))) => self.set_variable(verb, name, entry, &Body::default()),
                _ => {
                    let writable =
                        Field::ALL.iter().filter(|field| field.is_writable()).map(|field| field.name());
                    if !self.points_to_a_field(entry.span, "field", &entry.key, &entry.key) {
                        self.reader.unknown(entry.span, "field", &entry.key, writable);
                    }
                    continue;
                }
            };
            rule.actions.extend(effect.map(|effect| Action {
                span: entry.span,
                text: entry.summary(),
                is_repeated: false,
                effect,
            }));
        }
        if !rule.actions.is_empty() {
            self.add_rule(rule);
        }
    }

    pub(super) fn rules<'n>(&mut self, sections: impl Iterator<Item = &'n Entry>, stage: Stage) {
        let mut labels = HashMap::new();
        let mut count = 0;
        for section in sections {
            for node in self.reader.list(&section.value) {
                count += 1;
                let errors = self.reader.errors();
                let (label, rule) = self.body(node, "Label", |compiler, label| {
                    let label = label.and_then(|label| compiler.reader.text(label).cloned());
                    Rule::new(
                        label.unwrap_or_else(|| format!("{} {count}", section.key).into()),
                        node.span,
                        stage,
                    )
                });
                if let Some(label) = label
                    && let Some(first) = labels.insert(rule.label.clone(), label.span)
                {
                    let help = format!("the other is at {}", self.reader.place(first));
                    self.reader.warn(label.span, format!("two rules are labelled `{}`", rule.label), help);
                }
                if rule.requirements.is_empty() && rule.actions.is_empty() && self.reader.errors() == errors {
                    self.reader.warn(node.span, "this rule does nothing", "add `Requirements` or `Apply`");
                }
                self.add_rule(rule);
            }
        }
    }

    pub(super) fn queues<'n>(&mut self, sections: impl Iterator<Item = &'n Entry>) {
        let mut names = HashMap::new();
        for section in sections {
            for entry in self.reader.map(&section.value, "`queues`") {
                if let Some(first) =
                    names.insert(&entry.key, entry.span).filter(|first| first.source != entry.span.source)
                {
                    let help = format!("the other is at {}", self.reader.place(first));
                    self.reader.error_with(
                        entry.span,
                        format!("there is already a queue `{}`", entry.key),
                        help,
                    );
                }
                let (_, queue) = self.body(&entry.value, "EvaluationPriority", |compiler, priority| Rule {
                    priority: priority
                        .and_then(|node| compiler.reader.number(node, Kind::Count))
                        .unwrap_or(0),
                    ..Rule::new(entry.key.clone(), entry.span, Stage::Queue)
                });
                self.add_rule(queue);
            }
        }
    }

    /// Compiles a body. It has one key of its own kind, from whose value `start` makes the empty rule.
    pub(super) fn body<'n>(
        &mut self,
        node: &'n Node,
        own_key: &str,
        start: impl FnOnce(&mut Self, Option<&Node>) -> Rule,
    ) -> (Option<&'n Node>, Rule) {
        let entries = self.reader.map(node, "a rule or queue");
        self.check_body_keys(entries, own_key);
        let member = |key| entries.iter().find(|entry| entry.key == key).map(|entry| &entry.value);
        let [description, criteria, requirements, apply, enforce, class, except] = BODY_KEYS.map(member);
        let mut rule = start(self, member(own_key));
        rule.description = description.and_then(|node| self.reader.text(node).cloned());
        rule.is_trial = enforce.is_some_and(|node| self.is_trial(node));
        self.guests.within = if rule.is_trial { Within::Trial } else { Within::Rule };

        let maps = apply.map_or(&[][..], |node| self.reader.list(node));
        let actions: Vec<&Entry> = maps.iter().flat_map(|map| self.reader.map(map, "`Apply`")).collect();
        let mut body = self.body_context(&rule.label, class, &actions);
        if let Some(node) = criteria.or(member(MISSPELT)) {
            rule.criteria = self.criteria(node, &mut body);
        }
        rule.requirements = requirements.map(|node| self.requirements(node, &mut body)).unwrap_or_default();
        let fixed = (0..body.captures.len()).map(|index| self.b.add(Expr::Capture(index))).collect();
        rule.captures = std::mem::replace(&mut body.captures, fixed);
        self.used_captures.clear();
        body.measure = Measure::Least;
        for entry in actions {
            let Some(action) = self.action(entry, &body) else { continue };
            rule.bounds.extend(self.bound_of(&action, entry, &body));
            rule.actions.push(action);
        }
        rule.captures.truncate(self.used_captures.last().map_or(0, |last| last + 1));
        for (index, capture) in rule.captures.iter_mut().enumerate() {
            *capture = if self.used_captures.contains(&index) { *capture } else { Id::NONE };
        }
        except.inspect(|node| self.except(&mut rule, node, &body));
        self.guests.within = Within::Rule;
        (member(own_key), rule)
    }

    fn check_body_keys(&mut self, entries: &[Entry], own_key: &str) {
        for entry in
            entries.iter().filter(|entry| entry.key != own_key && !BODY_KEYS.contains(&entry.key.as_str()))
        {
            let key = entry.key.as_str();
            let misplaced = |home| (format!("unknown key `{key}`"), format!("it belongs under `{home}`"));
            let (message, help) = match key {
                MISSPELT if entries.iter().any(|entry| entry.key == BODY_KEYS[1]) => {
                    (format!("`{MISSPELT}` repeats `MatchingCriteria`"), "join the two".to_owned())
                }
                MISSPELT => {
                    self.reader.warn(
                        entry.span,
                        format!("`{MISSPELT}` is read as `MatchingCriteria`"),
                        "add the missing `i`",
                    );
                    continue;
                }
                _ if key.starts_with("Require") && !key.starts_with("Requirem") && key.len() > 8 => {
                    misplaced("Requirements")
                }
                "Message" | "Code" | "Retry" => misplaced("Requirements"),
                _ if key::action(key).is_some() || key::OTHER_ACTIONS.contains(&key) => misplaced("Apply"),
                _ => {
                    self.reader.unknown(entry.span, "key", key, BODY_KEYS.into_iter().chain([own_key]));
                    continue;
                }
            };
            self.reader.error_with(entry.span, message, help);
        }
    }

    fn is_trial(&mut self, node: &Node) -> bool {
        let mode = self.reader.text(node).map(|mode| mode.to_ascii_lowercase());
        if let Some(mode) = mode.as_ref().filter(|mode| *mode != "warn" && *mode != "reject") {
            self.reader.unknown(node.span, "way to enforce", mode, ["reject", "warn"]);
        }
        mode.is_some_and(|mode| mode == "warn")
    }

    fn body_context(&mut self, label: &Text, class: Option<&Node>, actions: &[&Entry]) -> Body {
        let action = |key| actions.iter().rfind(|entry| entry.key == key);
        let appends_account = action(APPEND_ACCOUNT).is_some_and(|entry| {
            if action("ExecutionQos").is_none_or(|qos| qos.value.is_none()) {
                self.reader.error_with(
                    entry.span,
                    "there is no QOS to append the account to",
                    "add `ExecutionQos` beside it",
                );
            }
            self.reader.flag(&entry.value).unwrap_or(false)
        });
        Body {
            label: label.clone(),
            class: class.and_then(|node| self.class(node)),
            execution_arch: action("ExecutionArch").map(|entry| entry.value.clone()),
            appends_account,
            ..Body::default()
        }
    }
}
