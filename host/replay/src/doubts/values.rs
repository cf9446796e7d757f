//! The values that are worth trying for what a history lacks.

use std::collections::BTreeSet;

use jobweir_policy::ir::{self, Check, Claim, Expr, Id, Ir, Rule};
use jobweir_policy::{Field, Input, Job, Kind, Text, Value};

use super::{MAX_VALUES, OTHER};

/// A size above what rules allow, and within what Slurm's members hold.
const LARGE: i64 = 30_000;
const LARGE_MEMORY: i64 = 100 << 20;

/// Accounting knows a job's totals, which leave few values for the options that they may have come from.
pub(super) fn keep_the_totals(field: Field, job: &Job, values: &mut Vec<Value>) {
    let (nodes, tasks) = (job.number(Field::Nodes).unwrap_or(1).max(1), job.number(Field::Tasks));
    let cpus = tasks.map(|tasks| tasks.saturating_mul(job.number(Field::CpusPerTask).unwrap_or(1)).max(1));
    let has_gres = job.iter().any(|(field, _)| field.is_gres());
    let only = match (field, cpus, job.number(Field::Memory)) {
        _ if values.is_empty() => return,
        (Field::MemoryPerCpu, Some(cpus), Some(memory)) => Some(memory.saturating_mul(nodes) / cpus),
        (Field::MemoryPerCpu, None, Some(memory)) => Some(memory),
        (Field::Memory, ..) if job.get(Field::MemoryPerCpu).is_some() => None,
        (Field::CpusPerTask | Field::TasksPerNode | Field::CpusPerNodeAtLeast, Some(cpus), _) => {
            Some(cpus / nodes)
        }
        (Field::CpusAtLeast, Some(cpus), _) => Some(cpus),
        (Field::CpusPerGpu | Field::MemoryPerGpu | Field::TasksPerGpu, ..) if !has_gres => None,
        _ => return,
    };
    *values = Vec::from_iter(only.filter(|number| *number > 0).map(Value::from));
}

/// Whether the job has the value that Slurm fills in, if the cluster's facts tell.
pub(super) fn is_default(field: Field, input: &Input) -> Option<bool> {
    let (job, facts) = (&input.request, &input.user_facts);
    let partition = || input.cluster.partitions.get(job.text(Field::Partition)?);
    Some(match field {
        Field::Account => job.text(field) == Some(facts.default_account.as_ref()?),
        Field::Qos => {
            job.text(field) == Some(facts.default_qos(job.text(Field::Account), job.text(Field::Partition))?)
        }
        Field::Partition => partition()?.default,
        Field::TimeLimit => job.number(field) == partition().map(|it| it.default_time.or(it.max_time))?,
        Field::Nodes | Field::Tasks => job.number(field) == Some(1),
        _ => return None,
    })
}

/// The fields of which a rule asks whether the user gave them.
pub(super) fn asked_about(rule: &Rule) -> impl Iterator<Item = Field> {
    rule.tests().filter_map(|test| match &test.claim {
        Claim::About(subject, Check::Specified(_)) => subject.field,
        Claim::About(subject, Check::OneOf(values)) if values.contains(&Id::NONE) => subject.field,
        _ => None,
    })
}

/// The key of a test that is made at submission, and the variable that it reads.
pub(super) fn test_of_submission(ir: &Ir, id: Id) -> Option<(Text, Option<Text>)> {
    let Expr::CapturedAtSubmit(key, inner) = ir.expression(id) else { return None };
    let variable = |id| if let Expr::Variable(name) = ir.expression(id) { Some(name.clone()) } else { None };
    Some((
        key.clone(),
        ir::reached([*inner], |id| ir.expression(id).operands()).into_iter().find_map(variable),
    ))
}

/// The texts in the tests that read an expression, and one more.
pub(super) fn compared_with(ir: &Ir, id: Id) -> Vec<Text> {
    let tests = ir.rules.iter().flat_map(Rule::tests);
    let parts = tests.map(|test| ir::reached([test.holds], |id| ir.expression(id).operands()));
    let text = |part| match ir.expression(part) {
        Expr::Constant(Some(Value::Text(text))) if !text.is_empty() => Some(text.clone()),
        _ => None,
    };
    let texts = parts.filter(|parts| parts.contains(&id)).flatten().filter_map(text);
    texts.take(MAX_VALUES).chain([OTHER.clone()]).collect()
}

/// Values on each side of the constants.
pub(super) fn values_to_try(field: Field, constants: &BTreeSet<Value>) -> Vec<Value> {
    let usual: Vec<Value> = match field.kind() {
        Kind::Flag if field == Field::Requeue => vec![true.into(), false.into()],
        Kind::Flag => vec![true.into()],
        Kind::Megabytes => vec![1.into(), LARGE_MEMORY.into()],
        Kind::Resources if field.is_gres() => vec!["gpu:1".into(), "gpu:64".into()],
        kind if kind.is_number() => vec![1.into(), LARGE.into()],
        _ => vec![OTHER.clone().into()],
    };
    let all = usual.into_iter().chain(constants.iter().cloned()).filter(|value| field.fits(value));
    indexmap::IndexSet::<Value>::from_iter(all).into_iter().take(MAX_VALUES).collect()
}
