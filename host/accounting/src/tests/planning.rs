//! Which steps a plan has, in which order, and how they reach sacctmgr.

use std::cell::RefCell;
use std::io;

use super::declared;
use crate::{Account, Error, Halt, Import, Live, Plan};

const SITE: &str = "
    qos: {normal: , old: , gpu: , fast: {Priority: 5, MaxWall: 60, GrpTRES: 'cpu=1,node=2'}}
    accounts:
      root: {Qos: normal, Users: {root: {Default: true}}}
      a: {Parent: root, Qos: [normal, old], DefaultQos: old, Coordinators: ann, Users: {ann: {Default: true}}}
      b: {Parent: a, MaxJobs: 3, Users: {ann: , ben: {Default: true}}}
";

fn site() -> Live {
    let mut live = Live::default();
    (live.cluster, live.accounting) = ("c".into(), declared(SITE));
    live.users = live.accounting.memberships().into_keys().cloned().collect();
    live.tres = ["cpu".into(), "node".into()].into();
    live
}

fn plan_at(live: &Live, policy: &str, prune: bool) -> Result<Plan, Error> {
    Plan::new(&declared(policy), live, prune, &|_| Ok("PartitionName=gpu AllowQos=ALL QoS=gpu".to_owned()))
}

fn plan(policy: &str, prune: bool) -> Plan {
    plan_at(&site(), policy, prune).unwrap()
}

fn lines(plan: &Plan) -> Vec<String> {
    plan.steps.iter().map(ToString::to_string).collect()
}

#[test]
fn what_is_already_so_takes_no_step() {
    for prune in [false, true] {
        assert_eq!(plan(SITE, prune).steps, []);
    }
}

#[test]
fn what_is_not_mentioned_stays_unless_it_is_pruned() {
    let policy = "{qos: {fast: {Priority: 5, GrpTRES: 'cpu=1,node=2'}}, accounts: {a: {Users: ann}}}";
    let careful = plan(policy, false);
    assert_eq!(careful.steps, []);
    for kept in ["MaxWall of QOS `fast`", "coordinator `ann` of `a`", "account `b`", "QOS `old`"] {
        assert!(careful.kept.iter().any(|line| line == kept), "{kept}: {careful:?}");
    }
    let pruning = plan(policy, true);
    assert_eq!(
        lines(&pruning),
        [
            "change QOS `fast`: MaxWall 1:00:00 -> None",
            "change account `a`: DefaultQos old -> None",
            "remove coordinator `ann` of `a`",
            "remove user `ann` in `b`",
            "remove user `ben` in `b`",
            "remove account `b`",
            "change account `a`: Qos normal,old -> None",
            "remove QOS `old`",
        ]
    );
    assert_eq!(pruning.kept, ["QOS `gpu`: a partition names it"]);
}

#[test]
fn a_section_that_is_absent_prunes_nothing() {
    assert_eq!(lines(&plan("qos: {old: , gpu: , fast: }", true)).len(), 1);
    assert_eq!(plan(&SITE[SITE.find("accounts:").unwrap()..].replace("\n    ", "\n"), true).steps, []);
}

#[test]
fn a_qos_is_granted_before_it_is_the_default_and_revoked_after() {
    assert_eq!(
        lines(&plan("accounts: {a: {Qos: fast, DefaultQos: fast}}", false)),
        [
            "change account `a`: Qos normal,old -> fast,normal,old",
            "change account `a`: DefaultQos old -> fast",
            "change account `a`: Qos fast,normal,old -> fast",
        ]
    );
}

#[test]
fn a_resource_that_is_not_mentioned_keeps_its_limit_unless_it_is_pruned() {
    let cases = [
        ("GrpTRES: node=3", false, "cpu=1,node=3"),
        ("GrpNodes: 3", false, "cpu=1,node=3"),
        ("GrpCPUs: None", false, "cpu=-1,node=2"),
        ("GrpTRES: None", false, "cpu=-1,node=-1"),
        ("GrpTRES: node=3", true, "cpu=-1,node=3"),
    ];
    for (stated, prune, sent) in cases {
        let policy = format!("qos: {{fast: {{Priority: 5, MaxWall: 60, {stated}}}}}");
        let words = plan(&policy, prune).steps[0].command().join(" ");
        assert_eq!(words, format!("sacctmgr --immediate modify qos where name=fast set GrpTRES={sent}"));
    }
    let careful = plan("qos: {fast: {GrpNodes: 2, MaxCPUs: None}}", false);
    assert_eq!(careful.steps, []);
    assert!(careful.kept.contains(&"cpu in GrpTRES of QOS `fast`".to_owned()), "{careful:?}");
}

#[test]
fn what_sacctmgr_would_refuse_is_found_first() {
    let cases = [
        ("accounts: {a: {Qos: +fats}}", "did you mean `fast`?"),
        ("accounts: {x: {Parent: nowhere}}", "names the parent `nowhere`"),
        ("accounts: {a: {Parent: b}}", "would not lead to `root`"),
        ("accounts: {b: {Qos: fast}}", "could not use its default QOS `old`"),
        ("accounts: {b: {Coordinators: zoe}}", "would not be a user"),
        ("qos: {x: {GrpTRES: gres/gpu=1}}", "not in AccountingStorageTRES"),
        ("qos: {x: {Preempt: y}, y: {Preempt: x}}", "back to itself"),
    ];
    for (policy, expected) in cases {
        let said = plan_at(&site(), policy, false).expect_err(policy).to_string();
        assert!(said.contains(expected), "{policy}: {said}");
    }
}

#[test]
fn a_name_from_slurmdbd_that_no_policy_could_hold_is_in_no_command() {
    let mut live = site();
    live.accounting.qos.insert("old,fast".into(), [].into());
    live.accounting
        .accounts
        .insert("a,b".into(), Account { parent: Some("root".into()), ..Account::default() });
    assert_eq!(plan_at(&live, SITE, true).unwrap().steps, []);
    assert_eq!(Import::of(&live.accounting).left_out.len(), 2);
}

#[test]
fn a_halt_says_how_far_the_plan_got() {
    let plan = plan("accounts: {x: {Users: {cy: 2, di: 2}}, y: }", false);
    let (commands, mut done) = (RefCell::new(Vec::new()), Vec::new());
    let run = |words: &[&str]| {
        commands.borrow_mut().push(words[2..].join(" "));
        if words.contains(&"user") { Err(io::Error::other("no")) } else { Ok(String::new()) }
    };
    let halt = plan.apply(&run, |step| done.push(step.to_string()));
    assert!(matches!(halt, Err(Halt { done: 1, failed: 2, .. })), "{halt:?}");
    assert_eq!(done, ["add account `x`: Parent root"]);
    assert_eq!(
        commands.into_inner(),
        ["add account name=x cluster=c Parent=root", "add user name=cy,di cluster=c account=x Fairshare=2"]
    );
}
