//! Rules hold for the jobs of scrontab, which leaves out most of sbatch's arithmetic.

use std::thread;
use std::time::Duration;

use jiff::Timestamp;

use super::allocated::Allocating;
use super::allocated::Outcome::{self, Breaks, Keeps, Refused};
use super::lab::{Controller, on_both};

/// Each line's options, and what it comes to without and with its rule.
const LINES: &[(&str, Outcome, Outcome)] = &[
    ("-J cron", Keeps, Keeps),
    ("-J nodes -n 8 --ntasks-per-node=4", Keeps, Keeps),
    ("-J nodes -n 12 --ntasks-per-node=4", Breaks, Refused),
    ("-J nodes -n 3 -c 64", Breaks, Refused),
    ("-J nodes -N 1-8", Breaks, Keeps),
    ("-J nodes -n 8 --spread-job", Breaks, Keeps),
    ("-J nodes -w hsw[0301-0303]", Breaks, Refused),
    ("-J nodes -p gpu --gpus=3 --gpus-per-node=1", Breaks, Refused),
    ("-J cpus -N 2 -c 8", Keeps, Keeps),
    ("-J cpus -N 4 -c 8", Breaks, Refused),
    ("-J cpus -N 3 --ntasks-per-node=8", Breaks, Refused),
    ("-J cpus -N 1-4 --ntasks-per-node=8", Breaks, Keeps),
    ("-J cpus -N 2 --mincpus=12", Breaks, Refused),
    ("-J cpus -p gpu --gpus=2 --cpus-per-gpu=10", Breaks, Refused),
    ("-J gpus -p gpu --gpus-per-node=2", Keeps, Keeps),
    ("-J gpus -p gpu -N 1-3 --gpus-per-node=1", Breaks, Keeps),
    ("-J gpus -p gpu -n 3 --ntasks-per-node=1 --gpus-per-node=1", Breaks, Refused),
    ("-J gpus -p gpu -n 3 --tres-per-task=gres/gpu=1", Breaks, Refused),
    ("-J memory -c 4 --mem-per-cpu=2000", Keeps, Keeps),
    ("-J memory --ntasks-per-node=8 --mem-per-cpu=2000", Breaks, Refused),
    ("-J memory -p gpu --gpus=2 -N 1 --mem-per-gpu=5000", Breaks, Refused),
];

/// Replaces the user's crontab with these of the lines, and says whether that was accepted.
fn install(controller: &Controller, user: &str, numbers: &[usize], when: &str) -> bool {
    let line = |number: &usize| format!("#SCRON {} --comment={number}\n{when} true\n", LINES[*number].0);
    controller.write("work/crontab", String::from_iter(numbers.iter().map(line)));
    controller.run(user, "scrontab crontab").status == 0
}

#[test]
#[ignore = "needs real Slurm"]
fn each_line_starts_within_its_rule_or_is_refused() {
    on_both(|controller| {
        // Debian's 22.05 has no scrontab.
        if controller.is_old() {
            return;
        }
        let cluster = Allocating::start(controller);
        // One refusal fails a whole crontab, and no line can be started before its minute.
        for user in ["bob", "alice"] {
            let accepted = (0..LINES.len()).filter(|number| install(controller, user, &[*number], "@yearly"));
            assert!(install(controller, user, &Vec::from_iter(accepted), "* * * * *"));
        }
        let due = Timestamp::now().as_second() / 60 * 60 + 60;
        thread::sleep(Duration::from_secs((due + 1 - Timestamp::now().as_second()).unsigned_abs()));
        let outcome = |user, number| {
            let listed = controller.must(user, "squeue --me --noheader --format=%k=%i");
            let id = listed.lines().find_map(|line| line.strip_prefix(&format!("{number}=")));
            id.map_or(Refused, |id| cluster.outcome(id))
        };
        let found = (LINES.iter().enumerate())
            .map(|(number, line)| (line.0, outcome("bob", number), outcome("alice", number)));
        let unexpected = Vec::from_iter(found.filter(|line| !LINES.contains(line)));
        assert!(unexpected.is_empty(), "{unexpected:#?}");
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn each_line_is_judged_by_its_own_script() {
    on_both(|controller| {
        if controller.is_old() {
            return;
        }
        controller.enforce(
            "preprocess: [{MatchingCriteria: {ScriptRegexMatch: miner}, Apply: {Reject: no mining}}]",
        );
        controller.write("work/fine", "@yearly true\n@yearly false\n");
        controller.write("work/crontab", "@yearly true\n@yearly miner\n");
        // Calls that follow at once may reach the plugin on one thread.
        controller.must("alice", "sh -ec 'for _ in $(seq 30); do scrontab fine; done; scrontab -r'");
        controller.refused("alice", "scrontab crontab");
        controller.log_until("no mining");
        let request = &controller.decisions()[0]["request"];
        assert!(request["Cron"] == true && request["Component"].is_null(), "{request}");
    });
}
