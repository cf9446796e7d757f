//! Walks the expressions that a policy's rules depend on. The IR also holds some that no rule uses.

use std::collections::{BTreeMap, BTreeSet};

use jobweir_policy::Field;
use jobweir_policy::ir::{self, Claim, Effect, Expr, Id, Ir, Rule, Test};

/// All that judging a submission may work out.
pub(crate) fn expressions(ir: &Ir) -> impl Iterator<Item = &Expr> {
    reached(ir, |_| true).into_iter().map(|id| ir.expression(id))
}

/// The stored fields that the rules are about. A test of `Nodes` needs that field, and not all those from which
/// a missing one is estimated.
pub(crate) fn needed_fields(ir: &Ir) -> BTreeSet<Field> {
    let subject = |test: &Test| match &test.claim {
        Claim::About(subject, _) => Some((subject.value, subject.field.filter(|field| field.is_stored())?)),
        _ => None,
    };
    let subjects: BTreeMap<Id, Field> = tests(ir).filter_map(subject).collect();
    let is_default = |id| matches!(ir.expression(id), Expr::Assumed(field, _) if field.is_stored());
    let field = |id: Id| match ir.expression(id) {
        Expr::Stored(_, field) | Expr::Carries(field) | Expr::Chosen(field) => Some(*field),
        _ => subjects.get(&id).copied(),
    };
    reached(ir, |id| !subjects.contains_key(&id) && !is_default(id)).into_iter().filter_map(field).collect()
}

fn tests(ir: &Ir) -> impl Iterator<Item = &Test> {
    ir.rules.iter().flat_map(Rule::tests)
}

fn reached(ir: &Ir, looks_inside: impl Fn(Id) -> bool) -> BTreeSet<Id> {
    let mut pending: Vec<Id> = tests(ir).map(|test| test.holds).collect();
    pending.extend(ir.calls.iter().flat_map(|call| call.operands()));
    pending.extend(ir.rules.iter().flat_map(|rule| &rule.captures));
    pending
        .extend(ir.rules.iter().flat_map(|rule| &rule.requirements).filter_map(|required| required.message));
    for action in ir.rules.iter().flat_map(|rule| &rule.actions) {
        match &action.effect {
            // A message that has no value refuses the job.
            Effect::Warn(message) | Effect::Reject(message) => pending.push(*message),
            effect => pending.extend(effect.operands()),
        }
    }
    ir::reached(pending, |id| if looks_inside(id) { ir.expression(id).operands() } else { Vec::new() })
}
