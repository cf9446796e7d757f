//! Jobs a second from eight submitters: with no plugin, with Slurm's Lua plugin and with jobweir, in turns.

use std::time::Instant;

use crate::lab::{Controller, LATER};
use crate::{median, restart_empty};

const SUBMITTERS: usize = 8;
const JOBS_EACH: usize = 150;
const ROUNDS: usize = 9;

/// Without a plugin, a job asks for what the policy would write. Slurm's own work depends on that.
const SIDES: [(&str, &[&str], &str); 3] = [
    ("no plugin", &[], "-q regular_1 -p regular --gres=craynetwork:1"),
    ("Lua", &["JobSubmitPlugins=lua"], "-q regular"),
    ("jobweir", &["JobSubmitPlugins=jobweir"], "-q regular"),
];

/// The policy and the script are in place.
pub fn compare(controller: &Controller) {
    let mut rates = [(); 3].map(|()| Vec::new());
    for round in 0..ROUNDS {
        for side in (0..3).map(|side| (side + round) % 3) {
            let (_, lines, options) = SIDES[side];
            restart_empty(controller, lines);
            send(controller, options, 10);
            let began = Instant::now();
            send(controller, options, JOBS_EACH);
            rates[side].push((SUBMITTERS * JOBS_EACH) as f64 / began.elapsed().as_secs_f64());
        }
    }
    println!(
        "\n{:<40}{:>9}{:>14}",
        format!("Jobs a second from {SUBMITTERS} submitters"),
        "median",
        "of no plugin"
    );
    for ((title, ..), own) in SIDES.iter().zip(&rates) {
        let share = median(own.iter().zip(&rates[0]).map(|(own, bare)| 100.0 * own / bare).collect());
        println!("  {title:<38}{:>9.0}{share:>13.1}%", median(own.clone()));
    }
}

fn send(controller: &Controller, options: &str, each: usize) {
    let submit = format!("sbatch --parsable {LATER} -N 2 -C haswell -t 60 {options} job.sh");
    let script = format!(
        "for user in $(seq {SUBMITTERS}); do for job in $(seq {each}); do {submit}; done & done; wait"
    );
    controller.write("work/crowd.sh", script);
    assert_eq!(controller.must("alice", "sh crowd.sh").lines().count(), SUBMITTERS * each);
}
