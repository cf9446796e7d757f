//! The mixed jobs, and the shell that sends each of them to both sides.

use std::fmt::Write;

use fastrand::Rng;

use crate::lab::{Controller, LATER};

/// A share of the jobs, their owner, sbatch's options, and an update that may follow.
const MIX: [(usize, &str, &str, &str); 22] = [
    (8, "alice", "-q regular -N 5 -C haswell -t 600", "TimeLimit=300"),
    (8, "bob", "-q regular -N 64 -C knl,quad,cache -t 1-0", "NumNodes=32-32"),
    (2, "alice", "-q regular -N 2000 -C knl -t 120", "TimeLimit=60"),
    (1, "bob", "-p regular -N 1500 -C haswell -t 60", "TimeLimit=30"),
    (2, "bob", "-p knl -N 16 -t 240", "TimeLimit=120"),
    (8, "alice", "-q shared -c 4 -t 720", "TimeLimit=360"),
    (4, "bob", "-q shared -n 1 -t 2-0", "TimeLimit=1-0"),
    (3, "bob", "", "TimeLimit=5"),
    (4, "alice", "-q debug -N 8 -C knl -t 30", "TimeLimit=10"),
    (2, "bob", "-p debug -N 2 -C haswell -t 20", "NumNodes=600-600"),
    (1, "alice", "-q premium -N 32 -C haswell -t 60", "TimeLimit=30"),
    (2, "alice", "-q flex -N 8 -C knl --time-min=60 -t 2-0", "TimeLimit=1-0"),
    (1, "alice", "-q low -N 4 -C haswell -t 480", "TimeLimit=240"),
    (1, "bob", "-q overrun -N 128 -C knl -t 240", "TimeLimit=120"),
    (2, "alice", "-q gpu --gpus 2 -t 60", "TimeLimit=30"),
    (1, "alice", "-q special -A resgroup1 -N 4 -t 60", "TimeLimit=30"),
    (1, "alice", "-q realtime -A m3 -N 2 -t 20", "TimeLimit=10"),
    (1, "bob", "--reservation=myres --exclusive -C knl -t 60", "TimeLimit=30"),
    (1, "alice", "--reservation=myres -c 4 -t 60", "TimeLimit=30"),
    (1, "alice", "-q shared -c 36", ""),
    (1, "bob", "-q debug -N 4 -t 90", ""),
    (1, "bob", "-q low -C haswell", ""),
];

/// Sends so many jobs, one at a time, and updates every other one. Each is sent once for each letter in `sides`,
/// which starts its name, and with `more` options.
///
/// The calls are shuffled, so that none finds the processor warmed by the same job on the other side.
pub fn send(controller: &Controller, jobs: usize, sides: &str, more: &str) {
    let mut random = Rng::with_seed(1);
    let mix = Vec::from_iter(MIX.iter().flat_map(|job| std::iter::repeat_n(job, job.0)));
    let mut calls = Vec::new();
    for number in 0..jobs {
        let (_, user, options, update) = mix[random.usize(..mix.len())];
        let client = format!("setpriv --reuid={user} --regid=hpc --init-groups");
        for side in sides.chars() {
            let mut line =
                format!("id=$({client} sbatch --parsable {LATER} -J {side}{number} {options} {more} job.sh)");
            if number % 2 == 0 && !update.is_empty() {
                write!(line, " && {client} scontrol update job=$id {update}").unwrap();
            }
            calls.push(line + "\n");
        }
    }
    calls.chunks_mut(40 * sides.len()).for_each(|calls| random.shuffle(calls));
    controller.write("work/send.sh", calls.concat());
    controller.run("root", "sh send.sh");
}
