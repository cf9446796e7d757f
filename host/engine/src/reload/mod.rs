//! Keeps a policy in force: loads its files again when they change, and falls back on the last that loaded.
//!
//! One background thread owns the [`Reloader`] and does all the reading, compiling and freeing. Those that
//! judge jobs only take a revision from [`InForce`].

mod archive;
mod stamps;
mod trial;
mod writers;

use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use arc_swap::ArcSwapOption;

use self::archive::{Archive, Recorder};
pub use self::stamps::SETTLING_TIME;
use self::stamps::Watched;
pub use self::trial::Trial;
use self::writers::Writers;
use crate::origin::{Disk, Origin};
use crate::sources::Purpose;
use crate::{ClusterFacts, Revision, inspection, read};

/// How long files may go on changing before that counts as a failure.
const PATIENCE: Duration = Duration::from_secs(5);
/// A failure may pass with no change to the files, as when the process has run out of descriptors.
const RETRY_AFTER: Duration = Duration::from_secs(60);

/// The revision that judges jobs.
#[derive(Clone, Default)]
pub struct InForce(Arc<ArcSwapOption<Revision>>);

impl InForce {
    /// The revision for one whole call. This never waits, and dropping the result never frees a revision.
    pub fn get(&self) -> Option<Arc<Revision>> {
        self.0.load_full()
    }
}

/// How things stand after an attempt to load.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    /// The digest of the revision in force.
    pub revision: Option<String>,
    /// Whether that revision came from the stored copy rather than from the policy's files.
    pub is_restored: bool,
    /// Why the policy's files are not in force.
    pub error: Option<String>,
    /// Why the stored copy could not be written or used.
    pub storage_error: Option<String>,
}

/// Follows one policy's files.
pub struct Reloader {
    policy: PathBuf,
    last_good: PathBuf,
    cluster: Arc<ClusterFacts>,
    in_force: InForce,
    /// Revisions that a call may still be using.
    retired: Vec<Arc<Revision>>,
    watched: Watched,
    writers: Writers,
    /// Since when the files have been waiting to be loaded.
    due: Option<Instant>,
    retry_at: Option<Instant>,
    outcome: Outcome,
    reported: Option<Outcome>,
}

impl Reloader {
    /// Follows `policy`, and keeps a copy of each revision that loads in the file `last_good`.
    pub fn new(policy: &Path, last_good: &Path, now: Instant) -> Self {
        let (watched, mut writers) = (Watched::new(policy, now), Writers::new());
        writers.watch(watched.paths());
        Self {
            policy: policy.to_owned(),
            last_good: last_good.to_owned(),
            cluster: Arc::default(),
            in_force: InForce::default(),
            retired: Vec::new(),
            watched,
            writers,
            due: Some(now),
            retry_at: None,
            outcome: Outcome::default(),
            reported: None,
        }
    }

    /// Gives a script's top level these facts as it is tried.
    #[must_use]
    pub fn on(self, cluster: Arc<ClusterFacts>) -> Self {
        Self { cluster, ..self }
    }

    /// A handle for those that judge jobs.
    pub fn in_force(&self) -> InForce {
        self.in_force.clone()
    }

    /// Before the first poll, puts the stored revision in force if the policy has since gained a large module, so
    /// that jobs are judged while that compiles, as they would be without a restart. Gives that revision's digest.
    pub fn stand_in(&mut self) -> Option<String> {
        let policy = self.policy.as_path();
        let is_needed = || has_new_large_module(policy, &self.last_good) == Some(true);
        if panic::catch_unwind(AssertUnwindSafe(is_needed)).unwrap_or(false) {
            // Whatever is wrong with the copy is reported if the policy then fails to load.
            let _ = self.restore();
        }
        self.outcome.revision.clone()
    }

