//! Finds queues of equal priority that may both match a job, so that only their order in the file decides.

use jobweir_policy::form::{Check, Claim, Comparison, Expr, Id, Stage, Test, Unary};
use jobweir_policy::{Kind, Severity, Value};

use super::Lint;

/// Each queue is compared with so many before it, which keeps a huge policy's check quick.
const NEIGHBOURS: usize = 256;

impl Lint<'_> {
    pub(super) fn tied_queues(&mut self) {
        let queues = &self.form.rules[self.form.stage(Stage::Queue)];
        for tied in queues.chunk_by(|a, b| a.priority == b.priority) {
            for (index, queue) in tied.iter().enumerate() {
                let rival = tied[index.saturating_sub(NEIGHBOURS)..index].iter().find(|rival| {
                    let mut pairs =
                        rival.criteria.iter().flat_map(|a| queue.criteria.iter().map(move |b| (a, b)));
                    pairs.any(|(a, b)| {
                        !a.tests
                            .iter()
                            .any(|a| b.tests.iter().any(|b| self.excludes(a, b) || self.excludes(b, a)))
                    })
                });
                if let Some(rival) = rival {
                    let message = format!(
                        "queues `{}` and `{}` have the same priority, and may match the same job",
                        rival.label, queue.label
                    );
                    let help =
                        format!("`{}` wins as it comes first; say so with `EvaluationPriority`", rival.label);
                    self.report(Severity::Warning, queue.span, message, Some(help));
                }
            }
        }
    }

    /// Whether two tests plainly cannot both hold.
    fn excludes(&self, a: &Test, b: &Test) -> bool {
        if *self.form.expression(a.holds) == Expr::Unary(Unary::Not, b.holds) {
            return true;
        }
        let (Claim::About(subject, a), Claim::About(other, b)) = (&a.claim, &b.claim) else { return false };
        let literal =
            |id: &Id| if let Expr::Constant(value) = self.form.expression(*id) { Some(value) } else { None };
        // A field that is not set can still equal Slurm's default, or an estimate.
        let has_default = matches!(self.form.expression(subject.value), Expr::First(_) | Expr::Shared(..))
            && subject.kind != Kind::Flag;
        let differ = |a: &Id, b: &Id| match (literal(a), literal(b)) {
            (Some(Some(a)), Some(Some(b))) => a != b,
            (Some(a), Some(b)) => a != b && !has_default,
            _ => false,
        };
        subject.name == other.name
            && !subject.kind.is_list()
            && match (a, b) {
                (Check::OneOf(a), Check::OneOf(b)) => a.iter().all(|a| b.iter().all(|b| differ(a, b))),
                (Check::Specified(false), Check::OneOf(values)) => {
                    values.iter().all(|value| differ(&Id::NONE, value))
                }
                (Check::Bound(Comparison::AtMost, most), Check::Bound(Comparison::AtLeast, least)) => {
                    matches!((literal(most), literal(least)), (Some(Some(Value::Number(most))), Some(Some(Value::Number(least)))) if most < least)
                }
                _ => false,
            }
    }
}
