//! The rules and queues, tried in order, as formulas.

use jobweir_policy::ir::{Arithmetic, Check, Claim, Comparison, Rule, Stage, Test};
use jobweir_policy::{Field, MILLION};

use super::frame::Frame;
use super::{CHOICES, Job, depends_on_guest};
use crate::logic::{Bit, Term};

/// What the rules make of a job that is not exempt.
pub struct Run {
    /// Whether the job is exempt, in which case all else here is beside the point.
    pub is_exempt: Bit,
    pub is_accepted: Bit,
    pub has_queue: Bit,
    pub queue: Term,
    pub job: Job,
    /// What a later update will take as asked.
    pub remembered: Job,
    /// By rule.
    pub trials: Vec<Trial>,
}

/// What became of one rule. Where a job lists several names, the details are about the first.
#[derive(Clone)]
pub struct Trial {
    /// Whether no refusal came before its stage, or for a rule before itself.
    pub is_reached: Bit,
    /// For each pair of partition and QOS, whether it would match.
    pub matches: Vec<Bit>,
    pub acts: Bit,
    pub refuses: Bit,
    /// Whether it would refuse if the rules before it did not.
    pub objects: Bit,
    /// For each set of criteria, whether the rule acts through it.
    pub sets: Vec<Bit>,
    /// For each requirement, whether it is tested and fails.
    pub failures: Vec<Bit>,
    pub probes: Vec<Probe>,
}

impl Trial {
    pub(super) fn untried(rule: &Rule) -> Self {
        Self {
            is_reached: Bit::FALSE,
            matches: vec![Bit::FALSE],
            acts: Bit::FALSE,
            refuses: Bit::FALSE,
            objects: Bit::FALSE,
            sets: vec![Bit::FALSE; rule.criteria.len()],
            failures: vec![Bit::FALSE; rule.requirements.len()],
            probes: Vec::new(),
        }
    }
}

/// A bound, where it alone decides something.
#[derive(Clone)]
pub struct Probe {
    pub test: String,
    /// Whether an extension works out the value, which then cannot be aimed at.
    pub is_from_guest: bool,
    /// Whether the value is exactly the bound.
    pub is_on_it: Bit,
    /// Whether it is one past.
    pub is_just_past: Bit,
}

/// One of the job's partitions with one of its QOS.
#[derive(Clone)]
pub(super) struct Pair {
    /// Where a list is shorter, its first name stands in again, which changes no match.
    pub choice: [Term; 2],
    pub places: [usize; 2],
    pub is_listed: Bit,
}

/// How a rule stands to one pair.
#[derive(Clone)]
pub(super) struct Match {
    pub pair: Pair,
    pub holds: Bit,
    pub is_persistent: Bit,
    pub captures: Vec<Term>,
}

#[derive(Clone)]
pub(super) struct Judge<'j> {
    pub frame: Frame<'j>,
    pub remembered: Job,
}

