//! Bounds the work that one call can cause, since the controller holds its locks meanwhile.
//!
//! A user chooses the length of a job's texts and lists, and a policy may look at each many times. Work is
//! counted in steps and not timed, so that the controller and `explain` give up on the same jobs.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::form::{Binary, Form, Id, Unary};
use crate::syntax::hosts;
use crate::{Kind, Text, Value};

/// A step is about the work of one expression. An ordinary job takes a few hundred.
const MOST_STEPS: usize = 10_000_000;

/// The bytes that one step copies, compares or searches.
const SCANNED_PER_STEP: usize = 16;
/// The bytes that one step takes apart, as a list, a path or a pattern's captures.
const PARSED_PER_STEP: usize = 2;
/// The steps to spell one part of a host's name.
const STEPS_PER_HOST: usize = 12;

/// From this length on, what was found in a text is worth keeping.
const LONG_TEXT: usize = 256;

/// For each expression, the text that it last looked at and what it found.
type Findings<T> = Rc<BTreeMap<Id, (Text, T)>>;

/// The work done so far, and the results that save doing it again.
#[derive(Clone, Default)]
pub(super) struct Effort {
    steps: usize,
    values: Findings<Option<Value>>,
    hosts: Findings<Rc<[Text]>>,
}

impl Effort {
    /// Whether the call has taken too much. From then on nothing has a value, and the job is refused.
    pub fn is_spent(&self) -> bool {
        self.steps > MOST_STEPS
    }

    /// Counts work that is about to be done. Returns nothing if it must not be.
    pub fn spend(&mut self, steps: usize) -> Option<()> {
        self.steps = self.steps.saturating_add(steps);
        (!self.is_spent()).then_some(())
    }

    /// Counts the copying or searching of a text.
    pub fn scan(&mut self, text: &str) -> Option<()> {
        self.spend(text.len() / SCANNED_PER_STEP)
    }

    /// Counts the taking apart of a text.
    pub fn parse(&mut self, text: &str) -> Option<()> {
        self.spend(text.len() / PARSED_PER_STEP)
    }

    fn expand(&mut self, list: &str) -> Option<()> {
        self.parse(list)?;
        self.spend(hosts::parts(list).saturating_mul(STEPS_PER_HOST))
    }

    /// Applies the operation of the expression `id`.
    pub fn unary(&mut self, form: &Form, id: Id, operation: &Unary, operand: Option<Value>) -> Option<Value> {
        let Some(Value::Text(text)) = &operand else { return operation.apply(form, operand) };
        let is_kept = text.len() >= LONG_TEXT || *operation == Unary::Hosts;
        if is_kept && let Some(known) = recall(&self.values, id, text) {
            return known;
        }
        match operation {
            Unary::Not | Unary::IsSet | Unary::Show(_) => return operation.apply(form, operand),
            Unary::Hosts => self.expand(text)?,
            Unary::Capture(..) | Unary::Count(_) | Unary::Models(_) | Unary::Demands(_) => {
                self.parse(text)?
            }
            _ => self.scan(text)?,
        }
        if !is_kept {
            return operation.apply(form, operand);
        }
        let value = operation.apply(form, operand.clone());
        Rc::make_mut(&mut self.values).insert(id, (text.clone(), value.clone()));
        value
    }

    /// Applies an operation on two values.
    pub fn binary(&mut self, operation: Binary, a: Option<&Value>, b: Option<&Value>) -> Option<Value> {
        let [left, right] = [a, b].map(|value| value.and_then(Value::as_text).map_or("", Text::as_str));
        match operation {
            Binary::Arithmetic(_) => {}
            Binary::Compare(_) => self.scan(if left.len() < right.len() { left } else { right })?,
            Binary::Same(_) if left == right => self.scan(left)?,
            Binary::Same(field) if field.kind() == Kind::Hosts => {
                self.expand(left).and(self.expand(right))?
            }
            Binary::Edit(Kind::Hosts, _) => self.expand(left).and(self.expand(right))?,
            Binary::Edit(Kind::Features | Kind::Resources, _) => {
                // Each member of the operand is looked for in the list.
                let members = right.split([',', ';', '&', '|']).count();
                self.spend(members.saturating_mul((left.len() + right.len()) / PARSED_PER_STEP))?;
            }
            _ => self.parse(left).and(self.parse(right))?,
        }
        operation.apply(a, b)
    }

    /// The hosts of a list, which is the value of the expression `id`.
    pub fn hosts(&mut self, id: Id, list: &Text) -> Option<Rc<[Text]>> {
        if let Some(known) = recall(&self.hosts, id, list) {
            return Some(known);
        }
        self.expand(list)?;
        let names: Rc<[Text]> = hosts::expand(list).ok()?.into_iter().map(Text::from).collect();
        Rc::make_mut(&mut self.hosts).insert(id, (list.clone(), Rc::clone(&names)));
        Some(names)
    }
}

/// Clones of a long text share its bytes, and so compare as equal at once.
fn recall<T: Clone>(findings: &Findings<T>, id: Id, text: &Text) -> Option<T> {
    findings.get(&id).filter(|(known, _)| known == text).map(|(_, found)| found.clone())
}
