//! The time to prove all properties of Cori, and of a policy with ten times its queues.
#![allow(clippy::panic, clippy::unwrap_used, reason = "a failed step fails the benchmark")]

#[allow(dead_code, reason = "the other benchmarks use the rest")]
mod cori_parts;

use std::fs;
use std::path::Path;
use std::time::Duration;

use criterion::{Criterion, SamplingMode};
use jobweir_engine::Revision;
use jobweir_policy::ClusterFacts;
use jobweir_prove::{Options, Outcome, Property, prove};

fn main() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../site-policies/cori");
    let facts =
        ClusterFacts::from_yaml("cluster.yaml", &fs::read_to_string(folder.join("cluster.yaml")).unwrap());
    let options = Options {
        facts: facts.unwrap().into(),
        time_limit: Duration::from_secs(600),
        deadline: None,
        now: 0,
    };
    let (cori, tenfold) = (
        Revision::load(&folder.join("policy.yaml")).unwrap(),
        cori_parts::compiled(&cori_parts::tenfold(&folder)),
    );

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
