//! Circuits that compare, add and multiply rows of bits. The lowest bit is first, and the last is the sign.

use super::{Bit, Logic};

pub(super) fn at(bits: &[Bit], index: usize) -> Bit {
    bits.get(index).or(bits.last()).copied().unwrap_or(Bit::FALSE)
}

pub(super) fn sign(bits: &[Bit]) -> Bit {
    at(bits, usize::MAX)
}

pub(super) fn trimmed(mut bits: Vec<Bit>) -> Vec<Bit> {
    while matches!(bits[..], [.., below, top] if below == top) {
        bits.pop();
    }
    bits
}

pub(super) fn bits_of(number: i64) -> Vec<Bit> {
    trimmed((0..64).map(|place| Bit::from(number >> place & 1 == 1)).collect())
}

impl Logic {
    pub(super) fn equal_bits(&self, a: &[Bit], b: &[Bit]) -> Bit {
        self.all((0..a.len().max(b.len())).map(|place| self.agree(at(a, place), at(b, place))))
    }

    pub(super) fn less_bits(&self, a: &[Bit], b: &[Bit]) -> Bit {
        let step = |lower, (a, b)| self.either(a, self.all([b, lower]), self.any([b, lower]));
        let (top, shared) = (a.len().max(b.len()) - 1, a.len().min(b.len()) - 1);
        let pairs = |places: std::ops::Range<usize>| places.map(|place| (at(a, place), at(b, place)));
        let low = pairs(0..shared).fold(Bit::FALSE, step);
        // The high bits come out the same for all short constants, so they get gates that those can share.
        let high = |lower| step(pairs(shared..top).fold(lower, step), (sign(b), sign(a)));
        if shared == top { high(low) } else { self.any([high(Bit::FALSE), self.all([high(Bit::TRUE), low])]) }
    }

    fn add(&self, a: &[Bit], b: &[Bit], mut carry: Bit) -> Vec<Bit> {
        let place = |place| {
            let (a, b) = (at(a, place), at(b, place));
            let agree = self.agree(a, b);
            let sum = self.agree(agree, carry);
            carry = self.either(agree, a, carry);
            sum
        };
        trimmed((0..=a.len().max(b.len())).map(place).collect())
    }

    pub(super) fn sum(&self, a: &[Bit], b: &[Bit]) -> Vec<Bit> {
        if a < b { self.add(a, b, Bit::FALSE) } else { self.add(b, a, Bit::FALSE) }
    }

    pub(super) fn difference(&self, a: &[Bit], b: &[Bit]) -> Vec<Bit> {
        self.add(a, &b.iter().map(|bit| !*bit).collect::<Vec<_>>(), Bit::TRUE)
    }

    pub(super) fn product(&self, a: &[Bit], b: &[Bit]) -> Vec<Bit> {
        let rows = b.iter().enumerate().filter(|(_, bit)| **bit != Bit::FALSE);
        rows.fold(vec![Bit::FALSE], |total, (place, bit)| {
            let row: Vec<_> = std::iter::repeat_n(Bit::FALSE, place)
                .chain(a.iter().map(|digit| self.all([*digit, *bit])))
                .collect();
            if place + 1 == b.len() { self.difference(&total, &row) } else { self.sum(&total, &row) }
        })
    }
}
