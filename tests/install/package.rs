//! The tarball and the Debian package that `make dist` has built.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::MetadataExt as _;
use std::path::{Path, PathBuf};

use super::{FILES, files_under, finds_its_lua, must, take_first_steps};
use crate::product::{Folder, built, checkout, command};

/// The one file of this version with this ending.
pub fn dist(ending: &str) -> PathBuf {
    let folder = built("jobweir").with_file_name("../dist");
    let files = fs::read_dir(folder).expect("`make dist` has not run").map(|file| file.unwrap().path());
    let is_it = |name: &str| name.contains(env!("CARGO_PKG_VERSION")) && name.ends_with(ending);
    let found: Vec<_> = files.filter(|file| is_it(file.file_name().unwrap().to_str().unwrap())).collect();
    let [file] = found.try_into().unwrap();
    file
}

/// Runs dpkg on a system of its own, in which nothing else is installed.
pub fn dpkg(root: &Path, action: &str, subject: impl AsRef<Path>) {
    fs::create_dir_all(root.join("var/lib/dpkg")).unwrap();
    let mut dpkg = command("dpkg");
    dpkg.arg("--root").arg(root).args(["--log=/dev/null", "--force-depends,not-root,bad-path", action]);
    must(dpkg.arg(subject.as_ref()));
}

fn installed() -> Folder {
    let root = Folder::with(&[]);
    dpkg(root.path(), "--install", dist(".deb"));
    root
}

fn unpack(prefix: &Folder) {
    must(
        command("tar").arg("-xf").arg(dist(".tar.gz")).arg("--strip-components=1").current_dir(prefix.path()),
    );
}

fn unpacked() -> Folder {
    let prefix = Folder::with(&[]);
    unpack(&prefix);
    prefix
}

#[test]
#[ignore = "needs `make dist`"]
fn the_package_and_the_tarball_hold_the_same_files_and_both_work() {
    let (root, prefix) = (installed(), unpacked());
    let mut files = files_under(prefix.path());
    assert!(FILES.iter().all(|file| files.contains(*file)), "{files:#?}");
    let packaged = files_under(root.path()).into_iter().filter(|file| !file.starts_with("var/"));
    let packaged =
        packaged.map(|file| file.replace("usr/", "").replace("zsh/vendor-completions", "zsh/site-functions"));
    files.insert("share/doc/jobweir/copyright".into());
    assert_eq!(packaged.collect::<BTreeSet<_>>(), files);

    for jobweir in [root.path().join("usr/bin/jobweir"), prefix.path().join("bin/jobweir")] {
        take_first_steps(&jobweir);
        finds_its_lua(&jobweir);
    }
    let unzipped = |file: &str| must(command("zcat").arg(prefix.path().join("share").join(file))).stdout;
    let page = unzipped("man/man1/jobweir-plugin-build.1.gz");
    assert!(
        page.contains(r"slurm\-source") && page.contains(concat!("jobweir ", env!("CARGO_PKG_VERSION"))),
        "{page}"
    );
    let notices = unzipped("doc/jobweir/THIRD-PARTY.gz");
    assert!(notices.contains("==== wasmtime ") && notices.contains("Lua.org"));
}

#[test]
#[ignore = "needs `make dist`"]
fn every_file_is_roots_and_everyone_can_read_it() {
    for (program, option, ending) in [("dpkg-deb", "--contents", ".deb"), ("tar", "-tvf", ".tar.gz")] {
        let listing = must(command(program).arg(option).arg(dist(ending))).stdout;
        assert!(listing.lines().count() > FILES.len());
        for line in listing.lines() {
            let allowed = ["drwxr-xr-x root/root ", "-rwxr-xr-x root/root ", "-rw-r--r-- root/root "];
            assert!(allowed.iter().any(|start| line.starts_with(start)), "{line}");
        }
    }
}

#[test]
#[ignore = "needs `make dist`"]
fn an_upgrade_replaces_the_library_by_a_new_file_and_keeps_the_sites_logrotate_file() {
    let root = installed();
    let (library, logrotate) = (root.path().join("usr/lib/libjobweir.so"), "etc/logrotate.d/jobweir");
    let loaded = fs::File::open(&library).unwrap();
    root.write(logrotate, "# edited");
    dpkg(root.path(), "--install", dist(".deb"));
    assert_ne!(loaded.metadata().unwrap().ino(), library.metadata().unwrap().ino());

    dpkg(root.path(), "--remove", "jobweir");
    assert!(!root.path().join("usr").exists());
    assert_eq!(fs::read_to_string(root.path().join(logrotate)).unwrap(), "# edited");
    dpkg(root.path(), "--purge", "jobweir");
    assert!(!root.path().join(logrotate).exists());
}

#[test]
#[ignore = "needs `make dist`"]
fn unpacking_over_an_installation_replaces_the_library_by_a_new_file() {
    let prefix = unpacked();
    let library = prefix.path().join("lib/libjobweir.so");
    let loaded = fs::File::open(&library).unwrap();
    unpack(&prefix);
    assert_ne!(loaded.metadata().unwrap().ino(), library.metadata().unwrap().ino());
}

/// The minor number of the newest glibc 2 whose symbols a binary needs.
fn glibc_needed(binary: &Path) -> u32 {
    let headers = must(command("objdump").arg("-p").arg(binary)).stdout;
    let versions = headers.split_whitespace().filter_map(|word| word.strip_prefix("GLIBC_2."));
    versions.map(|version| version.split('.').next().unwrap().parse().unwrap()).max().unwrap()
}

#[test]
#[ignore = "needs `make dist`"]
fn the_package_and_the_manual_name_the_glibc_that_the_binaries_need() {
    let prefix = unpacked();
    let needs = ["bin/jobweir", "lib/libjobweir.so"].map(|binary| glibc_needed(&prefix.path().join(binary)));
    let needed = needs.iter().max().unwrap();
    let depends = must(command("dpkg-deb").arg("--field").arg(dist(".deb")).arg("Depends")).stdout;
    assert!(
        depends.contains(&format!("libc6 (>= 2.{needed})")) && depends.contains("libgcc-s1"),
        "{depends}"
    );

    // The need follows the machine that builds, and the manual speaks of this one.
    if fs::read_to_string("/etc/os-release").unwrap().contains("Debian GNU/Linux 12") {
        let claim = format!("Built on Debian 12, the command and the library need glibc 2.{needed} or later");
        assert!(fs::read_to_string(checkout("docs/install.md")).unwrap().contains(&claim), "{claim}");
    }
}
