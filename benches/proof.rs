//! How the time to prove all properties grows with a policy's queues, and with the users in the facts.
#![allow(clippy::panic, clippy::unwrap_used, reason = "a failed step fails the benchmark")]

#[allow(dead_code, reason = "the other benchmarks use the rest")]
mod cori_parts;
#[allow(dead_code, reason = "the other benchmarks use the rest")]
mod turns;

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use jobweir_engine::Revision;
use jobweir_policy::{ClusterFacts, Policy};
use jobweir_prove::{Options, Outcome, Property, prove};

const QUEUES: [usize; 2] = [250, 2000];
const COPIES_OF_CORI: [i64; 2] = [10, 40];
const USERS: [usize; 2] = [10_000, 100_000];
const ROUNDS: usize = 3;

/// A policy with its facts, and the size of whichever grows.
struct Site<'s>(usize, &'s Policy, Arc<ClusterFacts>);

fn main() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../site-policies/cori");
    let cluster = fs::read_to_string(folder.join("cluster.yaml")).unwrap();
    let (cori, facts) = (Revision::load(&folder.join("policy.yaml")).unwrap(), read_facts(&cluster));
    println!("cori: {:.2} s", seconds(&Site(0, cori.policy(), facts.clone())));

    if turns::is_chosen("queues") {
        let kinds: [(&str, &dyn Fn(usize) -> String); 3] = [
            ("queues by QOS", &|n| format!("Qos: q{n}")),
            ("queues by a pattern of names", &|n| format!("NameGlob: 'p{n}-*'")),
            ("queues by bands of nodes", &|n| format!("MinNodes: {}, MaxNodes: {}", 4 * n + 1, 4 * n + 4)),
        ];
        for (name, criteria) in kinds {
            let policies = QUEUES.map(|count| with_queues(count, criteria));
            compare(name, [0, 1].map(|it| Site(QUEUES[it], &policies[it], Arc::default())));
        }
        let policies =
            COPIES_OF_CORI.map(|copies| cori_parts::compiled(&cori_parts::repeated(&folder, copies)));
        let queues = |policy: &Policy| policy.ir().stage(jobweir_policy::ir::Stage::Queue).len();
        compare("copies of Cori's queues", policies.each_ref().map(|it| Site(queues(it), it, facts.clone())));
    }
    if turns::is_chosen("users") {
        compare("users of Cori", USERS.map(|count| Site(count, cori.policy(), with_users(&cluster, count))));
    }
}

fn read_facts(text: &str) -> Arc<ClusterFacts> {
    ClusterFacts::from_yaml("cluster.yaml", text).unwrap().into()
}

/// Each queue has a limit and a QOS of its own, and an invariant covers them all.
fn with_queues(count: usize, criteria: &dyn Fn(usize) -> String) -> Policy {
    let queue = |n| {
        let (criteria, limit) = (criteria(n), 4 * n + 4);
        format!(
            "  q{n}: {{MatchingCriteria: {{{criteria}}}, Requirements: {{RequireMaxNodes: {limit}}}, \
             Apply: {{ExecutionQos: x{n}}}}}\n"
        )
    };
    let invariant = format!("{{Label: size, Requirements: {{RequireMaxNodes: {}}}}}", 4 * count);
    Policy::from_yaml(&format!(
        "queues:\n{}invariants: [{invariant}]",
        String::from_iter((0..count).map(queue))
    ))
    .unwrap()
}

/// Cori's facts with so many more users, each with groups and two associations, and an account for every twenty.
fn with_users(cluster: &str, count: usize) -> Arc<ClusterFacts> {
    let account = |n| format!("  p{n}: {{Parent: {}}}\n", ["physics", "chemistry", "fundingb"][n % 3]);
    let user = |n| {
        let [own, other] = [n / 20, n % (count / 20)];
        format!(
            "  u{n}: {{Uid: {}, Groups: [u{n}, p{own}], DefaultAccount: p{own}, DefaultQos: normal, \
             Associations: [{{Account: p{own}}}, {{Account: p{other}, DefaultQos: debug}}]}}\n",
            10_000 + n
        )
    };
    let (accounts, users) =
        (String::from_iter((0..count / 20).map(account)), String::from_iter((0..count).map(user)));
    read_facts(&cluster.replace("\nusers:\n", &format!("\n{accounts}users:\n{users}")))
}

fn seconds(Site(_, policy, facts): &Site<'_>) -> f64 {
    let options =
        Options { facts: facts.clone(), time_limit: Duration::from_secs(600), deadline: None, now: 0 };
    let prove_all = || {
        let findings = prove(policy, &Property::OF_ONE_POLICY, &options).unwrap();
        let open = Vec::from_iter(findings.iter().filter(|finding| finding.outcome != Outcome::Proved));
        assert!(open.is_empty(), "{open:?}");
    };
    turns::timed(prove_all).as_secs_f64()
}

/// Proves the small and the large site in turns, and prints the round with the middle ratio.
fn compare(name: &str, sites: [Site<'_>; 2]) {
    let mut rounds = [(); ROUNDS].map(|()| sites.each_ref().map(seconds));
    rounds.sort_by(|[a, b], [c, d]| (b / a).total_cmp(&(d / c)));
    let ([short, long], [Site(few, ..), Site(many, ..)]) = (rounds[ROUNDS / 2], sites);
    println!(
        "{name}: {few} in {short:.2} s, {many} in {long:.2} s; {:.1} times the time for {} times as many",
        long / short,
        many / few
    );
}
