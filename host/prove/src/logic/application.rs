//! Applications: operations whose results are free until a solution depends on them.

use std::collections::HashMap;
use std::rc::Rc;

use jobweir_policy::ir::{Arithmetic, Binary, Edit};
use jobweir_policy::syntax::{hosts, paths};
use jobweir_policy::{Kind, Value};

use super::text::Node;
use super::{Bit, Domain, Logic, Term, Text};

/// For so many of the literals that an unknown text may be, its tests are worked out in advance.
pub(super) const EAGER_LITERALS: usize = 256;

/// A new application to a text is related in advance to so many of the earlier ones.
const EAGER_SIBLINGS: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Arithmetic(Arithmetic),
    Binary(Binary),
    /// Whether two unknown texts are equal.
    Equal,
    Join,
    Lower,
    Length,
    Show(Kind),
    Parse(Kind),
    /// Whether a pattern is found in the text with two literals round it.
    Matches {
        expression: Rc<str>,
        before: Rc<str>,
        after: Rc<str>,
    },
    Capture(Rc<str>, usize),
    Under(Rc<str>),
    Edit(Kind, Edit),
    Has(Kind, Rc<str>),
    HasLike(Kind, Rc<Shape>),
    /// Whether the list that is the first operand has the second.
    HasUnknown(Kind),
    /// The first member of a list that has one of these shapes.
    Find(Kind, Rc<[Shape]>),
    /// Whether a feature is demanded; with `true`, of every node and not only of a number of them.
    Demands(Rc<str>, bool),
    /// Whether a list of resources has a term of this name.
    Names(Rc<str>),
    Count(Rc<str>),
    Models(Rc<str>),
    Hosts,
    ArrayTasks,
    /// The `%` limit of an array, or 0 if it has none.
    ArrayThrottle,
    /// Some function, of which only this name is known.
    Unknown(Rc<str>),
}

/// What a member of a list is like.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Shape {
    /// Patterns, each with whether it is to match.
    pub patterns: Vec<(Rc<str>, bool)>,
    /// It is none of these.
    pub except: Vec<Rc<str>>,
    /// In a list of resources: its term has none of these names.
    pub without: Vec<Rc<str>>,
    /// In a list of resources: it is a type of this resource.
    pub model_of: Option<Rc<str>>,
    /// In a list of resources: a term with a count of 0 is a member too.
    pub counts_zero: bool,
}

impl Shape {
    pub fn matching(expression: &str) -> Self {
        Self { patterns: vec![(expression.into(), true)], ..Self::default() }
    }

    /// Whether a member of this shape plainly has the other too.
    fn implies(&self, other: &Self) -> bool {
        let within = |own: &[Rc<str>], others: &[Rc<str>]| others.iter().all(|name| own.contains(name));
        let is_any_term = other.model_of.is_none() && other.patterns.is_empty() && other.except.is_empty();
        (self.model_of == other.model_of || is_any_term)
            && (other.counts_zero || !self.counts_zero)
            && other.patterns.iter().all(|pattern| self.patterns.contains(pattern))
            && within(&self.except, &other.except)
            && within(&self.without, &other.without)
    }

    pub fn exactly(text: &str) -> Self {
        Self::matching(&format!("^{}$", super::automaton::escaped(text)))
    }
}

/// The type of a result.
#[derive(Clone, Copy)]
pub enum Sort {
    Flag,
    Bits {
        width: usize,
        is_signed: bool,
    },
    Text(Domain),
    /// Any value of this kind, or none.
    Optional(Kind),
}

impl Sort {
    /// Any amount of a resource.
    const AMOUNT: Self = Self::Bits { width: 64, is_signed: false };
    /// Counts of GPUs, hosts and characters are taken to be below 2³².
    pub const COUNT: Self = Self::Bits { width: 33, is_signed: false };

    pub(super) fn of_resource(name: &str) -> Self {
        if name == "gpu" { Self::COUNT } else { Self::AMOUNT }
    }
}

#[derive(Clone)]
pub(super) struct Application {
    pub operation: Operation,
    pub operands: Rc<[Term]>,
    pub result: Term,
    /// For how many values of its second operand arithmetic has been stated.
    pub splits: u8,
}

#[derive(Default)]
pub(super) struct Applications {
    pub all: Vec<Application>,
    made: HashMap<(Operation, Rc<[Term]>), Term>,
    /// The applications to each lone operand.
    pub to: HashMap<Term, Vec<usize>>,
}

impl Logic {
    /// The result of an operation. Texts among the operands must have passed through [`Self::atoms`].
    pub fn apply(&self, operation: Operation, operands: &[Term], sort: Sort) -> Term {
        let key = (operation, Rc::from(operands));
        if let Some(made) = self.applications.borrow().made.get(&key) {
            return *made;
        }
        let index = self.applications.borrow().all.len();
        let result = self.result(sort, Some(index));
        let application =
            Application { operation: key.0.clone(), operands: key.1.clone(), result, splits: 0 };
        let mut applications = self.applications.borrow_mut();
        applications.all.push(application.clone());
        applications.made.insert(key, result);
        let siblings = match operands {
            [only] => applications.to.entry(*only).or_default(),
            _ => return result,
        };
        let is_related = !matches!(application.operation, Operation::Matches { .. });
        let earlier =
            Vec::from_iter(siblings.iter().copied().take(if is_related { EAGER_SIBLINGS } else { 0 }));
        siblings.push(index);
        drop(applications);
        self.relate(&application, &earlier);
        result
    }

