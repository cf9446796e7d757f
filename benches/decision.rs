//! The time of one Cori decision, with and without its extension.
#![allow(clippy::panic, clippy::unwrap_used, reason = "a failed step fails the benchmark")]

mod cori_parts;

use std::hint::black_box;
use std::path::Path;
use std::sync::Arc;

use criterion::Criterion;
use jobweir_engine::{ClusterFacts, Field, Input, Job, Record, Revision, decide};

fn main() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../site-policies/cori");
    let revision = Revision::load(&folder.join("policy.yaml")).unwrap();
    let plain = cori_parts::compiled(&cori_parts::in_yaml_alone(&folder));
    let facts = std::fs::read_to_string(folder.join("cluster.yaml")).unwrap();
    let facts = Arc::new(ClusterFacts::from_yaml("cluster.yaml", &facts).unwrap());
    let submission = |job| Input::submission(job, "alice", Arc::clone(&facts));

    // With the extension, every one of these makes a fresh instance and calls it for a key and a field.
    let knl = Job::new().with(Field::Qos, "regular").with(Field::Features, "knl,quad,cache");
    let large = submission(knl.with(Field::Nodes, 8192).with(Field::TimeLimit, 120));
    let no_options = submission(Job::new());

    let mut criterion = Criterion::default().configure_from_args();
    for (name, policy) in [("with-extension", revision.policy()), ("yaml-only", &plain)] {
        let record = Record::after(policy, &large, &decide(policy, &large));
        let shrink = Job::new().with(Field::Nodes, 50).with(Field::NodesUpTo, 50);
        let cases = [
            ("large-knl", &large, "regular_knl_large"),
            ("last-queue", &no_options, "debug"),
            ("update", &large.update(shrink, record, "alice"), "regular_knl"),
        ];
        for (case, input, queue) in cases {
            let decision = decide(policy, input);
            assert!(decision.is_accepted() && decision.queue.as_deref() == Some(queue), "{decision:?}");
            criterion.bench_function(&format!("cori/{name}/{case}"), |b| {
                b.iter(|| decide(policy, black_box(input)))
            });
        }
    }
    criterion.final_summary();
}
