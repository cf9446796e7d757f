//! Narrows a stage's rules down to those that can match a job, so that their number hardly matters.

use std::ops::Range;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::{Binary, Choices, Comparison, CriteriaSet, Expr, Id, Ir, Unary};
use crate::Value;

/// Branching on fewer sets of criteria than this saves no time.
const MIN_SETS: usize = 3;
const MAX_DEPTH: usize = 8;
/// A set that says nothing about a key is copied to each branch. This bounds the copies.
const COPIES_PER_SET: usize = 32;
/// A set's values are counted again in each branch that it is copied to. Past this many, branches stay as they are.
const MAX_TALLIED: usize = 1 << 20;

/// The cost of an expression that takes a list apart or walks the cluster's facts.
pub(super) const EXPENSIVE: usize = 16;

/// A decision tree that leads from a job to the rules that can match it.
pub(crate) enum Index {
    /// Branches on the value of an expression.
    Ask { key: Id, branches: FxHashMap<Value, Self>, otherwise: Box<Self> },
    /// Branches on a test: the second branch is taken if it holds.
    Test(Id, Box<[Self; 2]>),
    /// The sets of criteria that are left, in the policy's order.
    Try(Vec<Candidate>),
}

/// A set of criteria, without the tests that the path through the tree has already decided.
#[derive(Clone)]
pub(crate) struct Candidate {
    pub rule: usize,
    pub tests: Vec<Id>,
    pub is_persistent: Id,
}

/// A test that holds if an expression has one of some values or, negated, if it has not.
struct Constraint<'f> {
    key: Id,
    values: Vec<&'f Value>,
    is_negated: bool,
    /// How many tests were looked at to find this out.
    cost: usize,
}

impl Index {
    /// `is_pure` marks the expressions that have no side effects, and so can be skipped or reordered. `costs` estimates
    /// how long each takes.
    pub fn new(ir: &Ir, rules: Range<usize>, is_pure: &[bool], costs: &[usize]) -> Self {
        let cheapest_first = |set: &CriteriaSet| {
            let mut tests: Vec<_> = set.tests.iter().map(|test| test.holds).collect();
            let movable = tests.iter().take_while(|test| is_pure[test.index()]).count();
            tests[..movable].sort_by_key(|test| (is_open(ir, *test), costs[test.index()]));
            tests
        };
        let sets = rules.flat_map(|rule| {
            ir.rules[rule].criteria.iter().map(move |set| Candidate {
                rule,
                tests: cheapest_first(set),
                is_persistent: set.is_persistent,
            })
        });
        let sets: Vec<_> = sets.collect();
        let max_size = sets.len() * COPIES_PER_SET;
        Indexer { ir, is_pure, costs, tallied: 0 }.tree(sets, max_size, MAX_DEPTH)
    }
}

/// Whether Slurm can still change a test's result for any job. A rule must not be skipped for failing such a test.
fn is_open(ir: &Ir, test: Id) -> bool {
    ir.choices(test).overlaps(Choices::NODES.and(Choices::TIME))
}

struct Indexer<'f> {
    ir: &'f Ir,
    is_pure: &'f [bool],
    costs: &'f [usize],
    tallied: usize,
}

/// What the candidates say about one key.
#[derive(Default)]
struct Tally<'f> {
    /// Each candidate that constrains it, with the place of the test.
    constraints: IndexMap<usize, (usize, Constraint<'f>)>,
    branches: IndexMap<&'f Value, Vec<Candidate>>,
}

impl Tally<'_> {
    /// At most how many candidates all the branches would hold.
    fn size(&self, candidates: usize) -> usize {
        let listed = self.constraints.values().filter(|(_, constraint)| !constraint.is_negated);
        let (count, entries) = listed
            .fold((0, 0), |(count, entries), (_, constraint)| (count + 1, entries + constraint.values.len()));
        entries + (candidates - count) * (self.branches.len() + 1)
    }
}

