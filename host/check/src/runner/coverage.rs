//! Which parts of a policy the tests reached.

use std::collections::HashSet;

use jobweir_explain::{quoted, quoted_set};
use jobweir_policy::ir::{Ir, Stage};
use jobweir_policy::{Event, Trace};
use serde::Serialize;

#[derive(Default)]
pub struct Coverage {
    /// Rules with the set of criteria that matched.
    matched: HashSet<(usize, usize)>,
    /// Rules with a requirement that was tested, and whether it held.
    required: HashSet<(usize, usize, bool)>,
}

/// A part of the policy that no test reached.
#[derive(Serialize)]
pub struct Gap {
    /// `queue`, `rule`, `criteria` or `requirement`.
    pub kind: &'static str,
    pub label: String,
    pub place: String,
    pub description: String,
}

/// How many parts of one kind were reached, of how many.
#[derive(Default, Serialize)]
pub struct Tally {
    pub reached: usize,
    pub total: usize,
}

#[derive(Default, Serialize)]
pub struct Report {
    pub rules: Tally,
    pub criteria: Tally,
    pub requirements: Tally,
    pub gaps: Vec<Gap>,
}

impl Tally {
    fn count(&mut self, is_reached: bool) -> bool {
        self.reached += usize::from(is_reached);
        self.total += 1;
        is_reached
    }
}

impl Coverage {
    pub fn add(&mut self, trace: &Trace) {
        for event in trace.events() {
            match *event {
                Event::Matched { rule, set } => self.matched.extend([(rule, set)]),
                Event::Required { rule, requirement, holds } => {
                    self.required.extend([(rule, requirement, holds)])
                }
                _ => {}
            }
        }
    }

    /// A requirement counts as reached once it has refused a job: one that always holds could be deleted
    /// without a test noticing.
    pub fn report(&self, ir: &Ir) -> Report {
        let mut report = Report::default();
        // Early refusals and implied rules repeat Slurm's own limits. The site did not write them, and need not test them.
        for (index, rule) in
            ir.rules.iter().enumerate().filter(|(_, rule)| !rule.is_precheck && !rule.is_implied)
        {
            let title = rule.title();
            let gap = |kind, span, description| Gap {
                kind,
                label: rule.label.to_string(),
                place: ir.sources.place(span),
                description,
            };
            let has_acted =
                report.rules.count((0..rule.criteria.len()).any(|set| self.matched.contains(&(index, set))));
            if !has_acted {
                let kind = if rule.stage == Stage::Queue { "queue" } else { "rule" };
                report.gaps.push(gap(kind, rule.span, format!("{title} never matched")));
            }
            for (number, set) in rule.criteria.iter().enumerate() {
                let is_reached = report.criteria.count(self.matched.contains(&(index, number)));
                // The only set of a rule has just been reported as the rule.
                if !is_reached && rule.criteria.len() > 1 {
                    let description = format!("{title} never matched by {}", quoted_set(set));
                    report.gaps.push(gap("criteria", set.span, description));
                }
            }
            for (number, required) in rule.requirements.iter().enumerate() {
                if !report.requirements.count(self.required.contains(&(index, number, false))) {
                    let fate = if self.required.contains(&(index, number, true)) {
                        "never refused a job by"
                    } else {
                        "never tested"
                    };
                    let description = format!("{title} {fate} {}", quoted(&required.test.text));
                    report.gaps.push(gap("requirement", required.test.span, description));
                }
            }
        }
        report
    }
}
