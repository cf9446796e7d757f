//! Finds limits that do not limit what their author meant them to.

use jobweir_policy::ir::{Check, Claim, Comparison, Effect, Expr, Id, Rule};
use jobweir_policy::yaml::Span;
use jobweir_policy::{Field, Value};

use super::Lint;
use super::names::names_in;

impl Lint<'_> {
    /// A job between the two limits passes the policy, and then Slurm refuses it or leaves it pending for ever.
    pub(super) fn limits_above_the_qos(&mut self) {
        for rule in &self.ir.rules {
            let writes_qos = self.ir.written_in(rule).any(|field| field == Field::Qos);
            let named =
                rule.mentions.iter().filter(|it| it.field == Field::Qos && it.is_written == writes_qos);
            for name in named.filter(|mention| !mention.is_negated).flat_map(names_in) {
                let Some(qos) = self.facts.qos.get(&name) else { continue };
                for (field, limit, span) in self.limits(rule) {
                    let own = match field {
                        Field::TimeLimit => qos.max_wall,
                        Field::Nodes | Field::NodesUpTo => qos.max_nodes,
                        Field::Cpus => qos.max_cpus,
                        _ => None,
                    };
                    if let Some(own) = own.filter(|own| limit > *own) {
                        let help = format!("Slurm holds it to {}", field.kind().show_with_unit(&own.into()));
                        self.warn(span, format!("this is above the limit of QOS `{name}`"), help);
                    }
                }
            }
        }
    }

    /// The numbers up to which a rule lets a field go, or to which it sets it.
    pub(super) fn limits(&self, rule: &Rule) -> Vec<(Field, i64, Span)> {
        let number = |id: Id| match self.ir.expression(id) {
            Expr::Constant(Some(Value::Number(number))) => Some(*number),
            _ => None,
        };
        let required = rule.requirements.iter().filter_map(|required| match &required.test.claim {
            Claim::About(subject, Check::Bound(Comparison::AtMost, limit)) => {
                Some((subject.field?, number(*limit)?, required.test.span))
            }
            _ => None,
        });
        let written = rule.actions.iter().filter_map(|action| match &action.effect {
            Effect::Write { assignments, .. } => {
                Some((assignments.first()?.field, number(assignments.first()?.value)?, action.span))
            }
            _ => None,
        });
        required.chain(written).collect()
    }

    /// A bound on `Memory` alone says nothing of a job that asks per CPU or per GPU.
    pub(super) fn bounds_on_one_memory_option(&mut self) {
        for rule in &self.ir.rules {
            let bounds = rule.tests().filter_map(|test| match &test.claim {
                Claim::About(subject, Check::Bound(..)) => Some((subject.field?, test.span)),
                _ => None,
            });
            let actions = rule.actions.iter().filter(|action| action.is_repeated);
            let moved = actions.flat_map(|action| {
                self.ir.written_by(&action.effect).into_iter().map(|field| (field, action.span))
            });
            let bounds: Vec<_> = bounds.chain(moved).collect();
            let covers_others =
                bounds.iter().any(|(field, _)| matches!(field, Field::MemoryPerCpu | Field::MemoryPerNode));
            for (_, span) in bounds.into_iter().filter(|(field, _)| *field == Field::Memory && !covers_others)
            {
                let message = "`Memory` is only --mem: a job that uses --mem-per-cpu is not held to this";
                self.warn(span, message, "a bound on `MemoryPerNode` covers every option");
            }
        }
    }
}
