//! The plugin and `jobweir snapshot` tell the same of nodes and settings, and the next job sees a change.

use std::fs;

use serde_json::{Value, json};

use super::lab::{Controller, eventually, on_both};

const PLUGIN: [&str; 2] = ["JobSubmitPlugins=jobweir", "MaxNodeCount=2000"];

/// Has a job judged, and gives each set of facts that the journal holds by then.
fn journalled(controller: &Controller) -> Vec<Value> {
    controller.decisions();
    let journal = fs::read_to_string(controller.path("log/jobweir.jsonl")).unwrap();
    let lines = journal.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    lines.filter_map(|line| line.get("cluster").cloned()).collect()
}

fn hardware(facts: &Value) -> Value {
    json!({"select": facts["select"], "partitions": facts["partitions"], "reservations": facts["reservations"]})
}

/// The facts of the next job, which must be those of a snapshot.
#[track_caller]
fn agreed(controller: &Controller) -> Value {
    let live = hardware(journalled(controller).last().unwrap());
    let snapshot = controller.must("alice", "jobweir snapshot --format json");
    assert_eq!(live, hardware(&serde_json::from_str(&snapshot).unwrap()));
    live
}

fn start(controller: &Controller, lines: &[&str]) {
    controller.write("etc/policy.yaml", "{}");
    controller.start_afresh(&[&PLUGIN, lines].concat());
    controller.log_until("is in force");
}

/// Undoes what would outlast a restart, however a test ends.
struct Finally<'a>(&'a Controller);

impl Drop for Finally<'_> {
    fn drop(&mut self) {
        self.0.run("root", "scontrol delete reservationname=course");
        self.0.run("root", "scontrol delete nodename=new1");
        self.0.restart(&[]);
    }
}

