//! The SAT solver, which is shown only the gates that its goals depend on.
//!
//! It is batsat, a MiniSat in Rust. The questions are many and mostly easy, which suits a simple incremental
//! solver, and it needs no C++ compiler.

use std::rc::Rc;
use std::time::Instant;

use batsat::{Callbacks, ClauseKind, Lit, SolverInterface, lbool};

use super::circuit::Gate;
use super::{Bit, Logic};

pub(super) enum SatResult {
    Possible,
    Impossible,
    /// The conflicts or the time ran out.
    Open,
}

#[derive(Default)]
struct Budget {
    conflicts: u64,
    deadline: Option<Instant>,
}

impl Callbacks for Budget {
    fn on_new_clause(&mut self, _: &[Lit], kind: ClauseKind) {
        if kind == ClauseKind::Learnt {
            let is_late = self.deadline.is_some_and(|deadline| Instant::now() > deadline);
            self.conflicts = if is_late { 0 } else { self.conflicts.saturating_sub(1) };
        }
    }

    fn stop(&self) -> bool {
        self.conflicts == 0
    }
}

/// It keeps what it learns from one question to the next.
pub(super) struct Solver {
    logic: Rc<Logic>,
    sat: batsat::Solver<Budget>,
    /// By gate.
    literals: Vec<Option<Lit>>,
    /// How many of the logic's facts it has been given.
    facts: usize,
}

impl Solver {
    pub fn new(logic: Rc<Logic>) -> Self {
        Self { logic, sat: batsat::Solver::default(), literals: Vec::new(), facts: 0 }
    }

    /// Whether these bits can hold together, as far as so many conflicts show.
    pub fn ask(&mut self, bits: &[Bit], conflicts: u64, deadline: Instant) -> SatResult {
        let facts = self.logic.circuit.borrow().facts[self.facts..].to_vec();
        self.facts += facts.len();
        for fact in facts {
            let literal = self.literal(fact);
            self.clause([literal]);
        }
        let assumptions: Vec<_> = bits.iter().map(|bit| self.literal(*bit)).collect();
        *self.sat.cb_mut() = Budget { conflicts, deadline: Some(deadline) };
        match self.sat.solve_limited(&assumptions) {
            answer if answer == lbool::TRUE => SatResult::Possible,
            answer if answer == lbool::FALSE => SatResult::Impossible,
            _ => SatResult::Open,
        }
    }

    /// After [`SatResult::Possible`], the value of each gate that the solver has seen.
    pub fn gates(&self) -> Vec<Option<bool>> {
        let holds = |literal| SolverInterface::value_lit(&self.sat, literal) == lbool::TRUE;
        self.literals.iter().map(|literal| literal.map(holds)).collect()
    }

    /// After [`SatResult::Impossible`], whether this bit was among the reasons.
    pub fn blames(&mut self, bit: Bit) -> bool {
        let literal = self.literal(bit);
        self.sat.unsat_core_contains_lit(!literal)
    }

    fn clause(&mut self, literals: impl IntoIterator<Item = Lit>) {
        self.sat.add_clause_reuse(&mut literals.into_iter().collect());
    }

    fn literal(&mut self, bit: Bit) -> Lit {
        let literal =
            self.literals.get(bit.gate()).copied().flatten().unwrap_or_else(|| self.encode(bit.gate()));
        if bit.is_negated() { !literal } else { literal }
    }

    fn encode(&mut self, index: usize) -> Lit {
        let gate = self.logic.circuit.borrow().gates[index].clone();
        let output = Lit::new(self.sat.new_var_default(), true);
        match gate {
            Gate::Input(_) => {}
            Gate::All(bits) => {
                let operands: Vec<_> = bits.iter().map(|bit| self.literal(*bit)).collect();
                operands.iter().for_each(|operand| self.clause([!output, *operand]));
                self.clause(operands.iter().map(|operand| !*operand).chain([output]));
            }
            Gate::Choose(bits) => {
                let [when, then, otherwise] = bits.map(|bit| self.literal(bit));
                for (guard, branch) in [(when, then), (!when, otherwise)] {
                    self.clause([!guard, !branch, output]);
                    self.clause([!guard, branch, !output]);
                }
            }
        }
        self.literals.resize(self.literals.len().max(index + 1), None);
        self.literals[index] = Some(output);
        output
    }
}
