//! What the page says of one queue: how to ask for it, where its jobs run, and the limits that follow from that.

use std::collections::{BTreeMap, BTreeSet};

use jobweir_policy::ir::{Check, Claim, CriteriaSet, Effect, Id, Ir, Rule, Stage, Test};
use jobweir_policy::syntax::names;
use jobweir_policy::{Field, Job, Text, Trait};

use super::example::{Example, Search};
use super::limit::Limit;
use super::markdown::{code, codes};
use super::wording::{Wording, asked_in, constant, outline, scope_of};

/// More rules than this are not named in one sentence.
const MOST_NAMED: usize = 10;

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

/// The `postprocess` rules, by what they have to do with a queue's QOS and partition.
#[derive(Default)]
pub struct LaterRules<'l> {
    /// The indices of those whose criteria name each.
    naming: BTreeMap<(Field, Text), Vec<usize>>,
    /// The labels of those that write each.
    writing: BTreeMap<Field, Vec<&'l Text>>,
}

impl<'l> LaterRules<'l> {
    pub fn of(ir: &'l Ir) -> Self {
        let mut later = Self::default();
        for (index, rule) in ir.stage(Stage::Postprocess).map(|index| (index, &ir.rules[index])) {
            for field in [Field::Qos, Field::Partition] {
                let sets = rule.criteria.iter().filter(|_| !rule.is_precheck && !rule.is_implied);
                for name in sets.filter_map(|set| asked_in(ir, set, field)).flatten() {
                    later.naming.entry((field, name)).or_default().push(index);
                }
                let writes = !rule.is_lowered && last_write(ir, rule, field).is_some();
                later.writing.entry(field).or_default().extend(writes.then_some(&rule.label));
            }
        }
        later
    }
}

impl<'q> Queue<'q> {
    pub fn new(search: &Search<'_>, rule: &'q Rule, later: &LaterRules<'_>) -> Self {
        let examples = Vec::from_iter(rule.criteria.iter().map(|set| search.example(rule, set)));
        let mut jobs = Vec::new();
        for example in examples.iter().flatten() {
            jobs.push(example.job.clone());
            jobs.extend(search.on_each_architecture(rule, example));
        }
        let [qos, partition] = [Field::Qos, Field::Partition]
            .map(|field| Destination::new(search.policy.ir(), rule, field, &jobs, later));
        Self { rule, examples, qos, partition }
    }

    /// Each way to ask for it: the conditions, and a command that meets them.
    pub fn ways(&self, wording: &Wording<'_>) -> impl Iterator<Item = (String, Option<&Example>)> {
        let conditions = |set: &CriteriaSet| {
            if set.tests.is_empty() { "any job".to_owned() } else { wording.conditions(set) }
        };
        self.rule.criteria.iter().map(conditions).zip(self.examples.iter().map(Option::as_ref))
    }

    /// The limits of the later rules that name its QOS or partition.
    pub fn later_limits(&self, later: &LaterRules<'_>, wording: &Wording<'_>) -> Vec<Limit> {
        let (ir, mut limits) = (wording.values.ir, Vec::new());
        let places = [(Field::Qos, &self.qos), (Field::Partition, &self.partition)];
        let naming =
            places.iter().flat_map(|(field, place)| place.names.iter().map(|name| (*field, name.clone())));
        let rules = BTreeSet::from_iter(naming.filter_map(|name| later.naming.get(&name)).flatten());
        for rule in rules.into_iter().map(|index| &ir.rules[*index]) {
            for set in &rule.criteria {
                let verdicts = Vec::from_iter(set.tests.iter().map(|test| self.share_passing(ir, test)));
                if verdicts.iter().all(Option::is_none) || verdicts.contains(&Some(Share::None)) {
                    continue;
                }
                let mut scope = scope_of(ir, std::slice::from_ref(set));
                for (field, place) in places.iter().filter(|(_, place)| place.caveat.is_none()) {
                    let own = scope.entry(*field).or_insert_with(|| place.names.iter().cloned().collect());
                    own.retain(|name| place.names.contains(name));
                }
                let open = set.tests.iter().zip(&verdicts).filter(|(_, share)| **share != Some(Share::All));
                let open = wording.all_of(open.map(|(test, _)| test), &scope);
                let when = if open.is_empty() { open } else { format!(" (with {open})") };
                let stated = |limit: Limit| Limit {
                    text: limit.text + &when,
                    is_conditional: !when.is_empty(),
                    ..limit
                };
                limits.extend(wording.limits(rule, &scope).into_iter().map(stated));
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
    fn new(ir: &Ir, queue: &Rule, field: Field, jobs: &[Job], later: &LaterRules<'_>) -> Self {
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
        if let Some(labels) = later.writing.get(&field).filter(|labels| !labels.is_empty()) {
            let before = caveat.map(|caveat| caveat + ", and ").unwrap_or_default();
            let rules =
                if labels.len() > MOST_NAMED { "later rules".to_owned() } else { codes(labels, " or ") };
            caveat = Some(format!("{before}may be changed by {rules}"));
        }
        let spelled =
            |name: &str| if field.is(Trait::Folded) { name.to_ascii_lowercase().into() } else { name.into() };
        Self { names: lists.iter().flat_map(|list| names::split(list)).map(spelled).collect(), caveat }
    }
}

fn last_write<'r>(ir: &Ir, rule: &'r Rule, field: Field) -> Option<&'r Effect> {
    rule.actions.iter().map(|action| &action.effect).rfind(|effect| ir.written_by(effect).contains(&field))
}
