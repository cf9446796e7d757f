//! The time to load a policy of 1,000 queues, and of ten times that. Equal throughputs mean linear growth.
#![allow(clippy::unwrap_used, reason = "a failed step fails the benchmark")]

use std::hint::black_box;

use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput};
use jobweir_policy::Policy;

/// Each queue has names, a table and a pattern of its own, so that none of the work is shared.
fn policy(queues: u64) -> String {
    let table = |n| format!("  limits{n}: {{alice: {}, bob: 16}}\n", n + 1);
    let queue = |n| {
        format!(
            "  project{n}:
    MatchingCriteria:
      - {{Qos: regular, Account: m{n}, MinNodes: {n}}}
      - {{QosRegexMatch: '^m{n}_(%a+)$', Not: {{Reservation: true}}}}
    Requirements:
      RequireMaxTimeLimit: 2-0
      RequireMaxNodes: ${{limits{n}[User] * 2}}
      RequireMaxCpuPerNodeFraction: 0.5
    Apply:
      ExecutionQos: m{n}_${{Partition}}
      ExecutionArch: haswell
      AddLicenses: scratch{n}
    EvaluationPriority: {}
",
            n % 100
        )
    };
    format!(
        "architectures: {{haswell: {{CpusPerNode: 64}}, knl: {{CpusPerNode: 272}}}}\ntables:\n{}queues:\n{}",
        (0..queues).map(table).collect::<String>(),
        (0..queues).map(queue).collect::<String>(),
    )
}

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let mut group = criterion.benchmark_group("load");
    group.sampling_mode(SamplingMode::Flat);
    for queues in [1_000, 8_000] {
        let text = policy(queues);
        group.throughput(Throughput::Elements(queues));
        group.bench_function(BenchmarkId::new("queues", queues), |b| {
            b.iter(|| Policy::from_yaml(black_box(&text)).unwrap())
        });
    }
    group.finish();
    criterion.final_summary();
}
