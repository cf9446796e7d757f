//! What Slurm is sent for an accepted update, beside the policy's own writes.

use super::super::draft::Draft;
use super::super::rules::Judge;
use crate::job::set::FieldSet;
use crate::{Decision, Field, Record, Release, Value, Write};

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

impl Judge<'_> {
    /// What Slurm is sent for a field, once the writes are made.
    pub(super) fn sent<'s>(&'s self, field: Field, writes: &'s [Write]) -> Option<&'s Value> {
        let altered = writes.iter().find(|write| write.field == field).map(|write| write.value.as_ref());
        altered.unwrap_or_else(|| self.eval.input.request.get(field))
    }

    /// The totals of a resized job, as a submission would have them. Left to itself, Slurm keeps the old total of CPUs
    /// when a job shrinks, and takes `MinCPUsNode` for the total, which can be too few for the job's tasks.
    pub(super) fn derived_counts(
        &self,
        record: &Record,
        job: &Draft<'_>,
        writes: &[Write],
    ) -> Vec<(Field, i64)> {
        let is_sent = |field| self.sent(field, writes).is_some();
        let has_other_gpus = job.get(Field::CpusPerGpu).is_some()
            && Field::stored().any(|list| list.is_gres() && is_sent(list));
        if !self.eval.form.update.counts_cpus
            || record.started
            || !(COUNTS.into_iter().any(is_sent) || has_other_gpus)
        {
            return Vec::from_iter(self.kept_tasks(record));
        }
        let size = self.eval.size_of(job);
        let has_tasks =
            size.tasks.is_some() || size.tasks_per_node.and(record.job.get(Field::Tasks)).is_some();
        let tasks = size.tasks_on(size.nodes.low).min(*Field::Tasks.row().range.end());
        let cpus = size.total_cpus().max(size.cpus_at_least).min(*Field::Tasks.row().range.end());
        let mut counts =
            Vec::from_iter((has_tasks && !is_sent(Field::Tasks)).then_some((Field::Tasks, tasks)));
        counts.push((Field::CpusAtLeast, cpus));
        // With fewer CPUs on a node than its tasks need, Slurm 22.05 gives it fewer.
        let for_tasks =
            size.tasks_per_node.map(|each| each.min(tasks).saturating_mul(size.cpus_per_task.unwrap_or(1)));
        let is_too_low = |needed: &i64| {
            let sent = self.sent(Field::CpusPerNodeAtLeast, writes).and_then(Value::as_number);
            !size.overcommits && sent.is_some_and(|sent| sent < *needed) && *needed < i64::from(u16::MAX - 1)
        };
        counts.extend(for_tasks.filter(is_too_low).map(|needed| (Field::CpusPerNodeAtLeast, needed)));
        counts
    }

    /// From 23.02, any update that names no number of tasks, even a release, has Slurm count them anew from the tasks
    /// per node or per GPU. So it is given the number that the job was judged with.
    pub(super) fn kept_tasks(&self, record: &Record) -> Option<(Field, i64)> {
        let (input, recorded) = (self.eval.input, |field| record.job.number(field));
        let each = recorded(Field::TasksPerNode).or(recorded(Field::TasksPerGpu))?;
        let is_resized =
            [Field::Nodes, Field::Tasks, Field::TasksPerNode].map(|field| input.request.get(field));
        let is_at_risk = self.eval.form.update.counts_cpus
            && input.release >= Release::new(23, 2)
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
        let form = self.eval.form;
        let matters = |field: &Field| match field {
            Field::Hold => form.update.holds || self.eval.recalled.is_half_applied,
            // A remark that is only written lets no job past a rule.
            Field::Comment | Field::AdminComment => form.reads.contains(field),
            _ => form.update.touched.contains(*field),
        };
        let differs = |field: &Field| {
            let sent = self.sent(*field, &decision.writes);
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
