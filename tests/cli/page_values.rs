//! `jobweir docs` gives limits as values, as a page and as JSON.

use serde_json::{Value, json};

use crate::product::Folder;

const POLICY: &str = "
tables:
  wall: {small: 3d, debug: 30m}
  cores: {physics: 48, biology: 8}
  own: {ann: 2, bob: 16}
  class: {physics: gold}
  gold: {gold: 7}
queues:
  debug:
    Description: For <short> trials
    MatchingCriteria: {Partition: debug}
    Requirements: {RequireMaxTimeLimit: '${wall[Partition]}', RequireMaxCpus: '${PartitionCpusPerNode * 2}'}
  rest:
    Requirements:
      RequireMaxTimeLimit: '${min(wall[Partition], PartitionMaxTime)}'
      RequireMaxNodes: '${own[User]}'
      RequireMaxMemory: '${4G * Cpus}'
      RequireAnyOf: [{MaxGpus: 0}, {MaxCpus: '${cores[Account]}'}]
    Apply: {CapTasks: '${gold[class[Account]]}'}
preprocess:
  - {Label: held, Requirements: {RequireHolds: 'TimeLimit * 2 <= wall[Partition]'}, Enforce: warn}
";

const CLUSTER: &str =
    "partitions: {debug: {Default: true, MaxTime: 60, CpusPerNode: 10}, small: {MaxTime: 1440}}";

fn site() -> Folder {
    Folder::with(&[("policy.yaml", POLICY), ("cluster.yaml", CLUSTER)])
}

#[test]
fn templates_are_worked_out_from_the_tables_and_the_facts() {
    let page = site().jobweir("docs").stdout;
    for part in [
        "- time limit at most 0:30:00\n- CPUs at most 20\n",
        "- with partition `small`: time limit at most 1-00:00:00\n",
        "- with partition `debug`: time limit at most 0:30:00\n",
        "- nodes at most 2 to 16 (depending on the user)\n",
        "at most 4G times the CPUs\n",
        "with account `physics`: CPUs at most 48; with account `biology`: CPUs at most 8",
        "- with account `physics`: tasks lowered to 7 if above it\n",
        "with partition `small`: the time limit times 2 to be at most 3-00:00:00",
    ] {
        assert!(page.contains(part), "`{part}` is not in:\n{page}");
    }
    assert!(!["${", "not known", "ann", "bob"].iter().any(|part| page.contains(part)), "{page}");
}

#[test]
fn the_json_has_each_limit_as_data_and_plain_text() {
    let folder = site();
    let page = folder.jobweir("docs --format json").json();
    assert_eq!(
        (&page["version"], &page["queues"][0]["description"]),
        (&json!(1), &json!("For <short> trials"))
    );
    let facts = |limit: &Value| {
        Value::from_iter(
            ["subject", "relation", "value", "unit", "when", "source"].map(|key| limit[key].clone()),
        )
    };
    let limits =
        |queue: usize| Vec::from_iter(page["queues"][queue]["limits"].as_array().unwrap().iter().map(facts));
    let expected = [
        json!(["TimeLimit", "at_most", 30, "minutes", {}, null]),
        json!(["Cpus", "at_most", 20, null, {}, null]),
        json!(["TimeLimit", "at_most", 60, "minutes", {}, {"kind": "partition", "name": "debug"}]),
    ];
    assert_eq!(limits(0), expected);
    assert_eq!(limits(1)[0], json!(["TimeLimit", "at_most", 1440, "minutes", {"Partition": "small"}, null]));
    assert_eq!(page["rules"][0]["limits"][0]["is_warning"], true);
    let command = page["queues"][0]["ways"][0]["command"].as_str().unwrap();
    folder.write("job.sh", "#!/bin/sh\n");
    assert_eq!(folder.jobweir(&format!("explain -- {command}")).status, 0);
}

#[test]
fn a_name_that_a_limit_s_table_lacks_is_said_to_be_refused() {
    let policy = "
tables: {wall: {small: 2h, gone: 1h}, own: {ann: 2, bob: 16}}
queues:
  both:
    MatchingCriteria: {Qos: both, Partition: [debug, small]}
    Requirements: {RequireMaxTimeLimit: '${wall[Partition]}'}
  rest:
    Requirements: {RequireMaxTimeLimit: '${wall[Partition]}'}
postprocess:
  - {Label: own, MatchingCriteria: {Qos: own}, Requirements: {RequireMaxNodes: '${own[User]}'}}
";
    let folder = Folder::with(&[("policy.yaml", policy), ("cluster.yaml", CLUSTER)]);
    let page = folder.jobweir("docs").stdout;
    assert_eq!(page.matches("- with partition `debug`: the job is refused\n").count(), 2, "{page}");
    assert!(page.contains("has set no such limit for its user") && !page.contains("gone"), "{page}");
    assert_eq!(folder.jobweir("explain -- sbatch -p debug -t 1").status, 1);

    let page = folder.jobweir("docs --format json").json();
    assert!(page["queues"][1]["ways"][0]["command"].as_str().unwrap().contains("--partition=small"));
    let of_slurm =
        page["queues"][0]["limits"].as_array().unwrap().iter().filter(|it| !it["source"].is_null());
    let of_slurm = Vec::from_iter(of_slurm.map(|limit| json!([limit["when"]["Partition"], limit["value"]])));
    assert_eq!(of_slurm, [json!(["debug", 60]), json!(["small", 1440])]);
    assert_eq!(page["rules"][0]["limits"][0]["range"], json!([2, 16]));
}
