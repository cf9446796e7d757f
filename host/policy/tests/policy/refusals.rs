//! Early refusals, and the fields that tell how a user stands with an account.

use std::sync::Arc;

use jobweir_policy::{ClusterFacts, Decision, Input, Policy, decide, explain_plainly};

use crate::site::{Queued, check, job, matches};

const CLUSTER: &str = "
enforce: [associations, QOS, safe]
partitions:
  batch: {Default: true, DefaultTime: 10, CpusPerNode: 64}
  other: {}
  capped: {Qos: cap}
  billed: {BillingWeights: {cpu: 1.5, mem: 0.25, gres/gpu: 10}}
  dearest: {BillingWeights: {cpu: 1.5, mem: 0.25, gres/gpu: 10}, BillsDearest: true}
qos:
  normal: {}
  cap: {MaxCpus: 4}
  short: {MaxWall: 5}
  small: {MaxWall: 60, MaxNodes: 2, MaxCpus: 100}
  over: {MaxCpus: 8, Flags: OverPartQOS}
  gpu: {Limits: {MaxTRESPerUser: {gres/gpu: 4}, MaxTRESPerNode: {mem: 2G}}}
  large: {Limits: {MinTRESPerJob: {node: 4}}}
  cheap: {Limits: {MaxTRESPerJob: {billing: 20}, MaxTRESMinsPerJob: {cpu: 100}}}
  resv: {Flags: RequiresReservation}
  free: {UsageFactor: 0}
  dear: {UsageFactor: 2, Flags: UsageFactorSafe}
  own: {Limits: {GrpTRESMins: {cpu: 5000}}}
  staff: {}
accounts:
  root: {Qos: 'normal, short,small,over,gpu,large,cheap,resv,free,dear,Own'}
  open: {Parent: root}
  science: {Parent: root, Allocation: {cpu: {Limit: 1000, Used: 400}}}
  lab: {Parent: science, Allocation: {cpu: {Limit: 900, Used: 0}}}
  spent: {Parent: root, Allocation: {gres/gpu: {Limit: 50, Used: 70}}}
users:
  alice:
    DefaultAccount: open
    DefaultQos: normal
    Associations:
      - {Account: open, FairShare: 0.5}
      - {Account: open, Partition: other, Qos: staff, DefaultQos: staff}
      - {Account: lab, Allocation: {node: {Limit: 90, Used: 10}}}
      - {Account: spent}
  carol: {Coordinates: [Science]}
";

const ON: &str = "settings: {RefuseEarly: true}";

fn submission(cluster: &str, fields: &str) -> Input {
    Input::submission(
        job(fields),
        "alice",
        Arc::new(ClusterFacts::from_yaml("cluster.yaml", cluster).unwrap()),
    )
}

fn judged(policy: &str, cluster: &str, fields: &str) -> Decision {
    let (policy, input) = (Policy::from_yaml(policy).unwrap(), submission(cluster, fields));
    let decision = decide(&policy, &input);
    assert_eq!(decision, explain_plainly(&policy, &input).0);
    decision
}

/// Each case is a job, and the first line of its refusal or nothing.
#[track_caller]
fn check_refusals(cases: &[(&str, &str)]) {
    let cases: Vec<_> = cases.iter().map(|(job, expected)| ([*job], *expected)).collect();
    check(&cases, |[job]| {
        let decision = judged(ON, CLUSTER, job);
        assert_eq!(decision.is_accepted(), decision.messages.is_empty(), "{job}");
        decision.messages.concat().lines().next().unwrap_or_default().to_owned()
    });
}

#[test]
fn a_qos_must_be_one_that_the_association_allows() {
    check_refusals(&[
        ("", ""),
        ("Qos=own", ""),
        ("Qos=staff", "you may not use QOS `staff` with account `open`"),
        ("Qos=normal,staff", "you may not use QOS `staff` with account `open`"),
        ("Qos=staff Partition=other", ""),
        ("Qos=normal Partition=other", "you may not use QOS `normal` with account `open`"),
        ("Qos=staff Reservation=course", ""),
        ("Qos=staff Account=unknown", ""),
        ("Qos=resv", "QOS `resv` is only for jobs in a reservation"),
        ("Qos=resv Reservation=course", ""),
    ]);
}

