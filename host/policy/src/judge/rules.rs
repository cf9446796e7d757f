//! Takes a job through the stages, and carries out the rules and the queue that match.

use std::borrow::Cow;
use std::collections::BTreeMap;

use indexmap::IndexSet;
use smallvec::SmallVec;

use super::grant::{Condition, Kind};
use super::{Draft, Evaluator, Event, is_equal};

use super::matching::{Match, Matches};
use super::update::{KeptValue, Violation};
use crate::ir::{Action, Effect, Requirement, Rule, Stage};
use crate::job::note::ScriptWrites;
use crate::job::set::FieldSet;
use crate::job::value::clipped;
use crate::script::ScriptEffects;
use crate::{Field, Refusal, Text, Totals, Value, codes};

/// The most characters of a message, into which a template may have put a user's text.
const MAX_MESSAGE_LEN: usize = 8192;

/// A refusal with its message. It is boxed since every step of a decision could return one.
pub(super) struct Refused(Box<(Refusal, String, Option<Violation>)>);

impl Refused {
    fn new(by: Option<&Rule>, code: &'static str, is_fault: bool, message: String) -> Self {
        Self(Box::new((Refusal { by: by.map(|rule| rule.label.clone()), code, is_fault }, message, None)))
    }

    pub fn by(rule: &Rule, message: String, code: &'static str) -> Self {
        Self::by_requirement(rule, None, message, code)
    }

    /// A refusal by a rule, perhaps over its [requirement](Rule::requirement) of this number.
    pub fn by_requirement(rule: &Rule, number: Option<usize>, message: String, code: &'static str) -> Self {
        let label = rule.label.clone();
        Self::new(Some(rule), code, false, clipped(message.trim_end(), MAX_MESSAGE_LEN)).with_violation(
            if let Some(number) = number {
                Violation::Requirement(label, number)
            } else {
                Violation::Rule(label)
            },
        )
    }

    pub fn with_violation(mut self, violation: Violation) -> Self {
        self.0.2 = Some(violation);
        self
    }

    /// The same refusal, which no update is spared because the job was past the rule before.
    pub fn for_good(mut self) -> Self {
        self.0.2 = None;
        self
    }

    pub fn violation(&self) -> Option<&Violation> {
        self.0.2.as_ref()
    }

    /// Adds the lines for another requirement that are not there yet. Several may share one `Message`, or one cause.
    pub fn add_words(&mut self, words: &str) {
        let new = words.lines().filter(|line| self.0.1.lines().all(|said| said != *line));
        let whole = Vec::from_iter([self.0.1.as_str()].into_iter().chain(new)).join("\n");
        self.0.1 = clipped(&whole, MAX_MESSAGE_LEN);
    }

    pub fn into_violation(self) -> Option<Violation> {
        self.0.2
    }

    /// A refusal that no rule made, perhaps over one field.
    pub fn without_rule(message: String, field: Option<Field>) -> Self {
        Self::new(None, field.and_then(|field| field.row().code).unwrap_or(codes::DENIED), false, message)
    }

    pub fn by_fault(fault: &str, rule: Option<&Rule>) -> Self {
        let message =
            format!("{fault}\nthis is a fault in the site's policy: please tell its administrators");
        Self::new(rule, codes::DENIED, true, message)
    }

    pub fn into_parts(self) -> (Refusal, String) {
        (self.0.0, self.0.1)
    }
}

