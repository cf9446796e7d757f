//! `make install` in a fresh clone, and `cargo install --git`.
//!
//! Both build in one target folder, which starts as a copy of the one that the tests were built in: no dependency is
//! compiled again, and what other tests run stays as it is. Our own crates are built unoptimised, which is quicker.

use std::fs;
use std::os::unix::fs::MetadataExt as _;
use std::path::PathBuf;
use std::process::Command;

use super::{FILES, explain_a_script, files_under, finds_its_lua, must, take_first_steps};
use crate::product::{Folder, Ran, built, checkout, command};

/// In the folder above the clone, cargo finds this by itself.
const CONFIG: &str = ".cargo/config.toml";

struct Workshop(Folder);

impl Workshop {
    fn new() -> Self {
        let lock = fs::read_to_string(checkout("Cargo.lock")).unwrap();
        let ours = lock
            .lines()
            .filter_map(|line| line.strip_prefix("name = "))
            .filter(|name| name.starts_with("\"jobweir"));
        let quick = |name| format!("[profile.release.package.{name}]\nopt-level = 0\ncodegen-units = 16\n");
        let workshop = Self(Folder::with(&[(CONFIG, &ours.map(quick).collect::<String>())]));

        fs::create_dir_all(workshop.path("target/release")).unwrap();
        let compiled = [".fingerprint", "build", "deps"].map(built);
        must(
            workshop.command("cp --archive --reflink=auto --target-directory=target/release").args(compiled),
        );

        // The files as they are, committed or not.
        must(&mut workshop.command("git init --bare jobweir.git"));
        for words in [
            "add --all",
            "-c user.name=test -c user.email=test -c commit.gpgsign=false commit --message=test",
        ] {
            must(
                workshop
                    .command(&format!("git --git-dir=jobweir.git {words}"))
                    .env("GIT_WORK_TREE", checkout("")),
            );
        }
        workshop
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn url(&self) -> String {
        format!("file://{}", self.path("jobweir.git").display())
    }

    fn command(&self, words: &str) -> Command {
        let mut words = words.split(' ');
        let mut command = command(words.next().unwrap());
        // `make release-check` would pass its own variables on.
        command.args(words).current_dir(self.0.path()).env_remove("MAKEFLAGS").env_remove("JOBWEIR_SYSROOT");
        command.env("CARGO_TARGET_DIR", self.path("target")).env("CARGO_TERM_COLOR", "never");
        command
    }

    fn make(&self, goal: &str) -> Command {
        let mut make = self.command(&format!("make -C jobweir {goal} PREFIX=/opt/jobweir"));
        make.env("DESTDIR", self.path("root"));
        make
    }
}

#[track_caller]
fn reused_wasmtime(build: &Ran) {
    assert!(
        build.stderr.contains("Finished `release`") && !build.stderr.contains("Compiling wasmtime "),
        "some dependency has other features than in the tests' build; `cargo tree -e features` shows which:\n{}",
        build.stderr
    );
}

#[test]
#[ignore = "takes minutes, and needs git and clang"]
fn a_fresh_clone_and_cargo_install_each_give_a_command_that_works() {
    let workshop = Workshop::new();
    make_install(&workshop);
    cargo_install(&workshop);
}

fn make_install(workshop: &Workshop) {
    must(workshop.command("git clone").arg(workshop.url()));
    let without_lua = Ran::of(workshop.make("dist").env("CLANG", "false"));
    assert!(
        without_lua.status != 0 && without_lua.stderr.contains("a package must hold Lua"),
        "{without_lua:?}"
    );
    assert!(!workshop.path("target/dist").exists());

    reused_wasmtime(&must(&mut workshop.make("install")));
    let prefix = workshop.path("root/opt/jobweir");
    let files = files_under(&prefix);
    assert!(FILES.iter().all(|file| files.contains(*file)), "{files:#?}");

    let (library, logrotate) = (prefix.join("lib/libjobweir.so"), "etc/logrotate.d/jobweir");
    let loaded = fs::File::open(&library).unwrap();
    fs::write(prefix.join(logrotate), "# edited").unwrap();
    must(&mut workshop.make("install"));
    assert_ne!(loaded.metadata().unwrap().ino(), library.metadata().unwrap().ino());
    assert_eq!(fs::read_to_string(prefix.join(logrotate)).unwrap(), "# edited");

    // Nothing that is installed may lean on the clone.
    fs::rename(workshop.path("jobweir"), workshop.path("away")).unwrap();
    take_first_steps(&prefix.join("bin/jobweir"));
    finds_its_lua(&prefix.join("bin/jobweir"));
    fs::rename(workshop.path("away"), workshop.path("jobweir")).unwrap();

    let adapter = "lib/jobweir/job_submit_jobweir.so";
    fs::write(prefix.join(adapter), "").unwrap();
    must(&mut workshop.make("uninstall"));
    assert_eq!(Vec::from_iter(files_under(&prefix)), [logrotate, adapter]);
}

/// cargo takes those of our crates that the clone, which is of the same commit, has compiled.
fn cargo_install(workshop: &Workshop) {
    let mut install =
        workshop.command(&format!("cargo install --locked --root cargo --config {CONFIG} jobweir --git"));
    reused_wasmtime(&must(install.arg(workshop.url())));
    let jobweir = workshop.path("cargo/bin/jobweir");
    take_first_steps(&jobweir);
    let ran = explain_a_script(&jobweir);
    assert!(ran.status == 2 && ran.stderr.contains("running a Lua script needs"), "{ran:?}");
}
