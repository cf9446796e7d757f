//! Judges an update as a fresh submission of what the user has now asked for.
//!
//! Most updates need no more. If the rules refuse the job, hold it or override what it was granted, the job as it was
//! is judged too, to tell what the update itself has done.

mod hold;
mod note;
mod past;
mod recall;
mod runnable;
mod sent;
mod tolerance;

pub(super) use self::recall::recall;
pub(super) use self::tolerance::{Breach, Exception};
use super::draft::{Draft, flag};
use super::evaluator::Evaluator;
use super::rules::{Judge, Refused};
use super::{Event, Trace};
use crate::ir::{Id, Overlay};
use crate::job::set::FieldSet;
use crate::{Decision, Field, Job, Record};

impl<'e> Judge<'e> {
    /// Leaves the accepted job as the job that stands, and its writes and note in the decision.
    pub(super) fn update(&mut self, record: &'e Record, decision: &mut Decision) -> Result<(), Refused> {
        let (ir, recalled, optimizations) =
            (&self.eval.ir.update, self.eval.recalled, self.eval.optimizations);
        let asked = self
            .job_of(ir.merged.iter().copied(), optimizations.map(|known| (&recalled.asked, &known.merged)));
        self.eval.start(&asked);
        let only_holds = self.eval.input.request.fields() == FieldSet::of(Field::Hold) && !self.releases();
        let is_judged = self.eval.holds(ir.is_judged) || recalled.is_half_applied && !only_holds;
        if !is_judged {
            self.eval.note(|| Event::Untouched);
            self.queue = recalled.queue.as_ref();
        }
        self.check_release(record)?;
        if !is_judged || self.is_exempt()? {
            let job = self.left_to_slurm();
            decision.derived.extend(self.kept_tasks(record));
            decision.note = self.note_of_unjudged(record, &job, is_judged);
            self.eval.replace(&job);
            return Ok(());
        }
        self.check_unseen()?;
        let past = self.judge_tolerantly(&asked)?;
        self.check_denials()?;

        let results = ir.settled.iter().map(|settled| (settled.field, settled.result));
        let mut job = self.job_of(results, optimizations.map(|known| (&recalled.held, &known.settled)));
        if self.brings_whole_nodes() {
            job.put(Field::Exclusive, Some(flag(true)));
        }
        for settled in &ir.settled {
            if self.eval.holds(settled.alters) {
                let value = self.eval.value(settled.value_to_send);
                decision.writes.push(self.write(settled.field, value));
            }
        }
        let hold = self.settle_hold(record, past.as_ref(), &mut decision.writes)?;
        decision.derived = self.derived_counts(record, &job, &decision.writes);
        self.check_runnable(record, &job, decision)?;
        decision.changed = self.changed(record, decision);
        decision.note = self.note_of_judged(record, &job, decision, hold);
        self.eval.replace(&job);
        Ok(())
    }

    /// Runs the rules on what was asked. If they no longer set a number that Slurm cannot unset, its recorded value
    /// counts as asked, and they run again. So do whole nodes that the job takes to another partition.
    fn attempt(&mut self, asked: &Draft<'e>, trace: &Option<Trace>) -> Result<(), Refused> {
        self.start_again(asked, trace.clone());
        self.judge()?;
        let mut with_kept = *asked;
        for (field, kept) in &self.eval.ir.update.kept {
            with_kept.put(*field, self.eval.value(*kept).or(asked.get(*field)));
        }
        if self.brings_whole_nodes() {
            with_kept.put(Field::Exclusive, Some(flag(true)));
        }
        if with_kept.fields() == asked.fields() {
            return Ok(());
        }
        self.start_again(&with_kept, trace.clone());
        self.judge()
    }

    fn brings_whole_nodes(&self) -> bool {
        let Evaluator { ir, input, job, .. } = &self.eval;
        recall::brings_whole_nodes(ir, input, job.text(Field::Partition).or(job.text(Field::FilledPartition)))
    }

    fn start_again(&mut self, asked: &Draft<'e>, trace: Option<Trace>) {
        self.forget_run();
        self.eval.trace = trace;
        self.eval.pinned.clear();
        self.eval.start(asked);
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

    /// The job if the update is accepted as it is.
    fn left_to_slurm(&mut self) -> Draft<'e> {
        let Evaluator { ir, recalled, optimizations, .. } = self.eval;
        self.job_of(ir.update.left.iter().copied(), optimizations.map(|known| (&recalled.held, &known.left)))
    }

    fn check_denials(&mut self) -> Result<(), Refused> {
        let Some(denial) = self.eval.ir.update.denials.iter().find(|denial| self.eval.holds(denial.when))
        else {
            return Ok(());
        };
        let (field, reason) = (denial.field, denial.reason);
        let is_the_users = self.eval.asked.get(field) == self.eval.job.get(field)
            && self.eval.input.request.get(field).is_some();
        let message = match self.author(field).filter(|_| !is_the_users) {
            Some(author) => {
                format!("after this update `{author}` must change `{}`, but {reason}", field.name())
            }
            None => format!("this update changes `{}`, but {reason}", field.name()),
        };
        Err(self.deny(field, &message))
    }

    /// Refuses an update that cannot be carried out, although the job could be submitted so.
    fn deny(&mut self, field: Field, message: &str) -> Refused {
        self.eval.note(|| Event::Denied { field });
        Refused::by_nobody(format!("{message}\ncancel the job and resubmit it"), Some(field))
    }
}
