//! Real jobs, as real sacct prints them, give back the request that was typed.

use std::collections::BTreeMap;

use jobweir_history::{Options, Reader, Recovery};
use jobweir_policy::Field::{self, *};

use super::lab::{Controller, LATER, eventually, on_both};
use crate::docs::blocks;
use crate::product::checkout;

const POLICY: &str = "
queues:
  small:
    MatchingCriteria: {Qos: regular}
    Apply: {ExecutionQos: regular_1, ExecutionPartition: regular}
";

const COMPARED: [Field; 7] = [Qos, Partition, Name, Comment, Nodes, TimeLimit, Features];

/// How each job's request was recovered, and the request as `Name=value` words.
fn requests(output: &str) -> BTreeMap<String, (Recovery, String)> {
    let mut requests = BTreeMap::new();
    for batch in Reader::new(output.as_bytes(), &Options::default()).unwrap() {
        batch.unwrap().parse(|job| {
            let job = job.unwrap_or_else(|row| panic!("{row:?} in {output}"));
            let word = |field: Field| {
                Some(format!("{}={}", field.name(), field.kind().show(job.request.get(field)?)))
            };
            let words: Vec<_> = COMPARED.into_iter().filter_map(word).collect();
            requests.insert(job.id.to_owned(), (job.recovery, words.join(" ")));
        });
    }
    requests
}

/// Cancels a job, and waits until accounting knows. Slurm sends a job's start and end separately, and either may
/// get there first; so this waits for the start too.
fn cancel_on_record(controller: &Controller, id: u32) {
    let wait_for = |state: &str| {
        eventually(&format!("job {id} to be {state} in accounting"), || {
            controller
                .must("root", &format!("sacct -X -n -P -o State -j {id}"))
                .starts_with(state)
                .then_some(())
        });
    };
    wait_for("PENDING");
    controller.cancel_all();
    wait_for("CANCELLED");
}

fn manual() -> String {
    std::fs::read_to_string(checkout("docs/history.md")).unwrap()
}

/// The command that the manual recommends, without its redirection.
fn recommended() -> String {
    let manual = manual();
    let command = &manual[manual.find("sacct --allusers").unwrap()..];
    command[..command.find(" >").unwrap()].replace("\\\n", "")
}

#[test]
#[ignore = "needs real Slurm"]
fn sacct_gives_back_what_was_typed() {
    on_both(|controller| {
        controller.restart(&[]);
        let line = format!("sbatch --parsable {LATER} -q normal -p debug -t 7 -N 2 --wrap 'ls | wc\nexit 3'");
        let before: u32 = controller.must("alice", &line).trim().parse().unwrap();
        cancel_on_record(controller, before);
        controller.enforce(POLICY);
        let noted = controller
            .submit("alice", "-q regular -N 3 -t 90 -C 'knl|haswell' -J 'a b|c\nd' --comment='x|y\nz'");
        controller.confirm(noted, "QOS=regular_1");
        cancel_on_record(controller, noted);

        let unnoted = "Qos=normal Partition=debug Name=wrap Nodes=2 TimeLimit=7";
        let typed = "Qos=regular Name=a b|c\nd Comment=x|y\nz Nodes=3 TimeLimit=90 Features=knl|haswell";
        for command in [&recommended(), "sacct -P -o ALL", "sacct -p -o ALL", "sacct --json"] {
            let mut requests = requests(&controller.must("root", &format!("{command} -j {before},{noted}")));
            // The JSON of 22.05 has no SubmitLine.
            let has_line = !(controller.is_old() && command.ends_with("--json"));
            let recovery = if has_line { Recovery::SubmitLine } else { Recovery::Columns };
            assert_eq!(
                requests.remove(&before.to_string()),
                Some((recovery, unnoted.to_owned())),
                "{command}"
            );
            assert_eq!(
                requests.remove(&noted.to_string()),
                Some((Recovery::Note, typed.to_owned())),
                "{command}"
            );
        }
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn the_manual_s_commands_find_a_held_job_with_its_script_and_environment() {
    on_both(|controller| {
        controller.restart(&[]);
        controller.write("work/whole.sh", "#!/bin/sh\n#SBATCH --exclusive\ntrue\n");
        let submit = "env MODE=risky sbatch --parsable --hold whole.sh";
        let id: u32 = controller.must("alice", submit).trim().parse().unwrap();
        cancel_on_record(controller, id);
        let rule = "{MatchingCriteria: {AskedExclusive: true, 'Env[MODE]': risky}, Apply: {Reject: no}}";
        controller.write("work/history/policy.yaml", format!("preprocess: [{rule}]"));
        let commands =
            blocks(&manual()).into_iter().filter(|block| block.info == "sh").map(|block| block.text);
        // Other tests' jobs are left out.
        let keep_one = format!("sed -i -n '1p;/^{id}|/p' jobs.psv\n");
        let session = format!("cd history\nsleep 1\n{}", Vec::from_iter(commands).join(&keep_one));
        controller.write("work/history.sh", session);
        let ran = controller.run("root", "sh history.sh");
        assert!(ran.stdout.starts_with("1 job under policy.yaml: 0 accepted, 1 refused."), "{ran:?}");
    });
}
