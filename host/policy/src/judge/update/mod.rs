//! Judges an update as a fresh submission of what the user has now asked for.
//!
//! If the rules then refuse the job, hold it or overwrite a granted value, the job as it was before the update is
//! judged too. That baseline shows which of those the update itself has caused.

mod baseline;
mod hold;
mod note;
mod recover;
mod runnable;
mod sent;
mod tolerance;

use self::baseline::Baseline;
pub(super) use self::recover::previous_state;
pub(super) use self::sent::sent;
pub(super) use self::tolerance::{KeptValue, Violation};
use super::{Draft, Evaluator, Event, Judge, Refused, Trace, flag};
use crate::ir::{Id, Overlay};
use crate::job::set::FieldSet;
use crate::{Access, Decision, Field, Job, Record, Trait};

impl<'e> Judge<'e> {
    /// Judges an update. On success `eval.job` is the accepted job, and `decision` has its writes and note.
    pub(super) fn update(&mut self, record: &'e Record, decision: &mut Decision) -> Result<(), Refused> {
        let (ir, previous, optimizations) =
            (&self.eval.ir.update, self.eval.previous, self.eval.optimizations);
        let asked = self
            .job_of(ir.merged.iter().copied(), optimizations.map(|known| (&previous.asked, &known.merged)));
        self.eval.start(&asked);
        let only_holds = self.eval.input.request.fields() == FieldSet::of(Field::Hold) && !self.releases();
        let is_judged = self.eval.holds(ir.is_judged) || previous.is_half_applied && !only_holds;
        if !is_judged {
            self.eval.emit(|| Event::Untouched);
            self.queue = previous.queue.as_ref();
        }
        self.check_release(record)?;
        if !is_judged || self.is_exempt()? {
            let job = self.unjudged_job();
            decision.derived.extend(self.kept_tasks(record));
            decision.note = self.note_of_unjudged(record, &job, is_judged);
            self.eval.replace(&job);
            return Ok(());
        }
        self.check_script_is_known()?;
        let baseline = self.judge_tolerantly(&asked)?;
        self.leave_what_it_never_had(baseline.as_ref())?;
        self.check_denials()?;

        let results = ir.settled.iter().map(|settled| (settled.field, settled.result));
        let mut job = self.job_of(results, optimizations.map(|known| (&previous.explicit, &known.judged)));
        if self.brings_whole_nodes() {
            job.put(Field::Exclusive, Some(flag(true)));
        }
        for settled in &ir.settled {
            if self.eval.holds(settled.alters) {
                let value = self.eval.value(settled.value_to_send);
                decision.writes.push(self.write(settled.field, value));
            }
        }
        let hold = self.decide_hold(record, baseline.as_ref(), &mut decision.writes)?;
        decision.derived = self.derived_counts(record, &job, &decision.writes);
        self.check_runnable(record, &job, decision)?;
        decision.changed = self.changed(record, decision);
        decision.note = self.note_of_judged(record, &job, decision, hold);
        self.restore_variables();
        self.eval.replace(&job);
        Ok(())
    }

    /// Runs the rules on what was asked. The job may keep something that no update can remove: a number that the rules
    /// no longer set, or whole nodes from its old partition. That then counts as asked, and the rules run again.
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
        recover::brings_whole_nodes(
            ir,
            input,
            job.text(Field::Partition).or(job.text(Field::FilledPartition)),
        )
    }

    fn start_again(&mut self, asked: &Draft<'e>, trace: Option<Trace>) {
        self.eval.asked = *asked;
        self.restart(trace, Vec::new());
    }

    /// Evaluates each field of a job. With an overlay, only the fields that the request can change are evaluated.
    fn job_of(
        &mut self,
        fields: impl Iterator<Item = (Field, Id)>,
        overlay: Option<(&'e Job, &Overlay)>,
    ) -> Draft<'e> {
        let Some((earlier, overlay)) = overlay else {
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

    /// The job after an update that the rules do not judge.
    fn unjudged_job(&mut self) -> Draft<'e> {
        let Evaluator { ir, previous, optimizations, .. } = self.eval;
        self.job_of(
            ir.update.left.iter().copied(),
            optimizations.map(|known| (&previous.explicit, &known.unjudged)),
        )
    }

    /// A job that is older than a rule may lack a write that only a submission can carry. Unless the update itself calls
    /// for that write, the job goes on without it.
    fn leave_what_it_never_had(&mut self, baseline: Option<&Baseline>) -> Result<(), Refused> {
        let previous = self.eval.previous;
        let is_lacking = |field: &Field| {
            field.row().access == Access::Submission
                && field.is(Trait::NoUpdate)
                && !field.is(Trait::Size)
                && !field.same(self.eval.job.get(*field), previous.explicit.get(*field))
        };
        let lacking: FieldSet = self.rewritten().filter(is_lacking).collect();
        if lacking.is_empty() || previous.is_half_applied {
            return Ok(());
        }
        let before = match baseline {
            Some(baseline) => baseline.job.clone(),
            None => self.eval.baseline_judge().judge(&previous.asked, &[])?.job,
        };
        for field in lacking {
            if field.same(before.get(field), self.eval.job.get(field)) {
                self.eval.put(field, previous.explicit.get(field));
            }
        }
        Ok(())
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

    fn deny(&mut self, field: Field, message: &str) -> Refused {
        self.cannot_carry_out(field, format!("{message}\ncancel the job and resubmit it"))
    }

    /// Refuses an update for Slurm's reasons, although the policy might let the job be submitted so.
    fn cannot_carry_out(&mut self, field: Field, message: String) -> Refused {
        self.eval.emit(|| Event::Denied { field });
        Refused::without_rule(message, Some(field))
    }
}