impl<'f> Indexer<'f> {
    /// A tree that holds no more than about `room` candidates.
    fn tree(&mut self, candidates: Vec<Candidate>, max_size: usize, depth: usize) -> Index {
        if depth == 0 || candidates.len() < MIN_SETS || self.tallied > MAX_TALLIED {
            return Index::Try(candidates);
        }
        let worthwhile = |(_, tally): &(Id, Tally<'_>)| {
            tally.constraints.len() >= MIN_SETS && tally.size(candidates.len()) <= max_size
        };
        // The last of the equally good is the first in the file, where a site puts its cheap tests.
        let best = self.tallies(&candidates).into_iter().rev().filter(worthwhile);
        let Some((key, tally)) = best.max_by_key(|(_, tally)| tally.constraints.len()) else {
            return Index::Try(candidates);
        };
        let max_size_each = max_size / tally.size(candidates.len());
        let Tally { constraints, mut branches } = tally;
        let mut otherwise = Vec::new();
        for (number, mut candidate) in candidates.into_iter().enumerate() {
            let constraint = constraints.get(&number).map(|(place, constraint)| {
                candidate.tests.remove(*place);
                constraint
            });
            if let Some(Constraint { values, is_negated: false, .. }) = constraint {
                values.iter().for_each(|value| branches[*value].push(candidate.clone()));
                continue;
            }
            let is_excluded =
                |value| constraint.is_some_and(|negated| negated.values.binary_search(value).is_ok());
            for (_, branch) in branches.iter_mut().filter(|(value, _)| !is_excluded(*value)) {
                branch.push(candidate.clone());
            }
            otherwise.push(candidate);
        }
        let mut below = |branch: Vec<Candidate>| {
            let max_size = branch.len() * max_size_each;
            self.tree(branch, max_size, depth - 1)
        };
        let mut branches: FxHashMap<_, _> =
            branches.into_iter().map(|(value, branch)| (value.clone(), below(branch))).collect();
        let otherwise = below(otherwise);
        match (branches.len() == 1).then(|| branches.remove(&Value::Flag(true))).flatten() {
            Some(holding) => Index::Test(key, Box::new([otherwise, holding])),
            None => Index::Ask { key, branches, otherwise: Box::new(otherwise) },
        }
    }

    fn tallies(&mut self, candidates: &[Candidate]) -> IndexMap<Id, Tally<'f>> {
        let (mut tallies, is_pure) = (IndexMap::<Id, Tally<'f>>::new(), self.is_pure);
        for (number, candidate) in candidates.iter().enumerate() {
            // Tests after a call to an extension stay in place, so that the extension is called as without the index.
            let movable =
                candidate.tests.iter().take_while(|test| is_pure[test.index()] && !is_open(self.ir, **test));
            for (place, test) in movable.enumerate() {
                let constraint = self.constraint(*test);
                self.tallied += constraint.cost;
                // Do not branch on an expensive test while a cheaper one before it may rule the set out.
                if place > 0 && self.costs[constraint.key.index()] >= EXPENSIVE {
                    break;
                }
                let tally = tallies.entry(constraint.key).or_default();
                if !tally.constraints.contains_key(&number) {
                    tally.branches.extend(constraint.values.iter().map(|value| (*value, Vec::new())));
                    tally.constraints.insert(number, (place, constraint));
                }
            }
        }
        tallies
    }

    /// A test as a constraint. One that is no equality is treated as `test == true`.
    fn constraint(&self, test: Id) -> Constraint<'f> {
        static TRUE: Value = Value::Flag(true);
        let mut cost = 1;
        let equalities = match self.ir.expression(test) {
            Expr::Unary(Unary::Not, inner) => {
                let inner = self.constraint(*inner);
                return Constraint { is_negated: !inner.is_negated, ..inner };
            }
            Expr::Any(tests) => {
                cost += tests.len();
                tests.iter().map(|test| self.equality(*test)).collect()
            }
            _ => self.equality(test).map(|equality| vec![equality]),
        };
        let (key, mut values) = match equalities.as_deref() {
            Some(all @ [(key, _), ..]) if all.iter().all(|(other, _)| other == key) => {
                (*key, all.iter().map(|(_, value)| *value).collect())
            }
            _ => (test, vec![&TRUE]),
        };
        values.sort_unstable();
        values.dedup();
        Constraint { key, values, is_negated: false, cost }
    }

    fn equality(&self, test: Id) -> Option<(Id, &'f Value)> {
        let Expr::Binary(Binary::Compare(Comparison::Equal), key, wanted) = self.ir.expression(test) else {
            return None;
        };
        let Expr::Constant(wanted) = self.ir.expression(*wanted) else { return None };
        Some((*key, wanted.as_ref()?))
    }
}
