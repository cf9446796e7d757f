//! Measures by how much a job exceeds each requirement that is waived for it.

use super::place::Places;
use super::{Condition, Grant, Kind};
use crate::Value;
use crate::ir::{Check, Claim, Comparison, Test};
use crate::judge::update::Violation;
use crate::judge::{Evaluator, Judge};

impl<'e> Judge<'e> {
    /// Fills in [`Judge::excesses`], by the worst that Slurm can grant.
    pub(super) fn measure_excesses(
        &mut self,
        conditions: &[Condition<'e>],
        grants: &[Grant<'e>],
        places: &Places<'e>,
    ) {
        for condition in conditions {
            let rule = self.eval.ir.rule(condition.rule);
            let Kind::Waived(number) = condition.kind else { continue };
            let Some(required) = rule.requirement(number) else { continue };
            let mut worst = Some(0);
            self.any_view(condition, grants, places, |eval, _, _| {
                worst = worst.zip(eval.excess(&required.test)).map(|(worst, excess)| excess.max(worst));
                worst.is_none()
            });
            self.excesses.push((Violation::Requirement(rule.label.clone(), number), worst));
        }
    }
}

impl Evaluator<'_> {
    /// By how much a bound is exceeded: 0 if the test holds, and `None` if its failure has no amount.
    fn excess(&mut self, test: &Test) -> Option<i128> {
        if self.truth(test.holds) == Some(true) {
            return Some(0);
        }
        let (value, comparison, limit) = match &test.claim {
            Claim::About(subject, Check::Bound(comparison, limit)) => (subject.value, *comparison, *limit),
            Claim::Comparison(left, comparison, right, ..) => (*left, *comparison, *right),
            _ => return None,
        };
        let [low, high] = [false, true].map(|is_high| {
            self.select_end(is_high);
            let [value, limit] =
                [value, limit].map(|id| self.value(id).and_then(Value::as_number).map(i128::from));
            match comparison {
                Comparison::AtMost => Some(value? - limit?),
                Comparison::Less => Some(value? - limit? + 1),
                Comparison::AtLeast => Some(limit? - value?),
                Comparison::Greater => Some(limit? - value? + 1),
                Comparison::Equal | Comparison::NotEqual => None,
            }
        });
        Some(low?.max(high?)).filter(|excess| *excess > 0)
    }
}
