//! Looks for jobs that two policies decide differently, where a Lua script rules out a proof.
//!
//! It changes one option at a time of the jobs that have reached something new, and shrinks each difference that it finds.

mod difference;
mod options;

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use fastrand::Rng;
use jobweir_policy::script::ScriptState;
use jobweir_policy::{ClusterFacts, Policy};
use jobweir_scenario::Call;

use self::difference::{Difference, differences, ending};
use self::options::{ARGUMENTS, Choice, INTERACTIVE, LONGEST, Options};
use crate::{Finding, Property, Witness};

/// How many jobs are tried. The search is the same every time.
pub const TRIES: usize = 20_000;
const MAX_KINDS: usize = 60;
/// How many lines one kind of difference gets, each with other options.
const MAX_LINES: usize = 3;
const MAX_OPTIONS: usize = 7;

/// A submission, and perhaps one update.
#[derive(Clone, Default)]
struct Case {
    /// An index into [`Options::users`].
    user: usize,
    options: Vec<Choice>,
    update: Vec<Choice>,
}

struct Search<'s> {
    policies: [&'s Policy; 2],
    facts: &'s Arc<ClusterFacts>,
    options: Options,
    /// Starting a script takes far longer than a call. So its state lasts, until that turns out to matter.
    scripts: Option<[ScriptState; 2]>,
    found: Vec<(Difference, Case)>,
}

/// Each kind of difference that the search finds, with a job that shows it. It may miss some.
pub fn search(old: &Policy, new: &Policy, facts: &Arc<ClusterFacts>) -> Vec<Finding> {
    let (policies, scripts) = ([old, new], Some(Default::default()));
    let mut search =
        Search { policies, facts, options: Options::of(policies, facts), scripts, found: Vec::new() };
    let (mut rng, mut cases, mut reached) = (Rng::with_seed(0), vec![Case::default()], HashSet::new());
    for tries in 0..TRIES {
        let mut case = cases[rng.usize(..cases.len())].clone();
        (0..rng.usize(1..=3).min(tries)).for_each(|_| search.change(&mut case, &mut rng));
        let Some(calls) = search.play(&case, false) else { continue };
        let differences = differences(policies, &calls);
        differences.iter().for_each(|difference| search.add(difference, &case));
        let ends = calls.iter().flatten().map(|call| ending(&call.decision));
        if reached.insert(Vec::from_iter(ends)) {
            cases.push(case);
        }
    }
    search.found.sort_by(|(a, one), (b, other)| {
        (!one.update.is_empty(), &a.kind).cmp(&(!other.update.is_empty(), &b.kind))
    });
    let finding = |(difference, case): &(Difference, Case)| {
        Finding::refuted(Property::Equivalent, difference.detail.clone(), search.witness(case))
    };
    search.found.iter().map(finding).collect()
}

impl Case {
    fn spellings(&self) -> BTreeSet<&str> {
        self.options.iter().chain(&self.update).map(|choice| choice.spelling.as_str()).collect()
    }

    /// The cases with a smaller number in one of its choices, the smallest first.
    fn with_smaller(&self, place: usize, options: &Options) -> Vec<Self> {
        let with = |smaller: Choice| {
            let mut case = self.clone();
            if let Some(own) = case.options.iter_mut().chain(&mut case.update).nth(place) {
                *own = smaller;
            }
            case
        };
        let choice = self.options.iter().chain(&self.update).nth(place);
        choice.into_iter().flat_map(|choice| options.smaller(choice)).map(with).collect()
    }

    /// The cases with one thing less.
    fn simpler(&self) -> Vec<Self> {
        let without = |list: &[Choice], place: usize| [&list[..place], &list[place + 1..]].concat();
        let updates =
            (0..self.update.len()).map(|it| Self { update: without(&self.update, it), ..self.clone() });
        let options =
            (0..self.options.len()).map(|it| Self { options: without(&self.options, it), ..self.clone() });
        updates.chain(options).chain((self.user > 0).then(|| Self { user: 0, ..self.clone() })).collect()
    }
}

