//! Finds the writes that Slurm would deny an ordinary user's update, which jobweir must then refuse.

use jobweir_policy::form::{Action, Effect, Expr, Id, Rule};
use jobweir_policy::{Access, Field, Severity, Value};

use super::Lint;

impl Lint<'_> {
    pub(super) fn writes_denied_on_update(&mut self) {
        let form = self.form;
        let exempts_updates = form.rules.iter().any(|rule| {
            rule.label == "exempt"
                && rule
                    .criteria
                    .iter()
                    .any(|set| matches!(&set.tests[..], [only] if only.text == "Event: update"))
        });
        for rule in form.rules.iter().filter(|rule| !exempts_updates && !acts_only_at_submission(rule)) {
            for action in &rule.actions {
                let Some(field) = self.denied(action).filter(|_| self.can_vary(rule, action)) else {
                    continue;
                };
                let message = format!(
                    "Slurm does not let an ordinary user's update write `{}` like this",
                    field.name()
                );
                let help = "an update that needs it is refused; to write it at submission only, match `Event: submit`";
                self.report(Severity::Warning, action.span, message, Some(help.to_owned()));
            }
        }
    }

    fn denied(&self, action: &Action) -> Option<Field> {
        let is_never_negative = |value: Id| match self.form.expression(value) {
            Expr::Constant(value) => value.as_ref().and_then(Value::as_number).is_none_or(|nice| nice >= 0),
            _ => false,
        };
        self.form.written_by(&action.effect).into_iter().find(|field| match (field, &action.effect) {
            (Field::Nice, Effect::Write { assignments, .. }) => {
                !assignments.iter().all(|write| is_never_negative(write.value))
            }
            _ => matches!(field.row().access, Access::Admin | Access::Submission),
        })
    }

    /// The same value for every job is there from submission on, so no update needs to write it.
    fn can_vary(&self, rule: &Rule, action: &Action) -> bool {
        let is_constant = |id| matches!(self.form.expression(id), Expr::Constant(_));
        let is_fixed = matches!(&action.effect, Effect::Write { assignments, .. } if assignments.iter().all(|write| is_constant(write.value)));
        !is_fixed
            || rule.stage == jobweir_policy::form::Stage::Queue
            || rule.criteria.iter().all(|set| !set.tests.is_empty())
    }
}

fn acts_only_at_submission(rule: &Rule) -> bool {
    rule.criteria.iter().all(|set| set.is_lasting == Id::TRUE)
}
