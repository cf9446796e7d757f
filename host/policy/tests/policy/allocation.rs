//! A rule holds for all that Slurm can grant. `tests/allocation` holds the same against real controllers.

use std::sync::{Arc, LazyLock};

use jobweir_policy::{
    ClusterFacts, Field, Input, Policy, Release, broken_invariants, decide, explain_plainly,
};

use crate::site::{Queued, check, job, outcome, policy, rule, without_facts};

const CLUSTER: &str = "
x-hsw: &hsw {Names: 'h[001-200]', Sockets: 2, CoresPerSocket: 16, ThreadsPerCore: 2, Memory: 128000, Features: haswell}
x-knl: &knl {Names: 'k[001-100]', CoresPerSocket: 68, ThreadsPerCore: 4, Memory: 96000, Features: 'knl,quad'}
x-v100: &v100 {Names: 'v[01-14]', Sockets: 2, CoresPerSocket: 20, ThreadsPerCore: 2, Memory: 384000, Gres: 'gpu:v100:8'}
x-a100: &a100 {Names: 'a[01-04]', Sockets: 2, CoresPerSocket: 20, ThreadsPerCore: 2, Memory: 384000, Gres: 'gpu:a100:4'}
release: 24.11
select: {SelectTypeParameters: CR_Core_Memory, DefMemPerCPU: 100, AllowSpecResourcesUsage: true}
partitions:
  cpu: {Default: true, DefaultTime: 10, Nodes: [*hsw]}
  long: {DefaultTime: 2-0, Nodes: [*hsw]}
  whole: {OverSubscribe: EXCLUSIVE, Nodes: [*hsw]}
  single: {MaxNodes: 1, Nodes: [*hsw]}
  threads: {SelectTypeParameters: CR_CPU_Memory, Nodes: [*hsw]}
  memcap: {MaxMemPerCPU: 2000, Nodes: [*hsw]}
  old: {State: INACTIVE, Alternate: gpu, Nodes: [*hsw]}
  knl: {Nodes: [*knl]}
  mixed: {Nodes: [*hsw, *knl]}
  gpu: {Nodes: [*v100, *a100]}
  all: {Nodes: [*hsw, *v100, *a100]}
  racks: {Nodes: [*v100, *a100, {<<: *a100, Names: 'b[01-04]', Features: new}]}
  gpudef: {DefCpuPerGPU: 10, DefMemPerGPU: 40000, Nodes: [*v100]}
reservations:
  course: {Partition: gpu}
";

static FACTS: LazyLock<Arc<ClusterFacts>> =
    LazyLock::new(|| Arc::new(ClusterFacts::from_yaml("cluster.yaml", CLUSTER).unwrap()));

/// `N=2` stands for both ends of the range, as sbatch sends `-N 2`.
fn submission(fields: &str) -> Input {
    let spelled = fields.split_whitespace().map(|field| match field.strip_prefix("N=") {
        Some(nodes) => format!("Nodes={nodes} NodesUpTo={nodes}"),
        None => field.to_owned(),
    });
    Input::submission(job(&Vec::from_iter(spelled).join(" ")), "alice", Arc::clone(&FACTS))
}

#[track_caller]
fn check_policy(policy: &Policy, cases: &[(&str, &str)]) {
    let cases = Vec::from_iter(cases.iter().map(|(job, expected)| ([*job], *expected)));
    check(&cases, |[job]| outcome(&decide(policy, &submission(job))));
}

#[track_caller]
fn check_requirement(requirements: &str, cases: &[(&str, &str)]) {
    check_policy(&rule(&format!("Requirements: {{{requirements}}}")), cases);
}

#[test]
fn a_total_of_gpus_is_kept_to_as_many_nodes() {
    let policy = rule("Requirements: {RequireMaxGpus: 2}");
    let most_nodes = |job| {
        let decision = decide(&policy, &submission(&format!("Partition=gpu GresPerJob=gpu:2 {job}")));
        assert!(decision.is_accepted(), "{job}");
        decision
            .writes
            .into_iter()
            .find(|write| write.field == Field::NodesUpTo)
            .and_then(|write| write.value)
    };
    assert_eq!(
        ["Tasks=2", "Tasks=40", "Tasks=40 Nodes=1 NodesUpTo=8"].map(most_nodes),
        [None, Some(2.into()), None]
    );
    assert!(!decide(&policy, &submission("Partition=gpu GresPerJob=gpu:2 Tasks=200")).is_accepted());
}

#[test]
fn from_26_05_a_partitions_most_nodes_do_not_bind_a_job_with_tasks() {
    let policy = rule("Requirements: {RequireMaxNodes: 1}");
    let writes = |release| {
        let mut input = submission("Partition=single Tasks=8");
        input.release = release;
        decide(&policy, &input).writes.iter().any(|write| write.field == Field::NodesUpTo)
    };
    assert_eq!([Release::new(25, 11), Release::new(26, 5)].map(writes), [false, true]);
}