impl Search<'_> {
    fn change(&self, case: &mut Case, rng: &mut Rng) {
        match rng.u8(..12) {
            0 => case.user = rng.usize(..self.options.users.len()),
            1 => case.update.clear(),
            2 | 3 if !case.options.is_empty() => drop(case.options.remove(rng.usize(..case.options.len()))),
            roll => {
                let (is_update, most) = if roll < 6 { (true, 2) } else { (false, MAX_OPTIONS) };
                let Some(choice) = self.options.pick(rng, is_update) else { return };
                let list = if is_update { &mut case.update } else { &mut case.options };
                list.retain(|other| other.topic != choice.topic);
                if list.len() == most {
                    list.remove(rng.usize(..most));
                }
                list.insert(list.partition_point(|other| other.topic < choice.topic), choice);
            }
        }
    }

    fn witness(&self, case: &Case) -> Witness {
        let words = |list: &[Choice]| Vec::from_iter(list.iter().map(|choice| choice.word.clone()));
        let (interactive, options): (Vec<_>, Vec<_>) =
            words(&case.options).into_iter().partition(|it| it == INTERACTIVE);
        let command = interactive.into_iter().next().unwrap_or_else(|| "sbatch".to_owned());
        let (counts, options): (Vec<_>, Vec<_>) =
            options.into_iter().partition(|it| it.starts_with(ARGUMENTS));
        let count = counts.first().and_then(|it| it.parse().ok()).filter(|count| *count <= LONGEST);
        let arguments = vec!["a".to_owned(); count.unwrap_or(0)];
        let script = (command == "sbatch").then(|| "job.sh".to_owned());
        Witness {
            user: self.options.users[case.user].clone(),
            submit: [command].into_iter().chain(options).chain(script).chain(arguments).collect(),
            updates: Vec::from_iter((!case.update.is_empty()).then(|| words(&case.update).join(" "))),
            actor: None,
            now: None,
            host: None,
            counts: Default::default(),
            spank_options: Vec::new(),
        }
    }

    /// The calls under each policy, unless Slurm's own command would refuse a line.
    fn play(&mut self, case: &Case, starts_afresh: bool) -> Option<[Vec<Call>; 2]> {
        let (scenario, mut fresh) = (self.witness(case).scenario(self.facts), Default::default());
        let scripts = self.scripts.as_mut().filter(|_| !starts_afresh).unwrap_or(&mut fresh);
        let mut calls = |side: usize| {
            let played =
                scenario.play_next(self.policies[side], &Witness::any_script, &mut scripts[side]).ok()?;
            Some(Vec::from_iter(played.steps.into_iter().flat_map(|step| step.calls)))
        };
        Some([calls(0)?, calls(1)?])
    }

    /// Whether a difference is known from options that the case has too, or has its share of lines.
    fn is_known(&self, difference: &Difference, case: &Case) -> bool {
        let alike = Vec::from_iter(self.found.iter().filter(|(known, _)| known.kind == difference.kind));
        let is_full = alike.len() >= MAX_LINES || alike.is_empty() && self.found.len() >= MAX_KINDS;
        is_full || alike.iter().any(|(_, known)| known.spellings().is_subset(&case.spellings()))
    }

    fn add(&mut self, difference: &Difference, case: &Case) {
        if self.is_known(difference, case) {
            return;
        }
        let Some(mut least) = self.shown(difference, case.clone()) else {
            // It took the jobs before it.
            self.scripts = None;
            return;
        };
        while let Some(simpler) = least.1.simpler().into_iter().find_map(|it| self.shown(difference, it)) {
            least = simpler;
        }
        if self.is_known(&least.0, &least.1) {
            return;
        }
        for place in 0..least.1.options.len() + least.1.update.len() {
            let mut smaller = least.1.with_smaller(place, &self.options).into_iter();
            least = smaller.find_map(|it| self.shown(difference, it)).unwrap_or(least);
        }
        self.found.push(least);
    }

    /// The difference of this kind that a case shows when the scripts start afresh.
    fn shown(&mut self, difference: &Difference, case: Case) -> Option<(Difference, Case)> {
        let calls = self.play(&case, true)?;
        Some((differences(self.policies, &calls).into_iter().find(|it| it.kind == difference.kind)?, case))
    }
}
