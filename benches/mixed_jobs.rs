//! Seeded calls for Cori: submissions to every queue, some with a mistake in them, and updates.

use std::iter;
use std::sync::Arc;

use fastrand::Rng;
use jobweir_clients::Client;
use jobweir_policy::{ClusterFacts, Input, Policy, Record, Text, Value, Write, decide};

const ANY: &[&str] = &["-C haswell", "-C haswell", "-C knl", "-C knl,quad,cache", "-C haswell|knl", ""];
const NAMED: &[&str] = &["-C haswell", "-C knl", "-C knl,quad,cache"];
const KNL: &[&str] = &["-C knl", "-C knl&quad&cache"];
const HASWELL: &[&str] = &["-C haswell", ""];
const GPUS: &[&str] = &["--gres=gpu:1", "--gpus-per-node=v100:4", "-C gpu -G 8"];

/// In place of a node count, for a job that asks for CPUs on one node.
const PART_OF_A_NODE: u32 = 0;

/// Each kind of job: its share in percent, its line, what it may add to that, its most nodes and most minutes.
const KINDS: [(usize, &str, &[&str], u32, u32); 25] = [
    (26, "sbatch -q regular", ANY, 9000, 1440),
    (3, "sbatch -p regular", ANY, 9000, 1440),
    (2, "sbatch -p knl", &["", "-C quad,cache"], 9000, 1440),
    (16, "sbatch -q shared", HASWELL, PART_OF_A_NODE, 2880),
    (2, "sbatch -p shared", HASWELL, PART_OF_A_NODE, 2880),
    (10, "sbatch -q debug", ANY, 512, 30),
    (2, "sbatch -p debug", ANY, 512, 30),
    (6, "sbatch", ANY, 512, 30),
    (4, "sbatch -q premium", ANY, 2048, 1440),
    (4, "salloc -q interactive", NAMED, 64, 240),
    (3, "sbatch -q low -A m4", NAMED, 512, 2880),
    (1, "sbatch -q low --time-min=1", KNL, 256, 2880),
    (2, "sbatch -q flex --time-min=1", KNL, 256, 2880),
    (3, "sbatch -q gpu", GPUS, 4, 240),
    (2, "sbatch", GPUS, 4, 240),
    (2, "sbatch -q overrun", NAMED, 256, 2880),
    (1, "sbatch -q scavenger", NAMED, 256, 2880),
    (1, "sbatch -q realtime -A m3", ANY, 32, 720),
    (1, "sbatch -q lightsource -A m3", ANY, 32, 720),
    (1, "sbatch -q telescope -A m4", ANY, 16, 720),
    (1, "sbatch -q realtime_m5 -A m5", ANY, 8, 720),
    (1, "sbatch -q sequencer -A m6", ANY, 4, 720),
    (2, "sbatch -q special -A m7", ANY, 2048, 2880),
    (2, "sbatch --reservation=course --exclusive", NAMED, 2048, 5760),
    (2, "sbatch --reservation=course", ANY, PART_OF_A_NODE, 5760),
];

/// Each overrides what the line said before, and some queue refuses it.
const MISTAKES: [&str; 21] = [
    "-N 2",
    "-N 1-9500",
    "-N 9500 -t 2-0",
    "-t 5:00:00",
    "-t 3-0",
    "-t 12:00:00 --time-min=3:00:00",
    "-c 36",
    "--exclusive",
    "--exclusive=user",
    "--mem=100G",
    "--gres=gpu:2",
    "-C haswell",
    "-C knl",
    "-C haswell|knl",
    "-C knl,flat",
    "-C flat",
    "-A m2",
    "-q flex",
    "-q gpu",
    "-q interactive",
    "-q regualr",
];

const UPDATES: [&str; 8] = [
    "NumNodes=1",
    "NumNodes=50",
    "NumNodes=2000",
    "TimeLimit=20",
    "QOS=premium",
    "QOS=regular",
    "QOS=debug",
    "hold",
];
const UPDATES_IN_PERCENT: u32 = 10;

