//! The reconstructed Cori policy: the results on NERSC's slides, its stated size, and its updates.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use jobweir_engine::{ClusterFacts, Field, Input, Job, Record, Revision, decide};
use serde_json::{Value, json};

use crate::product::{Ran, built, checkout, command};

#[allow(dead_code, reason = "the benchmarks use the rest")]
#[path = "../benches/cori_parts.rs"]
pub mod parts;

pub fn path(name: &str) -> PathBuf {
    checkout("site-policies/cori").join(name)
}

pub fn revision() -> Revision {
    Revision::load(&path("policy.yaml")).unwrap_or_else(|error| panic!("{error}"))
}

pub fn cluster() -> Arc<ClusterFacts> {
    Arc::new(
        ClusterFacts::from_yaml("cluster.yaml", &fs::read_to_string(path("cluster.yaml")).unwrap()).unwrap(),
    )
}

/// Submissions that between them reach every queue and every execution QOS, and many refusals.
pub fn assorted_submissions() -> Vec<Input> {
    let cluster = cluster();
    let shapes = [
        Job::new(),
        Job::new().with(Field::Features, "haswell").with(Field::Interactive, true),
        Job::new().with(Field::Features, "knl,quad").with(Field::Interactive, true),
        Job::new().with(Field::Features, "knl,flat"),
        Job::new().with(Field::Features, "knl").with(Field::TimeMin, 5),
        Job::new().with(Field::Features, "knl").with(Field::Nodes, 9000).with(Field::TimeLimit, 2880),
        Job::new().with(Field::Nodes, 2000),
        Job::new().with(Field::Gres, "gpu:1"),
        Job::new().with(Field::Reservation, "r"),
        Job::new().with(Field::Reservation, "r").with(Field::Exclusive, true).with(Field::Features, "knl"),
    ];
    let names = "debug regular premium shared interactive gpu flex low overrun realtime telescope special";
    let mut jobs = Vec::new();
    for qos in names.split(' ') {
        // `special` needs an account to have its own QOS; Slurm refuses the others.
        let has_qos = |account: &str| cluster.qos.contains_key(format!("special_{account}").as_str());
        let is_tried = |account: &str| match qos {
            "special" => has_qos(account),
            _ => ["m1", "m2", "m3", "m4", "m5", "m6"].contains(&account),
        };
        for account in cluster.accounts.keys().filter(|account| is_tried(account)) {
            let job = |shape: &Job| shape.clone().with(Field::Qos, qos).with(Field::Account, account.clone());
            jobs.extend(shapes.iter().map(job));
        }
    }
    jobs.into_iter().map(|job| Input::submission(job, "alice", Arc::clone(&cluster))).collect()
}

/// The steps of `jobweir explain`, with or without the cluster's facts.
fn explain(facts: bool, words: &str) -> Vec<Value> {
    let mut jobweir = command(built("jobweir"));
    jobweir.current_dir(path("")).args(["explain", "--user", "alice", "--format", "json"]);
    jobweir.args(facts.then_some("--cluster=cluster.yaml")).args(shlex::split(words).unwrap());
    Ran::of(&mut jobweir).json()["steps"].as_array().unwrap().clone()
}

/// An accepted step as `QOS partition GRES`, or a refused one as `refused: why`.
fn outcome(step: &Value) -> String {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    match step["verdict"].as_str().unwrap() {
        "accept" => ["Qos", "Partition", "Gres"].map(|field| text(&step["job"][field])).join(" "),
        _ => format!("refused: {}", text(&step["messages"][0])),
    }
}

fn outcomes(words: &str) -> Vec<String> {
    explain(true, words).iter().map(outcome).collect()
}

#[test]
fn the_user_interface_table_holds_exactly_with_or_without_facts() {
    let routed = |qos, partition| json!({"Qos": qos, "Partition": partition, "Gres": "craynetwork:1"});
    let shared =
        json!({"Qos": "shared", "Partition": "shared", "Features": "shared", "Gres": "craynetwork:0"});
    let rows = [
        ("-- sbatch -q regular -N 8192 -C knl", Some(routed("regular_knl_0", "regular"))),
        ("--update qos=premium -- sbatch -q regular -N 8192 -C knl", Some(routed("premium", "regular"))),
        ("-- sbatch -q shared -c 4", Some(shared)),
        ("-- sbatch -q shared -c 36", None),
        ("-- sbatch -N 500 -C knl", Some(routed("debug_knl", "debug"))),
    ];
    for (facts, (words, expected)) in
        [true, false].into_iter().flat_map(|facts| rows.iter().map(move |row| (facts, row)))
    {
        let step = explain(facts, words).pop().unwrap();
        let Some(expected) = expected.as_ref().and_then(Value::as_object) else {
            assert!(outcome(&step).contains("at most 32 CPUs per node"), "{step}");
            continue;
        };
        assert_eq!((&step["verdict"], &step["messages"]), (&json!("accept"), &json!([])), "{words}");
        assert!(expected.iter().all(|(field, value)| step["job"][field] == *value), "{words}: {step}");
        let mut changed =
            step["changes"].as_array().unwrap().iter().map(|change| change["field"].as_str().unwrap());
        assert!(changed.all(|field| expected.contains_key(field)), "{words}: {step}");
    }
}

