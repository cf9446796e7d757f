//! A Slurm that is newer than the last known release gets a warning, and is not refused.

use crate::product::{Folder, Ran, built, command};

const WARNING: &str = "is newer than this jobweir knows";

#[test]
fn plugin_build_warns_and_still_builds() {
    for (year, is_newer) in [(24, false), (99, true)] {
        let folder = Folder::with(&[
            ("META", &format!("Major: {year}\nMinor: 11\nMicro: 1\n")),
            ("slurm/slurm_version.h", &format!("#define SLURM_VERSION_NUMBER 0x{year:x}0b01\n")),
            // A compiler that only makes the file named last.
            ("compiler", "for last; do :; done; : >\"$last\"\n"),
        ]);
        let mut build = command(built("jobweir"));
        build.args("plugin build --slurm-source . --slurm-include . --out out --library /lib.so".split(' '));
        let ran = Ran::of(build.current_dir(folder.path()).env("CC", "sh compiler"));
        assert!(ran.status == 0 && ran.stderr.contains(WARNING) == is_newer, "{ran:?}");
    }
}

#[test]
fn doctor_warns() {
    for (version, expected) in [("24.11.1", &[][..]), ("99.11.1", &["warning"])] {
        let folder = Folder::with(&[
            ("slurm.conf", &format!("SlurmUser={}\nPluginDir=/\n", rustix::process::geteuid().as_raw())),
            ("script", &format!("#!/bin/sh\necho slurm {version}\n")),
        ]);
        let installed = Ran::of(command("install").args(["script", "slurmctld"]).current_dir(folder.path()));
        assert_eq!(installed.status, 0);
        let mut doctor = command(built("jobweir"));
        doctor.args(["doctor", "--format", "json"]).current_dir(folder.path());
        let report = Ran::of(doctor.env("SLURM_CONF", "slurm.conf").env("PATH", folder.path())).json();
        let results = report["results"].as_array().unwrap().iter();
        let found = results.filter(|result| result["message"].as_str().unwrap().contains(WARNING));
        assert_eq!(Vec::from_iter(found.map(|result| result["outcome"].as_str().unwrap())), expected);
    }
}