    /// Does whatever is due, and gives the outcome if it is news. Call it a few times a second.
    pub fn poll(&mut self, now: Instant) -> Option<Outcome> {
        self.retired.retain(|revision| Arc::strong_count(revision) > 1);
        let changed = self.watched.look(now);
        if changed {
            self.writers.watch(self.watched.paths());
        }
        if changed && self.due.is_none() {
            self.reported = None;
        }
        if changed || self.retry_at.take_if(|at| now >= *at).is_some() {
            self.due.get_or_insert(now);
        }
        let unfinished = self.writers.unfinished();
        let waited = now.saturating_duration_since(self.due?);

        let is_settled = self.watched.are_settled(now);
        if is_settled && let Some(path) = unfinished {
            let error = format!("`{}` is half written: a process still has it open", path.display());
            if self.outcome.error.as_ref() != Some(&error) {
                self.fail(error);
            }
        } else if changed && waited >= PATIENCE && self.outcome.error.is_none() {
            self.fail("its files keep changing".into());
        } else if !(is_settled && self.load(now)) {
            return None;
        }
        let before = self.reported.replace(self.outcome.clone());
        self.reported.clone().filter(|outcome| Some(outcome) != before.as_ref())
    }

    /// Loads the files. False if that showed nothing, good or bad, because they were changing.
    fn load(&mut self, now: Instant) -> bool {
        let (began, mut recorder) = (Instant::now(), Recorder::new(&self.policy));
        let loaded = compile(&self.policy, &mut recorder, &self.cluster);
        let now = now + began.elapsed();
        self.watched.replace(recorder.stamps, now);
        self.writers.watch(self.watched.paths());
        if self.watched.look(now) || !self.watched.are_settled(now) || self.writers.unfinished().is_some() {
            return false;
        }
        match loaded {
            Ok(revision) => {
                // Stored first, so that no restart goes back behind a revision that has judged a job.
                let storage_error = recorder.archive.save(&self.last_good).err().map(|error| {
                    format!("cannot keep the last good revision in `{}`: {error}", self.last_good.display())
                });
                self.outcome = Outcome { storage_error, ..Outcome::default() };
                self.enforce(revision);
            }
            Err(error) => self.fail(error),
        }
        let has_failed = self.outcome.error.is_some() || self.outcome.storage_error.is_some();
        (self.due, self.retry_at) = (None, has_failed.then(|| now + RETRY_AFTER));
        true
    }

    fn enforce(&mut self, revision: Revision) {
        self.outcome.revision = Some(revision.digest().to_owned());
        self.retired.extend(self.in_force.0.swap(Some(Arc::new(revision))));
    }

    fn fail(&mut self, error: String) {
        self.outcome.error = Some(error);
        if self.outcome.revision.is_none() {
            self.outcome.storage_error = self.restore().err().map(|error| {
                format!("cannot use the last good revision in `{}`: {error}", self.last_good.display())
            });
        }
    }

    fn restore(&mut self) -> Result<(), String> {
        let mut archive = match Archive::open(&self.last_good) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            archive => archive.map_err(|error| error.to_string())?,
        };
        let revision = compile(&PathBuf::from(&archive.policy), &mut archive, &self.cluster)?;
        self.enforce(revision);
        self.outcome.is_restored = true;
        Ok(())
    }
}

fn has_new_large_module(policy: &Path, last_good: &Path) -> Option<bool> {
    let (folder, entries) = (policy.parent()?, inspection::entries_in(policy, &Disk.text(policy).ok()?));
    let modules = entries.iter().map(|entry| folder.join(&entry.module));
    let is_large =
        |path: &PathBuf| path.metadata().is_ok_and(|file| file.len() >= jobweir_sandbox::LARGE as u64);
    let mut large = modules.filter(is_large).peekable();
    let mut stored = large.peek().and_then(|_| Archive::open(last_good).ok())?;
    let content = |origin: &mut dyn Origin, path: &Path| origin.bytes(path, read::MODULE_SIZE).ok();
    Some(large.any(|path| content(&mut stored, &path) != content(&mut Disk, &path)))
}

fn compile(policy: &Path, origin: &mut dyn Origin, cluster: &Arc<ClusterFacts>) -> Result<Revision, String> {
    let load = AssertUnwindSafe(|| {
        Revision::load_from(policy, origin, cluster, Purpose::Live).map_err(|error| error.to_string())
    });
    panic::catch_unwind(load).unwrap_or_else(|_| Err("jobweir failed while loading it".into()))
}
