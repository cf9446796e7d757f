//! What the solver found: the values of terms, and the applications that the goal really depends on.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use jobweir_policy::{UNLIMITED, Value};

use super::circuit::Gate;
use super::text::Node;
use super::{Bit, Logic, Term, Text};

pub(super) struct Solution<'l> {
    pub logic: &'l Logic,
    /// By gate. One that the solver never saw is worked out when it is asked for.
    gates: RefCell<Vec<Option<bool>>>,
    /// The literal that each unknown text is, once that has been looked up.
    literals: RefCell<HashMap<usize, Option<Rc<str>>>>,
}

/// What a term is in a solution.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Seen {
    Known(Option<Value>),
    /// An unknown text that is none of the literals that it has been compared with.
    Anonymous(usize),
}

/// A solution with a text for every unknown of the user's.
pub struct Values<'v> {
    pub(super) solution: &'v Solution<'v>,
    /// Whether no lemma is known that rules it out.
    pub is_settled: bool,
    pub(super) names: &'v HashMap<usize, Rc<str>>,
}

impl Values<'_> {
    pub fn holds(&self, bit: Bit) -> bool {
        self.solution.holds(bit)
    }

    /// The value of an input.
    pub fn value(&self, term: Term) -> Option<Value> {
        let (solution, logic) = (self.solution, self.solution.logic);
        if let Term::Text(text) = term
            && let Node::Several(_, names) = logic.node(solution.case(text))
        {
            let names = names.iter().filter_map(|name| self.value((*name).into())?.as_text().cloned());
            return Some(Vec::from_iter(indexmap::IndexSet::<_>::from_iter(names)).join(",").into());
        }
        match solution.seen(term) {
            Seen::Known(value) => value,
            Seen::Anonymous(leaf) => {
                // An anonymous text is none of the names that it was compared with.
                let filler = || {
                    let leaf = &logic.leaves.borrow()[leaf];
                    let (_, filler) = leaf.input.as_ref()?;
                    let numbered = (2..).map(|number: u32| format!("{filler}{number}").into());
                    [filler.clone()]
                        .into_iter()
                        .chain(numbered)
                        .find(|name| !leaf.literals.contains_key(name))
                };
                self.names.get(&leaf).cloned().or_else(filler).map(|name| Value::from(&*name))
            }
        }
    }
}

impl<'l> Solution<'l> {
    pub fn new(logic: &'l Logic, gates: Vec<Option<bool>>) -> Self {
        Self { logic, gates: RefCell::new(gates), literals: RefCell::default() }
    }

    fn gate(&self, bit: Bit) -> Gate {
        self.logic.circuit.borrow().gates[bit.gate()].clone()
    }

    pub fn holds(&self, bit: Bit) -> bool {
        let known = self.gates.borrow().get(bit.gate()).copied().flatten();
        let value = known.unwrap_or_else(|| {
            let value = match self.gate(bit) {
                Gate::Input(_) => false,
                Gate::All(bits) => bits.iter().all(|bit| self.holds(*bit)),
                Gate::Choose([when, then, otherwise]) => {
                    self.holds(if self.holds(when) { then } else { otherwise })
                }
            };
            let mut gates = self.gates.borrow_mut();
            let size = gates.len().max(bit.gate() + 1);
            gates.resize(size, None);
            gates[bit.gate()] = Some(value);
            value
        });
        value != bit.is_negated()
    }

    /// The bit or its negation, whichever holds.
    pub fn as_found(&self, bit: Bit) -> Bit {
        if self.holds(bit) { bit } else { !bit }
    }

    /// The branch of a text that this solution takes.
    pub fn case(&self, mut text: Text) -> Text {
        while let Node::Choose(when, then, otherwise) = self.logic.node(text) {
            text = if self.holds(when) { then } else { otherwise };
        }
        text
    }

    /// A number's bits, which for a product may be more than 64.
    pub fn integer(&self, term: Term) -> i128 {
        let bits = self.logic.digits(term).bits;
        let bit = |place: usize| self.holds(bits[place.min(bits.len() - 1)]);
        (0..128).map(|place| i128::from(bit(place)) << place).fold(0, |all, one| all | one)
    }

