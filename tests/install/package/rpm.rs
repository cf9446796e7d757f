//! What RHEL 8 and 9 expect of the RPM.

use std::fs;
use std::os::unix::fs::MetadataExt as _;
use std::path::Path;

use super::dist;
use crate::install::{files_under, must};
use crate::product::{Folder, command};

/// Runs rpm on a system of its own, whose database has nothing else.
pub fn rpm(root: &Path, action: &str, subject: impl AsRef<Path>) {
    fs::create_dir_all(root).unwrap();
    let mut rpm = command("rpm");
    rpm.arg("--root").arg(root).args(["--dbpath=/var/lib/rpm", "--nodeps"]).args(action.split(' '));
    must(rpm.arg(subject.as_ref()));
}

pub fn installed() -> Folder {
    let root = Folder::with(&[]);
    rpm(root.path(), "--install", dist(".rpm"));
    root
}

pub fn query(format: &str) -> String {
    let database = Folder::with(&[]);
    let mut rpm = command("rpm");
    must(rpm.arg("--dbpath").arg(database.path()).args(["-qp", "--queryformat", format]).arg(dist(".rpm")))
        .stdout
}

#[test]
#[ignore = "needs `make dist`"]
fn it_uses_only_what_rpm_4_14_has() {
    // 8 is SHA-256.
    assert_eq!(
        query("%{PAYLOADFORMAT} %{PAYLOADCOMPRESSOR} %{FILEDIGESTALGO} %{PAYLOADDIGESTALGO}"),
        "cpio gzip 8 8"
    );
    let known = ["CompressedFileNames", "FileDigests", "PayloadFilesHavePrefix", "TildeInVersions"];
    for need in query("[%{REQUIRENAME}\n]").lines().filter_map(|need| need.strip_prefix("rpmlib(")) {
        assert!(known.contains(&need.trim_end_matches(')')), "{need}");
    }
    let provided = query("[%{PROVIDENAME}\n]");
    assert!(provided.lines().all(|name| name.starts_with("jobweir")), "{provided}");
}

#[test]
#[ignore = "needs `make dist`"]
fn every_file_is_roots_and_only_its_own_folders_are_claimed() {
    let listing = query("[%{FILEMODES:perms} %{FILEUSERNAME}:%{FILEGROUPNAME} %{FILENAMES}\n]");
    assert!(listing.contains("-rwxr-xr-x root:root /usr/lib64/libjobweir.so\n"), "{listing}");
    for line in listing.lines() {
        let is_ours = line.starts_with("drwxr-xr-x root:root ") && line.ends_with("/jobweir");
        let is_file =
            ["-rwxr-xr-x root:root ", "-rw-r--r-- root:root "].iter().any(|start| line.starts_with(start));
        assert!(is_ours || is_file, "{line}");
    }
}

#[test]
#[ignore = "needs `make dist`"]
fn an_upgrade_replaces_the_library_by_a_new_file_and_keeps_the_sites_logrotate_file() {
    // The flags of `%config(noreplace)`, which count when a later version brings another file.
    assert!(query("[%{FILEFLAGS:fflags} %{FILENAMES}\n]").contains("cn /etc/logrotate.d/jobweir\n"));
    let root = installed();
    let (library, logrotate) = (root.path().join("usr/lib64/libjobweir.so"), "etc/logrotate.d/jobweir");
    let loaded = fs::File::open(&library).unwrap();
    root.write(logrotate, "# edited");
    rpm(root.path(), "--reinstall", dist(".rpm"));
    assert_ne!(loaded.metadata().unwrap().ino(), library.metadata().unwrap().ino());
    assert_eq!(fs::read_to_string(root.path().join(logrotate)).unwrap(), "# edited");

    rpm(root.path(), "--erase", "jobweir");
    let left = files_under(root.path()).into_iter().filter(|file| !file.starts_with("var/"));
    assert_eq!(Vec::from_iter(left), [format!("{logrotate}.rpmsave")]);
}
