//! Examines what the plugin writes: its state folder, compiled code, the journal and the status.

use std::fs;
use std::os::unix::fs::MetadataExt as _;
use std::path::{Path, PathBuf};

use jobweir_engine::cache::check_writers;
use jobweir_engine::journal::Mode;
use jobweir_engine::status::{Files, Snapshot, Status};
use rustix::process::geteuid;

use super::access::word;
use super::report::Check;
use crate::slurm_conf::SlurmConf;

/// This controller's own folder.
pub fn folder(conf: &SlurmConf) -> PathBuf {
    conf.state_folder().join(Status::new(Path::new(""), Mode::Enforce).snapshot().host)
}

pub fn examine(check: &mut Check<'_>, folder: &Path, metrics: Option<&Path>) {
    // The plugin makes the folders that are missing.
    let nearest = folder.ancestors().find(|folder| folder.exists()).unwrap_or(folder);
    check.needs_to_write(nearest);
    // It becomes the policy when the files do not load.
    check.trusts(&folder.join("last-good"));
    if let Some(folder) = metrics.and_then(Path::parent) {
        check.needs_to_write(folder);
    }
    check.otherwise(format!("SlurmUser can write to `{}`", folder.display()));
}

pub fn examine_cache(check: &mut Check<'_>, folder: &Path) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut places = [folder.to_owned()].into_iter().chain(entries);
    let distrusted = |place: PathBuf| Some((check_writers(&place.metadata().ok()?).err()?, place));
    if let Some((fault, place)) = places.find_map(distrusted) {
        check.error(
            format!("slurmctld does not trust `{}`, and compiles extensions again: {fault}", place.display()),
            format!("run `rm -r {}`; the plugin makes it afresh", word(folder)),
        );
    } else if folder.exists() {
        check.needs_to_write(folder);
    }
    check.otherwise(format!("only SlurmUser and root can write to `{}`", folder.display()));
}

pub fn examine_journal(check: &mut Check<'_>, journal: Option<&Path>) {
    let Some(path) = journal else { return check.otherwise("none is kept") };
    let shown = path.display();
    match path.metadata() {
        Err(_) => check.needs_to_write(path.parent().unwrap_or(path)),
        Ok(file) if !file.is_file() => check.error(
            format!("`{shown}` is not a regular file"),
            "name a file with `jobweir_journal=` in SlurmctldParameters, or `none`",
        ),
        Ok(file) if file.mode() & 0o007 != 0 && !geteuid().is_root() && file.uid() != geteuid().as_raw() => {
            check.error(
                format!(
                    "`{shown}` is open to everyone and belongs to another user, so nothing is written to it"
                ),
                format!("run `chown {} {}`", check.user, word(path)),
            )
        }
        Ok(_) => {
            if check.can_read(path) {
                check.needs_to_write(path);
            }
        }
    }
    check.otherwise(format!("SlurmUser can write to `{shown}`"));
}

/// Compares the running controller with what is installed. `revision` is that of the policy's files.
pub fn examine_status(check: &mut Check<'_>, folder: &Path, revision: Option<&str>) {
    let file = Files::in_folder(folder).json;
    let start = "fix any errors above, and restart slurmctld";
    let status = match Snapshot::read(&file) {
        Ok(status) => status,
        Err(_) if !file.exists() => return check.warning("the plugin has not run on this controller", start),
        Err(error) => return check.warning(format!("cannot read `{}`: {error}", file.display()), start),
    };
    if let Some(reason) = status.staleness() {
        return check.warning(format!("the plugin is not running: {reason}"), start);
    }
    if status.jobweir != env!("CARGO_PKG_VERSION") {
        check.warning(
            format!("slurmctld runs jobweir {}, and this command is another", status.jobweir),
            start,
        );
    }
    let look = "run `jobweir status` for the reason; a changed policy takes a moment to load";
    if let Some(running) = status.revision.as_deref().filter(|running| Some(*running) != revision) {
        check.warning(format!("slurmctld runs revision {running:.12}, which is not that of the files"), look);
    }
    // Files that do not load have been reported with the policy.
    for finding in
        status.findings().into_iter().filter(|finding| finding.name != "load_failed" || revision.is_some())
    {
        check.error(finding.problem, finding.remedy);
    }
    let doing = if status.mode == Mode::Observe { "observes with" } else { "enforces" };
    check.otherwise(format!("slurmctld (pid {}) {doing} that revision", status.pid));
}