    /// The value of an input, or of an application's operand or result.
    pub fn seen(&self, term: Term) -> Seen {
        let logic = self.logic;
        Seen::Known(match term {
            Term::Text(text) => match logic.node(self.case(text)) {
                Node::Literal(literal) => Some((*literal).into()),
                Node::Unknown(leaf) => {
                    let find = || {
                        let literals = &logic.leaves.borrow()[leaf].literals;
                        literals.iter().find(|(_, bit)| self.holds(**bit)).map(|(literal, _)| literal.clone())
                    };
                    match self.literals.borrow_mut().entry(leaf).or_insert_with(find) {
                        Some(literal) => Some((**literal).into()),
                        None => return Seen::Anonymous(leaf),
                    }
                }
                _ => None,
            },
            _ if !self.holds(logic.is_set(term)) => None,
            Term::Number(_) if self.holds(logic.digits(term).is_unlimited) => Some(UNLIMITED.into()),
            Term::Number(_) => Some((self.integer(term) as i64).into()),
            _ => Some(self.holds(term.holds()).into()),
        })
    }

    /// The applications whose results the goal depends on in this solution.
    pub fn support(&self, goal: Bit) -> BTreeSet<usize> {
        let mut support = Support {
            solution: self,
            gates: HashSet::new(),
            costs: vec![None; self.logic.circuit.borrow().gates.len()],
            applications: BTreeSet::new(),
        };
        support.bit(goal);
        support.applications
    }
}

struct Support<'g> {
    solution: &'g Solution<'g>,
    gates: HashSet<usize>,
    costs: Vec<Option<u32>>,
    applications: BTreeSet<usize>,
}

impl Support<'_> {
    /// Roughly how many applications it takes to explain a bit.
    fn cost(&mut self, bit: Bit) -> u32 {
        if let Some(cost) = self.costs.get(bit.gate()).copied().flatten() {
            return cost;
        }
        let solution = self.solution;
        let cost = match solution.gate(bit) {
            Gate::Input(owner) => u32::from(owner.is_some()),
            Gate::All(bits) => {
                let reasons = bits.iter().filter(|bit| !solution.holds(**bit));
                let cheapest = reasons.map(|bit| self.cost(*bit)).min();
                cheapest.unwrap_or_else(|| {
                    bits.iter().fold(0, |sum: u32, bit| sum.saturating_add(self.cost(*bit)))
                })
            }
            Gate::Choose([when, then, otherwise]) => {
                self.cost(when).saturating_add(self.cost(if solution.holds(when) { then } else { otherwise }))
            }
        };
        self.costs[bit.gate()] = Some(cost);
        cost
    }

    fn bit(&mut self, bit: Bit) {
        let solution = self.solution;
        if !self.gates.insert(bit.gate()) {
            return;
        }
        match solution.gate(bit) {
            Gate::Input(owner) => owner.into_iter().for_each(|owner| self.application(owner)),
            Gate::All(bits) => {
                // One false operand is reason enough.
                let reasons = bits.iter().filter(|bit| !solution.holds(**bit));
                match reasons
                    .min_by_key(|bit| if self.gates.contains(&bit.gate()) { 0 } else { self.cost(**bit) })
                {
                    Some(reason) => self.bit(*reason),
                    None => bits.iter().for_each(|bit| self.bit(*bit)),
                }
            }
            Gate::Choose([when, then, otherwise]) => {
                self.bit(when);
                self.bit(if solution.holds(when) { then } else { otherwise });
            }
        }
    }

    fn application(&mut self, index: usize) {
        if self.applications.insert(index) {
            self.solution.logic.application(index).operands.iter().for_each(|operand| self.term(*operand));
        }
    }

    fn term(&mut self, term: Term) {
        let logic = self.solution.logic;
        match term {
            Term::None => {}
            Term::Flag { is_set, holds } => [is_set, holds].into_iter().for_each(|bit| self.bit(bit)),
            Term::Number(_) => {
                let digits = logic.digits(term);
                self.bit(digits.is_set);
                if self.solution.holds(digits.is_set) {
                    digits.bits.iter().chain([&digits.is_unlimited]).for_each(|bit| self.bit(*bit));
                }
            }
            Term::Text(text) => match logic.node(text) {
                Node::Choose(when, then, otherwise) => {
                    self.bit(when);
                    self.term(if self.solution.holds(when) { then } else { otherwise }.into());
                }
                Node::Unknown(leaf) => {
                    let owner = logic.leaves.borrow()[leaf].application;
                    owner.into_iter().for_each(|owner| self.application(owner));
                }
                _ => {}
            },
        }
    }
}
