//! What each expression comes to while a job lacks certain fields. A job sets few, so most formulas are needless.

use super::{Binary, Expr, Form, Id, Source, Unary};
use crate::job::set::FieldSet;
use crate::{Kind, Value};

/// No operation on a longer text is carried out at load, where nothing counts the work.
const LONGEST_TEXT: usize = 256;

/// What is left of an expression while some fields are unset.
#[derive(Clone)]
pub(super) struct Fold {
    pub fields: FieldSet,
    pub rest: Rest,
}

#[derive(Clone, PartialEq)]
pub(super) enum Rest {
    Value(Option<Value>),
    /// The value of another expression.
    Like(Id),
}

/// The fold of each expression that has one, for the fields of one source.
pub(super) fn folds(form: &Form, source: Source, is_pure: &[bool]) -> Vec<Option<Fold>> {
    let mut folds = Vec::with_capacity(form.expressions.len());
    for (expression, is_pure) in form.expressions.iter().zip(is_pure) {
        let mut folder = Folder { form, source, folds: &folds, fields: FieldSet::default() };
        let rest = is_pure.then(|| folder.rest(expression)).flatten();
        let fields = folder.fields;
        folds.push(rest.map(|rest| Fold { fields, rest }));
    }
    folds
}

struct Folder<'f> {
    form: &'f Form,
    source: Source,
    folds: &'f [Option<Fold>],
    /// The fields that have been taken to be unset.
    fields: FieldSet,
}

impl<'f> Folder<'f> {
    fn rest(&mut self, expression: &Expr) -> Option<Rest> {
        let value = match expression {
            Expr::Constant(value) => value.clone(),
            Expr::Stored(source, field) if *source == self.source => {
                self.fields = FieldSet::of(*field);
                None
            }
            Expr::Carries(field) if self.source == Source::Request => {
                self.fields = FieldSet::of(*field);
                Some(false.into())
            }
            Expr::All(tests) => Some(self.connect(tests, false)?.into()),
            Expr::Any(tests) => Some(self.connect(tests, true)?.into()),
            Expr::Cases(cases, otherwise) => {
                for (when, then) in cases {
                    if holds(self.take(*when)?) {
                        return Some(self.follow(*then));
                    }
                }
                return Some(self.follow(*otherwise));
            }
            Expr::First(options) => {
                let (last, others) = options.split_last()?;
                for option in others {
                    if let Some(value) = self.take(*option)? {
                        return Some(Rest::Value(Some(value.clone())));
                    }
                }
                return Some(self.follow(*last));
            }
            Expr::Unary(operation, operand) => {
                operation.apply(self.form, self.operand(*operand, *operation == Unary::Hosts)?)
            }
            Expr::Binary(operation, a, b) => self.binary(*operation, *a, *b)?,
            Expr::Find(_, list, _) if self.take(*list)?.is_none() => None,
            Expr::Shared(_, inner) | Expr::Assumed(_, inner) => self.take(*inner)?.cloned(),
            _ => return None,
        };
        Some(Rest::Value(value))
    }

    fn connect(&mut self, tests: &[Id], decisive: bool) -> Option<bool> {
        match tests.iter().find(|test| self.peek(**test).is_some_and(|value| holds(value) == decisive)) {
            Some(test) => self.take(*test).map(|_| decisive),
            None => tests.iter().all(|test| self.take(*test).is_some()).then_some(!decisive),
        }
    }

    fn binary(&mut self, operation: Binary, a: Id, b: Id) -> Option<Option<Value>> {
        let are_hosts = match operation {
            Binary::Compare(_) | Binary::Arithmetic(_) => {
                if let Some(missing) = [a, b].into_iter().find(|id| self.peek(*id) == Some(None)) {
                    return self.take(missing).map(|_| None);
                }
                false
            }
            Binary::Edit(kind, _) => kind == Kind::Hosts,
            Binary::Same(field) => field.kind() == Kind::Hosts,
            Binary::Under | Binary::FromDirectory | Binary::Zeroes | Binary::Covers => false,
        };
        Some(operation.apply(self.operand(a, are_hosts)?, self.operand(b, are_hosts)?))
    }

    /// A constant that is quick to work on. A short list may name a million hosts.
    fn operand(&mut self, id: Id, is_hosts: bool) -> Option<Option<&'f Value>> {
        let is_dear = |text: &crate::Text| is_hosts || text.len() > LONGEST_TEXT;
        self.take(id).filter(|value| !value.and_then(Value::as_text).is_some_and(is_dear))
    }

    /// The constant that an expression folds to.
    fn peek(&self, id: Id) -> Option<Option<&'f Value>> {
        match &self.folds[id.index()].as_ref()?.rest {
            Rest::Value(value) => Some(value.as_ref()),
            Rest::Like(_) => None,
        }
    }

    /// Like [`Self::peek`], and relies on it.
    fn take(&mut self, id: Id) -> Option<Option<&'f Value>> {
        self.fields = self.fields.union(self.folds[id.index()].as_ref()?.fields);
        self.peek(id)
    }

    fn follow(&mut self, id: Id) -> Rest {
        let Some(fold) = &self.folds[id.index()] else { return Rest::Like(id) };
        self.fields = self.fields.union(fold.fields);
        fold.rest.clone()
    }
}

fn holds(value: Option<&Value>) -> bool {
    value == Some(&Value::Flag(true))
}
