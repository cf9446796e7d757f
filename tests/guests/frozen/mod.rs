//! The compatibility promise: a guest that was built against a released interface works unchanged.

use jobweir_engine::Field;

use super::site::{Site, named};
use crate::product::Folder;

const POLICY: &str = "\
extensions:
  frozen: {Module: frozen.wasm, Settings: {other: 1, stamp: ice}, Files: data}
postprocess:
  - Label: echo
    Apply: {ExecutionComment: '${Comment} ${SameName} ${SameNodes} ${SameRequeue}'}
";

/// The guest generates whatever its file says.
const GENERATED: &str = "\
queues:
  large:
    Class: frozen
    MatchingCriteria: {MinNodes: 10}
    Requirements: {RequireMaxNodes: 100}
    Apply: {ExecutionQos: big}
  small: {EvaluationPriority: -1}
";

pub const CLUSTER: &str = "\
partitions: {gpu: {Default: true, Nodes: [{Count: 2, Cpus: 64, Gres: 'gpu:a100:4'}]}}
users: {alice: {Associations: [{Account: vision}]}}
";

/// A folder with the guest of version 1.0.0, and a policy that uses all of it.
pub fn folder() -> Folder {
    let folder = Folder::with(&[("policy.yaml", POLICY), ("data/queues.yaml", GENERATED)]);
    folder.write("frozen.wasm", wat::parse_str(include_str!("1.0.0.wat")).unwrap());
    folder
}

#[test]
fn a_guest_of_1_0_0_judges_jobs_through_all_three_points() {
    let site = Site::load(&folder());
    let job = |nodes: i64| named("a").with(Field::Nodes, nodes).with(Field::Requeue, true);

    let large = site.submit(job(10));
    assert_eq!(large.queue.unwrap(), "large");
    assert_eq!(large.job.text(Field::Qos).unwrap(), "big");
    assert_eq!(large.job.text(Field::Comment).unwrap(), "ice a 10 true");
    assert_eq!((large.messages, large.log), (vec!["big".to_owned()], vec!["frozen: large".to_owned()]));

    assert_eq!(site.submit(job(9)).queue.unwrap(), "small");
    assert_eq!(site.submit(job(9).with(Field::Account, "physics")).queue.unwrap(), "large");
    assert!(site.submit(job(101)).messages.concat().contains("at most 100"));

    let failed = site.submit(job(10).with(Field::Wckey, "k"));
    assert!(failed.refusal.unwrap().is_fault);
    assert!(failed.messages.concat().contains("extension `frozen` failed in `stamp`: no wckeys here"));
}

#[test]
fn a_guest_of_1_0_0_can_stop_a_policy_from_loading() {
    let cases = [
        ("policy.yaml", POLICY.replace(", Files: data", ""), "grant me a file"),
        ("data/queues.yaml", GENERATED.replace("big", "enormous"), "too long a value"),
    ];
    for (file, text, words) in cases {
        let folder = folder();
        folder.write(file, text);
        let ran = folder.jobweir("check");
        assert!(ran.status == 1 && ran.stderr.contains(words), "{words}: {ran:?}");
    }
}

#[test]
fn a_guest_of_1_1_0_reads_the_facts_only_in_a_hook_that_declares_them() {
    let policy = "extensions: {frozen: {Module: frozen.wasm, Files: data}}
preprocess:
  - {MatchingCriteria: {Name: declared}, Apply: {ExecutionComment: '${GpuNodeGres}'}}
  - {MatchingCriteria: {Name: undeclared}, Apply: {ExecutionComment: '${Undeclared}'}}";
    let folder = Folder::with(&[("policy.yaml", policy), ("cluster.yaml", CLUSTER)]);
    folder.write("data/a.json", r#"{"partitions": {"gpu": {"Nodes": [{"Gres": 1}]}}}"#);
    folder.write("frozen.wasm", wat::parse_str(include_str!("1.1.0.wat")).unwrap());
    let explain =
        |name| folder.jobweir(&format!("explain --cluster cluster.yaml --user alice -- sbatch -J {name}"));
    let ran = explain("declared");
    assert!(ran.status == 0 && ran.stdout.contains("-> gpu:a100:4,"), "{ran:?}");
    let ran = explain("undeclared");
    assert!(ran.status == 1 && ran.stdout.contains("`Facts`"), "{ran:?}");
}
