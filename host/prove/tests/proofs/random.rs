//! The prover against brute force, on small random policies: 200, or 2,000 under `make release-check`.
//!
//! `JOBWEIR_SEEDS=5000..9000` tries other policies.

use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use jobweir_policy::{ClusterFacts, Policy};

use crate::audit::{Answers, ran_out_of_time, rules_out};
use crate::history::{History, SOME_DAY, Sights, Site};
use crate::sketch::policy_and_mutant;
use crate::topics::{CLUSTER, PREAMBLE, TOPICS, Topic};

const QUICK_SEEDS: Range<u64> = 0..200;
const FULL_SEEDS: Range<u64> = 0..2000;

/// A few policies would take most of the time. An answer that this cuts short is `unknown`, which is never wrong.
const BRIEFLY: Duration = Duration::from_millis(100);

/// How many of the accepted jobs get every update, at each depth.
const JOBS_UPDATED: usize = 6;

/// At most one answer in so many may be `unknown`.
const RARITY: usize = 20;

/// A long policy is proved in excerpts, and many users through a sample. One case in so many is padded to be like that.
const PADDED: u64 = 5;

/// The policy with queues before and after its own that no job of the brute force matches.
fn with_more_queues(policy: &str) -> String {
    let queue = |n| {
        format!("  more{n}: {{EvaluationPriority: {}, MatchingCriteria: {{McsLabel: l{n}}}}}\n", n % 3 - 1)
    };
    policy.replace("\nqueues:\n", &format!("\nqueues:\n{}", String::from_iter((0..64).map(queue))))
}

/// The facts with users and accounts that come before the others, and so push them out of the sample.
fn with_more_users() -> String {
    let user = |n| {
        format!("  a{n}: {{Uid: {}, Groups: [hpc, g{n}], DefaultAccount: a{n}, DefaultQos: a}}\n", 4900 + n)
    };
    let account = |n| format!("  a{n}: {{Parent: m2}}\n");
    CLUSTER.replace("accounts:\n", &format!("accounts:\n{}", String::from_iter((0..210).map(account))))
        + &String::from_iter((0..210).map(user))
}

