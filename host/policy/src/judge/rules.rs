//! Tries the rules and queues in order, and carries out those that match.

use std::collections::BTreeMap;

use indexmap::IndexSet;

use super::Event;
use super::evaluator::{Choice, Evaluator};
use super::wording::quoted;
use crate::form::{Action, CHOICES, Requirement, Rule, Stage};
use crate::job::value::clipped;
use crate::syntax::names;
use crate::{Field, Job, Refusal, Text, Value, codes};

/// The most pairs of partition and QOS that a job may list, since every rule is tried for each.
const MOST_CHOICES: usize = 512;

/// The most characters of a message, into which a template may have put a user's text.
const LONGEST_MESSAGE: usize = 8192;

/// A refusal with its message.
pub(super) struct Refused {
    pub refusal: Refusal,
    pub message: String,
}

impl Refused {
    /// A refusal that no rule made, perhaps over one field.
    pub fn by_nobody(message: String, field: Option<Field>) -> Self {
        let code = field.and_then(|field| field.row().code).unwrap_or(codes::DENIED);
        Self { refusal: Refusal { by: None, code, is_fault: false }, message }
    }
}

/// A choice for which a rule matched.
struct Match {
    choice: Choice,
    is_lasting: bool,
    captures: Vec<Option<Value>>,
}

/// One call being judged.
pub(super) struct Judge<'e> {
    pub eval: Evaluator<'e>,
    pub queue: Option<Text>,
    pub acted: Vec<usize>,
    pub warnings: IndexSet<String>,
    /// The rule that last changed each field.
    pub authors: BTreeMap<Field, Text>,
    /// The writes that count as asked from now on.
    lasting: BTreeMap<Field, Option<Value>>,
}

impl<'e> Judge<'e> {
    pub fn new(eval: Evaluator<'e>) -> Self {
        Self {
            eval,
            queue: None,
            acted: Vec::new(),
            warnings: IndexSet::new(),
            authors: BTreeMap::new(),
            lasting: BTreeMap::new(),
        }
    }

    /// What a later update will take as asked.
    pub fn remembered(&self) -> Job {
        let mut asked = self.eval.asked.clone();
        self.lasting.iter().for_each(|(field, value)| asked.put(*field, value.clone()));
        // sbatch repeats `--cpus-per-task` as `--mincpus`, and the copy must not outlast the original.
        let copy = self.eval.asked.get(Field::CpusPerNodeAtLeast);
        if copy.is_some() && copy == self.eval.asked.get(Field::CpusPerTask) {
            asked.put(Field::CpusPerNodeAtLeast, asked.get(Field::CpusPerTask).cloned());
        }
        asked
    }

    pub fn is_exempt(&mut self) -> Result<bool, Refused> {
        self.check_lists()?;
        let Some(index) = self.eval.form.stage(Stage::Exempt).next() else { return Ok(false) };
        let choices = self.choices()?;
        let is_exempt = self.matches(index, &choices)?.len() == choices.len();
        if is_exempt {
            self.acted.push(index);
            self.eval.note(|| Event::Exempt);
        }
        Ok(is_exempt)
    }

    /// Runs everything after `exempt`. Returns false if the job needed no queue and found none.
    pub fn judge(&mut self, needs_queue: bool) -> Result<bool, Refused> {
        self.check_hidden_licences()?;
        self.rules(Stage::Preprocess)?;
        let has_queue = self.queues(needs_queue)?;
        self.rules(Stage::Postprocess)?;
        self.eval.choose_first();
        Ok(has_queue)
    }

    pub fn rules(&mut self, stage: Stage) -> Result<(), Refused> {
        for index in self.eval.form.stage(stage) {
            let choices = self.choices()?;
            let matches = self.matches(index, &choices)?;
            self.act(index, matches)?;
        }
        Ok(())
    }

