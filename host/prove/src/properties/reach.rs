//! `reachable`: some job makes each queue and rule act.

use std::ops::Range;

use jobweir_policy::ir::{Ir, Stage, Test};
use jobweir_policy::{Event, Field, Trait};
use jobweir_scenario::Played;

use super::excerpt::{BATCH, Excerpt};
use super::last;
use crate::logic::{Bit, Found};
use crate::model::fields_read;
use crate::prover::{Prover, Question, Setting};
use crate::scenario::Scenario;
use crate::{Finding, Outcome, Property};

/// A message names no more than so many of the rules that shadow another.
const MAX_NAMED: usize = 5;

struct Acts<'a> {
    ir: &'a Ir,
    rule: usize,
}

/// Whether some job really makes this part of a rule's trial hold.
pub(super) fn happens(scenario: &Scenario<'_>, rule: usize, event: Bit) -> Bit {
    let (world, call) = (&scenario.world, &scenario.calls[0]);
    let is_tried = if world.irs[0].rules[rule].stage == Stage::Exempt {
        call.is_judged
    } else {
        world.meets_the_rules(call)
    };
    world.logic.all([is_tried, event])
}

impl Question for Acts<'_> {
    type Shown = ();

    fn goal(&self, scenario: &Scenario<'_>) -> Bit {
        happens(scenario, self.rule, scenario.calls[0].run.trials[self.rule].acts)
    }

    fn preferences(&self, scenario: &Scenario<'_>) -> Vec<Bit> {
        vec![scenario.world.is_accepted(&scenario.calls[0])]
    }

    fn shown(&self, plays: &[Played]) -> Option<()> {
        let (call, rule) = (last(&plays[0])?, &self.ir.rules[self.rule]);
        let events = call.trace.events();
        let has_matched =
            events.iter().any(|event| matches!(event, Event::Matched { rule, .. } if *rule == self.rule));
        let has_acted = match rule.stage {
            Stage::Exempt => events.contains(&Event::Exempt),
            Stage::Queue => has_matched && call.decision.queue.as_ref() == Some(&rule.label),
            _ => has_matched,
        };
        has_acted.then_some(())
    }
}

/// The rules whose reach is asked about. A section's rule that never acts is no flaw: a QOS may be declared before any
/// queue leads to it.
pub fn own_rules(ir: &Ir) -> Vec<usize> {
    (0..ir.rules.len()).filter(|rule| !ir.rules[*rule].is_lowered).collect()
}

pub fn reachable(prover: &Prover<'_>, step: &dyn Fn()) -> Vec<Finding> {
    let (ir, mut findings) = (prover.ir(), Vec::new());
    for batch in own_rules(ir).chunks(BATCH) {
        let mut excerpt = Excerpt::around(prover, batch);
        for &rule in batch {
            let question = Acts { ir, rule };
            let found = match excerpt.as_mut().and_then(|excerpt| excerpt.witness(&question, rule)) {
                Some(witness) => Found::Example((witness, ())),
                None => prover.settle(&question),
            };
            let finding = match found {
                Found::Example((witness, ())) => {
                    Finding { witness: Some(witness), ..Finding::proved(Property::Reachable) }
                }
                Found::Nothing => never(prover, rule),
                Found::Undecided(reason) => Finding::unknown(Property::Reachable, reason),
            };
            findings.push(finding.about(Some(&ir.rules[rule])));
            step();
        }
    }
    findings
}

/// Adds the first few rules of a range that something holds of, given a test of whether it holds of any in a range.
fn first_few(rules: Range<usize>, holds_of_any: &dyn Fn(Range<usize>) -> bool, found: &mut Vec<usize>) {
    if found.len() == MAX_NAMED || rules.is_empty() || !holds_of_any(rules.clone()) {
        return;
    }
    if rules.len() == 1 {
        return found.push(rules.start);
    }
    let middle = rules.start.midpoint(rules.end);
    first_few(rules.start..middle, holds_of_any, found);
    first_few(middle..rules.end, holds_of_any, found);
}

/// Names the earlier queues and rules that take, refuse or rewrite the jobs that a rule would match.
fn never(prover: &Prover<'_>, index: usize) -> Finding {
    let ir = prover.ir();
    let rule = &ir.rules[index];
    let read = fields_read(ir, rule.criteria_tests().map(|test| test.holds));
    let shadows = |rules: Range<usize>| {
        prover.seems_possible(Setting::Plain(0), |scenario| {
            let (logic, call) = (&scenario.world.logic, &scenario.calls[0]);
            let as_asked = scenario.world.test(0, rule, &call.asked, &call.asked).0;
            logic.any(rules.clone().map(|earlier| {
                let (other, theirs) = (&ir.rules[earlier], &call.run.trials[earlier]);
                let rewrites = || ir.written_in(other).any(|field| read.contains(&field));
                let goal = match (other.stage, rule.stage) {
                    (Stage::Queue, Stage::Queue) => {
                        logic.all([theirs.acts, call.run.trials[index].matches[0]])
                    }
                    (Stage::Exempt, _) => logic.all([theirs.acts, as_asked]),
                    _ => logic.all([if rewrites() { theirs.acts } else { theirs.refuses }, as_asked]),
                };
                happens(scenario, earlier, goal)
            }))
        })
    };
    // What exempts some jobs is seldom the reason, so it is named only if nothing else is.
    let (mut named, exempt) = (Vec::new(), ir.stage(Stage::Exempt));
    first_few(exempt.end..index, &shadows, &mut named);
    if named.is_empty() {
        first_few(0..exempt.end.min(index), &shadows, &mut named);
    }
    let names_a_fact = |test: &Test| {
        Field::having(Trait::FromFacts)
            .chain(Field::having(Trait::FromLogin))
            .any(|field| test.text.contains(field.name()))
    };
    let rests_on_facts = named.is_empty() && rule.criteria_tests().any(names_a_fact);
    let detail = match &named[..] {
        [] if rests_on_facts => "no job matches its criteria, given what is known of the cluster".to_owned(),
        [] => "no job matches its criteria".to_owned(),
        _ => format!(
            "it is shadowed by {}",
            named.iter().map(|earlier| ir.rules[*earlier].title()).collect::<Vec<_>>().join(" and ")
        ),
    };
    Finding { rests_on_facts, ..Finding::new(Property::Reachable, Outcome::Refuted, Some(detail)) }
}
