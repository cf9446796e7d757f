//! Formulas over flags, numbers, text and lists, and the search for values that satisfy them.
//!
//! Everything becomes one circuit of bits for a SAT solver. Sums and comparisons are exact from the start. What
//! is expensive or unbounded (a product, a pattern, a look into a list, an extension) starts as an *application* with
//! a free result. That can only add solutions, so "none" is a proof. When a solution depends on a wrong result, a
//! true lemma about that application is added and the solver goes on.

mod application;
mod automaton;
mod bits;
mod cases;
mod choices;
mod circuit;
mod derivation;
mod evaluation;
mod lemma;
mod lengths;
mod list_synthesis;
mod lists;
mod number;
mod resources;
mod search;
mod solution;
mod solver;
mod synthesis;
mod term;
mod text;
mod text_operations;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use self::application::Applications;
pub use self::application::{Operation, Shape, Sort};
use self::automaton::Automaton;
pub use self::automaton::beginnings;
use self::cases::{Cases, Members};
pub use self::circuit::Bit;
use self::circuit::Circuit;
use self::derivation::Derivation;
pub use self::lists::Sought;
use self::number::Digits;
pub use self::search::{Found, OUT_OF_TIME, Search};
pub use self::solution::Values;
pub use self::term::Term;
pub use self::text::{Domain, Text};
use self::text::{Leaf, Node};

/// Past this nothing more is worked out, which bounds the memory and the time spent outside the solver.
const MAX_GATES: usize = 4_000_000;

/// The store of all formulas of one question. Equal formulas are one, so two runs of a policy on the same job
/// are equal without any solving. The methods take `&self` so that calls can nest.
#[derive(Default)]
pub struct Logic {
    /// How many gates are allowed beyond [`MAX_GATES`].
    more_gates: usize,
    circuit: RefCell<Circuit>,
    numbers: RefCell<IndexSet<Digits, FxBuildHasher>>,
    makeups: RefCell<FxHashMap<Term, Derivation>>,
    texts: RefCell<IndexSet<Node, FxBuildHasher>>,
    leaves: RefCell<Vec<Leaf>>,
    applications: RefCell<Applications>,
    automata: RefCell<IndexMap<String, Option<Rc<Automaton>>>>,
    cases: RefCell<FxHashMap<Text, Rc<Cases>>>,
    cases_by_member: RefCell<FxHashMap<(jobweir_policy::Kind, Text), Rc<Members>>>,
    kept_whole: RefCell<FxHashSet<Text>>,
    members: RefCell<FxHashMap<Text, Vec<(Bit, Text)>>>,
    incompleteness: Cell<Option<&'static str>>,
    known: RefCell<FxHashMap<(MemoKey, Term, Term), Term>>,
}

/// The key of a memoized operation on one or two terms.
#[derive(Clone, PartialEq, Eq, Hash)]
enum MemoKey {
    Choose(Bit),
    Less,
    /// A comparison that is left open.
    Open(Option<jobweir_policy::Field>),
    Equal,
    Arithmetic(jobweir_policy::ir::Arithmetic),
    Same(jobweir_policy::Field),
    Member(jobweir_policy::Kind, Sought),
    Of(Operation),
}

impl Logic {
    pub fn with_more_gates(more_gates: usize) -> Self {
        Self { more_gates, ..Self::default() }
    }

    /// Notes that the formulas may leave out some real jobs, so that finding no solution proves nothing.
    pub fn mark_incomplete(&self, reason: &'static str) {
        self.incompleteness.set(Some(reason));
    }

    pub fn incompleteness(&self) -> Option<&'static str> {
        self.incompleteness.get()
    }

    fn once(
        &self,
        question: MemoKey,
        a: impl Into<Term>,
        b: impl Into<Term>,
        answer: impl FnOnce() -> Term,
    ) -> Term {
        let key = (question, a.into(), b.into());
        if let Some(known) = self.known.borrow().get(&key) {
            return *known;
        }
        if self.circuit.borrow().gates.len() > MAX_GATES + self.more_gates {
            self.mark_incomplete("the formulas grew too large");
            return Term::None;
        }
        let answer = answer();
        self.known.borrow_mut().insert(key, answer);
        answer
    }
}
