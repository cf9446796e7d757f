//! The search for values under which a goal holds.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;
use std::time::Instant;

use super::application::Application;
use super::lemma::Classes;
use super::solution::{Seen, Solution, Values};
use super::solver::{SatResult, Solver};
use super::synthesis::Wanted;
use super::{Bit, Logic, Operation, Term};

/// How many solutions may fail to become a real example before the search gives up.
const MAX_FAILURES: usize = 60;

/// The solver's conflict limit for the quick check, without preferences, that a goal is impossible.
const QUICK_CONFLICT_LIMIT: u64 = 100;
/// Its conflict limit for one set of preferences.
const CONFLICT_LIMIT: u64 = 1500;

pub const OUT_OF_TIME: &str = "the time limit ran out";

/// How a search ended.
pub enum Found<T> {
    Example(T),
    /// The goal holds for no values: this is a proof.
    Nothing,
    Undecided(&'static str),
}

/// Searches among the formulas of one [`Logic`].
pub struct Search {
    logic: Rc<Logic>,
    solver: Solver,
}

/// One goal's progress.
struct Attempt {
    goal: Bit,
    deadline: Instant,
    /// What would make an example natural. The later ones are given up first.
    preferences: Vec<Bit>,
    /// Solutions that led nowhere. Unlike lemmas, these may rule out real jobs, so they end the hope of a proof.
    dead_ends: Vec<Bit>,
    /// The counts for which small values are already preferred.
    counts: HashSet<Term>,
    tried: HashMap<usize, Vec<Rc<str>>>,
    /// For each text, a preference that it keeps the last name that it was given.
    pins: BTreeMap<usize, Bit>,
}

impl Search {
    pub fn new(logic: Rc<Logic>) -> Self {
        Self { solver: Solver::new(logic.clone()), logic }
    }

