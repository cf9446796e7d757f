//! The status as the plugin feeds it. The submit path touches only atomics.

use std::path::Path;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{io, process};

use super::latency::Histogram;
use super::snapshot::{VERSION, host_name};
use super::{Calls, JournalState, LoadFailure, Snapshot, now};
use crate::journal::Mode;

/// The log has the whole of a longer load error.
const LONGEST_ERROR: usize = 16 << 10;

/// The kind of call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// A submission.
    Submit,
    /// An update.
    Update,
}

/// How a call ended, or in observe mode would have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The policy accepted it.
    Accept,
    /// The policy refused it.
    Reject,
    /// An extension or jobweir failed.
    Fault,
    /// It was not put to a policy: there was none, or the client was told to retry.
    Unjudged,
}

/// A handle on one controller's status. Its clones share it.
#[derive(Clone)]
pub struct Status(pub(super) Arc<Shared>);

#[derive(Default)]
pub(super) struct Shared {
    calls: [[AtomicU64; 4]; 2],
    latency: Histogram,
    lines_dropped: AtomicU64,
    updates_without_note: AtomicU64,
    /// All that only background threads change.
    rest: Mutex<Snapshot>,
}

impl Status {
    /// The status of a controller that has yet to load this policy.
    pub fn new(policy: &Path, mode: Mode) -> Self {
        let rest = Snapshot {
            version: VERSION,
            jobweir: env!("CARGO_PKG_VERSION").into(),
            host: host_name(),
            pid: process::id(),
            started: now(),
            mode,
            policy: policy.display().to_string(),
            ..Snapshot::default()
        };
        Self(Arc::new(Shared { rest: Mutex::new(rest), ..Shared::default() }))
    }

    /// Counts a call. It takes no lock.
    pub fn count(&self, event: Event, verdict: Verdict, took: Duration) {
        self.0.calls[event as usize][verdict as usize].fetch_add(1, Relaxed);
        self.0.latency.add(took);
    }

    /// Counts an update to a job that has no note.
    pub fn count_missing_note(&self) {
        self.0.updates_without_note.fetch_add(1, Relaxed);
    }

    /// Notes a change of mode.
    pub fn set_mode(&self, mode: Mode) {
        self.rest().mode = mode;
    }

    /// Notes that the policy's files loaded, as this revision. That clears the load error.
    pub fn loaded(&self, revision: &str) {
        let mut rest = self.rest();
        put_in_force(&mut rest, revision, false);
        rest.load_error = None;
        rest.loads.succeeded += 1;
    }

    /// Notes that the stored last good revision is in force. The load error stays.
    pub fn restored(&self, revision: &str) {
        put_in_force(&mut self.rest(), revision, true);
    }

    /// Notes that the policy's files did not load. The revision in force stays.
    pub fn load_failed(&self, error: &str) {
        let message = error[..error.floor_char_boundary(LONGEST_ERROR)].to_owned();
        let mut rest = self.rest();
        rest.load_error = Some(LoadFailure { at: now(), message });
        rest.loads.failed += 1;
    }

    /// Says whether the last good revision could be stored and, if it was needed, used.
    pub fn set_store_error(&self, error: Option<&str>) {
        self.rest().store_error = error.map(Into::into);
    }

    /// The status now.
    pub fn snapshot(&self) -> Snapshot {
        let mut snapshot = self.rest().clone();
        [snapshot.submit, snapshot.update] = self.0.calls.each_ref().map(|counts| {
            let [accept, reject, fault, unjudged] = counts.each_ref().map(|count| count.load(Relaxed));
            Calls { accept, reject, fault, unjudged }
        });
        if let Some(journal) = &mut snapshot.journal {
            journal.dropped = self.0.lines_dropped.load(Relaxed);
        }
        snapshot.updates_without_note = self.0.updates_without_note.load(Relaxed);
        Snapshot { written: now(), latency: self.0.latency.read(), ..snapshot }
    }

    pub(crate) fn journal_is_at(&self, path: &Path) {
        self.rest().journal.get_or_insert_with(JournalState::default).path = path.display().to_string();
    }

    pub(crate) fn journal_wrote(&self, lines: u64, error: Option<&io::Error>) {
        if let Some(journal) = &mut self.rest().journal {
            journal.written += lines;
            journal.error = error.map(ToString::to_string);
        }
    }

    /// It takes no lock.
    pub(crate) fn journal_dropped(&self, lines: u64) {
        self.0.lines_dropped.fetch_add(lines, Relaxed);
    }

    fn rest(&self) -> MutexGuard<'_, Snapshot> {
        self.0.rest.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn put_in_force(status: &mut Snapshot, revision: &str, from_store: bool) {
    if status.revision.as_deref() != Some(revision) {
        status.revision = Some(revision.to_owned());
        status.in_force_since = Some(now());
    }
    status.from_store = from_store;
}
