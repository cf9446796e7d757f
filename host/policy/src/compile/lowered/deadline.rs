//! `QueueTimeTarget`: a deadline for each job, from how long it should have to wait.

use super::Place;
use super::builder::Name;
use super::level::Level;
use crate::compile::Compiler;
use crate::ir::{Arithmetic, Comparison, Context, Denial, Id, Rule, Source};
use crate::yaml::{Node, Span};
use crate::{Field, Kind};

/// In minutes: a year.
const LONGEST_TARGET: i64 = 365 * 24 * 60;

impl Compiler<'_> {
    pub(super) fn deadlines(&mut self, levels: &[Level]) {
        for level in levels {
            if let Some(entry) = &level.queue_time_target
                && let Some(minutes) = self.target_minutes(&entry.value)
            {
                self.deadline(&level.name, minutes, entry.span);
            }
        }
    }

    fn target_minutes(&mut self, node: &Node) -> Option<i64> {
        if node.is_none() {
            return None;
        }
        let help = "for none, write `None`";
        match self.reader.number(node, Kind::Minutes)? {
            minutes @ 1..=LONGEST_TARGET => Some(minutes),
            _ => self.reader.fail_with(node.span, "a target is from a minute to a year", help),
        }
    }

    /// The deadline counts as asked from then on, so that no update starts the clock again. The time limit is
    /// written out because Slurm gives a job with a deadline and no limit a `--time-min` of one minute.
    fn deadline(&mut self, qos: &str, minutes: i64, span: Span) {
        let is_pending = self.is_pending();
        let message = format!(
            "QOS `{}` gives each job a deadline, so it needs a time limit\nadd --time",
            Name(qos).escaped()
        );
        self.lowered(Place::Last, &["qos", qos, "deadline"], span)
            .when("Qos", Name(qos))
            .when("Deadline", "None")
            .when_holds("the job has not started", is_pending)
            .persistent()
            .require("RequireHolds", "TimeLimit < unlimited", &message, "ESLURM_INVALID_TIME_LIMIT")
            .apply("DefaultTimeLimit", "${TimeLimit}")
            .apply("ExecutionDeadline", format!("${{Now + ({minutes} + TimeLimit) * 60}}").as_str())
            .add();
    }

    /// Slurm refuses a submission that cannot end by its deadline. But it takes a longer time for a pending job, and
    /// then cancels the job. Returns the updates to refuse for that reason, if some QOS gives deadlines.
    pub(in crate::compile) fn outlasting_a_deadline(&self) -> Vec<Denial> {
        let gives_one =
            |rule: &Rule| rule.is_lowered && self.ir.written_in(rule).any(|field| field == Field::Deadline);
        if !self.ir.rules.iter().any(gives_one) {
            return Vec::new();
        }
        let b = self.b;
        let needed =
            |source| b.first([Field::TimeMin, Field::TimeLimit].map(|field| b.stored(source, field)));
        let seconds = b.arithmetic(needed(Source::Current), Arithmetic::Multiply, b.constant(60));
        let end = b.arithmetic(b.context(Context::Now), Arithmetic::Add, seconds);
        let deadline = b.stored(Source::Current, Field::Deadline);
        let is_late = b.all([
            self.is_pending(),
            b.is_set(deadline),
            b.compare(needed(Source::Current), Comparison::Greater, needed(Source::Record)),
            b.not(b.compare(end, Comparison::AtMost, deadline)),
        ]);
        let reason = "the job could then not end by its deadline";
        let by_minimum = b.all([b.is_set(b.stored(Source::Current, Field::TimeMin)), is_late]);
        [(Field::TimeMin, by_minimum), (Field::TimeLimit, is_late)]
            .map(|(field, when)| Denial { field, when, reason })
            .into()
    }

    /// Slurm neither changes nor looks at the deadline of a running job.
    fn is_pending(&self) -> Id {
        self.b.not(self.b.context(Context::HasStarted))
    }
}
