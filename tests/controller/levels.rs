//! The example site `moab`, applied to a real slurmdbd and enforced by its controller.

use std::fs;
use std::time::{SystemTime, UNIX_EPOCH};

use super::agreement::{Story, confirm, refusal};
use super::lab::{Controller, eventually, on_both};
use super::tidying::Tidying;
use crate::product::checkout;

const RESERVATIONS: [&str; 2] = ["personal_bob", "course"];

/// The site's partitions. Only `batch` runs jobs, on the one real node, which has 8 CPUs.
const LAB: [&str; 4] = [
    "JobSubmitPlugins=jobweir",
    "SchedulerParameters=batch_sched_delay=0,sched_interval=1",
    "PartitionName=batch Nodes=real1 Default=YES MaxTime=7-0 DefaultTime=60",
    "PartitionName=express Nodes=hsw[0001-0100] State=DOWN MaxTime=4:00:00 DefaultTime=10",
];

/// The site, with a limit on `proja` that the node can reach. It is taken out again, however the test ends.
struct Site<'s>(Tidying<'s>);

impl<'s> Site<'s> {
    fn applied(controller: &'s Controller) -> Self {
        let read = |name| fs::read_to_string(checkout("site-policies/moab").join(name)).unwrap();
        let (accounts, qos) = (&["proja,ajax", "centre"], &["hi,med,low,special,prsv"]);
        let site = Self(Tidying { controller, users: &[], accounts, qos });
        controller.write("etc/policy.yaml", read("policy.yaml").replace("cpu=25", "cpu=5"));
        controller.restart(&[]);
        controller.must("root", "jobweir accounting apply --yes --policy ../etc/policy.yaml");
        // A controller that starts reads slurmdbd afresh; one that runs hears of each change in its own time.
        controller.start_afresh(&read("scheduler.conf").lines().chain(LAB).collect::<Vec<_>>());
        controller.snapshot();
        controller.decisions();
        site
    }
}

impl Drop for Site<'_> {
    fn drop(&mut self) {
        let controller = self.0.controller;
        controller.cancel_all();
        for name in RESERVATIONS {
            controller.run("root", &format!("scontrol delete ReservationName={name}"));
        }
    }
}

/// Which steps of a story the controller takes. `explain` must say the same.
fn verdicts(controller: &Controller, user: &'static str, options: &str, updates: &[&str]) -> Vec<bool> {
    let steps = Story::new(user, options, updates).tell(controller, |_, _, step| {
        assert_eq!(step.is_accepted(), step.client.status == 0, "{:?}", step.client);
    });
    steps.iter().map(|step| step.is_accepted()).collect()
}

fn submit(controller: &Controller, user: &str, options: &str) -> u32 {
    controller.must(user, &format!("sbatch --parsable {options} --wrap 'sleep 100'")).trim().parse().unwrap()
}

fn seconds(controller: &Controller, id: u32, column: &str) -> u64 {
    let shown =
        controller.must("root", &format!("env SLURM_TIME_FORMAT=%s squeue -h -t all -j {id} -O {column}"));
    shown.trim().parse().unwrap_or_else(|_| panic!("{column} of job {id} is {shown}"))
}

fn access_and_defaults(controller: &Controller) {
    assert!(refusal(controller, "bob", "-A ajax -q hi").contains("QOS `hi` is only for certain"));
    confirm(controller, "alice", &[("-A ajax -q hi", "QOS=hi")]);
    confirm(controller, "bob", &[("-A ajax -q hi -p express", "QOS=hi")]);
    let updates = ["Account=ajax", "Account=ajax QOS=med", "QOS=hi"];
    assert_eq!(verdicts(controller, "bob", "-A proja -q hi", &updates), [true, false, true, false]);

    confirm(controller, "bob", &[("-A proja", "QOS=low")]);
    let steps = [
        ("-A ajax", "QOS=med"),
        ("Account=proja", "QOS=hi"),
        ("Account=ajax", "QOS=med"),
        ("TimeLimit=2-0", "QOS=low"),
        ("TimeLimit=10 Partition=express", "QOS=hi"),
    ];
    confirm(controller, "alice", &steps);
}

fn personal_reservations(controller: &Controller) {
    for (day, name) in (2..).zip(RESERVATIONS) {
        let times = format!("StartTime=now+{day}days Duration=3:00:00");
        controller.must("root", &format!("scontrol create reservation={name} Users=bob Nodes=real1 {times}"));
    }
    let in_own = |options| format!("-A ajax --reservation=personal_bob {options}");
    assert!(refusal(controller, "bob", &in_own("-q med")).contains("go with QOS `prsv`"));
    assert!(refusal(controller, "bob", &in_own("-q prsv -n 6")).contains("at most 5 tasks"));
    let updates = ["TimeLimit=121", "NumTasks=6", "NumCPUs=6", "MinCPUsNode=6", "QOS=med", "TimeLimit=90"];
    let taken = verdicts(controller, "bob", &in_own("-q prsv -n 5 -t 120"), &updates);
    assert_eq!(taken, [true, false, false, false, false, false, true]);
    assert_eq!(verdicts(controller, "bob", &in_own("-q prsv --mincpus=6"), &[]), [false]);
    let packed = in_own("-q prsv -n 4 --ntasks-per-node=4");
    assert_eq!(verdicts(controller, "bob", &packed, &["TimeLimit=30"]), [true, true]);
    let elsewhere = "-A ajax --reservation=course -q prsv -n 6";
    assert_eq!(verdicts(controller, "bob", elsewhere, &["ReservationName=personal_bob"]), [true, false]);
}

