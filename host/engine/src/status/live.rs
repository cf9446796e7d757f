//! The status as the plugin feeds it. An accepted call touches only atomics.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{io, process};

use super::latency::Histogram;
use super::snapshot::{VERSION, host_name};
use super::{Calls, JournalState, LoadFailure, Refusals, Snapshot, now};
use crate::journal::Mode;

/// The log has the whole of a longer load error.
const LONGEST_ERROR: usize = 16 << 10;

fn cut(error: &str) -> String {
    error[..error.floor_char_boundary(LONGEST_ERROR)].to_owned()
}

/// Code that has worked under a revision counts as failing after so many failures, since one job may cause a few.
const FAILURES_IN_A_ROW: u64 = 3;
/// Further rules are counted together, with the refusals that are by none.
const MAX_RULES: usize = 1000;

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
    wrong_layout: AtomicBool,
    /// For each kind of call, how its guests have done under the revision in force.
    guests: [GuestHealth; 2],
    by_rule: Mutex<BTreeMap<String, Refusals>>,
    /// All that only background threads change.
    rest: Mutex<Snapshot>,
}

#[derive(Default)]
struct GuestHealth {
    have_worked: AtomicBool,
    failures_in_a_row: AtomicU64,
    last_failure: Mutex<String>,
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

    /// Counts a refusal under the name of its rule.
    pub fn count_refusal(&self, rule: &str, is_fault: bool) {
        let mut rules = lock(&self.0.by_rule);
        let rule = if rules.len() < MAX_RULES || rules.contains_key(rule) { rule } else { "" };
        let counts = rules.entry(rule.to_owned()).or_default();
        *(if is_fault { &mut counts.fault } else { &mut counts.reject }) += 1;
    }

    /// Notes how a call went that ran a script or an extension.
    pub fn record_guest_result(&self, event: Event, failure: Option<&str>) {
        let guests = &self.0.guests[event as usize];
        if let Some(failure) = failure {
            failure.clone_into(&mut lock(&guests.last_failure));
            guests.failures_in_a_row.fetch_add(1, Relaxed);
        } else {
            guests.have_worked.store(true, Relaxed);
            guests.failures_in_a_row.store(0, Relaxed);
        }
    }

    /// Counts a call that the adapter could not read.
    pub fn count_wrong_layout(&self, event: Event) {
        self.0.wrong_layout.store(true, Relaxed);
        self.count(event, Verdict::Unjudged, Duration::ZERO);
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
        self.put_in_force(&mut rest, revision, false);
        rest.load_error = None;
        rest.loads.succeeded += 1;
    }

    /// Notes that the last good revision is in force, perhaps with newer data. The load error stays.
    pub fn stands_in(&self, revision: &str, from_store: bool) {
        self.put_in_force(&mut self.rest(), revision, from_store);
    }

    /// Notes that the policy's files did not load. The revision in force stays.
    pub fn load_failed(&self, error: &str) {
        let message = cut(error);
        let mut rest = self.rest();
        rest.load_error = Some(LoadFailure { at: now(), message });
        rest.loads.failed += 1;
    }

    /// Says whether the last good revision could be stored and, if it was needed, used.
    pub fn set_store_error(&self, error: Option<&str>) {
        self.rest().store_error = error.map(Into::into);
    }

    /// Says which tables or granted files did not load, and which are past their `MaxAge`.
    pub fn set_data_errors(&self, failed: Option<&str>, overdue: Option<&str>) {
        let mut rest = self.rest();
        (rest.data_error, rest.overdue) = (failed.map(cut), overdue.map(cut));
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
        snapshot.wrong_layout = self.0.wrong_layout.load(Relaxed);
        snapshot.by_rule = lock(&self.0.by_rule).clone();
        snapshot.failing = self.0.guests.iter().zip(["submission", "update"]).find_map(|(guests, call)| {
            let enough = if guests.have_worked.load(Relaxed) { FAILURES_IN_A_ROW } else { 1 };
            let how =
                || format!("every {call} that reaches the site's code fails: {}", lock(&guests.last_failure));
            (guests.failures_in_a_row.load(Relaxed) >= enough).then(how)
        });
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
        lock(&self.0.rest)
    }

    fn put_in_force(&self, status: &mut Snapshot, revision: &str, from_store: bool) {
        if status.revision.as_deref() != Some(revision) {
            status.revision = Some(revision.to_owned());
            status.in_force_since = Some(now());
            for guests in &self.0.guests {
                guests.have_worked.store(false, Relaxed);
                guests.failures_in_a_row.store(0, Relaxed);
            }
        }
        status.from_store = from_store;
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
