//! Finds the queue that a job misses by least, to tell its user why no queue takes it.

use std::cmp::Reverse;

use super::wording::MAX_QUOTE_LEN;
use super::{Evaluator, Refused};
use crate::ir::{Check, Claim, Stage, Test};

/// How far a job is from a set of criteria: by the tests that fail, the likeness in the first, and all the tests.
type Distance = (usize, Reverse<usize>, Reverse<usize>);

impl Evaluator<'_> {
    /// The refusal of a job that matches no queue. It names the set of criteria that the job misses by least.
    pub(super) fn no_queue(&mut self) -> Refused {
        self.nearest_queue().with_violation(super::update::Violation::NoQueue)
    }

    fn nearest_queue(&mut self) -> Refused {
        let ir = self.ir;
        let sets = ir.rules[ir.stage(Stage::Queue)]
            .iter()
            .flat_map(|rule| rule.criteria.iter().map(move |set| (rule, set)));
        let nearest = self.dry_run(|eval| {
            let mut nearest: Option<(Distance, _, _)> = None;
            for (rule, set) in sets {
                let least = nearest.map_or((usize::MAX, Reverse(0), Reverse(0)), |(distance, ..)| distance);
                let mut failed = set.tests.iter().filter(|test| !eval.holds(test.holds));
                let Some(first) = failed.next() else { continue };
                let count = 1 + failed.take(least.0).count();
                let distance = |likeness| (count, Reverse(likeness), Reverse(set.tests.len()));
                // The edit distance is expensive, so a cheap lower bound is tried first.
                let is_nearer = |eval: &mut Self, edits| distance(eval.likeness(first, edits)) < least;
                if distance(10) < least && is_nearer(eval, fewest_edits) {
                    let distance = distance(eval.likeness(first, strsim::osa_distance));
                    nearest = if distance < least { Some((distance, rule, first)) } else { nearest };
                }
            }
            nearest
        });
        let Some((_, rule, test)) = nearest else {
            return Refused::without_rule("no queue takes this job".to_owned(), None);
        };
        let field = if let Claim::About(subject, _) = &test.claim { subject.field } else { None };
        Refused::without_rule(
            format!("no queue takes this job\nthe nearest: {}", self.refusal(rule, test)),
            field,
        )
    }

    /// How near a failed test came to holding, from 0 to 10: a name that is nearly right is likely a typo.
    fn likeness(&mut self, test: &Test, edits: fn(&str, &str) -> usize) -> usize {
        let Claim::About(subject, check) = &test.claim else { return 5 };
        match (self.text(subject.value), check) {
            (Some(given), Check::OneOf(wanted)) if given.len() <= MAX_QUOTE_LEN => {
                let wanted = wanted.iter().filter_map(|wanted| {
                    let wanted = self.text(*wanted)?;
                    self.step_budget.align(given, wanted).map(|()| wanted)
                });
                let likeness = |wanted: &crate::Text| {
                    10 - 10 * edits(given, wanted) / given.len().max(wanted.len()).max(1)
                };
                wanted.map(likeness).max().unwrap_or(0)
            }
            (_, Check::Bound(..)) => 10,
            _ => 0,
        }
    }
}

/// A lower bound on the edit distance: each letter that only one of the names has takes an edit.
fn fewest_edits(a: &str, b: &str) -> usize {
    let letters = |name: &str| name.chars().fold(0_u64, |set, letter| set | 1 << (u32::from(letter) % 64));
    let (a, b) = (letters(a), letters(b));
    (a & !b).count_ones().max((b & !a).count_ones()) as usize
}
