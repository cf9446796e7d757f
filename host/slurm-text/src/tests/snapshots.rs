//! What is made of the output of scontrol, sinfo and sacctmgr.

use std::io;

use serde_json::json;

use crate::{Snapshot, SnapshotError};

/// A word of each command, and what the command prints.
pub(super) const OUTPUTS: &[(&str, &str)] = &[
    (
        "config",
        "Configuration data as of 1900000000\nAccountingStorageType   = accounting_storage/slurmdbd\n\
         ClusterName = elm\nPrivateData = jobs\nSlurmUser = sched(450)\nSLURM_VERSION = 23.11.4\n",
    ),
    (
        "partitions",
        "PartitionName=main AllowGroups=ALL Default=YES DefaultTime=00:00:30 MaxTime=3-12:00:00 Nodes=n[1-9]\n\
         PartitionName=007 AllowGroups=ALL Default=NO DefaultTime=NONE MaxTime=UNLIMITED Nodes=(null)\n",
    ),
    ("sinfo", "main|128\nmain|48\n007|0\n"),
    ("licenses", "LicenseName=cad@db Total=12 Used=0\n"),
    (
        "reservations",
        "ReservationName=all down StartTime=10 EndTime=20 Flags=MAINT,ALL_NODES Comment=Flags=x\n\
         ReservationName=rack StartTime=30 EndTime=40 Flags=MAINT,SPEC_NODES\n",
    ),
    ("qos", "Short|01:00:00|cpu=64,gres/gpu=2,node=4\nnormal||\n"),
    ("onlydefaults", "ann|lab\n"),
    (
        "associations",
        "root|||||normal\nlab|||root||normal,short\nlab|ann||||normal,short\nlab|ann|007|||short\n\
         root|ann|||short|normal,short\n",
    ),
    ("users", "ann|None\nelsewhere|None\nboss|Operator\n"),
];

/// Takes a snapshot of a cluster whose outputs have been edited.
pub(super) fn take(edit: impl Fn(&str) -> String) -> Result<Snapshot, SnapshotError> {
    Snapshot::take(&|words| Ok(edit(OUTPUTS.iter().find(|(word, _)| words.contains(word)).unwrap().1)))
}

#[test]
fn every_kind_of_fact_is_read() {
    let snapshot = take(str::to_owned).unwrap();
    let expected = json!({
        "name": "elm",
        "release": "23.11",
        "partitions": {"007": {}, "main": {"Default": true, "MaxTime": 5040, "DefaultTime": 1, "CpusPerNode": 128}},
        "qos": {"normal": {}, "short": {"MaxWall": 60, "MaxNodes": 4, "MaxCpus": 64}},
        "accounts": {"lab": {"Parent": "root"}, "root": {}},
        "users": {
            "ann": {"DefaultAccount": "lab", "Associations": [
                {"Account": "lab", "DefaultQos": "normal"},
                {"Account": "lab", "Partition": "007", "DefaultQos": "short"},
                {"Account": "root", "DefaultQos": "short"},
            ]},
            "boss": {"Admin": true},
            "root": {"Admin": true},
            "sched": {"Admin": true},
        },
        "licenses": {"cad@db": {"Count": 12}},
        "reservations": {"all down": {"Start": 10, "End": 20, "Maintenance": true}, "rack": {"Start": 30, "End": 40}},
    });
    assert_eq!(serde_json::to_value(&snapshot.facts).unwrap(), expected);
    assert_eq!(snapshot.notices, ["sinfo shows no node in partition `007`, so it has no CpusPerNode"]);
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
    let strange = take(|text| text.replace("normal||\n", "normal|\n")).unwrap_err();
    assert_eq!(strange.to_string(), "cannot make sense of what sacctmgr printed: `normal|`");
    let failed = Snapshot::take(&|_| Err(io::Error::other("no controller"))).unwrap_err();
    assert_eq!(failed.to_string(), "`scontrol show config` failed: no controller");
}
