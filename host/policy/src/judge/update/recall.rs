//! What a job asked for, before an update. Where it has no note, that is worked out from its record.

use std::cell::Cell;

use super::past::History;
use crate::cluster::hardware::OverSubscribe;
use crate::ir::{CHOICES, Check, Claim, CriteriaSet, Effect, Expr, Id, Ir, Optimizations, Rule, Stage};
use crate::judge::recalled::Recalled;
use crate::{Field, Input, Job, Record, Text, Value};

/// How many requests are tried for a job without a note.
const MOST_GUESSES: usize = 32;

pub(in crate::judge) fn recall(
    ir: &Ir,
    optimizations: Option<&Optimizations>,
    update: &Input,
    record: &Record,
    reads_groups: &Cell<bool>,
) -> Recalled {
    let note = record.note.as_ref().filter(|_| ir.settings.keeps_note);
    let is_approved = note.is_some_and(|note| note.is_approved);
    let note = note.filter(|note| !note.is_guessed);
    let mut recalled = Recalled { is_approved, ..Recalled::new(&record.job, note) };
    if ir.update.counts_cpus && !record.started {
        recalled.take_sizes(&record.job);
    }
    if brings_whole_nodes(ir, update, record.job.text(Field::Partition)) {
        recalled.asked.set(Field::Exclusive, true);
        recalled.held.set(Field::Exclusive, true);
    }
    let matters = update.request.fields().overlaps(ir.update.touched) || ir.update.sees_all;
    if note.is_none() && matters {
        let history = History { ir, optimizations, update, recalled: &recalled, reads_groups };
        if let Some(asked) = history.find_request() {
            recalled.asked = asked;
        }
    }
    recalled
}

/// Whether the job has whole nodes in a partition that would not give them. It can keep those of a partition in
/// which Slurm has tried or run it, wherever it is moved.
pub(super) fn brings_whole_nodes(ir: &Ir, update: &Input, partition: Option<&Text>) -> bool {
    let has_them =
        |record: &Record| !record.started && record.job.get(Field::Exclusive) == Some(&true.into());
    let facts = || partition.and_then(|name| update.cluster.partitions.get(name));
    ir.update.touched.contains(Field::Exclusive)
        && update.record.as_ref().is_some_and(has_them)
        && facts().is_none_or(|facts| facts.over_subscribe != OverSubscribe::Exclusive)
}

impl History<'_> {
    /// A request for which some queue writes the QOS or partition that the record holds. One that breaks no rule is
    /// best, since the job could otherwise pass for one of a queue that it may not use. The last resort is one that
    /// such a queue takes at another size.
    fn find_request(&self) -> Option<Job> {
        let (ir, held) = (self.ir, &self.recalled.held);
        let queues = ir.rules[ir.stage(Stage::Queue)].iter().filter(|queue| may_write(ir, queue, held));
        let mut guesses =
            queues.flat_map(|queue| queue.criteria.iter().map(move |set| (queue, set))).peekable();
        guesses.peek()?;
        if self.judge(held, &[]).ok()?.is_exempt {
            return None;
        }
        let (mut second_best, mut in_another_queue) = (None, None);
        for (queue, set) in guesses.take(MOST_GUESSES) {
            let asked = request_for(ir, queue, set, held);
            let past = self.judge(&asked, &[]).ok()?;
            let is_as_held = |field: &Field| field.same(past.job.get(*field), held.get(*field));
            if past.queue.as_ref() == Some(&queue.label) && CHOICES.iter().all(is_as_held) {
                if past.breaches.is_empty() {
                    return Some(asked);
                }
                second_best.get_or_insert(asked);
            } else if past.queue.as_ref().is_some_and(|own| *own != queue.label) && past.breaches.is_empty() {
                in_another_queue.get_or_insert(asked);
            }
        }
        second_best.or(in_another_queue)
    }
}

/// Whether a queue writes the QOS or the partition, and no other name than the job has.
fn may_write(ir: &Ir, queue: &Rule, held: &Job) -> bool {
    let differs = |field: Field| {
        let last = queue.actions.iter().rfind(|action| ir.written_by(&action.effect).contains(&field));
        let Some(Effect::Write { assignments, .. }) = last.map(|action| &action.effect) else { return false };
        let always = assignments.iter().filter(|write| write.field == field && write.when == Id::TRUE);
        always
            .filter_map(|write| constant(ir, write.value))
            .any(|name| !field.same(Some(name), held.get(field)))
    };
    ir.written_in(queue).any(|field| CHOICES.contains(&field)) && !CHOICES.into_iter().any(differs)
}

/// The job with the QOS and partition that a set of criteria asks for, in place of those that its queue writes.
fn request_for(ir: &Ir, queue: &Rule, set: &CriteriaSet, held: &Job) -> Job {
    let mut asked = held.clone();
    for test in &set.tests {
        if let Claim::About(subject, Check::OneOf(values)) = &test.claim
            && let Some(field) = subject.field.filter(|field| CHOICES.contains(field))
            && ir.written_in(queue).any(|written| written == field)
            && !values.iter().any(|value| field.same(constant(ir, *value), held.get(field)))
        {
            asked.put(field, values.iter().find_map(|value| constant(ir, *value)).cloned());
        }
    }
    asked
}

fn constant(ir: &Ir, id: Id) -> Option<&Value> {
    if let Expr::Constant(value) = ir.expression(id) { value.as_ref() } else { None }
}
