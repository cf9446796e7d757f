//! The `spank` section: each option becomes the field `Spank[NAME]`, and its body a rule for the jobs that give it.

use super::builder::Operand;
use crate::compile::Compiler;
use crate::compile::key::View;
use crate::compile::reading::{Reading, Target};
use crate::compile::rule::Body;
use crate::ir::{Expr, Id, Rule, Stage, entries};
use crate::job::value::clipped;
use crate::section_keys::SPANK_OPTION as KEYS;
use crate::spank::{self, Argument, SpankOption};
use crate::yaml::{Entry, Node, Shape, Span, suggest};
use crate::{Kind, Text};

const SECTION: &str = "spank";

/// How many of the first keys declare the option. The rest are those of its rule.
const DECLARING_KEYS: usize = 3;

const ARGUMENTS: [(&str, Argument); 3] =
    [("required", Argument::Required), ("optional", Argument::Optional), ("none", Argument::None)];

const MOST_OPTIONS: usize = 256;

/// Slurm's `SPANK_OPTION_MAXLEN`.
const LONGEST_NAME: usize = 75;

impl Compiler<'_> {
    /// Must be called before anything that may read an option.
    pub(in crate::compile) fn declare_spank_options(&mut self, sections: &[Entry]) {
        for section in sections.iter().filter(|section| section.key == SECTION) {
            for entry in self.reader.map(&section.value, "`spank`") {
                if self.ir.spank.len() == MOST_OPTIONS {
                    let message = format!("there are more than {MOST_OPTIONS} options");
                    return self.reader.error(entry.span, message);
                }
                let option = self.spank_option(entry);
                self.ir.spank.extend(option);
            }
        }
    }

    /// An option with a mistake in its keys is still declared, or each use of it would be reported too.
    fn spank_option(&mut self, entry: &Entry) -> Option<SpankOption> {
        let name = bare(&entry.key);
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_.".contains(letter);
        if name.is_empty() || name.len() > LONGEST_NAME || !name.chars().all(is_plain) {
            let message = format!("`{}` is not the name of an option", clipped(&entry.key, 200));
            let help = format!("write up to {LONGEST_NAME} letters, digits, `-`, `_` and `.`, with no `=`");
            return self.reader.fail_with(entry.span, message, help);
        }
        let errors = self.reader.errors();
        let [plugin, value, record, description, ..] = self.reader.members(&entry.value, "an option", KEYS);
        let plugin = plugin.filter(|node| !node.is_none()).and_then(|node| self.reader.text(node).cloned());
        let plugin = plugin.unwrap_or_default();
        if plugin.is_empty() && self.reader.errors() == errors
            || plugin.ends_with(".so")
            || plugin.contains('/')
        {
            let help = "give `Plugin` the name in the plugin's `SPANK_PLUGIN(name, 1)`, not that of its file";
            self.reader.error_with(entry.span, format!("`--{name}` needs the name of its plugin"), help);
        }
        let argument = value.and_then(|node| self.spank_argument(node)).unwrap_or(Argument::Required);
        let is_recorded = record.and_then(|node| self.reader.flag(node));
        let option = SpankOption {
            description: description.and_then(|node| self.reader.text(node).cloned()),
            is_recorded: is_recorded.unwrap_or(argument == Argument::None),
            is_secret: is_recorded == Some(false),
            ..SpankOption::new(&plugin, name, argument, entry.span)
        };
        if let Some(node) = record.filter(|_| !option.is_recorded && argument == Argument::None) {
            let message = "an option without a value is always recorded";
            self.reader.error_with(node.span, message, "remove `Record`");
        }
        match self.ir.spank.iter().find(|other| other.name == name || other.variable == option.variable) {
            Some(other) => {
                let message = format!("Slurm cannot tell `--{name}` from `--{}`, declared above", other.name);
                self.reader.fail(entry.span, message)
            }
            None => Some(option),
        }
    }

    fn spank_argument(&mut self, node: &Node) -> Option<Argument> {
        let word = if node.is_none() { "none".to_owned() } else { self.reader.text(node)?.to_lowercase() };
        let found = ARGUMENTS.iter().find(|(known, _)| *known == word);
        if found.is_none() {
            let message = format!("`Value` cannot be `{}`", clipped(&word, 200));
            self.reader.error_with(node.span, message, "write `required`, `optional` or `none`");
        }
        found.map(|(_, argument)| *argument)
    }

    /// Adds a rule for each option that has `Requirements` or `Apply`.
    pub(super) fn spank_rules(&mut self, sections: &[Entry]) {
        let sections = sections.iter().filter(|section| section.key == SECTION);
        for entry in sections.flat_map(|section| entries(&section.value)).take(MOST_OPTIONS) {
            let name = bare(&entry.key);
            let keys = entries(&entry.value).iter().filter(|key| KEYS[DECLARING_KEYS..].contains(&&*key.key));
            if self.declared_option(name).is_none() || keys.clone().all(|key| key.key == "Description") {
                continue;
            }
            let errors = self.reader.errors();
            let body = Node { span: entry.value.span, shape: Shape::Map(keys.cloned().collect()) };
            let label = Text::from(format!("{SECTION}/{name}"));
            let (_, mut rule) = self.body(&body, "Label", |_, _| Rule {
                is_lowered: true,
                ..Rule::new(label, entry.span, Stage::Preprocess)
            });
            if rule.requirements.is_empty() && rule.actions.is_empty() && self.reader.errors() == errors {
                self.reader.warn(entry.span, "this rule does nothing", "add `Requirements` or `Apply`");
            }
            let is_given = (&*format!("{}Specified", spank::field(name)), "true").at(entry.span);
            for set in &mut rule.criteria {
                let given = self.criteria(&is_given, &mut Body::default());
                set.tests.splice(..0, given.into_iter().flat_map(|given| given.tests));
            }
            self.add_rule(rule);
        }
    }

    /// What `Spank[index]` stands for.
    pub(in crate::compile) fn spank_target(&self, index: &str) -> Target {
        let name = bare(index);
        Target::Spank {
            name: name.into(),
            is_secret: self.declared_option(name).is_some_and(|it| it.is_secret),
        }
    }

    /// Reports a field that names no declared option.
    pub(in crate::compile) fn check_spank_target(&mut self, target: &Target, span: Span) {
        if let Target::Spank { name, .. } = target
            && self.declared_option(name).is_none()
        {
            let help = suggest(name, self.ir.spank.iter().map(|option| &option.name));
            let help = help.unwrap_or_else(|| "declare it in the section `spank`".to_owned());
            self.reader.error_with(span, format!("unknown SPANK option `{}`", clipped(name, 200)), help);
        }
    }

    /// An option is read through the note, so an update finds it as a submission does. A secret one is
    /// treated like a variable of the environment.
    pub(in crate::compile) fn spank_reading(&self, view: View, name: &str) -> Reading {
        let (b, option) = (self.b, self.declared_option(name));
        let value =
            option.filter(|_| view != View::Record).map_or(Id::NONE, |option| self.spank_value(option));
        match option {
            Some(option) if option.argument == Argument::None => {
                Reading::new(Kind::Flag, b.is_set(value), b.is_set(value))
            }
            _ => Reading {
                is_passing: option.is_some_and(|option| option.is_secret),
                ..Reading::new(Kind::Text, value, b.is_set(value))
            },
        }
    }

    /// What a submission must remember, whether or not a rule reads it.
    pub(in crate::compile) fn recorded_spank_options(&self) -> Vec<Id> {
        let recorded = self.ir.spank.iter().filter(|option| option.is_recorded);
        recorded.map(|option| self.spank_value(option)).collect()
    }

    fn spank_value(&self, option: &SpankOption) -> Id {
        let sent = self.b.add(Expr::Variable(option.key.clone()));
        if option.is_secret { sent } else { self.remember(&spank::field(&option.name), sent) }
    }

    fn declared_option(&self, name: &str) -> Option<&SpankOption> {
        self.ir.spank.iter().find(|option| option.name == name)
    }
}

/// People write an option with its dashes or without.
fn bare(name: &str) -> &str {
    name.trim().trim_start_matches('-')
}