#[test]
fn a_job_is_confined_to_the_most_nodes_that_keep_a_bound() {
    check_requirement(
        "RequireMaxNodes: 2",
        &[
            ("", ""),
            ("Tasks=2", ""),
            ("Tasks=32", "Nodes=1 NodesUpTo=2 UseMinNodes=true"),
            ("Tasks=128", "Nodes=1 NodesUpTo=2 UseMinNodes=true"),
            ("Tasks=129", "refused"),
            ("Tasks=32 Partition=single", ""),
            ("Tasks=100 Exclusive=true", ""),
            ("Tasks=128 CoreSpec=4", "refused"),
            ("Tasks=3 CpusPerTask=40", "refused"),
            ("Tasks=64 MemoryPerCpu=60G", "refused"),
            ("Nodes=1 NodesUpTo=8", "NodesUpTo=2"),
            ("Nodes=1 NodesUpTo=8 Tasks=200", "refused"),
            ("Partition=gpu GresPerJob=gpu:16", "Nodes=1 NodesUpTo=2 UseMinNodes=true"),
            ("Partition=gpu GresPerJob=gpu:a100:16", "refused"),
            ("Partition=gpu GresPerJob=gpu:16 NodeList=a01", "refused"),
            ("Partition=gpu GresPerJob=gpu:64 Gres=gpu:4", "refused"),
            ("Partition=mixed Features=[knl*4&haswell*4]", "refused"),
            ("N=1 NodeList=h[001-008]", ""),
            ("N=5000", "refused"),
        ],
    );
    check_requirement(
        "RequireMinNodes: 4",
        &[("Tasks=8", "Nodes=4 NodesUpTo=8 UseMinNodes=true"), ("Tasks=3", "refused")],
    );
    check_requirement("RequireNodes: 1", &[("Tasks=8", "Nodes=1 NodesUpTo=1")]);
    check_requirement("RequireMaxAskedNodes: 2", &[("Tasks=32", ""), ("Nodes=1 NodesUpTo=8", "refused")]);
}

#[test]
fn cpus_and_memory_are_what_the_partition_makes_of_the_request() {
    check_requirement(
        "RequireMaxCpus: 15",
        &[
            ("CpusPerTask=14", ""),
            ("CpusPerTask=15", "refused"),
            ("CpusPerTask=15 Partition=threads", ""),
            ("CpusPerTask=8 ThreadsPerCore=1", "refused"),
            ("N=1 Tasks=40 Overcommit=true", ""),
            ("N=1 Tasks=4 CpusPerTask=14 Overcommit=true", ""),
            ("N=1 CpusPerTask=24 Overcommit=true", "refused"),
            ("N=1 CpusPerNodeAtLeast=24 Overcommit=true", ""),
            ("Exclusive=true", "refused"),
            ("CoreSpec=1", "refused"),
            ("Partition=whole", "refused"),
            ("Partition=cpu,whole", "Partition=cpu"),
            ("Partition=memcap Memory=28000", ""),
            ("Partition=memcap Memory=30000", "refused"),
            ("Partition=gpu N=2 GresPerJob=gpu:6 CpusPerGpu=2", "Gres=gpu:3"),
            ("Partition=gpu Gres=gpu:1 GresFlags=enforce-binding", "refused"),
            ("Partition=gpu Gres=gpu:2 Tasks=1 GresFlags=enforce-binding", ""),
            ("Partition=gpudef Gres=gpu:2", "refused"),
            ("Partition=gpudef Gres=gpu:2 CpusPerGpu=4", ""),
        ],
    );
    check_requirement(
        "RequireMaxMemoryPerNode: 8G",
        &[
            ("MemoryPerCpu=4G", ""),
            ("MemoryPerCpu=8G", "refused"),
            ("Partition=gpudef Gres=gpu:1", "refused"),
        ],
    );
    check_requirement(
        "RequireMinCpus: 16",
        &[("CpusPerNodeAtLeast=16", ""), ("N=1 Tasks=4 CpusPerNodeAtLeast=16", "refused")],
    );
    check_requirement("RequireCpus: 1", &[("", ""), ("Exclusive=true", "refused")]);
}

#[test]
fn an_uneven_layout_is_made_even() {
    check_requirement(
        "RequireMaxCpusPerNode: 32, RequireMaxGpusPerNode: 4",
        &[
            ("N=2 Tasks=33", ""),
            ("N=2 Tasks=64", "TasksPerNode=32"),
            ("N=2 Tasks=65", "refused"),
            ("Tasks=64", "Nodes=2 NodesUpTo=2 TasksPerNode=32"),
            ("Partition=gpu N=2 GresPerJob=gpu:v100:8", "Gres=gpu:v100:4"),
        ],
    );
    check_requirement("RequireMinCpusPerNode: 32", &[("N=2 Tasks=64", "TasksPerNode=32")]);
}

#[test]
fn a_ratio_compares_one_allocation_with_itself() {
    check_requirement(
        "RequireMaxCpus: '${Gpus * 10}'",
        &[
            ("Partition=gpu Nodes=1 NodesUpTo=18 Gres=gpu:1 TasksPerNode=10", ""),
            ("Partition=gpu Gres=gpu:1 CpusPerTask=12", "refused"),
            ("Partition=gpu Exclusive=true", "ExcludeNodes=a[01-04]"),
        ],
    );
    check_requirement(
        "RequireMaxMemoryPerNode: '${GpusPerNode * 10G}'",
        &[
            ("Partition=gpu N=2 GresPerJob=gpu:7 MemoryPerGpu=10G", ""),
            ("Partition=gpu N=2 GresPerJob=gpu:3 Memory=20G", "refused"),
        ],
    );
}

const QUEUES: &str = "
queues:
  large:
    MatchingCriteria: {MinNodes: 100}
    Requirements: {RequireMaxTimeLimit: 12h}
    Apply: {ExecutionQos: large, ExecutionPartition: cpu}
  small: {Apply: {ExecutionQos: small, ExecutionPartition: cpu}}
";