#[test]
fn a_job_that_alone_breaks_a_limit_is_told_both_figures() {
    check_refusals(&[
        ("Qos=small TimeLimit=60 Nodes=2 Tasks=100", ""),
        ("Qos=small TimeLimit=61", "QOS `small` allows at most 60 minutes; this job needs 61 minutes"),
        (
            "Qos=small TimeLimit=unlimited",
            "QOS `small` allows at most 60 minutes; this job needs unlimited time",
        ),
        ("Qos=short", "QOS `short` allows at most 5 minutes; this job needs 10 minutes"),
        ("Qos=small Nodes=3", "QOS `small` allows at most 2 nodes per job; this job needs 3 nodes"),
        (
            "Qos=small Tasks=51 CpusPerTask=2",
            "QOS `small` allows at most 100 CPUs per job; this job needs 102 CPUs",
        ),
        (
            "Qos=gpu Nodes=2 Gres=gpu:a100:3",
            "QOS `gpu` allows at most 4 GPUs per user; this job needs 6 GPUs",
        ),
        ("Qos=gpu Memory=2049", "QOS `gpu` allows at most 2048 MB per node; this job needs 2049 MB"),
        (
            "Qos=large Nodes=2 NodesUpTo=3",
            "QOS `large` needs at least 4 nodes per job; this job asks for 3 nodes",
        ),
        (
            "Qos=cheap Tasks=11",
            "QOS `cheap` allows at most 100 CPU-minutes per job; this job needs 110 (11 CPUs for 10 minutes)",
        ),
    ]);
}

#[test]
fn what_slurm_might_still_start_is_accepted() {
    let jobs = [
        "Qos=small TimeLimit=600 TimeMin=60",
        "Qos=small Nodes=2 NodesUpTo=9",
        "Qos=small Nodes=1 Tasks=500 Overcommit=true",
        "Qos=small,normal Nodes=3",
        "Qos=short Partition=billed",
        "Qos=gpu Memory=all",
        "Qos=large Nodes=2 NodesUpTo=4",
        "Qos=large Tasks=4",
        "Partition=capped,batch Tasks=5",
    ];
    check_refusals(&jobs.map(|job| (job, "")));
}

#[test]
fn a_partitions_qos_wins_unless_the_jobs_overrides_it() {
    let partitions = "QOS `cap` of partition `capped` allows at most 4 CPUs per job; this job needs 5 CPUs";
    check_refusals(&[
        ("Partition=capped Qos=small Tasks=5", partitions),
        (
            "Partition=capped Qos=small Nodes=3",
            "QOS `small` allows at most 2 nodes per job; this job needs 3 nodes",
        ),
        ("Partition=capped Qos=over Tasks=8", ""),
        (
            "Partition=capped Qos=over Tasks=9",
            "QOS `over` allows at most 8 CPUs per job; this job needs 9 CPUs",
        ),
    ]);
}

#[test]
fn billing_follows_the_partitions_weights() {
    let refusal = "QOS `cheap` allows at most 20 billing units per job; this job needs 21 billing units";
    check_refusals(&[
        ("Qos=cheap Partition=billed Tasks=6 Memory=4G Gres=gpu:1", ""),
        ("Qos=cheap Partition=billed Tasks=6 Memory=8G Gres=gpu:1", refusal),
        ("Qos=cheap Partition=dearest Tasks=6 Memory=8G Gres=gpu:2", ""),
        ("Qos=cheap Partition=dearest Tasks=14", refusal),
        ("Qos=cheap Tasks=21", refusal),
    ]);
}

#[test]
fn the_tightest_allocation_above_a_job_counts() {
    check_refusals(&[
        ("Account=lab Tasks=60", ""),
        (
            "Account=lab Tasks=61",
            "account `science` has 600 of 1000 CPU-minutes left; this job needs 610 (61 CPUs for 10 minutes)",
        ),
        (
            "Account=lab TimeLimit=81",
            "in account `lab` you have 80 of 90 node-minutes left; this job needs 81 (1 node for 81 minutes)",
        ),
        (
            "Account=lab Qos=dear Tasks=31",
            "account `science` has 600 of 1000 CPU-minutes left; \
             this job needs 620 (31 CPUs for 10 minutes, at a usage factor of 2)",
        ),
        ("Account=lab Qos=own Tasks=61", ""),
        ("Account=spent", ""),
        (
            "Account=spent Gres=gpu:1",
            "account `spent` has 0 of 50 GPU-minutes left; this job needs 10 (1 GPU for 10 minutes)",
        ),
        ("Account=spent Gres=gpu:1 Qos=free", ""),
    ]);
}

#[test]
fn only_what_slurm_enforces_is_refused() {
    let jobs = ["Qos=staff", "Qos=short", "Account=spent Gres=gpu:1", "Account=lab Tasks=61"];
    let cases = [
        (["safe, qos"], "refused refused refused refused"),
        (["limits"], "accepted refused refused warned"),
        (["qos"], "refused accepted accepted accepted"),
        ([""], "accepted accepted accepted accepted"),
    ];
    check(&cases, |[words]| verdicts(ON, &CLUSTER.replace("associations, QOS, safe", words), &jobs));
}

