//! The packages run in a root whose only other files are RHEL 8's C library, from the sysroot of `make dist`.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use super::{installed, rpm, unpacked};
use crate::install::{FIRST_STEPS, SCRIPT, must};
use crate::product::{Folder, checkout, command};

fn add_c_library(root: &Folder) {
    let sysroot = must(&mut command(checkout("packaging/sysroot"))).stdout;
    let sysroot = Path::new(sysroot.strip_suffix('\n').unwrap());
    must(command("cp").arg("-a").arg(sysroot.join("lib64/.")).arg(root.path().join("lib64")));
    fs::create_dir(root.path().join("proc")).unwrap();
    root.write("dev/null", "");
    symlink("/proc/self/fd", root.path().join("dev/fd")).unwrap();
    root.write("work/job_submit.lua", SCRIPT);
}

fn inside(root: &Folder, words: &str) -> Command {
    let mut unshare = command("unshare");
    unshare.args(["--map-root-user", "--pid", "--fork", "--mount-proc", "--wd=/work", "--root"]);
    unshare.arg(root.path()).args(words.split(' '));
    unshare.env("USER", "alice").env("JOBWEIR_CACHE", "none").env("LD_BIND_NOW", "1").env_remove("TMPDIR");
    unshare
}

#[test]
#[ignore = "needs `make dist` and namespaces"]
fn each_packages_command_runs_and_its_library_loads() {
    for (root, jobweir, library) in [
        (rpm::installed(), "/usr/bin/jobweir", "/usr/lib64/libjobweir.so"),
        (installed(), "/usr/bin/jobweir", "/usr/lib/libjobweir.so"),
        (unpacked(), "/bin/jobweir", "/lib/libjobweir.so"),
    ] {
        add_c_library(&root);
        let version = must(&mut inside(&root, "/lib64/libc.so.6")).stdout;
        assert!(version.contains("release version 2.28."), "{version}");
        for (words, expected) in
            FIRST_STEPS.into_iter().chain([("explain --policy job_submit.lua -- sbatch", "from Lua")])
        {
            let ran = must(&mut inside(&root, &format!("{jobweir} {words}")));
            assert!(ran.stdout.contains(expected), "{words}: {ran:?}");
        }
        // The loader only complains of a library that it cannot preload.
        root.write("etc/ld.so.preload", library);
        assert_eq!(must(&mut inside(&root, &format!("{jobweir} --version"))).stderr, "");
    }
}

#[test]
#[ignore = "needs `make dist`"]
fn that_c_library_provides_all_that_the_rpm_requires() {
    let root = Folder::with(&[]);
    add_c_library(&root);
    let mut elfdeps = command("sh");
    elfdeps.args(["-c", "chmod +x *.so.*; $(rpm --eval %_rpmconfigdir)/elfdeps --provides *.so.*"]);
    let provided = must(elfdeps.current_dir(root.path().join("lib64"))).stdout;
    let required = rpm::query("[%{REQUIRENAME}\n]");
    assert!(
        required.contains("libc.so.6(GLIBC_2.28)(64bit)\n") && required.contains("libgcc_s"),
        "{required}"
    );
    // rpm itself, this package and glibc's spec provide these.
    let is_library =
        |need: &&str| !["rpmlib(", "config(", "rtld("].iter().any(|start| need.starts_with(start));
    for need in required.lines().filter(is_library) {
        assert!(provided.lines().any(|line| line == need), "{need}");
    }
}
