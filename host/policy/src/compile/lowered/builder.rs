//! Builds a rule on behalf of a section, from keys of the policy language or from expressions.

use super::Place;
use crate::Text;
use crate::compile::Compiler;
use crate::compile::rule::Body;
use crate::ir::{Action, Claim, Effect, Id, Measure, Requirement, Rule, Stage, Test};
use crate::yaml::{Entry, Node, Shape, Span};

/// The value of a key in a lowered rule.
pub(super) trait Operand {
    /// The value as if it had been typed at `span`.
    fn at(self, span: Span) -> Node;
}

/// Text as it would be typed without quotes, so `${…}` and `None` have their meaning.
impl Operand for &str {
    fn at(self, span: Span) -> Node {
        Node { span, shape: Shape::Scalar { text: self.into(), plain: true } }
    }
}

/// What the site typed, which keeps its own place.
impl Operand for &Node {
    fn at(self, _: Span) -> Node {
        self.clone()
    }
}

/// A name, which stands for itself whatever is in it.
pub(super) struct Name<'n>(pub &'n str);

impl Name<'_> {
    /// As a part of a template.
    pub fn escaped(&self) -> String {
        self.0.replace("${", "$${")
    }
}

impl Operand for Name<'_> {
    fn at(self, span: Span) -> Node {
        Node { span, shape: Shape::Scalar { text: self.escaped().into(), plain: false } }
    }
}

/// A list.
impl<T: Operand> Operand for Vec<T> {
    fn at(self, span: Span) -> Node {
        Node { span, shape: Shape::List(self.into_iter().map(|item| item.at(span)).collect()) }
    }
}

/// A map of one key.
impl<T: Operand> Operand for (&str, T) {
    fn at(self, span: Span) -> Node {
        map([(self.0, self.1.at(span))], span)
    }
}

/// A map of several keys.
pub(super) fn map<const N: usize>(keys: [(&str, Node); N], span: Span) -> Node {
    Node { span, shape: Shape::Map(keys.iter().map(|(key, value)| entry(key, value, span)).collect()) }
}

fn entry(key: &str, value: impl Operand, span: Span) -> Entry {
    Entry { key: key.into(), span, value: value.at(span) }
}

/// A rule that is being built. All its parts have the place of the entry that caused it.
#[must_use = "`add` makes it one of the policy's rules"]
pub(super) struct RuleBuilder<'l, 'c> {
    compiler: &'l mut Compiler<'c>,
    rule: Rule,
    body: Body,
}

impl<'c> Compiler<'c> {
    /// Starts a rule that matches every job. Its label is `path` between slashes, the section's name first.
    pub(super) fn lowered(&mut self, place: Place, path: &[&str], span: Span) -> RuleBuilder<'_, 'c> {
        let label = Text::from(path.join("/"));
        let stage = if place == Place::First { Stage::Preprocess } else { Stage::Postprocess };
        let rule = Rule { is_lowered: true, ..Rule::new(label.clone(), span, stage) };
        RuleBuilder { compiler: self, rule, body: Body { label, ..Body::default() } }
    }
}

impl RuleBuilder<'_, '_> {
    /// Adds a key of `MatchingCriteria`.
    pub fn when(mut self, key: &str, value: impl Operand) -> Self {
        let typed = (key, value).at(self.rule.span);
        for set in self.compiler.criteria(&typed, &mut self.body) {
            let own = &mut self.rule.criteria[0];
            own.tests.extend(set.tests);
            own.is_persistent = self.compiler.b.any([own.is_persistent, set.is_persistent]);
        }
        self
    }

    /// Adds a criterion that no key of the language can express. `text` is what `explain` shows for it.
    pub fn when_holds(mut self, text: &str, holds: Id) -> Self {
        let test = self.test(text, holds);
        self.rule.criteria[0].tests.push(test);
        self
    }

    /// Later updates treat its writes as what the user asked for, as under `Event: submit`. It still acts on updates.
    pub fn persistent(mut self) -> Self {
        self.rule.criteria[0].is_persistent = Id::TRUE;
        self
    }

    /// Marks it as [implied](Rule::is_implied).
    pub fn implied(mut self) -> Self {
        self.rule.is_implied = true;
        self
    }

    /// Adds `Requirements` that the site typed.
    pub fn requirements(mut self, typed: &Node) -> Self {
        let required = self.compiler.requirements(typed, &mut self.body);
        self.rule.requirements.extend(required);
        self
    }

    /// Adds a key of `Requirements`, with a `Message` that may hold `${…}`.
    pub fn require(mut self, key: &str, value: impl Operand, message: &str, code: &'static str) -> Self {
        let span = self.rule.span;
        let typed = map([(key, value.at(span)), ("Message", message.at(span))], span);
        let required = self.compiler.requirements(&typed, &mut self.body);
        self.rule.requirements.extend(required.into_iter().map(|required| Requirement { code, ..required }));
        self
    }

    /// Adds a requirement that no key of the language can express. `message` must have a value whenever it fails.
    pub fn require_holds(mut self, text: &str, holds: Id, message: Id, code: &'static str) -> Self {
        let test = self.test(text, holds);
        self.rule.requirements.push(Requirement { test, message: Some(message), code });
        self
    }

    /// Adds a key of `Apply`.
    pub fn apply(mut self, key: &str, value: impl Operand) -> Self {
        self.body.measure = Measure::Least;
        let action = self.compiler.action(&entry(key, value, self.rule.span), &self.body);
        self.rule.actions.extend(action);
        self
    }

    /// Adds an action that no key of the language can express, to run for the first listed partition or QOS that matched.
    pub fn effect(mut self, text: &str, effect: Effect) -> Self {
        let span = self.rule.span;
        self.rule.actions.push(Action { span, text: text.into(), is_repeated: false, effect });
        self
    }

    /// Puts the rule after those so far.
    pub fn add(self) {
        self.compiler.add_rule(self.rule);
    }

    fn test(&self, text: &str, holds: Id) -> Test {
        Test {
            span: self.rule.span,
            text: text.into(),
            holds,
            claim: Claim::AnyOf(vec![text.into()], Vec::new()),
        }
    }
}
