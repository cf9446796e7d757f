//! `jobweir doctor` where there is no Slurm. The tests under `controller` give it real installations.

use crate::product::{Folder, Ran, built, command};

fn doctor(folder: &Folder, format: &str) -> Ran {
    let mut doctor = command(built("jobweir"));
    doctor.args(["doctor", "--format", format]).current_dir(folder.path());
    Ran::of(doctor.env("SLURM_CONF", "slurm.conf").env("PATH", folder.path()))
}

#[test]
fn it_says_what_it_needs_to_run_and_then_lists_faults_with_fixes() {
    let folder = Folder::with(&[]);
    let cannot_run = |reason: &str| {
        let ran = doctor(&folder, "text");
        assert!(ran.status == 2 && ran.stdout.is_empty() && ran.stderr.contains(reason), "{ran:?}");
    };
    cannot_run("slurm.conf");
    folder.write("slurm.conf", "SlurmUser=no-such-user\nPluginDir=/no/plugins\n");
    cannot_run("slurmctld is not on PATH");
    folder.write("script", "#!/bin/sh\necho slurm 23.02.7-1\n");
    assert_eq!(
        Ran::of(command("install").args(["script", "slurmctld"]).current_dir(folder.path())).status,
        0
    );
    cannot_run("no such user");

    let me = rustix::process::geteuid().as_raw();
    folder.write("slurm.conf", format!("SlurmUser={me}\nPluginDir=/\nSlurmctldParameters=jobweir\x1b[2J\n"));
    let ran = doctor(&folder, "text");
    assert!(ran.status == 1 && ran.stdout.contains(r"`jobweir\u{1b}[2J`"), "{ran:?}");
    let report = doctor(&folder, "json").json();
    let errors = report["results"].as_array().unwrap().iter().filter(|result| result["outcome"] == "error");
    let mendable =
        errors.filter(|error| error["fix"].is_string()).map(|error| error["check"].as_str().unwrap());
    assert_eq!(Vec::from_iter(mendable.take(4)), ["slurm.conf", "slurm.conf", "adapter", "policy"]);
}
