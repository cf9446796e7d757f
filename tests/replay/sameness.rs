//! Neither the number of threads nor the cache of outcomes changes a report.

use std::fmt::Write;
use std::sync::Arc;

use jobweir_engine::{ClusterFacts, Policy, Revision};
use jobweir_replay::{Named, Report, Setup, replay};

use crate::product::checkout;

const CLUSTER: &str = "\
reservations:
  upgrade: {Maintenance: true, Start: 1893465000}
users:
  alice: {Uid: 7, Groups: [hpc], DefaultAccount: m1, DefaultQos: debug}
  bob: {Uid: 8, Groups: [web], DefaultAccount: m2, DefaultQos: regular, Admin: true}
";

/// Each turns on something that is easy to leave out of the cache's key.
const CRITERIA: [&str; 9] = [
    "User: carol",
    "Uid: 100",
    "Groups: hpc",
    "ActorIsAdmin: true",
    "Account: m1",
    "Qos: debug",
    "MinNow: 1893460000",
    "MaxTimeUntilMaintenance: 1h",
    "Name: b",
];

/// Rows from so few values that most repeat another in all but one column. The padding makes several batches.
fn history(rows: usize) -> String {
    let mut random = fastrand::Rng::with_seed(5);
    let columns: [&[&str]; 8] = [
        &["alice", "bob", "carol", "dave", "root"],
        &["100", "101"],
        &["hpc", "web"],
        &["", "m1", "m2"],
        &["", "debug", "regular"],
        &["1", "2000"],
        &["2030-01-01T00:00:00", "2030-01-01T02:00:00"],
        &["a", "b"],
    ];
    let mut text = "JobID|User|UID|Group|Account|QOS|NNodes|Submit|JobName|Elapsed|NodeList\n".to_owned();
    for id in 1..=rows {
        let cells = columns.map(|values| values[random.usize(..values.len())]).join("|");
        writeln!(text, "{id}|{cells}|00:{:02}:00|{}", random.u8(..60), "n".repeat(1000)).unwrap();
    }
    text
}

/// The report, once it is seen to be the same in every way of running.
fn sole_report(policy: &Policy, history: &str) -> Report {
    let empty = Policy::from_yaml("{}").unwrap();
    let named = |policy| Named { policy, file: "policy.yaml", revision: "" };
    let run = |threads: usize, cache_bytes, is_listing: bool| {
        let setup = Setup {
            against: Some(named(&empty)),
            cluster: Arc::new(ClusterFacts::from_yaml("cluster.yaml", CLUSTER).unwrap()),
            threads: threads.try_into().unwrap(),
            cache_bytes,
            ..Setup::new(named(policy))
        };
        let (files, mut listing) = ([("jobs".to_owned(), Ok(history.as_bytes()))], Vec::new());
        (replay(&setup, files, is_listing.then_some(&mut listing as _)).unwrap(), listing)
    };
    let (report, listing) = run(1, 0, true);
    assert_eq!(run(1, 1 << 20, false).0, report, "{policy:?}");
    assert!(run(3, 24_000, true) == (report.clone(), listing), "{policy:?}");
    report
}

#[test]
fn whatever_a_policy_reads() {
    let history = history(1000);
    for criteria in CRITERIA {
        let text = format!(
            "preprocess: [{{Label: '{criteria}', MatchingCriteria: {{{criteria}}}, Apply: {{Reject: x}}}}]"
        );
        let report = sole_report(&Policy::from_yaml(&text).unwrap(), &history);
        assert!(report.rejected > 0 && report.accepted > 0 && report.jobs == 1000, "{criteria}: {report:?}");
    }
}

#[test]
fn with_an_extension() {
    let cori = Revision::load(&checkout("site-policies/cori/policy.yaml")).unwrap();
    let report = sole_report(cori.policy(), &history(400));
    assert!(report.doubts.len() > 5 && report.jobs == 400, "{report:?}");
}
