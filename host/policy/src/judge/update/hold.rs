//! Keeps a job that the policy holds from being released by its owner, and holds one that grows into such a rule.

use super::super::Event;
use super::super::draft::flag;
use super::super::rules::{Judge, Refused};
use super::past::Past;
use crate::ir::Rule;
use crate::{Field, Record, Text, Value, Write, codes};

/// How a job stands to the policy's holds after an update.
pub(super) enum Hold {
    /// The update has no bearing on that.
    AsBefore,
    By(Text),
    Released,
    /// An operator has let it past the rule that would hold it.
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
        let (ir, recalled) = (self.eval.ir, self.eval.recalled);
        let is_free = self.eval.input.actor_is_admin || recalled.is_approved || !is_held(record);
        if !ir.update.holds || !self.releases() || is_free {
            return Ok(());
        }
        let past = self.eval.history().judge(&recalled.asked, &[])?;
        let named = |label: Option<&Text>| ir.rules.iter().find(|rule| Some(&rule.label) == label);
        // A rule that went by the call which brought the hold cannot be asked again.
        let lasts = |rule: &&Rule| {
            ir.written_in(rule).any(|field| field == Field::Hold)
                && (!past.is_complete || ir.reads_of(rule.criteria_tests().map(|test| test.holds)).call)
        };
        let holder = named(past.holder.as_ref()).or(named(recalled.held_by.as_ref()).filter(lasts));
        holder.map_or(Ok(()), |rule| Err(self.keep_held(rule, &past.advice)))
    }

    fn keep_held(&mut self, rule: &Rule, advice: &[Text]) -> Refused {
        self.eval.note(|| Event::Denied { field: Field::Hold });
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

    /// Holds the job if the rules do, unless it was let past that rule and has not grown since.
    pub(super) fn settle_hold(
        &mut self,
        record: &Record,
        past: Option<&Past>,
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
        let is_no_worse =
            |past: &Past| past.holder.as_ref() == Some(&rule.label) && self.only_shrinks(causes, past);
        if (self.eval.recalled.is_approved || !is_held(record)) && past.is_some_and(is_no_worse) {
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

    /// Likewise, for an update that the rules did not see. Whoever holds a job that was free may release it again.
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