    fn queues(&mut self, needs_queue: bool) -> Result<bool, Refused> {
        let form = self.eval.form;
        let choices = self.choices()?;
        for index in form.stage(Stage::Queue) {
            let matches = self.matches(index, &choices)?;
            let Some(matched) = matches.first() else { continue };
            if let Some(other) =
                choices.iter().find(|choice| matches.iter().all(|found| found.choice != **choice))
            {
                return Err(self.divided(index, &matched.choice, other)?);
            }
            self.queue = Some(form.rules[index].label.clone());
            return self.act(index, matches).map(|()| true);
        }
        match choices.first() {
            Some(choice) if needs_queue && !form.stage(Stage::Queue).is_empty() => {
                self.eval.choose(choice);
                let refused = self.eval.no_queue();
                self.check_fault(None).and(Err(refused))
            }
            _ => Ok(form.stage(Stage::Queue).is_empty()),
        }
    }

    /// The refusal of a job whose listed names lead to different queues.
    fn divided(&mut self, index: usize, first: &Choice, other: &Choice) -> Result<Refused, Refused> {
        let form = self.eval.form;
        let mut elsewhere = "no queue".to_owned();
        for later in index + 1..form.stage(Stage::Queue).end {
            if !self.matches(later, std::slice::from_ref(other))?.is_empty() {
                elsewhere = form.rules[later].title();
                break;
            }
        }
        let which = usize::from(first[0] == other[0]);
        let (field, here) = (CHOICES[which], form.rules[index].title());
        let [first, other] =
            [first, other].map(|choice| quoted(choice[which].as_deref().unwrap_or_default()));
        let (noun, option) = (field.row().noun, field.row().option);
        let message = format!(
            "{noun} {first} leads to {here}, but {other} leads to {elsewhere}\ngive {option} only one of them"
        );
        Ok(Refused::by_nobody(message, Some(field)))
    }

    /// Each pair of a listed partition and a listed QOS.
    pub fn choices(&mut self) -> Result<Vec<Choice>, Refused> {
        let lists = CHOICES.map(|field| self.eval.job.text(field));
        for list in lists.into_iter().flatten() {
            self.eval.effort.parse(list);
        }
        self.check_effort()?;
        if lists.iter().flatten().all(|list| !list.contains(',')) {
            return Ok(vec![lists.map(Option::<&Text>::cloned)]);
        }
        let [partitions, qos] = lists.map(|list| match list {
            Some(list) => names::split(list).map(|name| Some(name.into())).collect(),
            None => IndexSet::<Option<Text>>::from([None]),
        });
        if partitions.len().saturating_mul(qos.len()) > MOST_CHOICES {
            let message = format!("the job lists more than {MOST_CHOICES} pairs of partition and QOS");
            return Err(Refused::by_nobody(message, Some(Field::Partition)));
        }
        Ok(partitions
            .iter()
            .flat_map(|partition| qos.iter().map(|qos| [partition.clone(), qos.clone()]))
            .collect())
    }

    fn matches(&mut self, index: usize, choices: &[Choice]) -> Result<Vec<Match>, Refused> {
        let rule = &self.eval.form.rules[index];
        let mut matches = Vec::new();
        for choice in choices {
            self.eval.effort.spend(1);
            self.eval.choose(choice);
            let listed = || {
                (choices.len() > 1).then(|| choice.iter().flatten().cloned().collect::<Vec<_>>().join(", "))
            };
            self.eval.note(|| Event::Tried { rule: index, listed: listed() });
            for (set, criteria) in rule.criteria.iter().enumerate() {
                let Some(passed) = criteria.tests.iter().position(|test| !self.eval.holds(test.holds)) else {
                    self.eval.note(|| Event::Matched { rule: index, set });
                    let is_lasting = self.eval.holds(criteria.is_lasting);
                    matches.push(Match { choice: choice.clone(), is_lasting, captures: Vec::new() });
                    break;
                };
                if self.eval.trace.is_some() {
                    let failed = &criteria.tests[passed];
                    let found = self.eval.finding(failed);
                    self.eval.note(|| Event::Missed { passed, test: failed.text.clone(), found });
                }
            }
        }
        self.check_fault(Some(rule)).map(|()| matches)
    }

