//! Works out the value of an expression for the job as it stands.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::effort::Effort;
use super::guest::Guests;
use super::{Event, Trace};
use crate::form::{CHOICES, Expr, Form, Id, Source, Unary};
use crate::job::note::Recalled;
use crate::syntax::{features, names, resources};
use crate::{Field, Input, Job, Kind, Note, Text, Value};

/// One of the job's partitions and one of its QOS.
pub(super) type Choice = [Option<Text>; 2];

pub(super) struct Evaluator<'e> {
    pub form: &'e Form,
    pub input: &'e Input,
    /// The request, as the policy reads it.
    pub request: Job,
    pub recalled: Recalled,
    pub asked: Job,
    /// Change it through [`Self::put`], which knows what depends on it.
    pub job: Job,
    pub captures: Vec<Option<Value>>,
    pub guests: Guests,
    pub effort: Effort,
    pub trace: Option<Trace>,
    choice: Choice,
    member: Option<Value>,
    shared: Vec<Option<Option<Value>>>,
    seen: Rc<BTreeMap<Text, Option<Value>>>,
}

impl<'e> Evaluator<'e> {
    pub fn new(form: &'e Form, input: &'e Input, trace: Option<Trace>) -> Self {
        let mut request = input.request.normal();
        if let Some((site, Some(_))) = request.text(Field::AdminComment).map(|comment| Note::split(comment)) {
            // An administrator has pasted the whole comment back, with our note in it.
            request.put(Field::AdminComment, Field::AdminComment.normal(Some(&site.into())));
        }
        Self {
            form,
            input,
            request,
            recalled: Recalled { asked: Job::new(), held: Job::new() },
            asked: Job::new(),
            job: Job::new(),
            captures: Vec::new(),
            guests: Guests::default(),
            effort: Effort::default(),
            trace,
            choice: Choice::default(),
            member: None,
            shared: vec![None; form.shared],
            seen: Rc::default(),
        }
    }

    /// Begins with the job that was asked for.
    pub fn start(&mut self, asked: Job) {
        self.asked = asked.clone();
        self.replace(asked);
    }

    /// Puts another job in place of the job as it stands.
    pub fn replace(&mut self, job: Job) {
        self.job = job;
        self.shared.fill(None);
        self.choose_first();
    }

    /// Sets or unsets a field of the job as it stands.
    pub fn put(&mut self, field: Field, value: Option<Value>) {
        self.job.put(field, value);
        self.shared.fill(None);
    }

    /// Has the plain view read this partition and QOS.
    pub fn choose(&mut self, choice: &Choice) {
        if self.choice != *choice {
            self.choice.clone_from(choice);
            self.shared.fill(None);
        }
    }

    /// Has the plain view read the first partition and QOS that the job lists.
    pub fn choose_first(&mut self) {
        let first = self.nearest(&Choice::default());
        self.choose(&first);
    }

    /// The choice itself as far as the job still lists its names, and otherwise the first that it does list.
    pub fn nearest(&mut self, choice: &Choice) -> Choice {
        [0, 1].map(|index| {
            let list = self.job.text(CHOICES[index])?;
            self.effort.parse(list)?;
            let listed =
                choice[index].as_ref().filter(|chosen| names::split(list).any(|name| name == *chosen));
            listed.cloned().or_else(|| names::split(list).next().map(Text::from))
        })
    }

    /// Adds to the trace, if one is being kept.
    pub fn note(&mut self, event: impl FnOnce() -> Event) {
        if let Some(trace) = &mut self.trace {
            trace.push(event());
        }
    }

    /// Looks at values only to describe them. That is no part of the story that the trace tells, and it leaves
    /// nothing behind that could make `explain` decide otherwise than the controller.
    pub fn quietly<T>(&mut self, look: impl FnOnce(&mut Self) -> T) -> T {
        let before = (self.trace.take(), self.effort.clone(), self.shared.clone(), self.seen.clone());
        let found = look(self);
        (self.trace, self.effort, self.shared, self.seen) = before;
        found
    }

    pub fn holds(&mut self, id: Id) -> bool {
        let form = self.form;
        match form.expression(id) {
            Expr::All(conditions) => conditions.iter().all(|condition| self.holds(*condition)),
            Expr::Any(conditions) => conditions.iter().any(|condition| self.holds(*condition)),
            Expr::Unary(Unary::Not, condition) => !self.holds(*condition),
            _ => matches!(self.value(id), Some(Value::Flag(true))),
        }
    }

    pub fn text(&mut self, id: Id) -> Option<Text> {
        let Value::Text(text) = self.value(id)? else { return None };
        self.effort.scan(&text).map(|()| text)
    }