    /// Looks for values that meet the goal and as many preferences as can be, and that `confirm` accepts.
    pub fn find<T>(
        &mut self,
        goal: Bit,
        preferences: &[Bit],
        deadline: Instant,
        mut confirm: impl FnMut(&Values<'_>) -> Option<T>,
    ) -> Found<T> {
        const UNCONFIRMED: &str = "the solver's examples were not borne out by a real command line";
        let mut attempt = Attempt {
            goal,
            deadline,
            preferences: preferences.to_vec(),
            dead_ends: Vec::new(),
            counts: HashSet::new(),
            tried: HashMap::new(),
            pins: BTreeMap::new(),
        };
        let (logic, mut failures) = (self.logic.clone(), 0);
        while failures < MAX_FAILURES {
            let solution = match self.solve(&mut attempt) {
                SatResult::Impossible if attempt.dead_ends.is_empty() => return Found::Nothing,
                SatResult::Impossible => break,
                SatResult::Possible if Instant::now() <= deadline => {
                    Solution::new(&logic, self.solver.gates())
                }
                _ => return Found::Undecided(OUT_OF_TIME),
            };
            let support = solution.support(goal);
            if !preferences.is_empty() && attempt.prefer_small_counts(&solution, &support) {
                continue;
            }
            let classes = solution.classes(&support);
            let mut lemmas = solution.lemmas(&support, &classes);
            let mut anonymous = wanted(&solution, &support, &classes);
            if lemmas.is_empty() {
                let equalities = self.logic.all(classes.reasons.iter().copied());
                lemmas.extend(
                    anonymous
                        .iter()
                        .filter_map(|wanted| wanted.impossibility(equalities))
                        .filter(|lemma| !solution.holds(*lemma)),
                );
            }
            let names = attempt.name(&solution, &mut anonymous, &support);
            if let Some(example) =
                confirm(&Values { solution: &solution, names: &names, is_settled: lemmas.is_empty() })
            {
                return Found::Example(example);
            }
            if lemmas.is_empty() {
                failures += 1;
                attempt.block_solution(&solution, &support, &names, preferences);
            }
            lemmas.into_iter().for_each(|lemma| self.logic.assert(lemma));
        }
        Found::Undecided(UNCONFIRMED)
    }

    /// Whether there is a solution, and if so leaves the solver with a natural one. A preference is given up if it
    /// stands in the way, and the first few if it is too hard to tell.
    fn solve(&mut self, attempt: &mut Attempt) -> SatResult {
        let needs: Vec<_> = attempt.dead_ends.iter().map(|end| !*end).chain([attempt.goal]).collect();
        // Most goals cannot be met, and that is quicker to see without the preferences.
        if attempt.goal == Bit::FALSE
            || matches!(
                self.solver.ask(&needs, QUICK_CONFLICT_LIMIT, attempt.deadline),
                SatResult::Impossible
            )
        {
            return SatResult::Impossible;
        }
        let mut batch = 4;
        loop {
            let conflicts = if attempt.preferences.is_empty() { u64::MAX } else { CONFLICT_LIMIT };
            match self.solver.ask(&[&needs[..], &attempt.preferences].concat(), conflicts, attempt.deadline) {
                SatResult::Impossible
                    if let Some(place) = attempt
                        .preferences
                        .iter()
                        .rposition(|preference| self.solver.blames(*preference)) =>
                {
                    attempt.preferences.remove(place);
                }
                SatResult::Open if !attempt.preferences.is_empty() && Instant::now() <= attempt.deadline => {
                    attempt.preferences.drain(..batch.min(attempt.preferences.len()));
                    batch *= 2;
                }
                answer => return answer,
            }
        }
    }
}

/// The anonymous texts that the goal depends on, by class.
fn wanted<'s>(solution: &'s Solution<'s>, support: &BTreeSet<usize>, classes: &Classes) -> Vec<Wanted<'s>> {
    let mut by_class = BTreeMap::new();
    for application in support.iter().map(|index| solution.logic.application(*index)) {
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
    /// Prefers small values for the counts and lengths that the goal depends on. Returns whether the solution breaks
    /// that.
    fn prefer_small_counts(&mut self, solution: &Solution<'_>, support: &BTreeSet<usize>) -> bool {
        let logic = solution.logic;
        let is_count = |application: &Application| {
            matches!(
                application.operation,
                Operation::Count(_)
                    | Operation::Length
                    | Operation::Hosts
                    | Operation::ArrayTasks
                    | Operation::ArrayThrottle
            )
        };
        let counts =
            support.iter().map(|index| logic.application(*index)).filter(is_count).map(|count| count.result);
        let new: Vec<_> = counts.filter(|count| self.counts.insert(*count)).collect();
        let small = logic.smallness(&new);
        self.preferences.extend(&small);
        small.iter().any(|preference| !solution.holds(*preference))
    }

    /// A text for each anonymous input. Different classes get different texts.
    fn name(
        &self,
        solution: &Solution<'_>,
        anonymous: &mut [Wanted<'_>],
        support: &BTreeSet<usize>,
    ) -> HashMap<usize, Rc<str>> {
        let mut names: HashMap<usize, Rc<str>> = HashMap::new();
        let compared: Vec<_> = support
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
    fn block_solution(
        &mut self,
        solution: &Solution<'_>,
        support: &BTreeSet<usize>,
        names: &HashMap<usize, Rc<str>>,
        preferences: &[Bit],
    ) {
        let logic = solution.logic;
        let named: BTreeMap<_, _> = names.iter().collect();
        let has_failed_before = named.keys().any(|leaf| self.tried.contains_key(leaf));
        if named.is_empty() || has_failed_before {
            let results = support.iter().map(|index| logic.application(*index).result.holds());
            let anonymity = named.keys().map(|leaf| logic.leaves.borrow()[**leaf].is_literal);
            let shape = preferences.iter().copied().chain(results).chain(anonymity);
            self.dead_ends.push(logic.all(shape.map(|bit| solution.as_found(bit))));
        }
        for (leaf, name) in named {
            self.tried.entry(*leaf).or_default().push(name.clone());
            self.pins.insert(*leaf, logic.leaf_equals(*leaf, name));
        }
        self.counts.clear();
        self.preferences = self.pins.values().chain(preferences).copied().collect();
    }
}
