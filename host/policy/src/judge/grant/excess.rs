//! Measures how far a job is past each requirement that is waived for it.

use super::super::evaluator::Evaluator;
use super::super::rules::Judge;
use super::super::update::Breach;
use super::place::Places;
use super::{Condition, Grant, Kind};
use crate::Value;
use crate::ir::{Check, Claim, Comparison, Test};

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
            self.excesses.push((Breach::Requirement(rule.label.clone(), number), worst));
        }
    }
}

impl Evaluator<'_> {
    /// 0 if a test holds, and `None` if it fails otherwise than by an amount.
    fn excess(&mut self, test: &Test) -> Option<i128> {
        if self.truth(test.holds) == Some(true) {
            return Some(0);
        }
        let (value, comparison, limit) = match &test.claim {
            Claim::About(subject, Check::Bound(comparison, limit)) => (subject.value, *comparison, *limit),
            Claim::Comparison(left, comparison, right, _) => (*left, *comparison, *right),
            _ => return None,
        };
        let [low, high] = [false, true].map(|is_high| {
            self.go_to_end(is_high);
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
