//! Burst buffers, with Slurm's own plugins and a stand-in for the storage system.

use std::fs;
use std::os::unix::fs::PermissionsExt as _;

use super::agreement::{Story, refusal};
use super::lab::{Controller, LATER, eventually, on_both};
use crate::product::checkout;

/// Knows three pools, and agrees to everything else.
const STORAGE: &str = r#"#!/bin/sh
pool() { printf '{"id": "%s", "units": "bytes", "granularity": 1, "quantity": %s, "free": %s}' "$1" "$2" "$2"; }
size=1000000000000000
case "$*" in
    *pools*) echo "{\"pools\": [$(pool wlm_pool $size), $(pool sm_pool $size), $(pool dev_pool $size)]}" ;;
    *show_*) echo '{}' ;;
esac
"#;

/// The same for the Lua plugin.
const LUA_STORAGE: &str = r#"
for name in ("job_process job_teardown setup data_in test_data_in real_size paths pre_run post_run data_out "
    .. "test_data_out get_status"):gmatch("%S+") do
    _G["slurm_bb_" .. name] = function() return slurm.SUCCESS, "" end
end
function slurm_bb_pools()
    return slurm.SUCCESS, '{"pools": [{"id": "sm_pool", "quantity": 1000000000000000, "granularity": 1}]}'
end
"#;

fn start(controller: &Controller, policy: &str) {
    let storage = controller.path("etc/dw_wlm_cli");
    controller.write("etc/dw_wlm_cli", STORAGE);
    fs::set_permissions(&storage, fs::Permissions::from_mode(0o755)).unwrap();
    let settings =
        format!("DefaultPool=wlm_pool\nFlags=EnablePersistent\nGetSysState={}\n", storage.display());
    controller.write("etc/burst_buffer.conf", settings);
    start_plugin(controller, "datawarp", policy);
}

fn start_plugin(controller: &Controller, plugin: &str, policy: &str) {
    controller.write("etc/policy.yaml", policy);
    controller.start_afresh(&[
        "JobSubmitPlugins=jobweir",
        &format!("BurstBufferType=burst_buffer/{plugin}"),
        "DebugFlags=NO_CONF_HASH,BurstBuffer",
    ]);
    assert!(controller.log_until("jobweir: policy ").contains("is in force"));
    eventually("the pools", || {
        controller.run("root", "scontrol show burst").stdout.contains("sm_pool").then_some(())
    });
    controller.snapshot();
}

/// The bytes that Slurm's own plugin has counted for a job's buffer.
fn counted(controller: &Controller, id: u32) -> u64 {
    eventually("the job's size in the log", || {
        let log = fs::read(controller.path("log/slurmctld.log")).unwrap();
        let log = String::from_utf8_lossy(&log);
        let is_wanted = |line: &&str| line.contains(&format!("JobId={id} ")) && line.contains("TotalSize:");
        log.lines().rfind(is_wanted)?.rsplit_once("TotalSize:")?.1.trim().parse().ok()
    })
}

/// The MB that the policy sees of an accepted job, offline and live, and the bytes that Slurm counts.
fn capacities(controller: &Controller, options: &str, lines: &str) -> (u64, u64) {
    controller.write("work/buffer.sh", format!("#!/bin/sh\n{lines}\ntrue\n"));
    let story = Story { line: format!("{options} buffer.sh"), ..Story::new("bob", "", &[]) };
    let step = story.tell(controller, |_, _, _| ()).remove(0);
    assert_eq!(step.client.status, 0, "{options} {lines}: {:?}", step.client);
    let seen = step.decisions[0]["request"]["JobBufferCapacity"].as_u64().unwrap();
    (seen, counted(controller, step.client.stdout.trim().parse().unwrap()))
}

fn site() -> String {
    fs::read_to_string(checkout("site-policies/burst-buffers/policy.yaml")).unwrap()
}

