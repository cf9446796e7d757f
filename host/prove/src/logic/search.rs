//! The search for values under which a goal holds.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;
use std::time::Instant;

use batsat::{BasicSolver, Lit, SolverInterface, lbool};

use super::circuit::Gate;
use super::lemma::Classes;
use super::solution::{Seen, Solution, Values};
use super::synthesis::Wanted;
use super::{Bit, Logic, Operation};

/// How many solutions may fail to become a real example before the search gives up.
const MOST_FAILURES: usize = 60;

pub const OUT_OF_TIME: &str = "the time limit ran out";

/// How a search ended.
pub enum Found<T> {
    Example(T),
    /// The goal holds for no values: this is a proof.
    Nothing,
    Undecided(&'static str),
}

/// A solver that sees only the gates that its goals depend on, and keeps what it learns between them.
pub struct Search {
    logic: Rc<Logic>,
    solver: BasicSolver,
    /// By gate.
    literals: Vec<Option<Lit>>,
    /// How many of the logic's facts it has been given.
    facts: usize,
}

/// One goal's progress.
struct Attempt {
    goal: Bit,
    /// What would make an example natural. The later ones are given up first.
    wishes: Vec<Bit>,
    /// Solutions that led nowhere. Unlike lemmas, these may rule out real jobs, so they end the hope of a proof.
    dead_ends: Vec<Bit>,
    tried: HashMap<usize, Vec<Rc<str>>>,
}

impl Search {
    pub fn new(logic: Rc<Logic>) -> Self {
        Self { logic, solver: BasicSolver::default(), literals: Vec::new(), facts: 0 }
    }

