//! Early refusals: the controller and `explain` give the same, and Slurm would not have started the job.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::agreement::{Story, refusal};
use super::lab::{Controller, eventually, on_both};
use super::tidying::Tidying;

const ON: &str = "settings: {RefuseEarly: true}";
/// Has the scheduler give a pending job its reason at once.
const EAGER: &str = "SchedulerParameters=sched_interval=1,batch_sched_delay=0,bf_interval=1";
const SAFE: &str = "AccountingStorageEnforce=associations,limits,qos,safe";

/// QOS and accounts for one test, which are removed however it ends. bob is the user of each account.
struct Additions<'a> {
    controller: &'a Controller,
    qos: String,
    accounts: &'a [(&'a str, &'a str)],
}

impl<'a> Additions<'a> {
    /// Takes each name with its options for sacctmgr. An account comes after its parent.
    fn new(controller: &'a Controller, qos: &[(&str, &str)], accounts: &'a [(&'a str, &'a str)]) -> Self {
        let names = |list: &[(&str, &str)]| Vec::from_iter(list.iter().map(|(name, _)| *name)).join(",");
        // An earlier test may have left no slurmctld running.
        if !is_up(controller) {
            controller.restart(&[]);
        }
        let additions = Self { controller, qos: names(qos), accounts };
        let add = |words: String| controller.must("root", &format!("sacctmgr -i add {words}"));
        for (name, options) in qos {
            add(format!("qos {name} {options}"));
        }
        for (name, options) in accounts {
            add(format!("account {name} qos=normal,{} {options}", additions.qos));
        }
        add(format!("user bob account={}", names(accounts)));
        additions
    }
}

impl Drop for Additions<'_> {
    fn drop(&mut self) {
        let controller = self.controller;
        // A second panic that left this function would end all the tests.
        let _ = catch_unwind(AssertUnwindSafe(|| {
            if is_up(controller) {
                end_all_jobs(controller);
            }
            // A partition may have one of the QOS.
            controller.restart(&[]);
        }));
        let accounts = Vec::from_iter(self.accounts.iter().rev().map(|(name, _)| *name));
        drop(Tidying { controller, users: &[], accounts: &accounts, qos: &[&self.qos] });
    }
}

fn is_up(controller: &Controller) -> bool {
    controller.run("root", "scontrol ping").stdout.contains(" is UP")
}

/// A restart drops what slurmctld has yet to tell slurmdbd, which would then take the jobs to go on for ever.
fn end_all_jobs(controller: &Controller) {
    controller.cancel_all();
    eventually("slurmdbd to hear of it", || {
        let is_idle = controller.must("root", "squeue -h -u bob").is_empty();
        (is_idle && controller.must("root", "sdiag").contains("DBD Agent queue size: 0\n")).then_some(())
    });
}

fn enforce(controller: &Controller, policy: &str, lines: &[&str]) {
    end_all_jobs(controller);
    controller.write("etc/policy.yaml", policy);
    controller.start_afresh(&[&["JobSubmitPlugins=jobweir", EAGER], lines].concat());
    assert!(controller.log_until("jobweir: policy ").contains("is in force"));
    controller.snapshot();
}

/// A job's options, a part of its refusal, and Slurm's own reason for refusing it or leaving it pending.
type Case<'c> = (&'c str, &'c str, &'c str);

