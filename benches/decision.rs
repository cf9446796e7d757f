//! The time of one Cori decision on mixed jobs: beside the same policy in Lua, and as the policy grows.
//!
//! Arguments choose among `lua`, `extension`, `nodes`, `queues` and `tables`. Without any, all run.
#![allow(clippy::panic, clippy::unwrap_used, reason = "a failed step fails the benchmark")]

#[allow(dead_code, reason = "the other benchmarks use the rest")]
mod cori_parts;
mod mixed_jobs;
mod native_lua;
mod turns;

use std::collections::BTreeSet;
use std::fs;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use jobweir_engine::{ClusterFacts, Decision, Field, Policy, Revision, decide};
use mixed_jobs::Call;
use native_lua::{LUA_5_1, LUAJIT, Script};
use turns::{Times, timed};

/// In one round.
const CALLS: usize = 2000;
const MISTAKES_IN_PERCENT: u32 = 10;
const TABLE_ENTRIES: u32 = 1_000_000;

/// Every job looks its user up in both tables. Their entries refuse none.
const TABLES: &str = "
tables:
  members: {File: members.txt}
  most_nodes: {File: most_nodes.txt}
preprocess:
  - Label: members
    Requirements: {RequireUser: {Table: members}, RequireMaxNodes: '${most_nodes[User]}'}";

fn main() {
    let cori = cori_parts::compiled(&cori_parts::in_yaml_alone(&folder()));
    let parts = [beside_lua, with_extension, more_nodes, more_queues, large_tables];
    for (name, part) in ["lua", "extension", "nodes", "queues", "tables"].into_iter().zip(parts) {
        if turns::is_chosen(name) {
            part(&cori);
        }
    }
}

fn beside_lua(cori: &Policy) {
    println!(
        "\n| Calls | Refused | YAML alone | Lua 5.1 | Ratio | LuaJIT | Ratio |\n|---|---|---|---|---|---|---|"
    );
    let source = cori_parts::script_of_yaml_alone(&folder());
    for (name, is_update) in [("Mixed", None), ("Submissions", Some(false)), ("Updates", Some(true))] {
        let is_wanted = |call: &Call| is_update.is_none_or(|wanted| call.submission.is_some() == wanted);
        let calls: Vec<_> = mixed(cori).filter(is_wanted).take(CALLS).collect();
        let decisions = decisions(cori, &calls);
        let [lua, jit] = [LUA_5_1, LUAJIT].map(|library| Script::new(library, &source, &calls));
        [&lua, &jit].iter().for_each(|script| script.assert_decides(cori, &calls));
        let [own, lua, jit] = turns::take([
            &mut || decide_all(cori, &calls),
            &mut || timed(|| lua.make_all_calls()),
            &mut || timed(|| jit.make_all_calls()),
        ]);
        let refused = decisions.iter().filter(|decision| !decision.is_accepted()).count() * 100 / CALLS;
        println!(
            "| {name} | {refused}% | {} | {} | {} |",
            each(&own),
            beside(&lua, &own),
            beside(&jit, &own)
        );
    }
}

/// Nearly every call gets a fresh instance, for a key and a field.
fn with_extension(cori: &Policy) {
    let revision = Revision::load(&folder().join("policy.yaml")).unwrap();
    let (whole, source) = (revision.policy(), fs::read_to_string(folder().join("job_submit.lua")).unwrap());
    let calls: Vec<_> = mixed(whole).take(CALLS).collect();
    let lua = Script::new(LUA_5_1, &source, &calls);
    lua.assert_decides(whole, &calls);
    let [alone, whole, lua] =
        turns::take([&mut || decide_all(cori, &calls), &mut || decide_all(whole, &calls), &mut || {
            timed(|| lua.make_all_calls())
        }]);
    println!(
        "\n| YAML alone | With the extension | Ratio | Lua 5.1 with its checks | Ratio |\n|---|---|---|---|---|"
    );
    println!("| {} | {} | {} |", each(&alone), beside(&whole, &alone), beside(&lua, &alone));
}

fn more_nodes(cori: &Policy) {
    let facts = fs::read_to_string(folder().join("cluster.yaml")).unwrap();
    let tenfold = facts.replace("0001-9685", "00001-96850").replace("0001-2385", "00001-23850");
    assert_ne!(facts, tenfold);
    let [few, many] = [facts, tenfold].map(|facts| Vec::from_iter(mixed_on(cori, &facts).take(CALLS)));
    let [few, many] = turns::take([&mut || decide_all(cori, &few), &mut || decide_all(cori, &many)]);
    println!("\n| 12,070 nodes | 120,700 nodes | Ratio |\n|---|---|---|");
    println!("| {} | {} |", each(&few), beside(&many, &few));
}