    /// Looks for values that meet the goal and as many wishes as can be, and that `confirm` accepts.
    pub fn find<T>(
        &mut self,
        goal: Bit,
        wishes: &[Bit],
        deadline: Instant,
        mut confirm: impl FnMut(&Values<'_>) -> Option<T>,
    ) -> Found<T> {
        const UNCONFIRMED: &str = "the solver's examples were not borne out by a real command line";
        self.solver.cb_mut().set_stop(move || Instant::now() > deadline);
        let mut attempt =
            Attempt { goal, wishes: wishes.to_vec(), dead_ends: Vec::new(), tried: HashMap::new() };
        let (logic, mut failures) = (self.logic.clone(), 0);
        while failures < MOST_FAILURES {
            let solution = match self.solve(&mut attempt) {
                _ if Instant::now() > deadline => return Found::Undecided(OUT_OF_TIME),
                Some(gates) => Solution::new(&logic, gates),
                None if attempt.dead_ends.is_empty() => return Found::Nothing,
                None => break,
            };
            let grounds = solution.grounds(goal);
            let classes = solution.classes(&grounds);
            let mut lemmas = solution.lemmas(&grounds, &classes);
            let mut anonymous = wanted(&solution, &grounds, &classes);
            if lemmas.is_empty() {
                let equalities = self.logic.all(classes.reasons.iter().copied());
                lemmas.extend(
                    anonymous
                        .iter()
                        .filter_map(|wanted| wanted.impossibility(equalities))
                        .filter(|lemma| !solution.holds(*lemma)),
                );
            }
            let names = attempt.name(&solution, &mut anonymous, &grounds);
            if let Some(example) =
                confirm(&Values { solution: &solution, names: &names, is_settled: lemmas.is_empty() })
            {
                return Found::Example(example);
            }
            if lemmas.is_empty() {
                failures += 1;
                attempt.turn_from(&solution, &grounds, &names, wishes);
            }
            lemmas.into_iter().for_each(|lemma| self.logic.assert(lemma));
        }
        Found::Undecided(UNCONFIRMED)
    }

    /// The value of each gate in a solution. Wishes are given up one at a time while they stand in the way.
    fn solve(&mut self, attempt: &mut Attempt) -> Option<Vec<Option<bool>>> {
        if attempt.goal == Bit::FALSE {
            return None;
        }
        let facts = self.logic.circuit.borrow().facts[self.facts..].to_vec();
        self.facts += facts.len();
        for fact in facts {
            let literal = self.literal(fact);
            self.clause([literal]);
        }
        let needs: Vec<_> = attempt
            .dead_ends
            .iter()
            .map(|end| !*end)
            .chain([attempt.goal])
            .map(|bit| self.literal(bit))
            .collect();
        loop {
            let wishes: Vec<_> = attempt.wishes.iter().map(|wish| self.literal(*wish)).collect();
            let answer = self.solver.solve_limited(&[&needs[..], &wishes].concat());
            if answer == lbool::TRUE {
                let value = |literal: &Option<Lit>| {
                    literal.map(|literal| SolverInterface::value_lit(&self.solver, literal) == lbool::TRUE)
                };
                return Some(self.literals.iter().map(value).collect());
            }
            let is_in_the_way =
                |wish: &Lit| answer == lbool::FALSE && self.solver.unsat_core_contains_lit(!*wish);
            attempt.wishes.remove(wishes.iter().rposition(is_in_the_way)?);
        }
    }

    fn clause(&mut self, literals: impl IntoIterator<Item = Lit>) {
        self.solver.add_clause_reuse(&mut literals.into_iter().collect());
    }

    fn literal(&mut self, bit: Bit) -> Lit {
        let literal =
            self.literals.get(bit.gate()).copied().flatten().unwrap_or_else(|| self.encode(bit.gate()));
        if bit.is_negated() { !literal } else { literal }
    }

    fn encode(&mut self, index: usize) -> Lit {
        let gate = self.logic.circuit.borrow().gates[index].clone();
        let output = Lit::new(self.solver.new_var_default(), true);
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

/// The anonymous texts that the goal leans on, by class.
fn wanted<'s>(solution: &'s Solution<'s>, grounds: &BTreeSet<usize>, classes: &Classes) -> Vec<Wanted<'s>> {
    let mut by_class = BTreeMap::new();
    for application in grounds.iter().map(|index| solution.logic.application(*index)) {
        for (place, operand) in application.operands.iter().enumerate() {
            let Seen::Anonymous(leaf) = solution.seen(*operand) else { continue };
            let empty =
                || Wanted { solution, leaves: Vec::new(), applications: Vec::new(), taken: Vec::new() };
            let wanted = by_class.entry(classes.of(leaf)).or_insert_with(empty);
            wanted.leaves.extend(Some(leaf).filter(|leaf| !wanted.leaves.contains(leaf)));
            if place == 0 && application.operation != Operation::Equal {
                wanted.applications.push(application.clone());
            }
        }
    }
    by_class.into_values().collect()
}

impl Attempt {
    /// A text for each anonymous input. Different classes get different texts.
    fn name(
        &self,
        solution: &Solution<'_>,
        anonymous: &mut [Wanted<'_>],
        grounds: &BTreeSet<usize>,
    ) -> HashMap<usize, Rc<str>> {
        let mut names: HashMap<usize, Rc<str>> = HashMap::new();
        let compared: Vec<_> = grounds
            .iter()
            .map(|index| solution.logic.application(*index))
            .filter(|application| application.operands.len() == 2)
            .collect();
        for wanted in anonymous {
            let mut hints = Vec::new();
            for application in &compared {
                let [Seen::Anonymous(a), Seen::Anonymous(b)] =
                    [0, 1].map(|place| solution.seen(application.operands[place]))
                else {
                    continue;
                };
                let other = [(a, b), (b, a)]
                    .into_iter()
                    .find_map(|(own, other)| names.get(&other).filter(|_| wanted.leaves.contains(&own)));
                match (other, solution.holds(application.result.holds())) {
                    (Some(other), true) => hints.push(other.to_string()),
                    (Some(other), false) => wanted.taken.push(other.clone()),
                    (None, _) => {}
                }
            }
            wanted
                .taken
                .extend(wanted.leaves.iter().filter_map(|leaf| self.tried.get(leaf)).flatten().cloned());
            if let Some(name) = wanted.best(hints) {
                names.extend(wanted.leaves.iter().map(|leaf| (*leaf, name.clone())));
            }
        }
        names
    }

    /// Steers away from a solution that breaks no lemma and yet gave no example. If it had anonymous texts, the
    /// next should use the names that they got, since all that follows from a literal can be worked out.
    fn turn_from(
        &mut self,
        solution: &Solution<'_>,
        grounds: &BTreeSet<usize>,
        names: &HashMap<usize, Rc<str>>,
        wishes: &[Bit],
    ) {
        let logic = solution.logic;
        let named: BTreeMap<_, _> = names.iter().collect();
        let has_failed_before = named.keys().any(|leaf| self.tried.contains_key(leaf));
        if named.is_empty() || has_failed_before {
            let results = grounds.iter().map(|index| logic.application(*index).result.holds());
            let anonymity = named.keys().map(|leaf| logic.leaves.borrow()[**leaf].is_literal);
            let shape = wishes.iter().copied().chain(results).chain(anonymity);
            self.dead_ends.push(logic.all(shape.map(|bit| solution.as_found(bit))));
        }
        for (leaf, name) in named {
            self.tried.entry(*leaf).or_default().push(name.clone());
            self.wishes.push(logic.leaf_spells(*leaf, name));
        }
    }
}