fn clusters(is_padded: bool) -> [(&'static str, ClusterFacts); 3] {
    let cluster = if is_padded { with_more_users() } else { CLUSTER.to_owned() };
    let facts = |more| ClusterFacts::from_yaml("cluster.yaml", &format!("{cluster}{more}")).unwrap();
    [
        ("without facts", ClusterFacts::default()),
        ("with facts", facts("")),
        ("with facts, on 22.05", facts("release: '22.05'")),
    ]
}

/// One random site, and the topics that its policies speak of.
struct Case {
    site: Site,
    topics: Vec<&'static Topic>,
    description: String,
}

impl Case {
    fn new(rng: &mut Rng, is_padded: bool) -> Self {
        let topics: Vec<_> = (0..rng.u8(1..=2)).map(|_| &TOPICS[rng.usize(..TOPICS.len())]).collect();
        let (setting, facts) = rng.choice(clusters(is_padded)).unwrap();
        loop {
            let texts = policy_and_mutant(rng, &topics);
            let padded =
                texts.each_ref().map(|text| if is_padded { with_more_queues(text) } else { text.clone() });
            let [Ok(policy), Ok(mutant)] = padded.map(|text| Policy::from_yaml(&text)) else {
                continue;
            };
            let changed = texts[1].lines().filter(|line| texts[0].lines().all(|own| own != *line));
            let description = format!(
                "{}the mutant has: {}\n{setting}; padded: {is_padded}",
                &texts[0][PREAMBLE.len()..],
                changed.collect::<String>()
            );
            return Self {
                site: Site { policy, other: Some(mutant), facts: Arc::new(facts) },
                topics,
                description,
            };
        }
    }

    /// Every combination of the topics' options, then every update to some of the jobs, twice over.
    fn brute_force(&self, rng: &mut Rng) -> Sights {
        let mut sights = Sights::new();
        let mut jobs: Vec<_> = self
            .lines()
            .iter()
            .filter_map(|words| {
                let user = rng.choice(["alice", "alice", "bob", "oper", "root"]).unwrap();
                Some((user, self.site.submit(user, words, SOME_DAY)?))
            })
            .collect();
        for updates_left in (0..=2).rev() {
            jobs.iter().for_each(|(_, job)| job.note_in(&mut sights));
            jobs.retain(|(_, job)| job.is_accepted() && updates_left > 0);
            rng.shuffle(&mut jobs);
            jobs =
                jobs.iter().take(JOBS_UPDATED).flat_map(|(user, job)| self.updated(rng, user, job)).collect();
        }
        sights
    }

    fn lines(&self) -> Vec<Vec<String>> {
        let mut lines = vec!["sbatch".to_owned()];
        for topic in &self.topics {
            let longer =
                |line: &String| Vec::from_iter(topic.options.iter().map(|more| format!("{line} {more}")));
            lines.extend(lines.iter().flat_map(longer).collect::<Vec<_>>());
        }
        lines.iter().map(|line| line.split(' ').map(String::from).collect()).collect()
    }

    fn updated(&self, rng: &mut Rng, user: &'static str, job: &History) -> Vec<(&'static str, History)> {
        let each = self.topics.iter().flat_map(|topic| topic.updates).map(ToString::to_string);
        let at_once: Vec<_> = self.topics.iter().map(|topic| *rng.choice(topic.updates).unwrap()).collect();
        let update = |line: String| {
            let actor = rng.choice([user, user, user, "root"]).unwrap();
            Some((user, self.site.update(job, actor, &line)?))
        };
        each.chain([at_once.join(" "), "Name=other".to_owned()]).filter_map(update).collect()
    }
}

/// What came of some cases.
#[derive(Default)]
struct Tally {
    faults: Vec<String>,
    answers: usize,
    /// Without those that ran out of time, which depend on the machine.
    unknown: usize,
    /// For each property, how often the prover ruled its sight out, and how often brute force saw it.
    spread: BTreeMap<&'static str, [usize; 2]>,
}

impl Tally {
    /// Fails if any answer is wrong, or if too many are `unknown`.
    fn of(seeds: impl Iterator<Item = u64>) -> Self {
        let mut tally = Self::default();
        seeds.for_each(|seed| tally.add(seed));
        let Self { faults, answers, unknown, spread } = &tally;
        println!("{unknown} of {answers} answers are unknown; ruled out and shown: {spread:?}");
        assert!(faults.is_empty(), "{faults:#?}");
        assert!(unknown * RARITY <= *answers, "{unknown} of {answers} answers are unknown");
        tally
    }

    fn add(&mut self, seed: u64) {
        let mut rng = Rng::with_seed(seed);
        let case = Case::new(&mut rng, seed.is_multiple_of(PADDED));
        let seen = case.brute_force(&mut rng);
        let Ok(answers) = catch_unwind(AssertUnwindSafe(|| Answers::all(&case.site, BRIEFLY))) else {
            return self.faults.push(format!("seed {seed}: the prover panicked on\n{}", case.description));
        };
        let (faults, unknown) = (answers.faults(&case.site, &seen), answers.unknown());
        if !faults.is_empty() || !unknown.is_empty() {
            println!("\nseed {seed}\n{}\nwrong: {faults:#?}\nunknown: {unknown:#?}\n", case.description);
        }
        self.faults.extend(faults.iter().map(|fault| format!("seed {seed}: {fault}")));
        self.answers += answers.0.len();
        self.unknown += unknown.iter().filter(|reason| !ran_out_of_time(reason)).count();
        for (sight, finding) in &answers.0 {
            let [ruled_out, shown] = self.spread.entry(finding.property.into()).or_default();
            *ruled_out += usize::from(rules_out(finding));
            *shown += usize::from(seen.contains_key(sight));
        }
    }
}

fn seeds() -> Range<u64> {
    let Ok(range) = std::env::var("JOBWEIR_SEEDS") else {
        let is_full_tier = std::env::var("JOBWEIR_TIER").is_ok_and(|tier| tier == "full");
        return if is_full_tier { FULL_SEEDS } else { QUICK_SEEDS };
    };
    let (first, end) = range.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
}

/// There are two halves so that they can run side by side.
fn agrees_with_brute_force(half: u64) {
    let Tally { spread, .. } = Tally::of(seeds().filter(|seed| seed % 2 == half));
    // The comparison says something only if every property often holds and often fails.
    assert_eq!(spread.len(), 6);
    assert!(spread.values().flatten().all(|count| *count >= seeds().count() / 100), "{spread:?}");
}

#[test]
fn agrees_with_brute_force_on_even_seeds() {
    agrees_with_brute_force(0);
}

#[test]
fn agrees_with_brute_force_on_odd_seeds() {
    agrees_with_brute_force(1);
}
