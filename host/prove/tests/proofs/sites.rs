//! The site policies that need no other file: all their properties are decided, and `diff` catches their mutants.

use std::fs;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use jobweir_policy::ir::SERVICE_LEVEL_KEYS;
use jobweir_policy::{ClusterFacts, Policy};
use jobweir_prove::Outcome;

use crate::audit::{Answers, NO_HURRY, ran_out_of_time};
use crate::history::{Sight, Sights, Site};

/// How many bounds, and how many names, are mutated in each policy.
const MUTANTS: usize = 4;

/// The keys whose values have no part in a decision that `diff` compares.
const WORDING: [&str; 6] = ["version", "Label", "Description", "Message", "Warn", "Reject"];

/// The mutants that change no decision: the site, the mutated line, and why.
const EQUIVALENT: &[(&str, &str, &str)] = &[
    ("best-fit-partitions", "EvaluationPriority: 5", "`cpu48` ties with `interact`, which comes first"),
    (
        "best-fit-partitions",
        "MatchingCriteria: {AskedPartition: None, MaxGpus: 1, CpusPerNode: 48, MaxMemoryPerNode: 180G}",
        "no partition takes one GPU with 48 CPUs",
    ),
    ("directory-accounts", "EvaluationPriority: 2", "`long` ties with `medium`, which comes first"),
    ("directory-accounts", "EvaluationPriority: 4", "`short` was the highest already"),
    ("licences", "EvaluationPriority: 4", "`large` ties with `premium`, which takes other jobs"),
    ("licences", "EvaluationPriority: 5", "`premium` was the highest already"),
    ("moab", "EvaluationPriority: 2", "`long` was the highest already"),
    ("nesi", "EvaluationPriority: 4", "`postgraduate` ties with `proposal-development`, which comes first"),
    ("nesi", "EvaluationPriority: 5", "`proposal-development` was the highest already"),
    ("strict-ratios", "MatchingCriteria: {TimeUntilMaintenance: 1}", "the rule only warns"),
    (
        "strict-ratios",
        "MatchingCriteria: {MinTimeUntilMaintenance: 2, Holds: TimeUntilMaintenance < TimeLimit}",
        "likewise",
    ),
    ("whole-nodes", "DefaultTimeLimit: 5h", "the next action caps it at 4h"),
];

struct Source {
    name: String,
    text: String,
    facts: Arc<ClusterFacts>,
}

impl Source {
    fn all() -> Vec<Self> {
        let folders =
            fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../site-policies")).unwrap();
        let read = |folder: fs::DirEntry| {
            let file = |name| fs::read_to_string(folder.path().join(name)).unwrap();
            let facts = ClusterFacts::from_yaml("cluster.yaml", &file("cluster.yaml")).unwrap();
            let name = folder.file_name().into_string().unwrap();
            Self { name, text: file("policy.yaml"), facts: Arc::new(facts) }
        };
        let mut sources: Vec<_> =
            folders.map(Result::unwrap).filter(|entry| entry.path().is_dir()).map(read).collect();
        sources.retain(|source| !source.text.contains("\nextensions:") && !source.text.contains("{File:"));
        sources.retain(|source| !source.text.contains("\ninclude:"));
        sources.sort_by(|a, b| a.name.cmp(&b.name));
        assert!(sources.len() >= 6);
        sources
    }

    fn against(&self, other: Option<Policy>) -> Site {
        Site { policy: Policy::from_yaml(&self.text).unwrap(), other, facts: self.facts.clone() }
    }

    /// The words in the values of the policy's tests and actions.
    fn words(&self) -> Vec<Range<usize>> {
        let is_letter = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
        let offset = |part: &str| part.as_ptr().addr() - self.text.as_ptr().addr();
        let has_key = |line: &str, keys: &[&str]| keys.iter().any(|key| line.contains(&format!("{key}:")));
        let mut section = "";
        let lines = self.text.lines().filter(|line| {
            if line.starts_with(char::is_lowercase) {
                section = line.split(':').next().unwrap();
            }
            match section {
                "accounts" | "invariants" | "settings" => false,
                // The other keys are for sacctmgr.
                "qos" => has_key(line, &SERVICE_LEVEL_KEYS),
                // Offline, an option is known by its own name.
                "spank" if has_key(line, &["Plugin"]) => false,
                "licenses" if has_key(line, &["Resource", "Notice"]) => false,
                _ => !has_key(line, &WORDING),
            }
        });
        let values = lines.filter_map(|line| Some(line.split('#').next()?.split_once(": ")?.1));
        let words =
            values.flat_map(|value| value.split(|letter| !is_letter(letter))).filter(|word| !word.is_empty());
        words.map(|word| offset(word)..offset(word) + word.len()).collect()
    }