#[test]
fn the_slides_other_examples_hold() {
    let cases = [
        ("--qos regular -N 5", "regular_1 regular craynetwork:1"),
        ("--qos regular -N 5000", "regular_0 regular craynetwork:1"),
        ("", "debug debug craynetwork:1"),
        ("-q debug", "debug debug craynetwork:1"),
        ("-p debug", "debug debug craynetwork:1"),
        ("-p debug -q debug", "debug debug craynetwork:1"),
        ("--reservation=myres --exclusive -C knl", "resv resv craynetwork:1"),
        ("--reservation=myres -c 32", "resv_shared resv_shared craynetwork:0"),
        ("-q special -A ResGroup1", "special_resgroup1 regular craynetwork:1"),
        ("-q special", "special_m1 regular craynetwork:1"),
    ];
    for (options, expected) in cases {
        assert_eq!(outcomes(&format!("-- sbatch {options}")), [expected], "{options}");
    }
}

#[test]
fn refusals_say_why() {
    let cases = [
        ("--reservation=myres --exclusive", "architecture"),
        ("--reservation=myres -c 33", "at most 32 CPUs per node"),
        ("-q regular_0", "queue"),
        ("-q low -C knl -A m2", "the low QOS is for accounts under fundinga"),
        ("-q regular --gres=gpu:1", "only the gpu QOS has GPUs"),
        ("-q telescope -A m3", "realtime_m4 is only for account m4"),
        ("-q realtime -A m3 -N 33", "at most 32 nodes"),
        ("-C knl,quad,flat", "queue `debug_knl` offers the node modes quad, cache; you asked for flat"),
        ("-q regular -C flat", "queue `regular` offers the node modes quad, cache; you asked for flat"),
        ("-q premium -C knl -N 9000 -t 2-0", "could be charged 69120000 hours"),
    ];
    for (options, words) in cases {
        let outcome = outcomes(&format!("-- sbatch {options}")).concat();
        assert!(outcome.starts_with("refused") && outcome.contains(words), "{options}: {outcome}");
    }
}

#[test]
fn a_job_moves_between_queues_as_it_grows_and_shrinks() {
    let updates = "--update NumNodes=80 --update NumNodes=1400 --update NumNodes=5000 --update NumNodes=1399";
    for (options, small, large) in
        [("", "regular_1", "regular_0"), ("-C knl", "regular_knl_1", "regular_knl_0")]
    {
        let expected = [small, small, large, large, small].map(|qos| format!("{qos} regular craynetwork:1"));
        assert_eq!(outcomes(&format!("{updates} -- sbatch -q regular -N 50 {options}")), expected);
    }
}

#[test]
fn no_update_gets_a_job_that_would_be_refused_or_routed_otherwise_if_submitted() {
    let revision = revision();
    let policy = revision.policy();
    let updates = [
        Job::new().with(Field::Nodes, 3000).with(Field::NodesUpTo, 3000),
        Job::new().with(Field::Qos, "premium"),
        Job::new().with(Field::Account, "m2"),
        Job::new().with(Field::Features, "knl&flat"),
        Job::new().with(Field::Reservation, ""),
    ];
    let mut accepted = 0;
    for first in assorted_submissions() {
        let submitted = decide(policy, &first);
        for update in updates.iter().filter(|_| submitted.is_accepted()) {
            let record = Record::after(policy, &first, &submitted);
            let updated = decide(policy, &first.update(update.clone(), record, "alice"));
            if updated.is_accepted() {
                let mut fresh = first.clone();
                update.iter().for_each(|(field, value)| fresh.request.put(field, field.normal(Some(value))));
                let fresh = decide(policy, &fresh);
                assert_eq!(
                    (&fresh.refusal, &fresh.queue),
                    (&None, &updated.queue),
                    "{:?} {update:?}",
                    first.request
                );
                accepted += 1;
            }
        }
    }
    assert!(accepted > 1000, "{accepted}");
}

#[test]
fn it_has_the_size_that_the_slides_state() {
    let policy = parts::with_generated_queues(&path(""));
    let queues = policy["queues"].as_mapping().unwrap();
    let sets = queues.values().map(|queue| queue["MatchingCriteria"].as_sequence().unwrap().len());
    assert_eq!((queues.len(), sets.sum::<usize>()), (22, 50));

    let (revision, cluster) = (revision(), cluster());
    let (mut reached, mut execution_qos) = (BTreeSet::new(), BTreeSet::new());
    for decision in assorted_submissions().iter().map(|input| decide(revision.policy(), input)) {
        if decision.is_accepted() {
            execution_qos.extend(decision.job.text(Field::Qos).cloned());
            reached.extend(decision.queue);
        }
    }
    assert_eq!((reached.len(), execution_qos.len()), (22, 44));
    assert!(execution_qos.iter().eq(cluster.qos.keys().filter(|qos| *qos != "normal")));

    let tops = cluster.accounts.iter().filter(|(_, account)| account.parent.as_deref() == Some("root"));
    assert!(tops.map(|(name, _)| name).eq(["fundinga", "fundingb"].iter()));
}

#[test]
fn the_funding_hierarchy_chooses_the_qos() {
    let moved = outcomes("--update Account=m2 -- sbatch -q overrun -C knl");
    assert_eq!(moved, ["overrun_a_knl regular craynetwork:1", "overrun_b_knl regular craynetwork:1"]);
}

#[test]
fn check_finds_nothing_to_say() {
    let ran =
        Ran::of(command(built("jobweir")).current_dir(path("")).args(["check", "--cluster=cluster.yaml"]));
    assert!(ran.status == 0 && !format!("{ran:?}").contains("warning:"), "{ran:?}");
}

#[test]
fn the_benchmarks_policy_without_the_extension_routes_alike() {
    let (whole, plain) = (revision(), parts::compiled(&parts::in_yaml_alone(&path(""))));
    for input in assorted_submissions() {
        let decision = decide(whole.policy(), &input);
        assert_eq!(decide(&plain, &input).queue, decision.queue, "{:?}", input.request);
    }
}