#[test]
#[ignore = "needs real Slurm"]
fn every_setting_is_read_alike() {
    on_both(|controller| {
        let _finally = Finally(controller);
        start(
            controller,
            &[
                "AllowSpecResourcesUsage=yes",
                "DefCpuPerGPU=3",
                "MaxMemPerNode=900000",
                "SelectTypeParameters=CR_Core_Memory,CR_LLN,CR_ONE_TASK_PER_CORE",
                "NodeName=odd1 State=CLOUD Port=16830 Boards=2 SocketsPerBoard=2 CoresPerSocket=4 ThreadsPerCore=2 \
                 CoreSpecCount=2 RealMemory=9000 MemSpecLimit=1000 Features=z,a Gres=gpu:b:1,gpu:a:2,craynetwork:2K",
                "NodeName=odd2 State=FUTURE Port=16830 CPUs=4 Sockets=1 CoresPerSocket=4 ThreadsPerCore=2",
                "PartitionName=odd Nodes=odd[1-2] Hidden=YES OverSubscribe=FORCE:2 MinNodes=2 MaxNodes=3 \
                 MaxCPUsPerNode=6 State=DRAIN Alternate=gpu DefMemPerNode=70 MaxMemPerCPU=0 DefMemPerGPU=50 \
                 SelectTypeParameters=CR_Socket_Memory",
                "PartitionName=empty OverSubscribe=YES DefMemPerCPU=0 State=DOWN",
            ],
        );
        let facts = agreed(controller);
        let select = json!({
            "SelectType": "cons_tres", "SelectTypeParameters": "cr_core_memory,cr_one_task_per_core,cr_lln",
            "AllowSpecResourcesUsage": true, "DefMemPerCPU": 100, "DefCpuPerGPU": 3, "MaxMemPerNode": 900_000,
        });
        assert_eq!(facts["select"], select);
        let odd = json!({
            "CpusPerNode": 32, "OverSubscribe": "FORCE", "MinNodes": 2, "MaxNodes": 3, "MaxCPUsPerNode": 6,
            "Closed": true, "Alternate": "gpu", "DefMemPerNode": 70, "MaxMemPerCPU": 0, "DefMemPerGPU": 50,
            "SelectTypeParameters": "cr_socket_memory",
            "Nodes": [
                {"Names": "odd1", "Count": 1, "Cpus": 28, "SpecializedCpus": 4, "Sockets": 4, "CoresPerSocket": 4,
                 "ThreadsPerCore": 2, "Memory": 8000, "Features": "a,z", "Gres": "craynetwork:2048,gpu:a:2,gpu:b:1"},
                {"Names": "odd2", "Count": 1, "Cpus": 4, "Sockets": 1, "CoresPerSocket": 4, "ThreadsPerCore": 2,
                 "Memory": 1},
            ],
        });
        assert_eq!(facts["partitions"]["odd"], odd);
        assert_eq!(facts["partitions"]["empty"], json!({"OverSubscribe": "YES", "DefMemPerCPU": 0}));
        assert_eq!(facts["partitions"]["debug"]["OverSubscribe"], "EXCLUSIVE");
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn the_next_job_sees_each_change_and_a_job_that_starts_is_none() {
    on_both(|controller| {
        let _finally = Finally(controller);
        start(controller, &["PartitionName=all Nodes=ALL"]);
        agreed(controller);
        let before = journalled(controller).len();
        controller.must("alice", "srun -p real true");
        assert_eq!(journalled(controller).len(), before);

        let course = "create reservation reservationname=course starttime=2036-01-01 duration=60 users=root \
                      partitionname=shared nodecnt=1 flags=magnetic";
        let gpus = "craynetwork:4,gpu:v100:8";
        for (change, path, expected) in [
            (
                "update nodename=gpu18 activefeatures=gpu availablefeatures=gpu,x",
                "gpu/Nodes/0/Names",
                json!("gpu18"),
            ),
            (
                "update nodename=gpu18 activefeatures=gpu availablefeatures=gpu,y",
                "gpu/Nodes/0/Features",
                json!("gpu,y"),
            ),
            ("update nodename=gpu18 gres=gpu:v100:8,craynetwork:2", "gpu/Nodes/1/Gres", json!(gpus)),
            (
                "update nodename=gpu18 availablefeatures=gpu",
                "gpu/Nodes/0/Gres",
                json!("craynetwork:2,gpu:v100:8"),
            ),
            ("update nodename=gpu18 gres=gpu:v100:8,craynetwork:4", "gpu/Nodes/0/Count", json!(18)),
            ("update partitionname=gpu nodes=gpu[01-04]", "gpu/Nodes/0/Names", json!("gpu[01-04]")),
            ("update partitionname=gpu nodes=gpu[02-05]", "gpu/Nodes/0/Names", json!("gpu[02-05]")),
            ("update partitionname=gpu maxnodes=2", "gpu/MaxNodes", json!(2)),
            ("update partitionname=gpu state=inactive", "gpu/Closed", json!(true)),
            ("update partitionname=gpu jobdefaults=DefCpuPerGPU=5", "gpu/DefCpuPerGPU", json!(5)),
            ("create partitionname=late nodes=real1", "late/Nodes/0/Cpus", json!(8)),
            ("create nodename=new1 cpus=6 state=cloud", "all/Nodes/3/Names", json!("new1")),
            ("delete nodename=new1", "all/Nodes/3/Names", json!("real1")),
            (course, "gpu/MaxNodes", json!(2)),
        ] {
            controller.must("root", &format!("scontrol {change}"));
            assert_eq!(
                agreed(controller)["partitions"].pointer(&format!("/{path}")),
                Some(&expected),
                "{change}"
            );
        }
        let reservation = &agreed(controller)["reservations"]["course"];
        assert_eq!((&reservation["Partition"], &reservation["Magnetic"]), (&json!("shared"), &json!(true)));
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn a_change_shows_where_each_node_has_a_line_of_its_own() {
    on_both(|controller| {
        let _finally = Finally(controller);
        let line = |number| format!("NodeName=own{number:03} State=CLOUD Port=16830 CPUs=2 Weight={number}");
        let lines = Vec::from_iter((1..=900).map(line)).join("\n");
        start(controller, &[&lines, "PartitionName=own Nodes=own[001-900]"]);
        assert_eq!(agreed(controller)["partitions"]["own"]["Nodes"][0]["Count"], 900);
        controller.must("root", "scontrol update nodename=own900 availablefeatures=x");
        eventually("the new feature", || {
            (journalled(controller).last()?["partitions"]["own"]["Nodes"][0]["Features"] == "x").then_some(())
        });
        agreed(controller);
    });
}
