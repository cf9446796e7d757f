//! What is made of the output of scontrol, sacctmgr and sshare.

use std::io;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use crate::{Snapshot, SnapshotError};

/// A word of each command, and what the command prints.
const OUTPUTS: &[(&str, &str)] = &[
    (
        "config",
        "Configuration data as of 1900000000\nAccountingStorageType   = accounting_storage/slurmdbd\n\
         AccountingStorageEnforce = associations,limits,safe\nPriorityType = priority/multifactor\n\
         PriorityFlags = MAX_TRES\nClusterName = elm\nPrivateData = jobs\nSlurmUser = sched(450)\nSLURM_VERSION = 23.11.4\n\
         SelectType = select/cons_tres\nSelectTypeParameters = CR_CORE_MEMORY,LL_SHARED_GRES\nDefMemPerCPU = 100\n\
         MaxMemPerNode = UNLIMITED\nAllowSpecResourcesUsage = yes\nJobDefaults = DefCpuPerGPU=2\n",
    ),
    (
        "partitions",
        "PartitionName=main AllowGroups=ALL Default=YES DefaultTime=00:00:30 MaxTime=3-12:00:00 Nodes=n[1-3] \
         OverSubscribe=EXCLUSIVE State=UP TotalNodes=3 MaxNodes=2 MinNodes=0 MaxCPUsPerNode=UNLIMITED \
         JobDefaults=DefMemPerGPU=9,DefCpuPerGPU=4 DefMemPerNode=UNLIMITED MaxMemPerCPU=UNLIMITED \
         QoS=Short TRESBillingWeights=Mem=0.25G,GRES/gpu=2.9,license/cad=3\n\
         PartitionName=007 AllowGroups=ALL Default=NO QoS=N/A DefaultTime=NONE MaxTime=UNLIMITED Nodes=(null) \
         Alternate=main OverSubscribe=FORCE:4 State=DRAIN TotalNodes=0 SelectTypeParameters=NONE JobDefaults=(null)\n",
    ),
    (
        "nodes",
        "NodeName=n1 Arch=x86_64 CoresPerSocket=32 CPUEfctv=124 CPUTot=128 AvailableFeatures=b,a Gres=gpu:a100:4(S:0,1) \
         RealMemory=9000 Sockets=2 MemSpecLimit=1000 ThreadsPerCore=2 Partitions=main\n\
         NodeName=n2 CoresPerSocket=32 CPUEfctv=124 CPUTot=128 AvailableFeatures=b,a Gres=gpu:a100:4(S:0) \
         RealMemory=9000 Sockets=2 MemSpecLimit=1000 ThreadsPerCore=2 Partitions=main\n\
         NodeName=n3 CoresPerSocket=48 CPUEfctv=48 CPUTot=48 AvailableFeatures=(null) Gres=(null) \
         RealMemory=1 Sockets=1 ThreadsPerCore=1 Partitions=main Reason=no Gres=x\n",
    ),
    ("licenses", "LicenseName=cad@db Total=12 Used=0\n"),
    (
        "reservations",
        "ReservationName=all down StartTime=10 EndTime=20 PartitionName=(null) Flags=MAINT,ALL_NODES Comment=Flags=x\n\
         ReservationName=rack StartTime=30 EndTime=40 PartitionName=main Flags=MAINT,SPEC_NODES,MAGNETIC\n",
    ),
    (
        "qos",
        "Short|01:00:00|DenyOnLimit,NoDecay|0.500000|cpu=64,gres/gpu=2,gres/gpu:a=1,node=4||||mem=1.50G||||\n\
         part||Relative|1.000000|cpu=50||||||||\nnormal|||1.000000|||||||||\n",
    ),
    (
        "sshare",
        "root|||||cpu=9\n lab||||cpu=900,energy=1|cpu=9,mem=4\n  lab|ann|007|0.250000|node=5|node=1\n",
    ),
    ("onlydefaults", "ann|lab\n"),
    (
        "associations",
        "root|||||normal\nlab|||root||normal,short\nlab|ann||||normal,short\nlab|ann|007|||short\n\
         root|ann|||short|normal,short\n",
    ),
    ("users", "ann|None|lab,far\nelsewhere|None|far\nboss|Operator|\n"),
];

/// Takes a snapshot of a cluster whose outputs have been edited.
fn take(edit: impl Fn(&str) -> String) -> Result<Snapshot, SnapshotError> {
    Snapshot::take(&|words| Ok(edit(OUTPUTS.iter().find(|(word, _)| words.contains(word)).unwrap().1)))
}

