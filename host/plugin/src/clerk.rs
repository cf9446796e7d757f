//! Takes each judged call off the submit path, to be logged, journalled and freed on a thread of its own.
//!
//! To wake a thread costs more than a whole decision. So the clerk looks for work at short intervals, and a call
//! wakes it only when many are waiting.

use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::mpsc::{self, Receiver, SyncSender, TryRecvError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use jobweir_engine::journal::Mode;

use crate::log::Log;
use crate::recorder::{Case, Recorder};
use crate::report;

const INTERVAL: Duration = Duration::from_millis(10);
const WAITING_CALLS: usize = 4096;
const WAITING_BYTES: usize = 32 << 20;
/// A call wakes the clerk if it finds this much waiting.
const URGENT_BYTES: usize = 1 << 20;
const FLUSH_PATIENCE: Duration = Duration::from_secs(1);

pub struct Clerk {
    queue: SyncSender<(Box<Case>, usize)>,
    desk: Arc<Desk>,
    thread: Thread,
}

struct Desk {
    /// The weight of the cases that are in the queue or being filed.
    bytes: AtomicUsize,
    log: Log,
    recorder: Option<Recorder>,
}

impl Clerk {
    pub fn start(log: Log, recorder: Option<Recorder>) -> io::Result<Self> {
        let (queue, cases) = mpsc::sync_channel(WAITING_CALLS);
        let desk = Arc::new(Desk { bytes: AtomicUsize::new(0), log, recorder });
        let own = Arc::clone(&desk);
        let thread = thread::Builder::new().name("jobweir-clerk".into()).spawn(move || own.work(&cases))?;
        Ok(Self { queue, desk, thread: thread.thread().clone() })
    }

    /// Queues a case, or drops and counts it. It never waits.
    pub fn hand(&self, case: Box<Case>) {
        let weight = case.weight();
        let waiting = self.desk.bytes.fetch_add(weight, Relaxed);
        if waiting > WAITING_BYTES || self.queue.try_send((case, weight)).is_err() {
            self.desk.bytes.fetch_sub(weight, Relaxed);
            self.desk.log.miss();
            self.desk.recorder.iter().for_each(Recorder::miss);
        }
        if waiting > URGENT_BYTES {
            self.thread.unpark();
        }
    }

    /// Gives what is queued for the journal and the log a moment to be written.
    pub fn flush(&self) {
        self.thread.unpark();
        let deadline = Instant::now() + FLUSH_PATIENCE;
        while self.desk.bytes.load(Acquire) > 0 && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(1));
        }
        self.desk.recorder.iter().for_each(Recorder::flush);
        self.desk.log.flush();
    }
}

impl Desk {
    fn work(&self, cases: &Receiver<(Box<Case>, usize)>) {
        loop {
            match cases.try_recv() {
                Ok((case, weight)) => {
                    // The hook logs a panic, and the next case is not to suffer for it.
                    let _ = panic::catch_unwind(AssertUnwindSafe(|| self.file(case)));
                    self.bytes.fetch_sub(weight, Release);
                }
                Err(TryRecvError::Empty) => thread::park_timeout(INTERVAL),
                Err(TryRecvError::Disconnected) => return,
            }
        }
    }

    fn file(&self, case: Box<Case>) {
        if let Some(decision) = &case.decision {
            let report = if case.mode == Mode::Observe { report::observed } else { report::decision };
            report(&self.log, case.job_id, &case.input, decision);
        }
        if let Some(recorder) = &self.recorder {
            recorder.record(case);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use jobweir_engine::Revision;
    use jobweir_engine::journal::Journal;
    use jobweir_engine::status::Status;
    use jobweir_policy::{Field, Input, decide};

    use super::*;
    use crate::identity::Gaps;
    use crate::logins::Logins;
    use crate::needs::Needs;

    #[test]
    fn a_flush_finds_each_call_in_the_log_and_the_journal_in_order() {
        let folder = tempfile::tempdir().unwrap();
        let [policy, journal] = ["policy.yaml", "journal"].map(|name| folder.path().join(name));
        fs::write(&policy, "defaults: {TimeLimit: 30}").unwrap();
        let needs = Arc::new(Needs::of(Revision::load(&policy).unwrap().into()));
        let (written, logged) = mpsc::channel();
        let log = Log::start(move |_, line| drop(written.send(line.to_owned()))).unwrap();
        let writer = Journal::start(journal.clone(), Status::new(&policy, Mode::Enforce), |_| {}).unwrap();
        let recorder = Recorder::start(writer, Logins::start(None, |_| Ok(None)).unwrap().into()).unwrap();
        let clerk = Clerk::start(log, Some(recorder)).unwrap();

        let names = Vec::from_iter((0..500).map(|number| format!("job-{number}-")));
        for name in &names {
            let mut input = Input::default();
            input.request.set(Field::Name, name.as_str());
            let decision = Some(decide(needs.revision.policy(), &input));
            let (gaps, needs) = (Gaps::default(), Arc::clone(&needs));
            clerk.hand(Box::new(Case { input, gaps, needs, decision, job_id: None, mode: Mode::Enforce }));
        }
        clerk.flush();

        let journalled = fs::read_to_string(journal).unwrap().lines().skip(1).map(String::from).collect();
        for lines in [Vec::from_iter(logged.try_iter()), journalled] {
            assert_eq!(lines.len(), names.len());
            assert!(lines.iter().zip(&names).all(|(line, name)| line.contains(name)));
        }
    }
}
