//! A policy, library or extension that fails must stop neither slurmctld nor the next job.

use std::fs;
use std::process::Command;

use super::lab::{Controller, on_both};

const BROKEN: &str = "queues:\n  all:\n    Apply: {ExecutionQso: debug}\n";

fn sending_to(qos: &str) -> String {
    format!("queues:\n  all:\n    Apply: {{ExecutionQos: {qos}}}\n")
}

pub fn admits_only_administrators(controller: &Controller) {
    let complaint = controller.refused("alice", "sbatch job.sh");
    assert!(complaint.contains("this cluster's job policy"), "{complaint}");
    controller.confirm(controller.submit("oper", ""), "QOS=normal AdminComment=");
}

#[test]
#[ignore = "needs real Slurm"]
fn a_broken_policy_admits_only_administrators_until_it_is_fixed() {
    on_both(|controller| {
        controller.enforce(&sending_to("debug"));
        let earlier = controller.submit("alice", "");
        controller.start_with(BROKEN);
        let log = controller.log_until("did you mean `ExecutionQos`");
        assert!(log.contains("did not load") && log.contains("policy.yaml:3"), "{log}");
        admits_only_administrators(controller);
        controller.refused("alice", &format!("scontrol update job={earlier} qos=premium"));
        controller.must("alice", &format!("scontrol hold {earlier}"));

        controller.write("etc/policy.yaml", sending_to("regular_1"));
        controller.log_until("is in force");
        controller.confirm(controller.submit("alice", ""), "QOS=regular_1");
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn a_site_can_let_jobs_pass_without_a_policy() {
    on_both(|controller| {
        let _ = fs::remove_file(controller.path("etc/policy.yaml"));
        controller.start_afresh(&["JobSubmitPlugins=jobweir"]);
        controller.log_until("No such file");
        admits_only_administrators(controller);
        controller.restart(&["JobSubmitPlugins=jobweir", "SlurmctldParameters=jobweir_accept_unjudged"]);
        controller.confirm(controller.submit("alice", ""), "QOS=normal AdminComment=");
    });
}

/// Puts the proper adapter back, even if the test fails.
pub struct Rebuild<'a>(pub &'a Controller);

impl Drop for Rebuild<'_> {
    fn drop(&mut self) {
        self.0.build_adapter("");
    }
}

#[test]
#[ignore = "needs real Slurm"]
fn a_missing_or_foreign_library_admits_only_administrators() {
    on_both(|controller| {
        let _rebuild = Rebuild(controller);
        controller.write("work/later.c", "unsigned jobweir_abi(void) { return 999; }");
        controller.must("root", "cc -shared -fPIC later.c -o later.so");
        for (library, complaint) in
            [("absent.so", "absent.so: cannot open"), ("later.so", "does not fit this adapter")]
        {
            controller.build_adapter(&format!("--library {library}"));
            controller.start_with(&sending_to("debug"));
            controller.log_until(complaint);
            admits_only_administrators(controller);
        }
        controller.restart(&["JobSubmitPlugins=jobweir", "SlurmctldParameters=jobweir_observe"]);
        controller.confirm(controller.submit("alice", ""), "QOS=normal AdminComment=");
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn an_adapter_from_another_source_tree_touches_nothing() {
    on_both(|controller| {
        let _rebuild = Rebuild(controller);
        controller.enforce(&sending_to("debug"));
        let id = controller.submit("alice", "");

        // The same release, with a patch that moves every member of a job's record.
        let tree = tempfile::tempdir().unwrap();
        let mut copy = Command::new("cp");
        copy.args(["-r", "--symbolic-link"])
            .args(["META", "slurm", "src"].map(|name| controller.base.join("source").join(name)));
        assert!(copy.arg(tree.path()).status().unwrap().success());
        let header = tree.path().join(if controller.is_old() {
            "src/slurmctld/slurmctld.h"
        } else {
            "src/common/job_record.h"
        });
        let patched = fs::read_to_string(&header)
            .unwrap()
            .replace("struct job_record {", "struct job_record { char patch[64];");
        fs::remove_file(&header).unwrap();
        fs::write(&header, patched).unwrap();
        controller.build_adapter_from(tree.path(), &controller.base.join("include"), "");

        controller.start_with(&sending_to("debug"));
        let before = controller.show(id);
        controller.refused("alice", &format!("scontrol update job={id} qos=premium"));
        controller.log_until("built from another source tree");
        assert_eq!(controller.show(id)["AdminComment"], before["AdminComment"]);
        super::health::is_found(controller, "wrong_layout", "another source tree");
    });
}

/// Under this name it is left out with the other tests that need the wasm32 target.
mod guests {
    use super::*;

    #[test]
    #[ignore = "needs real Slurm and the wasm32 target"]
    fn a_failing_extension_costs_only_its_own_job() {
        let probe = crate::guests::probe();
        on_both(|controller| {
            controller.copy(probe, "etc/probe.wasm");
            controller.enforce(
                r#"
extensions: {probe: {Module: probe.wasm}}
preprocess:
  - Requirements: {RequireMischief: "${Name}"}
    Apply: {ExecutionQos: debug}
"#,
            );
            for mischief in ["loop", "recurse", "hoard", "panic", "peek"] {
                let complaint = controller.refused("alice", &format!("sbatch -J {mischief} job.sh"));
                assert!(complaint.contains("probe"), "{mischief}: {complaint}");
                controller.log_until(&format!(r#"error: jobweir: submission of "{mischief}""#));
                controller.confirm(controller.submit("alice", ""), "QOS=debug");
            }
            // Slurm calls once for each task, and holds its lock throughout.
            let id = controller.submit("alice", "--array 1-4");
            controller.must("alice", &format!("scontrol update job={id}_[1-3] Name=apart"));
            controller.decisions();
            controller.refused("alice", &format!("scontrol update job={id} Name=loop"));
            assert_eq!(controller.decisions().len(), 1);
            controller.must("alice", &format!("scontrol update job={id} Name=fine"));
        });
    }
}
