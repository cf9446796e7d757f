//! The example site `licences`, in a real controller.

use std::fs;

use super::agreement::{Story, confirm, refusal};
use super::lab::{Controller, LATER, on_both};
use crate::product::checkout;

fn names_and_file_systems(controller: &Controller) {
    confirm(
        controller,
        "alice",
        &[
            ("-D /scratch/alice", "Licenses=SCRATCH"),
            ("Licenses=", "Licenses=SCRATCH"),
            ("Licenses=scratch:2,cscratch1", "Licenses=SCRATCH:3"),
            ("Licenses= WorkDir=/tmp", "Licenses="),
            ("WorkDir=/global/cscratch1", "Licenses=SCRATCH"),
        ],
    );
    confirm(controller, "alice", &[("-L cscratch1:2", "Licenses=SCRATCH:2")]);
    confirm(controller, "alice", &[("-D /scratch -L SCRATCH:0", "Licenses=SCRATCH")]);
    let told = refusal(controller, "alice", "-L abaqus");
    for part in ["unknown licence `abaqus`", "SCRATCH: Fast space", "matlab: One seat", "Invalid license"] {
        assert!(told.contains(part), "{told}");
    }
}

fn components(controller: &Controller) {
    let line = format!("sbatch --parsable {LATER} -D /scratch : -D /scratch job.sh");
    let first: u32 = controller.must("alice", &line).trim().parse().unwrap();
    controller.must("alice", &format!("scontrol update job={first}+1 WorkDir=/scratch/a"));
    for (offset, expected) in [(0, "SCRATCH /scratch"), (1, "(null) /scratch/a")] {
        let shown = controller.show(format!("{first}+{offset}"));
        assert_eq!(format!("{} {}", shown["Licenses"], shown["WorkDir"]), expected);
    }
    controller.decisions();
}

fn outages(controller: &Controller) {
    let steps = Story::new("alice", "-D /tmp", &["Licenses=abaqus"])
        .tell(controller, |_, id, _| controller.confirm(id.unwrap(), "Licenses= WorkDir=/tmp"));
    assert_eq!(Vec::from_iter(steps.iter().map(|step| step.client.status == 0)), [true, false]);
    confirm(controller, "alice", &[("-D /tmp", "Licenses="), ("Licenses=cfs", "Priority=0")]);

    let warned = controller.run("alice", &format!("sbatch --parsable {LATER} -L matlab job.sh"));
    assert!(warned.stderr.contains("the MATLAB licence server (licence `matlab`) is down"), "{warned:?}");
    assert_ne!(controller.show(warned.stdout.trim())["Priority"], "0");
    controller.decisions();

    let held =
        [("-D /project/m1", "Licenses=project Reason=JobHeldUser"), ("WorkDir=/project/m2", "Priority=0")];
    let id = confirm(controller, "alice", &held);
    controller.refused("alice", &format!("scontrol release {id}"));
    controller.must("oper", &format!("scontrol release {id}"));
    controller.must("alice", &format!("scontrol update job={id} WorkDir=/project/m1"));
    assert_ne!(controller.show(id)["Priority"], "0");
}

#[test]
#[ignore = "needs real Slurm"]
fn jobs_get_their_licences_and_hear_of_what_is_down() {
    let policy = fs::read_to_string(checkout("site-policies/licences/policy.yaml")).unwrap();
    on_both(|controller| {
        controller.enforce(&policy);
        controller.decisions();
        names_and_file_systems(controller);
        components(controller);
        outages(controller);
    });
}
