//! A folder with a make-believe Slurm 24.05.3 installed in it, and its source beside that.

use std::fs;
use std::path::PathBuf;

use crate::product::{Folder, Ran, built, command};

/// Writes, as the adapter, the two headers as the real compiler finds them.
const COMPILER: &str = r#"
include() { echo '#include <slurm/slurm_version.h>'; echo '#include <slurm/slurm.h>'; echo SLURM_VERSION_NUMBER; }
for word; do
    case $last in -I | -isystem) folders="$folders $last $word" ;; esac
    last=$word
done
include | cc -E -P $folders - -o "$last"
"#;

pub struct Site(pub Folder);

impl Site {
    pub fn new() -> Self {
        let site = Self(Folder::with(&[
            ("slurm-24.05.3/META", super::META),
            ("slurm-24.05.3/slurm/slurm.h", "as released\n"),
            ("slurm-24.05.3/slurm/slurm_version.h.in", "#undef SLURM_VERSION_NUMBER\n"),
            ("compiler", COMPILER),
        ]));
        site.shell("mkdir -p tmp home first second slurm/bin slurm/sbin");
        site.0.write(
            "slurm/etc/slurm.conf",
            format!("PluginDir={0}/first:{0}/second\n", site.0.path().display()),
        );
        site.install_slurm("24.05.3");
        site
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn install_slurm(&self, version: &str) {
        self.shell(&format!(
            r"printf '#!/bin/sh\necho slurm {version}\n' >script; install script slurm/sbin/slurmctld"
        ));
    }

    #[track_caller]
    pub fn shell(&self, line: &str) -> String {
        let ran =
            Ran::of(command("sh").args(["-ec", line]).current_dir(self.0.path()).env("HOME", self.0.path()));
        assert_eq!(ran.status, 0, "{line}: {ran:?}");
        ran.stdout
    }

    pub fn build(&self, words: &str) -> Ran {
        let path = format!("{}:{}", self.path("slurm/sbin").display(), std::env::var("PATH").unwrap());
        self.build_with(words, &[("PATH", &path)])
    }

    pub fn build_with(&self, words: &str, variables: &[(&str, &str)]) -> Ran {
        let mut build = command(built("jobweir"));
        build.args(["plugin", "build", "--library", "/lib.so"]).args(shlex::split(words).unwrap());
        build.env("CC", "/bin/sh compiler").env("TMPDIR", self.path("tmp")).env("HOME", self.path("home"));
        let ran = Ran::of(build.envs(variables.iter().copied()).current_dir(self.0.path()));
        assert_eq!(self.shell("find tmp home -mindepth 1"), "", "{ran:?}");
        ran
    }

    /// What the compiler saw for the adapter in a folder: the text of `slurm.h`, and the version.
    pub fn adapter_in(&self, folder: &str) -> Option<String> {
        let text = fs::read_to_string(self.path(folder).join("job_submit_jobweir.so")).ok()?;
        Some(Vec::from_iter(text.split_whitespace()).join(" "))
    }

    #[track_caller]
    pub fn builds(&self, words: &str, header: &str) {
        self.shell("rm -f first/*");
        let ran = self.build(words);
        assert_eq!(self.adapter_in("first"), Some(format!("{header} 0x180503")), "{ran:?}");
        assert!(ran.status == 0 && ran.stdout.contains("for Slurm 24.05.3"), "{ran:?}");
    }

    /// Its last line gives the reason, and no file changes.
    #[track_caller]
    pub fn refuses(&self, words: &str, reason: &str) {
        let files = || self.shell("find . ! -type d -printf '%p %i %s %T@\n' -o -print");
        let before = files();
        let ran = self.build(words);
        let last = ran.stderr.lines().last().unwrap_or_default();
        assert!(ran.status == 2 && last.starts_with("error: ") && last.contains(reason), "{words}: {ran:?}");
        assert_eq!(files(), before);
    }
}