fn verdicts(policy: &str, cluster: &str, jobs: &[&str]) -> String {
    let verdict = |job: &&str| match judged(policy, cluster, job) {
        decision if !decision.is_accepted() => "refused",
        decision if decision.messages.is_empty() => "accepted",
        _ => "warned",
    };
    jobs.iter().map(verdict).collect::<Vec<_>>().join(" ")
}

#[test]
fn the_sections_turn_them_on_and_the_setting_has_the_last_word() {
    let cases = [
        (["{}"], "accepted accepted accepted"),
        (["qos: {short: {}}"], "refused refused refused"),
        (["accounts: {lab: {}}"], "refused refused refused"),
        (["{qos: {short: {}}, settings: {RefuseEarly: false}}"], "accepted accepted accepted"),
        (["{qos: {short: {}}, settings: {RefuseEarly: {Limits: false}}}"], "refused accepted refused"),
        (["settings: {RefuseEarly: {Allocation: true}}"], "accepted accepted refused"),
        (["{exempt: {User: alice}, settings: {RefuseEarly: true}}"], "accepted accepted accepted"),
    ];
    check(&cases, |[policy]| verdicts(policy, CLUSTER, &["Qos=staff", "Qos=short", "Account=lab Tasks=61"]));
    let mistake = Policy::from_yaml("settings: {RefuseEarly: {Limit: true}}").unwrap_err().to_string();
    assert!(mistake.contains("did you mean `Limits`?"), "{mistake}");
}

#[test]
fn they_judge_the_job_as_the_rules_left_it_and_leave_updates_to_slurm() {
    let moved = format!("{ON}\npostprocess: [{{Apply: {{ExecutionQos: small, CapNodes: 2}}}}]");
    assert_eq!(verdicts(&moved, CLUSTER, &["Qos=staff Nodes=9", "TimeLimit=61"]), "accepted refused");
    let policy = Policy::from_yaml(&moved).unwrap();
    assert!(Queued::new(&policy, submission(CLUSTER, "")).update("TimeLimit=61 Nodes=2").is_accepted());
}

#[test]
fn only_a_policy_that_uses_limits_asks_for_them() {
    let cases = [
        (["preprocess: [{Requirements: {RequireMaxNodes: 1}}]"], "false"),
        (["{qos: {short: {}}, settings: {RefuseEarly: false}}"], "false"),
        ([ON], "true"),
        (["preprocess: [{Requirements: {RequireMaxNodes: 1, Message: '${GpuBalance}'}}]"], "true"),
        (["exempt: {MinFairShare: 0.5}"], "true"),
    ];
    check(&cases, |[policy]| Policy::from_yaml(policy).unwrap().reads_limits().to_string());
}

#[test]
fn balances_and_fair_share_are_those_of_the_jobs_association() {
    for (fields, criteria) in [
        ("", "CpuBalance: unlimited, CpuBalanceSpecified: false, FairShare: 0.5"),
        ("Account=lab", "CpuBalance: 600, NodeBalance: 80, BillingBalance: unlimited, FairShare: None"),
        ("Account=spent", "GpuBalance: 0"),
    ] {
        assert!(matches(criteria, &submission(CLUSTER, fields)), "{fields}: {criteria}");
    }
}

#[test]
fn a_coordinator_has_the_account_and_those_below_it() {
    let policy = Policy::from_yaml("{}").unwrap();
    let cases = [(["carol", "lab"], "true"), (["carol", "open"], "false"), (["alice", "lab"], "false")];
    check(&cases, |[actor, account]| {
        let queued = Queued::new(&policy, submission(CLUSTER, &format!("Account={account}")));
        let update = queued.input.update(job("Comment=x"), queued.record, actor);
        matches("Event: update, ActorIsCoordinator: true", &update).to_string()
    });
}

#[test]
fn mistakes_in_the_facts_are_named() {
    for (facts, expected) in [
        ("enforce: [limit]", "did you mean `limits`?"),
        ("qos: {a: {Limits: {MaxTRESPerJob: {gpu: 1}}}}", "unknown resource `gpu`"),
        ("qos: {a: {UsageFactor: -1}}", "not a negative one"),
        ("accounts: {a: {Allocation: {cpu: {Used: 1}}}}", "an allocation needs a `Limit`"),
    ] {
        let mistake = ClusterFacts::from_yaml("cluster.yaml", facts).unwrap_err().to_string();
        assert!(mistake.contains(expected), "{mistake}");
    }
}
