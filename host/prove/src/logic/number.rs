//! Whole numbers as rows of bits, in two's complement, each only as wide as it must be.

use std::ops::RangeInclusive;
use std::rc::Rc;

use jobweir_policy::UNLIMITED;
use jobweir_policy::ir::Arithmetic;

use super::bits::{at, bits_of, sign, trimmed};
use super::{Bit, Derivation, Logic, MemoKey, Operation, Sort, Term};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Number(usize);

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Digits {
    pub is_set: Bit,
    /// Where this holds, the bits mean nothing.
    pub is_unlimited: Bit,
    /// The lowest first; the last is the sign.
    pub bits: Rc<[Bit]>,
}

impl Logic {
    pub(super) fn assemble(&self, is_set: Bit, is_unlimited: Bit, bits: Vec<Bit>) -> Term {
        if is_set == Bit::FALSE {
            return Term::None;
        }
        let digits = Digits { is_set, is_unlimited, bits: trimmed(bits).into() };
        Term::Number(Number(self.numbers.borrow_mut().insert_full(digits).0))
    }

    pub(super) fn digits(&self, term: Term) -> Digits {
        match term {
            Term::Number(Number(index)) => self.numbers.borrow()[index].clone(),
            _ => Digits { is_set: Bit::FALSE, is_unlimited: Bit::FALSE, bits: [Bit::FALSE].into() },
        }
    }

    pub fn number(&self, number: i64) -> Term {
        let is_unlimited = number == UNLIMITED;
        self.assemble(Bit::TRUE, is_unlimited.into(), bits_of(if is_unlimited { 0 } else { number }))
    }

    /// Any number in a range.
    pub fn any_number(&self, range: RangeInclusive<i64>) -> Term {
        let (low, high) = (*range.start(), *range.end());
        let width = bits_of(low).len().max(bits_of(high).len());
        let number = self.assemble(Bit::TRUE, Bit::FALSE, self.free_bits(width, low < 0, None));
        let bits = self.digits(number).bits;
        self.assert(
            self.all([!self.less_bits(&bits, &bits_of(low)), !self.less_bits(&bits_of(high), &bits)]),
        );
        self.made(number, Derivation::Within(low, high))
    }

    pub(super) fn free_bits(&self, width: usize, is_signed: bool, application: Option<usize>) -> Vec<Bit> {
        (1..=width)
            .map(|place| if place < width || is_signed { self.input(application) } else { Bit::FALSE })
            .collect()
    }

    /// That these numbers are small, by ever tighter bounds.
    pub fn smallness(&self, numbers: &[Term]) -> Vec<Bit> {
        let bounds = [1 << 20, 1 << 13, 1 << 8, 1 << 4, 1].map(|bound| self.number(bound));
        bounds.iter().flat_map(|bound| numbers.iter().map(|number| !self.less(*bound, *number))).collect()
    }

    pub fn is_unlimited(&self, term: Term) -> Bit {
        let digits = self.digits(term);
        self.all([digits.is_set, digits.is_unlimited])
    }

    /// The value of a number that does not depend on the bits.
    pub fn fixed(&self, term: Term) -> Option<i64> {
        let Digits { is_set: Bit::TRUE, is_unlimited: Bit::FALSE, bits } = self.digits(term) else {
            return None;
        };
        bits.iter()
            .all(|bit| bit.gate() == 0)
            .then(|| (0..64).map(|place| i64::from(at(&bits, place) == Bit::TRUE) << place).sum())
    }

    pub(super) fn choose_number(&self, when: Bit, then: Term, otherwise: Term) -> Term {
        let is_set = self.either(when, self.is_set(then), self.is_set(otherwise));
        // What has no value may have any bits, so it borrows the other's.
        let [a, b] = [(then, otherwise), (otherwise, then)]
            .map(|(own, other)| self.digits(if own == Term::None { other } else { own }));
        let bits = (0..a.bits.len().max(b.bits.len()))
            .map(|place| self.either(when, at(&a.bits, place), at(&b.bits, place)));
        self.assemble(is_set, self.either(when, a.is_unlimited, b.is_unlimited), bits.collect())
    }

    pub(super) fn equal_numbers(&self, a: Term, b: Term) -> Bit {
        if let Some(is_equal) = self.equal_by_parts(a, b) {
            return is_equal;
        }
        let (a, b) = (self.digits(a), self.digits(b));
        let same = self.either(
            a.is_unlimited,
            b.is_unlimited,
            self.all([!b.is_unlimited, self.equal_bits(&a.bits, &b.bits)]),
        );
        self.all([a.is_set, b.is_set, same])
    }

