//! `prove` and `diff`, as a user meets them.

use serde_json::Value;

use crate::product::{Folder, checkout};

/// The queues of NERSC's slides that recognise an update by the job's record.
const BY_RECORD: &str = "
architectures: {knl: {CpusPerNode: 272}}
queues:
  reservation:
    MatchingCriteria: [{RequestReservation: true}, {RecordReservation: true}]
    Apply: {ExecutionQos: resv}
    EvaluationPriority: 200
  large:
    MatchingCriteria: {RequestQos: regular, MinNodes: 1400}
    Apply: {ExecutionQos: regular_0}
    EvaluationPriority: 100
  regular:
    MatchingCriteria: [{RequestQos: regular}, {RecordQos: regular_1, RequestQos: None}]
    Apply: {ExecutionQos: regular_1}
";

const SHADOWED: &str = "
queues:
  medium: {MatchingCriteria: {MinNodes: 10}, EvaluationPriority: 2}
  large: {MatchingCriteria: {MinNodes: 100}, EvaluationPriority: 1}
";

fn results(folder: &Folder, words: &str) -> Vec<Value> {
    folder.jobweir(&format!("{words} --format json")).json()["results"].as_array().unwrap().clone()
}

fn words(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|word| word.as_str().unwrap()).collect()
}

#[test]
fn it_finds_the_flaws_of_matching_by_the_record() {
    let folder = Folder::with(&[("policy.yaml", BY_RECORD)]);
    let flaws = results(&folder, "prove --property update-consistent");
    let has = |queue: &str, update: &str, detail: &str| {
        flaws.iter().any(|flaw| {
            flaw["subject"] == queue
                && words(&flaw["witness"]["updates"]).concat().starts_with(update)
                && flaw["detail"].as_str().unwrap().contains(detail)
        })
    };
    assert!(has("regular", "NumNodes=", "submitted so it is in queue `large`"), "{flaws:#?}");
    assert!(has("large", "NumNodes=", "the update is refused"), "{flaws:#?}");
    assert!(has("reservation", "ReservationName=", "the update is accepted"), "{flaws:#?}");
}

#[test]
fn explain_takes_each_witness_as_it_is() {
    let folder = Folder::with(&[("policy.yaml", BY_RECORD)]);
    let reached = results(&folder, "prove --property reachable");
    assert_eq!(reached.len(), 3);
    for result in reached {
        let line = shlex::try_join(words(&result["witness"]["submit"])).unwrap();
        let user = result["witness"]["user"].as_str().unwrap();
        let steps = folder.jobweir(&format!("explain --format json --user {user} -- {line}")).json();
        assert_eq!(steps["steps"][0]["queue"], result["subject"]);
    }
}

#[test]
fn every_property_of_cori_is_proved() {
    let cori = checkout("site-policies/cori");
    let words = format!("prove --policy {0} --cluster {0}/cluster.yaml --time-limit 3600", cori.display());
    let results = results(&Folder::with(&[]), &words);
    assert!(results.iter().all(|result| result["outcome"] == "proved"), "{results:#?}");
    assert_eq!(results.iter().filter(|result| result["property"] == "invariant").count(), 4);
}

#[test]
fn what_shadows_a_queue_is_named_by_prove_and_by_check() {
    let folder = Folder::with(&[("policy.yaml", SHADOWED)]);
    let proved = folder.jobweir("prove --property reachable");
    assert_eq!(proved.status, 1);
    assert_eq!(
        proved.stdout.split_once("note: without --cluster").unwrap().0,
        "proved   reachable: 1 of 2 queues and rules
refuted  reachable: large (policy.yaml:4)
         it is shadowed by queue `medium`
"
    );
    let checked = folder.jobweir("check");
    assert_eq!(checked.status, 0);
    assert!(checked.stderr.contains("`large` can never act\n --> policy.yaml:4:3"), "{}", checked.stderr);
}

#[test]
fn check_does_not_blame_a_rule_for_facts_that_it_was_not_given() {
    let folder = Folder::with(&[("policy.yaml", "exempt: {Groups: staff}")]);
    assert_eq!(folder.jobweir("check --deny-warnings").status, 0);
    assert!(folder.jobweir("prove").stdout.contains("given what is known of the cluster"));
}

#[test]
fn a_waived_property_is_reported_but_is_no_finding() {
    let policy = format!("{SHADOWED}settings: {{Waive: {{reachable: kept for next year}}}}");
    let ran = Folder::with(&[("policy.yaml", &policy)]).jobweir("prove");
    assert_eq!(ran.status, 0);
    assert!(
        ran.stdout.contains("refuted  reachable: large") && ran.stdout.contains("waived: kept for next year")
    );
}

