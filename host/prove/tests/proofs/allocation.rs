//! A proof is about the job that Slurm starts.

use jobweir_policy::{ClusterFacts, Policy};
use jobweir_prove::{Options, Outcome, Property, prove};

use crate::audit::NO_HURRY;

const NODES: &str = "
select: {SelectTypeParameters: CR_Core_Memory, DefMemPerCPU: 2G}
partitions:
  cpu: {Default: true, DefaultTime: 10, Nodes: [{Names: 'h[1-8]', Cpus: 64, ThreadsPerCore: 2, Memory: 128G, Features: hsw}]}
  long: {DefaultTime: 2-0, Nodes: [{Names: 'k[1-8]', Cpus: 272, ThreadsPerCore: 4, Memory: 96G, Features: knl}]}
  gpu: {OverSubscribe: EXCLUSIVE, Nodes: [{Names: 'g[1-8]', Cpus: 80, Memory: 384G, Gres: 'gpu:v100:8'}]}
";

fn outcome(facts: &str, rules: &str, invariant: &str) -> Outcome {
    let text = format!(
        "architectures: {{knl: {{}}, hsw: {{}}}}\npreprocess: [{rules}]\ninvariants: [{{Label: i, {invariant}}}]"
    );
    let facts = ClusterFacts::from_yaml("cluster.yaml", facts).unwrap().into();
    let options = Options { facts, time_limit: NO_HURRY, deadline: None, now: 0 };
    prove(&Policy::from_yaml(&text).unwrap(), &[Property::Invariant], &options).unwrap()[0].outcome
}

#[test]
fn a_bound_on_what_was_typed_does_not_prove_a_bound_on_the_allocation() {
    for (facts, field, limit) in [
        ("{}", "Nodes", "2"),
        (NODES, "Nodes", "2"),
        (NODES, "Cpus", "16"),
        (NODES, "Gpus", "4"),
        (NODES, "CpusPerNode", "16"),
        (NODES, "MemoryPerNode", "8G"),
    ] {
        let [plain, asked] =
            ["", "Asked"].map(|view| format!("Requirements: {{RequireMax{view}{field}: {limit}}}"));
        assert_eq!(outcome(facts, &format!("{{{plain}}}"), &plain), Outcome::Proved, "{field}");
        assert_eq!(outcome(facts, &format!("{{{asked}}}"), &plain), Outcome::Refuted, "{field}");
    }
}

#[test]
fn the_other_choices_of_slurms_count_too() {
    let (proved, refuted) = (Outcome::Proved, Outcome::Refuted);
    let (few, short) = ("Requirements: {RequireMaxNodes: 2}", "Requirements: {RequireMaxTimeLimit: 1h}");
    let few_knl = "MatchingCriteria: {Arch: knl}, Requirements: {RequireMaxNodes: 2}";
    let own = "MatchingCriteria: {Reservation: own}, Requirements: {RequireQos: a}";
    let moved = format!("{{{short}}}, {{Apply: {{ExecutionPartition: long}}}}");
    for (rules, invariant, expected) in [
        ("{Apply: {CapNodes: 2}}", few, proved),
        (&moved, short, proved),
        ("{Requirements: {RequireExclusive: false}}", "Requirements: {RequireExclusive: false}", proved),
        (
            "{Requirements: {RequireAskedExclusive: false, RequireExclusiveMode: None}}",
            "Requirements: {RequireExclusive: false}",
            refuted,
        ),
        (&format!("{{{few_knl}}}"), few_knl, proved),
        ("{MatchingCriteria: {AskedArch: knl}, Requirements: {RequireMaxNodes: 2}}", few_knl, refuted),
        (&format!("{{{own}}}"), own, proved),
        // An update can move the job to whole nodes.
        (
            "{MatchingCriteria: {Event: submit}, Requirements: {RequireMaxCpus: 16}}",
            "Requirements: {RequireMaxCpus: 16}",
            refuted,
        ),
    ] {
        assert_eq!(outcome(NODES, rules, invariant), expected, "{rules}");
    }
}

#[test]
fn an_invariant_is_not_proved_where_a_job_that_is_past_a_rule_can_break_it() {
    // Another user may take a job past `own`, outside the QOS `x`. Its owner may then move it there.
    let own = "{Label: own, MatchingCriteria: {Holds: Actor == User}, Requirements: {RequireMaxTasks: 8}}";
    let invariant = "MatchingCriteria: {Qos: x}, Requirements: {RequireMaxTasks: 8}";
    let others = "{MatchingCriteria: {Holds: Actor != User, Qos: x}, Apply: {Reject: no}}";
    assert_ne!(outcome("{}", &format!("{own}, {others}"), invariant), Outcome::Proved);
    assert_eq!(outcome("{}", &format!("{own}, {{{invariant}}}"), invariant), Outcome::Proved);
}