    /// A sample of the valid mutants, each with its changed line.
    fn mutants(&self, mutate: fn(&str) -> Option<String>) -> Vec<(String, Policy)> {
        let mut words = self.words();
        Rng::with_seed(1).shuffle(&mut words);
        let mutant = |word: Range<usize>| {
            let mut text = self.text.clone();
            text.replace_range(word.clone(), &mutate(&self.text[word.clone()])?);
            let line = text.lines().nth(text[..word.start].matches('\n').count())?.trim().to_owned();
            Some((line, Policy::from_yaml(&text).ok()?))
        };
        words.into_iter().filter_map(mutant).take(MUTANTS).collect()
    }
}

/// A number is raised by one, in whatever unit it has.
fn next_bound(word: &str) -> Option<String> {
    let digits = word.trim_end_matches(char::is_alphabetic);
    Some(format!("{}{}", digits.parse::<u64>().ok()? + 1, &word[digits.len()..]))
}

fn other_name(word: &str) -> Option<String> {
    word.starts_with(char::is_lowercase).then(|| format!("{word}x"))
}

/// `diff` goes on looking for more kinds of difference for as long as it may, so it gets more time only while it
/// has nothing to say.
fn first_verdict(site: &Site) -> Answers {
    let mut time_limit = Duration::from_millis(500);
    loop {
        let answers = Answers::of_diff(site, time_limit);
        let was_cut_short = answers.unknown().iter().any(|reason| ran_out_of_time(reason));
        if answers.has_witness(Sight::Difference) || !was_cut_short || time_limit >= NO_HURRY {
            return answers;
        }
        time_limit *= 4;
    }
}

/// A mutant is either caught, with a witness that bears it out, or listed as equivalent and proved so.
fn diff_catches(mutate: fn(&str) -> Option<String>) {
    let mut surprises = Vec::new();
    for source in Source::all() {
        let mutants = source.mutants(mutate);
        assert!(!mutants.is_empty(), "{} has no mutants", source.name);
        for (line, mutant) in mutants {
            let site = source.against(Some(mutant));
            let answers = first_verdict(&site);
            let is_expected =
                match EQUIVALENT.iter().any(|listed| (listed.0, listed.1) == (&source.name, &line)) {
                    true => answers.0.iter().all(|(_, finding)| finding.outcome == Outcome::Proved),
                    false => answers.has_witness(Sight::Difference),
                };
            let faults = answers.faults(&site, &Sights::new());
            if !is_expected || !faults.is_empty() {
                surprises.push(format!("{}, `{line}`: {:?} {faults:?}", source.name, answers.0[0].1));
            }
        }
    }
    assert!(surprises.is_empty(), "{surprises:#?}");
}

#[test]
fn diff_catches_a_changed_bound() {
    diff_catches(next_bound);
}

#[test]
fn diff_catches_a_changed_name() {
    diff_catches(other_name);
}

#[test]
fn each_policy_is_equivalent_to_itself() {
    for source in Source::all() {
        let answers = Answers::of_diff(&source.against(Policy::from_yaml(&source.text).ok()), NO_HURRY);
        let outcomes: Vec<_> = answers.0.iter().map(|(_, finding)| finding.outcome).collect();
        assert_eq!(outcomes, [Outcome::Proved], "{}: {:?}", source.name, answers.unknown());
    }
}

#[test]
fn no_property_is_unknown_with_or_without_facts() {
    let mut surprises = Vec::new();
    for source in Source::all() {
        for (setting, facts) in [("with facts", source.facts.clone()), ("without", Arc::default())] {
            let site = Site { facts, ..source.against(None) };
            let answers = Answers::all(&site, NO_HURRY);
            let found = [answers.unknown(), answers.faults(&site, &Sights::new())].concat();
            surprises.extend(found.iter().map(|surprise| format!("{}, {setting}: {surprise}", source.name)));
        }
    }
    assert!(surprises.is_empty(), "{surprises:#?}");
}
