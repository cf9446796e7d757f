//! Exit statuses, and which stream gets what.

use super::site;
use crate::product::{Folder, Ran, built, command};

#[test]
fn the_status_tells_a_finding_from_a_failure_to_run() {
    let folder = site();
    folder.write("invalid.yaml", "quues: {}\n");
    folder.write("latin1.yaml", b"# caf\xe9\n{}\n");
    folder.write("passes.yaml", "tests: [{Submit: sbatch -q debug}]\n");
    folder.write("fails.yaml", "tests: [{Submit: sbatch -q none}]\n");
    let cases = [
        ("check", 0),
        ("explain -- sbatch -q debug", 0),
        ("test passes.yaml", 0),
        ("check --policy invalid.yaml", 1),
        ("explain -- sbatch -q debug -N 3", 1),
        ("explain --update NumNodes=3 --update NumNodes=2 -- sbatch -q debug", 1),
        ("test fails.yaml", 1),
        ("chekc", 2),
        ("explain", 2),
        ("check --policy missing.yaml", 2),
        ("check --cluster missing.yaml", 2),
        ("check --cluster invalid.yaml", 2),
        ("check --cluster latin1.yaml", 2),
        ("explain --policy invalid.yaml -- sbatch", 2),
        ("explain -- sbatch --no-such-option", 2),
        ("explain -- sbatch missing.sh", 2),
        ("explain -- qsub job.sh", 2),
        ("explain --update NoSuchKey=1 -- sbatch -q debug", 2),
        ("explain --slurm-version new -- sbatch", 2),
        ("test --policy invalid.yaml passes.yaml", 2),
        ("test missing.yaml", 2),
        ("test passes.yaml --junit missing/report.xml", 2),
        ("schema --policy invalid.yaml", 2),
    ];
    for (words, status) in cases {
        let ran = folder.jobweir(words);
        assert_eq!(ran.status, status, "{words}: {ran:?}");
        assert_eq!(ran.stdout.is_empty(), status == 2, "{words}: {ran:?}");
        assert!(status != 2 || ran.stderr.starts_with("error"), "{words}: {ran:?}");
        assert!(!(ran.stdout + &ran.stderr).contains('\x1b'), "{words} wrote colour to a pipe");
    }
}

#[test]
fn the_policy_is_looked_for_here_and_then_beside_slurm_conf() {
    let folder = Folder::with(&[]);
    let check = || {
        Ran::of(
            command(built("jobweir"))
                .arg("check")
                .env("SLURM_CONF", "etc/slurm.conf")
                .current_dir(folder.path()),
        )
    };
    assert!(check().stderr.contains("there is no policy.yaml here or beside slurm.conf"));
    folder.write("etc/policy.yaml", "{}");
    assert!(check().stdout.starts_with("etc/policy.yaml: "));
    folder.write("policy.yaml", "{}");
    assert!(check().stdout.starts_with("policy.yaml: "));
}