#[test]
fn a_job_gets_the_queue_of_the_size_at_which_it_runs() {
    check_policy(
        &policy(QUEUES),
        &[
            ("Nodes=2 NodesUpTo=8", "Partition=cpu Qos=small"),
            ("Nodes=99 NodesUpTo=200 TimeLimit=1-0", "NodesUpTo=99 Partition=cpu Qos=small"),
            // The estimate is for the large nodes that the job asked for, and not for those that it is sent to.
            ("Partition=knl Tasks=12800", "Partition=cpu Qos=large"),
            ("Partition=knl Tasks=12800 TimeLimit=1-0", "refused"),
            ("Tasks=6400 Overcommit=true", "Partition=cpu Qos=small"),
        ],
    );
    let circular =
        "queues: {a: {MatchingCriteria: {MaxCpus: 16}, Apply: {ExecutionPartition: whole}}, b: {}}";
    check_policy(&policy(circular), &[("", "refused"), ("CpusPerTask=20", "")]);
}

#[test]
fn a_requirement_is_held_against_the_job_that_all_rules_leave() {
    let with_later = |action: &str| {
        policy(&format!(
            "preprocess: [{{Requirements: {{RequireMaxCpus: 16, RequireMaxMemoryPerNode: 8G, RequireMaxTimeLimit: 1h}}}}, {{Apply: {{{action}}}}}]"
        ))
    };
    check_policy(&with_later("ExecutionPartition: cpu"), &[("Partition=whole", "Partition=cpu")]);
    check_policy(&with_later("ExecutionPartition: whole"), &[("TimeLimit=5", "refused")]);
    check_policy(
        &with_later("ExecutionPartition: long"),
        &[("", "refused"), ("TimeLimit=5", "Partition=long")],
    );
    check_policy(
        &with_later("DefaultMemoryPerCpu: 2G"),
        &[("CpusPerTask=4", "MemoryPerCpu=2048"), ("CpusPerTask=6", "refused")],
    );
}

#[test]
fn a_job_is_kept_from_the_nodes_on_which_it_would_break_a_rule() {
    check_policy(
        &rule("MatchingCriteria: {Arch: knl}, Requirements: {RequireMaxNodes: 2}"),
        &[
            ("Partition=mixed N=2 Prefer=knl", ""),
            ("Partition=mixed N=8", "Features=haswell"),
            ("Partition=mixed N=8 Features=haswell Prefer=knl", "Prefer="),
            ("Partition=mixed N=8 Features=quad", "refused"),
            ("Partition=mixed N=8 NodeList=k001", "refused"),
            ("Partition=mixed Nodes=8 NodeList=h[001-008]", ""),
            ("Partition=knl N=8", "refused"),
        ],
    );
    check_requirement(
        "RequireGpuType: a100",
        &[("Partition=gpu Gres=gpu:2", "ExcludeNodes=v[01-14]"), ("Partition=gpu Gres=gpu:6", "refused")],
    );
    check_requirement("RequireNot: {Features: knl}", &[("Partition=mixed Prefer=knl", "Prefer=")]);
    check_requirement(
        "RequireExclusive: false",
        &[("ExclusiveMode=user", "refused"), ("Partition=whole", "refused")],
    );
}

#[test]
fn the_partition_and_the_default_time_are_those_that_slurm_picks() {
    check_policy(
        &rule("MatchingCriteria: {Partition: gpu}, Requirements: {RequireMinGpus: 1}"),
        &[
            ("Reservation=course", "refused"),
            ("Reservation=course Partition=cpu", ""),
            ("Partition=old", "refused"),
        ],
    );
    check_policy(
        &rule("MatchingCriteria: {Partition: cpu}, Requirements: {RequireMaxTimeLimit: 30}"),
        &[("Partition=long,cpu", "refused"), ("Partition=cpu,long", "")],
    );
    check_policy(
        &rule("MatchingCriteria: {Reservation: own}, Requirements: {RequireMaxCpus: 4}"),
        &[("Reservation=own, CpusPerTask=8", "refused"), ("Reservation=other,own CpusPerTask=8", "refused")],
    );
}

#[test]
fn a_cap_bounds_what_slurm_picks_and_never_leaves_a_job_that_does_not_fit() {
    let cap = rule("Apply: {CapNodes: 2}");
    check_policy(
        &cap,
        &[("Tasks=32", "Nodes=1 NodesUpTo=2 UseMinNodes=true"), ("N=4", "Nodes=2 NodesUpTo=2")],
    );
    assert_eq!(
        decide(&cap, &submission("N=4 Tasks=200")).messages,
        [
            "rule `r` sets the job's nodes to 2, and the job then does not fit its nodes\nask for fewer tasks, CPUs or GPUs, or less memory"
        ]
    );
}

#[test]
fn exemptions_trials_and_templates_go_by_the_allocation_too() {
    let exempt = policy("exempt: {MaxNodes: 2}\npreprocess: [{Apply: {ExecutionQos: big}}]");
    check_policy(&exempt, &[("Tasks=2", ""), ("Tasks=3", "Qos=big")]);
    let trial = rule("Requirements: {RequireMaxCpus: 16}, Enforce: warn");
    let warnings = |job| {
        let decision = decide(&trial, &submission(job));
        (outcome(&decision), decision.messages.len())
    };
    assert_eq!([warnings("Tasks=16"), warnings("Exclusive=true")], [(String::new(), 0), (String::new(), 1)]);
    check_policy(
        &rule("Apply: {ExecutionComment: '${Nodes}/${Cpus}'}"),
        &[
            ("Tasks=3", "Comment=1/3"),
            ("Partition=gpu GresPerJob=gpu:64", "Comment=8/8"),
            ("Exclusive=true", "Comment=1/64"),
        ],
    );
}

