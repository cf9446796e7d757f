//! One `scontrol update` of a large array, through each plugin in turn.

use std::time::Instant;

use crate::lab::Controller;
use crate::{median, restart_empty, timing};

const TASKS: usize = 10_000;
const ROUNDS: usize = 5;

/// The policy and the script are in place. `lines` are added to slurm.conf.
pub fn compare(controller: &Controller, lines: &[&str]) {
    restart_empty(controller, &[&["JobSubmitPlugins=timed", "MaxArraySize=10001"], lines].concat());
    controller.log_until("is in force");
    let submit =
        |name| controller.submit("alice", &format!("-J {name} -q regular -N 2 -t 600 --array 0-{TASKS}"));
    let arrays = ["l0", "j0"].map(submit);
    let mut sides = [(); 2].map(|()| (Vec::new(), Vec::new()));
    // The first round, in which Slurm gives each task a record, is not counted.
    for round in 0..=ROUNDS {
        for (id, (whole, in_plugin)) in arrays.iter().zip(&mut sides) {
            let (before, began) = (timing::seconds_so_far(controller), Instant::now());
            controller
                .must("alice", &format!("scontrol update job={id}_[1-{TASKS}] TimeLimit={}", 500 - round));
            if round > 0 {
                whole.push(began.elapsed().as_secs_f64());
                in_plugin.push(timing::seconds_so_far(controller) - before);
            }
        }
    }
    let [lua, ours] = sides.map(|(whole, in_plugin)| [median(whole), median(in_plugin)]);
    println!(
        "\n{:<40}{:>9}{:>9}{:>9}",
        format!("An update of {TASKS} tasks, seconds"),
        "Lua",
        "jobweir",
        "ratio"
    );
    for (at, title) in ["the whole command", "in the plugin"].into_iter().enumerate() {
        println!("  {title:<38}{:>9.2}{:>9.2}{:>9.1}", lua[at], ours[at], lua[at] / ours[at]);
    }
}