    pub(super) fn application(&self, index: usize) -> Application {
        self.applications.borrow().all[index].clone()
    }

    fn result(&self, sort: Sort, owner: Option<usize>) -> Term {
        match sort {
            Sort::Flag => self.input(owner).into(),
            Sort::Bits { width, is_signed } => {
                self.assemble(Bit::TRUE, Bit::FALSE, self.free_bits(width, is_signed, owner))
            }
            Sort::Text(domain) => self.unknown(domain, None, owner).into(),
            Sort::Optional(kind) if kind.is_number() => {
                self.assemble(self.input(owner), self.input(owner), self.free_bits(64, true, owner))
            }
            Sort::Optional(kind) => {
                let sort = if kind == Kind::Flag {
                    Sort::Flag
                } else {
                    Sort::Text(Domain { is_never_empty: true, ..Domain::default() })
                };
                self.only_if(self.input(owner), self.result(sort, owner))
            }
        }
    }

    /// States how a new application bears on the others to the same text.
    fn relate(&self, new: &Application, earlier: &[usize]) {
        if matches!(new.operation, Operation::Hosts) {
            self.assert(self.all([
                self.is_positive(new.result),
                !self.less(self.number(hosts::LIMIT as i64), new.result),
            ]));
        }
        if new.operation == Operation::ArrayTasks {
            self.assert(self.is_positive(new.result));
        }
        if let [Term::Text(text)] = *new.operands
            && let Node::Unknown(leaf) = self.node(text)
        {
            let (literals, domain) = {
                let leaf = &self.leaves.borrow()[leaf];
                let first = leaf.literals.iter().take(EAGER_LITERALS);
                (Vec::from_iter(first.map(|(literal, bit)| (literal.clone(), *bit))), leaf.domain)
            };
            literals.iter().for_each(|(literal, bit)| self.tabulate(new, literal, *bit));
            if new.operation == Operation::Length && domain.is_never_empty {
                self.assert(self.is_positive(new.result));
            }
        }
        let mut typed_total = self.number(0);
        for other in earlier.iter().map(|index| self.application(*index)) {
            self.assert(self.all([self.bearing(new, &other), self.bearing(&other, new)]));
            if let (Operation::Count(a), Operation::Count(b)) = (&new.operation, &other.operation)
                && let Some((name, _)) = b.split_once(':')
                && a.split(':').next() == Some(name)
            {
                typed_total = self.arithmetic(typed_total, Arithmetic::Add, other.result);
            }
        }
        if let (Operation::Count(resource), [Term::Text(list)]) = (&new.operation, &*new.operands) {
            match resource.split_once(':') {
                Some((name, _)) => {
                    let total =
                        self.apply(Operation::Count(name.into()), &[(*list).into()], Sort::of_resource(name));
                    self.assert(!self.less(total, self.arithmetic(typed_total, Arithmetic::Add, new.result)));
                }
                None => self.assert(!self.less(new.result, typed_total)),
            }
        }
    }

    /// States what the tests of an unknown text come to if it is a literal that it has just been compared with.
    pub(super) fn relate_literal(&self, text: Text, literal: &str, is_it: Bit) {
        let first = |all: &Vec<usize>| all[..all.len().min(EAGER_SIBLINGS)].to_vec();
        let applications = self.applications.borrow().to.get(&text.into()).map(first).unwrap_or_default();
        applications.into_iter().for_each(|index| self.tabulate(&self.application(index), literal, is_it));
    }

    fn tabulate(&self, application: &Application, literal: &str, is_it: Bit) {
        if let Term::Flag { is_set: Bit::TRUE, holds } = application.result
            && let Some(Some(Value::Flag(truth))) =
                self.evaluate(&application.operation, &[Some(literal.into())])
        {
            self.assert(self.implies(is_it, if truth { holds } else { !holds }));
        }
    }

    fn is_positive(&self, result: Term) -> Bit {
        if let Term::Number(_) = result { self.less(self.number(0), result) } else { result.holds() }
    }

    /// What one application's holding, or being above 0, says of another's.
    fn bearing(&self, a: &Application, b: &Application) -> Bit {
        let passes =
            |operation, list: &str| self.evaluate(operation, &[Some(list.into())]) == Some(Some(true.into()));
        let conclusion = match (&a.operation, &b.operation) {
            (Operation::Under(inner), Operation::Under(outer)) if paths::is_under(inner, outer) => {
                b.result.holds()
            }
            (Operation::Under(one), Operation::Under(other)) if !paths::is_under(other, one) => {
                !b.result.holds()
            }
            (
                Operation::Demands(name, _) | Operation::Has(_, name),
                Operation::Has(..) | Operation::HasLike(..),
            )
            | (Operation::Count(name), Operation::Names(_) | Operation::HasLike(..))
                if passes(&b.operation, name) =>
            {
                b.result.holds()
            }
            (Operation::Demands(name, true), Operation::Demands(same, false)) if name == same => {
                b.result.holds()
            }
            (Operation::Names(name), Operation::HasLike(..))
                if passes(&b.operation, &format!("{name}:0")) =>
            {
                b.result.holds()
            }
            (Operation::HasLike(_, shape), Operation::Count(name))
                if shape.model_of.as_ref() == Some(name) =>
            {
                self.is_positive(b.result)
            }
            (Operation::HasLike(_, narrow), Operation::HasLike(_, wide)) if narrow.implies(wide) => {
                b.result.holds()
            }
            _ => return Bit::TRUE,
        };
        self.implies(self.is_positive(a.result), conclusion)
    }
}
