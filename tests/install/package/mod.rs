//! The tarball and the packages that `make dist` has built.

mod el8;
pub mod rpm;

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::MetadataExt as _;
use std::path::{Path, PathBuf};

use super::{FILES, files_under, finds_its_lua, must, take_first_steps};
use crate::product::{Folder, Ran, built, checkout, command};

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
fn the_packages_and_the_tarball_hold_the_same_files_and_all_work() {
    let (root, rpm_root, prefix) = (installed(), rpm::installed(), unpacked());
    let mut files = files_under(prefix.path());
    assert!(FILES.iter().all(|file| files.contains(*file)), "{files:#?}");
    let packaged = |root: &Folder, moves: &[(&str, &str)]| {
        let files = files_under(root.path()).into_iter().filter(|file| !file.starts_with("var/"));
        let back = |file: String| moves.iter().fold(file, |file, (from, to)| file.replace(from, to));
        BTreeSet::from_iter(files.map(|file| back(file.replace("usr/", ""))))
    };
    assert_eq!(packaged(&rpm_root, &[("lib64/", "lib/"), ("licenses/", "doc/")]), files);
    files.insert("share/doc/jobweir/copyright".into());
    assert_eq!(packaged(&root, &[("zsh/vendor-completions", "zsh/site-functions")]), files);

    for prefix in [&root.path().join("usr"), &rpm_root.path().join("usr"), prefix.path()] {
        let jobweir = prefix.join("bin/jobweir");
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

#[test]
#[ignore = "needs `make dist`"]
fn the_debian_package_asks_for_glibc_2_28() {
    let depends = must(command("dpkg-deb").arg("--field").arg(dist(".deb")).arg("Depends")).stdout;
    assert_eq!(depends, "libc6 (>= 2.28), libgcc-s1 | libgcc1\n");
}

#[test]
#[ignore = "needs objdump"]
fn make_dist_would_stop_at_a_file_that_needs_more_than_rhel_8_has() {
    for (library, version, lacking) in [
        ("libm.so.6", "GLIBC_2.2.5", None),
        ("libm.so.6", "GLIBC_2.28", None),
        ("libm.so.6", "GLIBC_2.29", Some("GLIBC_2.29")),
        ("libm.so.6", "GLIBC_2.100", Some("GLIBC_2.100")),
        ("libm.so.6", "GLIBC_ABI_DT_RELR", Some("GLIBC_ABI_DT_RELR")),
        ("libgcc_s.so.1", "GCC_12.0.0", Some("GCC_12.0.0")),
        ("libssl.so.3", "GLIBC_2.28", Some("libssl.so.3")),
    ] {
        let folder = Folder::with(&[
            ("f.c", "void f(void) {}"),
            ("g.c", "void f(void); void g(void) { f(); }"),
            ("versions", &format!("{version} {{ f; }};")),
        ]);
        for words in
            [&format!("f.c -Wl,--version-script=versions,-soname={library} -o f.so"), "g.c f.so -o g.so"]
        {
            must(command("cc").args(["-shared", "-fPIC"]).args(words.split(' ')).current_dir(folder.path()));
        }
        let ran = Ran::of(command(checkout("packaging/check-glibc")).arg(folder.path().join("g.so")));
        let needs = ran.stderr.trim_end().split_once("it needs ").map(|(_, needs)| needs);
        assert_eq!((ran.status, needs), (lacking.is_some().into(), lacking), "{ran:?}");
    }
}
