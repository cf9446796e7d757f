//! Each way to install gives a product that works away from the checkout.
//!
//! These tests need the release build, so only `make release-check` runs them.

pub mod package;
mod source;

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use crate::product::{Folder, Ran, command};

/// What an installation holds under its prefix, beside the man pages of the other verbs.
const FILES: [&str; 14] = [
    "bin/jobweir",
    "lib/libjobweir.so",
    "lib/jobweir/lua-5.1.wasm",
    "lib/jobweir/lua-5.4.wasm",
    "etc/logrotate.d/jobweir",
    "share/bash-completion/completions/jobweir",
    "share/doc/jobweir/CHANGELOG.md",
    "share/doc/jobweir/LICENSE-APACHE",
    "share/doc/jobweir/LICENSE-MIT",
    "share/doc/jobweir/THIRD-PARTY.gz",
    "share/fish/vendor_completions.d/jobweir.fish",
    "share/man/man1/jobweir.1.gz",
    "share/man/man1/jobweir-plugin-build.1.gz",
    "share/zsh/site-functions/_jobweir",
];

#[track_caller]
fn must(command: &mut Command) -> Ran {
    let ran = Ran::of(command);
    assert_eq!(ran.status, 0, "{command:?}:\n{}{}", ran.stdout, ran.stderr);
    ran
}

fn files_under(folder: &Path) -> BTreeSet<String> {
    let found = must(command("find").arg(folder).args(["!", "-type", "d", "-printf", "%P\n"]));
    found.stdout.lines().map(String::from).collect()
}

/// Runs an installed command in a folder, with nothing from this environment.
fn run(jobweir: &Path, folder: &Folder, words: &str) -> Ran {
    let mut command = Command::new(jobweir);
    command.args(words.split(' ')).current_dir(folder.path());
    Ran::of(command.env_clear().env("USER", "alice").env("JOBWEIR_CACHE", "none"))
}

/// What a new user does first, with a part of what each step prints.
const FIRST_STEPS: [(&str, &str); 4] = [
    ("init", "wrote policy.yaml"),
    ("test", " 0 failed"),
    ("prove", "proved   update-safe"),
    ("explain -- sbatch -N 2 -t 10", "accepted in queue"),
];

fn take_first_steps(jobweir: &Path) {
    let folder = Folder::with(&[]);
    for (words, expected) in FIRST_STEPS {
        let ran = run(jobweir, &folder, words);
        assert!(ran.status == 0 && ran.stdout.contains(expected), "{words}: {ran:?}");
    }
}

const SCRIPT: &str = "
function slurm_job_submit(job) job.comment = 'from Lua' return slurm.SUCCESS end
function slurm_job_modify() return slurm.SUCCESS end
";

fn explain_a_script(jobweir: &Path) -> Ran {
    run(jobweir, &Folder::with(&[("job_submit.lua", SCRIPT)]), "explain --policy job_submit.lua -- sbatch")
}

fn finds_its_lua(jobweir: &Path) {
    let ran = explain_a_script(jobweir);
    assert!(ran.status == 0 && ran.stdout.contains("from Lua"), "{ran:?}");
}
