//! Walks over the parts of compiled rules, for the compiler and for the tools that reason about a policy.

use std::collections::BTreeSet;

use super::{Effect, Expr, Id, Ir, Requirement, Rule, Test};
use crate::Field;

/// These expressions and all inside them, where `inside` gives the operands of one.
pub fn reached(roots: impl IntoIterator<Item = Id>, inside: impl Fn(Id) -> Vec<Id>) -> BTreeSet<Id> {
    let (mut pending, mut visited) = (Vec::from_iter(roots), BTreeSet::new());
    while let Some(id) = pending.pop() {
        if visited.insert(id) {
            pending.extend(inside(id));
        }
    }
    visited
}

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

impl Ir {
    /// What an expression is worked out from. For a call to an extension, that is all that the call reads.
    pub fn operands(&self, expression: &Expr) -> Vec<Id> {
        if let Expr::Guest(call) = expression { self.calls[*call].operands() } else { expression.operands() }
    }

    /// The fields that a rule's actions may assign.
    pub fn written_in(&self, rule: &Rule) -> impl Iterator<Item = Field> {
        rule.actions.iter().flat_map(|action| self.written_by(&action.effect))
    }

    /// The fields that some rule may assign, each as often as it is assigned.
    pub fn written(&self) -> impl Iterator<Item = Field> {
        self.rules.iter().flat_map(|rule| self.written_in(rule))
    }
}
