//! Compiles what is needed to check a decision against every allocation that Slurm can choose.

use std::collections::BTreeSet;

use super::Compiler;
use super::derived::named_arch;
use super::key::{self, Bound, Suffix, TestKey, Verb, View};
use super::reading::Target;
use super::rule::Body;
use super::test::Tested;
use crate::ir::{
    Action, Arithmetic, Check, Choices, Comparison, Effect, Expr, Id, Ir, Measure, Requirement, Size, Source,
    Test,
};
use crate::yaml::Entry;
use crate::{Field, Trait, codes};

impl Compiler<'_> {
    /// A test as a requirement. That is stricter than a criterion for `Exclusive: false` and for a maximum total.
    pub(super) fn required(&self, tested: &Tested<'_>, holds: Id, check: &Check, body: &Body) -> Id {
        let b = self.b;
        let size = match (tested.reading.field.filter(|_| tested.view == View::Plain), check) {
            // `--exclusive=user` takes no whole node, but keeps other users off it.
            (Some(Field::Exclusive), Check::OneOf(values)) if *values == [Id::FALSE] => {
                return b.all([holds, b.is_unset(b.stored(Source::Current, Field::ExclusiveMode))]);
            }
            (Some(Field::Nodes), _) => Size::Nodes,
            (Some(Field::Tasks), _) => Size::Tasks,
            (Some(Field::Cpus), _) => Size::Cpus,
            (Some(Field::Gpus), _) => Size::Gpus,
            _ => return holds,
        };
        let Check::Bound(Comparison::AtMost, limit) = *check else { return holds };
        let is_a_size = |id: &Id| self.b.get(*id).choices().overlaps(Choices::COUNT);
        // A ratio that holds for each component holds for their sums too.
        if self.underlying(vec![limit]).iter().any(is_a_size) {
            return holds;
        }
        let earlier = b.add(Expr::Earlier(body.label.clone(), size));
        let total = b.arithmetic(earlier, Arithmetic::Add, tested.reading.high);
        b.all([holds, b.any([b.is_unset(earlier), b.compare(total, Comparison::AtMost, limit)])])
    }

    /// `CapNodes: 2` rewrites `-N 4`, but has nothing to rewrite in `-n 32`. So it also requires `MaxNodes: 2`.
    pub(super) fn bound_of(&mut self, action: &Action, entry: &Entry, body: &Body) -> Option<Requirement> {
        let (verb, field) =
            key::action(&entry.key).filter(|_| matches!(action.effect, Effect::Write { .. }))?;
        let bound = match (verb, field) {
            (Verb::Cap, Field::Nodes | Field::Tasks) => Bound::Max,
            (Verb::Floor, Field::Nodes | Field::Tasks) => Bound::Min,
            _ => return None,
        };
        let key = TestKey { bound, view: View::Plain, target: Target::Builtin(field), suffix: Suffix::Bare };
        let (holds, claim) = self.field_test(&key, entry, false, &mut body.clone())?;
        let test = Test { span: entry.span, text: action.text.clone(), holds, claim };
        Some(Requirement { test, message: None, code: field.row().code.unwrap_or(codes::DENIED) })
    }

    /// Fills in [`Ir::grant`]. Adds to `read` the fields that Slurm's choices depend on, and to `written` those that
    /// may be written to restrict those choices.
    pub(super) fn describe_grants(
        &mut self,
        deciding: &BTreeSet<Id>,
        read: &mut BTreeSet<Field>,
        written: &mut BTreeSet<Field>,
    ) {
        let (b, plain) = (self.b, self.derived_job(View::Plain).clone());
        let bounded = self.measured_job(View::Plain, Some(Measure::Bound));
        let totals = Field::TOTALS.map(|field| bounded.reading(field).high);
        let grant = &mut self.ir.grant;
        grant.totals = totals;
        let counts = [Field::Nodes, Field::NodesUpTo, Field::NodeList, Field::GresPerJob];
        grant.recounts = counts.iter().any(|field| written.contains(field));
        grant.all = deciding.iter().map(|id| b.get(*id).choices()).fold(Choices::default(), Choices::and);
        [grant.partition, grant.time_limit] =
            [Field::Partition, Field::TimeLimit].map(|field| plain.reading(field).low);
        let ([fewest, most_anywhere], [estimate, most]) = (plain.nodes_anywhere, plain.nodes);
        (grant.nodes_anywhere, grant.nodes) = ([fewest, most_anywhere], [fewest, estimate, most]);
        grant.needed_nodes = plain.needed_nodes;
        grant.has_node_cpus = self.architectures.values().any(Option::is_some);
        let [named, preferred] = [Field::Features, Field::Prefer]
            .map(|field| named_arch(b, &self.architectures, b.stored(Source::Current, field)));
        grant.named_arch = [named, b.first([preferred, named])];
        if grant.all.overlaps(Choices::NODES.and(Choices::LEAST)) {
            read.extend(Field::having(Trait::Size).chain([Field::Partition]));
        }
        if grant.all.overlaps(Choices::NODES) {
            // An update cannot write `UseMinNodes` or `TasksPerNode`, so the record keeps what it has of those.
            written.extend([
                Field::Nodes,
                Field::NodesUpTo,
                Field::Gres,
                Field::Features,
                Field::ExcludeNodes,
            ]);
        }
        if grant.all.overlaps(Choices::NODES.and(Choices::TIME)) {
            written.insert(Field::Partition);
        }
        if grant.all.overlaps(Choices::NODES.and(Choices::PREFER)) {
            written.insert(Field::Prefer);
        }
    }
}

/// Works out which of Slurm's choices each expression and each rule depends on.
pub(super) fn find_choices(ir: &mut Ir) {
    let mut choices: Vec<Choices> = Vec::with_capacity(ir.expressions.len());
    for expression in &ir.expressions {
        let of_operands = ir.operands(expression).into_iter().map(|id| choices[id.index()]);
        choices.push(expression.choices_with(of_operands.fold(Choices::default(), Choices::and)));
    }
    let with_test = |all: Choices, test: &Test| all.and(choices[test.holds.index()]);
    let rules = || ir.rules.iter().chain(&ir.invariants).chain(ir.counts.iter().map(|count| &count.rule));
    ir.grant.of_rules = rules().map(|rule| rule.tests().fold(Choices::default(), with_test)).collect();
    ir.grant.of_criteria =
        rules().map(|rule| rule.criteria_tests().fold(Choices::default(), with_test)).collect();
    ir.grant.choices = choices;
}