    pub fn value(&mut self, id: Id) -> Option<Value> {
        let form = self.form;
        self.effort.spend(1)?;
        match form.expression(id) {
            Expr::Constant(value) => value.clone(),
            Expr::Stored(source, field) => self.stored(*source, *field),
            Expr::Carries(field) => Some(self.input.request.get(*field).is_some().into()),
            Expr::Chosen(field) => self.choice[usize::from(*field == CHOICES[1])].clone().map(Value::from),
            Expr::Variable(name) => {
                self.input.environment.get(name).filter(|text| !text.is_empty()).cloned().map(Value::from)
            }
            Expr::Context(context) => self.context(*context),
            Expr::Fact(fact) => self.fact(*fact),
            Expr::All(_) | Expr::Any(_) => Some(self.holds(id).into()),
            Expr::Cases(cases, otherwise) => {
                let then =
                    cases.iter().find(|(when, _)| self.holds(*when)).map_or(*otherwise, |(_, then)| *then);
                self.value(then)
            }
            Expr::First(options) => options.iter().find_map(|option| self.value(*option)),
            Expr::Join(texts) => self.join(texts),
            Expr::Unary(operation, operand) => {
                let operand = self.value(*operand);
                self.effort.unary(form, id, operation, operand)
            }
            Expr::Binary(operation, a, b) => {
                let (a, b) = (self.value(*a), self.value(*b));
                self.effort.binary(*operation, a.as_ref(), b.as_ref())
            }
            Expr::Find(kind, list, condition) => self.find(*kind, *list, *condition),
            Expr::Member => self.member.clone(),
            Expr::Capture(index) => self.captures.get(*index)?.clone(),
            Expr::Guest(call) => self.guest_value(*call),
            Expr::Seen(key, inner) => self.seen(key, *inner),
            Expr::Assumed(field, inner) => self.assumed(*field, *inner),
            Expr::Shared(slot, inner) => self.shared(*slot, *inner),
        }
    }

    fn stored(&self, source: Source, field: Field) -> Option<Value> {
        let job = match source {
            Source::Current => &self.job,
            Source::Asked => &self.asked,
            Source::Request => &self.request,
            Source::Recalled => &self.recalled.asked,
            Source::Held => &self.recalled.held,
            Source::Record => return field.normal(self.input.record.as_ref()?.job.get(field)),
        };
        job.get(field).cloned()
    }

    fn join(&mut self, texts: &[Id]) -> Option<Value> {
        let mut joined = String::new();
        for text in texts {
            joined.push_str(&self.text(*text)?);
        }
        Some(joined.into())
    }

    fn find(&mut self, kind: Kind, id: Id, condition: Id) -> Option<Value> {
        let list = self.text(id)?;
        self.effort.parse(&list)?;
        let hosts = if kind == Kind::Hosts { self.effort.hosts(id, &list) } else { None };
        let outer = self.member.take();
        let mut passes = |member: &str| {
            self.member = Some(member.into());
            self.holds(condition) || self.effort.is_spent()
        };
        let is_found = match kind {
            Kind::Features => features::names(&list).any(passes),
            Kind::Resources => resources::any_member(&list, passes),
            Kind::Hosts => hosts.is_some_and(|hosts| hosts.iter().any(|host| passes(host))),
            _ => names::split(&list).any(passes),
        };
        std::mem::replace(&mut self.member, outer).filter(|_| is_found)
    }

    fn shared(&mut self, slot: usize, inner: Id) -> Option<Value> {
        if let Some(known) = &self.shared[slot] {
            return known.clone();
        }
        let value = self.value(inner);
        self.shared[slot] = Some(value.clone());
        value
    }

    fn assumed(&mut self, field: Field, inner: Id) -> Option<Value> {
        let value = self.value(inner);
        if field.is_stored() || value.is_none() {
            self.note(|| Event::Assumed { field, value: value.clone() });
        }
        value
    }

    fn seen(&mut self, key: &Text, inner: Id) -> Option<Value> {
        if let Some(record) = &self.input.record {
            return record.note.as_ref()?.seen.get(key).cloned();
        }
        let value = self.value(inner);
        if !self.seen.contains_key(key) {
            Rc::make_mut(&mut self.seen).insert(key.clone(), value.clone());
        }
        value
    }

    /// All that the policy could want to know of the script and the environment on a later update.
    pub fn all_seen(&mut self) -> BTreeMap<Text, Value> {
        for id in &self.form.seen {
            self.value(*id);
        }
        let found = self.seen.iter().filter_map(|(key, value)| Some((key.clone(), value.clone()?)));
        found.filter(|(_, value)| *value != Value::Flag(false)).collect()
    }
}
