//! `jobweir accounting` beside a stand-in for sacctmgr, and `check` on the sections that it reads.

use std::fs::{self, File};
use std::process::Command;

use serde_json::json;

use crate::product::{Folder, Ran, built, checkout, command};

/// A new cluster that never changes. It logs each change, an argument to a line, and refuses the QOS `broken`.
const SACCTMGR: &str = r#"#!/bin/sh
if [ "$1" = --immediate ]; then
    printf '%s\n' "$@" >>changes
    [ "$4" != name=broken ] || { echo 'Connection refused' >&2; exit 1; }
    exit
fi
case "$4 $5" in
    clusters*) row=test ;;
    qos*) row=normal ;;
    'associations WOPLimits') row='test|root' ;;
    accounts*) row=root ;;
    tres*) row=node ;;
    *) exit ;;
esac
for format; do :; done
echo "$row" | awk -F'|' -v OFS='|' -v format="$format" '{ $(split(format, columns, ",")) = ""; print }'
"#;

/// From the NERSC slides, as printed.
const SLIDES: &str = "\
qos:
  special_ResGroup1:
    GrpTRES: nodes=300
    priority: 100000
    MaxSubmitJobsPerUser: 10
";

fn site(policy: &str) -> Folder {
    let folder = Folder::with(&[("policy.yaml", policy), ("source", SACCTMGR), ("changes", "")]);
    // Another process does the writing: a child forked from this one meanwhile would keep the file busy.
    let mut install = Command::new("install");
    assert!(
        install.args(["-D", "source", "bin/sacctmgr"]).current_dir(folder.path()).status().unwrap().success()
    );
    folder
}

fn accounting(folder: &Folder, words: &str, answer: &str) -> Ran {
    folder.write("answer", answer);
    let path = format!("{}/bin:{}", folder.path().display(), std::env::var("PATH").unwrap());
    let mut run = command(built("jobweir"));
    run.arg("accounting").args(words.split(' ')).current_dir(folder.path()).env("PATH", path);
    Ran::of(run.stdin(File::open(folder.path().join("answer")).unwrap()))
}

fn changes(folder: &Folder) -> Vec<String> {
    fs::read_to_string(folder.path().join("changes")).unwrap().lines().map(String::from).collect()
}

#[test]
fn the_plan_for_the_slides_qos_is_a_finding_and_changes_nothing() {
    let folder = site(SLIDES);
    assert_eq!(folder.jobweir("check --deny-warnings").status, 0);
    let ran = accounting(&folder, "plan", "");
    assert_eq!((ran.status, &*ran.stderr), (1, ""));
    assert_eq!(
        ran.stdout,
        "add QOS `special_resgroup1`: Priority 100000; MaxSubmitJobsPerUser 10; GrpTRES node=300\n\
         test: 1 step: 1 to add, 0 to change, 0 to remove\n"
    );
    let ran = accounting(&folder, "plan --format json", "");
    let step = &ran.json()["steps"][0];
    assert_eq!((ran.status, &step["action"], &step["kind"]), (1, &json!("add"), &json!("qos")));
    assert_eq!(step["changes"][0], json!({"option": "Priority", "from": null, "to": "100000"}));
    assert_eq!(changes(&folder), [""; 0]);
}

#[test]
fn apply_changes_nothing_without_a_yes() {
    let folder = site(SLIDES);
    for (answer, status, said) in
        [("n\n", 1, "nothing was changed"), ("\n", 1, "[y/N]"), ("", 2, "add --yes")]
    {
        let ran = accounting(&folder, "apply", answer);
        assert!(ran.status == status && ran.stderr.contains(said), "{ran:?}");
        assert!(ran.stderr.starts_with("add QOS") && ran.stdout.is_empty(), "{ran:?}");
    }
    assert_eq!(changes(&folder), [""; 0]);
    accounting(&folder, "apply", "Yes\r\n");
    assert_eq!(changes(&folder)[..4], ["--immediate", "add", "qos", "name=special_resgroup1"]);
}

