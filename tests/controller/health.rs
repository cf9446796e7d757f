//! `status`, `doctor` and the metrics tell of what keeps jobs from being judged.

use std::fs;

use super::lab::{Controller, eventually, on_both};

fn metrics(controller: &Controller) -> String {
    let hosts = fs::read_dir(controller.path("save/jobweir")).unwrap().flatten();
    hosts.filter_map(|host| fs::read_to_string(host.path().join("jobweir.prom")).ok()).collect()
}

/// Waits until all three report a finding. The first two must say these words, and what to do.
pub fn is_found(controller: &Controller, name: &str, words: &str) {
    let line = format!("jobweir_finding{{name=\"{name}\"}} 1");
    eventually(&line, || metrics(controller).contains(&line).then_some(()));
    for verb in ["status", "doctor"] {
        let ran = eventually(verb, || {
            Some(controller.run("root", &format!("jobweir {verb}"))).filter(|ran| ran.stdout.contains(words))
        });
        assert!(ran.status == 1 && ran.stdout.contains("fix: "), "{ran:?}");
    }
}

#[test]
#[ignore = "needs real Slurm"]
fn no_policy_is_a_finding_and_refusals_are_counted_by_rule() {
    on_both(|controller| {
        controller.start_with("no policy");
        is_found(controller, "no_policy", "no policy is in force");

        controller.write(
            "etc/policy.yaml",
            r#"preprocess: [{Label: 'a "b"', Requirements: {RequireMaxNodes: 1}}]"#,
        );
        controller.log_until("is in force");
        controller.refused("alice", "sbatch -N 2 job.sh");
        let line = r#"jobweir_refusals_total{rule="a \"b\"",verdict="reject"} 1"#;
        eventually(line, || metrics(controller).contains(line).then_some(()));
        controller.must("root", "jobweir status");
    });
}

/// Under this name it is left out with the other tests that need Lua.
mod lua {
    use super::*;

    #[test]
    #[ignore = "needs real Slurm, and Lua"]
    fn a_script_that_always_fails_does_not_load_or_is_a_finding() {
        let script = |submit: &str| {
            format!(
                "function slurm_job_submit() {submit} end\nfunction slurm_job_modify() error('broken') end"
            )
        };
        on_both(|controller| {
            controller.write("etc/site.lua", script("return 0"));
            controller
                .start_afresh(&["JobSubmitPlugins=jobweir", "SlurmctldParameters=jobweir_policy=site.lua"]);
            controller.log_until("is in force");
            let id = controller.submit("alice", "");
            controller.refused("alice", &format!("scontrol update job={id} TimeLimit=5"));
            is_found(controller, "failing", "every update that reaches");
            assert!(metrics(controller).contains(r#"{rule="site.lua",verdict="fault"} 1"#));

            controller.write("etc/site.lua", script("require 'missing'"));
            controller.log_until("fails on every job that was tried");
            controller.submit("alice", "");
        });
    }
}
