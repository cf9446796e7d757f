//! Walks the expressions that a policy's rules depend on. The IR also holds some that no rule uses.

use std::collections::{BTreeMap, BTreeSet};

use jobweir_policy::ir::{self, Check, Claim, Effect, Expr, Id, Ir, Rule, Test};
use jobweir_policy::{Field, FieldSet};
use rustc_hash::FxHashMap;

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

/// The stored fields that the parts of a policy read.
pub(crate) struct FieldsRead {
    by_expression: FxHashMap<Id, FieldSet>,
    /// Those that each rule reads once it acts.
    by_rule: Vec<FieldSet>,
}

impl FieldsRead {
    /// A test or a hook reads the fields that it names, and not the options that they may be worked out from.
    pub fn of(ir: &Ir, and_writes: bool) -> Self {
        let mut by_expression = FxHashMap::<Id, FieldSet>::default();
        let declared = |call: usize| {
            let names = ir.hook(&ir.calls[call]).reads.iter();
            FieldSet::from_iter(names.filter_map(|name| Field::named(name)).filter(|field| field.is_stored()))
        };
        for id in reached(ir, |_| true) {
            let own = match ir.expression(id) {
                Expr::Stored(_, field) | Expr::Carries(field) | Expr::Chosen(field) => {
                    FieldSet::listed(&[*field])
                }
                Expr::Guest(call) => declared(*call),
                _ => FieldSet::default(),
            };
            let operands = ir.expression(id).operands().into_iter();
            let all = operands.filter_map(|it| by_expression.get(&it).copied()).fold(own, FieldSet::union);
            by_expression.insert(id, all);
        }
        let of = |id: Id| by_expression.get(&id).copied().unwrap_or_default();
        let of_test = |test: &Test| match &test.claim {
            Claim::About(subject, check) if let Some(field) = subject.field => {
                let limit = if let Check::Bound(_, limit) = check { of(*limit) } else { FieldSet::default() };
                limit.union([field].into_iter().filter(|field| field.is_stored()).collect())
            }
            _ => of(test.holds),
        };
        let of_rule = |rule: &Rule| {
            let effects = rule.actions.iter().map(|action| &action.effect);
            let of_effects = effects.flat_map(|effect| match effect {
                Effect::Guest(call) => vec![declared(*call)],
                _ if and_writes => effect.operands().into_iter().map(of).collect(),
                _ => Vec::new(),
            });
            rule.tests().map(of_test).chain(of_effects).fold(FieldSet::default(), FieldSet::union)
        };
        let by_rule = ir
            .rules
            .iter()
            .map(|rule| if rule.is_implied { FieldSet::default() } else { of_rule(rule) })
            .collect();
        let mut of_tests = FxHashMap::<Id, FieldSet>::default();
        for (rule, test) in ir.rules.iter().flat_map(|rule| rule.tests().map(move |test| (rule, test))) {
            let all = of_tests.entry(test.holds).or_default();
            *all = if rule.is_implied { *all } else { all.union(of_test(test)) };
        }
        by_expression.extend(of_tests);
        Self { by_expression, by_rule }
    }

    /// Those that were read on a job's way through the rules.
    pub fn on_path(&self, tried: &[Id], acted: &[usize]) -> FieldSet {
        let tried = tried.iter().filter_map(|id| self.by_expression.get(id));
        tried
            .chain(acted.iter().map(|rule| &self.by_rule[*rule]))
            .copied()
            .fold(FieldSet::default(), FieldSet::union)
    }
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
