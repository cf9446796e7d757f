//! The status at one moment, which is also the JSON file's format.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};
use serde::{Deserialize, Serialize};

use super::publish::HEARTBEAT;
use super::{Latency, now};
use crate::journal::Mode;
use crate::read;

pub(super) const VERSION: u32 = 1;

/// A controller's status. Times are Unix seconds, and counts run from `started`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Snapshot {
    /// The format's version.
    pub version: u32,
    /// The version of the library.
    pub jobweir: String,
    /// The controller's host.
    pub host: String,
    /// slurmctld's process.
    pub pid: u32,
    /// When the plugin started.
    pub started: i64,
    /// When this was written.
    pub written: i64,
    /// Whether decisions are carried out.
    pub mode: Mode,
    /// The policy's file.
    pub policy: String,
    /// The digest of the revision in force, if there is one.
    pub revision: Option<String>,
    /// When that came into force.
    pub in_force_since: Option<i64>,
    /// Whether it is the stored copy of the last good revision.
    pub from_store: bool,
    /// Why the last load failed; absent if it did not.
    pub load_error: Option<LoadFailure>,
    /// Why a restart could not fall back on the revision in force; absent if it could.
    pub store_error: Option<String>,
    /// Which tables or granted folders are in force as their last good copies, and why.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub data_error: Option<String>,
    /// Which are past their `MaxAge`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overdue: Option<String>,
    /// How loads ended.
    pub loads: Loads,
    /// How submissions ended.
    pub submit: Calls,
    /// How updates ended.
    pub update: Calls,
    /// Those of them that were to jobs without a note.
    #[serde(default)]
    pub updates_without_note: u64,
    /// Both, by the rule, queue or script that refused them.
    #[serde(default)]
    pub by_rule: BTreeMap<String, Refusals>,
    /// How the script or the extensions fail, while they do so on every submission or on every update.
    #[serde(default)]
    pub failing: Option<String>,
    /// Whether the adapter has found that it was built from another source tree than slurmctld.
    #[serde(default)]
    pub wrong_layout: bool,
    /// The time that they took.
    pub latency: Latency,
    /// The journal; absent if there is none.
    pub journal: Option<JournalState>,
}

/// A load that failed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LoadFailure {
    /// When.
    pub at: i64,
    /// Why. It may have several lines.
    pub message: String,
}

/// Loads of the policy, the first included.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Loads {
    /// Those that put a revision in force.
    pub succeeded: u64,
    /// Those that did not.
    pub failed: u64,
}

/// Calls by [`Verdict`](super::Verdict). In observe mode, these are what the policy would have done.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Calls {
    /// Accepted by the policy.
    pub accept: u64,
    /// Refused by the policy.
    pub reject: u64,
    /// Refused because an extension or jobweir failed.
    pub fault: u64,
    /// Not put to a policy.
    pub unjudged: u64,
}

/// The calls that one rule refused.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Refusals {
    /// As it was meant to.
    pub reject: u64,
    /// Because an extension or a script failed.
    pub fault: u64,
}

/// How the journal is doing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct JournalState {
    /// Its file.
    pub path: String,
    /// Decisions written.
    pub written: u64,
    /// Decisions dropped.
    pub dropped: u64,
    /// Why the last write failed; absent if it did not.
    pub error: Option<String>,
}

impl Snapshot {
    /// Reads a status file.
    pub fn read(path: &Path) -> io::Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let bytes = read::bytes(path, read::TEXT_SIZE)?;
        let invalid = |error| io::Error::other(format!("it is not a status file: {error}"));
        match serde_json::from_slice::<Versioned>(&bytes).map_err(invalid)?.version {
            VERSION => serde_json::from_slice(&bytes).map_err(invalid),
            other => {
                Err(io::Error::other(format!("it has version {other}, and this jobweir reads {VERSION}")))
            }
        }
    }

    /// Why this no longer describes a running controller, if it does not.
    pub fn staleness(&self) -> Option<String> {
        let process = i32::try_from(self.pid).ok().and_then(Pid::from_raw);
        let age = now().saturating_sub(self.written);
        if self.host == host_name() && process.is_some_and(|pid| test_kill_process(pid) == Err(Errno::SRCH)) {
            Some(format!("slurmctld (pid {}) is not running", self.pid))
        } else if age > 6 * HEARTBEAT.as_secs().cast_signed() {
            Some(format!("nothing has been written for {age} seconds; slurmctld is down or cannot write"))
        } else {
            None
        }
    }
}

/// This machine's name, without its domain.
pub(super) fn host_name() -> String {
    let name = std::fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_default();
    name.trim().split('.').next().unwrap_or_default().to_owned()
}
