//! The lines that send nothing, and what a person is told about them.

use super::{check, client, outcome, submit};
use crate::Client;

#[track_caller]
fn check_refusals(rows: &[(&str, &str, &str)]) {
    check(rows, |client, line| match submit(client, line, b"#!/bin/sh\n") {
        Ok(_) => "not refused".to_owned(),
        Err(error) => error.to_string(),
    });
}

#[test]
#[rustfmt::skip]
fn a_wrong_option_is_named_with_advice() {
    check_refusals(&[
        ("..", "qsub job.sh", "the line should start with sbatch, salloc or srun, not `qsub`"),
        ("..", "sbatch --partiton=a", "sbatch {release} has no option `--partiton`; did you mean `--partition`?"),
        ("..", "sbatch --turbo=2", "sbatch {release} has no option `--turbo`; if a SPANK plugin adds it, declare it with `--spank-option`"),
        ("..", "sbatch --imag=a", "sbatch {release} has no option `--imag`; did you mean `--image`?"),
        ("..", "salloc --array=1-2", "salloc {release} has no option `--array`; it is an option of sbatch"),
        ("..24.05", "sbatch --segment=2", "sbatch {release} has no option `--segment`; it came in 24.05"),
        ("24.05..", "sbatch --power=level", "sbatch {release} has no option `--power`; it was removed in 24.05"),
        ("..", "sbatch -HZ", "sbatch {release} has no option `-Z`"),
        ("..", "sbatch --mail=a", "option `--mail` is ambiguous: it could be --mail-user, --mail-type"),
        ("..", "sbatch -t", "option `-t` needs a value"),
        ("..", "sbatch --hold=yes", "option `--hold` takes no value"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_wrong_value_is_shown_with_what_was_expected() {
    check_refusals(&[
        ("..", "sbatch -t 2h", "`--time` takes a time such as 30, 4:00:00 or 2-0, not `2h`"),
        ("..", "SBATCH_TIMELIMIT=1:2:3:4 sbatch -t 5", "SBATCH_TIMELIMIT: `--time` takes a time such as 30, 4:00:00 or 2-0, not `1:2:3:4`"),
        ("..", "sbatch --mem=0.5T", "`--mem` takes a whole number of MB, or one with K, M, G or T, not `0.5T`"),
        ("..", "sbatch -n 0", "`--ntasks` takes a whole number from 1 up, not `0`"),
        ("..", "sbatch -n '\x1b[2J'", "`--ntasks` takes a whole number from 1 up, not `\\u{1b}[2J`"),
        ("..", "sbatch -N 9-3", "`--nodes` takes a count or a rising range, such as 4 or 2-4, not `9-3`"),
        ("..", "sbatch --mail-type=DONE", "`--mail-type` takes events such as BEGIN, END, FAIL or ALL, not `DONE`"),
        ("..", "sbatch --signal=B:NOPE", "`--signal` takes [B:]SIGNAL[@SECONDS], not `B:NOPE`"),
        ("..", "sbatch -w 'n[1-'", "`n[1-` is not a host list"),
        ("..", "sbatch --gres=gpu:a:b", "`gpu:a:b` is not a resource of the form NAME[:TYPE][:COUNT] in {release}"),
    ]);
}

#[test]
#[rustfmt::skip]
fn options_that_disagree_are_refused() {
    check_refusals(&[
        ("..", "sbatch --mem=1 --mem-per-gpu=1", "`--mem` and `--mem-per-gpu` cannot be used together"),
        ("..", "salloc --mem=1 : --mem-per-cpu=1", "`--mem` and `--mem-per-cpu` cannot be used together"),
        ("23.02..", "sbatch -s --exclusive=user", "`--exclusive` and `--oversubscribe` cannot be used together"),
        ("23.11..", "sbatch -G1 -c2 --cpus-per-gpu=2", "`--cpus-per-task` and `--cpus-per-gpu` cannot be used together"),
        ("..", "sbatch -b tomorrow --deadline=now+60", "`--deadline` is before `--begin`"),
        ("..", "sbatch -G 2 -N 3", "2 of `gpu` are too few for 3 nodes"),
        ("..", "sbatch -G 5 --gpus-per-node=2", "5 of `gpu` per job is not a multiple of 2 per node"),
        ("..", "sbatch -G 4 --gpus-per-task=2 -n 3", "the counts of `gpu` mean `--ntasks=2`, not 3"),
        ("..", "sbatch --gpus-per-task=1", "a count of `gpu` per task needs `--ntasks` or a count per job"),
        ("..", "sbatch --gpus-per-socket=1", "a count of `gpu` per socket needs `--sockets-per-node`"),
        ("..", "sbatch -G 2 --gres=gpu:a100:1", "`gpu` is asked for both with a type and without"),
        ("..", "sbatch --mem-per-gpu=1G", "`--mem-per-gpu` needs a request for GPUs"),
        ("..", "sbatch -m arbitrary", "an arbitrary distribution needs `--nodelist` or a host file"),
        ("..23.02", "sbatch -N 1 -w a,b", "the node list names 2 nodes, and `--nodes` allows 1"),
        ("26.05..", "sbatch -N 5 --segment=2", "5 nodes do not divide into segments of 2"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_line_that_submits_nothing_is_an_error() {
    check_refusals(&[
        ("..", "sbatch --version", "with this `--version`, sbatch prints a text and submits nothing"),
        ("..", "sbatch --wrap=true job.sh", "`--wrap` takes the place of a script, yet `job.sh` follows"),
        ("..", "sbatch gone.sh", "cannot read the script `gone.sh`: entity not found"),
        ("..", "srun -n 1", "srun needs a command to run"),
        ("..", "SLURM_JOB_ID=7 srun x", "SLURM_JOB_ID is set, so srun would start a step in that job and submit nothing"),
        ("..", "sbatch --uid=0", "only root may use `--uid`"),
    ]);
}

#[test]
fn what_the_controller_refuses_first_gets_a_notice() {
    let notices =
        |is_admin| submit(Client { is_admin, ..client("24.11") }, "sbatch --nice=-1", b"").unwrap().notices;
    assert_eq!(
        notices(false),
        ["the controller refuses a negative `--nice` from an ordinary user, before the policy sees the job"]
    );
    assert_eq!(notices(true), [""; 0]);
}

#[test]
fn input_past_a_limit_is_refused() {
    let script = |line: &str, times| format!("#!/bin/sh\n{}", line.repeat(times));
    let plain = || script("", 0);
    for (options, script, expected) in [
        ("-w n[1-999999999]".to_owned(), plain(), "names more than 100000 hosts"),
        ("-x n[1-999][1-999]".to_owned(), plain(), "names more than 100000 hosts"),
        ("-w a[1-60000] : -w b[1-60000]".to_owned(), plain(), "the job names more than 100000 hosts"),
        (": ".repeat(128), plain(), "at most 128 components"),
        (String::new(), script("#SBATCH hetjob\n", 128), "at most 128 components"),
        ("-H ".repeat(1001), plain(), "more than 1000 options"),
        (format!("-J {}", "x".repeat(300_000)), plain(), "the line is longer than 256 KiB"),
        (format!("--gres={}", "a,".repeat(257)), plain(), "more than 256 members"),
        (String::new(), script("#SBATCH -H\n", 30_000), "longer than 256 KiB together"),
        (String::new(), script("#PBS -V\n", 3000), "longer than 16 KiB together"),
        (String::new(), script("true\n", 4 << 20), "larger than 16 MiB"),
    ] {
        let outcome =
            outcome(submit(client("24.11"), &format!("sbatch {options} job.sh"), script.as_bytes()));
        assert!(outcome.starts_with("refused") && outcome.contains(expected), "{expected}: {outcome:.200}");
    }
}
