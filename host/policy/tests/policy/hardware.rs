//! The facts that decide an allocation: as typed, as stored, and as gathered from nodes.

use jobweir_policy::ClusterFacts;
use jobweir_policy::hardware::{Inventory, NodeKind};
use serde_json::{Value, json};

/// The facts as they are stored. Both readers must make the same facts of that again.
fn stored(text: &str) -> Value {
    let facts = ClusterFacts::from_yaml("cluster.yaml", text).unwrap();
    let json = serde_json::to_string(&facts).unwrap();
    assert_eq!(serde_json::from_str::<ClusterFacts>(&json).unwrap(), facts);
    assert_eq!(ClusterFacts::from_yaml("cluster.json", &json).unwrap(), facts);
    serde_json::from_str(&json).unwrap()
}

#[test]
fn settings_have_the_names_and_words_of_slurm_conf() {
    let text = "
select:
  SelectType: select/Cons_TRES
  SelectTypeParameters: CR_LLN, CR_Core_Memory,ENFORCE_BINDING_GRES
  AllowSpecResourcesUsage: 1
  DefMemPerCPU: 2G
  MaxMemPerNode: UNLIMITED
partitions:
  a: {OverSubscribe: 'force:4', MinNodes: 2, MaxNodes: 8, MaxCPUsPerNode: 6, MaxCPUsPerSocket: 3, State: Drain,
      Alternate: B, DefMemPerNode: 512, DefMemPerGPU: 1G, DefCpuPerGPU: 4, MaxMemPerCPU: 0}
  B: {OverSubscribe: NO, MinNodes: 1, MaxNodes: UNLIMITED, State: DOWN, DefMemPerNode: 0, SelectTypeParameters: NONE}
reservations:
  r: {Partition: B, Magnetic: yes}
";
    let expected = json!({
        "select": {
            "SelectType": "cons_tres", "SelectTypeParameters": "cr_core_memory,cr_lln",
            "AllowSpecResourcesUsage": true, "DefMemPerCPU": 2048,
        },
        "partitions": {"B": {}, "a": {
            "OverSubscribe": "FORCE", "MinNodes": 2, "MaxNodes": 8, "MaxCPUsPerNode": 6, "MaxCPUsPerSocket": 3,
            "Closed": true, "Alternate": "B", "DefMemPerNode": 512, "DefMemPerGPU": 1024, "DefCpuPerGPU": 4,
            "MaxMemPerCPU": 0,
        }},
        "reservations": {"r": {"Partition": "B", "Magnetic": true}},
    });
    assert_eq!(stored(text), expected);
}

#[test]
fn what_a_kind_of_node_leaves_out_is_worked_out() {
    let text = "
partitions:
  a:
    Nodes:
      - {Count: 3, Cpus: 8}
      - {Names: 'n[1-4,9]', Sockets: 2, CoresPerSocket: 16, ThreadsPerCore: 2, SpecializedCpus: 4, Memory: 128G}
      - {Names: [g1, g2], Cpus: 16, Sockets: 2, ThreadsPerCore: 2, Features: [b, 'a,b'], Gres: 'mps:1K,gpu:v100:2(S:0,1),nic'}
";
    let expected = json!({"CpusPerNode": 64, "Nodes": [
        {"Count": 3, "Cpus": 8, "Sockets": 1, "CoresPerSocket": 8, "ThreadsPerCore": 1},
        {"Names": "n[1-4,9]", "Count": 5, "Cpus": 60, "SpecializedCpus": 4, "Sockets": 2, "CoresPerSocket": 16,
         "ThreadsPerCore": 2, "Memory": 131_072},
        {"Names": "g1,g2", "Count": 2, "Cpus": 16, "Sockets": 2, "CoresPerSocket": 4, "ThreadsPerCore": 2,
         "Features": "a,b", "Gres": "gpu:v100:2,mps:1024,nic:1"},
    ]});
    assert_eq!(stored(text)["partitions"]["a"], expected);
}

