//! Analyses all compiled expressions: what they read and write, and how deeply they nest.

use std::collections::BTreeSet;

use super::Compiler;
use crate::Field;
use crate::ir::{Expr, Id, Rule, Source, reached};
use crate::yaml::Span;

/// The deepest expression. The evaluator recurses, on a controller's thread with 1 MiB of stack.
const MAX_DEPTH: usize = 256;

impl Compiler<'_> {
    /// Checks the expressions made since the last check, which belong to the rule at `span`.
    pub(super) fn check_depth(&mut self, span: Span) {
        let checked = self.depths.len();
        for id in self.b.ids_from(checked) {
            let operands = self.ir.operands(&self.b.get(id));
            self.depths.push(1 + operands.iter().map(|id| self.depths[id.index()]).max().unwrap_or(0));
        }
        if self.depths[checked..].iter().any(|depth| *depth > MAX_DEPTH) {
            let message =
                format!("this rule's tests and values stand more than {MAX_DEPTH} deep on each other");
            self.reader.error_with(span, message, "split it into several rules");
        }
    }

    /// The expressions that a verdict or a write depends on. Accounting prechecks are left out: they judge no update.
    pub(super) fn deciding(&self) -> BTreeSet<Id> {
        let mut pending: Vec<Id> = self.ir.calls.iter().flat_map(|call| call.operands()).collect();
        pending.extend(self.ir.rules.iter().filter(|rule| !rule.is_precheck).flat_map(Rule::operands));
        self.underlying(pending)
    }

    /// These expressions, and all inside them.
    pub(super) fn underlying(&self, roots: Vec<Id>) -> BTreeSet<Id> {
        reached(roots, |id| self.b.get(id).operands())
    }

    /// The stored fields that some of these expressions read.
    pub(super) fn fields_read(&self, expressions: &BTreeSet<Id>) -> BTreeSet<Field> {
        let field = |id: &Id| match self.b.get(*id) {
            Expr::Stored(Source::PreviouslyAsked | Source::RecordWithoutDefaults, _) => None,
            Expr::Stored(_, field) | Expr::Carries(field) | Expr::Chosen(field) => Some(field),
            Expr::FirstPartition => Some(Field::Partition),
            _ => None,
        };
        expressions.iter().filter_map(field).collect()
    }

    /// The fields that some action may set or unset.
    pub(super) fn fields_written(&self) -> BTreeSet<Field> {
        self.ir.written().flat_map(|field| field.row().alternatives.iter().copied().chain([field])).collect()
    }
}
