//! The time to prove all properties of Cori, and of a policy with ten times its queues.
#![allow(clippy::panic, clippy::unwrap_used, reason = "a failed step fails the benchmark")]

mod cori_parts;

use std::fs;
use std::path::Path;
use std::time::Duration;

use criterion::{Criterion, SamplingMode};
use jobweir_engine::Revision;
use jobweir_policy::{ClusterFacts, Policy};
use jobweir_prove::{Options, Outcome, Property, prove};
use serde_yaml::{Mapping, Value};

/// Cori's queues in YAML alone, and nine copies of them above those, each for one wckey.
fn tenfold(folder: &Path) -> Policy {
    let mut policy = cori_parts::in_yaml_alone(folder);
    let queues = policy["queues"].as_mapping().unwrap().clone();
    let copy = |tier: i64, (name, queue): (&Value, &Value)| {
        let mut queue = queue.clone();
        for set in queue["MatchingCriteria"].as_sequence_mut().unwrap() {
            set["Wckey"] = format!("tier{tier}").into();
        }
        queue["EvaluationPriority"] = (queue["EvaluationPriority"].as_i64().unwrap() + tier * 10_000).into();
        (format!("{}_{tier}", name.as_str().unwrap()).into(), queue)
    };
    let copies: Mapping =
        (1..10).flat_map(|tier| queues.iter().map(move |queue| copy(tier, queue))).collect();
    policy["queues"].as_mapping_mut().unwrap().extend(copies);
    cori_parts::compiled(&policy)
}

fn main() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../site-policies/cori");
    let facts =
        ClusterFacts::from_yaml("cluster.yaml", &fs::read_to_string(folder.join("cluster.yaml")).unwrap());
    let options =
        Options { facts: facts.unwrap().into(), time_limit: Duration::from_secs(600), deadline: None };
    let (cori, tenfold) = (Revision::load(&folder.join("policy.yaml")).unwrap(), tenfold(&folder));

    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let mut group = criterion.benchmark_group("proof");
    group.sampling_mode(SamplingMode::Flat);
    for (name, policy) in [("cori", cori.policy()), ("220 queues", &tenfold)] {
        group.bench_function(name, |b| {
            b.iter(|| {
                let findings = prove(policy, &Property::OF_ONE_POLICY, &options).unwrap();
                assert!(findings.iter().all(|finding| finding.outcome == Outcome::Proved), "{findings:?}");
            });
        });
    }
    group.finish();
    criterion.final_summary();
}
