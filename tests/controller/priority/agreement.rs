//! Under each algorithm, with usage from jobs that really ran, our figures are Slurm's.

use serde_json::Value;

use super::super::lab::{Controller, LATER, eventually, on_both};
use super::comparison::{agrees_with_sprio, agrees_with_sshare};
use super::{Tidying, clock, factor, priority, recalculate, sacctmgr, start_unused, submit};

/// It has shares of 0 and `parent` for users and accounts, and users and accounts that tie. The shares of
/// those with usage are such that no length of their jobs makes them tie too.
const TREE: &str = "
add qos pr_dear UsageFactor=100000000 Priority=300
add qos pr_cheap UsageFactor=0.05 Priority=70
add account pr_a fairshare=307 priority=40 qos=normal,pr_dear,pr_cheap
add account pr_b fairshare=101 qos=normal,pr_dear,pr_cheap
add account pr_group parent=pr_a fairshare=parent
add account pr_one parent=pr_group fairshare=311
add account pr_two parent=pr_a fairshare=503
add account pr_idle,pr_idler parent=pr_b fairshare=2
add account pr_none parent=pr_b fairshare=0
add user alice account=pr_one,pr_two,pr_idle,pr_idler,pr_none,pr_b fairshare=211
add user bob account=pr_one,pr_b fairshare=701 priority=90
add user bob account=pr_two,pr_group fairshare=parent
add user bob account=pr_idle,pr_idler,pr_none fairshare=0
add user oper account=pr_one,pr_two
add user alice account=pr_two partition=pr_high fairshare=9 priority=5
";

const SETTINGS: [&str; 9] = [
    "PartitionName=pr_high Nodes=gpu[01-18] State=DOWN PriorityJobFactor=40",
    "PartitionName=pr_low Nodes=hsw[0001-0100],gpu01 State=DOWN PriorityJobFactor=10 OverSubscribe=EXCLUSIVE",
    "PriorityWeightAge=864000",
    "PriorityMaxAge=1-0",
    "PriorityWeightFairshare=100000",
    "PriorityWeightAssoc=700",
    "PriorityWeightJobSize=1000000",
    "PriorityWeightPartition=900",
    "PriorityWeightTRES=CPU=50000,Mem=8000G,GRES/gpu=3000",
];

/// DEPTH_OBLIVIOUS is not among them: its figures are wrong until a second calculation, a minute after the start.
const ALGORITHMS: [(&str, &[&str]); 3] = [
    ("classic", &["PriorityFlags=NO_FAIR_TREE,NO_NORMAL_PART", "FairShareDampeningFactor=3"]),
    ("fair-tree", &["PriorityFlags=NO_NORMAL_ALL", "PriorityFavorSmall=yes"]),
    ("fair-tree", &["PriorityFlags=SMALL_RELATIVE_TO_TIME"]),
];

const PROPOSAL: &str = "
qos:
  pr_cheap: {Priority: 9000}
accounts:
  pr_a: {Fairshare: 13}
  pr_b: {Fairshare: 509}
  pr_two: {Parent: pr_b, Users: {alice: 1}}
  pr_one: {Users: {alice: parent, bob: 0}}
";

#[test]
#[ignore = "needs real Slurm"]
fn shares_and_priorities_are_slurms_under_each_algorithm_and_after_a_proposal() {
    on_both(|controller| {
        let accounts = ["pr_one,pr_two,pr_idle,pr_idler,pr_none", "pr_group", "pr_a,pr_b"];
        let _finally = Tidying { controller, users: &[], accounts: &accounts, qos: &["pr_dear", "pr_cheap"] };
        let recalculate = |lines: &[&str]| recalculate(controller, &[&SETTINGS, lines].concat());
        sacctmgr(controller, TREE);
        start_unused(controller, &SETTINGS);
        let jobs = fill_the_queue(controller);
        use_the_cluster(controller);

        controller.write("work/proposal.yaml", PROPOSAL);
        let mut foreseen = Vec::new();
        for (algorithm, lines) in ALGORITHMS {
            let calculated = recalculate(lines);
            let shares = priority(controller, "--policy proposal.yaml");
            assert_eq!(shares["algorithm"], algorithm);
            agrees_with_sshare(controller, &shares, "now");
            let pending = agrees_with_sprio(controller, calculated, 10.0);
            the_figures_are_our_own(&pending, &jobs);
            let job =
                priority(controller, &format!("--policy proposal.yaml {}", jobs.plain))["jobs"][0].take();
            foreseen.push((shares, job));
        }
        odd_jobs_are_told_apart(controller, &jobs);
        a_saved_table_gives_the_same(controller);

        controller.must("root", "jobweir accounting apply --yes --policy proposal.yaml");
        for ((algorithm, lines), (shares, before)) in ALGORITHMS.into_iter().zip(foreseen).take(2) {
            recalculate(lines);
            agrees_with_sshare(controller, &shares, "proposed");
            let after = &priority(controller, &jobs.plain)["jobs"][0];
            for name in ["FairShare", "QOS"] {
                let foreseen = factor(&before["proposed"], name)["points"].as_f64().unwrap();
                let miss = |job| (factor(job, name)["sprio"].as_f64().unwrap() - foreseen).abs();
                assert!(miss(after) <= 0.6 && miss(&before) > 1.0, "{algorithm} {name}: {before} {after}");
            }
        }
    });
}