#[test]
fn a_refusal_says_why_slurm_would_give_more() {
    let cases = [
        (
            ["RequireMaxGpus: 4", "Partition=gpudef Exclusive=true"],
            "--exclusive gives you all 8 GPUs of each node",
        ),
        (["RequireMaxCpus: 4", "Partition=whole"], "partition `whole` gives you all 64 CPUs of each node"),
        (
            ["RequireMaxCpus: 3", "CpusPerTask=3"],
            "Slurm gives out whole cores on each node, and a core is 2 CPUs",
        ),
        (
            ["RequireMaxCpus: 4", "Partition=gpudef Gres=gpu:1"],
            "partition `gpudef` gives 10 CPUs for each GPU; add --cpus-per-gpu",
        ),
        (
            ["RequireMaxNodes: 2", "Partition=gpu GresPerJob=gpu:64"],
            "what the job asks for takes 8 nodes of partition `gpu`",
        ),
        (["RequireMaxNodes: 2", "N=3"], "lower --nodes"),
    ];
    check(&cases, |[test, job]| {
        let decision = decide(&rule(&format!("Requirements: {{{test}}}")), &submission(job));
        decision.messages.concat().lines().last().unwrap_or_default().to_owned()
    });
}

#[test]
fn a_total_counts_the_earlier_components_that_the_rule_acted_on() {
    let policy = rule("MatchingCriteria: {Partition: cpu}, Requirements: {RequireMaxNodes: 3}");
    let components = |jobs: &[&str]| {
        let mut earlier = jobweir_policy::Totals::new();
        let outcomes = jobs.iter().enumerate().map(|(index, job)| {
            let mut input = submission(&format!("{job} LaterComponent={}", index > 0));
            input.earlier = std::mem::take(&mut earlier);
            let decision = decide(&policy, &input);
            earlier.clone_from(&decision.totals);
            outcome(&decision)
        });
        Vec::from_iter(outcomes).join(" : ")
    };
    assert_eq!(components(&["N=2", "N=2"]), " : refused");
    assert_eq!(components(&["N=2", "N=9 Partition=long", "N=1", "N=1"]), " :  :  : refused");
    assert_eq!(
        components(&["Tasks=8", "Tasks=100"]),
        "Nodes=1 NodesUpTo=1 : Nodes=1 NodesUpTo=2 UseMinNodes=true"
    );
}

#[test]
fn an_update_keeps_a_job_confined_with_what_slurm_lets_it_write() {
    let policy =
        rule("MatchingCriteria: {Qos: small}, Requirements: {RequireMaxNodes: 2, RequireMaxCpusPerNode: 32}");
    let mut confined = Queued::new(&policy, submission("Qos=small Tasks=8"));
    assert_eq!(confined.writes("Tasks=16"), "");
    assert_eq!(confined.writes("Tasks=200"), "refused");
    assert_eq!(confined.writes("Qos=large"), "NodesUpTo=16");
    let mut free = Queued::new(&policy, submission("Qos=large Tasks=8"));
    assert_eq!(free.writes("Qos=small"), "NodesUpTo=1");
    let mut uneven = Queued::new(&policy, submission("Qos=large N=2 Tasks=64"));
    assert_eq!(uneven.writes("Qos=small"), "refused");
    assert_eq!(uneven.writes("Exclusive=true"), "refused");
}

#[test]
fn without_facts_only_the_number_of_nodes_is_a_range() {
    let policy = rule("Requirements: {RequireMaxGpus: 4, RequireMaxCpus: 16}");
    let cases = [(["Tasks=8 Gres=gpu:2"], "Nodes=1 NodesUpTo=2 UseMinNodes=true"), (["Exclusive=true"], "")];
    check(&cases, |[job]| outcome(&decide(&policy, &without_facts(job))));
}

/// Each is also an invariant, which is tested on the job as it was confined.
const REQUIREMENTS: [&str; 9] = [
    "RequireMaxNodes: 3",
    "RequireMinNodes: 3",
    "RequireMaxCpus: 40",
    "RequireMaxGpus: 6, RequireMaxGpusPerNode: 4",
    "RequireMinCpusPerNode: 8",
    "RequireMaxMemoryPerNode: 16G",
    "RequireMaxCpus: '${Gpus * 10}'",
    "RequireArch: haswell, RequireMaxCpuPerNodeFraction: 0.5",
    "RequireGpuType: a100, RequireNodesMultipleOf: 2",
];

fn random_job(random: &mut fastrand::Rng) -> String {
    const NUMBERS: [&str; 14] = [
        "N",
        "Tasks",
        "Tasks",
        "TasksPerNode",
        "TasksPerCore",
        "TasksPerSocket",
        "TasksPerGpu",
        "CpusPerTask",
        "CpusPerGpu",
        "CpusPerNodeAtLeast",
        "CpusAtLeast",
        "ThreadsPerCore",
        "SocketsPerNode",
        "Nodes=1 NodesUpTo",
    ];
    const COUNTS: [&str; 7] = [
        "Gres=gpu:",
        "GresPerJob=gpu:",
        "GresPerTask=gpu:",
        "GresPerSocket=gpu:",
        "Memory=",
        "MemoryPerCpu=",
        "Features=knl*",
    ];
    const OTHERS: [&str; 7] = [
        "Exclusive=true",
        "Overcommit=true",
        "SpreadJob=true",
        "Prefer=knl",
        "Features=haswell",
        "NodeList=h001",
        "ExcludeNodes=v[01-14]",
    ];
    let partitions =
        ["cpu", "whole", "threads", "memcap", "mixed", "gpu", "gpudef", "cpu,whole", "gpu,mixed", "unknown"];
    let mut job = format!("Partition={}", random.choice(partitions).unwrap());
    for _ in 0..random.usize(..5) {
        let huge = [65_533, 4_294_967_293_i64, i64::MAX - 1];
        let largest = 1 << random.u8(1..8);
        let number =
            if random.u8(..20) == 0 { random.choice(huge).unwrap() } else { random.i64(1..=largest) };
        job += &match random.u8(..6) {
            0..3 => format!(" {}={}", random.choice(NUMBERS).unwrap(), number.min(huge[1])),
            3..5 => format!(" {}{number}", random.choice(COUNTS).unwrap()),
            _ => format!(" {}", random.choice(OTHERS).unwrap()),
        };
    }
    job
}