#[test]
fn each_mistake_is_said_once() {
    for (partition, expected) in [
        ("Nodes: {Cpus: 4}", "needs `Names` or a `Count`"),
        ("Nodes: {Count: 1}", "needs `Cpus` or `CoresPerSocket`"),
        ("Nodes: {Count: 0, Cpus: 4}", "expected a number from 1 to"),
        ("Nodes: {Count: 1, CPUs: 4}", "did you mean `Cpus`?"),
        ("Nodes: {Count: 3, Names: 'n[1-2]', Cpus: 4}", "`Count` is 3, but `Names` has 2"),
        ("Nodes: {Names: 'n[2-', Cpus: 4}", "`n[2-` is not a host list"),
        ("Nodes: {Count: 1, Cpus: 5, Sockets: 2}", "5 CPUs do not divide"),
        ("Nodes: {Count: 1, Cpus: 9, CoresPerSocket: 8}", "9 CPUs are more than the 8"),
        ("Nodes: {Count: 1, Sockets: 65535, CoresPerSocket: 65535}", "at most 65535 CPUs"),
        ("Nodes: {Count: 1, Cpus: 1, Gres: 'gpu:v100:many'}", "expected generic resources"),
        ("Nodes: n1", "a kind of node must be a map"),
        ("OverSubscribe: exclusiv", "did you mean `EXCLUSIVE`?"),
        ("State: shut", "unknown state `shut`"),
        ("State: UP, Closed: true", "not both"),
        ("DefMemPerCPU: 1, DefMemPerNode: 2", "give `DefMemPerCPU` or `DefMemPerNode`"),
        ("SelectTypeParameters: CR_Cores", "did you mean `cr_core`?"),
        ("SelectTypeParameters: [CR_Core, CR_Memory]", "`CR_Memory` cannot go with `CR_Core`"),
    ] {
        let text = format!("partitions: {{a: {{{partition}}}}}");
        let said = ClusterFacts::from_yaml("cluster.yaml", &text).unwrap_err().to_string();
        assert!(said.contains(expected) && said.matches("error").count() == 1, "{partition}: {said}");
    }
}

#[test]
fn facts_without_hardware_are_stored_as_they_always_were() {
    // A journal names its facts by a digest of this text.
    let old = r#"{"name":"elm","partitions":{"a":{"Default":true,"MaxTime":30,"CpusPerNode":48,"BillingWeights":{"cpu":1.5}}},"reservations":{"r":{"Start":1,"End":2,"Maintenance":true}}}"#;
    for facts in [serde_json::from_str(old).unwrap(), ClusterFacts::from_yaml("cluster.json", old).unwrap()] {
        assert_eq!(serde_json::to_string(&facts).unwrap(), old);
    }
}

#[test]
fn kinds_do_not_depend_on_the_order_or_spelling_of_nodes() {
    let mut nodes = [
        ("n2", "a,b", "gpu:2(S:0),nic:1", "p,q"),
        ("m1", "a", "gpu:0", "p"),
        ("n1", "b,a", "nic:no_consume:1,gpu:2(S:1)", "p"),
    ];
    for _ in 0..nodes.len() {
        nodes.rotate_left(1);
        let mut inventory = Inventory::default();
        for (name, features, gres, partitions) in nodes {
            let mut kind = NodeKind::default();
            (kind.features, kind.gres) = (Some(features.into()), Some(gres.into()));
            inventory.add(&name.into(), kind, partitions.split(',').map(Into::into));
        }
        let kinds = inventory.into_kinds();
        let [plain, with_gpus] = &kinds["p"][..] else { panic!("{kinds:?}") };
        assert_eq!((plain.names.as_deref(), &plain.gres), (Some("m1"), &None));
        assert_eq!((with_gpus.names.as_deref(), with_gpus.count), (Some("n[1-2]"), 2));
        assert_eq!(with_gpus.gres.as_deref(), Some("gpu:2,nic:1"));
        assert_eq!(kinds["q"][0].names.as_deref(), Some("n2"));
    }
}