fn are_told(controller: &Controller, cases: &[Case<'_>]) {
    for (options, expected, _) in cases {
        let complaint = refusal(controller, "bob", options);
        assert!(complaint.contains(expected), "{options}: {complaint}");
    }
    let replayed = controller
        .run("root", "jobweir replay --policy ../etc/policy.yaml --format json ../log/jobweir.jsonl");
    let report = replayed.json();
    assert!(report["same_revision"].as_u64().unwrap() >= cases.len() as u64, "{report}");
    assert_eq!(report["not_reproduced"], 0, "{report}");
}

fn runs(controller: &Controller, options: &str) -> String {
    let ran = controller.run("bob", &format!("timeout 60 srun {options} true"));
    assert_eq!(ran.status, 0, "{options}: {ran:?}");
    ran.stderr
}

/// Submits the jobs under a policy that refuses nothing.
fn would_not_start(controller: &Controller, cases: &[Case<'_>]) {
    end_all_jobs(controller);
    controller.write("etc/policy.yaml", "{}");
    controller.log_until("is in force");
    let mut queued = Vec::new();
    for (options, _, reason) in cases {
        let ran = controller.run("bob", &format!("sbatch --parsable {options} job.sh"));
        match ran.status {
            0 => queued.push((ran.stdout.trim().to_owned(), options, reason)),
            _ => assert!(ran.stderr.contains(reason), "{options}: {}", ran.stderr),
        }
    }
    for (id, options, reason) in queued {
        let given = eventually(&format!("Slurm's reason for {options}"), || {
            let job = controller.show(&id);
            assert_eq!(job["JobState"], "PENDING", "{options}");
            Some(job["Reason"].clone())
                .filter(|given| ["QOS", "Assoc", "Max"].iter().any(|limit| given.starts_with(limit)))
        });
        assert_eq!(given, *reason, "{options}");
    }
}

#[test]
#[ignore = "needs real Slurm"]
fn a_job_that_cannot_fit_its_qos_is_told_so_and_one_that_just_fits_runs() {
    let qos = [
        ("e_job", "MaxWall=5 MaxTRESPerJob=cpu=4,node=2,gres/gpu=2,mem=1500 MaxTRESMinsPerJob=cpu=12"),
        ("e_many", "MaxTRESPerUser=cpu=4 MaxTRESPerAccount=node=2 GrpTRES=mem=3G MaxTRESPerNode=gres/gpu=2"),
        ("e_pool", "GrpTRESRunMins=cpu=20 MaxTRESPerJob=billing=10"),
        ("e_large", "MinTRESPerJob=node=2"),
        ("e_over", "MaxTRESPerJob=cpu=3 Flags=OverPartQOS"),
        ("e_part", "MaxTRESPerJob=cpu=2"),
        ("e_resv", "Flags=RequiresReservation"),
    ];
    let lines = [
        "PartitionName=capped Nodes=real1 QOS=e_part",
        "PartitionName=billed Nodes=real1 DefaultTime=6 TRESBillingWeights=CPU=2.5,Mem=1G",
    ];
    let cases = [
        ("-q premium", "you may not use QOS `premium` with account `early`", "Invalid qos"),
        ("-q e_resv", "QOS `e_resv` is only for jobs in a reservation", "Invalid qos"),
        ("-q e_job -p real -t 6", "at most 5 minutes; this job needs 6", "QOSMaxWallDurationPerJobLimit"),
        ("-q e_job -p billed", "at most 5 minutes; this job needs 6", "QOSMaxWallDurationPerJobLimit"),
        ("-q e_job -p real -t 1 -n 5", "4 CPUs per job; this job needs 5", "QOSMaxCpuPerJobLimit"),
        ("-q e_job -p real -t 1 --mem=1501", "1500 MB per job; this job needs 1501", "QOSMaxMemoryPerJob"),
        ("-q e_job -p gpu -t 1 -G 3", "2 GPUs per job; this job needs 3", "QOSMaxGRESPerJob"),
        (
            "-q e_job -p real -t 5 -c 3",
            "12 CPU-minutes per job; this job needs 15",
            "QOSMaxCpuMinutesPerJobLimit",
        ),
        ("-q e_many -p real -n 5", "4 CPUs per user; this job needs 5", "QOSMaxCpuPerUserLimit"),
        ("-q e_many -p gpu -N 3", "2 nodes per account; this job needs 3", "MaxNodePerAccount"),
        ("-q e_many -p real --mem=4G", "3072 MB for all its jobs together", "QOSGrpMemLimit"),
        ("-q e_many -p gpu --gres=gpu:3", "2 GPUs per node; this job needs 3", "QOSMaxGRESPerNode"),
        ("-q e_pool -p real -t 21", "20 CPU-minutes for all its running jobs", "QOSGrpCPURunMinutesLimit"),
        (
            "-q e_pool -p billed -t 1 -n 4 --mem=1G",
            "10 billing units per job; this job needs 11",
            "QOSMaxBillingPerJob",
        ),
        ("-q e_large -p real -N 1", "at least 2 nodes per job", "QOSMinNode"),
        (
            "-q e_job -p capped -t 1 -n 3",
            "QOS `e_part` of partition `capped` allows at most 2",
            "QOSMaxCpuPerJobLimit",
        ),
        ("-q e_over -p capped -n 4", "QOS `e_over` allows at most 3 CPUs", "QOSMaxCpuPerJobLimit"),
    ];
    let options = cases.map(|(options, ..)| format!("-A early {options}"));
    let cases = Vec::from_iter(
        options.iter().zip(cases).map(|(options, (_, ours, slurms))| (&**options, ours, slurms)),
    );
    on_both(|controller| {
        let _additions = Additions::new(controller, &qos, &[("early", "")]);
        enforce(controller, ON, &lines);
        are_told(controller, &cases);
        for options in [
            "-q e_job -p real -t 3 -n 4 --mem=1500",
            "-q e_job -p real -t 5",
            "-q e_job -p real -t 1 -N 1 -n 6 --overcommit",
            "-q e_pool -p billed -t 5 -n 4 --mem=1023",
            "-q e_over -p capped -n 3",
        ] {
            runs(controller, &format!("-A early {options}"));
        }
        would_not_start(controller, &cases);
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn an_association_holds_for_a_partition_with_capitals() {
    on_both(|controller| {
        let _additions = Additions::new(controller, &[("e_only", "")], &[("e_case", "")]);
        controller.must("root", "sacctmgr -i modify user bob where account=e_case set qos=normal");
        let terms = "account=e_case partition=BigMem qos=e_only defaultqos=e_only";
        controller.must("root", &format!("sacctmgr -i add user bob {terms}"));
        enforce(controller, ON, &["PartitionName=BigMem Nodes=real1"]);
        runs(controller, "-A e_case -p BigMem -q e_only -t 1");
        let denied = ("-A e_case -p BigMem -q normal", "it allows e_only", "Invalid qos");
        controller.decisions();
        are_told(controller, &[denied]);
        would_not_start(controller, &[denied]);
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn a_partition_is_not_bound_by_a_new_qos_with_the_name_of_its_deleted_one() {
    let (name, limit) = ("e_twice", "MaxTRESPerJob=cpu=1");
    on_both(|controller| {
        let _additions = Additions::new(controller, &[(name, limit)], &[("e_again", "")]);
        enforce(controller, ON, &["PartitionName=capped Nodes=real1 QOS=e_twice"]);
        let job = "-A e_again -q normal -p capped -t 1 -n 2";
        assert!(refusal(controller, "bob", job).contains("at most 1 CPU"));
        controller.must("root", &format!("sacctmgr -i delete qos {name}"));
        controller.must("root", &format!("sacctmgr -i add qos {name} {limit} Priority=4321"));
        eventually("the new QOS", || {
            controller
                .must("root", "scontrol show assoc_mgr flags=qos")
                .contains("Priority=4321")
                .then_some(())
        });
        runs(controller, job);
    });
}

/// A column of sshare's line for an account, or for bob in it.
fn share(controller: &Controller, account: &str, user: &str, column: &str) -> String {
    let table = controller.must("root", &format!("sshare -a -n -P -A {account} -o User,{column}"));
    table.lines().find_map(|line| line.strip_prefix(&format!("{user}|"))).unwrap().to_owned()
}

#[test]
#[ignore = "needs real Slurm"]
fn a_job_is_held_against_what_is_left_of_its_allocation() {
    let qos = [("e_dear", "UsageFactor=300"), ("e_free", "UsageFactor=0")];
    let accounts =
        [("e_fund", "GrpTRESMins=cpu=400"), ("e_lab", "parent=e_fund"), ("e_spent", "GrpTRESMins=cpu=1")];
    let lasting = ["PriorityDecayHalfLife=0", "PriorityUsageResetPeriod=NONE"];
    let safe = [lasting[0], lasting[1], SAFE];
    on_both(|controller| {
        let _additions = Additions::new(controller, &qos, &accounts);
        enforce(controller, ON, &lasting);
        let [used, _] = ["e_lab", "e_spent"].map(|account| {
            controller.must("bob", &format!("timeout 60 srun -A {account} -q e_dear -p real -t 1 sleep 1"));
            eventually("the usage", || {
                let usage = share(controller, account, "", "GrpTRESRaw");
                usage.strip_prefix("cpu=")?.split(',').next()?.parse::<u32>().ok().filter(|used| *used > 0)
            })
        });
        let left = 400 - used;
        let too_long = format!("-A e_lab -p real -n 8 -t {}", left / 8 + 1);
        let figures = format!("account `e_fund` has {left} of 400 CPU-minutes left");
        let spent = ("-A e_spent -p real -t 1", "has 0 of 1 CPU-minute left", "AssocGrpCPUMinutesLimit");

        // Without `safe`, Slurm starts a job until nothing is left.
        controller.snapshot();
        controller.decisions();
        are_told(controller, &[spent]);
        runs(controller, "-A e_spent -q e_free -p real -t 1");
        let warning = runs(controller, &format!("{too_long} -q normal"));
        assert!(warning.contains(&figures) && warning.contains("Slurm will stop the job"), "{warning}");
        would_not_start(controller, &[spent]);

        enforce(controller, ON, &safe);
        let short = (&*too_long, "account `e_fund` has", "AssocGrpCPUMinutesLimit");
        are_told(controller, &[short, spent]);
        assert!(!runs(controller, &format!("-A e_lab -p real -n 4 -t {}", left / 8)).contains("left"));
        would_not_start(controller, &[short, spent]);
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn the_fields_equal_what_sshare_and_sacctmgr_show() {
    let recital = r#"
preprocess:
  - MatchingCriteria: {Comment: recite}
    Apply: {Reject: "cpu=${CpuBalance} gpu=${GpuBalance} node=${NodeBalance} share=${FairShare} by=${ActorIsCoordinator}"}
"#;
    let accounts = [("e_top", "GrpTRESMins=cpu=70,gres/gpu=9"), ("e_low", "parent=e_top fairshare=3")];
    on_both(|controller| {
        let _additions = Additions::new(controller, &[("e_any", "")], &accounts);
        controller.must("root", "sacctmgr -i modify user bob where account=e_low set GrpTRESMins=cpu=50");
        controller.must("root", "sacctmgr -i add coordinator account=e_top names=bob");
        for lines in [&[][..], &["PriorityFlags=NO_FAIR_TREE"]] {
            enforce(controller, recital, lines);
            let factor = eventually("the first fair shares", || {
                share(controller, "e_low", "bob", "FairShare")
                    .parse::<f64>()
                    .ok()
                    .filter(|factor| *factor > 0.0)
            });
            controller.snapshot();
            let told = refusal(controller, "bob", "--comment=recite -A e_low");
            assert!(told.contains(&format!("cpu=50 gpu=9 node=unlimited share={factor} by=true")), "{told}");
        }
        assert!(refusal(controller, "bob", "--comment=recite").contains("by=false"));

        // On an update it is the caller who counts.
        for (actor, expected) in [("bob", "by=true"), ("root", "by=false")] {
            let story = Story { actor, ..Story::new("bob", "-A e_low -p real -t 1", &["Comment=recite"]) };
            let steps = story.tell(controller, |_, _, _| ());
            let told = steps[1].decisions[0]["messages"].to_string();
            assert!(told.contains(expected), "{told}");
        }
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn a_policy_that_uses_no_limits_is_given_none() {
    on_both(|controller| {
        for (policy, expected) in [("{}", false), (ON, true)] {
            controller.enforce(policy);
            controller.submit("alice", "");
            controller.decisions();
            let journal = std::fs::read_to_string(controller.path("log/jobweir.jsonl")).unwrap();
            for sign in ["\"enforce\":[", "GrpTRES", "FairShare"] {
                assert_eq!(journal.contains(sign), expected, "{sign} in {journal}");
            }
        }
    });
}