#[test]
fn an_accepted_job_keeps_its_rule_as_it_was_confined() {
    let (mut random, mut confined) = (fastrand::Rng::with_seed(1), 0);
    for requirements in REQUIREMENTS {
        let body = format!("[{{Label: r, Requirements: {{{requirements}}}}}]");
        let policy = policy(&format!("preprocess: {body}\ninvariants: {body}"));
        for _ in 0..1500 {
            let fields = random_job(&mut random);
            let input = submission(&fields);
            let decision = decide(&policy, &input);
            assert_eq!(decision, explain_plainly(&policy, &input).0, "{requirements}: {fields}");
            if decision.is_accepted() {
                assert_eq!(broken_invariants(&policy, &input, &decision.job), [], "{requirements}: {fields}");
                confined +=
                    usize::from(decision.job.get(Field::NodesUpTo) != input.request.get(Field::NodesUpTo));
            }
        }
    }
    assert!(confined > 300, "only {confined} jobs were confined");
}

#[test]
fn an_older_slurm_carries_whole_nodes_from_one_listed_partition_to_another() {
    let policy = rule("MatchingCriteria: {Partition: cpu}, Requirements: {RequireMaxCpus: 4}");
    for (release, expected) in [(Release::new(22, 5), "refused"), (Release::new(24, 11), "")] {
        let mut input = submission("Partition=whole,cpu");
        input.release = release;
        assert_eq!(outcome(&decide(&policy, &input)), expected);
    }
}

#[test]
fn slurm_22_05_grants_more_or_less_than_some_options_ask_for() {
    for (requirement, job) in [
        ("RequireMaxGpus: 4", "Partition=gpu Tasks=1 CpusPerGpu=8 GresPerTask=gpu:v100:1"),
        ("RequireMaxCpus: 8", "N=1 Tasks=2 TasksPerNode=64"),
        ("RequireMinGpusPerNode: 4", "Partition=gpudef N=4 CpusPerGpu=20 GresPerJob=gpu:16"),
        ("RequireMinGpus: 6", "Partition=gpu N=3 Tasks=6 TasksPerCore=1 GresPerTask=gpu:1"),
        ("RequireMinCpus: 11", "Partition=gpu N=3 Tasks=6 TasksPerCore=1 GresPerTask=gpu:1"),
        ("RequireMinNodes: 2", "Partition=gpu Tasks=2 TasksPerNode=1 CpusPerGpu=2 GresPerJob=gpu:4"),
    ] {
        let (policy, mut input) = (rule(&format!("Requirements: {{{requirement}}}")), submission(job));
        assert_eq!(outcome(&decide(&policy, &input)), "", "{job}");
        input.release = Release::new(22, 5);
        assert_ne!(outcome(&decide(&policy, &input)), "", "{job}");
    }
}

#[test]
fn a_total_of_gpus_beside_a_host_list_is_shared_evenly_and_not_spread_further() {
    check_requirement(
        "RequireMaxGpusPerNode: 4",
        &[
            ("Partition=gpudef Nodes=2 NodesUpTo=3 GresPerJob=gpu:6", "Nodes=3"),
            ("Partition=gpudef Nodes=2 NodesUpTo=3 GresPerJob=gpu:6 NodeList=v01", "Gres=gpu:2 Nodes=3"),
        ],
    );
}

#[test]
fn an_update_leaves_no_job_that_cannot_run_or_that_slurm_would_enlarge() {
    let policy = rule("Requirements: {RequireMaxNodes: 8, RequireMaxCpusPerNode: 32}");
    let cases = [
        (["N=4 Tasks=4 CpusPerTask=32", "Nodes=1 NodesUpTo=1"], "refused"),
        (["N=4 Tasks=4", "Tasks=2"], "refused"),
        (["N=2 CpusPerTask=16", "CpusAtLeast=64"], "refused"),
        (["Tasks=4 CpusPerTask=4 Overcommit=true", "Nodes=2 NodesUpTo=2"], "refused"),
        (["N=2 TasksPerNode=2", "CpusAtLeast=8"], "refused"),
        (["Partition=gpu Tasks=6 CpusPerGpu=2 GresPerTask=gpu:1", "GresPerJob=gpu:4"], "refused"),
        (["N=2 Tasks=2", "Nodes=4 NodesUpTo=4"], "Tasks=4 CpusAtLeast=4"),
        (["N=2", "CpusPerTask=8"], "CpusAtLeast=16 CpusPerNodeAtLeast=8"),
        (["N=1 Tasks=2 TasksPerNode=64", "Hold=false"], "Tasks=2"),
    ];
    check(&cases, |[first, update]| {
        let decision = Queued::new(&policy, submission(first)).update(update);
        let sent = decision.derived.iter().map(|(field, count)| format!("{}={count}", field.name()));
        if decision.is_accepted() { Vec::from_iter(sent).join(" ") } else { "refused".into() }
    });
}

