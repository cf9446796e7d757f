//! The note that an update leaves.

use super::super::draft::Draft;
use super::super::rules::Judge;
use super::hold::Hold;
use crate::job::note::{Before, CHANGED_FIRST, guard_of};
use crate::job::set::FieldSet;
use crate::{Access, Decision, Field, Note, Record, Storage, Text, Write};

impl Judge<'_> {
    pub(super) fn note_of_judged(
        &self,
        record: &Record,
        job: &Draft<'_>,
        decision: &Decision,
        hold: Hold,
    ) -> Option<Note> {
        let mut note = self.note_after(record, self.queue, &self.remembered(), job, &decision.writes);
        note.granted = self.exceptions.iter().map(|exception| exception.field).collect();
        let is_guarded =
            decision.changed.len() > 1 && decision.changed.iter().any(|field| CHANGED_FIRST.contains(field));
        note.guard = is_guarded.then(|| guard_of(&record.job));
        self.finished(record, note, hold)
    }

    /// The note still follows an update that is left to Slurm: otherwise a value that was asked for could not be told
    /// from one that Slurm filled in.
    pub(super) fn note_of_unjudged(&self, record: &Record, job: &Draft<'_>, is_exempt: bool) -> Option<Note> {
        let (recalled, hold) = (self.eval.recalled, self.hold_of_unjudged(record));
        let is_asked_anew = |field: Field| self.eval.asked.get(field) != recalled.asked.get(field);
        let fields = self
            .eval
            .asked
            .fields()
            .union(recalled.asked.fields())
            .without(const { FieldSet::stored_as(Storage::Transient) });
        let is_news = !job.iter().eq(recalled.held.iter())
            || fields.into_iter().any(is_asked_anew)
            || self.eval.input.request.get(Field::AdminComment).is_some();
        // A hold must not wipe out the signs of an update that Slurm left half done.
        let has_new_hold = !matches!(hold, Hold::AsBefore) && !recalled.is_half_applied;
        let old = record.note.as_ref().filter(|_| is_news || has_new_hold);
        if old.is_none() && !(record.note.is_none() && matches!(hold, Hold::Approved)) {
            return None;
        }
        let mut note = self.note_after(record, recalled.queue.as_ref(), &self.eval.asked, job, &[]);
        let held = Draft::from_iter(recalled.held.iter());
        let given = job.differences(&held, self.eval.ir.update.touched);
        let repeated = self.eval.input.request.fields().intersection(self.eval.ir.update.touched);
        note.is_guessed = record.note.as_ref().is_none_or(|old| old.is_guessed);
        let kept = if note.is_guessed { FieldSet::default() } else { recalled.granted };
        note.granted = if is_exempt {
            kept.union(given).union(repeated.without(FieldSet::of(Field::Hold)))
        } else {
            kept
        };
        self.finished(record, note, hold)
    }

    fn finished(&self, record: &Record, mut note: Note, hold: Hold) -> Option<Note> {
        let recalled = self.eval.recalled;
        (note.held_by, note.is_approved) = match hold {
            Hold::AsBefore => (recalled.held_by.clone(), recalled.is_approved),
            Hold::By(rule) => (Some(rule), false),
            Hold::Released => (None, recalled.is_approved),
            Hold::Approved => (None, true),
        };
        self.if_worth_keeping(note, record.note.is_some())
    }

    fn note_after(
        &self,
        record: &Record,
        queue: Option<&Text>,
        asked: &Draft<'_>,
        held: &Draft<'_>,
        writes: &[Write],
    ) -> Note {
        let old = self.eval.recalled;
        let mut note = self.new_note(queue, asked, held, old.seen.clone().unwrap_or_default());
        note.is_unseen = !old.knows_script && !self.eval.ir.seen.is_empty();
        let [old_asked, old_held] = [&old.asked, &old.held].map(|job| Draft::from_iter(job.iter()));
        let fields = [asked, held, &old_asked, &old_held]
            .into_iter()
            .fold(FieldSet::default(), |all, job| all.union(job.fields()));
        let fields = fields.without(const { FieldSet::stored_as(Storage::Transient) });
        let moved = held.differences(&old_held, fields);
        for field in moved.union(asked.differences(&old_asked, fields)) {
            let [was_asked, was_held, asked, held] =
                [&old_asked, &old_held, asked, held].map(|job| job.get(field));
            let row = field.row();
            if row.storage == Storage::Verbatim && was_asked == was_held && asked == held {
                continue;
            }
            // Where the record is to stay as it is, it cannot tell whether Slurm took the update.
            let lower_end = Field::stored().filter(|lower| lower.row().upper_end == Some(field));
            let mut causes = row.alternatives.iter().copied().chain(lower_end).chain([field]);
            let is_sent = moved.contains(field)
                && !matches!(row.access, Access::Internal | Access::Submission)
                && causes.any(|cause| self.sent(cause, writes).is_some());
            let record = record.job.get(field).filter(|_| is_sent).cloned();
            note.before.push((
                field,
                Before { is_sent, record, asked: was_asked.cloned(), held: was_held.cloned() },
            ));
            note.asked.put(field, asked.cloned());
        }
        note
    }
}
