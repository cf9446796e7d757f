//! From each package to a judged job, and through an upgrade and a rotation of the journal.

use std::fs;
use std::path::Path;

use super::failures::Rebuild;
use super::lab::{Controller, eventually, on_both};
use crate::install::package::rpm::rpm;
use crate::install::package::{dist, dpkg};

const POLICY: &str = "queues: {all: {Requirements: {RequireMaxNodes: 2}, Apply: {ExecutionQos: debug}}}";

#[test]
#[ignore = "needs real Slurm and `make dist`"]
fn the_debian_package_builds_an_adapter_that_judges_jobs_and_outlives_an_upgrade() {
    on_both(|controller| run_from(controller, "lib", |root| dpkg(root, "--install", dist(".deb"))));
}

#[test]
#[ignore = "needs real Slurm and `make dist`"]
fn the_rpm_builds_an_adapter_that_judges_jobs_and_outlives_an_upgrade() {
    on_both(|controller| {
        run_from(controller, "lib64", |root| rpm(root, "--upgrade --replacepkgs", dist(".rpm")))
    });
}

/// `lib` is the folder under `/usr` in which `install` puts the library.
fn run_from(controller: &Controller, lib: &str, install: fn(&Path)) {
    let _rebuild = Rebuild(controller);
    let root = controller.path("package");
    let _ = fs::remove_dir_all(&root);
    install(&root);
    let built = controller.must("root", "../package/usr/bin/jobweir plugin build ../../source");
    assert!(built.ends_with(&format!("/package/usr/{lib}/libjobweir.so\n")), "{built}");

    // As Debian's Slurm makes its folder for logs.
    let logs = root.join("logs");
    controller.must("root", "install -d -o slurm -g slurm ../package/logs");
    controller.write("etc/policy.yaml", POLICY);
    let journal = format!("SlurmctldParameters=jobweir_journal={}/jobweir.jsonl", logs.display());
    controller.start_afresh(&["JobSubmitPlugins=jobweir", &journal]);
    let judges = || {
        controller.confirm(controller.submit("alice", "-N 2"), "QOS=debug");
        assert!(controller.refused("alice", "sbatch -N 3 job.sh").contains("at most 2 nodes"));
    };
    judges();
    let pid = fs::read_to_string(controller.path("run/slurmctld.lock")).unwrap();
    let maps = || fs::read_to_string(format!("/proc/{}/maps", pid.trim())).unwrap();
    assert!(maps().contains(&format!("/package/usr/{lib}/libjobweir.so\n")));
    eventually("a clean bill", || {
        controller
            .run("root", "../package/usr/bin/jobweir doctor")
            .stdout
            .ends_with("0 errors, 0 warnings\n")
            .then_some(())
    });

    install(&root);
    assert!(maps().contains("/libjobweir.so (deleted)\n"));
    judges();

    let shipped = fs::read_to_string(root.join("etc/logrotate.d/jobweir")).unwrap();
    controller.write("package/rotate", shipped.replace("/var/log/slurm", logs.to_str().unwrap()));
    let has_lines = || fs::metadata(logs.join("jobweir.jsonl")).ok().filter(|file| file.len() > 0);
    eventually("the journal", has_lines);
    controller.must("root", "logrotate --force --state ../package/rotated ../package/rotate");
    assert!(logs.join("jobweir.jsonl.1").exists());
    judges();
    eventually("the next journal", has_lines);
}
