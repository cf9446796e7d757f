//! What the page says of one queue: how to ask for it, where its jobs run, and the limits that follow from that.

use std::collections::BTreeSet;

use jobweir_policy::ir::{Check, Claim, CriteriaSet, Effect, Id, Ir, Rule, Stage, Test};
use jobweir_policy::syntax::names;
use jobweir_policy::{Field, Job, Text, Trait};

use super::example::{Example, Search};
use super::markdown::{code, codes};
use super::wording::{self, constant, outline};

pub struct Queue<'q> {
    pub rule: &'q Rule,
    /// One for each set of criteria, where one was found.
    pub examples: Vec<Option<Example>>,
    pub qos: Destination,
    pub partition: Destination,
}

/// The QOS or partition of a queue's jobs.
pub struct Destination {
    /// The names that it is known to take.
    pub names: BTreeSet<Text>,
    /// Why a job may get another, in words that follow "the QOS".
    pub caveat: Option<String>,
}

impl<'q> Queue<'q> {
    pub fn new(search: &Search<'_>, rule: &'q Rule) -> Self {
        let examples = Vec::from_iter(rule.criteria.iter().map(|set| search.example(rule, set)));
        let mut jobs = Vec::new();
        for example in examples.iter().flatten() {
            jobs.push(example.job.clone());
            jobs.extend(search.on_each_architecture(rule, example));
        }
        let [qos, partition] = [Field::Qos, Field::Partition]
            .map(|field| Destination::new(search.policy.ir(), rule, field, &jobs));
        Self { rule, examples, qos, partition }
    }

    /// Each way to ask for it.
    pub fn ways(&self, ir: &Ir) -> Vec<String> {
        let way = |(set, example): (&CriteriaSet, &Option<Example>)| {
            let conditions =
                if set.tests.is_empty() { "any job".to_owned() } else { wording::conditions(ir, set) };
            match example {
                Some(Example { line, is_personal: false, .. }) => format!("{conditions}: {}", code(line)),
                Some(Example { line, .. }) => format!("{conditions}: {} (not open to everyone)", code(line)),
                None => conditions,
            }
        };
        self.rule.criteria.iter().zip(&self.examples).map(way).collect()
    }

    /// The limits of the later rules that name its QOS or partition.
    pub fn later_limits(&self, ir: &Ir) -> Vec<String> {
        let mut limits = Vec::new();
        for rule in
            ir.rules[ir.stage(Stage::Postprocess)].iter().filter(|rule| !rule.is_precheck && !rule.is_implied)
        {
            for set in &rule.criteria {
                let verdicts = Vec::from_iter(set.tests.iter().map(|test| self.share_passing(ir, test)));
                if verdicts.iter().all(Option::is_none) || verdicts.contains(&Some(Share::None)) {
                    continue;
                }
                let open = set.tests.iter().zip(&verdicts).filter(|(_, share)| **share != Some(Share::All));
                let open = wording::all_of(ir, open.map(|(test, _)| test));
                let when = if open.is_empty() { open } else { format!(" (with {open})") };
                limits.extend(wording::limits(ir, rule).into_iter().map(|limit| limit + &when));
            }
        }
        limits
    }

    /// How many of its QOS or partitions pass a test that names some.
    fn share_passing(&self, ir: &Ir, test: &Test) -> Option<Share> {
        let Claim::About(subject, Check::OneOf(ids)) = &test.claim else { return None };
        let destination = match subject.name.as_str() {
            "Qos" => &self.qos,
            "Partition" => &self.partition,
            _ => return None,
        };
        let named = BTreeSet::from_iter(ids.iter().filter_map(|id| constant(ir, *id)?.as_text().cloned()));
        Some(match destination.names.intersection(&named).count() {
            0 => Share::None,
            passing if passing == destination.names.len() && destination.caveat.is_none() => Share::All,
            _ => Share::Some,
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Share {
    None,
    Some,
    All,
}

impl Destination {
    fn new(ir: &Ir, queue: &Rule, field: Field, jobs: &[Job]) -> Self {
        let mut lists = Vec::from_iter(jobs.iter().filter_map(|job| job.text(field).cloned()));
        let mut caveat = match last_write(ir, queue, field) {
            Some(Effect::Write { assignments, .. }) => {
                let write = assignments.iter().find(|write| write.field == field && write.when == Id::TRUE);
                let value = write.map(|write| write.value);
                match value.and_then(|value| constant(ir, value)?.as_text()) {
                    Some(list) if lists.is_empty() => {
                        lists.push(list.clone());
                        None
                    }
                    Some(_) => None,
                    None => Some(match value.map(|value| outline(ir, value)).filter(|shape| shape != "…") {
                        Some(shape) => format!("depends on the job, and has the form {}", code(&shape)),
                        None => "depends on the job".to_owned(),
                    }),
                }
            }
            Some(_) => Some("is chosen by the site's extension".to_owned()),
            None => {
                let asked = queue.criteria.iter().map(|set| asked_in(ir, set, field));
                let asked = asked.collect::<Option<Vec<_>>>();
                lists.extend(asked.iter().flatten().flatten().cloned());
                asked.is_none().then(|| "is the one that you ask for, or else your default".to_owned())
            }
        };
        let later = ir.rules[ir.stage(Stage::Postprocess)].iter().filter(|rule| !rule.is_lowered);
        let later = Vec::from_iter(later.filter(|rule| last_write(ir, rule, field).is_some()));
        if !later.is_empty() {
            let before = caveat.map(|caveat| caveat + ", and ").unwrap_or_default();
            caveat = Some(format!(
                "{before}may be changed by {}",
                codes(later.iter().map(|rule| &rule.label), " or ")
            ));
        }
        let spelled =
            |name: &str| if field.is(Trait::Folded) { name.to_ascii_lowercase().into() } else { name.into() };
        Self { names: lists.iter().flat_map(|list| names::split(list)).map(spelled).collect(), caveat }
    }
}

fn last_write<'r>(ir: &Ir, rule: &'r Rule, field: Field) -> Option<&'r Effect> {
    rule.actions.iter().map(|action| &action.effect).rfind(|effect| ir.written_by(effect).contains(&field))
}

/// The names to which a set of criteria confines a field, if it does.
fn asked_in(ir: &Ir, set: &CriteriaSet, field: Field) -> Option<Vec<Text>> {
    set.tests.iter().find_map(|test| match &test.claim {
        Claim::About(subject, Check::OneOf(ids)) if subject.name == field.name() => {
            ids.iter().map(|id| constant(ir, *id)?.as_text().cloned()).collect()
        }
        _ => None,
    })
}
