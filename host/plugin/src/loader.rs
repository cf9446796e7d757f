//! The thread that keeps the policy in force, and tells the log and the status how that goes.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use arc_swap::ArcSwapOption;
use jobweir_engine::cache::{self, Notice};
use jobweir_engine::journal::Mode;
use jobweir_engine::reload::{Outcome, Reloader, Upgrade};
use jobweir_engine::status::Status;
use jobweir_engine::{ClusterFacts, installation};

use crate::log::Log;
use crate::needs::Needs;
use crate::slurm::{Level, trim_heap};

/// How long slurmctld's start waits for the stored revision. After an upgrade, its code may have to be compiled again.
const STORED_PATIENCE: Duration = Duration::from_secs(60);
/// How long it then waits for the policy's files, with a revision in force and without. Clients retry without one.
const PATIENCE_WITH_STORED: Duration = Duration::from_secs(3);
const PATIENCE: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(200);
/// Loading an extension needs more than a thread's default.
const STACK: usize = 16 << 20;

pub struct Loader {
    policy: PathBuf,
    log: Log,
    status: Status,
    in_force: ArcSwapOption<Needs>,
    has_tried: AtomicBool,
    is_observing: AtomicBool,
}

impl Loader {
    /// `state` is the folder for the last good revision and for compiled code.
    pub fn start(
        policy: &Path,
        cluster: ClusterFacts,
        state: &Path,
        log: Log,
        status: Status,
    ) -> io::Result<Arc<Self>> {
        let notices = log.clone();
        cache::keep_in(state.join("compiled"), move |notice| {
            let level = if matches!(notice, Notice::NotKept(..)) { Level::Error } else { Level::Info };
            notices.line(level, &notice.to_string());
        });
        let reloader = Reloader::new(policy, &state.join("last-good"), Instant::now()).on(cluster.into());
        let loader = Arc::new(Self {
            policy: policy.to_owned(),
            in_force: ArcSwapOption::empty(),
            has_tried: AtomicBool::new(false),
            is_observing: AtomicBool::new(status.snapshot().mode == Mode::Observe),
            log,
            status,
        });
        let command = installation::command().ok();
        cache::compile_with(command.clone().unwrap_or_default());
        let upgrade = command.map(|command| Upgrade::new(&command, state, Instant::now()));
        let (tried, tries) = mpsc::sync_channel(2);
        let watcher = Arc::clone(&loader);
        let watch = move || watcher.watch(reloader, upgrade, || _ = tried.try_send(()));
        thread::Builder::new().name("jobweir-load".into()).stack_size(STACK).spawn(watch)?;
        if tries.recv_timeout(STORED_PATIENCE).is_ok() {
            let stored = loader.in_force();
            let is_slow =
                tries.recv_timeout(if stored.is_some() { PATIENCE_WITH_STORED } else { PATIENCE }).is_err();
            if let Some(digest) = stored.as_ref().filter(|_| is_slow).map(|needs| needs.revision.digest()) {
                loader.log.line(
                    Level::Info,
                    &format!("the policy is slow; revision {digest} stands in until it loads"),
                );
            }
        }
        Ok(loader)
    }

    /// The last policy that loaded. Dropping it never frees a revision: the reloader does that.
    pub fn in_force(&self) -> Option<Arc<Needs>> {
        self.in_force.load_full()
    }

    /// Whether the first attempt to load is still under way.
    pub fn is_starting(&self) -> bool {
        !self.has_tried.load(Ordering::Acquire)
    }

    /// Passes a call's mode on to the status, whose lock the submit path must not take. Before 23.11 a
    /// reconfiguration can change the mode without restarting the plugin.
    pub fn note_mode(&self, mode: Mode) {
        self.is_observing.store(mode == Mode::Observe, Ordering::Relaxed);
    }

    /// Says when the stored revision has been tried, and when the files have.
    fn watch(&self, mut reloader: Reloader, mut upgrade: Option<Upgrade>, tried: impl Fn()) {
        if let Some(digest) = reloader.stand_in() {
            self.follow(&reloader);
            self.status.restored(&digest);
        }
        tried();
        loop {
            let news = reloader.poll(Instant::now());
            self.follow(&reloader);
            if let Some(outcome) = news {
                self.report(&outcome);
                self.has_tried.store(true, Ordering::Release);
                tried();
                trim_heap();
            }
            upgrade.iter_mut().for_each(|upgrade| upgrade.poll(Instant::now()));
            thread::sleep(POLL);
            let is_observing = self.is_observing.load(Ordering::Relaxed);
            self.status.set_mode(if is_observing { Mode::Observe } else { Mode::Enforce });
        }
    }

    /// Offers calls the reloader's revision, if they do not have it yet.
    fn follow(&self, reloader: &Reloader) {
        let Some(revision) = reloader.in_force() else { return };
        if self.in_force().is_none_or(|needs| !Arc::ptr_eq(&needs.revision, &revision)) {
            self.in_force.store(Some(Arc::new(Needs::of(revision))));
        }
    }

    fn report(&self, outcome: &Outcome) {
        let policy = self.policy.display();
        if let Some(error) = &outcome.error {
            let meanwhile = match &outcome.revision {
                Some(digest) if outcome.is_restored => {
                    self.status.restored(digest);
                    format!("revision {digest} stays in force, from its stored copy")
                }
                Some(digest) => format!("revision {digest} stays in force"),
                None => "no job can be judged".into(),
            };
            self.status.load_failed(error);
            self.log.lines(Level::Error, &format!("policy {policy} did not load, so {meanwhile}\n{error}"));
        } else if let Some(needs) = self.in_force() {
            let (digest, warnings) = (needs.revision.digest(), needs.revision.policy().warnings());
            self.status.loaded(digest);
            self.log
                .lines(Level::Info, &format!("policy {policy} is in force, revision {digest}\n{warnings}"));
        }
        self.status.set_store_error(outcome.storage_error.as_deref());
        if let Some(error) = &outcome.storage_error {
            self.log.lines(Level::Error, error);
        }
    }
}
