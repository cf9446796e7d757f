//! Refuses the jobs that are too large to judge, or that Slurm would read otherwise than the policy.

use super::rules::{Judge, Refused};
use crate::form::Rule;
use crate::syntax::{hosts, resources};
use crate::{Field, Kind, Note, UNLIMITED, Value};

/// The most text that the note may hold. Slurm's database keeps 64 KiB of an AdminComment.
const LONGEST_NOTE: usize = 10_000;

impl Judge<'_> {
    /// Checks the lists that the policy reads, before anything counts their members.
    pub(super) fn check_lists(&mut self) -> Result<(), Refused> {
        self.eval
            .job
            .fields()
            .intersection(self.eval.form.counted)
            .try_for_each(|field| self.check_list(field))
    }

    pub(super) fn check_list(&mut self, field: Field) -> Result<(), Refused> {
        let Some(list) = self.eval.job.text(field) else { return Ok(()) };
        if self.eval.effort.parse(list).is_none() {
            return self.check_effort();
        }
        // Slurm's counts wrap round, so that a huge one could pass a `Min` and get nothing.
        let most = if field == Field::Licenses { i32::MAX.into() } else { UNLIMITED - 1 };
        let fault = match field.kind() {
            Kind::Hosts => hosts::check(list).err().map(|error| error.to_string()),
            _ => resources::terms(list)
                .any(|term| term.count > most)
                .then(|| "has a count that Slurm cannot hold".to_owned()),
        };
        let refusal = |fault| Refused::by_nobody(format!("{} {fault}", field.row().option), Some(field));
        fault.map(refusal).map_or(Ok(()), Err)
    }

    /// Slurm adds `--tres-per-task=license/x` to a job's licences, where no test of `Licenses` would see it.
    pub(super) fn check_hidden_licences(&self) -> Result<(), Refused> {
        let list = self.eval.job.text(Field::GresPerTask).filter(|list| list.contains("license/"));
        if list.is_none() || !self.eval.form.reads.contains(&Field::Licenses) {
            return Ok(());
        }
        let message = "this site's policy cannot judge licences per task\nask for them with --licenses";
        Err(Refused::by_nobody(message.to_owned(), Some(Field::Licenses)))
    }

    /// An edit joins a list's terms by commas, and that of an alias adds them up, so `a|b` would ask for both.
    pub(super) fn check_alternatives(&mut self, rule: &Rule, new: Option<&Value>) -> Result<(), Refused> {
        let old = self.eval.job.text(Field::Licenses).filter(|old| old.contains('|'));
        let Some((old, new)) = old.zip(new.and_then(Value::as_text)) else { return Ok(()) };
        if old == new || !(rule.is_lowered || new.contains(',')) {
            return Ok(());
        }
        let message = format!(
            "{} must change this job's licences, and cannot keep the choice in `{old}`\n\
             ask for them without `|`",
            rule.title()
        );
        self.refuse(rule, message, "ESLURM_INVALID_LICENSES")
    }

    #[inline]
    pub(super) fn check_effort(&self) -> Result<(), Refused> {
        if self.eval.effort.is_spent() { Err(too_large()) } else { Ok(()) }
    }
}

#[cold]
fn too_large() -> Refused {
    let advice = "list fewer partitions, QOS or nodes, or shorten its other options or its script";
    Refused::by_nobody(format!("this job is too large for the policy to judge\n{advice}"), None)
}

pub(super) fn check_note(note: &Note) -> Result<(), Refused> {
    if note.text_length() <= LONGEST_NOTE {
        return Ok(());
    }
    Err(Refused::by_nobody(format!("the job's options are longer than {LONGEST_NOTE} bytes in all"), None))
}
