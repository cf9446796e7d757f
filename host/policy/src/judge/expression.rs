//! Works out the value of an expression for the job as it stands.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::{Evaluator, Event, flag};
use crate::ir::{Arithmetic, Binary, CHOICES, Comparison, Expr, Id, Source, Unary};
use crate::syntax::{features, names, resources};
use crate::{Field, Kind, Text, Value};

impl<'e> Evaluator<'e> {
    pub fn holds(&mut self, id: Id) -> bool {
        matches!(self.value(id), Some(Value::Flag(true)))
    }

    pub fn text(&mut self, id: Id) -> Option<&'e Text> {
        let text = self.value(id)?.as_text()?;
        self.step_budget.scan(text).map(|()| text)
    }

    /// A value to be looked for in an index.
    pub fn key(&mut self, id: Id) -> Option<&'e Value> {
        self.value(id)
            .filter(|value| value.as_text().is_none_or(|text| self.step_budget.scan(text).is_some()))
    }

    pub fn value(&mut self, id: Id) -> Option<&'e Value> {
        self.step_budget.count_step()?;
        match self.ir.expressions.get(id.index())? {
            Expr::Constant(value) => value.as_ref(),
            Expr::Stored(source, field) => self.stored(*source, *field),
            Expr::Carries(field) => Some(flag(self.input.request.fields().contains(*field))),
            Expr::Chosen(field) => self.choice[usize::from(*field == CHOICES[1])],
            Expr::FirstPartition => self.first_partition(),
            Expr::Granted(what, estimate) => self.granted(*what, *estimate),
            Expr::Earlier(rule, size) => self.earlier(rule, *size),
            Expr::Variable(name) => self.allocate(|eval| eval.variable(name)),
            Expr::Written(name) => {
                self.allocate(|eval| eval.written_variables.get(name).cloned().map(Value::from))
            }
            Expr::Others(count, key) => self.allocate(|eval| Some(eval.others(*count, *key).into())),
            Expr::Context(context) => self.allocate(|eval| eval.context(*context)),
            Expr::Fact(fact) => self.allocate(|eval| eval.fact(*fact)),
            Expr::All(conditions) => self.connect(conditions, false),
            Expr::Any(conditions) => self.connect(conditions, true),
            Expr::Cases(cases, otherwise) => self.cases(cases, *otherwise),
            Expr::First(options) => options.iter().find_map(|option| self.value(*option)),
            Expr::Join(texts) => self.allocate(|eval| eval.join(texts)),
            Expr::Unary(Unary::Not, condition) => Some(flag(!self.holds(*condition))),
            Expr::Unary(Unary::IsSet, operand) => Some(flag(self.value(*operand).is_some())),
            Expr::Unary(operation, operand) => self.unary(id, operation, *operand),
            Expr::Binary(Binary::Compare(comparison), a, b) => self.compare(*a, *comparison, *b),
            Expr::Binary(Binary::Arithmetic(operator), a, b) => self.calculate(*a, *operator, *b),
            Expr::Binary(operation, a, b) => self.binary(id, *operation, *a, *b),
            Expr::Find(kind, list, condition) => self.find(*kind, *list, *condition),
            Expr::Member => self.member,
            Expr::Capture(index) => *self.captures.get(*index)?,
            Expr::Guest(call) => self.allocate(|eval| eval.guest_value(*call)),
            Expr::CapturedAtSubmit(key, inner) if self.inverted == Some(key) => {
                match self.captured(key, *inner) {
                    Some(Value::Flag(holds)) => Some(super::flag(!holds)),
                    other => other,
                }
            }
            Expr::CapturedAtSubmit(key, inner) => self.captured(key, *inner),
            Expr::Assumed(field, inner) => self.assumed(*field, *inner),
            Expr::Memoized(slot, inner) => self.memoized(*slot, *inner),
        }
    }

    /// Moves a new value into the arena. It is not inlined, since [`Self::value`] recurses and needs a small frame.
    #[inline(never)]
    fn allocate(&mut self, make: impl FnOnce(&mut Self) -> Option<Value>) -> Option<&'e Value> {
        make(self).map(|value| self.step_budget.alloc_new(value))
    }

    fn variable(&self, name: &Text) -> Option<Value> {
        let sent = if crate::spank::is_key(name) { &self.input.spank } else { &self.input.environment };
        self.variables.get(name).or(sent.get(name)).filter(|text| !text.is_empty()).cloned().map(Value::from)
    }

    /// `All` if `decisive` is false, and `Any` if it is true.
    fn connect(&mut self, conditions: &[Id], decisive: bool) -> Option<&'e Value> {
        Some(flag(conditions.iter().any(|condition| self.holds(*condition) == decisive) == decisive))
    }

    fn cases(&mut self, cases: &[(Id, Id)], otherwise: Id) -> Option<&'e Value> {
        let then = cases.iter().find(|(when, _)| self.holds(*when)).map_or(otherwise, |(_, then)| *then);
        self.value(then)
    }

    fn unary(&mut self, id: Id, operation: &Unary, operand: Id) -> Option<&'e Value> {
        let operand = self.value(operand);
        self.step_budget.unary(self.ir, id, operation, operand)
    }

    fn compare(&mut self, a: Id, comparison: Comparison, b: Id) -> Option<&'e Value> {
        let (a, b) = self.value(a).zip(self.value(b))?;
        let order = match (a, b) {
            (Value::Number(a), Value::Number(b)) => a.cmp(b),
            (Value::Text(a), Value::Text(b)) if a.len() != b.len() && comparison == Comparison::Equal => {
                return Some(flag(false));
            }
            (Value::Text(a), Value::Text(b)) => {
                self.step_budget.scan(if a.len() < b.len() { a } else { b }).map(|()| a.cmp(b))?
            }
            _ => a.cmp(b),
        };
        Some(flag(comparison.holds(order)))
    }

    fn calculate(&mut self, a: Id, operator: Arithmetic, b: Id) -> Option<&'e Value> {
        let (left, right) = self.value(a).zip(self.value(b))?;
        let (a, b) = (left.as_number()?, right.as_number()?);
        Some(match operator.apply(a, b)? {
            result if result == a => left,
            result if result == b => right,
            result => self.step_budget.alloc(result.into()),
        })
    }

    fn binary(&mut self, id: Id, operation: Binary, a: Id, b: Id) -> Option<&'e Value> {
        let (a, b) = (self.value(a), self.value(b));
        self.step_budget.binary(id, operation, a, b)
    }

    fn memoized(&mut self, slot: usize, inner: Id) -> Option<&'e Value> {
        if let Some(known) = self.memoized.get(slot)? {
            return *known;
        }
        let value = self.value(inner);
        self.memoized[slot] = Some(value);
        value
    }

    fn stored(&mut self, source: Source, field: Field) -> Option<&'e Value> {
        match source {
            Source::Current => self.job.get(field),
            Source::Asked => self.asked.get(field),
            Source::Request => self.request.get(field),
            Source::PreviouslyAsked => self.previous.asked.get(field),
            Source::RecordWithoutDefaults => self.previous.explicit.get(field),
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
        self.step_budget.parse(list)?;
        let hosts = if kind == Kind::Hosts { self.step_budget.hosts(id, list) } else { None };
        let outer = self.member.take();
        let passes = |eval: &mut Self, member: &'e Value| {
            eval.member = Some(member);
            eval.holds(condition) || eval.step_budget.is_exhausted()
        };
        let name_passes = |name: &str| {
            let member = self.step_budget.alloc(name.into());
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

    fn assumed(&mut self, field: Field, inner: Id) -> Option<&'e Value> {
        let value = self.value(inner);
        if field.is_stored() || value.is_none() {
            self.emit(|| Event::Assumed { field, value: value.cloned() });
        }
        value
    }

    fn captured(&mut self, key: &'e Text, inner: Id) -> Option<&'e Value> {
        if let Some(found) = &self.previous.captured {
            return found.get(key).or_else(|| found.get(self.ir.old_keys.get(key)?));
        }
        let value = self.value(inner);
        let captured = self.captured.get_or_insert_default();
        if !captured.contains_key(key) {
            Rc::make_mut(captured).insert(key, value);
        }
        value
    }

    /// Evaluates every test of the script and the environment, even those not reached, since an update may need them.
    pub fn capture_all(&mut self) -> BTreeMap<Text, Value> {
        for id in &self.ir.seen {
            self.value(*id);
        }
        let Some(captured) = &self.captured else { return BTreeMap::new() };
        let found = captured.iter().filter_map(|(key, value)| Some(((*key).clone(), (*value)?.clone())));
        found.filter(|(_, value)| *value != Value::Flag(false)).collect()
    }
}
