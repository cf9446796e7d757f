//! In observe mode, jobs come out of Slurm's Lua plugin just as they do without jobweir in front of it.

use super::lab::{Controller, LATER, on_both};

pub const LUA: &str = r#"
function slurm_job_submit(job, partitions, uid)
    job.comment = "lua saw " .. (job.qos or "no QOS") .. " and " .. (job.admin_comment or "no note")
    slurm.log_user("lua was here")
    return slurm.SUCCESS
end
function slurm_job_modify(job, record, partitions, uid)
    job.comment = "lua saw " .. (job.qos or "no QOS") .. " and " .. (job.script or "no mark")
    return slurm.SUCCESS
end
"#;

/// It writes, warns, refuses, and needs the name service.
const POLICY: &str = "
preprocess:
  - {Label: wide, Requirements: {RequireMaxNodes: 4}}
  - {MatchingCriteria: {Groups: hpc}, Apply: {ExecutionQos: regular_1, CapNodes: 1, Warn: moved}}
";
const OBSERVING: [&str; 2] = ["JobSubmitPlugins=jobweir,lua", "SlurmctldParameters=jobweir_observe"];

/// All that users see of a few submissions and updates.
fn experience(controller: &Controller) -> Vec<String> {
    let mut seen = Vec::new();
    for (options, update, shown) in [
        ("-N 2", "NumNodes=8-8", ""),
        ("-N 8 -q debug", "TimeLimit=5", ""),
        ("--array 1-3", "Name=all", "_3"),
        ("-N 1 : -N 2", "Name=all", "+1"),
    ] {
        let sbatch = controller.run("alice", &format!("sbatch --parsable {LATER} {options} job.sh"));
        assert_eq!(sbatch.status, 0, "{sbatch:?}");
        let id = sbatch.stdout.trim();
        let look = || {
            let job = controller.show(format!("{id}{shown}"));
            let keys = ["JobName", "QOS", "NumNodes", "NumCPUs", "TimeLimit", "Comment", "AdminComment"];
            format!("{:?}", keys.map(|key| job.get(key)))
        };
        seen.extend([sbatch.stderr.clone(), look()]);
        let scontrol = controller.run("alice", &format!("scontrol update job={id} {update}"));
        seen.extend([format!("{scontrol:?}"), look()]);
    }
    seen
}

#[test]
#[ignore = "needs real Slurm"]
fn observing_changes_nothing_with_a_policy_or_without() {
    on_both(|controller| {
        controller.write("etc/job_submit.lua", LUA);
        controller.restart(&["JobSubmitPlugins=lua"]);
        let alone = experience(controller);
        assert!(alone[0].contains("lua was here") && alone[1].contains("no QOS and no note"), "{alone:#?}");

        controller.write("etc/policy.yaml", "queus: {}");
        controller.start_afresh(&OBSERVING);
        controller.log_until("no job can be judged");
        assert_eq!(experience(controller), alone);

        controller.write("etc/policy.yaml", POLICY);
        controller.log_until("is in force");
        assert_eq!(experience(controller), alone);
        let lines = controller.decisions();
        assert!(lines.iter().all(|line| line["mode"] == "observe"));
        let verdicts: Vec<_> = lines.iter().take(3).map(|line| &line["verdict"]).collect();
        assert_eq!(verdicts, ["accept", "reject", "reject"]);
        // The first call came before alice's groups were known.
        assert_eq!(lines[0]["job"]["Qos"], "regular_1");
    });
}

/// Under this name it is left out with the other tests that need the wasm32 target.
mod guests {
    use super::*;

    #[test]
    #[ignore = "needs real Slurm and the wasm32 target"]
    fn an_observed_extension_that_fails_is_tried_once_for_an_update_to_many_tasks() {
        let probe = crate::guests::probe();
        on_both(|controller| {
            controller.copy(probe, "etc/probe.wasm");
            controller.write(
                "etc/policy.yaml",
                "extensions: {probe: {Module: probe.wasm}}\npreprocess: [{Requirements: {RequireMischief: '${Name}'}}]",
            );
            controller.start_afresh(&["JobSubmitPlugins=jobweir", OBSERVING[1]]);
            controller.log_until("is in force");
            let id = controller.submit("alice", "--array 1-4");
            controller.must("alice", &format!("scontrol update job={id}_[1-3] Name=apart"));
            controller.decisions();
            controller.must("alice", &format!("scontrol update job={id} Name=loop"));
            controller.log_until("would have been refused");
            assert_eq!(controller.decisions().len(), 1);
            controller.confirm(format!("{id}_4"), "JobName=loop");
        });
    }
}
