//! The time of `jobweir docs` for 750 queues, and for four times that.
#![allow(clippy::unwrap_used, reason = "a failed step fails the benchmark")]

#[allow(dead_code, reason = "the other benchmarks use the rest")]
mod turns;

use std::process::Command;
use std::{env, fs};

const QUEUES: [usize; 2] = [750, 3000];

fn by_qos(queues: usize) -> String {
    let queue = |n| {
        format!(
            "  q{n}:
    MatchingCriteria: {{Qos: q{n}}}
    Requirements: {{RequireTimeLimitSpecified: true, RequireMaxNodes: '${{nodes[Qos]}}'}}
    Apply: {{ExecutionPartition: p{n}}}
"
        )
    };
    let later = |n| {
        format!("  - {{MatchingCriteria: {{Partition: p{n}}}, Requirements: {{RequireMaxTimeLimit: 60}}}}\n")
    };
    let [table, queues, later] =
        [&(|n: usize| format!("    q{n}: {}\n", n + 1)) as &dyn Fn(usize) -> String, &queue, &later]
            .map(|each| String::from_iter((0..queues).map(each)));
    format!("tables:\n  nodes:\n{table}queues:\n{queues}postprocess:\n{later}")
}

fn by_size(queues: usize) -> String {
    let queue =
        |n| format!("  q{n}: {{MatchingCriteria: {{MinNodes: {}, MaxNodes: {}}}}}\n", 2 * n + 1, 2 * n + 2);
    format!("queues:\n{}", String::from_iter((0..queues).map(queue)))
}

fn main() {
    let jobweir = env::current_exe().unwrap().ancestors().nth(2).unwrap().join("jobweir");
    let folder = tempfile::tempdir().unwrap();
    println!("| Queues | {} | {} | Ratio |\n|---|---|---|---|", QUEUES[0], QUEUES[1]);
    for (name, policy) in [("By QOS", by_qos as fn(usize) -> String), ("By size", by_size)] {
        let [mut small, mut large] = QUEUES.map(|queues| {
            let file = folder.path().join(format!("{queues}.yaml"));
            fs::write(&file, policy(queues)).unwrap();
            let mut docs = Command::new(&jobweir);
            docs.args(["docs", "--policy"]).arg(file);
            move || {
                turns::timed(|| {
                    let output = docs.output().unwrap();
                    assert!(output.status.success() && output.stderr.is_empty(), "{docs:?} failed");
                })
            }
        });
        let [small, large] = turns::take([&mut small, &mut large]);
        println!(
            "| {name} | {:.2} s | {:.2} s | {:.1} |",
            small.median(),
            large.median(),
            large.over(&small)
        );
    }
}
