//! `jobweir snapshot` tells what the cluster has, and Slurm bears it out.

use std::fs;

use jobweir_policy::ClusterFacts;
use serde_json::{Value, json};

use super::lab::{Controller, eventually, on_both};
use super::plain::PlainController;

/// The facts as the reader of snapshots understands them, without the fair shares, which may change at any moment.
fn read(text: &str) -> Value {
    let mut facts = ClusterFacts::from_yaml("snapshot", text).unwrap();
    let associations = facts.users.values_mut().flat_map(|user| &mut user.associations);
    associations.for_each(|association| association.fair_share = None);
    serde_json::to_value(facts).unwrap()
}

fn snapshot(controller: &Controller) -> Value {
    read(&controller.must("root", "jobweir snapshot"))
}

/// Runs some commands as root when a test ends, however it ends.
struct Finally<'a>(&'a Controller, &'a [&'a str]);

impl Drop for Finally<'_> {
    fn drop(&mut self) {
        for words in self.1 {
            self.0.run("root", words);
        }
    }
}

#[test]
#[ignore = "needs real Slurm"]
fn it_holds_every_kind_of_fact() {
    on_both(|controller| {
        controller.start_with("{}");
        let _finally = Finally(controller, &["scontrol delete reservationname=outage"]);
        let outage =
            "reservationname=outage starttime=2036-01-01 duration=60 nodes=ALL flags=maint users=root";
        controller.must("root", &format!("scontrol create reservation {outage}"));

        let text =
            controller.must("alice", "env SLURM_TIME_FORMAT=relative SINFO_PARTITION=gpu jobweir snapshot");
        assert!(text.starts_with("version: 1\n"), "{text}");
        let facts = read(&text);
        let gpu_nodes = json!({
            "Names": "gpu[01-18]", "Count": 18, "Cpus": 80, "Sockets": 2, "CoresPerSocket": 20, "ThreadsPerCore": 2,
            "Memory": 384_000, "Features": "gpu", "Gres": "craynetwork:4,gpu:v100:8",
        });
        for (path, expected) in [
            ("/name", json!("cori")),
            ("/release", json!(controller.release)),
            ("/partitions/debug/Default", json!(true)),
            ("/partitions/debug/MaxTime", json!(30)),
            ("/partitions/debug/DefaultTime", json!(10)),
            ("/partitions/gpu", json!({"MaxTime": 240, "CpusPerNode": 80, "Nodes": [gpu_nodes]})),
            ("/partitions/resv/CpusPerNode", json!(272)),
            ("/qos/debug", json!({"MaxWall": 30, "MaxNodes": 512})),
            ("/qos/special_m1", json!({"Limits": {"GrpTRES": {"node": 300}}})),
            ("/qos/premium/UsageFactor", json!(2.0)),
            ("/enforce", json!(["limits", "qos"])),
            ("/accounts/m1/Parent", json!("physics")),
            ("/users/alice/Uid", json!(5001)),
            ("/users/alice/Groups", json!(["hpc", "staff_gpu"])),
            ("/users/alice/DefaultAccount", json!("m1")),
            ("/users/bob/Associations", json!([{"Account": "m2", "DefaultQos": "normal"}])),
            ("/users/oper/Admin", json!(true)),
            ("/users/slurm", json!({"Uid": 5004, "Groups": ["slurm"], "Admin": true})),
            ("/licenses/matlab", json!({"Count": 16})),
            (
                "/reservations/outage",
                json!({"Start": 2_082_758_400, "End": 2_082_762_000, "Maintenance": true}),
            ),
        ] {
            assert_eq!(facts.pointer(path), Some(&expected), "{path}");
        }
        assert_eq!(read(&controller.must("root", "jobweir snapshot --format json")), facts);
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn odd_names_read_back_and_the_default_qos_is_the_one_that_slurm_chooses() {
    on_both(|controller| {
        let tidying = [
            "sacctmgr -i delete user bob account=007",
            "sacctmgr -i delete account 007",
            "sacctmgr -i delete qos no",
        ];
        let _finally = Finally(controller, &tidying);
        controller.must("root", "sacctmgr -i add qos no");
        controller.must("root", "sacctmgr -i add account 007 qos=no,premium defaultqos=premium");
        controller.must("root", "sacctmgr -i add user bob account=007");
        controller.must("root", "sacctmgr -i add user bob account=007 partition=gpu qos=no defaultqos=no");

        // The plugin has Slurm's own answer. A refused job leaves nothing in accounting to hinder the tidying.
        controller.write("etc/policy.yaml", r#"preprocess: [{Apply: {Reject: "it would get <${Qos}>"}}]"#);
        controller.restart(&["JobSubmitPlugins=jobweir", "PartitionName=None Nodes=gpu01"]);
        let facts = snapshot(controller);
        assert_eq!(facts["partitions"]["None"]["CpusPerNode"], 80);
        let associations = facts["users"]["bob"]["Associations"].as_array().unwrap();
        for (partition, listed, qos) in [("debug", Value::Null, "premium"), ("gpu", json!("gpu"), "no")] {
            let is_meant = |facts: &&Value| facts["Account"] == "007" && facts["Partition"] == listed;
            assert_eq!(associations.iter().find(is_meant).unwrap()["DefaultQos"], qos);
            let refusal = controller.refused("bob", &format!("sbatch -A 007 -p {partition} job.sh"));
            assert!(refusal.contains(&format!("it would get <{qos}>")), "{refusal}");
        }
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn a_failure_leaves_the_old_file_alone() {
    on_both(|controller| {
        controller.start_with("{}");
        assert_eq!(controller.must("root", "jobweir snapshot --out facts.yaml"), "");
        let saved = fs::read_to_string(controller.path("work/facts.yaml")).unwrap();
        assert_eq!(read(&saved), snapshot(controller));

        let jobweir = controller.path("prefix/bin/jobweir");
        let ran = controller
            .run("root", &format!("env PATH=/none {} snapshot --out facts.yaml", jobweir.display()));
        assert_eq!(ran.status, 2);
        assert_eq!(ran.stderr, "error: `scontrol show config` failed: scontrol is not on PATH\n");
        assert_eq!(fs::read_to_string(controller.path("work/facts.yaml")).unwrap(), saved);
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn without_accounting_it_says_what_it_left_out() {
    on_both(|controller| {
        controller.start_with("{}");
        let _plain = PlainController::start(controller);
        let ran = eventually("the second slurmctld", || {
            Some(controller.run("root", "env SLURM_CONF=plain/slurm.conf jobweir snapshot"))
                .filter(|ran| ran.status == 0)
        });
        assert_eq!(
            ran.stderr,
            "note: the cluster keeps no accounting, so QOS, accounts and associations are left out\n"
        );
        let facts = read(&ran.stdout);
        assert_eq!(facts["partitions"]["gpu"]["MaxTime"], 240);
        assert_eq!(facts["users"]["alice"], json!({"Uid": 5001, "Groups": ["hpc", "staff_gpu"]}));
        assert_eq!(facts.get("qos"), None);
    });
}
