//! Takes a job through the stages, and carries out the rules and the queue that match.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use smallvec::SmallVec;

use super::Event;
use super::draft::{Draft, is_equal};
use super::evaluator::{Choice, Evaluator};
use super::matching::Matches;
use crate::form::{Action, Requirement, Rule, Stage};
use crate::job::value::clipped;
use crate::{Field, Refusal, Text, Value, codes};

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

    #[cold]
    pub fn by_fault(fault: &str, rule: Option<&Rule>) -> Self {
        Self {
            refusal: Refusal { by: rule.map(|rule| rule.label.clone()), code: codes::DENIED, is_fault: true },
            message: format!("{fault}\nthis is a fault in the site's policy: please tell its administrators"),
        }
    }
}

/// One call being judged.
pub(super) struct Judge<'e> {
    pub eval: Evaluator<'e>,
    pub queue: Option<&'e Text>,
    pub acted: Vec<usize>,
    pub warnings: IndexSet<String>,
    /// The rule that last changed each field.
    authors: SmallVec<[(Field, &'e Text); 8]>,
    /// The writes that count as asked from now on.
    lasting: BTreeMap<Field, Option<&'e Value>>,
}

impl<'e> Judge<'e> {
    pub fn new(eval: Evaluator<'e>) -> Self {
        Self {
            eval,
            queue: None,
            acted: Vec::new(),
            warnings: IndexSet::new(),
            authors: SmallVec::new(),
            lasting: BTreeMap::new(),
        }
    }

    /// The rule that last changed a field.
    pub fn author(&self, field: Field) -> Option<&'e Text> {
        self.authors.iter().find(|(written, _)| *written == field).map(|(_, label)| *label)
    }

    /// What a later update will take as asked.
    pub fn remembered(&self) -> Draft<'e> {
        let mut asked = self.eval.asked;
        self.lasting.iter().for_each(|(field, value)| asked.put(*field, *value));
        // sbatch repeats `--cpus-per-task` as `--mincpus`, and the copy must not outlast the original.
        let copy = self.eval.asked.get(Field::CpusPerNodeAtLeast);
        if copy.is_some() && copy == self.eval.asked.get(Field::CpusPerTask) {
            asked.put(Field::CpusPerNodeAtLeast, asked.get(Field::CpusPerTask));
        }
        asked
    }

    pub fn is_exempt(&mut self) -> Result<bool, Refused> {
        self.check_lists()?;
        let Some((index, matches)) = self.first_match(Stage::Exempt, 0)? else { return Ok(false) };
        let is_exempt = matches.len() == self.choices()?.len();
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
        let mut next = 0;
        while let Some((index, matches)) = self.first_match(stage, next)? {
            self.act(index, matches)?;
            next = index + 1;
        }
        Ok(())
    }

    fn queues(&mut self, needs_queue: bool) -> Result<bool, Refused> {
        let form = self.eval.form;
        let found = self.first_match(Stage::Queue, 0)?;
        let choices = self.choices()?;
        if let Some((index, matches)) = found {
            let is_unmatched = |choice: &&Choice<'_>| matches.iter().all(|found| found.choice != **choice);
            if matches.len() < choices.len()
                && let Some(other) = choices.iter().find(is_unmatched)
            {
                return Err(self.divided(index, matches[0].choice, *other)?);
            }
            self.queue = Some(&form.rules[index].label);
            return self.act(index, matches).map(|()| true);
        }
        match choices.first() {
            Some(choice) if needs_queue && !form.stage(Stage::Queue).is_empty() => {
                self.eval.choose(*choice);
                let refused = self.eval.no_queue();
                self.check_fault(None).and(Err(refused))
            }
            _ => Ok(form.stage(Stage::Queue).is_empty()),
        }
    }

    fn act(&mut self, index: usize, mut matches: Matches<'e>) -> Result<(), Refused> {
        let rule = &self.eval.form.rules[index];
        self.acted.push(index);
        for matched in &mut matches {
            self.eval.choose(matched.choice);
            self.require(index)?;
            matched.captures = rule.captures.iter().map(|capture| self.eval.value(*capture)).collect();
        }
        for action in &rule.actions {
            for matched in matches.iter().take(if action.is_repeated { usize::MAX } else { 1 }) {
                self.eval.choose(matched.choice);
                self.eval.captures.clone_from(&matched.captures);
                self.apply(rule, action, matched.is_lasting)?;
            }
            matches.iter_mut().for_each(|matched| matched.choice = self.eval.nearest(matched.choice));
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
        let own_words = requirement.message.and_then(|message| self.eval.text(message)).map(Text::to_string);
        let message = own_words.or(self.eval.guests.objection.take());
        message.unwrap_or_else(|| self.eval.refusal(rule, &requirement.test))
    }

    fn apply(&mut self, rule: &'e Rule, action: &Action, is_lasting: bool) -> Result<(), Refused> {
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
            let value = self.eval.normal(field, value);
            let displaced =
                field.row().alternatives.iter().filter(|_| value.is_some()).map(|other| (*other, None));
            for (field, value) in displaced.chain([(field, value)]) {
                if field == Field::Licenses {
                    self.check_alternatives(rule, value)?;
                }
                if is_lasting {
                    self.lasting.insert(field, value);
                }
                self.put(rule, field, value);
                self.check_list(field)?;
            }
        }
        outcome.warnings.into_iter().for_each(|warning| self.warn(warning));
        outcome.refusal.map_or(Ok(()), |message| self.refuse(rule, message, codes::DENIED))
    }

    fn put(&mut self, rule: &'e Rule, field: Field, value: Option<&'e Value>) {
        let from = self.eval.job.get(field);
        if !is_equal(from, value) {
            self.eval.note(|| Event::Wrote { field, from: from.cloned(), to: value.cloned() });
            self.authors.retain(|(written, _)| *written != field);
            self.authors.push((field, &rule.label));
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
    #[inline]
    pub fn check_fault(&self, rule: Option<&Rule>) -> Result<(), Refused> {
        self.check_effort()?;
        self.eval.guests.fault.as_ref().map_or(Ok(()), |fault| Err(Refused::by_fault(fault, rule)))
    }
}
