//! Walks over the parts of compiled rules, for the compiler and for the tools that reason about a policy.

use crate::Field;
use crate::form::{Effect, Form, Id, Requirement, Rule, Test};

impl Rule {
    /// A requirement by its number. The [bounds](Self::bounds) follow the requirements.
    pub(crate) fn requirement(&self, number: usize) -> Option<&Requirement> {
        self.requirements.iter().chain(&self.bounds).nth(number)
    }

    /// The tests of all its sets of criteria.
    pub fn criteria_tests(&self) -> impl Iterator<Item = &Test> {
        self.criteria.iter().flat_map(|set| &set.tests)
    }

    /// Those, and then the tests of its requirements.
    pub fn tests(&self) -> impl Iterator<Item = &Test> {
        self.criteria_tests().chain(self.requirements.iter().map(|required| &required.test))
    }

    /// Whether one of its actions is `Reject`.
    pub fn rejects(&self) -> bool {
        self.actions.iter().any(|action| matches!(action.effect, Effect::Reject(_)))
    }

    /// The expressions that bear on its verdict or its writes, but for the operands of an extension's call.
    pub fn operands(&self) -> impl Iterator<Item = Id> {
        let applied = self.actions.iter().flat_map(|action| action.effect.operands());
        let bounds = self.bounds.iter().map(|bound| &bound.test);
        self.tests().chain(bounds).map(|test| test.holds).chain(applied).chain(self.captures.iter().copied())
    }
}

impl Form {
    /// The fields that a rule's actions may assign.
    pub fn written_in(&self, rule: &Rule) -> impl Iterator<Item = Field> {
        rule.actions.iter().flat_map(|action| self.written_by(&action.effect))
    }

    /// The fields that some rule may assign, each as often as it is assigned.
    pub fn written(&self) -> impl Iterator<Item = Field> {
        self.rules.iter().flat_map(|rule| self.written_in(rule))
    }
}