    /// Whether both have a value, and the first is the lower.
    pub fn less(&self, a: Term, b: Term) -> Bit {
        let compare = || {
            if let Some(is_less) = self.less_by_parts(a, b) {
                return is_less.into();
            }
            let (a, b) = (self.digits(a), self.digits(b));
            self.all([
                a.is_set,
                b.is_set,
                !a.is_unlimited,
                self.any([b.is_unlimited, self.less_bits(&a.bits, &b.bits)]),
            ])
            .into()
        };
        self.once(MemoKey::Less, a, b, compare).holds()
    }

    /// The same as [`Arithmetic::apply`].
    pub fn arithmetic(&self, a: Term, operator: Arithmetic, b: Term) -> Term {
        if a == Term::None || b == Term::None {
            return Term::None;
        }
        if let (Some(a), Some(b)) = (self.fixed(a), self.fixed(b)) {
            return self.optional(operator.apply(a, b));
        }
        self.once(MemoKey::Arithmetic(operator), a, b, || self.work_out(a, operator, b))
    }

    /// One of two numbers, where `is_set` holds.
    fn pick(&self, is_set: Bit, when: Bit, then: Term, otherwise: Term) -> Term {
        let picked = self.digits(self.choose_number(when, then, otherwise));
        self.assemble(is_set, picked.is_unlimited, picked.bits.to_vec())
    }

    fn work_out(&self, a: Term, operator: Arithmetic, b: Term) -> Term {
        // By a constant it is far cheaper, and the same wherever that constant turns up.
        let is_expensive =
            !matches!(operator, Arithmetic::Add | Arithmetic::Subtract | Arithmetic::Min | Arithmetic::Max);
        if is_expensive
            && self.fixed(b).is_none()
            && let Some(options) = self.options(b)
        {
            return self.first_of(
                options.into_iter().map(|(when, constant)| (when, self.arithmetic(a, operator, constant))),
                Term::None,
            );
        }
        let (x, y) = (self.digits(a), self.digits(b));
        let both = self.all([x.is_set, y.is_set]);
        let is_finite = self.all([!x.is_unlimited, !y.is_unlimited]);
        let [x_is_zero, y_is_zero] = [a, b].map(|term| self.equal(term, self.number(0)));
        let checked = |is_defined: Bit, bits: Vec<Bit>| {
            let (fits, bits) = self.narrowed(bits);
            self.assemble(self.all([both, is_finite, is_defined, fits]), Bit::FALSE, bits)
        };
        match operator {
            Arithmetic::Min => self.made(self.pick(both, self.less(b, a), b, a), Derivation::Smaller(a, b)),
            Arithmetic::Max => self.made(self.pick(both, self.less(a, b), b, a), Derivation::Larger(a, b)),
            Arithmetic::Add => checked(Bit::TRUE, self.sum(&x.bits, &y.bits)),
            Arithmetic::Subtract => checked(Bit::TRUE, self.difference(&x.bits, &y.bits)),
            Arithmetic::Multiply => checked(Bit::TRUE, self.deferred(&x.bits, Arithmetic::Multiply, &y.bits)),
            Arithmetic::Divide | Arithmetic::Remainder => {
                checked(!y_is_zero, self.deferred(&x.bits, operator, &y.bits))
            }
            Arithmetic::Scale => {
                let (fits, bits) = self.narrowed(self.deferred(&x.bits, Arithmetic::Multiply, &y.bits));
                let product = self.assemble(both, !self.all([is_finite, fits]), bits);
                self.choose(
                    self.all([both, !is_finite, self.any([x_is_zero, y_is_zero])]),
                    self.number(0),
                    product,
                )
            }
            Arithmetic::Spread => {
                let quotient = checked(!y_is_zero, self.deferred(&x.bits, operator, &y.bits));
                let over_unlimited = self.choose(x_is_zero, self.number(0), self.number(1));
                self.first_of(
                    [
                        (self.all([both, x.is_unlimited]), a),
                        (self.all([both, y.is_unlimited]), over_unlimited),
                    ],
                    quotient,
                )
            }
        }
    }