#[test]
fn a_failure_halfway_tells_each_steps_fate() {
    let folder = site("qos: {a: , broken: , c: }");
    let ran = accounting(&folder, "apply --yes", "");
    assert_eq!(
        ran.stdout,
        "done: add QOS `a`\nfailed: add QOS `broken`\nnot done: add QOS `c`\ntest: 1 of 3 steps done\n"
    );
    assert!(ran.status == 2 && ran.stderr.contains("name=broken` failed: Connection refused"), "{ran:?}");
    let report = accounting(&folder, "apply --yes --format json", "").json();
    assert_eq!(
        [0, 1, 2].map(|index| report["steps"][index]["state"].clone()),
        ["done", "failed", "not done"]
    );
    assert!(!changes(&folder).contains(&"name=c".to_owned()));
}

#[test]
fn apply_does_not_take_sacctmgrs_word_for_it() {
    let ran = accounting(&site("qos: {a: }"), "apply --yes", "");
    assert!(ran.status == 2 && ran.stderr.contains("slurmdbd still differs"), "{ran:?}");
    assert!(ran.stdout.contains("still to do: add QOS `a`"), "{ran:?}");
}

#[test]
fn a_description_is_one_quoted_argument() {
    let folder = site(r#"qos: {a: {Description: "it's \"x\"\nflags=$(y)"}}"#);
    accounting(&folder, "apply --yes", "");
    assert_eq!(changes(&folder)[3..], ["name=a", r#"Description="it`s `x` flags=$(y)""#]);
}

#[test]
fn what_cannot_be_planned_exits_with_2_and_the_reason() {
    let cases = [
        ("queues: {}", "apply --yes --prune", "declares no QOS and no accounts"),
        ("qos: {'a,normal': }", "apply --yes", "cannot be a name"),
        ("accounts: {a: {Parent: b}}", "apply --yes", "names the parent `b`"),
        (SLIDES, "plan --cluster-name other", "slurmdbd has no cluster `other`; it has: test"),
    ];
    for (policy, words, said) in cases {
        let folder = site(policy);
        let ran = accounting(&folder, words, "");
        assert!(ran.status == 2 && ran.stdout.is_empty() && ran.stderr.contains(said), "{policy}: {ran:?}");
        assert_eq!(changes(&folder), [""; 0]);
    }
    let ran = Ran::of(command(built("jobweir")).args(["accounting", "import"]).env("PATH", "/nonexistent"));
    assert!(ran.status == 2 && ran.stderr.contains("sacctmgr is not on PATH"), "{ran:?}");
}

#[test]
fn check_points_at_a_mistake_in_the_file_of_accounts() {
    let folder = Folder::with(&[
        ("policy.yaml", "accounts: {File: accounts.yaml}\n"),
        ("accounts.yaml", "\u{feff}physics:\r\n  Fairshar: 3\r\n"),
    ]);
    let ran = folder.jobweir("check");
    assert!(ran.status == 1 && ran.stderr.contains("accounts.yaml:2:3"), "{ran:?}");
    assert!(ran.stderr.contains("did you mean `Fairshare`?"), "{ran:?}");
    assert_eq!(folder.jobweir("check --format json").json()["valid"], false);
}

#[test]
fn the_plugin_does_not_link_the_crate() {
    let crates_of = |package: &str| {
        let mut tree = Command::new(env!("CARGO"));
        tree.args(["tree", "--frozen", "--edges=normal", "--prefix=none", "--package", package]);
        let ran = Ran::of(tree.current_dir(checkout("")));
        assert!(ran.stdout.contains("jobweir-policy "), "{ran:?}");
        ran.stdout
    };
    assert!(crates_of("jobweir").contains("jobweir-accounting "));
    assert!(!crates_of("jobweir-plugin").contains("jobweir-accounting "));
}
