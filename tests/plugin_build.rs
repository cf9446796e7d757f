//! What `jobweir plugin build` refuses before it compiles. The tests under `controller` load what it builds.

use crate::product::Folder;

const META: &str = "  Major:\t24\n  Minor:\t05\n  Micro:\t3\n";
const BUILD: &str = "plugin build --slurm-source source --slurm-include include --out out --library /lib.so";

fn header(number: &str) -> String {
    format!("#define SLURM_VERSION_NUMBER {number}\n")
}

#[test]
fn the_source_must_be_that_of_the_installed_release() {
    let folder =
        Folder::with(&[("source/META", META), ("include/slurm/slurm_version.h", &header("0x180504"))]);
    let ran = folder.jobweir(BUILD);
    assert_eq!(ran.status, 2);
    assert!(ran.stderr.contains("24.05.3") && ran.stderr.contains("24.05.4"), "{ran:?}");
}

#[test]
fn a_wrong_directory_is_named_with_its_option() {
    let ran = Folder::with(&[("source/META", META)]).jobweir(BUILD);
    assert_eq!(ran.status, 2);
    assert!(ran.stderr.contains("--slurm-include") && ran.stderr.contains("slurm_version.h"), "{ran:?}");
}

#[test]
fn a_failed_build_leaves_the_installed_adapter_alone() {
    let folder = Folder::with(&[
        ("source/META", META),
        ("include/slurm/slurm_version.h", &header("0x180503")),
        ("out/job_submit_jobweir.so", "the old one"),
    ]);
    let ran = folder.jobweir(BUILD);
    assert!(ran.status == 2 && ran.stderr.contains("did not compile"), "{ran:?}");
    assert_eq!(std::fs::read_dir(folder.path().join("out")).unwrap().count(), 1);
    assert_eq!(std::fs::read(folder.path().join("out/job_submit_jobweir.so")).unwrap(), b"the old one");
}
