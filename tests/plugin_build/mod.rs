//! What `jobweir plugin build` takes, finds and refuses. The tests under `controller` load what it builds.

mod site;
mod source_packages;

use self::site::Site;
use crate::product::Folder;

const META: &str = "  Major:\t24\n  Minor:\t05\n  Micro:\t3\n";
const BUILT: &str = "as released 0x180503";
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

#[test]
fn a_folder_or_a_tarball_of_any_name_is_enough() {
    let site = Site::new();
    site.shell(
        "tar -czf slurm.tar.gz slurm-24.05.3; cp slurm.tar.gz './-a b:c*'; tar -cf flat.tar -C slurm-24.05.3 .",
    );
    for words in ["slurm-24.05.3", "slurm.tar.gz", "--slurm-source slurm.tar.gz", "-- '-a b:c*'", "flat.tar"]
    {
        site.builds(words, "as released");
    }
    assert!(!site.path("slurm-24.05.3/slurm/slurm_version.h").exists());
}

#[test]
fn a_version_header_that_was_left_in_the_tree_does_not_count() {
    let site = Site::new();
    site.0.write("slurm-24.05.3/slurm/slurm_version.h", header("0x180502"));
    site.builds("slurm-24.05.3", "as released");
}

#[test]
fn the_adapter_that_slurmctld_loads_is_the_one_replaced() {
    let site = Site::new();
    site.0.write("second/job_submit_jobweir.so", "the old one");
    assert_eq!(site.build("slurm-24.05.3").status, 0);
    assert_eq!(["first", "second"].map(|folder| site.adapter_in(folder)), [None, Some(BUILT.into())]);
}

#[test]
fn slurmctld_is_found_beside_its_commands_and_slurm_conf_where_the_variable_says() {
    let site = Site::new();
    let path = format!("{}:/usr/bin", site.path("slurm/bin").display());
    site.0.write("other.conf", format!("PluginDir={}\n", site.path("second").display()));
    let ran = site.build_with("slurm-24.05.3", &[("PATH", &path), ("SLURM_CONF", "other.conf")]);
    assert_eq!(site.adapter_in("second").as_deref(), Some(BUILT), "{ran:?}");

    let ran = site.build_with("slurm-24.05.3", &[("PATH", &path), ("SLURM_CONF", "missing.conf")]);
    assert!(ran.status == 2 && ran.stderr.contains("cannot read `missing.conf`"), "{ran:?}");
    let ran = site.build_with("slurm-24.05.3", &[("PATH", "/nowhere")]);
    assert!(ran.status == 2 && ran.stderr.contains("slurmctld is not on PATH"), "{ran:?}");
}

#[test]
fn another_release_than_slurmctlds_is_built_only_with_its_headers_and_a_folder_for_it() {
    let site = Site::new();
    site.install_slurm("24.05.4-1");
    site.0.write("include/slurm/slurm_version.h", header("0x180503"));
    site.shell("tar -czf slurm.tgz slurm-24.05.3");
    for options in ["", "--out new", "--slurm-include include"] {
        let slurmctld = site.path("slurm/sbin/slurmctld");
        let reason = format!(
            "`slurm.tgz` is the source of Slurm 24.05.3, but `{}` belongs to 24.05.4;",
            slurmctld.display()
        );
        site.refuses(&format!("slurm.tgz {options}"), &reason);
    }
    site.builds("slurm.tgz --slurm-include include --out first", "as released");

    site.install_slurm("unknown");
    site.refuses("slurm.tgz", "names no version");
}

#[test]
fn a_wrong_or_damaged_file_changes_nothing() {
    let site = Site::new();
    site.0.write("first/job_submit_jobweir.so", "the old one");
    site.shell(
        "tar -czf whole.tgz slurm-24.05.3; head -c 100 whole.tgz >cut.tgz; head -c -4 whole.tgz >nearly.tgz
         : >empty.tgz; echo '<html>' >page.tgz; tar -czf other.tgz compiler; mkfifo pipe
         cp -r slurm-24.05.3 copy; tar -czf two.tgz slurm-24.05.3 copy
         tar -cPf climbing.tar --transform 's,^,../../first/,' slurm-24.05.3
         ln -s $PWD/first link; tar -cf linked.tar --transform 's,^copy,link,' link copy",
    );
    for (file, reason) in [
        ("missing.tgz", "cannot read `missing.tgz`"),
        ("cut.tgz", "cannot unpack `cut.tgz`"),
        ("nearly.tgz", "cannot unpack `nearly.tgz`"),
        ("empty.tgz", "cannot unpack `empty.tgz`"),
        ("page.tgz", "cannot unpack `page.tgz`"),
        ("other.tgz", "`other.tgz` does not hold Slurm's source"),
        ("two.tgz", "several trees"),
        ("climbing.tar", "cannot unpack `climbing.tar`"),
        ("linked.tar", "cannot unpack `linked.tar`"),
        ("pipe", "neither a folder nor a regular file"),
        ("second", "`second` is not the top of Slurm's source tree"),
    ] {
        site.refuses(file, reason);
    }
    let ran = site.build_with("whole.tgz", &[("PATH", "/nowhere")]);
    assert!(ran.status == 2 && ran.stderr.contains("install the package `tar`"), "{ran:?}");
}