    fn act(&mut self, index: usize, mut matches: Vec<Match>) -> Result<(), Refused> {
        let rule = &self.eval.form.rules[index];
        if !matches.is_empty() {
            self.acted.push(index);
        }
        for matched in &mut matches {
            self.eval.choose(&matched.choice);
            self.require(index)?;
            matched.captures = rule.captures.iter().map(|capture| self.eval.value(*capture)).collect();
        }
        for action in &rule.actions {
            for matched in matches.iter().take(if action.is_repeated { usize::MAX } else { 1 }) {
                self.eval.choose(&matched.choice);
                self.eval.captures.clone_from(&matched.captures);
                self.apply(rule, action, matched.is_lasting)?;
            }
            matches.iter_mut().for_each(|matched| matched.choice = self.eval.nearest(&matched.choice));
        }
        Ok(())
    }

    fn require(&mut self, index: usize) -> Result<(), Refused> {
        let rule = &self.eval.form.rules[index];
        for (number, requirement) in rule.requirements.iter().enumerate() {
            self.eval.guests.objection = None;
            let holds = self.eval.holds(requirement.test.holds);
            self.check_fault(Some(rule))?;
            self.eval.note(|| Event::Required { rule: index, requirement: number, holds });
            if !holds {
                let message = self.objection(rule, requirement);
                self.refuse(rule, message, requirement.code)?;
            }
        }
        Ok(())
    }

    /// The words for a requirement that has just failed: the site's, else its extension's, else our own.
    pub fn objection(&mut self, rule: &Rule, requirement: &Requirement) -> String {
        let own_words = requirement.message.and_then(|message| self.eval.text(message)).map(String::from);
        let message = own_words.or(self.eval.guests.objection.take());
        message.unwrap_or_else(|| self.eval.refusal(rule, &requirement.test))
    }

    fn apply(&mut self, rule: &Rule, action: &Action, is_lasting: bool) -> Result<(), Refused> {
        let outcome = self.eval.outcome(&action.effect);
        self.check_fault(Some(rule))?;
        let Some(outcome) = outcome else {
            let message = format!(
                "{} cannot apply `{}`: that has no usable value for this job",
                rule.title(),
                action.text
            );
            return self.refuse(rule, message, codes::DENIED);
        };
        for (field, value) in outcome.writes {
            let value = field.normal(value.as_ref());
            let displaced =
                field.row().alternatives.iter().filter(|_| value.is_some()).map(|other| (*other, None));
            for (field, value) in displaced.chain([(field, value.clone())]) {
                if is_lasting {
                    self.lasting.insert(field, value.clone());
                }
                self.put(rule, field, value);
                self.check_list(field)?;
            }
        }
        outcome.warnings.into_iter().for_each(|warning| self.warn(warning));
        outcome.refusal.map_or(Ok(()), |message| self.refuse(rule, message, codes::DENIED))
    }

    fn put(&mut self, rule: &Rule, field: Field, value: Option<Value>) {
        if self.eval.job.get(field) != value.as_ref() {
            let from = self.eval.job.get(field).cloned();
            self.eval.note(|| Event::Wrote { field, from, to: value.clone() });
            self.authors.insert(field, rule.label.clone());
            self.eval.put(field, value);
        }
    }

    fn warn(&mut self, warning: String) {
        self.eval.effort.parse(&warning);
        self.warnings.insert(clipped(warning.trim_end(), LONGEST_MESSAGE));
    }

    /// Refuses the job or, for a rule on trial, warns that it would have.
    pub fn refuse(&mut self, rule: &Rule, message: String, code: &'static str) -> Result<(), Refused> {
        self.check_fault(Some(rule))?;
        let message = clipped(message.trim_end(), LONGEST_MESSAGE);
        if rule.is_trial {
            self.warn(format!("accepted for now, but will be refused in future: {message}"));
            return Ok(());
        }
        Err(Refused { refusal: Refusal { by: Some(rule.label.clone()), code, is_fault: false }, message })
    }

    /// A failed extension or too much work refuses the job, whatever the test in hand seemed to say.
    pub fn check_fault(&mut self, rule: Option<&Rule>) -> Result<(), Refused> {
        self.check_effort()?;
        let Some(fault) = &self.eval.guests.fault else { return Ok(()) };
        Err(Refused {
            refusal: Refusal { by: rule.map(|rule| rule.label.clone()), code: codes::DENIED, is_fault: true },
            message: format!("{fault}\nthis is a fault in the site's policy: please tell its administrators"),
        })
    }
}
