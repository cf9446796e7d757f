//! Keeps the recent submissions in a file, across a restart and for a backup controller.

use std::io::{self, Write as _};
use std::os::unix::fs::OpenOptionsExt as _;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};
use std::{fs, mem, thread};

use serde::{Deserialize, Serialize};

use super::accepted::Submission;
use super::recent::Submissions;
use super::{Group, State, lock};

const VERSION: u32 = 1;
/// After a crash, Slurm's own list still has the jobs of so short a time.
const INTERVAL: Duration = Duration::from_secs(2);

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    recent: Vec<(Group, Submissions)>,
    accepted: Vec<Submission>,
}

pub(super) struct Store {
    file: PathBuf,
    log_error: Box<dyn Fn(&str) + Send + Sync>,
    /// When the file was written that this process last read or wrote, and the last failure.
    seen: Mutex<(Option<SystemTime>, String)>,
}

impl Store {
    pub fn start(
        file: PathBuf,
        state: &Arc<Mutex<State>>,
        log_error: impl Fn(&str) + Send + Sync + 'static,
    ) -> io::Result<Arc<Self>> {
        let store = Arc::new(Self { file, log_error: Box::new(log_error), seen: Mutex::default() });
        store.save(state);
        let (own, state) = (Arc::clone(&store), Arc::clone(state));
        thread::Builder::new().name("jobweir-counts".into()).spawn(move || {
            loop {
                thread::sleep(INTERVAL);
                own.save(&state);
            }
        })?;
        Ok(store)
    }

    /// Takes in what another process has stored, and stores what is new.
    pub fn save(&self, state: &Mutex<State>) {
        let (seen, last_error) = &mut *self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        let modified = || fs::metadata(&self.file).and_then(|it| it.modified()).ok();
        let read = if modified().is_some_and(|at| Some(at) != *seen) { self.read(state) } else { Ok(()) };
        let error = read.and(self.write(state)).err().map(|error| error.to_string()).unwrap_or_default();
        *seen = modified();
        if !error.is_empty() && error != *last_error {
            (self.log_error)(&format!(
                "cannot keep recent submissions in `{}`: {error}",
                self.file.display()
            ));
        }
        *last_error = error;
    }

    fn read(&self, state: &Mutex<State>) -> io::Result<()> {
        let stored: Stored = serde_json::from_slice(&fs::read(&self.file)?)?;
        if stored.version != VERSION {
            return Err(io::Error::other("it is not in a format that this jobweir reads"));
        }
        let mut state = lock(state);
        state.accepted = Default::default();
        stored.accepted.into_iter().for_each(|submission| state.accepted.add(submission));
        state.accepted.has_changed = false;
        stored
            .recent
            .into_iter()
            .for_each(|(group, it)| state.recent.groups.entry(group).or_default().extend(it));
        Ok(())
    }

    fn write(&self, state: &Mutex<State>) -> io::Result<()> {
        let stored = {
            let State { recent, accepted, .. } = &mut *lock(state);
            if !(mem::take(&mut recent.has_changed) | mem::take(&mut accepted.has_changed)) {
                return Ok(());
            }
            let recent = Vec::from_iter(recent.groups.clone());
            Stored { version: VERSION, recent, accepted: accepted.unfound().cloned().collect() }
        };
        let draft = self.file.with_extension("new");
        let mut file =
            fs::File::options().write(true).create(true).truncate(true).mode(0o600).open(&draft)?;
        file.write_all(&serde_json::to_vec(&stored)?)?;
        file.sync_all()?;
        fs::rename(draft, &self.file)
    }
}
