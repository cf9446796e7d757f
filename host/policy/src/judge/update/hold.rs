//! Stops an owner from releasing a job that a rule holds, and holds a job that an update brings under such a rule.

use super::baseline::Baseline;
use crate::ir::Rule;
use crate::judge::{Event, Judge, Refused, flag};
use crate::{Field, Record, Text, Value, Write, codes};

/// What an update does to a hold by the policy.
pub(super) enum Hold {
    /// Nothing changes.
    AsBefore,
    By(Text),
    Released,
    /// An operator has released the job, although a rule would hold it.
    Approved,
}

impl<'e> Judge<'e> {
    /// Remembers the rule whose write holds the job, even if the user had held it already.
    pub(in crate::judge) fn track_holder(&mut self, rule: &'e Rule, field: Field, value: Option<&Value>) {
        if field == Field::Hold {
            self.holder = value.map(|_| rule);
        }
    }

    pub(super) fn releases(&self) -> bool {
        self.eval.input.request.get(Field::Hold) == Some(&Value::Flag(false))
    }

    /// Refuses a release, other than an operator's, while the reason for the hold stands.
    pub(super) fn check_release(&mut self, record: &Record) -> Result<(), Refused> {
        let (ir, previous) = (self.eval.ir, self.eval.previous);
        let is_free = self.eval.input.actor_is_admin || previous.is_approved || !is_held(record);
        if !ir.update.holds || !self.releases() || is_free {
            return Ok(());
        }
        let baseline = self.eval.baseline_judge().judge(&previous.asked, &[])?;
        let named = |label: Option<&Text>| ir.rules.iter().find(|rule| Some(&rule.label) == label);
        // A rule that reads the call, as with `Event: update`, cannot be tested again, so its hold stands.
        let lasts = |rule: &&Rule| {
            ir.written_in(rule).any(|field| field == Field::Hold)
                && (!baseline.is_complete || ir.reads_of(rule.criteria_tests().map(|test| test.holds)).call)
        };
        let holder = named(baseline.holder.as_ref()).or(named(previous.held_by.as_ref()).filter(lasts));
        holder.map_or(Ok(()), |rule| Err(self.keep_held(rule, &baseline.advice)))
    }

    fn keep_held(&mut self, rule: &Rule, advice: &[Text]) -> Refused {
        self.eval.emit(|| Event::Denied { field: Field::Hold });
        let advice = match advice {
            [] => rule.description.iter().map(|text| format!("{text}\n")).collect(),
            warnings => warnings.join("\n") + "\n",
        };
        let message = format!(
            "{} holds this job\n{advice}until that changes, only a Slurm operator or administrator can release it",
            rule.title()
        );
        Refused::by(rule, message, codes::DENIED)
    }

    /// Holds the job if a rule does, unless the job was already released from that rule and has not grown since.
    pub(super) fn decide_hold(
        &mut self,
        record: &Record,
        baseline: Option<&Baseline>,
        writes: &mut Vec<Write>,
    ) -> Result<Hold, Refused> {
        let (ir, releases) = (self.eval.ir, self.releases());
        if releases && self.eval.input.actor_is_admin {
            return Ok(Hold::Approved);
        }
        let Some(rule) = self.holder.filter(|_| !record.started) else {
            return Ok(if releases { Hold::Released } else { Hold::AsBefore });
        };
        let causes = ir.reads_of(rule.criteria_tests().map(|test| test.holds)).fields;
        let is_no_worse = |baseline: &Baseline| {
            baseline.holder.as_ref() == Some(&rule.label) && self.only_shrinks(causes, baseline)
        };
        if (self.eval.previous.is_approved || !is_held(record)) && baseline.is_some_and(is_no_worse) {
            return Ok(Hold::Approved);
        }
        if releases {
            return Err(self.keep_held(rule, &[]));
        }
        // Slurm releases a job whose reservation has gone when it is given another.
        if !is_held(record) || self.eval.input.request.get(Field::Reservation).is_some() {
            writes.push(Write {
                field: Field::Hold,
                value: Some(flag(true).clone()),
                by: Some(rule.label.clone()),
            });
        }
        Ok(Hold::By(rule.label.clone()))
    }

    /// The same for an update that the rules did not judge. Whoever holds a free job may release it again.
    pub(super) fn hold_of_unjudged(&self, record: &Record) -> Hold {
        let holds = self.eval.request.get(Field::Hold).is_some() && !is_held(record);
        match () {
            () if !self.eval.ir.update.holds => Hold::AsBefore,
            () if holds || self.releases() && self.eval.input.actor_is_admin => Hold::Approved,
            () if self.releases() => Hold::Released,
            () => Hold::AsBefore,
        }
    }
}

fn is_held(record: &Record) -> bool {
    record.job.get(Field::Hold) == Some(&Value::Flag(true))
}
