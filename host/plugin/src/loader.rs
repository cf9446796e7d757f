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
use jobweir_engine::reload::{LoadState, Reloader, Upgrade};
use jobweir_engine::status::Status;
use jobweir_engine::{ClusterFacts, installation};

use crate::active_policy::ActivePolicy;
use crate::log::Log;
use crate::slurm::{Level, trim_heap};

/// How long slurmctld's start waits for the stored revision, which an upgrade may have to compile again.
const RESTORE_TIMEOUT: Duration = Duration::from_secs(60);
/// How long it then waits for the policy's files, with a revision in force and without. Clients retry without one.
const LOAD_TIMEOUT_WITH_STORED: Duration = Duration::from_secs(3);
const LOAD_TIMEOUT: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(200);
/// Loading an extension needs more than a thread's default.
const STACK: usize = 16 << 20;

pub struct Loader {
    policy: PathBuf,
    log: Log,
    status: Status,
    in_force: ArcSwapOption<ActivePolicy>,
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
            let level = match notice {
                Notice::NotKept(..) => Level::Error,
                Notice::Compiling(_) => Level::Info,
                Notice::StillCompiling(_) | Notice::Compiled => return,
            };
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
        if tries.recv_timeout(RESTORE_TIMEOUT).is_ok() {
            let stored = loader.in_force();
            let is_slow = tries
                .recv_timeout(if stored.is_some() { LOAD_TIMEOUT_WITH_STORED } else { LOAD_TIMEOUT })
                .is_err();
            if let Some(digest) = stored.as_ref().filter(|_| is_slow).map(|active| active.revision.digest()) {
                loader.log.line(
                    Level::Info,
                    &format!("the policy is slow; revision {digest} stands in until it loads"),
                );
            }
        }
        Ok(loader)
    }

    /// The last policy that loaded. Dropping it never frees a revision: the reloader does that.
    pub fn in_force(&self) -> Option<Arc<ActivePolicy>> {
        self.in_force.load_full()
    }

    /// Whether the first attempt to load is still under way.
    pub fn is_starting(&self) -> bool {
        !self.has_tried.load(Ordering::Acquire)
    }

    /// Passes a call's mode on to the status, whose lock the submit path must not take. Before 23.11 a
    /// reconfiguration can change the mode without restarting the plugin.
    pub fn set_mode(&self, mode: Mode) {
        self.is_observing.store(mode == Mode::Observe, Ordering::Relaxed);
    }

    /// Polls for ever. Calls `tried` after restoring the stored revision, and after each load.
    fn watch(&self, mut reloader: Reloader, mut upgrade: Option<Upgrade>, tried: impl Fn()) {
        if let Some(digest) = reloader.restore_last_good() {
            self.follow(&reloader);
            self.status.stands_in(&digest, true);
        }
        tried();
        let mut last_load = None;
        loop {
            let news = reloader.poll(Instant::now());
            self.follow(&reloader);
            if let Some(state) = news {
                let load = Some(LoadState { overdue: None, ..state.clone() });
                if load != last_load {
                    self.report_load(&state);
                }
                last_load = load;
                self.report_files(&state);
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

    /// Publishes the reloader's revision to the submit path, if it is new.
    fn follow(&self, reloader: &Reloader) {
        let Some(revision) = reloader.in_force() else { return };
        if self.in_force().is_none_or(|active| !Arc::ptr_eq(&active.revision, &revision)) {
            self.in_force.store(Some(Arc::new(ActivePolicy::of(revision))));
        }
    }

    fn report_load(&self, state: &LoadState) {
        let policy = self.policy.display();
        if let Some(error) = &state.error {
            let meanwhile = match &state.revision {
                Some(digest) if state.is_restored => {
                    self.status.stands_in(digest, true);
                    format!("revision {digest} stays in force, from its stored copy")
                }
                Some(digest) => {
                    self.status.stands_in(digest, false);
                    format!("revision {digest} stays in force")
                }
                None => "no job can be judged".into(),
            };
            self.status.load_failed(error);
            self.log.lines(Level::Error, &format!("policy {policy} did not load, so {meanwhile}\n{error}"));
        } else if let Some(active) = self.in_force() {
            let (digest, warnings) = (active.revision.digest(), active.revision.policy().warnings());
            self.status.loaded(digest);
            self.log
                .lines(Level::Info, &format!("policy {policy} is in force, revision {digest}\n{warnings}"));
        }
    }

    fn report_files(&self, state: &LoadState) {
        self.status.set_store_error(state.storage_error.as_deref());
        self.status.set_data_errors(state.data_error.as_deref(), state.overdue.as_deref());
        for error in [&state.data_error, &state.overdue, &state.storage_error].into_iter().flatten() {
            self.log.lines(Level::Error, error);
        }
    }
}
