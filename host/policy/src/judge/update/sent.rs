//! What Slurm is sent for an accepted update, beside the policy's own writes.

use crate::job::set::FieldSet;
use crate::judge::{Draft, Judge};
use crate::{Decision, Field, Input, Record, Value, Write};

/// The fields from which Slurm's clients derive a job's total of CPUs.
const COUNTS: [Field; 7] = [
    Field::Nodes,
    Field::Tasks,
    Field::TasksPerNode,
    Field::CpusPerTask,
    Field::CpusPerGpu,
    Field::CpusAtLeast,
    Field::CpusPerNodeAtLeast,
];

/// The value that Slurm receives for a field: the policy's write if there is one, or else the request's.
pub(in crate::judge) fn sent<'s>(input: &'s Input, field: Field, writes: &'s [Write]) -> Option<&'s Value> {
    let altered = writes.iter().find(|write| write.field == field).map(|write| write.value.as_ref());
    altered.unwrap_or_else(|| input.request.get(field))
}

impl Judge<'_> {
    /// The task and CPU totals that sbatch would send for the resized job. Without them, Slurm keeps the old total of
    /// CPUs when a job shrinks, and takes `MinCPUsNode` for the total, which can be too few for the job's tasks.
    pub(super) fn derived_counts(
        &self,
        record: &Record,
        job: &Draft<'_>,
        writes: &[Write],
    ) -> Vec<(Field, i64)> {
        let is_sent = |field| sent(self.eval.input, field, writes).is_some();
        let has_other_gpus = job.get(Field::CpusPerGpu).is_some()
            && Field::stored().any(|list| list.is_gres() && is_sent(list));
        if !self.eval.ir.update.counts_cpus
            || record.started
            || !(COUNTS.into_iter().any(is_sent) || has_other_gpus)
        {
            return Vec::from_iter(self.kept_tasks(record));
        }
        let size = self.eval.size_of(job);
        // A number of tasks would also keep a job with a range of nodes to its low end.
        let are_stale = |(each, recorded): (i64, i64)| {
            size.nodes.is_single() || recorded > size.nodes.high.saturating_mul(each)
        };
        let has_tasks = size.tasks.is_some()
            || size.tasks_per_node.zip(record.job.number(Field::Tasks)).is_some_and(are_stale);
        let (tasks, of_a_task) = (size.tasks_on(size.nodes.low), size.cpus_per_task.unwrap_or(1));
        let extra = if size.tasks_per_node.is_some() { 0 } else { size.cpus_at_least };
        let cpus = size.total_cpus().max(extra).max(size.nodes.low.saturating_mul(of_a_task));
        // Below what a node's tasks need, Slurm gives it too few CPUs, or none.
        let on_a_node = of_a_task
            .saturating_mul(size.tasks_per_node.filter(|_| !size.overcommits).unwrap_or(1).min(tasks));
        let least = sent(self.eval.input, Field::CpusPerNodeAtLeast, writes)
            .or(record.job.get(Field::CpusPerNodeAtLeast));
        let counts = [
            (Field::Tasks, tasks, has_tasks && !is_sent(Field::Tasks)),
            (Field::CpusAtLeast, cpus, true),
            (Field::CpusPerNodeAtLeast, on_a_node, least.and_then(Value::as_number).unwrap_or(1) < on_a_node),
        ];
        let due = counts.into_iter().filter(|(.., is_due)| *is_due);
        due.map(|(field, count, _)| (field, count.min(*Field::Tasks.row().range.end())))
            .filter(|(field, count)| field.row().range.contains(count))
            .collect()
    }

    /// From 23.02, any update that names no number of tasks, even a release, has Slurm count them anew from the tasks
    /// per node or per GPU. So it is given the number that the job was judged with.
    pub(super) fn kept_tasks(&self, record: &Record) -> Option<(Field, i64)> {
        let (input, recorded) = (self.eval.input, |field| record.job.number(field));
        let each = recorded(Field::TasksPerNode).or(recorded(Field::TasksPerGpu))?;
        let is_resized =
            [Field::Nodes, Field::Tasks, Field::TasksPerNode].map(|field| input.request.get(field));
        let is_at_risk = self.eval.ir.update.counts_cpus
            && input.release.recounts_tasks()
            && !record.started
            && is_resized == [None; 3];
        let would_change =
            |tasks: &i64| recorded(Field::Nodes).unwrap_or(1).checked_mul(each) != Some(*tasks);
        recorded(Field::Tasks)
            .filter(|tasks| is_at_risk && would_change(tasks))
            .map(|tasks| (Field::Tasks, tasks))
    }

    /// See [`Decision::changed`].
    pub(super) fn changed(&self, record: &Record, decision: &Decision) -> Vec<Field> {
        let ir = self.eval.ir;
        let matters = |field: &Field| match field {
            Field::Hold => ir.update.holds || self.eval.previous.is_half_applied,
            // A comment matters only if a rule reads it.
            Field::Comment | Field::AdminComment => ir.reads.contains(field),
            _ => ir.update.touched.contains(*field),
        };
        let differs = |field: &Field| {
            let sent = sent(self.eval.input, *field, &decision.writes);
            sent.is_some() && !field.same(sent, record.job.get(*field))
        };
        let derived =
            decision.derived.iter().filter(|(field, count)| record.job.number(*field) != Some(*count));
        let named =
            self.eval.input.request.fields().union(decision.writes.iter().map(|write| write.field).collect());
        let changed: FieldSet =
            named.filter(matters).filter(differs).chain(derived.map(|(field, _)| *field)).collect();
        changed.collect()
    }
}
