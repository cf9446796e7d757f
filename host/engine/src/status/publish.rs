//! Writes the status to its files in the background, each by a rename so that no reader sees half of one.

use std::fs::{self, OpenOptions, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use super::prometheus::Metrics;
use super::{Snapshot, Status};

/// The files are written at least this often, so that their age shows a controller that is down.
pub(super) const HEARTBEAT: Duration = Duration::from_secs(10);
/// Counts are written at most this often. A load's outcome does not wait for it.
const COUNTS_INTERVAL: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(100);

/// Where the status is written.
#[derive(Clone, Debug)]
pub struct Files {
    /// For `jobweir status`.
    pub json: PathBuf,
    /// For node_exporter.
    pub prometheus: PathBuf,
}

impl Files {
    /// The files in a controller's own state folder.
    pub fn in_folder(folder: &Path) -> Self {
        Self { json: folder.join("status.json"), prometheus: folder.join("jobweir.prom") }
    }

    /// Writes both files, the second even if the first fails.
    pub fn write(&self, snapshot: &Snapshot) -> io::Result<()> {
        let json = serde_json::to_string_pretty(snapshot)? + "\n";
        // A load error quotes the policy; the metrics hold nothing private, and another user collects them.
        let first = replace(&self.json, &json, 0o640);
        first.and(replace(&self.prometheus, &Metrics(snapshot).to_string(), 0o644))
    }
}

impl Status {
    /// Keeps the files up to date while a handle on this status lives. `log_error` is called when writing them starts
    /// to fail.
    pub fn publish(&self, files: Files, log_error: impl Fn(&str) + Send + 'static) -> io::Result<()> {
        let shared = Arc::downgrade(&self.0);
        let keep_writing = move || {
            let mut last: Option<(Snapshot, Instant)> = None;
            let mut is_failing = false;
            while let Some(snapshot) = shared.upgrade().map(|shared| Self(shared).snapshot()) {
                if last.as_ref().is_none_or(|(old, at)| at.elapsed() >= interval(old, &snapshot)) {
                    let outcome = files.write(&snapshot);
                    if let (Err(error), false) = (&outcome, is_failing) {
                        log_error(&error.to_string());
                    }
                    is_failing = outcome.is_err();
                    last = Some((snapshot, Instant::now()));
                }
                thread::sleep(POLL);
            }
        };
        thread::Builder::new().name("jobweir-status".into()).spawn(keep_writing).map(drop)
    }
}

/// How long after the old status the new one is due.
fn interval(old: &Snapshot, new: &Snapshot) -> Duration {
    if (&old.loads, &old.revision, old.mode) != (&new.loads, &new.revision, new.mode) {
        Duration::ZERO
    } else if (old.latency.count, &old.journal) != (new.latency.count, &new.journal) {
        COUNTS_INTERVAL
    } else {
        HEARTBEAT
    }
}

fn replace(path: &Path, text: &str, mode: u32) -> io::Result<()> {
    // node_exporter reads only names that end in `.prom`.
    let draft = path.with_added_extension("new");
    let write = || {
        let _ = fs::remove_file(&draft);
        let mut file = OpenOptions::new().write(true).create_new(true).mode(mode).open(&draft)?;
        file.set_permissions(Permissions::from_mode(mode))?;
        file.write_all(text.as_bytes())?;
        fs::rename(&draft, path)
    };
    write().map_err(|error| {
        let _ = fs::remove_file(&draft);
        io::Error::new(error.kind(), format!("cannot write the status to {}: {error}", path.display()))
    })
}
