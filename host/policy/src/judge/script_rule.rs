//! `Apply: {Lua: FILE}`: a script as one rule among others.
//!
//! Other rules work their writes out anew at each update. A script's submit function cannot run again, so the note
//! keeps what the script wrote, and the rule repeats that while the field comes to it as it did then.

use super::script::{fault, refusal_code};
use super::{Event, Judge, Refused};
use crate::ir::{Action, Effect, Rule, Stage};
use crate::job::note::ScriptWrites;
use crate::job::set::FieldSet;
use crate::script::{Bytes, Member, MemberWrite, Object, ScriptEffects, ScriptRun};
use crate::{Field, Job, Text, Value};

impl<'e> Judge<'e> {
    pub(super) fn apply_script(&mut self, rule: &'e Rule, index: usize, lasts: bool) -> Result<(), Refused> {
        let (ir, input) = (self.eval.ir, self.eval.input);
        let name = ir.scripts[index].name();
        let (key, before) = (self.key_in_note(rule, index), self.eval.job);
        let stands = |field: Field, from: &Option<Value>| {
            field == Field::Hold || field.same(from.as_ref(), before.get(field))
        };
        let earlier = self.earlier_script_writes().into_iter();
        let earlier = earlier.filter(|((own, field), [from, _])| *own == key && stands(*field, from));
        self.write_all(rule, earlier.map(|((_, field), [_, to])| (field, to)).collect(), lasts)?;
        if self.eval.previous.is_queued || self.check_fault(None).is_err() {
            return self.check_fault(Some(rule));
        }
        let shown = self.request_for_script(rule);
        if self.is_already_refused && self.eval.scripts.borrow().earlier_run(index, &shown).is_none() {
            return Ok(());
        }
        let ScriptRun { request, effects } =
            self.eval.scripts.borrow_mut().run(&ir.scripts, index, input, &shown);
        self.eval.emit(|| Event::of_script(name, input, &effects));
        self.eval.guests.log.extend(effects.lines_to_log(name));
        let told = Vec::from_iter(effects.told.iter().map(Bytes::lossy).map(String::from));
        let holds =
            effects.writes.iter().any(|it| it.name.0 == b"priority" && it.value == Member::Number(0.0));
        let (returned, writes) = (effects.returned.clone(), self.add_effects(effects));
        let request = match request {
            Ok(request) => request,
            Err(failure) if rule.is_trial => {
                self.warn_of_refusal(&fault(name, &failure));
                return Ok(());
            }
            Err(failure) => {
                self.eval.guests.fault = Some(fault(name, &failure));
                return self.check_fault(Some(rule));
            }
        };
        if let Some(returned) = returned.filter(|returned| returned.code != 0) {
            let message =
                if told.is_empty() { format!("{} refuses the job", rule.title()) } else { told.join("\n") };
            let refused = self.refuse_over(rule, None, message, refusal_code(&returned));
            self.effects().returned = refused.is_err().then_some(returned);
            return refused.map_err(Refused::for_good);
        }
        told.into_iter().for_each(|line| self.warn(line));
        self.show_to_later_rules(&writes, &request);
        self.effects().writes.extend(writes);
        // The user's own hold does not make the script's needless.
        let changed = |field: &Field| {
            *field != Field::Script && shown.get(*field) != request.get(*field)
                || *field == Field::Hold && holds
        };
        // A script that takes a field out of an update leaves the job as it is.
        let value = |field| request.get(field).or(self.eval.previous.explicit.get(field)).cloned();
        let writes = Vec::from_iter(Field::stored().filter(changed).map(|field| (field, value(field))));
        let noted = |(field, to): &(Field, Option<Value>)| {
            ((key.clone(), *field), [before.get(*field).cloned(), to.clone()])
        };
        self.new_script_writes.extend(writes.iter().map(noted));
        self.write_all(rule, writes, lasts)
    }

    /// The script's name, with a number if earlier rules run it too. Only one queue acts, so all share theirs.
    fn key_in_note(&self, rule: &Rule, index: usize) -> Text {
        let runs_it = |other: &&Rule| {
            let is_it = |action: &Action| matches!(action.effect, Effect::Script(own) if own == index);
            other.actions.iter().any(is_it) && [other.stage, rule.stage] != [Stage::Queue; 2]
        };
        let earlier = self.eval.ir.rules.iter().take_while(|other| !std::ptr::eq(*other, rule));
        match (self.eval.ir.scripts[index].name(), earlier.filter(runs_it).count()) {
            (name, 0) => name.clone(),
            (name, count) => format!("{name} {}", count + 1).into(),
        }
    }

