//! `route`, and `diff` between the clusters of a federation.

use serde_json::json;

use crate::product::{Folder, Ran, built, checkout, command};

/// Three clusters that run one file, which tells them apart by name.
const ONE_FILE: &str = "\
federation:
  Big: {Policy: policy.yaml}
  small: {Policy: .}
  vast: {Policy: policy.yaml}
preprocess:
  - {Label: size, MatchingCriteria: {Cluster: small}, Requirements: {RequireMaxNodes: 4}}
";

fn at_edison(words: &str) -> Ran {
    let mut jobweir = command(built("jobweir"));
    Ran::of(jobweir.args(shlex::split(words).unwrap()).current_dir(checkout("site-policies/edison")))
}

#[test]
fn route_lists_the_clusters_that_accept() {
    for (options, accepted, status) in [
        ("-q regular -N 1000", json!(["cori", "edison"]), 0),
        ("-q regular -C knl", json!(["cori"]), 0),
        ("-q regular -t 3-0", json!(["edison"]), 0),
        ("-A m90", json!([]), 1),
    ] {
        let ran = at_edison(&format!("route --user alice --format json -- sbatch {options}"));
        assert_eq!((&ran.json()["accepted"], ran.status), (&accepted, status), "{options}");
    }
}

#[test]
fn route_tells_of_each_cluster_what_explain_does() {
    let line = "--user alice --now 0 --format json -- sbatch -q regular -N 1000 -t 3-0";
    let routed = at_edison(&format!("route {line}")).json();
    let expected = [
        ("cori", "reject", "cori.yaml --cluster ../cori/cluster.yaml"),
        ("edison", "accept", ". --cluster cluster.yaml"),
    ];
    let expected = expected.map(|(name, verdict, files)| {
        let steps = at_edison(&format!("explain --policy {files} {line} -M {name}")).json()["steps"].clone();
        json!({"name": name, "verdict": verdict, "steps": steps})
    });
    assert_eq!(routed["clusters"], json!(expected));
}

#[test]
fn cori_keeps_its_results_in_the_federation() {
    let ran = at_edison("test --policy cori.yaml ../cori/tests.yaml");
    assert_eq!(ran.status, 0, "{ran:?}");
}

#[test]
fn route_keeps_to_the_clusters_that_the_job_names() {
    let folder = Folder::with(&[("policy.yaml", ONE_FILE), ("job.sh", "#!/bin/sh\n#SBATCH -M vast,small\n")]);
    for (line, list, status) in [
        ("sbatch", "big,small,vast\n", 0),
        ("sbatch -N 5", "big,vast\n", 0),
        ("srun -N 5 true", "big,vast\n", 0),
        ("sbatch -N 1 : -N 5", "big,vast\n", 0),
        ("sbatch -M all -N 5", "big,vast\n", 0),
        ("sbatch -M small,,BIG", "big,small\n", 0),
        ("sbatch -N 5 job.sh", "vast\n", 0),
        ("sbatch -M small -N 5", "", 1),
        ("sbatch -M smal", "", 2),
        ("sbatch --no-such-option", "", 2),
    ] {
        let ran = folder.jobweir(&format!("route --list -- {line}"));
        assert_eq!(
            (&*ran.stdout, ran.status, ran.stderr.is_empty()),
            (list, status, status == 0),
            "{line}: {ran:?}"
        );
    }
}

#[test]
fn route_takes_a_spank_option_that_only_some_clusters_declare() {
    let declaring = "\
spank:
  box: {Plugin: tools, Requirements: {'RequireSpank[box]': good}}
  turbo: {Plugin: tools, Value: none}
  trace: {Plugin: tools, Value: optional}
";
    let folder = Folder::with(&[
        ("policy.yaml", "federation: {a: {Policy: .}, b: {Policy: b.yaml}, c: {Policy: b.yaml}}"),
        ("b.yaml", declaring),
    ]);
    for (options, list) in [
        ("--box good --turb --trace", "a,b,c\n"),
        ("--trace=2 --box 'bad; -M c'", "a\n"),
        ("--turbo -M a,c", "a,c\n"),
    ] {
        let ran = folder.jobweir(&format!("route --list -- sbatch {options}"));
        assert_eq!((&*ran.stdout, &*ran.stderr), (list, ""), "{options}");
    }
}

#[test]
fn what_is_wrong_with_a_federation_is_named() {
    let many = String::from_iter((0..64).map(|number| format!("c{number}: {{Policy: .}}, ")));
    for (clusters, complaint) in [
        ("", "names no clusters"),
        ("a: {}", "cluster `a` has no `Policy`"),
        ("a: {Policy: ''}", "a path is needed here"),
        ("a: {Polcy: .}", "did you mean `Policy`?"),
        ("'a,b': {Policy: .}", "`a,b` cannot be a cluster in `-M`"),
        ("All: {Policy: .}", "`All` cannot be a cluster in `-M`"),
        ("a: {Policy: .}, A: {Policy: .}", "`federation` already has `A`"),
        (&many, "at most 63 clusters"),
        ("a: {Policy: gone.yaml}", "for cluster `a`: cannot read `gone.yaml`"),
        ("a: {Policy: bad.yaml}", "--> bad.yaml:1:1"),
        ("a: {Policy: ., Cluster: b.yaml}", "holds the facts of `b`"),
    ] {
        let policy = format!("federation: {{{clusters}}}");
        let folder = Folder::with(&[("policy.yaml", &policy), ("bad.yaml", "queus:"), ("b.yaml", "name: b")]);
        let ran = folder.jobweir("route -- sbatch");
        assert!(
            ran.status == 2 && ran.stdout.is_empty() && ran.stderr.contains(complaint),
            "{clusters}: {ran:?}"
        );
    }
    let ran = Folder::with(&[("policy.yaml", "federation: {a: {Policy: gone.yaml}}")]).jobweir("check");
    assert!(ran.status == 0 && ran.stderr.contains("cluster `a` has no file `gone.yaml`"), "{ran:?}");
}

#[test]
fn diff_compares_each_pair_under_its_own_names() {
    let folder = Folder::with(&[("policy.yaml", ONE_FILE)]);
    let ran = folder.jobweir("diff --federation policy.yaml --format json");
    let results = ran.json()["results"].as_array().unwrap().clone();
    let mut outcomes =
        Vec::from_iter(results.iter().map(|result| json!([result["clusters"], result["outcome"]])));
    outcomes.dedup();
    let expected =
        json!([[["big", "small"], "refuted"], [["big", "vast"], "proved"], [["small", "vast"], "refuted"]]);
    assert_eq!((json!(outcomes), ran.status), (expected, 1));

    let witness =
        results[0]["witness"]["submit"].as_array().unwrap().iter().map(|word| word.as_str().unwrap());
    let routed = folder.jobweir(&format!("route --list -- {}", shlex::try_join(witness).unwrap()));
    assert_eq!(routed.stdout, "big,vast\n");

    for (names, status) in [("BIG vast", 0), ("small vast", 1), ("big", 2), ("big BIG", 2), ("big tiny", 2)] {
        assert_eq!(folder.jobweir(&format!("diff --federation . {names}")).status, status, "{names}");
    }
}
