//! Judges an update as a fresh submission of what the user has now asked for.

use super::draft::Draft;
use super::evaluator::Evaluator;
use super::rules::{Judge, Refused};
use super::{Event, first_note};
use crate::form::{Id, Overlay};
use crate::job::note::Before;
use crate::{Access, Decision, Field, Job, Kept, Note, Record, Text, Write};

impl<'e> Judge<'e> {
    /// Leaves the accepted job as the job that stands, and its writes and note in the decision.
    pub(super) fn update(&mut self, record: &'e Record, decision: &mut Decision) -> Result<(), Refused> {
        let (form, recalled, shortcuts) = (&self.eval.form.update, self.eval.recalled, self.eval.shortcuts);
        let asked =
            self.job_of(form.merged.iter().copied(), shortcuts.map(|known| (&recalled.asked, &known.merged)));
        self.eval.start(&asked);
        let is_judged = self.eval.holds(form.is_judged);
        if !is_judged {
            self.eval.note(|| Event::Untouched);
            self.queue = record.note.as_ref().and_then(|note| note.queue.as_ref());
        }
        if !is_judged || self.is_exempt()? {
            decision.note = self.leave_to_slurm(record);
            return Ok(());
        }
        let needs_queue = self.eval.holds(form.needs_queue);
        let has_queue = self.judge(needs_queue)?;
        self.check_denials()?;

        let results = form.settled.iter().map(|settled| (settled.field, settled.result));
        let job = self.job_of(results, shortcuts.map(|known| (&recalled.held, &known.settled)));
        for settled in &form.settled {
            if self.eval.holds(settled.alters) {
                let value = self.eval.value(settled.carried);
                decision.writes.push(self.write(settled.field, value));
            }
        }
        // A job from before the plugin that fits no queue stays without a note, or its next update would need one.
        decision.note =
            has_queue.then(|| self.note(record, self.queue, &self.remembered(), &job, &decision.writes));
        self.eval.replace(&job);
        Ok(())
    }

    /// The job whose fields have these values. The shortcut starts from an earlier job, most of which stays.
    fn job_of(
        &mut self,
        fields: impl Iterator<Item = (Field, Id)>,
        shortcut: Option<(&'e Job, &Overlay)>,
    ) -> Draft<'e> {
        let Some((earlier, overlay)) = shortcut else {
            return fields.filter_map(|(field, id)| Some((field, self.eval.value(id)?))).collect();
        };
        let (mut job, carried) = (Draft::from_iter(earlier.iter()), self.eval.input.request.fields());
        for (field, id, causes) in overlay {
            if causes.is_none_or(|causes| causes.overlaps(carried)) {
                job.put(*field, self.eval.value(*id));
            }
        }
        job
    }

    /// Accepts the update as it is. The note still follows it: otherwise a value that was asked for could not
    /// be told from one that Slurm filled in.
    fn leave_to_slurm(&mut self, record: &Record) -> Option<Note> {
        let Evaluator { form, recalled, shortcuts, .. } = self.eval;
        let job = self
            .job_of(form.update.left.iter().copied(), shortcuts.map(|known| (&recalled.held, &known.left)));
        let is_news =
            !job.iter().eq(recalled.held.iter()) || !self.eval.asked.iter().eq(recalled.asked.iter());
        let must_store = is_news || self.eval.input.request.get(Field::AdminComment).is_some();
        let note = record.note.as_ref().filter(|_| must_store);
        let note = note.map(|note| self.note(record, note.queue.as_ref(), &self.eval.asked, &job, &[]));
        self.eval.replace(&job);
        note
    }

    fn check_denials(&mut self) -> Result<(), Refused> {
        let Some(denial) = self.eval.form.update.denials.iter().find(|denial| self.eval.holds(denial.when))
        else {
            return Ok(());
        };
        let (field, reason) = (denial.field, denial.reason);
        self.eval.note(|| Event::Denied { field });
        let is_the_users = self.eval.asked.get(field) == self.eval.job.get(field)
            && self.eval.input.request.get(field).is_some();
        let message = match self.author(field).filter(|_| !is_the_users) {
            Some(author) => {
                format!("after this update `{author}` must change `{}`, but {reason}", field.name())
            }
            None => format!("this update changes `{}`, but {reason}", field.name()),
        };
        Err(Refused::by_nobody(format!("{message}\ncancel the job and resubmit it"), Some(field)))
    }

    /// Whether Slurm is sent something for a field, once the writes are made.
    fn is_sent(&self, field: Field, writes: &[Write]) -> bool {
        let altered = writes.iter().find(|write| write.field == field).map(|write| write.value.is_some());
        altered.unwrap_or_else(|| self.eval.input.request.get(field).is_some())
    }

    fn note(
        &self,
        record: &Record,
        queue: Option<&Text>,
        asked: &Draft<'_>,
        held: &Draft<'_>,
        writes: &[Write],
    ) -> Note {
        let seen = record.note.as_ref().map(|note| note.seen.clone()).unwrap_or_default();
        let mut note = first_note(queue, asked, held, seen);
        let old = &self.eval.recalled;
        let old_held = Draft::from_iter(old.held.iter());
        for field in held.differences(&old_held, held.fields().union(old_held.fields())) {
            let [was_asked, was_held] = [&old.asked, &old.held].map(|job| job.get(field));
            let [asked, held] = [asked, held].map(|job| job.get(field));
            let row = field.row();
            let is_in_record = !matches!(row.access, Access::Internal | Access::Submission);
            let record_suffices = row.kept == Kept::Verbatim && was_asked == was_held && asked == held;
            // Where the record is to stay as it is, it cannot tell whether Slurm took the update.
            let lower_end = Field::stored().filter(|lower| lower.row().upper_end == Some(field));
            let mut causes = row.alternatives.iter().copied().chain(lower_end).chain([field]);
            if is_in_record && !record_suffices && causes.any(|cause| self.is_sent(cause, writes)) {
                let before = Before {
                    record: record.job.get(field).cloned(),
                    asked: was_asked.cloned(),
                    held: was_held.cloned(),
                };
                note.before.push((field, before));
                note.asked.put(field, asked.cloned());
            }
        }
        note
    }
}
