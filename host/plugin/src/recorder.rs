//! Hands calls to the journal, each with its whole input.
//!
//! A user's first call comes before the name service has answered. It waits for that here, on a thread of its
//! own, after slurmctld has had its reply. Later calls queue behind it, so that the journal stays in order.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, SyncSender, TrySendError};
use std::thread;
use std::time::{Duration, Instant};

use jobweir_engine::Revision;
use jobweir_engine::journal::{Decided, Journal, Mode};
use jobweir_policy::{Decision, Field, Input, decide};

use crate::identity::Gaps;
use crate::logins::Logins;

const WAITING_CALLS: usize = 256;
/// With the number of calls, this bounds the memory that a stalled name service can take.
const LARGEST_WAITING: usize = 128 << 10;
const LOOK_UP_PATIENCE: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(5);
const FLUSH_PATIENCE: Duration = Duration::from_secs(1);

/// One call, as it was put to a revision.
pub struct Case {
    pub input: Input,
    pub gaps: Gaps,
    pub revision: Arc<Revision>,
    /// Absent if the policy reads what is in the gaps. Only an observed call is recorded like that.
    pub decision: Option<Decision>,
    pub job_id: Option<u32>,
    pub mode: Mode,
}

pub struct Recorder {
    journal: Arc<Journal>,
    waiting: SyncSender<(Box<Case>, Instant)>,
    /// How many cases are in the queue or being completed.
    unwritten: Arc<AtomicUsize>,
}

impl Recorder {
    pub fn start(journal: Journal, logins: Arc<Logins>) -> io::Result<Self> {
        let (waiting, cases) = mpsc::sync_channel(WAITING_CALLS);
        let recorder = Self { journal: Arc::new(journal), waiting, unwritten: Arc::default() };
        let (journal, unwritten) = (Arc::clone(&recorder.journal), Arc::clone(&recorder.unwritten));
        thread::Builder::new().name("jobweir-record".into()).spawn(move || {
            for (mut case, deadline) in cases {
                case.complete(&logins, deadline);
                case.write(&journal);
                unwritten.fetch_sub(1, Ordering::Release);
            }
        })?;
        Ok(recorder)
    }

    /// This never waits.
    pub fn record(&self, case: Case) {
        let is_ready = case.gaps.is_empty() && self.unwritten.load(Ordering::Acquire) == 0;
        if is_ready || case.size() > LARGEST_WAITING {
            return case.write(&self.journal);
        }
        self.unwritten.fetch_add(1, Ordering::Relaxed);
        if let Err(TrySendError::Full((case, _)) | TrySendError::Disconnected((case, _))) =
            self.waiting.try_send((Box::new(case), Instant::now() + LOOK_UP_PATIENCE))
        {
            self.unwritten.fetch_sub(1, Ordering::Relaxed);
            case.write(&self.journal);
        }
    }

    pub fn flush(&self) {
        let deadline = Instant::now() + FLUSH_PATIENCE;
        while self.unwritten.load(Ordering::Acquire) > 0 && Instant::now() < deadline {
            thread::sleep(POLL);
        }
        self.journal.flush(FLUSH_PATIENCE);
    }
}

impl Case {
    /// The bytes of text that the user chose.
    fn size(&self) -> usize {
        let jobs = [Some(&self.input.request), self.input.record.as_ref().map(|record| &record.job)];
        let texts =
            jobs.into_iter().flatten().flat_map(|job| Field::stored().filter_map(|field| job.text(field)));
        let texts = texts.chain(self.input.environment.values()).chain(self.input.spank.values());
        texts.map(|text| text.len()).sum::<usize>() + self.input.members.size()
    }

    /// A decision that was made stands: its policy read nothing that is filled in here.
    fn complete(&mut self, logins: &Logins, deadline: Instant) {
        while self.gaps.are_closing(logins) && Instant::now() < deadline {
            thread::sleep(POLL);
        }
        self.gaps.fill(logins, &mut self.input);
        let policy = self.revision.policy();
        if self.decision.is_none() && self.gaps.needed_for(|field| policy.reads(field)).is_none() {
            self.decision = Some(decide(policy, &self.input));
        }
    }

    fn write(self, journal: &Journal) {
        let Self { input, revision, decision, job_id, mode, .. } = self;
        let Some(decision) = decision else { return journal.miss() };
        journal.record(Decided { input, decision, revision: revision.digest().into(), job_id, mode });
    }
}

#[cfg(test)]
mod tests {
    use jobweir_engine::status::Status;

    use super::*;

    #[test]
    fn an_observed_call_that_cannot_wait_for_the_name_service_is_counted_as_dropped() {
        let folder = tempfile::tempdir().unwrap();
        let policy = folder.path().join("policy.yaml");
        std::fs::write(&policy, "exempt: {Groups: staff}").unwrap();
        let status = Status::new(&policy, Mode::Observe);
        let journal = Journal::start(folder.path().join("journal"), status.clone(), |_| {}).unwrap();
        let recorder = Recorder::start(journal, Logins::start(|_| Ok(None)).unwrap().into()).unwrap();
        let mut input = Input::default();
        input.request.set(Field::Comment, "x".repeat(LARGEST_WAITING + 1));
        let (gaps, revision) = (Gaps::default(), Revision::load(&policy).unwrap().into());
        recorder.record(Case { input, gaps, revision, decision: None, job_id: None, mode: Mode::Observe });
        assert_eq!(status.snapshot().journal.unwrap().dropped, 1);
    }
}