#[test]
fn every_kind_of_fact_is_read() {
    let snapshot = take(str::to_owned).unwrap();
    let expected = json!({
        "name": "elm",
        "release": "23.11",
        "enforce": ["limits", "safe"],
        "select": {
            "SelectType": "cons_tres", "SelectTypeParameters": "cr_core_memory", "AllowSpecResourcesUsage": true,
            "DefMemPerCPU": 100, "DefCpuPerGPU": 2,
        },
        "partitions": {"007": {"OverSubscribe": "FORCE", "Closed": true, "Alternate": "main"}, "main": {
            "OverSubscribe": "EXCLUSIVE", "MaxNodes": 2, "DefMemPerGPU": 9, "DefCpuPerGPU": 4, "MaxMemPerCPU": 0,
            "Nodes": [
                {"Names": "n3", "Count": 1, "Cpus": 48, "Sockets": 1, "CoresPerSocket": 48, "ThreadsPerCore": 1, "Memory": 1},
                {"Names": "n[1-2]", "Count": 2, "Cpus": 124, "SpecializedCpus": 4, "Sockets": 2, "CoresPerSocket": 32,
                 "ThreadsPerCore": 2, "Memory": 8000, "Features": "a,b", "Gres": "gpu:a100:4"},
            ],
            "Default": true, "MaxTime": 5040, "DefaultTime": 1, "CpusPerNode": 128, "Qos": "short",
            "BillingWeights": {"cpu": 0.0, "gres/gpu": 2.9, "mem": 0.25}, "BillsDearest": true,
        }},
        "qos": {"normal": {}, "part": {"Flags": ["Relative"]}, "short": {
            "MaxWall": 60, "MaxNodes": 4, "MaxCpus": 64, "Flags": ["DenyOnLimit"], "UsageFactor": 0.5,
            "Limits": {"MaxTRESPerJob": {"gres/gpu": 2}, "MaxTRESPerNode": {"mem": 1536}},
        }},
        "accounts": {
            "lab": {"Parent": "root", "Qos": "normal,short", "Allocation": {"cpu": {"Limit": 900, "Used": 9}}},
            "root": {"Qos": "normal"},
        },
        "users": {
            "ann": {"DefaultAccount": "lab", "Coordinates": ["lab"], "Associations": [
                {"Account": "lab", "DefaultQos": "normal"},
                {"Account": "lab", "Partition": "007", "DefaultQos": "short", "Qos": "short",
                 "Allocation": {"node": {"Limit": 5, "Used": 1}}, "FairShare": 0.25},
                {"Account": "root", "DefaultQos": "short", "Qos": "normal,short"},
            ]},
            "boss": {"Admin": true},
            "root": {"Admin": true},
            "sched": {"Admin": true},
        },
        "licenses": {"cad@db": {"Count": 12}},
        "reservations": {
            "all down": {"Start": 10, "End": 20, "Maintenance": true},
            "rack": {"Start": 30, "End": 40, "Partition": "main", "Magnetic": true},
        },
    });
    assert_eq!(serde_json::to_value(&snapshot.facts).unwrap(), expected);
    assert_eq!(snapshot.notices, ["partition `007` has no nodes"]);
}

#[test]
fn a_partition_with_nodes_that_are_not_shown_has_no_kinds() {
    let snapshot = take(|text| text.replace("TotalNodes=3", "TotalNodes=5")).unwrap();
    assert!(snapshot.facts.partitions["main"].nodes.is_empty());
    assert!(snapshot.notices[0].starts_with("scontrol shows 3 of the 5 nodes of partition `main`"));
}

#[test]
fn whole_nodes_are_known_as_later_releases_print_them() {
    let edit = |text: &str| text.replace("OverSubscribe=EXCLUSIVE", "Exclusive=NODE OverSubscribe=NO");
    assert_eq!(take(edit).unwrap(), take(str::to_owned).unwrap());
}

#[test]
fn the_root_accounts_default_qos_is_the_last_resort() {
    let snapshot = take(|text| text.replace("root|||||normal", "root||||short|normal")).unwrap();
    assert_eq!(snapshot.facts.users["ann"].associations[0].default_qos.as_deref(), Some("short"));
}

#[test]
fn what_is_left_out_is_said() {
    let edit =
        |text: &str| text.replace("accounting_storage/slurmdbd", "(null)").replace("= jobs", "= jobs,nodes");
    let snapshot = take(edit).unwrap();
    assert!(snapshot.facts.qos.is_empty() && !snapshot.has_accounting);
    assert_eq!(snapshot.notices[0], "PrivateData hides nodes from all but operators and administrators");
    assert!(snapshot.notices[2].contains("QOS, accounts and associations are left out"));
}

#[test]
fn strange_output_and_failures_are_errors() {
    let strange = take(|text| text.replace("normal|||1.000000|||||||||\n", "normal|\n")).unwrap_err();
    assert_eq!(strange.to_string(), "cannot make sense of what sacctmgr printed: `normal|`");
    let failed = Snapshot::take(&|_| Err(io::Error::other("no controller"))).unwrap_err();
    assert_eq!(failed.to_string(), "`scontrol show config` failed: no controller");
}

proptest! {
    #![proptest_config(Config { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn damaged_output_gives_facts_or_an_error_that_names_the_command(
        (_, victim) in prop::sample::select(OUTPUTS),
        place in any::<prop::sample::Index>(),
        damage in "[-+:,=@*./0-9kT\\[\\]é \t\"#]{0,6}|65536|2147483646|4294967295|9223372036854775807|9{20}",
    ) {
        let (head, tail) = victim.split_at(place.index(victim.len()));
        let edit = |text: &str| if text == victim { format!("{head}{damage}{}", &tail[1..]) } else { text.to_owned() };
        match take(edit) {
            Ok(snapshot) => prop_assert!(snapshot.facts.release.is_some()),
            Err(error) => prop_assert!(error.to_string().starts_with("cannot make sense of what s")),
        }
    }
}