    /// Lets them read the variables and the batch script as the script left them.
    fn show_to_later_rules(&mut self, writes: &[MemberWrite], request: &Job) {
        for MemberWrite { object, name, value } in writes {
            if let (Object::Environment, Member::Text(text)) = (object, value) {
                self.eval.variables.insert(name.lossy().into(), text.lossy().into());
                self.eval.memoized.fill(None);
            }
        }
        if let Some(script) =
            request.get(Field::Script).filter(|it| Some(*it) != self.eval.job.get(Field::Script))
        {
            let script = self.eval.step_budget.alloc_new(script.clone());
            self.eval.put(Field::Script, Some(script));
        }
    }

    /// Unlike a rule's, a script's write leaves the field's alternatives alone.
    fn write_all(
        &mut self,
        rule: &'e Rule,
        mut writes: Vec<(Field, Option<Value>)>,
        lasts: bool,
    ) -> Result<(), Refused> {
        writes.sort_by_key(|(_, value)| value.is_some());
        writes.into_iter().try_for_each(|(field, value)| {
            let value = value.map(|value| self.eval.step_budget.alloc_new(value));
            let value = self.eval.normal(field, value);
            if self.must_leave(rule, field) { Ok(()) } else { self.put(rule, field, value, lasts) }
        })
    }

    /// The request with the writes of earlier rules. An update gets only those that are news to the job.
    fn request_for_script(&self, rule: &Rule) -> Job {
        let (eval, mut request) = (&self.eval, self.eval.input.request.clone());
        let later = || eval.ir.rules.iter().skip_while(|other| !std::ptr::eq(*other, rule)).skip(1);
        let is_news = |field: Field| {
            eval.input.record.is_none()
                || eval.input.request.get(field).is_some()
                || !field.same(eval.job.get(field), eval.previous.explicit.get(field))
                    && !later().any(|other| eval.ir.written_in(other).any(|written| written == field))
        };
        for field in eval.asked.differences(&eval.job, self.rewritten()).filter(|field| is_news(*field)) {
            request.put(field, eval.job.get(field).cloned());
        }
        request
    }

    /// Keeps what a script did beyond the fields. Returns those of its writes that Slurm gets as they are.
    fn add_effects(&mut self, effects: ScriptEffects) -> Vec<MemberWrite> {
        let ScriptEffects { mut writes, members, made_up, consulted, .. } = effects;
        writes.retain(|write| {
            write.object == Object::Environment || members.contains_key(&*write.name.lossy())
        });
        let all = self.effects();
        all.members.extend(members);
        all.made_up.extend(made_up);
        all.members_read.extend(effects.members_read);
        all.consulted.extend(consulted);
        all.fields_read.extend(effects.fields_read);
        all.saw_clock |= effects.saw_clock;
        all.saw_job |= effects.saw_job;
        all.saw_other_jobs |= effects.saw_other_jobs;
        writes
    }

    fn effects(&mut self) -> &mut ScriptEffects {
        self.script_effects.get_or_insert_default()
    }

    /// All that scripts have written to the job and that stands.
    pub(super) fn script_writes(&self) -> ScriptWrites {
        self.earlier_script_writes().into_iter().chain(self.new_script_writes.clone()).collect()
    }

    /// What they wrote in earlier calls, but for the fields that the update changes.
    fn earlier_script_writes(&self) -> ScriptWrites {
        let (input, mut writes) = (self.eval.input, self.eval.previous.script_writes.clone());
        let is_changed = |field: Field| {
            let (named, record) = (input.request.get(field), input.record.as_ref());
            named.is_some() && record.is_some_and(|record| !field.same(named, record.job.get(field)))
        };
        let is_displaced = |field: Field| {
            let lower_end = (field == Field::NodesUpTo).then_some(Field::Nodes);
            field.row().alternatives.iter().copied().chain(lower_end).chain([field]).any(is_changed)
        };
        // Whether a hold still stands is up to the operators.
        writes.retain(|(_, field), _| *field == Field::Hold || !is_displaced(*field));
        writes
    }

    /// The fields that no rule can write, and that reach Slurm by the members that a script wrote.
    pub(super) fn written_as_members(&self) -> FieldSet {
        let fields = self.new_script_writes.keys().map(|(_, field): &(Text, Field)| *field);
        fields.filter(|field| !field.is_writable()).collect()
    }
}
