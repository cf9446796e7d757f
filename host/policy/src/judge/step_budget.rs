//! Bounds the work that one call can cause, since the controller holds its locks meanwhile.
//!
//! A user chooses the length of a job's texts and lists, and a policy may look at each many times. Work is
//! counted in steps and not timed, so that the controller and `explain` give up on the same jobs.

use std::collections::BTreeMap;
use std::ptr;
use std::rc::Rc;

use super::draft::{Values, flag};
use crate::ir::{Binary, Id, Ir, Unary};
use crate::syntax::hosts;
use crate::{Kind, Text, Value};

/// A step is about the work of one expression. An ordinary job takes a few hundred.
const MAX_STEPS: usize = 10_000_000;

/// The bytes that one step copies, compares or searches.
const SCANNED_PER_STEP: usize = 16;
/// The bytes that one step takes apart, as a list, a path or a pattern's captures.
const PARSED_PER_STEP: usize = 2;
/// The steps to spell one part of a host's name.
const STEPS_PER_HOST: usize = 12;

/// The steps for a value that is kept.
const STEPS_PER_VALUE: usize = 4;

/// Results are cached for texts of at least this length.
const LONG_TEXT: usize = 256;

/// For each expression, the text that it last looked at and what it found.
type Cache<'e, T> = Option<Rc<BTreeMap<Id, (&'e Text, T)>>>;

/// The work done so far, and the results that save doing it again.
#[derive(Clone)]
pub(super) struct StepBudget<'e> {
    steps: usize,
    arena: &'e Values,
    values: Cache<'e, Option<&'e Value>>,
    hosts: Cache<'e, &'e [Value]>,
    /// An action asks for its edit twice: to see if the list changes, and to write it.
    last_edit: (Id, [Option<&'e Value>; 2], Option<&'e Value>),
}

impl<'e> StepBudget<'e> {
    pub fn new(arena: &'e Values) -> Self {
        Self { steps: 0, arena, values: None, hosts: None, last_edit: Default::default() }
    }

    /// Moves a value into the call's arena. That counts as work, which bounds the call's memory too.
    pub fn alloc(&mut self, value: Value) -> &'e Value {
        if let Value::Flag(holds) = value {
            return flag(holds);
        }
        self.spend(STEPS_PER_VALUE);
        self.arena.alloc(value)
    }

    /// Like [`Self::alloc`], for a newly built value: the length of its text counts too.
    pub fn alloc_new(&mut self, value: Value) -> &'e Value {
        value.as_text().and_then(|text| self.parse(text));
        self.alloc(value)
    }

    /// Counts one expression.
    pub fn count_step(&mut self) -> Option<()> {
        (!self.is_exhausted()).then(|| self.steps += 1)
    }

    /// Whether the call has taken too much. From then on nothing has a value, and the job is refused.
    pub fn is_exhausted(&self) -> bool {
        self.steps > MAX_STEPS
    }

    /// Counts work that is about to be done. Returns `None` if that exceeds the budget.
    pub fn spend(&mut self, steps: usize) -> Option<()> {
        self.steps = self.steps.saturating_add(steps);
        (!self.is_exhausted()).then_some(())
    }

    /// Counts the copying or searching of a text.
    pub fn scan(&mut self, text: &str) -> Option<()> {
        self.spend(text.len() / SCANNED_PER_STEP)
    }

    /// Counts the taking apart of a text.
    pub fn parse(&mut self, text: &str) -> Option<()> {
        self.spend(text.len() / PARSED_PER_STEP)
    }

    /// Counts the comparing of each byte of one text with each of another.
    pub fn align(&mut self, a: &str, b: &str) -> Option<()> {
        self.spend(a.len().saturating_mul(b.len()) / PARSED_PER_STEP)
    }

    fn expand(&mut self, list: &str) -> Option<()> {
        self.parse(list)?;
        self.spend(hosts::parts(list).saturating_mul(STEPS_PER_HOST))
    }

    /// Applies the operation of the expression `id`.
    pub fn unary(
        &mut self,
        ir: &Ir,
        id: Id,
        operation: &Unary,
        operand: Option<&'e Value>,
    ) -> Option<&'e Value> {
        static ZERO: Value = Value::Number(0);
        let text = match (operation, operand) {
            (Unary::Count(_), None) => return Some(&ZERO),
            (_, Some(Value::Text(text))) => text,
            _ => return operation.apply(ir, operand).map(|value| self.alloc(value)),
        };
        let is_cached = text.len() >= LONG_TEXT || *operation == Unary::Hosts;
        if is_cached && let Some(known) = cached(&self.values, id, text) {
            return known;
        }
        match operation {
            Unary::Show(_) => return operand,
            Unary::Hosts => self.expand(text)?,
            Unary::Lower | Unary::Capture(..) | Unary::Count(_) | Unary::Models(_) | Unary::Demands(_) => {
                self.parse(text)?
            }
            _ => self.scan(text)?,
        }
        let value = operation.apply(ir, operand).map(|value| self.alloc(value));
        if is_cached {
            Rc::make_mut(self.values.get_or_insert_default()).insert(id, (text, value));
        }
        value
    }

    /// Applies the operation of the expression `id`, on two values.
    pub fn binary(
        &mut self,
        id: Id,
        operation: Binary,
        a: Option<&'e Value>,
        b: Option<&'e Value>,
    ) -> Option<&'e Value> {
        let (edit, operands, result) = self.last_edit;
        if edit == id
            && operands.map(|value| value.map(ptr::from_ref)) == [a, b].map(|value| value.map(ptr::from_ref))
        {
            return result;
        }
        let [left, right] = [a, b].map(|value| value.and_then(Value::as_text).map_or("", Text::as_str));
        match operation {
            Binary::Same(_) if left == right => self.scan(left)?,
            Binary::Same(field) if field.kind() == Kind::Hosts => {
                self.expand(left).and(self.expand(right))?
            }
            Binary::Edit(Kind::Hosts, _) => self.expand(left).and(self.expand(right))?,
            Binary::Edit(Kind::Features | Kind::Resources, _) | Binary::Covers => {
                // Each member of the operand is looked for in the list.
                let members = 1 + right.bytes().filter(|byte| b",;&|".contains(byte)).count();
                self.spend(members.saturating_mul((left.len() + right.len()) / PARSED_PER_STEP))?;
            }
            _ => self.parse(left).and(self.parse(right))?,
        }
        let result = operation.apply(a, b).map(|value| self.alloc_new(value));
        if let Binary::Edit(..) = operation {
            self.last_edit = (id, [a, b], result);
        }
        result
    }

    /// The hosts of a list, which is the value of the expression `id`.
    pub fn hosts(&mut self, id: Id, list: &'e Text) -> Option<&'e [Value]> {
        if let Some(known) = cached(&self.hosts, id, list) {
            return Some(known);
        }
        self.expand(list)?;
        let names = &*self.arena.alloc_extend(hosts::expand(list).ok()?.into_iter().map(Value::from));
        Rc::make_mut(self.hosts.get_or_insert_default()).insert(id, (list, names));
        Some(names)
    }
}

/// Clones of a long text share its bytes, and so compare as equal at once.
fn cached<T: Copy>(cache: &Cache<'_, T>, id: Id, text: &Text) -> Option<T> {
    cache.as_ref()?.get(&id).filter(|(known, _)| *known == text).map(|(_, found)| *found)
}
