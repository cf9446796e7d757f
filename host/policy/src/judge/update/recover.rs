//! Recovers what a job had asked for before an update. Without a note, that is guessed from Slurm's record.

use super::baseline::BaselineJudge;
use crate::cluster::hardware::OverSubscribe;
use crate::ir::{CHOICES, Check, Claim, CriteriaSet, Effect, Expr, Id, Ir, Optimizations, Rule, Stage};
use crate::judge::Needs;
use crate::judge::previous::PreviousState;
use crate::{Field, Input, Job, Record, Text, Value};

/// How many requests are tried for a job without a note.
const MAX_GUESSES: usize = 32;

pub(in crate::judge) fn previous_state(
    ir: &Ir,
    optimizations: Option<&Optimizations>,
    update: &Input,
    record: &Record,
    needs: &Needs,
) -> PreviousState {
    let note = record.note.as_ref().filter(|_| ir.settings.keeps_note);
    let is_approved = note.is_some_and(|note| note.is_approved);
    let note = note.filter(|note| !note.is_guessed);
    let mut previous = PreviousState { is_approved, ..PreviousState::new(&record.job, note) };
    if ir.update.counts_cpus && !record.started {
        previous.take_sizes(&record.job);
    }
    if brings_whole_nodes(ir, update, record.job.text(Field::Partition)) {
        previous.asked.set(Field::Exclusive, true);
        previous.explicit.set(Field::Exclusive, true);
    }
    let matters = update.request.fields().overlaps(ir.update.touched) || ir.update.sees_all;
    if note.is_none() && matters {
        let baseline_judge = BaselineJudge { ir, optimizations, update, previous: &previous, needs };
        if let Some(asked) = baseline_judge.find_request() {
            previous.asked = asked;
        }
    }
    previous
}

/// Whether the job has whole nodes in a partition that would not give them. Once Slurm has tried a job in a partition
/// with `OverSubscribe=EXCLUSIVE`, the job can keep whole nodes wherever it is moved.
pub(super) fn brings_whole_nodes(ir: &Ir, update: &Input, partition: Option<&Text>) -> bool {
    let has_them =
        |record: &Record| !record.started && record.job.get(Field::Exclusive) == Some(&true.into());
    let facts = || partition.and_then(|name| update.cluster.partitions.get(name));
    ir.update.touched.contains(Field::Exclusive)
        && update.record.as_ref().is_some_and(has_them)
        && facts().is_none_or(|facts| facts.over_subscribe != OverSubscribe::Exclusive)
}

impl BaselineJudge<'_> {
    /// Guesses the request of a job without a note: `-q regular`, say, if a queue turns that into the record's
    /// `regular_1`. A guess that breaks no rule is best, so that the job cannot pass as one of a queue that it may not
    /// use. The last resort is a guess that, at the job's present size, lands in another queue.
    fn find_request(&self) -> Option<Job> {
        let (ir, explicit) = (self.ir, &self.previous.explicit);
        let queues = ir.rules[ir.stage(Stage::Queue)].iter().filter(|queue| may_write(ir, queue, explicit));
        let mut guesses =
            queues.flat_map(|queue| queue.criteria.iter().map(move |set| (queue, set))).peekable();
        guesses.peek()?;
        if self.judge(explicit, &[]).ok()?.is_exempt {
            return None;
        }
        let (mut second_best, mut in_another_queue) = (None, None);
        for (queue, set) in guesses.take(MAX_GUESSES) {
            let asked = request_for(ir, queue, set, explicit);
            let baseline = self.judge(&asked, &[]).ok()?;
            let is_as_recorded = |field: &Field| field.same(baseline.job.get(*field), explicit.get(*field));
            if baseline.queue.as_ref() == Some(&queue.label) && CHOICES.iter().all(is_as_recorded) {
                if baseline.violations.is_empty() {
                    return Some(asked);
                }
                second_best.get_or_insert(asked);
            } else if baseline.queue.as_ref().is_some_and(|own| *own != queue.label)
                && baseline.violations.is_empty()
            {
                in_another_queue.get_or_insert(asked);
            }
        }
        second_best.or(in_another_queue)
    }
}

/// Whether a queue writes the QOS or the partition, and could have written the names that the job has.
fn may_write(ir: &Ir, queue: &Rule, explicit: &Job) -> bool {
    let differs = |field: Field| {
        let last = queue.actions.iter().rfind(|action| ir.written_by(&action.effect).contains(&field));
        let Some(Effect::Write { assignments, .. }) = last.map(|action| &action.effect) else { return false };
        let always = assignments.iter().filter(|write| write.field == field && write.when == Id::TRUE);
        always
            .filter_map(|write| constant(ir, write.value))
            .any(|name| !field.same(Some(name), explicit.get(field)))
    };
    ir.written_in(queue).any(|field| CHOICES.contains(&field)) && !CHOICES.into_iter().any(differs)
}

/// The job with the QOS and partition that a set of criteria asks for, in place of those that its queue writes.
fn request_for(ir: &Ir, queue: &Rule, set: &CriteriaSet, explicit: &Job) -> Job {
    let mut asked = explicit.clone();
    for test in &set.tests {
        if let Claim::About(subject, Check::OneOf(values)) = &test.claim
            && let Some(field) = subject.field.filter(|field| CHOICES.contains(field))
            && ir.written_in(queue).any(|written| written == field)
            && !values.iter().any(|value| field.same(constant(ir, *value), explicit.get(field)))
        {
            asked.put(field, values.iter().find_map(|value| constant(ir, *value)).cloned());
        }
    }
    asked
}

fn constant(ir: &Ir, id: Id) -> Option<&Value> {
    if let Expr::Constant(value) = ir.expression(id) { value.as_ref() } else { None }
}
