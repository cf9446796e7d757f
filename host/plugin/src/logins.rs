//! Users' names and Unix groups. The name service may be slow or down, so only a background thread asks it.

use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use jobweir_policy::Text;
use rustc_hash::FxHashMap;

use crate::stored_logins;

const REFRESH_EVERY: Duration = Duration::from_secs(300);
/// The file is written no more often, however many users are new.
const SAVE_EVERY: Duration = Duration::from_secs(1);
const QUEUED_LOOKUPS: usize = 4096;

#[derive(Debug, PartialEq, Eq)]
pub struct Login {
    pub name: Text,
    pub groups: Vec<Text>,
}

/// What the cache can say about a user id.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Lookup {
    Known(Arc<Login>),
    /// The name service has been asked, and has not answered yet.
    #[default]
    Pending,
    /// The name service has no such user. It is being asked again.
    Unknown,
}

pub struct Logins {
    answers: Arc<Answers>,
    lookups: SyncSender<u32>,
}

struct Answers {
    entries: Mutex<FxHashMap<u32, CachedLogin>>,
    file: Option<PathBuf>,
    is_unsaved: AtomicBool,
}

#[derive(Default)]
struct CachedLogin {
    answer: Lookup,
    /// Whether a lookup is queued, so that one user's retries do not queue up in front of other users.
    is_asked: bool,
}

impl Logins {
    /// `look_up` gives `Ok(None)` for a user who does not exist, and an error if it cannot tell. The answers in `file`
    /// serve until it has been asked again.
    pub fn start(
        file: Option<PathBuf>,
        look_up: impl Fn(u32) -> io::Result<Option<Login>> + Send + 'static,
    ) -> io::Result<Self> {
        let (lookups, asked) = mpsc::sync_channel(QUEUED_LOOKUPS);
        let known =
            |(uid, login)| (uid, CachedLogin { answer: Lookup::Known(Arc::new(login)), is_asked: false });
        let entries = Mutex::new(file.iter().flat_map(|path| stored_logins::load(path)).map(known).collect());
        let answers = Arc::new(Answers { entries, file, is_unsaved: AtomicBool::new(false) });
        let logins = Self { answers: Arc::clone(&answers), lookups };
        thread::Builder::new().name("jobweir-logins".into()).spawn(move || answers.serve(&asked, look_up))?;
        Ok(logins)
    }

    pub fn get(&self, uid: u32) -> Lookup {
        let mut entries = self.answers.lock();
        let entry = entries.entry(uid).or_default();
        if !entry.is_asked && !matches!(entry.answer, Lookup::Known(_)) {
            // If the queue is full, the client's next try asks again.
            entry.is_asked = self.lookups.try_send(uid).is_ok();
        }
        entry.answer.clone()
    }

    /// Writes the answers that the file lacks.
    pub fn save(&self) {
        self.answers.save();
    }

    /// Whether a lookup of this user is queued or running.
    pub fn is_asking(&self, uid: u32) -> bool {
        self.answers.lock().get(&uid).is_some_and(|entry| entry.is_asked)
    }
}

impl Answers {
    fn lock(&self) -> MutexGuard<'_, FxHashMap<u32, CachedLogin>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A failure is harmless: after a restart, each user's first call is retried.
    fn save(&self) {
        let Some(path) = self.file.as_ref().filter(|_| self.is_unsaved.swap(false, Ordering::Relaxed)) else {
            return;
        };
        let known = |(uid, entry): (&u32, &CachedLogin)| match &entry.answer {
            Lookup::Known(login) => Some((*uid, Arc::clone(login))),
            _ => None,
        };
        let logins = Vec::from_iter(self.lock().iter().filter_map(known));
        let _ = stored_logins::save(path, &logins);
    }

    /// Runs the queued lookups, and in between refreshes the cache.
    fn serve(&self, asked: &Receiver<u32>, look_up: impl Fn(u32) -> io::Result<Option<Login>>) {
        let (mut next_round, mut next_save) = (Instant::now() + REFRESH_EVERY, Instant::now());
        let mut stale =
            Vec::from_iter(self.lock().iter().filter(|(_, entry)| !entry.is_asked).map(|(uid, _)| *uid));
        loop {
            if Instant::now() >= next_save && self.is_unsaved.load(Ordering::Relaxed) {
                self.save();
                next_save = Instant::now() + SAVE_EVERY;
            }
            if stale.is_empty() && Instant::now() >= next_round {
                stale.extend(self.lock().keys().copied());
                next_round = Instant::now() + REFRESH_EVERY;
            }
            let idle = if stale.is_empty() {
                let next = if self.is_unsaved.load(Ordering::Relaxed) { next_save } else { next_round };
                next.saturating_duration_since(Instant::now())
            } else {
                Duration::ZERO
            };
            let uid = match asked.recv_timeout(idle) {
                Ok(uid) => Some(uid),
                Err(RecvTimeoutError::Timeout) => stale.pop(),
                Err(RecvTimeoutError::Disconnected) => return,
            };
            if let Some(uid) = uid {
                self.store(uid, look_up(uid).ok());
            }
        }
    }

    /// A directory that is down may fail or deny that the user exists, so a known user stays known.
    fn store(&self, uid: u32, found: Option<Option<Login>>) {
        let mut entries = self.lock();
        let entry = entries.entry(uid).or_default();
        entry.is_asked = false;
        match found {
            Some(Some(login)) => {
                let answer = Lookup::Known(Arc::new(login));
                self.is_unsaved.fetch_or(answer != entry.answer, Ordering::Relaxed);
                entry.answer = answer;
            }
            Some(None) if entry.answer == Lookup::Pending => entry.answer = Lookup::Unknown,
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn answers_outlast_a_restart_while_the_name_service_is_down() {
        let folder = tempfile::tempdir().unwrap();
        let (file, login) = (Some(folder.path().join("logins.json")), || Login {
            name: "alice".into(),
            groups: vec!["hpc".into()],
        });
        let first = Logins::start(file.clone(), move |_| Ok(Some(login()))).unwrap();
        while first.get(1) == Lookup::Pending || !file.as_ref().unwrap().exists() {
            thread::yield_now();
        }
        let second = Logins::start(file, |_| Err(io::ErrorKind::TimedOut.into())).unwrap();
        assert_eq!([1, 2].map(|uid| second.get(uid)), [Lookup::Known(login().into()), Lookup::Pending]);
    }

    #[test]
    fn only_a_real_answer_ends_the_wait() {
        let (reply, replies) = mpsc::sync_channel(0);
        let logins = Logins::start(None, move |_| replies.recv().unwrap_or(Ok(None))).unwrap();
        let login = || Login { name: "alice".into(), groups: vec!["hpc".into()] };
        for uid in [1, 1, 1, 2, 3, 4] {
            assert_eq!(logins.get(uid), Lookup::Pending);
        }
        // The fourth reply is taken only after the third has been stored.
        for answer in [Err(io::ErrorKind::TimedOut.into()), Ok(None), Ok(Some(login())), Ok(None)] {
            reply.send(answer).unwrap();
        }
        assert_eq!(
            [1, 2, 3].map(|uid| logins.get(uid)),
            [Lookup::Pending, Lookup::Unknown, Lookup::Known(login().into())]
        );
    }
}