/// One call being judged.
pub(super) struct Judge<'e> {
    pub eval: Evaluator<'e>,
    pub queue: Option<&'e Text>,
    pub acted: Vec<usize>,
    /// See [`Decision::exceptions`](crate::Decision::exceptions).
    pub exceptions: Vec<usize>,
    pub warnings: Option<IndexSet<String>>,
    /// The rule that last changed each field.
    pub authors: SmallVec<[(Field, &'e Text); 8]>,
    /// What must hold of the job that Slurm starts, for the rules so far.
    pub conditions: Vec<Condition<'e>>,
    /// See [`Decision::confined`](crate::Decision::confined).
    pub confined: Vec<Field>,
    /// What this component of a heterogeneous job can get.
    pub totals: Totals,
    /// The rule that holds the job.
    pub holder: Option<&'e Rule>,
    pub kept_values: Vec<KeptValue>,
    /// For each waived requirement that was reached, by how much it fails: 0 if it holds, `None` if that has no measure.
    pub excesses: Vec<(Violation, Option<i128>)>,
    /// The writes of rules with `Event: submit`. Later updates treat them as if the user had asked for them.
    pub persistent_writes: Vec<(Field, Option<&'e Value>)>,
    /// The same for variables.
    pub persistent_variables: BTreeMap<Text, Text>,
    /// What scripts have written in this call, and all else that they did.
    pub new_script_writes: ScriptWrites,
    pub script_effects: Option<Box<ScriptEffects>>,
    /// Whether the rules run only to complete a refusal. A script that the job did not reach must not see it then.
    pub is_already_refused: bool,
}

impl<'e> Judge<'e> {
    pub fn new(eval: Evaluator<'e>) -> Self {
        Self {
            eval,
            queue: None,
            acted: Vec::with_capacity(8),
            exceptions: Vec::new(),
            warnings: None,
            authors: SmallVec::new(),
            conditions: Vec::new(),
            confined: Vec::new(),
            totals: Totals::new(),
            holder: None,
            kept_values: Vec::new(),
            excesses: Vec::new(),
            persistent_writes: Vec::new(),
            persistent_variables: BTreeMap::new(),
            new_script_writes: ScriptWrites::new(),
            script_effects: None,
            is_already_refused: false,
        }
    }

    /// Forgets what the rules have done, so that they can run again.
    pub fn forget_run(&mut self) {
        (self.queue, self.warnings, self.holder) = (None, None, None);
        self.confined.clear();
        self.excesses.clear();
        self.acted.clear();
        self.exceptions.clear();
        self.eval.written_variables.clear();
        self.authors.clear();
        self.conditions.clear();
        self.persistent_writes.clear();
        self.persistent_variables.clear();
        (self.new_script_writes, self.script_effects) = Default::default();
        self.eval.guests.log.clear();
        self.eval.variables.clear();
        self.eval.grant_view = None;
    }

    /// The rule that last changed a field.
    pub fn author(&self, field: Field) -> Option<&'e Text> {
        self.authors.iter().find(|(written, _)| *written == field).map(|(_, label)| *label)
    }

    /// The fields that rules have changed.
    pub fn rewritten(&self) -> FieldSet {
        self.authors.iter().map(|(field, _)| *field).collect()
    }

    /// What a later update will take as asked.
    pub fn remembered(&self) -> Cow<'_, Draft<'e>> {
        if self.persistent_writes.is_empty() {
            return Cow::Borrowed(&self.eval.asked);
        }
        let mut asked = self.eval.asked;
        self.persistent_writes.iter().for_each(|(field, value)| asked.put(*field, *value));
        // sbatch copies `--cpus-per-task` to `--mincpus`. If a rule has changed the original, the copy follows.
        for (copy, original) in Field::copies() {
            if self.eval.asked.get(copy).is_some_and(|value| Some(value) == self.eval.asked.get(original)) {
                asked.put(copy, asked.get(original));
            }
        }
        Cow::Owned(asked)
    }

    pub fn is_exempt(&mut self) -> Result<bool, Refused> {
        self.check_lists()?;
        let mut matches = Matches::new();
        let index = self.first_match(Stage::Exempt, 0, &mut matches)?;
        let is_exempt =
            index.is_some() && matches.len() == self.choices()?.len() && self.is_surely_exempt()?;
        self.conditions.clear();
        if let Some(index) = index.filter(|_| is_exempt) {
            self.acted.push(index);
            self.eval.emit(|| Event::Exempt);
        }
        Ok(is_exempt)
    }

    /// Runs the rules after `exempt` once.
    pub fn stages(&mut self) -> Result<(), Refused> {
        self.rules(Stage::Preprocess)?;
        self.queues()?;
        self.rules(Stage::Postprocess)?;
        self.eval.choose_first();
        Ok(())
    }

    pub fn rules(&mut self, stage: Stage) -> Result<(), Refused> {
        let (mut next, mut matches) = (0, Matches::new());
        while let Some(index) = self.first_match(stage, next, &mut matches)? {
            self.act(index, &mut matches)?;
            next = index + 1;
        }
        Ok(())
    }

    fn queues(&mut self) -> Result<(), Refused> {
        let (ir, mut matches) = (self.eval.ir, Matches::new());
        if let Some(index) = self.first_match(Stage::Queue, 0, &mut matches)? {
            if self.eval.only_choice().is_none() {
                self.check_undivided(index, &matches)?;
            }
            self.queue = Some(&ir.rules[index].label);
            return self.act(index, &mut matches);
        }
        match self.choices()?.first() {
            _ if self.eval.waived.contains(&Violation::NoQueue) => {
                self.eval.emit(|| Event::Waived { what: "the need for a queue".to_owned() });
                Ok(())
            }
            Some(choice) if !ir.stage(Stage::Queue).is_empty() => {
                self.eval.choose(*choice);
                let refused = self.eval.no_queue();
                self.check_fault(None).and(Err(refused))
            }
            _ => Ok(()),
        }
    }

    fn act(&mut self, index: usize, matches: &mut [Match<'e>]) -> Result<(), Refused> {
        let rule = &self.eval.ir.rules[index];
        self.acted.push(index);
        self.loosen_unmatched(index);
        let (mut captures, is_deferred) = (Vec::new(), self.may_be_avoided(index));
        for matched in &*matches {
            self.eval.choose(matched.choice);
            self.name_exception(rule);
            self.require(index, is_deferred)?;
            if !rule.captures.is_empty() {
                captures.push(Vec::from_iter(rule.captures.iter().map(|capture| self.eval.value(*capture))));
            }
        }
        for action in rule.actions.iter().filter(|_| !is_deferred) {
            for (number, matched) in matches.iter().enumerate() {
                self.eval.choose(matched.choice);
                if let Some(captures) = captures.get(number) {
                    self.eval.captures.clone_from(captures);
                }
                self.defer_action(index, action);
                self.apply(rule, action, matched.is_persistent)?;
                if !action.is_repeated {
                    break;
                }
            }
            matches.iter_mut().for_each(|matched| matched.choice = self.eval.nearest(matched.choice));
        }
        for matched in matches.iter().filter(|_| !rule.bounds.is_empty() && !rule.is_trial) {
            self.eval.choose(matched.choice);
            self.defer(index, Kind::Bounds);
            for number in rule.requirements.len()..rule.requirements.len() + rule.bounds.len() {
                self.is_waived(index, number);
            }
        }
        Ok(())
    }

    fn name_exception(&mut self, rule: &Rule) {
        let applies = |index: &usize| self.eval.holds(self.eval.ir.exceptions[*index].applies);
        if let Some(exception) =
            rule.exceptions.clone().find(applies).filter(|it| !self.exceptions.contains(it))
        {
            self.eval.emit(|| Event::Excepted { exception });
            self.exceptions.push(exception);
        }
    }

    fn require(&mut self, index: usize, defers_all: bool) -> Result<(), Refused> {
        let rule = &self.eval.ir.rules[index];
        for (number, requirement) in rule.requirements.iter().enumerate() {
            if self.is_waived(index, number) {
                continue;
            }
            self.eval.guests.objection = None;
            let is_deferred = defers_all || self.eval.is_open(self.eval.ir.choices(requirement.test.holds));
            if is_deferred {
                self.pass_requirements(index, number + 1);
            }
            if is_deferred && self.eval.trace.is_some() {
                // The trace tells which of Slurm's defaults the test reads, and which extensions it asks.
                self.eval.value(requirement.test.holds);
            }
            let holds = is_deferred || self.eval.holds(requirement.test.holds);
            self.check_fault(Some(rule))?;
            self.eval.emit(|| Event::Required { rule: index, requirement: number, holds });
            if !holds {
                let message = self.objection(rule, requirement);
                self.refuse_over(rule, Some(number), message, requirement.code)?;
            }
        }
        if defers_all {
            self.pass_requirements(index, usize::MAX);
        }
        Ok(())
    }

    /// Whether the job may break a requirement. If so, it is later measured by how much it does.
    fn is_waived(&mut self, index: usize, number: usize) -> bool {
        let rule = &self.eval.ir.rules[index];
        let waived = rule.requirement(number).filter(|_| self.eval.waives(rule, Some(number)));
        if let Some(required) = waived {
            self.eval.emit(|| Event::Waived { what: format!("`{}`", required.test.text) });
            self.defer(index, Kind::Waived(number));
        }
        waived.is_some()
    }

    /// The words for a requirement that has just failed: the site's, else its extension's, else our own.
    pub fn objection(&mut self, rule: &Rule, requirement: &Requirement) -> String {
        let own_words = requirement.message.and_then(|message| self.eval.text(message)).map(Text::to_string);
        let message = own_words.or(self.eval.guests.objection.take());
        message.unwrap_or_else(|| self.eval.refusal(rule, &requirement.test))
    }

    fn apply(&mut self, rule: &'e Rule, action: &Action, is_persistent: bool) -> Result<(), Refused> {
        if let Effect::Script(index) = action.effect {
            return self.apply_script(rule, index, is_persistent);
        }
        let result = self.eval.evaluate_effect(&action.effect);
        self.check_fault(Some(rule))?;
        let Some(result) = result else {
            let (title, text) = (rule.title(), &action.text);
            let message = format!("{title} cannot apply `{text}`: that has no usable value for this job");
            return self.refuse(rule, message, codes::DENIED);
        };
        if let Some((name, value)) = result.variable.filter(|_| is_persistent) {
            self.persistent_variables.insert(name, value);
        }
        for &(field, value) in &result.writes {
            self.write_field(rule, field, value, is_persistent)?;
        }
        result.warnings.into_iter().for_each(|warning| self.warn(warning));
        result.refusal.map_or(Ok(()), |message| self.refuse(rule, message, action.effect.code()))
    }

    /// Writes a field, and unsets its alternatives.
    pub(super) fn write_field(
        &mut self,
        rule: &'e Rule,
        field: Field,
        value: Option<&'e Value>,
        is_persistent: bool,
    ) -> Result<(), Refused> {
        let value = self.eval.normal(field, value);
        if self.must_leave(rule, field) {
            return Ok(());
        }
        for displaced in field.row().alternatives.iter().filter(|_| value.is_some()) {
            self.put(rule, *displaced, None, is_persistent)?;
        }
        self.put(rule, field, value, is_persistent)
    }

    /// Whether an update keeps the field from this rule. One that is waived for the job must not change its size.
    pub(super) fn must_leave(&self, rule: &Rule, field: Field) -> bool {
        self.displaces_a_kept_value(field) || self.eval.waives(rule, None) && FieldSet::SIZES.contains(field)
    }

    pub(super) fn put(
        &mut self,
        rule: &'e Rule,
        field: Field,
        value: Option<&'e Value>,
        is_persistent: bool,
    ) -> Result<(), Refused> {
        let value = if self.kept_values.is_empty() { value } else { self.or_kept(field, value) };
        self.track_holder(rule, field, value);
        if is_persistent {
            self.persistent_writes.retain(|(written, _)| *written != field);
            self.persistent_writes.push((field, value));
        }
        let from = self.eval.job.get(field);
        if !is_equal(from, value) {
            self.eval.emit(|| Event::Wrote { field, from: from.cloned(), to: value.cloned() });
            match self.authors.iter_mut().find(|(written, _)| *written == field) {
                Some((_, author)) => *author = &rule.label,
                None => self.authors.push((field, &rule.label)),
            }
            self.eval.put(field, value);
        }
        if self.eval.ir.counted.contains(field) { self.check_list(field) } else { Ok(()) }
    }

    pub(super) fn warn(&mut self, warning: String) {
        self.eval.step_budget.parse(&warning);
        self.warnings.get_or_insert_default().insert(clipped(warning.trim_end(), MAX_MESSAGE_LEN));
    }

    pub fn warn_of_refusal(&mut self, message: &str) {
        let message = clipped(message.trim_end(), MAX_MESSAGE_LEN);
        self.warn(format!("accepted for now, but will be refused in future: {message}"));
    }

    /// Refuses the job or, for a rule on trial, warns that it would have.
    pub fn refuse(&mut self, rule: &Rule, message: String, code: &'static str) -> Result<(), Refused> {
        if self.eval.waives(rule, None) {
            self.eval.emit(|| Event::Waived { what: rule.title() });
            return self.check_fault(Some(rule));
        }
        self.refuse_over(rule, None, message, code)
    }

    pub(super) fn refuse_over(
        &mut self,
        rule: &Rule,
        requirement: Option<usize>,
        message: String,
        code: &'static str,
    ) -> Result<(), Refused> {
        self.check_fault(Some(rule))?;
        if rule.is_trial {
            self.warn_of_refusal(&message);
            return Ok(());
        }
        Err(Refused::by_requirement(rule, requirement, message, code))
    }

    /// Refuses the job if an extension has failed or the step budget is used up, since no test can then be trusted.
    pub fn check_fault(&self, rule: Option<&Rule>) -> Result<(), Refused> {
        self.check_step_budget()?;
        self.eval.guests.fault.as_ref().map_or(Ok(()), |fault| Err(Refused::by_fault(fault, rule)))
    }
}