    /// Whether a number fits 64 bits and is not the one that stands for unlimited; and those bits.
    fn narrowed(&self, mut bits: Vec<Bit>) -> (Bit, Vec<Bit>) {
        if bits.len() < 64 {
            return (Bit::TRUE, bits);
        }
        let fits = self.all(bits[63..].iter().map(|bit| self.agree(*bit, sign(&bits))));
        let fits = self.all([fits, !self.equal_bits(&bits, &bits_of(UNLIMITED))]);
        let top = sign(&bits);
        bits.truncate(63);
        bits.push(top);
        (fits, bits)
    }

    /// A product or quotient whose circuit is built only if a solution comes to depend on it.
    pub(super) fn deferred(&self, a: &[Bit], operator: Arithmetic, b: &[Bit]) -> Vec<Bit> {
        let is_product = operator == Arithmetic::Multiply;
        let (a, b) = if is_product && (a.len(), a) < (b.len(), b) { (b, a) } else { (a, b) };
        if operator != Arithmetic::Remainder && *b == *bits_of(1) {
            return a.to_vec();
        }
        if *a == [Bit::FALSE] || *b == [Bit::FALSE] {
            return vec![Bit::FALSE];
        }
        let is_signed = sign(a) != Bit::FALSE || sign(b) != Bit::FALSE;
        let width = match operator {
            Arithmetic::Multiply => a.len() + b.len() - usize::from(!is_signed),
            Arithmetic::Remainder => b.len(),
            _ => a.len() + usize::from(is_signed),
        };
        let operands = [a, b].map(|bits| self.assemble(Bit::TRUE, Bit::FALSE, bits.to_vec()));
        self.digits(self.apply(Operation::Arithmetic(operator), &operands, Sort::Bits { width, is_signed }))
            .bits
            .to_vec()
    }

    /// What is cheap to say of a deferred result, and often enough.
    pub(super) fn outline(&self, a: Term, operator: Arithmetic, b: Term, result: Term) -> Bit {
        let [zero, one] = [0, 1].map(|number| self.number(number));
        let is = |term, wanted| self.equal(term, wanted);
        let are_positive = self.all([self.less(zero, a), self.less(zero, b)]);
        let (by_one, if_positive) = match operator {
            Arithmetic::Multiply => {
                let swapped = self.all([
                    self.implies(is(a, one), is(result, b)),
                    self.implies(is(b, zero), is(result, zero)),
                ]);
                (
                    self.all([self.implies(is(b, one), is(result, a)), swapped]),
                    !self.any([self.less(result, a), self.less(result, b)]),
                )
            }
            Arithmetic::Remainder => (self.implies(is(b, one), is(result, zero)), self.less(result, b)),
            _ => {
                let is_zero = if operator == Arithmetic::Divide { self.less(a, b) } else { Bit::FALSE };
                let is_one = if operator == Arithmetic::Spread { !self.less(b, a) } else { is(a, b) };
                let bounds = [
                    !self.less(a, result),
                    self.agree(is(result, zero), is_zero),
                    self.implies(is_one, is(result, one)),
                ];
                (self.implies(is(b, one), is(result, a)), self.all(bounds))
            }
        };
        self.all([
            by_one,
            self.implies(is(a, zero), is(result, zero)),
            self.implies(are_positive, if_positive),
        ])
    }

    /// All that there is to say of a deferred result. A remainder takes the divisor's sign, which is as good
    /// as the evaluator's: it is only ever compared with 0.
    pub(super) fn definition(&self, a: Term, operator: Arithmetic, b: Term, result: Term) -> Bit {
        let [a, b, result] = [a, b, result].map(|term| self.digits(term).bits.to_vec());
        if operator == Arithmetic::Multiply {
            return self.equal_bits(&self.product(&a, &b), &result);
        }
        let is_signed = sign(&a) != Bit::FALSE || sign(&b) != Bit::FALSE;
        let (quotient, remainder) = match operator {
            Arithmetic::Remainder => {
                (self.free_bits(a.len() + usize::from(is_signed), is_signed, None), result)
            }
            _ => (result, self.free_bits(b.len(), is_signed, None)),
        };
        let product = self.product(&quotient, &b);
        let adds_up = match operator {
            Arithmetic::Spread => self.equal_bits(&product, &self.sum(&a, &remainder)),
            _ => self.equal_bits(&a, &self.sum(&product, &remainder)),
        };
        let zero = [Bit::FALSE];
        let if_negative = self.all([self.less_bits(&b, &remainder), !self.less_bits(&zero, &remainder)]);
        let is_small =
            self.either(sign(&b), if_negative, self.all([self.less_bits(&remainder, &b), !sign(&remainder)]));
        self.any([self.equal_bits(&b, &zero), self.all([adds_up, is_small])])
    }
}