/// oper's job uses less than a second, which sshare prints as 0. The others use so much that no fraction matters.
fn use_the_cluster(controller: &Controller) {
    let jobs = [
        ("alice", "-A pr_one -q pr_dear -n 2"),
        ("bob", "-A pr_one -q pr_dear"),
        ("alice", "-A pr_two -q pr_dear"),
        ("bob", "-A pr_two -q pr_dear"),
        ("bob", "-A pr_b -q pr_dear"),
        ("alice", "-A pr_none -q pr_dear"),
        ("oper", "-A pr_two -q pr_cheap"),
    ];
    let name = format!("usage{}", clock());
    let start = |(user, options)| {
        controller.command(user, &format!("salloc -Q -I60 -J {name} -p real {options} sleep 1")).spawn()
    };
    for job in jobs.map(start) {
        assert!(job.unwrap().wait().unwrap().success());
    }
    // A restart drops what the controller has yet to tell slurmdbd, which would then keep the accounts.
    eventually("slurmdbd to hear of the jobs' ends", || {
        let states =
            controller.must("root", &format!("sacct -a -X -n -P -S now-1day --name={name} -o State"));
        (states == "COMPLETED\n".repeat(jobs.len())).then_some(())
    });
}

struct Jobs {
    plain: String,
    held: String,
    fixed: String,
    later: String,
    array: String,
}

fn fill_the_queue(controller: &Controller) -> Jobs {
    let submit = |user, options: &str| submit(controller, user, &format!("-t 20 {options}"));
    submit("bob", "-A pr_two -p pr_high -q pr_dear -N 2 -n 8 --mem=1536 --gres=gpu:3 --nice=25");
    submit("alice", "-A pr_two -p pr_high -n 4");
    submit("bob", "-A pr_one -p pr_high,pr_low -n 4");
    submit("bob", "-A pr_idle -p pr_low -N 30");
    if !controller.is_old() {
        submit("bob", "-A pr_group -p pr_high -q normal,pr_cheap,pr_dear");
    }
    let jobs = Jobs {
        plain: submit("alice", "-A pr_one -p pr_high -q pr_cheap -N 1 -n 2"),
        held: submit("alice", "-A pr_one -p pr_high --hold"),
        fixed: submit("alice", "-A pr_one -p pr_high"),
        later: submit("alice", &format!("-A pr_one -p pr_high {LATER}")),
        array: submit("bob", "-A pr_b -p pr_low --array=1-9"),
    };
    controller.must("root", &format!("scontrol update job {} SiteFactor=321", jobs.plain));
    controller.must("root", &format!("scontrol update job {} Priority=777", jobs.fixed));
    jobs
}

fn odd_jobs_are_told_apart(controller: &Controller, jobs: &Jobs) {
    let job = |id: &str| priority(controller, id)["jobs"][0].take();
    let plain = job(&jobs.plain);
    assert_eq!((&plain["remark"], &factor(&plain, "Site")["points"]), (&Value::Null, &321.0.into()));
    assert_eq!(job(&jobs.held)["priority"], 0);
    assert_eq!(job(&jobs.fixed)["priority"], 777);
    assert_eq!(job(&jobs.later)["remark"], "it is not yet eligible to start");
    assert_eq!(job(&format!("{}_4", jobs.array))["user"], "bob");
    for known in ["", &jobs.plain] {
        let refusal = controller.refused("root", &format!("jobweir priority --no-policy {known} 60000000"));
        assert_eq!(refusal, "error: the controller knows no job 60000000\n");
    }

    let text = controller.must("alice", &format!("jobweir priority --no-policy {}", jobs.plain));
    assert!(
        text.contains("ranked by Level FS: pr_a ") && text.contains("pr_cheap has Priority 70"),
        "{text}"
    );
    let listing = controller.must("bob", "jobweir priority --no-policy --pending --user bob --account pr_b");
    assert_eq!(listing.lines().filter(|line| line.contains(" pr_low ")).count(), 2, "{listing}");
    assert_eq!(listing.lines().count(), 3, "{listing}");
}

/// Where our JobSize is not Slurm's we show Slurm's, so agreement proves it only if the reason is the request.
fn the_figures_are_our_own(pending: &Value, jobs: &Jobs) {
    let all = pending["jobs"].as_array().unwrap();
    assert!(all.iter().filter(|job| job["remark"].is_null()).count() >= 6, "{pending}");
    let job = |id: &str| all.iter().find(|job| job["job"] == id).unwrap();
    let plain = job(&jobs.plain);
    assert!(factor(plain, "JobSize")["reason"].as_str().unwrap().starts_with("asks for 1 of 519"), "{plain}");
    for name in ["Age", "FairShare", "Assoc", "Partition", "QOS"] {
        assert!(factor(plain, name)["sprio"].as_f64().unwrap() > 0.0, "{name}: {plain}");
    }
}

fn a_saved_table_gives_the_same(controller: &Controller) {
    controller.write("work/sshare.txt", controller.must("root", "sshare -a -l -m -P"));
    assert_eq!(priority(controller, "--sshare sshare.txt"), priority(controller, ""));
}
