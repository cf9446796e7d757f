//! Every option is set, changed and cleared, and sacctmgr shows it each time.

use serde_json::{Value, json};

use super::Site;
use crate::controller::lab::{always_on_both, on_both};

/// Two values as a policy has them, each with what sacctmgr shows.
type Samples = [(&'static str, &'static str); 2];

/// Options, what sacctmgr shows when they are not set, and values for them.
pub type Row = (&'static str, &'static str, Samples);

const COUNTS: Samples = [("7", "7"), ("0", "0")];
const TIMES: Samples = [("90", "01:30:00"), ("2d", "2-00:00:00")];
const FACTORS: Samples = [("0.25", "0.250000"), ("3", "3.000000")];
const RESOURCES: Samples =
    [("cpu=8,mem=1536", "cpu=8,mem=1.50G"), ("nodes=3,gres/gpu=0", "gres/gpu=0,node=3")];

const OF_QOS: &[Row] = &[
    ("Priority", "0", [("5000", "5000"), ("1", "1")]),
    ("Flags", "", [("DenyOnLimit,NoDecay", "DenyOnLimit,NoDecay"), ("OverPartQOS", "OverPartQOS")]),
    ("PreemptMode", "cluster", [("requeue", "requeue"), ("cancel,within", "within,cancel")]),
    ("PreemptExemptTime", "", [("0:10:30", "00:10:30"), ("60", "01:00:00")]),
    ("GraceTime", "00:00:00", [("90", "00:01:30"), ("5m", "00:05:00")]),
    ("UsageFactor", "1.000000", [("0", "0.000000"), ("2.5", "2.500000")]),
    ("UsageThres LimitFactor", "", FACTORS),
    ("GrpJobs GrpJobsAccrue GrpSubmitJobs MinPrioThresh MaxJobsPU MaxJobsPA", "", COUNTS),
    ("MaxJobsAccruePU MaxJobsAccruePA MaxSubmitJobsPU MaxSubmitJobsPA", "", COUNTS),
    ("GrpWall MaxWall", "", TIMES),
    ("GrpTRES GrpTRESMins GrpTRESRunMins MaxTRES MaxTRESPerNode MaxTRESMins", "", RESOURCES),
    ("MaxTRESPU MaxTRESPA MinTRES MaxTRESRunMinsPU", "", RESOURCES),
    ("MaxTRESRunMinsPA", "", RESOURCES),
];

/// 22.05 mixes the last up with the limit for each user, unless both change alike.
pub const OF_QOS_SINGLY: &[Row] = OF_QOS.split_at(OF_QOS.len() - 1).0;

pub const OF_ASSOCIATION: &[Row] = &[
    ("Fairshare", "1", [("0", "0"), ("parent", "parent")]),
    (
        "Priority GrpJobs GrpJobsAccrue GrpSubmitJobs MinPrioThresh MaxJobs MaxJobsAccrue MaxSubmit",
        "",
        COUNTS,
    ),
    ("GrpWall MaxWall", "", TIMES),
    ("GrpTRES GrpTRESMins GrpTRESRunMins MaxTRES MaxTRESPerNode MaxTRESMins", "", RESOURCES),
];

fn each(rows: &'static [Row]) -> impl Iterator<Item = (&'static str, &'static Row)> {
    rows.iter().flat_map(|row| row.0.split(' ').map(move |option| (option, row)))
}

/// The columns of these options.
pub fn columns(rows: &'static [Row]) -> String {
    Vec::from_iter(each(rows).map(|(option, _)| option)).join(",")
}

/// Gives each option the chosen sample, if any. Returns them as a policy has them and as sacctmgr shows them.
pub fn choose(rows: &'static [Row], mut choice: impl FnMut() -> Option<usize>) -> (Value, String) {
    let (mut stated, mut shown) = (json!({}), Vec::new());
    for (option, (_, unset, samples)) in each(rows) {
        let sample = choice().map(|index| samples[index]);
        shown.push(sample.map_or(*unset, |sample| sample.1));
        if let Some((typed, _)) = sample {
            stated[option] = typed.into();
        }
    }
    (stated, shown.join("|"))
}

#[test]
#[ignore = "needs real Slurm"]
fn every_option_is_set_changed_and_cleared() {
    on_both(|controller| {
        let site = Site::new(controller);
        for choice in [Some(0), Some(1), None, Some(0)] {
            let [(qos, of_qos), (mut account, of_association)] =
                [OF_QOS, OF_ASSOCIATION].map(|rows| choose(rows, || choice));
            account["Users"] = json!({"ann": account});
            site.declare(&json!({"qos": {"every": qos}, "accounts": {"every": account}}));
            site.apply("--prune");
            assert_eq!(site.show("qos every", &columns(OF_QOS)), [of_qos].into());
            let shown =
                site.show("assoc account=every WOPLimits", &format!("User,{}", columns(OF_ASSOCIATION)));
            assert_eq!(shown, ["", "ann"].map(|user| format!("{user}|{of_association}")).into());

            controller.write("work/declared.yaml", controller.must("root", "jobweir accounting import"));
            site.assert_settled("--prune");
        }
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn setting_or_clearing_one_resource_leaves_the_limits_on_the_others() {
    on_both(|controller| {
        let site = Site::new(controller);
        let rounds = [
            (json!({"GrpTRES": "cpu=8,gres/gpu=2"}), "cpu=8,gres/gpu=2"),
            (json!({"GrpCPUs": 64}), "cpu=64,gres/gpu=2"),
            (json!({"GrpTRES": "cpu=-1,node=3"}), "gres/gpu=2,node=3"),
        ];
        for (stated, shown) in rounds {
            site.declare(&json!({"qos": {"part": stated}, "accounts": {"part": {"Users": {"ann": stated}}}}));
            site.apply("");
            for what in ["qos part", "assoc user=ann"] {
                assert_eq!(site.show(what, "GrpTRES"), [shown.to_owned()].into());
            }
        }
    });
}

/// After a plain `Preempt=`, 22.05 would refuse the second change as a loop.
#[test]
#[ignore = "needs real Slurm"]
fn a_qos_that_no_longer_preempts_can_be_preempted() {
    always_on_both(|controller| {
        let site = Site::new(controller);
        site.declare(&json!({"qos": {"p1": {"Preempt": "p2,p3"}, "p2": {}, "p3": {}}}));
        site.apply("");
        site.declare(&json!({"qos": {"p1": {"Preempt": []}, "p3": {"Preempt": "p1"}}}));
        site.apply("");
        assert_eq!(
            site.show("qos p1,p2,p3", "Name,Preempt"),
            ["p1|", "p2|", "p3|p1"].map(String::from).into()
        );
    });
}
