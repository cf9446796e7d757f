//! What an administrator does with `jobweir accounting`, and what the controller makes of it.

use std::fs;

use serde_json::json;

use super::Site;
use crate::controller::guide::follow;
use crate::controller::lab::{LATER, always_on_both, eventually, on_both};
use crate::product::checkout;

#[test]
#[ignore = "needs real Slurm"]
fn the_page_can_be_followed() {
    let page = fs::read_to_string(checkout("docs/accounting.md")).unwrap();
    on_both(|controller| {
        let _site = Site::new(controller);
        follow(controller, &page);
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn the_example_site_is_made_once_and_has_the_guides_shares() {
    on_both(|controller| {
        let site = Site::new(controller);
        let example = |name: &str| checkout("site-policies/coordinators").join(name);
        controller.copy(&example("policy.yaml"), "work/declared.yaml");
        controller.copy(&example("accounts.yaml"), "work/accounts.yaml");
        assert_eq!(site.run("plan").status, 1);
        assert!(!site.apply("").is_empty());
        let history = site.show("transactions", "ID");
        assert!(site.apply("").is_empty());
        assert_eq!(site.show("transactions", "ID"), history);

        let shown = site.show("assoc account=testfac1", "User,Share,GrpTRESMins,GrpTRES,Qos,DefaultQos");
        let expected = [
            "|1||",
            "testfac1|2||",
            "testuser1|3|cpu=6000000|",
            "testuser2|5||cpu=64",
            "testuser3|0||",
            "testuser4|1||",
        ];
        assert_eq!(shown, expected.map(|line| format!("{line}|testfac1|testfac1")).into());
        assert_eq!(site.show("account testfac1 WithCoord", "Coordinators"), ["testfac1".to_owned()].into());
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn the_controller_enforces_what_was_applied() {
    on_both(|controller| {
        let site = Site::new(controller);
        let team = json!({
            "Qos": "brief", "DefaultQos": "brief", "Coordinators": "bob", "Users": {"carol": {"MaxSubmitJobs": 1}},
        });
        site.declare(
            &json!({"qos": {"brief": {"MaxWall": 5, "Flags": "DenyOnLimit"}}, "accounts": {"team": team}}),
        );
        let refusal =
            |options: &str| controller.refused("carol", &format!("sbatch {LATER} {options} job.sh"));
        assert!(refusal("-t 5").contains("Invalid account"));
        site.apply("");
        eventually("the controller to hear of it", || {
            (controller.run("carol", "sbatch --test-only -p real -t 5 job.sh").status == 0).then_some(())
        });
        assert!(refusal("-t 6").contains("QOSMaxWallDurationPerJobLimit"));
        assert!(refusal("-t 5 -q normal").contains("Invalid qos"));
        let job = controller.submit("carol", "-t 5");
        controller.confirm(job, "Account=team QOS=brief");
        assert!(refusal("-t 5").contains("AssocMaxSubmitJobLimit"));
        controller.refused("alice", &format!("scontrol hold {job}"));
        controller.must("bob", &format!("scontrol hold {job}"));

        // What a coordinator changes by hand is a difference like any other.
        controller.must("bob", "sacctmgr -i modify user carol where account=team set MaxSubmitJobs=0");
        let ran = site.run("plan");
        assert!(ran.status == 1 && ran.stdout.contains("`carol` in `team`: MaxSubmitJobs 0 -> 1"), "{ran:?}");
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn after_a_failure_halfway_the_next_run_does_just_the_rest() {
    on_both(|controller| {
        let site = Site::new(controller);
        site.declare(
            &json!({"qos": {"half": {}}, "accounts": {"half": {"Users": "ann", "Coordinators": "ann"}}}),
        );
        let ran = site.apply_only(2, "");
        assert_eq!(
            (ran.status, &*ran.stdout),
            (
                2,
                "done: add QOS `half`\ndone: add account `half`: Parent root\nfailed: add user `ann` in `half`\n\
                 not done: add coordinator `ann` of `half`\ncori: 2 of 4 steps done\n"
            )
        );
        assert_eq!(Vec::from_iter(site.apply("").iter().map(|step| &step["kind"])), ["user", "coordinator"]);
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn a_refusal_by_slurmdbd_is_a_failure() {
    on_both(|controller| {
        let site = Site::new(controller);
        site.declare(&json!({"qos": {"mine": {}}}));
        let ran = controller.run("alice", "jobweir accounting apply --yes --policy declared.yaml");
        assert!(ran.status == 2 && ran.stdout.starts_with("failed: add QOS `mine`"), "{ran:?}");
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn sacctmgrs_own_words_are_only_names_and_text_is_only_text() {
    on_both(|controller| {
        let site = Site::new(controller);
        for text in ["R&D, 100% | $(id); set Fairshare=9", "it's \"so\" \\", "-1 Café"] {
            site.declare(&json!({
                "qos": {"set": {"Description": text}, "where": {"Preempt": "set"}, "007": {}},
                "accounts": {
                    "where": {"Description": text, "Organization": text, "Qos": "+007", "Users": ["set", "a.b@c$"]},
                    "all": {"Parent": "where", "Users": {"where": 2}, "Coordinators": "where"},
                },
            }));
            site.apply("");
            let kept = text.to_ascii_lowercase().replace(['\'', '"'], "`");
            assert_eq!(site.show("account name=where", "Description"), [kept].into());
        }
        let shown = site.show("assoc account=where,all", "Account,User,Share");
        let expected = ["where||1", "where|set|1", "where|a.b@c$|1", "all||1", "all|where|2"];
        assert_eq!(shown, expected.map(String::from).into());
        controller.write("work/declared.yaml", controller.must("root", "jobweir accounting import"));
        site.assert_settled("--prune");
        site.declare(&json!({}));
        site.apply("--prune");
        assert_eq!(site.import(), site.found);
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn a_name_that_no_policy_can_hold_is_left_alone_or_reported() {
    on_both(|controller| {
        let site = Site::new(controller);
        controller.must("root", "sacctmgr -i add account name=münchen");
        let ran = controller.run("root", "jobweir accounting import");
        assert!(ran.status == 0 && ran.stderr.contains("left out account `münchen`"), "{ran:?}");
        controller.write("work/declared.yaml", ran.stdout);
        site.assert_settled("--prune");
        controller.must("root", "sacctmgr -i add account 'name=a|b'");
        let ran = site.run("plan");
        assert!(ran.status == 2 && ran.stderr.contains("a name in slurmdbd has a `|`"), "{ran:?}");
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn a_partition_of_the_default_account_goes_once_the_user_has_another_account() {
    on_both(|controller| {
        let site = Site::new(controller);
        let on = |partitions: &str| json!({"Users": {"ann": {"Partition": partitions}}});
        site.declare(&json!({"accounts": {"own": on("gpu,knl")}}));
        site.apply("");
        site.declare(&json!({"accounts": {"own": on("knl")}}));
        let ran = site.run("apply --yes --prune");
        assert!(ran.status == 0 && ran.stdout.starts_with("kept: user `ann` in `own` on `gpu`: "), "{ran:?}");
        site.declare(&json!({"accounts": {"own": on("knl"), "another": on("knl")}}));
        site.apply("--prune");
        assert_eq!(site.show("assoc user=ann account=own", "Partition"), ["knl".to_owned()].into());
        assert_eq!(site.show("user ann", "DefaultAccount"), ["own".to_owned()].into());
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn a_coordinator_whom_only_a_move_reveals_goes_in_the_same_run() {
    on_both(|controller| {
        let site = Site::new(controller);
        let upper = json!({"Users": "ann", "Coordinators": "ann"});
        site.declare(
            &json!({"accounts": {"upper": upper, "lower": {"Parent": "upper", "Coordinators": "ann"}}}),
        );
        site.apply("");
        site.declare(&json!({"accounts": {"upper": upper, "lower": {"Parent": "root"}}}));
        assert_eq!(
            Vec::from_iter(site.apply("--prune").iter().map(|step| &step["kind"])),
            ["account", "coordinator"]
        );
        assert_eq!(
            site.show("account lower WithCoord", "Account,Coordinators"),
            ["lower|".to_owned()].into()
        );
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn a_user_with_a_running_job_halts_the_pruning_until_it_has_ended() {
    on_both(|controller| {
        let site = Site::new(controller);
        site.declare(&json!({"accounts": {"busy": {"Users": "carol"}}}));
        site.apply("");
        eventually("the controller to hear of it", || {
            (controller.run("carol", "sbatch --test-only -p real job.sh").status == 0).then_some(())
        });
        let job = controller.launch("carol", "-p real");
        let recorded_as = |state: &str| {
            let shown = || controller.must("root", &format!("sacct -nXP -j {job} -A busy -o State"));
            eventually("slurmdbd to hear of the job", || shown().contains(state).then_some(()));
        };
        recorded_as("RUNNING");
        site.declare(&json!({}));
        let ran = site.run("apply --yes --prune");
        let fates = "failed: remove user `carol` in `busy`\nnot done: remove account `busy`\n";
        assert!(ran.status == 2 && ran.stdout.starts_with(fates), "{ran:?}");
        controller.cancel_all();
        recorded_as("CANCELLED");
        assert_eq!(site.apply("--prune").len(), 2);
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn pruning_one_cluster_leaves_another_as_it_is() {
    on_both(|controller| {
        let site = Site::new(controller);
        controller.must("root", "sacctmgr -i add cluster second");
        let both =
            json!({"qos": {"theirs": {}}, "accounts": {"both": {"Qos": "theirs", "Users": {"ann": 4}}}});
        controller.write("work/declared.yaml", both.to_string());
        site.apply("--cluster-name second");
        let second = || site.show("assoc cluster=second", "Account,User,Share,Qos");
        let before = second();
        assert!(
            before.contains("both|ann|4|theirs")
                && site.show("assoc cluster=cori user=ann", "User").is_empty()
        );

        site.declare(&json!({"accounts": {"both": {"Users": {"ann": 9}}}}));
        site.apply("");
        site.declare(&json!({}));
        let ran = site.run("apply --yes --prune");
        assert!(
            ran.status == 0 && ran.stdout.contains("kept: QOS `theirs`: another cluster uses it"),
            "{ran:?}"
        );
        assert!(site.show("assoc cluster=cori account=both", "Account").is_empty());
        assert_eq!(second(), before);
    });
}

/// slurmctld would not start again without a QOS that its partitions name.
#[test]
#[ignore = "needs real Slurm"]
fn no_qos_is_pruned_while_another_clusters_controller_is_down() {
    on_both(|controller| {
        let site = Site::new(controller);
        controller.must("root", "sacctmgr -i add cluster second");
        controller.must("root", "sacctmgr -i add qos unused");
        let policy = json!({"qos": site.found["qos"]});
        controller.write("work/declared.yaml", policy.to_string());
        let plan = || site.run("plan --prune --cluster-name second");
        let while_up = plan();
        controller.halt();
        eventually("slurmdbd to miss the controller", || {
            site.show("cluster cori", "ControlHost,Cluster").contains("|cori").then_some(())
        });
        let while_down = plan();
        controller.restart(&[]);
        assert!(while_up.stdout.starts_with("remove QOS `unused`"), "{while_up:?}");
        let kept = "kept: QOS `unused`: a partition of `cori` may name it, and its controller is down";
        assert!(while_down.status == 0 && while_down.stdout.starts_with(kept), "{while_down:?}");
    });
}

/// 22.05 runs the neighbours of a deleted QOS together in every list that has it.
#[test]
#[ignore = "needs real Slurm"]
fn removing_a_qos_leaves_the_rest_of_each_list() {
    always_on_both(|controller| {
        let site = Site::new(controller);
        let mut qos = json!({"q1": {}, "q2": {}, "q3": {}});
        let accounts = json!({"lists": {"Qos": "normal,q1,q2,q3", "Users": {"ann": {"Qos": "-q1,-q2,-q3"}}}});
        site.declare(&json!({"qos": qos, "accounts": accounts}));
        site.apply("");
        qos = site.import()["qos"].take();
        qos.as_object_mut().unwrap().remove("q2");
        controller.write("work/declared.yaml", json!({"qos": qos}).to_string());
        site.apply("--prune");
        let expected = ["|normal,q1,q3", "ann|normal"].map(String::from);
        assert_eq!(site.show("assoc account=lists", "User,Qos"), expected.into());
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn nothing_below_an_account_that_moves_stays_under_its_old_parent() {
    on_both(|controller| {
        let site = Site::new(controller);
        let (sub, leaf) = (json!({"Parent": "moves", "Users": "ann"}), json!({"Parent": "sub"}));
        site.declare(&json!({"accounts": {"old": {}, "moves": {"Parent": "old"}, "sub": sub, "leaf": leaf}}));
        site.apply("");
        site.declare(&json!({"accounts": {"moves": {"Parent": "root"}}}));
        site.apply("");
        let below =
            |top: &str| site.show(&format!("assoc account={top} WithSubAccounts"), "Account,User,ParentName");
        assert_eq!(below("old"), ["old||root".to_owned()].into());
        assert_eq!(
            below("moves"),
            ["moves||root", "sub||moves", "sub|ann|", "leaf||sub"].map(String::from).into()
        );
    });
}
