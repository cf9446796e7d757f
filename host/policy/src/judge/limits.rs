//! Refuses the jobs that are too large to judge, or that Slurm would read otherwise than the policy.

use super::{Judge, Refused};
use crate::syntax::{hosts, resources};
use crate::{Field, Kind, Note, UNLIMITED};

/// The most text that the note may hold. Slurm's database keeps 64 KiB of an AdminComment.
const MAX_NOTE_LEN: usize = 10_000;

impl Judge<'_> {
    /// Checks the lists that the policy reads, before anything counts their members.
    pub(super) fn check_lists(&mut self) -> Result<(), Refused> {
        self.eval.job.fields().intersection(self.eval.ir.counted).try_for_each(|field| self.check_list(field))
    }

    pub(super) fn check_list(&mut self, field: Field) -> Result<(), Refused> {
        let Some(list) = self.eval.job.text(field) else { return Ok(()) };
        if self.eval.step_budget.parse(list).is_none() {
            return self.check_step_budget();
        }
        // Slurm's counts wrap round, so that a huge one could pass a `Min` and get nothing.
        let most = if field == Field::Licenses { i32::MAX.into() } else { UNLIMITED - 1 };
        let fault = match field.kind() {
            Kind::Hosts => hosts::check(list).err().map(|error| error.to_string()),
            _ => resources::terms(list)
                .any(|term| term.count > most)
                .then(|| "has a count that Slurm cannot hold".to_owned()),
        };
        let refusal = |fault| Refused::without_rule(format!("{} {fault}", field.row().option), Some(field));
        fault.map(refusal).map_or(Ok(()), Err)
    }

    pub(super) fn check_step_budget(&self) -> Result<(), Refused> {
        if !self.eval.step_budget.is_exhausted() {
            return Ok(());
        }
        let advice = "list fewer partitions, QOS or nodes, or shorten its other options or its script";
        Err(Refused::without_rule(format!("this job is too large for the policy to judge\n{advice}"), None))
    }
}

pub(super) fn check_note(note: &Note) -> Result<(), Refused> {
    if note.text_length() <= MAX_NOTE_LEN {
        return Ok(());
    }
    Err(Refused::without_rule(format!("the job's options are longer than {MAX_NOTE_LEN} bytes in all"), None))
}