fn more_queues(cori: &Policy) {
    let tenfold = cori_parts::compiled(&cori_parts::tenfold(&folder()));
    let mut calls: Vec<_> = mixed(cori).take(CALLS).collect();
    for (tier, Call { input, .. }) in (0..10).cycle().zip(&mut calls) {
        let job = input.record.as_mut().map_or(&mut input.request, |record| &mut record.job);
        job.set(Field::Wckey, format!("tier{tier}"));
    }
    let reached: BTreeSet<_> = decisions(&tenfold, &calls).into_iter().filter_map(|it| it.queue).collect();
    assert!(reached.len() > 180, "the jobs reach only {reached:?}");
    let [few, many] = turns::take([&mut || decide_all(cori, &calls), &mut || decide_all(&tenfold, &calls)]);
    println!("\n| 22 queues | 220 queues | Ratio | Queues reached |\n|---|---|---|---|");
    println!("| {} | {} | {} |", each(&few), beside(&many, &few), reached.len());
}

fn large_tables(cori: &Policy) {
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let mut policy = cori_parts::in_yaml_alone(&folder());
    let added: serde_yaml::Value = serde_yaml::from_str(TABLES).unwrap();
    policy["tables"] = added["tables"].clone();
    policy["preprocess"].as_sequence_mut().unwrap().insert(0, added["preprocess"][0].clone());
    let write = |name, text: String| fs::write(scratch.path().join(name), text).unwrap();
    write("policy.yaml", serde_yaml::to_string(&policy).unwrap());
    write("members.txt", (0..TABLE_ENTRIES).map(|user| format!("u{user}\n")).collect());
    write("most_nodes.txt", (0..TABLE_ENTRIES).map(|user| format!("u{user} {}\n", 10_000 + user)).collect());
    let revision =
        Revision::load(&scratch.path().join("policy.yaml")).unwrap_or_else(|error| panic!("{error}"));

    // Each round has other users, or their entries would wait in the processor's cache.
    let with_any_users = |policy| {
        let (mut calls, mut random) = (mixed(cori).take(CALLS).collect::<Vec<_>>(), Rng::with_seed(1));
        let verdicts = |policy, calls: &[Call]| -> Vec<_> {
            decisions(policy, calls).into_iter().map(|decision| decision.refusal).collect()
        };
        let mut rename = move |calls: &mut [Call]| {
            calls
                .iter_mut()
                .for_each(|call| call.input.user = format!("u{}", random.u32(..TABLE_ENTRIES)).into());
        };
        rename(&mut calls);
        assert_eq!(verdicts(policy, &calls), verdicts(cori, &calls));
        move || {
            rename(&mut calls);
            decide_all(policy, &calls)
        }
    };
    let [without, with] = turns::take([&mut with_any_users(cori), &mut with_any_users(revision.policy())]);
    println!("\n| No tables | Two of {TABLE_ENTRIES} entries | Ratio |\n|---|---|---|");
    println!("| {} | {} |", each(&without), beside(&with, &without));
}

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../site-policies/cori")
}

fn mixed(policy: &Policy) -> impl Iterator<Item = Call> {
    mixed_on(policy, &fs::read_to_string(folder().join("cluster.yaml")).unwrap())
}

fn mixed_on<'p>(policy: &'p Policy, facts: &str) -> impl Iterator<Item = Call> + use<'p> {
    let facts = Arc::new(ClusterFacts::from_yaml("cluster.yaml", facts).unwrap());
    // The script must accept a job before it can be updated.
    let is_comparable = |call: &Call| call.submission.is_none() || !call.is_beyond_a_script(policy);
    mixed_jobs::calls(policy, facts, MISTAKES_IN_PERCENT).filter(is_comparable)
}

fn decisions(policy: &Policy, calls: &[Call]) -> Vec<Decision> {
    calls.iter().map(|call| decide(policy, &call.input)).collect()
}

/// It stays a function of its own, so that a profile can be limited to it.
#[inline(never)]
fn decide_all(policy: &Policy, calls: &[Call]) -> Duration {
    timed(|| calls.iter().for_each(|call| drop(black_box(decide(policy, black_box(&call.input))))))
}

/// A cell with the time of one call.
fn each(times: &Times) -> String {
    format!("{:.2} µs", times.median() * 1e6 / CALLS as f64)
}

/// That cell, and one with the ratio to a base.
fn beside(times: &Times, base: &Times) -> String {
    format!("{} | {:.2}", each(times), times.over(base))
}