#[test]
fn cpus_for_gpus_may_come_from_any_socket_and_any_thread() {
    let by_socket = "Partition=gpu Tasks=1 CpusPerGpu=1 GresPerSocket=gpu:1 SocketsPerNode=1";
    check_requirement("RequireMaxGpus: 1", &[(by_socket, "refused")]);
    let policy = rule("Requirements: {RequireMinNodes: 2}");
    let mut job = submission("Partition=gpudef Tasks=2 GresPerTask=gpu:3 Memory=8192");
    let one_task = CLUSTER.replace("CR_Core_Memory,", "'CR_Core_Memory,CR_ONE_TASK_PER_CORE',");
    job.cluster = Arc::new(ClusterFacts::from_yaml("cluster.yaml", &one_task).unwrap());
    assert_eq!(decide(&policy, &job).job.number(Field::Nodes), Some(2));
}

#[test]
fn a_node_needs_the_gpus_of_only_one_socket() {
    let policy = rule("MatchingCriteria: {GpuType: a100}, Requirements: {RequireMaxGpus: 2}");
    let anywhere = decide(&policy, &submission("Partition=gpu N=1 GresPerSocket=gpu:4 SocketsPerNode=2"));
    assert!(!anywhere.is_accepted() || !anywhere.writes.is_empty(), "it may still get an a100 node");
}

#[test]
fn gpus_per_socket_count_whatever_other_gpus_a_job_asks_for() {
    let job = |more| format!("Partition=gpu GresPerSocket=gpu:2 SocketsPerNode=1 {more}");
    check_requirement("RequireMaxGpus: 4", &[(&job("GresPerJob=gpu:2 Tasks=160"), "refused")]);
    check_requirement(
        "RequireMaxGpus: 2",
        &[(&job("GresPerTask=gpu:2 N=1 Tasks=1 CpusPerTask=4"), "refused")],
    );
    check_requirement("RequireMinGpus: 8", &[(&job("GresPerJob=gpu:8 N=1"), "refused")]);
    check_requirement("RequireMaxCpus: 6", &[(&job("N=1 Tasks=2 CpusPerGpu=1"), "refused")]);
    let policy = rule("Requirements: {RequireMaxNodes: 2}");
    for total in ["GresPerJob=gpu:8", "GresPerJob=gpu:8 Tasks=1 CpusPerGpu=1"] {
        let decision = decide(&policy, &submission(&job(total)));
        assert_eq!(decision.job.number(Field::NodesUpTo), Some(2), "{total}");
    }
}

#[test]
fn a_job_that_fits_only_the_nodes_that_it_prefers_is_refused_and_not_stripped() {
    let job = |cpus| format!("Partition=mixed N=1 CpusPerTask={cpus} Features=haswell Prefer=knl");
    let policy = rule("MatchingCriteria: {Arch: knl}, Requirements: {RequireMaxCpus: 32}");
    let is_accepted = |cpus| decide(&policy, &submission(&job(cpus))).is_accepted();
    assert_eq!([64, 65].map(is_accepted), [true, false]);
}

