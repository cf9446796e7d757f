//! Terms: what stands for a value of the policy language, or for the lack of one.

use jobweir_policy::Value;

use super::number::Number;
use super::{Bit, Derivation, Logic, MemoKey, Text};

/// A value that depends on the bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    None,
    /// `holds` is false where `is_set` is.
    Flag {
        is_set: Bit,
        holds: Bit,
    },
    Number(Number),
    Text(Text),
}

impl From<Bit> for Term {
    fn from(holds: Bit) -> Self {
        Self::Flag { is_set: Bit::TRUE, holds }
    }
}

impl From<Text> for Term {
    fn from(text: Text) -> Self {
        Self::Text(text)
    }
}

impl Term {
    /// The term as a condition, where only `true` holds.
    pub fn holds(self) -> Bit {
        if let Self::Flag { holds, .. } = self { holds } else { Bit::FALSE }
    }
}

impl Logic {
    pub fn constant(&self, value: impl Into<Value>) -> Term {
        match value.into() {
            Value::Flag(flag) => Bit::from(flag).into(),
            Value::Number(number) => self.number(number),
            Value::Text(text) => self.literal(&text).into(),
        }
    }

    pub fn optional(&self, value: Option<impl Into<Value>>) -> Term {
        value.map_or(Term::None, |value| self.constant(value))
    }

    pub fn is_set(&self, term: Term) -> Bit {
        match term {
            Term::None => Bit::FALSE,
            Term::Flag { is_set, .. } => is_set,
            Term::Number(_) => self.digits(term).is_set,
            Term::Text(text) => self.has_text(text),
        }
    }

    /// A flag that has a value only where `is_set` holds.
    pub fn flag(&self, is_set: Bit, holds: Bit) -> Term {
        Term::Flag { is_set, holds: self.all([is_set, holds]) }
    }

    /// `then` if `when` holds, and otherwise `otherwise`. The two are of one type, or have no value.
    pub fn choose(&self, when: Bit, then: Term, otherwise: Term) -> Term {
        match (when, then, otherwise) {
            (Bit::TRUE, ..) => then,
            (Bit::FALSE, ..) => otherwise,
            _ if then == otherwise => then,
            (_, Term::Text(_), _) | (_, _, Term::Text(_)) => {
                self.choose_text(when, self.text(then), self.text(otherwise)).into()
            }
            (_, Term::Number(_), _) | (_, _, Term::Number(_)) => {
                self.once(MemoKey::Choose(when), then, otherwise, || {
                    self.made(
                        self.choose_number(when, then, otherwise),
                        Derivation::Choice(when, then, otherwise),
                    )
                })
            }
            _ => Term::Flag {
                is_set: self.either(when, self.is_set(then), self.is_set(otherwise)),
                holds: self.either(when, then.holds(), otherwise.holds()),
            },
        }
    }

    /// The term where `when` holds, and no value elsewhere.
    pub fn only_if(&self, when: Bit, term: Term) -> Term {
        self.choose(when, term, Term::None)
    }

    /// The value beside the first condition that holds, or else `otherwise`.
    pub fn first_of(&self, cases: impl IntoIterator<Item = (Bit, Term)>, otherwise: Term) -> Term {
        Vec::from_iter(cases)
            .into_iter()
            .rev()
            .fold(otherwise, |otherwise, (when, then)| self.choose(when, then, otherwise))
    }

    /// `term` if it has a value, and otherwise `otherwise`.
    pub fn or_else(&self, term: Term, otherwise: Term) -> Term {
        self.choose(self.is_set(term), term, otherwise)
    }

    /// Whether both have a value, and the same.
    pub fn equal(&self, a: Term, b: Term) -> Bit {
        match (a, b) {
            _ if a == b => self.is_set(a),
            (Term::Flag { .. }, Term::Flag { .. }) => {
                self.all([self.is_set(a), self.is_set(b), self.agree(a.holds(), b.holds())])
            }
            (Term::Number(_), Term::Number(_)) => {
                self.once(MemoKey::Equal, a, b, || self.equal_numbers(a, b).into()).holds()
            }
            (Term::Text(a), Term::Text(b)) => {
                self.once(MemoKey::Equal, a.min(b), a.max(b), || self.equal_texts(a, b).into()).holds()
            }
            _ => Bit::FALSE,
        }
    }

    /// Whether they are equal, or neither has a value.
    pub fn alike(&self, a: Term, b: Term) -> Bit {
        if a == b {
            Bit::TRUE
        } else {
            self.any([self.equal(a, b), self.all([!self.is_set(a), !self.is_set(b)])])
        }
    }
}
