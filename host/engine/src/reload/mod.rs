//! Keeps a policy in force: loads its files again when they change, and falls back on the last that loaded.
//!
//! One background thread owns the [`Reloader`] and does all the reading, compiling and freeing. Those that
//! judge jobs are only handed its revision.

mod archive;
mod fallback;
mod stamps;
mod store;
mod trial;
mod upgrade;
mod writers;

use std::collections::BTreeMap;
use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use self::archive::{Archive, Recorder};
pub use self::stamps::SETTLING_TIME;
use self::stamps::{Stamp, Watched};
pub use self::trial::Trial;
pub use self::upgrade::Upgrade;
use self::writers::Writers;
use crate::origin::Origin;
use crate::sources::Purpose;
use crate::{ClusterFacts, Revision, ages, plain_jobs, status};

/// How long files may go on changing before that counts as a failure.
const SETTLING_TIMEOUT: Duration = Duration::from_secs(5);
/// A failure may pass with no change to the files, as when the process has run out of descriptors.
const RETRY_AFTER: Duration = Duration::from_secs(60);

/// The state after an attempt to load.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LoadState {
    /// The digest of the revision in force.
    pub revision: Option<String>,
    /// Whether that revision came from the stored copy rather than from the policy's files.
    pub is_restored: bool,
    /// Why the policy's files are not in force.
    pub error: Option<String>,
    /// Which tables or granted folders are in force as their last good copies, and why.
    pub data_error: Option<String>,
    /// Which are past their `MaxAge`.
    pub overdue: Option<String>,
    /// Why the stored copy could not be written or used.
    pub storage_error: Option<String>,
}