/// Each job, on a real controller, got an allocation that breaks the requirement beside it.
#[test]
#[rustfmt::skip]
fn no_job_is_left_to_break_a_bound_where_slurm_departs_from_its_options() {
    let (core, one_task) = ("CR_Core_Memory", "'CR_Core_Memory,CR_ONE_TASK_PER_CORE'");
    let (socket, cpu) = ("CR_Socket_Memory", "CR_CPU_Memory");
    let cases = [
        (24, core, "MaxMemoryPerNode: 100000", "Partition=gpudef,gpu N=1 Gres=gpu:1"),
        (24, core, "MaxCpus: 16", "Partition=gpu N=2 Tasks=8 CpusPerGpu=2 GresPerTask=gpu:1"),
        (24, core, "MaxCpus: 4", "Partition=gpudef Tasks=1 CpusPerGpu=4 GresPerTask=gpu:v100:1"),
        (24, core, "MinMemoryPerNode: 6400", "N=1 CoreSpec=2"),
        (24, core, "MinCpus: 48", "Partition=memcap,cpu Tasks=6 CpusPerTask=8 Memory=32G"),
        (24, core, "MinCpus: 20", "CpusPerTask=3 CpusPerNodeAtLeast=20"),
        (24, core, "MinNodes: 2", "Partition=gpu Tasks=4 CpusPerGpu=3 Gres=gpu:1"),
        (24, one_task, "MinCpus: 32", "Partition=gpu N=1 TasksPerNode=1 CpusPerGpu=16 Gres=gpu:1"),
        (24, one_task, "MaxCpusPerNode: 16", "N=2 CpusPerTask=3 CpusPerNodeAtLeast=16"),
        (24, one_task, "MinCpus: 25", "Partition=gpu N=1 CpusPerGpu=16 Gres=gpu:1"),
        (24, socket, "MaxCpus: 32", "N=1 Tasks=8"),
        (24, cpu, "MaxCpus: 3", "Partition=gpu N=1 CpusPerGpu=3 GresPerJob=gpu:1"),
        (26, core, "MaxNodes: 1", "Partition=gpu Tasks=2 TasksPerNode=2 CpusPerGpu=3 GresPerJob=gpu:4"),
        (26, core, "MaxCpusPerNode: 8", "Partition=gpu Tasks=2 CpusPerTask=8 GresPerJob=gpu:2 Overcommit=true"),
        (26, core, "MaxNodes: 1", "Partition=gpudef Tasks=32 CpusPerTask=8 Gres=gpu:8 Overcommit=true"),
        (26, core, "MaxCpus: 40", "Partition=gpudef,gpu N=4 GresPerJob=gpu:4"),
        (26, core, "MinCpus: 30", "Partition=gpudef N=1 Tasks=4 GresPerJob=gpu:3"),
        (22, core, "MaxGpusPerNode: 1", "Partition=gpu N=2 Tasks=8 TasksPerGpu=4 GresPerJob=gpu:2"),
        (22, core, "MaxCpus: 20", "Partition=gpudef N=2 TasksPerNode=1 GresPerJob=gpu:2"),
        (22, core, "MinCpus: 32", "Partition=gpu Tasks=1 CpusPerGpu=32 Gres=gpu:1 Overcommit=true"),
        (22, one_task, "MaxGpus: 4", "Partition=gpudef Tasks=4 CpusPerTask=3 GresPerTask=gpu:1 CpusPerNodeAtLeast=20"),
        (22, one_task, "MinCpusPerNode: 16", "Partition=gpu Tasks=4 CpusPerGpu=2 Gres=gpu:a100:4"),
        (22, cpu, "MinCpus: 48", "Tasks=16 CpusPerTask=3"),
        (22, core, "MaxCpusPerNode: 78", "Partition=gpu N=2 Tasks=16 CpusPerTask=6 Memory=1G"),
        (22, core, "MinNodes: 8", "Tasks=8 CpusPerTask=40 Memory=2G"),
        (22, core, "MinNodes: 8", "Tasks=8 CpusPerTask=40 Memory=2G Exclusive=true"),
        (22, core, "MaxCpusPerNode: 40", "Tasks=8 CpusPerTask=40 Memory=2G"),
        (22, core, "MaxNodes: 3", "Tasks=8 CpusPerTask=24 Memory=2G Exclusive=true TasksPerSocket=1"),
        (22, "CR_Core", "MaxNodes: 1", "Partition=memcap Tasks=7 CpusPerTask=2 MemoryPerCpu=12000 Exclusive=true"),
        (22, socket, "MaxCpus: 40", "Partition=gpu N=1 Tasks=1 CpusPerTask=8 Gres=gpu:1"),
    ];
    for (year, select, requirement, job) in cases {
        let mut input = submission(job);
        input.cluster = Arc::new(ClusterFacts::from_yaml("cluster.yaml", &CLUSTER.replace(core, select)).unwrap());
        input.release = Release::new(year, if year == 24 { 11 } else { 5 });
        let policy = rule(&format!("Requirements: {{Require{requirement}}}"));
        assert_ne!(outcome(&decide(&policy, &input)), "", "{requirement}: {job}");
    }
}

#[test]
fn an_ordinary_job_has_one_size_beside_those_that_have_not() {
    let exactly = |cpus| format!("RequireMinCpus: {cpus}, RequireMaxCpus: {cpus}");
    check_requirement(&exactly(32), &[("Partition=memcap N=1 Tasks=4 CpusPerTask=8 Memory=8G", "")]);
    check_requirement(
        &exactly(20),
        &[("Partition=gpudef N=1 Tasks=2 CpusPerGpu=4 GresPerTask=gpu:v100:1", "")],
    );
    let jobs =
        ["Partition=gpu Gres=gpu:1 CpusPerNodeAtLeast=8", "Partition=gpu N=1 Gres=gpu:2 TasksPerGpu=4"];
    check_requirement(&exactly(8), &jobs.map(|job| (job, "")));
}

#[test]
fn a_job_that_may_lose_its_default_memory_is_told_to_name_its_own() {
    let policy = rule("Requirements: {RequireMaxMemoryPerNode: 100000}");
    let decided = |more| decide(&policy, &submission(&format!("Partition=gpudef,gpu N=1 Gres=gpu:1 {more}")));
    let told = decided("").messages.concat();
    assert!(told.contains("all of a node's memory in partition `gpu`; add --mem"), "{told}");
    assert_eq!(outcome(&decided("")), "refused");
    assert_eq!(outcome(&decided("Memory=8G")), "");
}

