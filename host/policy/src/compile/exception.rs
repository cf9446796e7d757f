//! `Except`: the jobs for which a rule's requirements are lifted, and until when.

use super::Compiler;
use super::rule::Body;
use crate::ir::{Comparison, Context, Effect, Exception, Id, Rule};
use crate::section_keys::EXCEPTION;
use crate::yaml::{Node, Shape};
use crate::{Field, Kind, codes};

impl Compiler<'_> {
    /// Adds a rule's exceptions, once the rest of it is compiled.
    pub(super) fn except(&mut self, rule: &mut Rule, node: &Node, body: &Body) {
        let b = self.b;
        if rule.requirements.is_empty() && !rule.rejects() {
            let help = "to keep its actions from some jobs, add `Not` to its `MatchingCriteria`";
            self.reader.warn(node.span, "this has no `Requirements` or `Reject` for `Except` to lift", help);
        }
        let in_file = match &node.shape {
            Shape::Map(entries) if entries.iter().any(|entry| entry.key == "File") => {
                let [file] = self.reader.members(node, "a file of exceptions", ["File"]);
                let Some(list) = file.and_then(|file| self.exceptions_in(file)) else { return };
                Some(list)
            }
            _ => None,
        };
        let start = self.ir.exceptions.len();
        for item in self.reader.list(in_file.as_ref().unwrap_or(node)) {
            let exception = self.exception(rule, item, body);
            self.ir.exceptions.extend(exception);
        }
        rule.exceptions = start..self.ir.exceptions.len();
        let is_lifted = b.any(self.ir.exceptions[start..].iter().map(|exception| exception.applies));
        for requirement in &mut rule.requirements {
            requirement.test.holds = b.any([is_lifted, requirement.test.holds]);
        }
        for action in &mut rule.actions {
            if let Effect::Reject(message) = action.effect {
                action.effect = Effect::RejectIf { when: b.not(is_lifted), message, code: codes::DENIED };
            }
        }
    }

    fn exceptions_in(&mut self, file: &Node) -> Option<Node> {
        let path = self.path(file)?;
        let text = self.data_file(&path, file.span)?;
        self.reader.parse(&path, &text)
    }

    fn exception(&mut self, rule: &Rule, node: &Node, body: &Body) -> Option<Exception> {
        let b = self.b;
        let [criteria, until, reason] = self.reader.members(node, "an exception", EXCEPTION);
        if criteria.or(until).is_none() {
            let help = "add `MatchingCriteria`, `Until` or both";
            return self.reader.fail_with(
                node.span,
                "this would lift the rule for every job, for good",
                help,
            );
        }
        let mut body = Body { label: body.label.clone(), class: body.class, ..Body::default() };
        let sets = criteria.map(|node| self.criteria(node, &mut body));
        let matches = sets.map_or(Id::TRUE, |sets| b.any(sets.iter().map(|set| self.matches(set))));
        let until = match until {
            Some(node) => Some(self.reader.number(node, Kind::Moment)?),
            None => None,
        };
        let is_in_time = until.map_or(Id::TRUE, |until| {
            self.ir.reads.insert(Field::Now);
            b.compare(b.context(Context::Now), Comparison::Less, b.constant(until))
        });
        let is_open = b.context(Context::ExceptionIsOpen(self.ir.exceptions.len()));
        Some(Exception {
            rule: rule.title(),
            reason: reason.and_then(|node| self.reader.text(node).cloned()),
            criteria: criteria.map(Node::summary),
            until,
            span: node.span,
            applies: b.all([matches, is_in_time, is_open]),
        })
    }
}
