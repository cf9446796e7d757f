//! How a number was made, so that a question about it can be put to its parts.
//!
//! Policies mostly compare with constants. "The largest of these is at least 1400" is then a few comparisons, and
//! the bits of the largest are never needed.

use indexmap::IndexMap;

use super::{Bit, Logic, Term};

/// The most values that an operand is split into.
const MAX_OPTIONS: usize = 8;

#[derive(Clone, Copy)]
pub(super) enum Derivation {
    Choice(Bit, Term, Term),
    Larger(Term, Term),
    Smaller(Term, Term),
    /// An unknown between these bounds.
    Within(i64, i64),
}

impl Logic {
    /// Notes how a number was made, unless it is no newer than its parts.
    pub(super) fn made(&self, number: Term, derivation: Derivation) -> Term {
        let (a, b) = match derivation {
            Derivation::Choice(_, a, b) | Derivation::Larger(a, b) | Derivation::Smaller(a, b) => (a, b),
            Derivation::Within(..) => (Term::None, Term::None),
        };
        let age = |term| if let Term::Number(number) = term { Some(number) } else { None };
        if age(number) > age(a).max(age(b)) {
            self.makeups.borrow_mut().entry(number).or_insert(derivation);
        }
        number
    }

    /// Marks a term as a choice among very many. Questions are then put to it as a whole where that can be done.
    pub fn keep_whole(&self, term: Term) {
        match (term, self.derivation(term)) {
            (Term::Text(text), _) => _ = self.kept_whole.borrow_mut().insert(text),
            (_, Some(Derivation::Choice(..))) => _ = self.makeups.borrow_mut().remove(&term),
            _ => {}
        }
    }

    fn derivation(&self, number: Term) -> Option<Derivation> {
        self.makeups.borrow().get(&number).copied()
    }

    /// Whether `a` is less than `b`, from the parts of one, if the other is a constant.
    pub(super) fn less_by_parts(&self, a: Term, b: Term) -> Option<Bit> {
        let (whole, is_left) =
            if self.fixed(b).is_some() { (a, true) } else { self.fixed(a).map(|_| (b, false))? };
        let less = |part| if is_left { self.less(part, b) } else { self.less(a, part) };
        Some(match (self.derivation(whole)?, is_left) {
            (Derivation::Within(low, high), _) => {
                let constant = self.fixed(if is_left { b } else { a })?;
                let [at_low, at_high] =
                    [low, high].map(|end| if is_left { end < constant } else { constant < end });
                (at_low == at_high).then_some(at_low.into())?
            }
            (Derivation::Choice(when, then, otherwise), _) => self.either(when, less(then), less(otherwise)),
            (Derivation::Larger(x, y), true) | (Derivation::Smaller(x, y), false) => {
                self.all([less(x), less(y)])
            }
            (Derivation::Larger(x, y) | Derivation::Smaller(x, y), _) => {
                self.all([self.is_set(whole), self.any([less(x), less(y)])])
            }
        })
    }

    /// Likewise for equality.
    pub(super) fn equal_by_parts(&self, a: Term, b: Term) -> Option<Bit> {
        let (whole, constant) =
            if self.fixed(b).is_some() { (a, b) } else { self.fixed(a).map(|_| (b, a))? };
        Some(match self.derivation(whole)? {
            Derivation::Choice(when, then, otherwise) => {
                self.either(when, self.equal(then, constant), self.equal(otherwise, constant))
            }
            Derivation::Within(low, high) => {
                (!(low..=high).contains(&self.fixed(constant)?)).then_some(Bit::FALSE)?
            }
            _ => self.all([self.is_set(whole), !self.less(whole, constant), !self.less(constant, whole)]),
        })
    }

    /// For a number that is a choice among a few constants: each, with when it is that.
    pub(super) fn options(&self, number: Term) -> Option<Vec<(Bit, Term)>> {
        let (mut pending, mut met) = (vec![number], IndexMap::new());
        while let Some(part) = pending.pop() {
            let is_constant = self.fixed(part).is_some();
            if part != Term::None && met.insert(part, is_constant).is_none() && !is_constant {
                let Derivation::Choice(_, then, otherwise) = self.derivation(part)? else { return None };
                pending.extend([then, otherwise]);
            }
        }
        let constants: Vec<_> =
            met.into_iter().filter_map(|(part, is_constant)| is_constant.then_some(part)).collect();
        (constants.len() <= MAX_OPTIONS)
            .then(|| constants.into_iter().map(|constant| (self.equal(number, constant), constant)).collect())
    }
}