#[test]
fn a_rule_for_one_kind_of_node_counts_the_other_kinds_of_a_job() {
    let for_a100 =
        |requirement| rule(&format!("MatchingCriteria: {{GpuType: a100}}, Requirements: {{{requirement}}}"));
    check_policy(
        &for_a100("RequireMaxGpus: 8"),
        &[
            ("Partition=gpu N=1 Exclusive=true", ""),
            ("Partition=gpu N=2 Gres=gpu:4", ""),
            ("Partition=gpu N=2 Exclusive=true", "ExcludeNodes=a[01-04]"),
            ("Partition=gpu N=2 Exclusive=true ExcludeNodes=v[01-13]", "ExcludeNodes=v[01-13],v[01-14]"),
            ("Partition=gpu N=2 Exclusive=true NodeList=a01", "ExcludeNodes=v[01-14]"),
            ("Partition=gpu N=2 Exclusive=true NodeList=a01,v01", "refused"),
            ("Partition=gpu Tasks=16 GresPerTask=gpu:1 NodeList=a01,v01", "refused"),
            ("Partition=gpu Nodes=1 NodesUpTo=2 Exclusive=true", "NodesUpTo=1"),
            (
                "Partition=gpu N=2 Tasks=16 CpusPerTask=4 GresPerSocket=gpu:4 SocketsPerNode=2",
                "ExcludeNodes=a[01-04]",
            ),
        ],
    );
    check_policy(
        &for_a100("RequireMaxGpus: 16"),
        &[
            ("Partition=gpu N=3 Exclusive=true NodeList=a01,a02,v01", ""),
            ("Partition=gpu N=3 Exclusive=true NodeList=a01,v01,v02", "refused"),
        ],
    );
    check_policy(
        &for_a100("RequireMaxGpusPerNode: 4"),
        &[
            ("Partition=gpu N=2 GresPerJob=gpu:5", ""),
            ("Partition=gpu N=2 GresPerJob=gpu:7 NodeList=a01,v01", "refused"),
        ],
    );
    let for_arch = |arch, requirement| {
        rule(&format!("MatchingCriteria: {{Arch: {arch}}}, Requirements: {{{requirement}}}"))
    };
    check_policy(
        &for_arch("haswell", "RequireMaxCpus: 128"),
        &[
            ("Partition=mixed N=2 Exclusive=true", "Features=haswell"),
            ("Partition=mixed N=2 Exclusive=true Features=haswell", ""),
            ("Partition=mixed N=2 Exclusive=true Features=[haswell*1&knl*1]", "refused"),
            ("Partition=mixed N=2 Tasks=40 ThreadsPerCore=1", "Features=haswell"),
        ],
    );
    check_policy(
        &for_arch("knl", "RequireMinCpus: 500"),
        &[("Partition=mixed N=2 Exclusive=true", "Features=haswell")],
    );
}

#[test]
fn a_mix_of_nodes_has_totals_that_no_kind_has_alone() {
    let line = "Partition=gpu N=2 Exclusive=true";
    for criteria in ["MinGpus: 9, MaxGpus: 15", "Gpus: 12"] {
        let policy = rule(&format!("MatchingCriteria: {{{criteria}}}, Apply: {{Reject: odd}}"));
        check_policy(&policy, &[(line, "ExcludeNodes=a[01-04]"), ("Partition=gpu N=2 Gres=gpu:4", "")]);
    }
    check_requirement("RequireGpusMultipleOf: 8", &[(line, "ExcludeNodes=a[01-04]")]);
}

#[test]
fn a_rule_that_every_mix_keeps_confines_no_job() {
    let [cpu, gpu, both] = ["mixed", "gpu", "all"].map(|name| format!("Partition={name} N=3 Exclusive=true"));
    for (body, line) in [
        ("Requirements: {RequireMinCpuPerNodeFraction: 1}", &cpu),
        ("MatchingCriteria: {Arch: knl}, Requirements: {RequireMinCpuPerNodeFraction: 1}", &cpu),
        ("Requirements: {RequireCpusMultipleOf: 16}", &cpu),
        ("Requirements: {RequireGpusMultipleOf: 4}", &gpu),
        ("MatchingCriteria: {MinGpus: 1}, Requirements: {RequireGpusPerNode: [4, 8]}", &gpu),
        ("Requirements: {RequireMinCpus: '${Gpus * 10}'}", &both),
        ("MatchingCriteria: {MinGpus: 1}, Requirements: {RequireMaxCpus: '${Gpus * 52}'}", &both),
    ] {
        check_policy(&rule(body), &[(line, "")]);
    }
    let by_table = Policy::from_yaml(
        "tables: {most: {a100: 4}}
preprocess:
  - {Label: rule, MatchingCriteria: {GpuType: a100}, Requirements: {RequireMaxGpusPerNode: '${most[GpuType]}'}}",
    ).unwrap();
    check_policy(&by_table, &[("Partition=gpu N=16 Gres=gpu:1", ""), (&gpu, "ExcludeNodes=a[01-04]")]);
}

#[test]
fn a_mix_can_break_a_formula_that_each_kind_keeps() {
    let line = "Partition=all N=2 Exclusive=true NodeList=h001,v01";
    for requirement in [
        "RequireMinCpus: '${Nodes * CpusPerNode}'",
        "RequireMaxMemoryPerNode: '${Cpus * 2400}'",
        "RequireHolds: (Cpus - 128) * (16 - Gpus) <= 0",
    ] {
        let alone = ["h001,h002", "v01,v02"].map(|hosts| line.replace("h001,v01", hosts) + " Memory=all");
        check_requirement(
            requirement,
            &[(&alone[0], ""), (&alone[1], ""), (&format!("{line} Memory=all"), "refused")],
        );
    }
}

#[test]
fn a_job_loses_as_few_kinds_of_node_as_will_do_in_each_partition() {
    let needs_gpus = rule("MatchingCriteria: {MinGpus: 1}, Requirements: {RequireMinGpusPerNode: 1}");
    check_policy(
        &needs_gpus,
        &[
            ("Partition=all N=201 Exclusive=true", "refused"),
            (
                "Partition=all N=2 Exclusive=true ExcludeNodes=h[003-200]",
                "ExcludeNodes=h[003-200],h[001-200]",
            ),
        ],
    );
    check_requirement(
        "RequireMaxGpus: 24",
        &[("Partition=racks N=6 Exclusive=true", "ExcludeNodes=v[01-14]")],
    );
    check_requirement(
        "RequireHolds: (Cpus - 336) * (Gpus - 12) != 0",
        &[("Partition=mixed,gpu N=2 Exclusive=true", "ExcludeNodes=k[001-100],a[01-04]")],
    );
}