#[test]
fn an_administrators_update_counts_unless_the_site_trusts_them() {
    let policy = "exempt: {ActorIsAdmin: true}\npreprocess: [{Requirements: {RequireMaxNodes: 4}}]\n";
    let trusting = format!("{policy}settings: {{TrustAdministrators: true}}");
    let folder = Folder::with(&[("policy.yaml", policy), ("trusting.yaml", &trusting)]);
    assert_eq!(results(&folder, "prove --property update-safe")[0]["witness"]["actor"], "root");
    assert_eq!(folder.jobweir("prove --policy trusting.yaml").status, 0);
}

#[test]
fn what_is_not_modelled_exactly_is_unknown() {
    let policy =
        "preprocess: [{MatchingCriteria: {Partition: [a, b]}, Apply: {AddLicenses: '${Partition}'}}]";
    let ran = Folder::with(&[("policy.yaml", policy)]).jobweir("prove --property update-safe");
    assert_eq!(ran.status, 3);
    assert!(ran.stdout.contains("something new for each partition"), "{}", ran.stdout);
}

#[test]
fn diff_lists_each_kind_of_difference() {
    let old = "
queues:
  large: {MatchingCriteria: {MinNodes: 100}, Apply: {ExecutionQos: big}, EvaluationPriority: 1}
  small: {Apply: {ExecutionQos: little}}";
    let new = old.replace("100", "200").replace("big", "huge")
        + "\npostprocess: [{Label: cap, Requirements: {RequireMaxNodes: 999}}]";
    let folder = Folder::with(&[("old.yaml", old), ("new.yaml", &new)]);
    let mut kinds: Vec<_> = results(&folder, "diff old.yaml new.yaml")
        .iter()
        .map(|result| result["detail"].as_str().unwrap().to_owned())
        .collect();
    kinds.sort();
    // The bounds that confine a range of nodes are not compared, so one is listed only if a witness happens on it.
    kinds.retain(|kind| !kind.contains("NodesUpTo"));
    assert_eq!(
        kinds,
        [
            "in queue `large`, Qos was `big`, now `huge`",
            "was accepted in queue `large`, now refused by `cap`",
            "was queue `large`, now queue `small`",
        ]
    );
    assert_eq!(folder.jobweir("diff old.yaml new.yaml").status, 1);
    assert_eq!(folder.jobweir("diff old.yaml old.yaml").status, 0);
    assert_eq!(folder.jobweir("diff old.yaml missing.yaml").status, 2);
}

#[test]
fn a_name_stays_text_in_the_markdown() {
    let folder =
        Folder::with(&[("old.yaml", "queues: {a: {}}"), ("new.yaml", "queues: {'`<img src=x>': {}}")]);
    assert!(folder.jobweir("diff old.yaml new.yaml").stdout.contains("\\<img src=x\\>"));
}

#[test]
fn saved_witnesses_are_tests_that_pass_and_overwrite_nothing() {
    let folder = Folder::with(&[("policy.yaml", BY_RECORD), ("mine.yaml", "tests: []")]);
    for _ in 0..2 {
        assert_eq!(folder.jobweir("prove --property update-safe --save-tests flaws.yaml").status, 1);
    }
    assert_eq!(folder.jobweir("test flaws.yaml").status, 0);
    assert_eq!(folder.jobweir("prove --property update-safe --save-tests mine.yaml").status, 2);
    assert_eq!(std::fs::read_to_string(folder.path().join("mine.yaml")).unwrap(), "tests: []");
}

#[test]
fn a_written_suite_covers_the_policy_and_notices_a_bound_that_moves() {
    let policy = "
queues:
  large:
    MatchingCriteria: {Qos: regular, MinNodes: 1400}
    Requirements: {RequireMaxTimeLimit: 12h}
    EvaluationPriority: 1
  regular: {MatchingCriteria: [{Qos: regular}, {Partition: regular}]}";
    let folder = Folder::with(&[("policy.yaml", policy), ("facts/cluster.yaml", "name: test")]);
    assert_eq!(folder.jobweir("prove --cluster facts/cluster.yaml --write-suite tests.yaml").status, 0);
    assert_eq!(folder.jobweir("test --require-coverage").status, 0);
    for (bound, moved) in [("1400", "1399"), ("1400", "1401"), ("12h", "719"), ("12h", "721")] {
        folder.write("policy.yaml", policy.replace(bound, moved));
        assert_eq!(folder.jobweir("test").status, 1, "{bound} became {moved}");
    }
}

#[test]
fn a_proof_about_groups_says_if_the_facts_have_no_users() {
    let policy = "preprocess: [{Requirements: {RequireNot: {Groups: guests}}}]";
    let folder = Folder::with(&[("policy.yaml", policy), ("cluster.yaml", "name: a")]);
    assert!(folder.jobweir("prove").stdout.contains("note: the facts list no users"));
    folder.write("cluster.yaml", "users: {ann: {Groups: [hpc]}}");
    assert!(!folder.jobweir("prove").stdout.contains("no users"));
}
