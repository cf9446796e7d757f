//! Works out the value of an expression for the job as it stands.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::Event;
use super::draft::flag;
use super::evaluator::Evaluator;
use crate::form::{Arithmetic, Binary, CHOICES, Comparison, Expr, Id, Source, Unary};
use crate::syntax::{features, names, resources};
use crate::{Field, Kind, Text, Value};

impl<'e> Evaluator<'e> {
    #[inline(always)]
    pub fn holds(&mut self, id: Id) -> bool {
        matches!(self.value(id), Some(Value::Flag(true)))
    }

    pub fn text(&mut self, id: Id) -> Option<&'e Text> {
        let text = self.value(id)?.as_text()?;
        self.effort.scan(text).map(|()| text)
    }

    /// A value to be looked for in an index.
    pub fn key(&mut self, id: Id) -> Option<&'e Value> {
        self.value(id).filter(|value| value.as_text().is_none_or(|text| self.effort.scan(text).is_some()))
    }

    /// Every arm is a load or a jump, so this needs no frame. The methods behind it are not inlined, to keep it so.
    #[inline(never)]
    pub(super) fn expression(&mut self, id: Id, expression: &'e Expr) -> Option<&'e Value> {
        match expression {
            Expr::Constant(value) => value.as_ref(),
            Expr::Stored(Source::Current, field) => self.job.get(*field),
            Expr::Stored(source, field) => self.stored(*source, *field),
            Expr::Carries(field) => self.carries(*field),
            Expr::Chosen(field) => self.choice[usize::from(*field == CHOICES[1])],
            Expr::FirstPartition => self.first_partition(),
            Expr::Granted(what, estimate) => self.granted(*what, *estimate),
            Expr::Earlier(rule, size) => self.earlier(rule, *size),
            Expr::Variable(name) => self.kept(|eval| eval.variable(name)),
            Expr::Context(context) => self.kept(|eval| eval.context(*context)),
            Expr::Fact(fact) => self.kept(|eval| eval.fact(*fact)),
            Expr::All(conditions) => self.connect(conditions, false),
            Expr::Any(conditions) => self.connect(conditions, true),
            Expr::Cases(cases, otherwise) => self.cases(cases, *otherwise),
            Expr::First(options) => self.first(options),
            Expr::Join(texts) => self.kept(|eval| eval.join(texts)),
            Expr::Unary(Unary::Not, condition) => self.not(*condition),
            Expr::Unary(Unary::IsSet, operand) => self.is_set(*operand),
            Expr::Unary(operation, operand) => self.unary(id, operation, *operand),
            Expr::Binary(Binary::Compare(comparison), a, b) => self.compare(*a, *comparison, *b),
            Expr::Binary(Binary::Arithmetic(operator), a, b) => self.calculate(*a, *operator, *b),
            Expr::Binary(operation, a, b) => self.binary(id, *operation, *a, *b),
            Expr::Find(kind, list, condition) => self.find(*kind, *list, *condition),
            Expr::Member => self.member,
            Expr::Capture(index) => *self.captures.get(*index)?,
            Expr::Guest(call) => self.kept(|eval| eval.guest_value(*call)),
            Expr::Seen(key, inner) => self.seen(key, *inner),
            Expr::Assumed(field, inner) => self.assumed(*field, *inner),
            Expr::Shared(slot, inner) => self.shared(*slot, *inner),
        }
    }

    /// Keeps a value that is made afresh.
    #[inline(never)]
    fn kept(&mut self, make: impl FnOnce(&mut Self) -> Option<Value>) -> Option<&'e Value> {
        make(self).map(|value| self.effort.keep_new(value))
    }

    #[inline(never)]
    fn carries(&self, field: Field) -> Option<&'e Value> {
        Some(flag(self.input.request.fields().contains(field)))
    }

    fn variable(&self, name: &Text) -> Option<Value> {
        let sent = if crate::spank::is_key(name) { &self.input.spank } else { &self.input.environment };
        sent.get(name).filter(|text| !text.is_empty()).cloned().map(Value::from)
    }

    /// `All` or `Any`, by the answer that one condition is enough to give.
    #[inline(never)]
    fn connect(&mut self, conditions: &[Id], decisive: bool) -> Option<&'e Value> {
        Some(flag(conditions.iter().any(|condition| self.holds(*condition) == decisive) == decisive))
    }

    #[inline(never)]
    fn cases(&mut self, cases: &[(Id, Id)], otherwise: Id) -> Option<&'e Value> {
        let then = cases.iter().find(|(when, _)| self.holds(*when)).map_or(otherwise, |(_, then)| *then);
        self.value(then)
    }

    #[inline(never)]
    fn first(&mut self, options: &[Id]) -> Option<&'e Value> {
        options.iter().find_map(|option| self.value(*option))
    }

    #[inline(never)]
    fn not(&mut self, condition: Id) -> Option<&'e Value> {
        Some(flag(!self.holds(condition)))
    }

    #[inline(never)]
    fn is_set(&mut self, operand: Id) -> Option<&'e Value> {
        Some(flag(self.value(operand).is_some()))
    }

    #[inline(never)]
    fn unary(&mut self, id: Id, operation: &Unary, operand: Id) -> Option<&'e Value> {
        let operand = self.value(operand);
        self.effort.unary(self.form, id, operation, operand)
    }

    #[inline(never)]
    fn compare(&mut self, a: Id, comparison: Comparison, b: Id) -> Option<&'e Value> {
        let (a, b) = self.value(a).zip(self.value(b))?;
        let order = match (a, b) {
            (Value::Number(a), Value::Number(b)) => a.cmp(b),
            (Value::Text(a), Value::Text(b)) if a.len() != b.len() && comparison == Comparison::Equal => {
                return Some(flag(false));
            }
            (Value::Text(a), Value::Text(b)) => {
                self.effort.scan(if a.len() < b.len() { a } else { b }).map(|()| a.cmp(b))?
            }
            _ => a.cmp(b),
        };
        Some(flag(comparison.holds(order)))
    }

    #[inline(never)]
    fn calculate(&mut self, a: Id, operator: Arithmetic, b: Id) -> Option<&'e Value> {
        let (left, right) = self.value(a).zip(self.value(b))?;
        let (a, b) = (left.as_number()?, right.as_number()?);
        Some(match operator.apply(a, b)? {
            result if result == a => left,
            result if result == b => right,
            result => self.effort.keep(result.into()),
        })
    }

    #[inline(never)]
    fn binary(&mut self, id: Id, operation: Binary, a: Id, b: Id) -> Option<&'e Value> {
        let (a, b) = (self.value(a), self.value(b));
        self.effort.binary(id, operation, a, b)
    }

    #[inline(always)]
    pub(super) fn shared(&mut self, slot: usize, inner: Id) -> Option<&'e Value> {
        match self.shared.get(slot)? {
            Some(known) => *known,
            None => self.share(slot, inner),
        }
    }

    #[inline(never)]
    fn share(&mut self, slot: usize, inner: Id) -> Option<&'e Value> {
        let value = self.value(inner);
        self.shared[slot] = Some(value);
        value
    }

    #[inline(never)]
    fn stored(&mut self, source: Source, field: Field) -> Option<&'e Value> {
        match source {
            Source::Current => self.job.get(field),
            Source::Asked => self.asked.get(field),
            Source::Request => self.request.get(field),
            Source::Recalled => self.recalled.asked.get(field),
            Source::Held => self.recalled.held.get(field),
            Source::Record => self.normal(field, self.input.record.as_ref()?.job.get(field)),
        }
    }

    fn join(&mut self, texts: &[Id]) -> Option<Value> {
        let mut joined = smol_str::SmolStrBuilder::new();
        for text in texts {
            joined.push_str(self.text(*text)?);
        }
        Some(joined.finish().into())
    }

    #[inline(never)]
    fn find(&mut self, kind: Kind, id: Id, condition: Id) -> Option<&'e Value> {
        let list = self.text(id)?;
        self.effort.parse(list)?;
        let hosts = if kind == Kind::Hosts { self.effort.hosts(id, list) } else { None };
        let outer = self.member.take();
        let passes = |eval: &mut Self, member: &'e Value| {
            eval.member = Some(member);
            eval.holds(condition) || eval.effort.is_spent()
        };
        let name_passes = |name: &str| {
            let member = self.effort.keep(name.into());
            passes(self, member)
        };
        let is_found = match kind {
            Kind::Features => features::names(list).any(name_passes),
            Kind::Resources => resources::any_member(list, name_passes),
            Kind::Hosts => hosts.is_some_and(|hosts| hosts.iter().any(|host| passes(self, host))),
            _ => names::split(list).any(name_passes),
        };
        std::mem::replace(&mut self.member, outer).filter(|_| is_found)
    }

    #[inline(never)]
    fn assumed(&mut self, field: Field, inner: Id) -> Option<&'e Value> {
        let value = self.value(inner);
        if field.is_stored() || value.is_none() {
            self.note(|| Event::Assumed { field, value: value.cloned() });
        }
        value
    }

    #[inline(never)]
    fn seen(&mut self, key: &'e Text, inner: Id) -> Option<&'e Value> {
        if let Some(found) = &self.recalled.seen {
            return found.get(key).or_else(|| found.get(self.form.old_keys.get(key)?));
        }
        let value = self.value(inner);
        let seen = self.seen.get_or_insert_default();
        if !seen.contains_key(key) {
            Rc::make_mut(seen).insert(key, value);
        }
        value
    }

    /// All that the policy could want to know of the script and the environment on a later update.
    pub fn all_seen(&mut self) -> BTreeMap<Text, Value> {
        for id in &self.form.seen {
            self.value(*id);
        }
        let Some(seen) = &self.seen else { return BTreeMap::new() };
        let found = seen.iter().filter_map(|(key, value)| Some(((*key).clone(), (*value)?.clone())));
        found.filter(|(_, value)| *value != Value::Flag(false)).collect()
    }
}
