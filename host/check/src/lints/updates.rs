//! Finds the writes that Slurm would deny an ordinary user's update, which jobweir must then refuse.

use jobweir_policy::ir::{Action, Check, Claim, Effect, Expr, Id, Rule, Stage, Test};
use jobweir_policy::{Access, Field, Value};

use super::Lint;

impl Lint<'_> {
    pub(super) fn writes_denied_on_update(&mut self) {
        let ir = self.ir;
        let reached = ir.rules.iter().take_while(|rule| !self.settles_every_update(rule)).count();
        for rule in ir.rules[..reached].iter().filter(|rule| !acts_only_at_submission(rule)) {
            for action in &rule.actions {
                let Some(field) = self.denied(action).filter(|_| self.can_vary(rule, action)) else {
                    continue;
                };
                let name = field.name();
                let message =
                    format!("Slurm does not let an ordinary user's update write `{name}` like this");
                let help = "an update that needs it is refused; to write it at submission only, match `Event: submit`";
                self.warn(action.span, message, help);
            }
        }
    }

    /// Whether a rule exempts or refuses all updates, so that none reaches the rules after it.
    fn settles_every_update(&self, rule: &Rule) -> bool {
        let update = Expr::Constant(Some("update".into()));
        let is_any_update = |test: &Test| match &test.claim {
            Claim::About(subject, Check::OneOf(events)) if subject.field == Some(Field::Event) => {
                events.iter().any(|event| *self.ir.expression(*event) == update)
            }
            _ => false,
        };
        let refuses = !rule.is_trial && rule.rejects();
        (rule.stage == Stage::Exempt || refuses)
            && rule.criteria.iter().any(|set| matches!(&set.tests[..], [only] if is_any_update(only)))
    }

    fn denied(&self, action: &Action) -> Option<Field> {
        let is_never_negative = |value: Id| match self.ir.expression(value) {
            Expr::Constant(value) => value.as_ref().and_then(Value::as_number).is_none_or(|nice| nice >= 0),
            _ => false,
        };
        self.ir.written_by(&action.effect).into_iter().find(|field| match (field, &action.effect) {
            (_, Effect::Script(_)) => false,
            (Field::Hold, Effect::Write { assignments, .. }) => {
                !assignments.iter().all(|write| write.value == Id::TRUE)
            }
            (Field::Nice, Effect::Write { assignments, .. }) => {
                !assignments.iter().all(|write| is_never_negative(write.value))
            }
            _ => matches!(field.row().access, Access::Admin | Access::Submission),
        })
    }

    /// A value that is the same for every job is written at submission, so no update needs to write it.
    fn can_vary(&self, rule: &Rule, action: &Action) -> bool {
        let is_constant = |id| matches!(self.ir.expression(id), Expr::Constant(_));
        let is_fixed = matches!(&action.effect, Effect::Write { assignments, .. } if assignments.iter().all(|write| is_constant(write.value)));
        !is_fixed || rule.stage == Stage::Queue || rule.criteria.iter().all(|set| !set.tests.is_empty())
    }
}

fn acts_only_at_submission(rule: &Rule) -> bool {
    rule.criteria.iter().all(|set| set.is_persistent == Id::TRUE)
}