fn deadlines(controller: &Controller) {
    let now = || SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs();
    let update = |id, words| format!("scontrol update job={id} {words}");
    let before = now();
    let id = submit(controller, "bob", "--hold -A ajax -q special -t 2:00:00");
    let deadline = seconds(controller, id, "Deadline");
    assert!((before..=now()).contains(&(deadline - 3 * 3600)), "{before} {deadline}");

    controller.refused("bob", &update(id, "TimeLimit=4:00:00"));
    controller.must("bob", &update(id, "TimeLimit=1:00:00"));
    controller.confirm(id, "TimeLimit=01:00:00");
    assert_eq!(seconds(controller, id, "Deadline"), deadline);

    let id = submit(controller, "bob", "--hold -A ajax -q med -t 2:00:00");
    controller.refused("bob", &update(id, "QOS=special"));
    controller.confirm(id, "QOS=med Deadline=N/A");
    let before = now();
    controller.must("oper", &update(id, "QOS=special"));
    assert!((before..=now()).contains(&(seconds(controller, id, "Deadline") - 3 * 3600)));

    // Slurm promises nothing: it ends a job that can no longer meet its deadline.
    let id = submit(controller, "bob", "--hold -A ajax -q special -t 60");
    controller.must("root", &update(id, "Deadline=now+10minutes"));
    controller.run("root", &format!("scontrol release {id}"));
    eventually("the job to be ended", || (controller.show(id)["JobState"] == "DEADLINE").then_some(()));
}

/// Left alone, Slurm keeps the QOS that it filled in when a job changes account.
fn slurm_s_default_stays_behind(controller: &Controller) {
    controller.must("root", "sacctmgr -i modify user alice where account=ajax set DefaultQos=special");
    controller.write("etc/policy.yaml", "qos: {special: {Access: {Accounts: ajax}}}");
    controller.start_afresh(&LAB);
    controller.snapshot();
    confirm(controller, "alice", &[("-A ajax", "QOS=special"), ("Account=proja", "QOS=med")]);
}

#[test]
#[ignore = "needs real Slurm"]
fn lists_defaults_reservations_and_deadlines_hold_at_submission_and_on_updates() {
    on_both(|controller| {
        let _site = Site::applied(controller);
        access_and_defaults(controller);
        personal_reservations(controller);
        deadlines(controller);
        slurm_s_default_stays_behind(controller);
    });
}

fn overrides(controller: &Controller) {
    let waits = |options, reason| {
        let id = submit(controller, "bob", options);
        eventually(reason, || (controller.show(id)["Reason"] == reason).then_some(id))
    };
    waits("-A proja -q med -n 6", "AssocGrpCpuLimit");
    (0..4).for_each(|_| _ = controller.launch("bob", "-A proja -q med"));
    let fifth = waits("-A proja -q med", "AssocMaxJobsLimit");
    controller.launch("bob", "-A proja -q hi -n 4");

    controller.refused("alice", &format!("scontrol hold {}", controller.submit("bob", "-A ajax")));
    controller.must("alice", &format!("scontrol hold {fifth}"));
    controller.confirm(fifth, "Priority=0");
    controller.must("alice", &format!("scontrol release {fifth}"));
    controller.must("alice", &format!("scancel {fifth}"));
    controller.confirm(fifth, "JobState=CANCELLED");
}

fn preemption_and_charging(controller: &Controller) {
    let usage = || {
        let shown = controller.must("root", "sshare -n -P -A ajax -u alice -U -o RawUsage");
        shown.trim().parse::<u64>().unwrap()
    };
    let (before, low) = (usage(), controller.launch("bob", "-A ajax -q low -n 8"));
    let hi = controller.launch("alice", "-A ajax -q hi -n 8");
    controller.confirm(low, "JobState=PENDING Restarts=1");
    controller.must("root", &format!("scancel {low}"));

    eventually("some usage", || (controller.show(hi)["RunTime"].as_str() >= "00:00:02").then_some(()));
    controller.must("root", &format!("scancel {hi}"));
    let charged = eventually("the charge", || usage().checked_sub(before).filter(|charged| *charged > 0));
    let cpu_seconds = 8 * (seconds(controller, hi, "EndTime") - seconds(controller, hi, "StartTime"));
    // Usage decays, and sshare rounds it down.
    assert!(charged.abs_diff(4 * cpu_seconds) <= 2, "{charged} for {cpu_seconds}");
}

#[test]
#[ignore = "needs real Slurm"]
fn slurm_overrides_limits_preempts_and_charges_as_declared() {
    on_both(|controller| {
        let _site = Site::applied(controller);
        overrides(controller);
        controller.cancel_all();
        preemption_and_charging(controller);
    });
}