/// Follows one policy's files.
pub struct Reloader {
    policy: PathBuf,
    last_good: PathBuf,
    cluster: Arc<ClusterFacts>,
    in_force: Option<Arc<Revision>>,
    /// When each of its tables and granted folders was written.
    written: BTreeMap<String, i64>,
    /// Revisions that a call may still be using.
    retired: Vec<Arc<Revision>>,
    watched: Watched,
    writers: Writers,
    /// Since when the files have been waiting to be loaded.
    due: Option<Instant>,
    retry_at: Option<Instant>,
    state: LoadState,
    reported: Option<LoadState>,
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
            in_force: None,
            written: BTreeMap::new(),
            retired: Vec::new(),
            watched,
            writers,
            due: Some(now),
            retry_at: None,
            state: LoadState::default(),
            reported: None,
        }
    }

    /// Sets the facts that a script's top level sees while it is loaded.
    #[must_use]
    pub fn on(self, cluster: Arc<ClusterFacts>) -> Self {
        Self { cluster, ..self }
    }

    /// The revision that judges jobs. Dropping the result never frees it: a later poll does that.
    pub fn in_force(&self) -> Option<Arc<Revision>> {
        self.in_force.clone()
    }

    /// Before the first poll, puts the stored revision in force, so that jobs are judged however long the files take
    /// to load. Gives that revision's digest.
    pub fn restore_last_good(&mut self) -> Option<String> {
        // Whatever is wrong with the copy is reported if the policy then fails to load.
        let _ = self.restore();
        self.state.revision.clone()
    }

    /// Reloads if that is due, and returns the state if it has changed. Call it a few times a second.
    pub fn poll(&mut self, now: Instant) -> Option<LoadState> {
        let has_tried = self.try_load(now).is_some();
        let overdue = self.in_force.as_ref().map(|revision| {
            let written = |path: &Path| self.written.get(&archive::key(path)).copied();
            ages::overdue(
                revision.policy(),
                self.policy.parent().unwrap_or(Path::new("")),
                status::now(),
                written,
            )
        });
        self.state.overdue = overdue.map(|lines| lines.join("\n")).filter(|lines| !lines.is_empty());
        if !has_tried && self.reported.as_ref().is_none_or(|reported| reported.overdue == self.state.overdue)
        {
            return None;
        }
        let before = self.reported.replace(self.state.clone());
        self.reported.clone().filter(|state| Some(state) != before.as_ref())
    }

    /// Returns `None` unless a load has ended or failed.
    fn try_load(&mut self, now: Instant) -> Option<()> {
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
            if self.state.error.as_ref() != Some(&error) {
                self.fail(error);
            }
        } else if changed && waited >= SETTLING_TIMEOUT && self.state.error.is_none() {
            self.fail("its files keep changing".into());
        } else if !(is_settled && self.load(now)) {
            return None;
        }
        Some(())
    }

    /// Loads the files. Returns false, and drops the result, if they changed meanwhile.
    fn load(&mut self, now: Instant) -> bool {
        let (began, mut recorder) = (Instant::now(), Recorder::new(&self.policy, Rc::default(), None));
        let load = |recorder: &mut Recorder<'_>| load_files(&self.policy, recorder, &self.cluster);
        let loaded = load(&mut recorder);
        let stored = loaded.is_err().then(|| Archive::open(&self.last_good).ok()).flatten();
        let mixed = stored.and_then(|stored| fallback::mix(&self.policy, &stored, &recorder.stamps, load));
        let now = now + began.elapsed();
        self.watched.replace(recorder.stamps.take(), now);
        self.writers.watch(self.watched.paths());
        if self.watched.look(now) || !self.watched.are_settled(now) || self.writers.unfinished().is_some() {
            return false;
        }
        match (loaded, mixed) {
            (Ok(revision), _) => self.keep(revision, recorder.archive),
            (Err(error), None) => {
                self.state.data_error = None;
                self.fail(error);
            }
            (Err(error), Some(mixed)) => {
                let is_from_store = self.state.is_restored || self.in_force.is_none();
                // A retry must not start the scripts afresh.
                if self.state.revision.as_deref() != Some(mixed.revision.digest()) {
                    self.keep(mixed.revision, mixed.archive);
                }
                let names = Vec::from_iter(mixed.old_data).join("` and `");
                let why = if mixed.has_old_policy { String::new() } else { format!(":\n{error}") };
                self.state.data_error = (!names.is_empty())
                    .then(|| format!("the last good copy of `{names}` stays in force{why}"));
                self.state.error = mixed.has_old_policy.then_some(error);
                self.state.is_restored = is_from_store && mixed.has_old_policy;
            }
        }
        let has_failed = [&self.state.error, &self.state.data_error, &self.state.storage_error]
            .into_iter()
            .any(Option::is_some);
        (self.due, self.retry_at) = (None, has_failed.then(|| now + RETRY_AFTER));
        true
    }

    fn keep(&mut self, revision: Revision, archive: Archive) {
        // Stored first, so that no restart goes back behind a revision that has judged a job.
        let storage_error = archive.save(&self.last_good).err().map(|error| {
            format!("cannot keep the last good revision in `{}`: {error}", self.last_good.display())
        });
        self.state = LoadState { storage_error, ..LoadState::default() };
        self.enforce(revision, archive);
    }

    fn enforce(&mut self, revision: Revision, archive: Archive) {
        self.written = archive.data;
        self.state.revision = Some(revision.digest().to_owned());
        self.retired.extend(self.in_force.replace(Arc::new(revision)));
    }

    fn fail(&mut self, error: String) {
        self.state.error = Some(error);
        if self.state.revision.is_none() {
            self.state.storage_error = self.restore().err().map(|error| {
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
        self.enforce(revision, archive);
        self.state.is_restored = true;
        Ok(())
    }
}

/// Has the code of the stored revision compiled, and so kept in this process's cache.
pub fn prepare(last_good: &Path) -> Result<(), String> {
    let mut archive = Archive::open(last_good).map_err(|error| error.to_string())?;
    compile(&PathBuf::from(&archive.policy), &mut archive, &Arc::default()).map(drop)
}

/// Loads a policy's files. That stops as soon as one that was read has changed.
fn load_files(
    policy: &Path,
    recorder: &mut Recorder<'_>,
    cluster: &Arc<ClusterFacts>,
) -> Result<Revision, String> {
    let stamps = Rc::clone(&recorder.stamps);
    let is_current = move || match stamps.borrow().iter().find(|(path, stamp)| Stamp::of(path) != **stamp) {
        Some((path, _)) => Err(format!("`{}` has changed meanwhile", path.display())),
        None => Ok(()),
    };
    let revision = jobweir_sandbox::supervised(Rc::new(is_current), || compile(policy, recorder, cluster))?;
    without_panic(|| plain_jobs::try_on(revision.policy(), cluster))?;
    Ok(revision)
}

fn compile(policy: &Path, origin: &mut dyn Origin, cluster: &Arc<ClusterFacts>) -> Result<Revision, String> {
    without_panic(|| {
        Revision::load_from(policy, origin, cluster, Purpose::Live).map_err(|error| error.to_string())
    })
}

fn without_panic<T>(step: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    panic::catch_unwind(AssertUnwindSafe(step))
        .unwrap_or_else(|_| Err("jobweir failed while loading it".into()))
}
