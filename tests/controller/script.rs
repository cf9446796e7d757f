//! A job_submit.lua as the controller's policy: its journal, its faults, and reloading it.

use std::fs;

use super::lab::{Controller, on_both};

const SETTINGS: [&str; 2] = ["JobSubmitPlugins=jobweir", "SlurmctldParameters=jobweir_policy=site.lua"];

/// It reads much that no field holds, so its journal must.
const SCRIPT: &str = r#"
function slurm_job_submit(job_desc, part_list, uid)
    if job_desc.name == "loop" then while true do end end
    local has_qos, qos = pcall(dofile, "/etc/slurm/site-qos.lua")
    job_desc.qos = has_qos and qos or "regular_0"
    local jobs = 0
    for _ in pairs(slurm.jobs) do jobs = jobs + 1 end
    job_desc.comment = table.concat({job_desc.mail_type, job_desc.group_id, part_list.regular.total_nodes, jobs,
        job_desc.environment["SH" .. "OWN"] or "-", os.date("%H%M%S")}, ":")
    job_desc.contiguous = 1
    return slurm.SUCCESS
end

function slurm_job_modify(job_desc, job_rec, part_list, uid)
    local id = ("%d"):format(job_rec.job_id)
    assert(not (slurm.jobs["0" .. id] or slurm.jobs[id .. "_1"] or slurm.jobs[job_rec.job_id]))
    job_desc.comment = slurm.jobs[id].job_id .. " by " .. uid
    return job_desc.name and slurm.ESLURM_INVALID_LICENSES or slurm.SUCCESS
end
"#;

fn sends_to(controller: &Controller, qos: &str) {
    controller.confirm(controller.submit("alice", ""), &format!("QOS={qos} Contiguous=1"));
}

#[test]
#[ignore = "needs real Slurm, and Lua"]
fn a_script_is_journalled_survives_its_faults_and_is_reloaded() {
    on_both(|controller| {
        let _ = fs::remove_file(controller.path("etc/site-qos.lua"));
        controller.write("etc/site.lua", SCRIPT);
        controller.start_afresh(&SETTINGS);
        controller.log_until("site.lua is in force");

        let id = controller.submit("alice", "--mail-type=END --export=SHOWN=plain,HIDDEN=secret");
        assert!(controller.show(id)["Comment"].contains(":plain:"));
        controller.must("root", &format!("scontrol update JobId={id} TimeLimit=5"));
        controller.confirm(id, &format!("'Comment={id} by 0' AdminComment="));
        let complaint = controller.refused("alice", &format!("scontrol update JobId={id} Name=other"));
        assert!(complaint.contains("Invalid license"), "{complaint}");
        let complaint = controller.refused("alice", "sbatch --job-name=loop job.sh");
        assert!(complaint.contains("script `site.lua` failed: ran out of"), "{complaint}");
        sends_to(controller, "regular_0");

        assert_eq!(controller.decisions().len(), 5);
        assert!(!fs::read_to_string(controller.path("log/jobweir.jsonl")).unwrap().contains("secret"));
        let replay = "jobweir replay --policy ../etc/site.lua --format json ../log/jobweir.jsonl";
        let report = controller.run("root", replay).json();
        assert_eq!([&report["jobs"], &report["changed"]], [6, 0], "{report:#}");

        controller.write("etc/site-qos.lua", "return 'debug'");
        controller.log_until("is in force");
        sends_to(controller, "debug");

        controller.write("etc/site.lua", "function slurm_job_submit(");
        fs::remove_file(controller.path("etc/site-qos.lua")).unwrap();
        controller.restart(&SETTINGS);
        controller.log_until("stays in force, from its stored copy");
        sends_to(controller, "debug");
    });
}

#[test]
#[ignore = "needs real Slurm, and Lua"]
fn an_observed_script_is_journalled_and_changes_nothing() {
    on_both(|controller| {
        controller.write("etc/site.lua", SCRIPT);
        controller.start_afresh(&[SETTINGS[0], &format!("{},jobweir_observe", SETTINGS[1])]);
        controller.log_until("site.lua is in force");
        controller.confirm(controller.submit("alice", ""), "Comment= Contiguous=0");
        controller.submit("alice", "--job-name=loop");
        let decisions = controller.decisions();
        assert_eq!(decisions[0]["members"]["contiguous"], 1, "{decisions:?}");
        assert_eq!(decisions[1]["refusal"]["fault"], true, "{decisions:?}");
    });
}
