//! Builds expressions, sharing equal ones and folding the logic that is already decided.

use std::cell::RefCell;

use indexmap::IndexSet;

use super::{Arithmetic, Binary, Comparison, Context, Expr, Id, Source, Unary};
use crate::{Field, Release, Value};

/// The methods take `&self` so that calls can nest as the expressions do.
pub(crate) struct Builder {
    expressions: RefCell<IndexSet<Expr>>,
    /// The memoized expressions, by their slot.
    memoized: RefCell<IndexSet<Id>>,
}

impl Default for Builder {
    fn default() -> Self {
        let constants = [None, Some(false.into()), Some(true.into())].map(Expr::Constant);
        Self { expressions: RefCell::new(constants.into()), memoized: RefCell::default() }
    }
}

impl Builder {
    /// The expressions, and the number of memo slots.
    pub fn finish(self) -> (Vec<Expr>, usize) {
        (self.expressions.into_inner().into_iter().collect(), self.memoized.into_inner().len())
    }

    pub fn add(&self, expression: Expr) -> Id {
        Id(self.expressions.borrow_mut().insert_full(expression).0)
    }

    pub fn get(&self, id: Id) -> Expr {
        self.expressions.borrow()[id.0].clone()
    }

    /// The expressions made so far, from the one with this index on.
    pub fn ids_from(&self, start: usize) -> impl Iterator<Item = Id> + use<> {
        (start..self.expressions.borrow().len()).map(Id)
    }

    pub fn constant(&self, value: impl Into<Value>) -> Id {
        self.add(Expr::Constant(Some(value.into())))
    }

    /// The value of an expression that is a constant.
    pub fn literal(&self, id: Id) -> Option<Value> {
        if let Expr::Constant(value) = &self.expressions.borrow()[id.0] { value.clone() } else { None }
    }

    pub fn stored(&self, source: Source, field: Field) -> Id {
        self.add(Expr::Stored(source, field))
    }

    /// Whether something is true of the controller's release.
    pub fn release(&self, holds: fn(Release) -> bool) -> Id {
        self.context(Context::Since(Release::first_that(holds)))
    }

    pub fn context(&self, context: Context) -> Id {
        self.add(Expr::Context(context))
    }

    /// Wraps an expression so that the evaluator caches its value.
    pub fn share(&self, id: Id) -> Id {
        let slot = self.memoized.borrow_mut().insert_full(id).0;
        self.add(Expr::Memoized(slot, id))
    }

    pub fn all(&self, conditions: impl IntoIterator<Item = Id>) -> Id {
        self.connect(conditions, Id::TRUE, Id::FALSE, Expr::All)
    }

    pub fn any(&self, conditions: impl IntoIterator<Item = Id>) -> Id {
        self.connect(conditions, Id::FALSE, Id::TRUE, Expr::Any)
    }

    fn connect(
        &self,
        ids: impl IntoIterator<Item = Id>,
        neutral: Id,
        decisive: Id,
        node: fn(Box<[Id]>) -> Expr,
    ) -> Id {
        let ids: Box<[Id]> = ids.into_iter().filter(|id| *id != neutral).collect();
        match *ids {
            _ if ids.contains(&decisive) => decisive,
            [] => neutral,
            [only] => only,
            _ => self.add(node(ids)),
        }
    }

    pub fn not(&self, condition: Id) -> Id {
        match condition {
            Id::TRUE => Id::FALSE,
            Id::FALSE | Id::NONE => Id::TRUE,
            _ => self.unary(Unary::Not, condition),
        }
    }

    pub fn is_set(&self, id: Id) -> Id {
        match id {
            Id::NONE => Id::FALSE,
            _ if self.literal(id).is_some() => Id::TRUE,
            _ => self.unary(Unary::IsSet, id),
        }
    }

    pub fn is_unset(&self, id: Id) -> Id {
        self.not(self.is_set(id))
    }

    pub fn cases(&self, cases: impl IntoIterator<Item = (Id, Id)>, mut otherwise: Id) -> Id {
        let mut open = Vec::new();
        for (when, then) in cases.into_iter().filter(|(when, _)| *when != Id::FALSE) {
            if when == Id::TRUE {
                otherwise = then;
                break;
            }
            open.push((when, then));
        }
        while open.pop_if(|(_, then)| *then == otherwise).is_some() {}
        if open.is_empty() { otherwise } else { self.add(Expr::Cases(open.into(), otherwise)) }
    }

    pub fn choose(&self, when: Id, then: Id, otherwise: Id) -> Id {
        self.cases([(when, then)], otherwise)
    }

    pub fn first(&self, ids: impl IntoIterator<Item = Id>) -> Id {
        let ids: Box<[Id]> = ids.into_iter().filter(|id| *id != Id::NONE).collect();
        match *ids {
            [] => Id::NONE,
            [only] => only,
            _ => self.add(Expr::First(ids)),
        }
    }

    pub fn join(&self, texts: impl IntoIterator<Item = Id>) -> Id {
        let texts: Box<[Id]> = texts.into_iter().collect();
        let literals = texts.iter().map(|id| self.literal(*id)?.as_text().map(ToString::to_string));
        match (literals.collect::<Option<String>>(), &*texts) {
            (Some(text), _) => self.constant(text),
            (None, [only]) => *only,
            (None, _) => self.add(Expr::Join(texts)),
        }
    }

    pub fn lower(&self, text: Id) -> Id {
        match self.literal(text) {
            Some(Value::Text(text)) => self.constant(text.to_ascii_lowercase()),
            _ => self.unary(Unary::Lower, text),
        }
    }

    pub fn unary(&self, operation: Unary, id: Id) -> Id {
        self.add(Expr::Unary(operation, id))
    }

    pub fn binary(&self, operation: Binary, a: Id, b: Id) -> Id {
        self.add(Expr::Binary(operation, a, b))
    }

    pub fn compare(&self, a: Id, comparison: Comparison, b: Id) -> Id {
        self.binary(Binary::Compare(comparison), a, b)
    }

    pub fn arithmetic(&self, a: Id, operator: Arithmetic, b: Id) -> Id {
        self.binary(Binary::Arithmetic(operator), a, b)
    }

    /// The largest of `least` and those others that have a value.
    pub fn largest(&self, least: Id, others: impl IntoIterator<Item = Id>) -> Id {
        let zero = self.constant(0);
        others
            .into_iter()
            .fold(least, |most, other| self.arithmetic(most, Arithmetic::Max, self.first([other, zero])))
    }
}