/// One call of the plugin.
#[derive(Clone)]
pub struct Call {
    pub input: Input,
    /// For an update, how the job was submitted.
    pub submission: Option<Input>,
}

impl Call {
    /// Whether the policy confines or refuses the job for what Slurm could give it, which the script cannot know.
    pub fn is_beyond_a_script(&self, policy: &Policy) -> bool {
        let mut decisions = self.submission.iter().chain([&self.input]).map(|input| decide(policy, input));
        decisions.any(|decision| {
            let says = |words| decision.messages.concat().contains(words);
            !decision.confined.is_empty()
                || ["Slurm could", "could run it", "than tasks"].into_iter().any(says)
        })
    }
}

/// The same calls each time, without end. An update's record is as `policy` left it.
pub fn calls(
    policy: &Policy,
    cluster: Arc<ClusterFacts>,
    mistakes_in_percent: u32,
) -> impl Iterator<Item = Call> {
    let (mut random, client) = (Rng::with_seed(1), Client::default());
    let attempt = move || {
        let words: Vec<_> =
            line(&mut random, mistakes_in_percent).split_whitespace().map(String::from).collect();
        let script = |_: &str| Ok(b"#!/bin/bash\nsrun ./relax input.dat\n".to_vec());
        // sbatch itself refuses a few of the mistakes.
        let request = client.submission(&words, &script).ok()?.components.remove(0);
        let input = Input::submission(request, pick(&mut random, &["alice", "bob"]), Arc::clone(&cluster));
        if random.u32(..100) >= UPDATES_IN_PERCENT {
            return Some(Call { input, submission: None });
        }
        let decision = Some(decide(policy, &input)).filter(|decision| decision.is_accepted())?;
        let record = Record::after(policy, &input, &decision);
        let request = client.update(pick(&mut random, &UPDATES), &record.job).unwrap();
        let update = input.update(request, record, &input.user);
        // Slurm lets no script clear a member.
        let clears =
            |write: &Write| write.value.as_ref().and_then(Value::as_text).is_some_and(Text::is_empty);
        let is_for_a_script = !decide(policy, &update).writes.iter().any(clears);
        is_for_a_script.then_some(Call { input: update, submission: Some(input) })
    };
    iter::repeat_with(attempt).flatten()
}

fn line(random: &mut Rng, mistakes_in_percent: u32) -> String {
    let mut kinds = KINDS.iter().flat_map(|kind| iter::repeat_n(*kind, kind.0));
    let (_, start, additions, most_nodes, most_minutes) = kinds.nth(random.usize(..100)).unwrap();
    // Small jobs are the commonest.
    let nodes = f64::from(most_nodes).powf(random.f64().powi(2)).round();
    let size = match random.u32(..10) {
        ..5 if most_nodes == PART_OF_A_NODE => format!("-c {}", random.u32(1..=32)),
        _ if most_nodes == PART_OF_A_NODE => format!("-n {} -c 2 --mem=8G", random.u32(1..=16)),
        0 => format!("-n {}", nodes * 64.0),
        1 | 2 => format!("-N {nodes} --ntasks-per-node=32 -c 2"),
        _ => format!("-N {nodes}"),
    };
    let mut line = format!("{start} {} {size} -J relax_{}", pick(random, additions), random.u32(..10_000));
    if random.u32(..10) > 0 {
        line += &format!(" -t {}", random.u32(1..=most_minutes));
    }
    if !start.contains("-A") && random.bool() {
        line += &format!(" -A m{}", random.u32(1..=17));
    }
    if random.u32(..100) < mistakes_in_percent {
        line += &format!(" {}", pick(random, &MISTAKES));
    }
    line + " job.sh"
}

fn pick(random: &mut Rng, choices: &[&'static str]) -> &'static str {
    choices[random.usize(..choices.len())]
}
