//! The note that an update leaves.

use super::hold::Hold;
use crate::job::note::{Before, guard_of};
use crate::job::set::FieldSet;
use crate::judge::{Draft, Judge};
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
        note.captured.extend(self.written_variables());
        note.granted = self.kept_values.iter().map(|kept| kept.field).collect();
        let is_guarded =
            decision.changed.len() > 1 && decision.changed.iter().any(|field| field.is_changed_first());
        note.guard = is_guarded.then(|| guard_of(&record.job));
        self.finished(record, note, hold)
    }

    /// The note must follow an unjudged update too. Otherwise a value that the user asked for would later look like one
    /// of Slurm's defaults.
    pub(super) fn note_of_unjudged(&self, record: &Record, job: &Draft<'_>, is_exempt: bool) -> Option<Note> {
        let (previous, hold) = (self.eval.previous, self.hold_of_unjudged(record));
        let is_asked_anew = |field: Field| self.eval.asked.get(field) != previous.asked.get(field);
        let fields = self.eval.asked.fields().union(previous.asked.fields()).without(FieldSet::TRANSIENT);
        let has_changed = !job.iter().eq(previous.explicit.iter())
            || fields.into_iter().any(is_asked_anew)
            || self.eval.input.request.get(Field::AdminComment).is_some();
        // A hold must not wipe out the signs of an update that Slurm left half done.
        let has_new_hold = !matches!(hold, Hold::AsBefore) && !previous.is_half_applied;
        let old = record.note.as_ref().filter(|_| has_changed || has_new_hold);
        if old.is_none() && !(record.note.is_none() && matches!(hold, Hold::Approved)) {
            return None;
        }
        let mut note = self.note_after(record, previous.queue.as_ref(), &self.eval.asked, job, &[]);
        let explicit = Draft::from_iter(previous.explicit.iter());
        let given = job.differences(&explicit, self.eval.ir.update.touched);
        let repeated = self.eval.input.request.fields().intersection(self.eval.ir.update.touched);
        note.is_guessed = record.note.as_ref().is_none_or(|old| old.is_guessed);
        let kept = if note.is_guessed { FieldSet::default() } else { previous.granted };
        note.granted = if is_exempt {
            kept.union(given).union(repeated.without(FieldSet::of(Field::Hold)))
        } else {
            kept
        };
        self.finished(record, note, hold)
    }

    fn finished(&self, record: &Record, mut note: Note, hold: Hold) -> Option<Note> {
        let previous = self.eval.previous;
        (note.held_by, note.is_approved) = match hold {
            Hold::AsBefore => (previous.held_by.clone(), previous.is_approved),
            Hold::By(rule) => (Some(rule), false),
            Hold::Released => (None, previous.is_approved),
            Hold::Approved => (None, true),
        };
        self.if_needed(note, record.note.is_some())
    }

    fn note_after(
        &self,
        record: &Record,
        queue: Option<&Text>,
        asked: &Draft<'_>,
        explicit: &Draft<'_>,
        writes: &[Write],
    ) -> Note {
        let old = self.eval.previous;
        let mut note = self.new_note(queue, asked, explicit, old.captured.clone().unwrap_or_default());
        note.lacks_captured = !old.knows_script && !self.eval.ir.seen.is_empty();
        let [old_asked, old_explicit] = [&old.asked, &old.explicit].map(|job| Draft::from_iter(job.iter()));
        let fields = [asked, explicit, &old_asked, &old_explicit]
            .into_iter()
            .fold(FieldSet::default(), |all, job| all.union(job.fields()));
        let fields = fields.without(FieldSet::TRANSIENT);
        let moved = explicit.differences(&old_explicit, fields);
        for field in moved.union(asked.differences(&old_asked, fields)) {
            let [was_asked, was_explicit, asked, explicit] =
                [&old_asked, &old_explicit, asked, explicit].map(|job| job.get(field));
            let row = field.row();
            if row.storage == Storage::Verbatim && was_asked == was_explicit && asked == explicit {
                continue;
            }
            // Only a field that is sent to Slurm and changes can later show whether Slurm applied the update.
            let lower_end = Field::stored().filter(|lower| lower.row().upper_end == Some(field));
            let mut causes = row.alternatives.iter().copied().chain(lower_end).chain([field]);
            let is_sent = moved.contains(field)
                && !matches!(row.access, Access::Internal | Access::Submission)
                && causes.any(|cause| super::sent(self.eval.input, cause, writes).is_some());
            let record = record.job.get(field).filter(|_| is_sent).cloned();
            note.before.push((
                field,
                Before { is_sent, record, asked: was_asked.cloned(), explicit: was_explicit.cloned() },
            ));
            note.asked.put(field, asked.cloned());
        }
        note
    }
}
