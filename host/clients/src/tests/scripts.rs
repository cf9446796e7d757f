//! What a script's directives deliver.

use jobweir_policy::Field;

use super::{check, client, outcome, submit};

#[track_caller]
fn check_scripts(line: &str, rows: &[(&str, &str, &str)]) {
    check(rows, |client, body| outcome(submit(client, line, format!("#!/bin/sh\n{body}\n").as_bytes())));
}

#[test]
#[rustfmt::skip]
fn directives_are_split_almost_as_a_shell_would() {
    check_scripts("sbatch job.sh", &[
        ("..", "#SBATCH -J 'a \"b\"' -A x#y -q low", "Account=x Name=a \"b\""),
        ("..", "#SBATCH --comment=\\#1\\\\", "Comment=#1\\"),
        ("..", "#SBATCH-n3\n\t\n # note\n#SBATCH\t-t\n#SLURM 4", "Tasks=3 TimeLimit=4"),
        ("..", "#SBATCH -n 3 '' -t 4", "Tasks=3"),
        ("..", "#SBATCH --wrap=true --help", ""),
        ("24.05..", "#SBATCH -J one\\ two", "Name=one two"),
        ("..24.05", "#SBATCH -J one\\ two", "refused: `job.sh`: `two` in an #SBATCH line is neither an option nor the value of one"),
        ("..", "\n#SBATCH -J 'a", "refused: `job.sh`: line 3: a `'` is never closed"),
        ("..", "#SBATCH -n 1 : -n 2", "refused: `job.sh`: line 2: a directive cannot hold `:`; start the next component with `#SBATCH hetjob`"),
    ]);
}

#[test]
fn the_line_beats_variables_which_beat_directives() {
    let script = "#SBATCH -A script -q script -p script";
    let line = "SBATCH_QOS=variable SBATCH_PARTITION=variable sbatch -p line job.sh";
    check_scripts(line, &[("..", script, "Account=script Qos=variable Partition=line")]);
}

#[test]
fn the_lines_last_options_hold_for_the_scripts_remaining_components() {
    let script = "#SBATCH -n 1\n#SBATCH hetjob\n#SBATCH -n 2\n#SBATCH HetJob\n#SBATCH -n 3";
    let expected = "Partition=a Tasks=1 : Partition=b Tasks=2 : Partition=b Tasks=3";
    check_scripts("sbatch -p a : -p b job.sh", &[("..", script, expected)]);
}

#[test]
fn a_directive_after_a_command_is_ignored_with_a_notice() {
    let submission = submit(client("24.11"), "sbatch job.sh", b"#!/bin/sh\ncd\n#SBATCH -n 2\n").unwrap();
    assert_eq!(submission.notices, ["sbatch ignores #SBATCH lines after the first command, such as line 3"]);
    assert_eq!(outcome(Ok(submission)), "");
}

#[test]
#[rustfmt::skip]
fn other_schedulers_directives_are_translated() {
    check_scripts("sbatch job.sh", &[
        ("..", "#PBS -N sim -q long -h -j oe", "Partition=long Name=sim Hold=true"),
        ("..", "cd\n#PBS -l nodes=3:ppn=4,mem=2gb", "Nodes=3 NodesUpTo=3 Tasks=12 Memory=2048"),
        ("..", "#PBS -l naccelerators=2,walltime=2:00:00\n#SBATCH -t 5 --gres=nic", "TimeLimit=120 Gres=nic,gpu:2"),
        ("23.11..", "#PBS -l select=2:ncpus=8:mpiprocs=2", "Nodes=2 NodesUpTo=2 Tasks=4 TasksPerNode=2 CpusPerTask=4 CpusPerNodeAtLeast=8"),
        ("..", "#BSUB -cwd /data -n 2,6 -M 4096 -x\n#PBS -q long", "WorkDir=/data Tasks=6 MemoryPerCpu=4 Exclusive=true"),
        ("..", "#BSUB -R span", "refused: `job.sh`: #BSUB: unknown option `-R`"),
        ("..", "#SBATCH --ignore-pbs\n#BSUB -R 'span", ""),
    ]);
    for line in ["sbatch --ignore-pbs job.sh", "SBATCH_IGNORE_PBS=1 sbatch job.sh"] {
        check_scripts(line, &[("..", "#PBS -q long", "")]);
    }
}

#[test]
fn what_is_no_script_is_refused() {
    for (script, expected) in [
        (" \n", "is empty"),
        ("true\n", "must start with `#!` and an interpreter"),
        ("\u{feff}#!/bin/sh\n", "byte-order mark"),
        ("#!/bin/sh\ntrue\r\n", "DOS line breaks"),
        ("#!/bin/sh\n\0", "NUL byte"),
    ] {
        let error = submit(client("24.11"), "sbatch job.sh", script.as_bytes()).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn bytes_that_are_not_utf8_are_replaced() {
    let submission = submit(client("24.11"), "sbatch job.sh", b"#!/bin/sh\n#SBATCH -J caf\xe9\n").unwrap();
    assert_eq!(submission.components[0].text(Field::Name).unwrap(), "caf\u{fffd}");
}