impl Frame<'_> {
    /// Runs every stage on the job that the frame was started with, and leaves the result in the frame.
    pub fn run(&mut self) -> Run {
        let (logic, ir) = (self.logic, self.ir);
        let mut judge = Judge { frame: self.clone(), remembered: self.asked.clone() };
        let mut run = Run {
            is_exempt: Bit::FALSE,
            is_accepted: Bit::TRUE,
            has_queue: Bit::TRUE,
            queue: Term::None,
            job: Job::empty(),
            remembered: Job::empty(),
            trials: Vec::with_capacity(ir.rules.len()),
        };
        for rule in &ir.rules[ir.stage(Stage::Exempt)] {
            let (matches, mut trial) = judge.try_rule(rule, Bit::TRUE);
            run.is_exempt =
                logic.all(trial.matches.iter().copied().chain([judge.frame.is_surely_exempt(rule)]));
            judge.count_need(&matches, &trial.matches, vec![run.is_exempt.into()]);
            trial.acts = run.is_exempt;
            run.trials.push(trial);
        }
        judge.rules(Stage::Preprocess, &mut run);
        judge.queues(&mut run);
        judge.rules(Stage::Postprocess, &mut run);

        let (asked, mut remembered) = (self.asked.clone(), judge.remembered);
        for (copy, original) in Field::copies() {
            if remembered[original] != asked[original] {
                let is_a_copy = logic.equal(asked[copy], asked[original]);
                remembered[copy] = logic.choose(is_a_copy, remembered[original], asked[copy]);
            }
        }
        self.start(&asked, &judge.frame.job);
        Run { job: judge.frame.job, remembered, ..run }
    }

    /// For the job that the frame was started with: whether a rule's criteria match, and whether it then refuses.
    pub fn test(&self, rule: &Rule) -> (Bit, Bit) {
        let mut judge = Judge { frame: self.clone(), remembered: Job::empty() };
        judge.frame.is_final = true;
        let (mut matches, mut trial) = judge.try_rule(rule, Bit::TRUE);
        (trial.acts, judge.require(rule, &mut matches, &mut trial))
    }
}