#[test]
#[ignore = "needs real Slurm"]
fn the_capacity_is_what_slurm_counts_however_it_is_spelled() {
    on_both(|controller| {
        start(controller, &site());
        controller.write("work/lines.txt", "#DW jobdw capacity=3GiB\n");
        for (options, lines) in [
            ("", "#DW jobdw capacity=100GB access_mode=striped type=scratch"),
            ("", "\n# note\n#DWjobdw_x\ttype=scratch,capacity= +7t\n#DW jobdw capacity=5mib pool=wlm_pool"),
            ("", "#DW jobdw capa\\\n\n#DWcity=1\\\n#DW0G\ntrue\n#DW jobdw capacity=90T"),
            ("--bb='capacity=2G pool=sm_pool'", "#DW jobdw capacity=1G"),
            ("--bb='capacity=access=x 2T'", ""),
            ("--bb='capacity=1G type=x\n#DW\tjobdw\tcapacity=2T'", ""),
            ("--bb='#DW jobdw capacity=1\\'", "#DW0T"),
            ("--bbf=lines.txt", "#DW jobdw capacity=1G"),
        ] {
            let (seen, counted) = capacities(controller, options, lines);
            assert_eq!(seen, counted.div_ceil(1 << 20), "{options} {lines}");
        }
        // Slurm drops a unit that it cannot read, and the quota must not.
        assert_eq!(capacities(controller, "--bb=capacity=2T,pool=sm_pool", ""), (2 << 20, 2));
        assert_eq!(capacities(controller, "", "#DW jobdw capacity=1.5T"), (3 << 19, 1));
        let parts = "#DW jobdw capacity=1G\n#SBATCH hetjob\n#DW jobdw capacity=2G";
        assert_eq!(capacities(controller, "", parts), (3 << 10, 1 << 30));
        controller.cancel_all();

        controller.write("etc/burst_buffer.conf", "");
        controller.write("etc/burst_buffer.lua", LUA_STORAGE);
        start_plugin(controller, "lua", &site());
        let lines = "#BB_LUA stage_in pool=sm_pool capa\\\n#BB_LUAcity=1G";
        assert_eq!(
            capacities(controller, "--bb='#BB_LUA pool=sm_pool capacity=2G'", lines),
            (3 << 10, 3 << 30)
        );
        controller.cancel_all();
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn quotas_hold_at_submission_and_on_updates_and_the_journal_replays() {
    on_both(|controller| {
        start(controller, &site());
        assert!(refusal(controller, "bob", "--bb=capacity=21T").contains("at most 20T of burst buffer"));
        assert!(refusal(controller, "bob", "--bb='capacity=1G pool=dev_pool'").contains("names dev_pool"));
        assert!(refusal(controller, "bob", "-N1 : -N1 --bb=capacity=21T").contains("at most 20T"));
        controller.write("work/lines.txt", "#DW persistentdw name=n\ntrue\n#DW jobdw capacity=21T\n");
        let complaint = controller.refused("bob", "salloc --no-shell --immediate=1 --bbf=lines.txt");
        assert!(complaint.contains("at most 20T"), "{complaint}");
        controller.decisions();

        controller.write("work/buffer.sh", "#!/bin/sh\n#DW jobdw capacity=50T\ntrue\n");
        let updates = ["QOS=debug", "Account=m2", "TimeLimit=5"];
        let story = Story { line: "buffer.sh".to_owned(), ..Story::new("alice", "", &updates) };
        let steps = story.tell(controller, |_, _, _| ());
        let succeeded: Vec<_> = steps.iter().map(|step| step.client.status == 0).collect();
        assert_eq!(succeeded, [true, false, false, true]);

        let id = steps[0].client.stdout.trim();
        for (user, value) in [("alice", "capacity=1G"), ("alice", ""), ("root", "capacity=1G"), ("root", "")]
        {
            controller.refused(user, &format!("scontrol update job={id} BurstBuffer={value} QOS=debug"));
        }
        assert!(controller.decisions().is_empty(), "Slurm has let an update of `BurstBuffer` through");
        controller.confirm(id, "QOS=normal Account=m1");

        let replay = "jobweir replay --policy ../etc/policy.yaml --format json ../log/jobweir.jsonl";
        let report = controller.run("root", replay).json();
        assert!(report["same_revision"].as_u64().unwrap() >= 8, "{report}");
        assert_eq!(report["not_reproduced"], 0, "{report}");
        controller.cancel_all();
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn a_job_from_before_the_rules_is_judged_by_slurm_s_record() {
    on_both(|controller| {
        start(controller, "defaults: {Comment: early}");
        controller.write("work/buffer.sh", "#!/bin/sh\n#DW jobdw \\\n#DW capacity=2T\ntrue\n");
        let id = controller.must("bob", &format!("sbatch --parsable {LATER} buffer.sh"));
        let request = &controller.decisions()[0]["request"];
        assert!(!request.to_string().contains("Buffer"), "{request}");
        controller.write("work/unread.jsonl", fs::read(controller.path("log/jobweir.jsonl")).unwrap());

        start(controller, &site());
        controller.refused("bob", &format!("scontrol update job={} QOS=debug", id.trim()));
        assert!(controller.decisions()[0]["messages"][0].as_str().unwrap().contains("for this job it is 2T"));
        let report = controller.run("root", "jobweir replay --policy ../etc/policy.yaml unread.jsonl").stdout;
        assert!(report.contains("BurstBuffer"), "{report}");
        controller.cancel_all();
    });
}
