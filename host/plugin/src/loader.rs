//! Loads the policy in the background, at start and whenever slurmctld is reconfigured.

use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use arc_swap::ArcSwapOption;
use jobweir_engine::Revision;

use crate::clock::now;
use crate::log::Log;
use crate::slurm::{Host, Level};

/// How long slurmctld's start waits for the policy. Clients retry if it takes longer.
const START_PATIENCE: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(50);
/// Compiling an extension needs more than a thread's default.
const STACK: usize = 16 << 20;

pub struct Loader {
    host: Arc<Host>,
    log: Log,
    in_force: ArcSwapOption<Revision>,
    /// The last [`Host::configured_at`] whose files have been read for certain.
    read_for: AtomicI64,
}

impl Loader {
    pub fn start(host: Arc<Host>, log: Log) -> io::Result<Arc<Self>> {
        let loader =
            Arc::new(Self { host, log, in_force: ArcSwapOption::empty(), read_for: AtomicI64::new(-1) });
        let (tried, first_try) = mpsc::sync_channel(1);
        let watcher = Arc::clone(&loader);
        let watch = move || watcher.watch(|| _ = tried.try_send(()));
        thread::Builder::new().name("jobweir-load".into()).stack_size(STACK).spawn(watch)?;
        let _ = first_try.recv_timeout(START_PATIENCE);
        Ok(loader)
    }

    /// The last policy that loaded.
    pub fn in_force(&self) -> Option<Arc<Revision>> {
        self.in_force.load_full()
    }

    /// Whether the files are yet to be read for the present configuration.
    pub fn is_behind(&self) -> bool {
        self.read_for.load(Ordering::Acquire) != self.host.configured_at()
    }

    fn watch(&self, tried: impl Fn()) {
        let mut reported = None;
        loop {
            if self.is_behind() {
                let (configured_at, began) = (self.host.configured_at(), now());
                let outcome = Some((configured_at, self.load()));
                if outcome != reported {
                    outcome.iter().for_each(|(_, (level, text))| self.log.lines(*level, text));
                    reported = outcome;
                }
                tried();
                // A second reconfiguration within the same second leaves no trace, so read again after it.
                if began != configured_at {
                    self.read_for.store(configured_at, Ordering::Release);
                }
                while now() == configured_at {
                    thread::sleep(POLL);
                }
            } else {
                thread::sleep(POLL);
            }
        }
    }

    /// Puts the policy in force if it loads, and says how that went.
    fn load(&self) -> (Level, String) {
        let path = &self.host.policy_path;
        let load = AssertUnwindSafe(|| Revision::load(path).map_err(|error| error.to_string()));
        match panic::catch_unwind(load).unwrap_or_else(|_| Err("jobweir failed while loading it".into())) {
            Ok(revision) => {
                let warnings = revision.policy().warnings();
                let report = format!(
                    "policy {} is in force, revision {}\n{warnings}",
                    path.display(),
                    revision.digest()
                );
                self.in_force.store(Some(Arc::new(revision)));
                (Level::Info, report)
            }
            Err(error) => {
                let meanwhile = match self.in_force() {
                    Some(revision) => format!("revision {} stays in force", revision.digest()),
                    None => "no job can be judged".into(),
                };
                (Level::Error, format!("policy {} did not load, so {meanwhile}\n{error}", path.display()))
            }
        }
    }
}
