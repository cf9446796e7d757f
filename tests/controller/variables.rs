//! The variables that a policy sets reach the running script.

use std::fs;

use super::lab::{Controller, eventually, on_both};

const POLICY: &str = "
preprocess:
  - Apply: {'ExecutionEnv[PROJECT]': '${Account}', 'DefaultEnv[THREADS]': '${CpusPerTask}', 'ExecutionEnv[PRELOAD]': None}
  - {MatchingCriteria: {Name: loud}, Apply: {'ExecutionEnv[VOLUME]': high}}";

/// What a job prints that is submitted with these variables and options, and then updated.
fn printed(controller: &Controller, variables: &str, options: &str, update: &str) -> String {
    controller.write("work/env.sh", "#!/bin/sh\necho \"$PROJECT $THREADS $PRELOAD $VOLUME.\"\n");
    let line = format!("env {variables} sbatch --parsable -p real -H -c 2 -o env-%j.out {options} env.sh");
    let id = controller.must("alice", &line).trim().to_owned();
    if !update.is_empty() {
        controller.must("alice", &format!("scontrol update job={id} {update}"));
        controller.restart(&["JobSubmitPlugins=jobweir"]);
    }
    controller.must("alice", &format!("scontrol release {id}"));
    let output = controller.path(&format!("work/env-{id}.out"));
    eventually("the output", || {
        fs::read_to_string(&output).ok()?.lines().find(|it| it.ends_with('.')).map(String::from)
    })
}

#[test]
#[ignore = "needs real Slurm"]
fn they_are_set_defaulted_and_unset_and_follow_an_update() {
    on_both(|controller| {
        controller.enforce(POLICY);
        assert_eq!(printed(controller, "PROJECT=mine THREADS=7 PRELOAD=x", "", ""), "m1 7  .");
        assert_eq!(printed(controller, "THREADS=7", "--export=NIL -J loud", ""), "m1 2  high.");
        assert_eq!(printed(controller, "", "-J loud", "Account=m2 CPUsPerTask=1 JobName=quiet"), "m2 1  .");
        assert_eq!(printed(controller, "VOLUME=low", "-J loud", "JobName=quiet"), "m1 2  low.");
    });
}
