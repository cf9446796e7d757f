//! Bits, and the gates between them.

use std::ops::Not;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Logic;

/// How many bits are looked at for a contradiction when a gate is made.
const LOOK_AHEAD: usize = 24;

/// A gate's output, or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Bit(u32);

impl Bit {
    pub const TRUE: Self = Self(0);
    pub const FALSE: Self = Self(1);

    pub(super) fn gate(self) -> usize {
        (self.0 / 2) as usize
    }

    pub(super) fn is_negated(self) -> bool {
        self.0 % 2 == 1
    }
}

impl Not for Bit {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

impl From<bool> for Bit {
    fn from(value: bool) -> Self {
        if value { Self::TRUE } else { Self::FALSE }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Gate {
    /// A free bit, which may be part of the result of an application.
    Input(Option<usize>),
    All(Rc<[Bit]>),
    Choose([Bit; 3]),
}

pub(super) struct Circuit {
    /// Each refers only to those before it.
    pub gates: Vec<Gate>,
    /// What holds in every solution.
    pub facts: Vec<Bit>,
    made: FxHashMap<Gate, Bit>,
}

impl Default for Circuit {
    fn default() -> Self {
        Self { gates: vec![Gate::All([].into())], facts: Vec::new(), made: FxHashMap::default() }
    }
}

impl Circuit {
    fn push(&mut self, gate: Gate) -> Bit {
        self.gates.push(gate);
        Bit((self.gates.len() as u32 - 1) * 2)
    }

    /// Whether some of these bits, or of those that they plainly need, deny each other.
    fn contradict(&self, bits: &[Bit]) -> bool {
        let mut needed = bits.to_vec();
        let mut next = 0;
        while let Some(bit) = needed.get(next).filter(|_| needed.len() < LOOK_AHEAD) {
            if let (Gate::All(inner), false) = (&self.gates[bit.gate()], bit.is_negated()) {
                needed.extend(inner.iter().take(LOOK_AHEAD));
            }
            next += 1;
        }
        needed.sort_unstable();
        needed.windows(2).any(|pair| pair[0] == !pair[1])
    }

    fn share(&mut self, gate: Gate) -> Bit {
        if let Some(made) = self.made.get(&gate) {
            return *made;
        }
        let bit = self.push(gate.clone());
        self.made.insert(gate, bit);
        bit
    }
}

impl Logic {
    /// A bit that nothing constrains.
    pub fn free(&self) -> Bit {
        self.input(None)
    }

    pub(super) fn input(&self, application: Option<usize>) -> Bit {
        self.circuit.borrow_mut().push(Gate::Input(application))
    }

    /// Rules out every solution in which this does not hold.
    pub fn assert(&self, fact: Bit) {
        if fact != Bit::TRUE {
            self.circuit.borrow_mut().facts.push(fact);
        }
    }

    pub fn all(&self, bits: impl IntoIterator<Item = Bit>) -> Bit {
        let mut kept = Vec::new();
        for bit in bits {
            match bit {
                Bit::FALSE => return Bit::FALSE,
                Bit::TRUE => {}
                _ => kept.push(bit),
            }
        }
        kept.sort_unstable();
        kept.dedup();
        match kept[..] {
            [] => Bit::TRUE,
            [only] => only,
            _ if self.circuit.borrow().contradict(&kept) => Bit::FALSE,
            _ => self.circuit.borrow_mut().share(Gate::All(kept.into())),
        }
    }

    pub fn any(&self, bits: impl IntoIterator<Item = Bit>) -> Bit {
        !self.all(bits.into_iter().map(Not::not))
    }

    /// For each count from 1 to `most`, whether more than so many bits hold.
    pub fn more_than(&self, bits: impl IntoIterator<Item = Bit>, most: usize) -> Vec<Bit> {
        let mut more_than = vec![Bit::FALSE; most + 1];
        for bit in bits {
            for count in (0..=most).rev() {
                let reaches = count.checked_sub(1).map_or(bit, |below| self.all([bit, more_than[below]]));
                more_than[count] = self.any([more_than[count], reaches]);
            }
        }
        more_than.split_off(1)
    }

    pub fn implies(&self, premise: Bit, conclusion: Bit) -> Bit {
        self.any([!premise, conclusion])
    }

    pub fn agree(&self, a: Bit, b: Bit) -> Bit {
        self.either(a.min(b), a.max(b), !a.max(b))
    }

    /// `then` if `when` holds, and otherwise `otherwise`.
    pub fn either(&self, when: Bit, then: Bit, otherwise: Bit) -> Bit {
        match (when, then, otherwise) {
            (Bit::TRUE, ..) => then,
            _ if then == otherwise => then,
            _ if when.is_negated() => self.either(!when, otherwise, then),
            _ if then == Bit::TRUE || then == when => self.any([when, otherwise]),
            _ if then == Bit::FALSE || then == !when => self.all([!when, otherwise]),
            _ if otherwise == Bit::FALSE || otherwise == when => self.all([when, then]),
            _ if otherwise == Bit::TRUE || otherwise == !when => self.any([!when, then]),
            _ if then.is_negated() => !self.either(when, !then, !otherwise),
            _ => self.circuit.borrow_mut().share(Gate::Choose([when, then, otherwise])),
        }
    }
}