impl Judge<'_> {
    fn rules(&mut self, stage: Stage, run: &mut Run) {
        let (logic, ir) = (self.frame.logic, self.frame.ir);
        for (index, rule) in ir.stage(stage).map(|index| (index, &ir.rules[index])) {
            if (rule.is_precheck && !self.frame.runs_prechecks) || self.frame.world.leaves_out(index) {
                run.trials.push(Trial::untried(rule));
                continue;
            }
            let (matches, mut trial) = self.try_rule(rule, run.is_accepted);
            if ir.written_in(rule).next().is_some() {
                self.count_need(
                    &matches,
                    &trial.matches,
                    vec![logic.any(trial.matches.iter().copied()).into()],
                );
            }
            self.act(rule, matches, &mut trial);
            run.is_accepted = logic.all([run.is_accepted, !trial.refuses]);
            run.trials.push(trial);
        }
    }

    fn pairs(&self) -> Vec<Pair> {
        let (logic, first) = (self.frame.logic, self.frame.first_choice());
        let [partitions, qos] = [0, 1].map(|list| {
            let later = logic
                .members(logic.text(self.frame.job[CHOICES[list]]))
                .into_iter()
                .skip(1)
                .filter(|(is_listed, _)| *is_listed != Bit::FALSE);
            let later =
                later.map(|(is_listed, name)| (is_listed, logic.choose(is_listed, name.into(), first[list])));
            [(Bit::TRUE, first[list])].into_iter().chain(later).enumerate().collect::<Vec<_>>()
        });
        let pair = |(p, (has_p, partition)): (usize, (Bit, Term)),
                    (q, (has_q, qos)): (usize, (Bit, Term))| Pair {
            choice: [partition, qos],
            places: [p, q],
            is_listed: logic.all([has_p, has_q]),
        };
        partitions.iter().flat_map(|partition| qos.iter().map(|qos| pair(*partition, *qos))).collect()
    }

    pub(super) fn try_rule(&mut self, rule: &Rule, is_reached: Bit) -> (Vec<Match>, Trial) {
        let logic = self.frame.logic;
        let (mut matches, mut sets, mut probes) = (Vec::new(), Vec::new(), Vec::new());
        for pair in self.pairs() {
            self.frame.choose(pair.choice, Vec::new());
            let (mut is_open, mut persistent) = (Bit::TRUE, Vec::new());
            for set in &rule.criteria {
                let tests: Vec<_> = set.tests.iter().map(|test| self.frame.holds(test.holds)).collect();
                let holds = logic.all(tests.iter().copied());
                persistent.push((holds, self.frame.holds(set.is_persistent).into()));
                if matches.is_empty() {
                    sets.push(logic.all([is_reached, is_open, holds]));
                    for (place, test) in set.tests.iter().enumerate() {
                        let others = tests
                            .iter()
                            .enumerate()
                            .filter(|(other, _)| *other != place)
                            .map(|(_, holds)| *holds);
                        probes.extend(self.probe(test, logic.all(others.chain([is_reached, is_open]))));
                    }
                }
                is_open = logic.all([is_open, !holds]);
            }
            let last = persistent.pop().map_or(Term::None, |(_, is_persistent)| is_persistent);
            matches.push(Match {
                pair,
                holds: !is_open,
                is_persistent: logic.first_of(persistent, last).holds(),
                captures: Vec::new(),
            });
        }
        let each: Vec<_> = matches.iter().map(|matched| matched.holds).collect();
        let acts = logic.all([is_reached, logic.any(each.iter().copied())]);
        (
            matches,
            Trial {
                is_reached,
                matches: each,
                acts,
                refuses: Bit::FALSE,
                objects: Bit::FALSE,
                sets,
                failures: Vec::new(),
                probes,
            },
        )
    }

    fn probe(&mut self, test: &Test, decides: Bit) -> Option<Probe> {
        let logic = self.frame.logic;
        let Claim::About(subject, Check::Bound(comparison, limit)) = &test.claim else { return None };
        if !self.frame.world.scope.has_probes {
            return None;
        }
        let (mut value, mut limit) = (self.frame.value(subject.value), self.frame.value(*limit));
        let is_upper = *comparison == Comparison::AtMost;
        if let Some([cpus, node_cpus, _]) = subject.share {
            let parts = logic.arithmetic(limit, Arithmetic::Multiply, self.frame.value(node_cpus));
            limit = logic.arithmetic(
                parts,
                if is_upper { Arithmetic::Divide } else { Arithmetic::Spread },
                logic.number(MILLION),
            );
            value = self.frame.value(cpus);
        }
        let past = logic.arithmetic(limit, Arithmetic::Add, logic.number(if is_upper { 1 } else { -1 }));
        let [is_on_it, is_just_past] =
            [limit, past].map(|number| logic.all([decides, logic.equal(value, number)]));
        let is_from_guest = depends_on_guest(self.frame.ir, test);
        Some(Probe { test: test.text.clone(), is_from_guest, is_on_it, is_just_past })
    }

    /// Notes that a user's list needs one more name if the findings, one for each pair, tell its names apart.
    pub fn count_need<T: PartialEq>(&self, matches: &[Match], findings: &[T], key: Vec<Term>) -> bool {
        let logic = self.frame.logic;
        let mut is_needed = false;
        for list in [0, 1] {
            let all = || matches.iter().map(|matched| matched.pair.places).zip(findings);
            let differs = all().any(|(a, x)| all().any(|(b, y)| a[1 - list] == b[1 - list] && x != y));
            if differs && logic.is_open(logic.text(self.frame.job[CHOICES[list]])) {
                self.frame.world.needs.borrow_mut()[list].insert(key.clone());
                is_needed = true;
            }
        }
        is_needed
    }

    /// Whether some requirement fails for a pair that matched. Also works out the captures.
    pub fn require(&mut self, rule: &Rule, matches: &mut [Match], trial: &mut Trial) -> Bit {
        let logic = self.frame.logic;
        let mut failures = Vec::new();
        for (place, matched) in matches.iter_mut().enumerate() {
            self.frame.choose(matched.pair.choice, Vec::new());
            let mut is_tested = logic.all([trial.acts, matched.holds]);
            for requirement in &rule.requirements {
                let holds = self.frame.holds(requirement.test.holds);
                failures.push(logic.all([matched.holds, !holds, self.frame.is_possible()]));
                if place == 0 {
                    trial.failures.push(logic.all([is_tested, !holds]));
                    trial.probes.extend(self.probe(&requirement.test, is_tested));
                    is_tested = logic.all([is_tested, logic.any([holds, rule.is_trial.into()])]);
                }
            }
            matched.captures = rule.captures.iter().map(|capture| self.frame.value(*capture)).collect();
        }
        logic.any(failures)
    }
}
