//! What Slurm is sent for an accepted update, beside the policy's own writes.

use super::super::draft::Draft;
use super::super::rules::Judge;
use crate::job::set::FieldSet;
use crate::{Decision, Field, Record, Value, Write};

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
            return Vec::new();
        }
        let size = self.eval.size_of(job);
        let is_news = |tasks: &i64| !is_sent(Field::Tasks) && record.job.number(Field::Tasks) != Some(*tasks);
        let tasks =
            size.tasks.filter(|_| job.get(Field::Tasks).is_some() && is_sent(Field::Nodes)).filter(is_news);
        let cpus = size.total_cpus().max(size.cpus_at_least).min(*Field::Tasks.row().range.end());
        tasks.map(|tasks| (Field::Tasks, tasks)).into_iter().chain([(Field::CpusAtLeast, cpus)]).collect()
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
