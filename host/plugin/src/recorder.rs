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

use jobweir_engine::journal::{self, Decided, Journal, Mode};
use jobweir_policy::{Decision, Input, decide};

use crate::identity::Gaps;
use crate::logins::Logins;
use crate::needs::Needs;

const WAITING_CALLS: usize = 256;
/// The memory that a stalled name service can take.
const WAITING_BYTES: usize = 32 << 20;
const LOOK_UP_PATIENCE: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(5);
const FLUSH_PATIENCE: Duration = Duration::from_secs(1);

/// One call, as it was put to a revision.
pub struct Case {
    pub input: Input,
    pub gaps: Gaps,
    pub needs: Arc<Needs>,
    /// Absent if the policy reads what is in the gaps. Only an observed call is recorded like that.
    pub decision: Option<Decision>,
    pub job_id: Option<u32>,
    pub mode: Mode,
}

pub struct Recorder {
    journal: Arc<Journal>,
    logins: Arc<Logins>,
    waiting: SyncSender<(Box<Case>, usize, Instant)>,
    /// The weight of the cases that are in the queue or being completed.
    unwritten: Arc<AtomicUsize>,
}

impl Recorder {
    pub fn start(journal: Journal, logins: Arc<Logins>) -> io::Result<Self> {
        let (waiting, cases) = mpsc::sync_channel(WAITING_CALLS);
        let recorder = Self {
            journal: Arc::new(journal),
            logins: Arc::clone(&logins),
            waiting,
            unwritten: Arc::default(),
        };
        let (journal, unwritten) = (Arc::clone(&recorder.journal), Arc::clone(&recorder.unwritten));
        thread::Builder::new().name("jobweir-record".into()).spawn(move || {
            for (mut case, weight, deadline) in cases {
                case.complete(&logins, deadline);
                case.write(&journal);
                unwritten.fetch_sub(weight, Ordering::Release);
            }
        })?;
        Ok(recorder)
    }

    /// This never waits.
    pub fn record(&self, mut case: Box<Case>) {
        case.gaps.fill(&self.logins, &mut case.input);
        let (weight, unwritten) = (case.weight(), self.unwritten.load(Ordering::Acquire));
        let is_ready = case.gaps.is_empty() && case.decision.is_some() && unwritten == 0;
        if is_ready || unwritten + weight > WAITING_BYTES {
            return case.write(&self.journal);
        }
        self.unwritten.fetch_add(weight, Ordering::Relaxed);
        if let Err(TrySendError::Full((case, ..)) | TrySendError::Disconnected((case, ..))) =
            self.waiting.try_send((case, weight, Instant::now() + LOOK_UP_PATIENCE))
        {
            self.unwritten.fetch_sub(weight, Ordering::Relaxed);
            case.write(&self.journal);
        }
    }

    /// Counts a call that never came this far.
    pub fn miss(&self) {
        self.journal.miss();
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
    /// About how much memory it holds.
    pub fn weight(&self) -> usize {
        journal::weight(&self.input, self.decision.as_ref())
    }

    /// A decision that was made stands: its policy read nothing that is filled in here.
    fn complete(&mut self, logins: &Logins, deadline: Instant) {
        while self.gaps.are_closing(logins) && Instant::now() < deadline {
            thread::sleep(POLL);
        }
        self.gaps.fill(logins, &mut self.input);
        if self.decision.is_none() && self.gaps.needed_for(|field| self.needs.field(field)).is_none() {
            self.decision = Some(decide(self.needs.revision.policy(), &self.input));
        }
    }

    fn write(self, journal: &Journal) {
        let Self { input, needs, decision, job_id, mode, .. } = self;
        let Some(decision) = decision else { return journal.miss() };
        journal.record(Decided { input, decision, revision: needs.revision.digest().into(), job_id, mode });
    }
}

#[cfg(test)]
mod tests {
    use jobweir_engine::Revision;
    use jobweir_engine::status::Status;
    use jobweir_policy::Field;

    use super::*;

    #[test]
    fn an_observed_call_that_cannot_wait_for_the_name_service_is_counted_as_dropped() {
        let folder = tempfile::tempdir().unwrap();
        let policy = folder.path().join("policy.yaml");
        std::fs::write(&policy, "exempt: {Groups: staff}").unwrap();
        let status = Status::new(&policy, Mode::Observe);
        let journal = Journal::start(folder.path().join("journal"), status.clone(), |_| {}).unwrap();
        let recorder = Recorder::start(journal, Logins::start(None, |_| Ok(None)).unwrap().into()).unwrap();
        let mut input = Input::default();
        input.request.set(Field::Comment, "x".repeat(WAITING_BYTES));
        let (gaps, needs) = (Gaps::default(), Needs::of(Revision::load(&policy).unwrap().into()).into());
        recorder.record(Box::new(Case {
            input,
            gaps,
            needs,
            decision: None,
            job_id: None,
            mode: Mode::Observe,
        }));
        assert_eq!(status.snapshot().journal.unwrap().dropped, 1);
    }
}
