//! Every example site passes `check` without a word, and its own tests with full coverage.

use std::fs;
use std::path::PathBuf;

use crate::product::{Ran, built, checkout, command};

fn sites() -> Vec<PathBuf> {
    let entries = fs::read_dir(checkout("site-policies")).unwrap().map(|entry| entry.unwrap().path());
    let sites: Vec<_> = entries.filter(|path| path.is_dir()).collect();
    assert!(sites.len() >= 7, "some sites are missing: {sites:?}");
    sites
}

fn passes_at_every_site(words: &[&str]) {
    for site in sites() {
        let ran = Ran::of(command(built("jobweir")).args(words).current_dir(&site));
        // Whether `check` has the time for its proofs depends on the machine.
        let said =
            ran.stderr.lines().find(|line| !line.starts_with("note: only `jobweir prove` has the time"));
        assert_eq!((ran.status, said), (0, None), "{}:\n{}", site.display(), ran.stdout);
    }
}

#[test]
fn check_finds_nothing() {
    passes_at_every_site(&["check", "--cluster", "cluster.yaml", "--deny-warnings"]);
}

#[test]
fn their_tests_pass_and_reach_everything() {
    passes_at_every_site(&["test", "--require-coverage"]);
}

#[test]
fn the_properties_of_the_gpu_cluster_are_proved() {
    let mut prove = command(built("jobweir"));
    let ran = Ran::of(
        prove.args(["prove", "--cluster", "cluster.yaml"]).current_dir(checkout("site-policies/gpu-cluster")),
    );
    assert!(ran.status == 0 && ran.stdout.matches("proved   invariant").count() == 5, "{ran:?}");
    assert!(ran.stdout.contains("note: no proof covers `ArrayTaskThrottle=`"), "{ran:?}");
}
