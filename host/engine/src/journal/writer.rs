//! Takes decisions from the submit path without waiting, and writes them on a thread of its own.

use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};
use std::{io, mem, thread};

use jobweir_policy::{ClusterFacts, Decision, Input, Text};

use super::file::{JournalFile, ShortWrite};
use super::line::{self, DecisionLine, Facts, Loss, Mode};
use super::size;
use crate::status::Status;

const QUEUED_LINES: usize = 4096;
const QUEUED_BYTES: usize = 32 << 20;
/// Waiting lines are written together, up to about this much. A reader's batch is larger.
const BURST: usize = 256 << 10;
const POLL: Duration = Duration::from_millis(10);
const LONGEST_BURST: Duration = Duration::from_millis(100);
/// How often an idle writer tries to record a loss.
const RETRY: Duration = Duration::from_secs(1);
/// A disk that is nearly full may fail and recover with every line.
const LOG_INTERVAL: Duration = Duration::from_secs(60);

/// A decision that has just been made.
pub struct Decided {
    /// What it was made from.
    pub input: Input,
    /// The decision.
    pub decision: Decision,
    /// The digest of the revision that made it.
    pub revision: Text,
    /// The job that Slurm made of it, if this is a submission.
    pub new_job_id: Option<u32>,
    /// The job, if this is an update.
    pub job_id: Option<u32>,
    /// The array of which that job is a task.
    pub array_job_id: Option<u32>,
    /// Whether it is carried out.
    pub mode: Mode,
    /// The other jobs of the same update that had the same input, and so this decision.
    pub also: Vec<u32>,
}

/// A call that waits for its line.
pub trait Pending: Send {
    /// About how much memory it holds, but for the cluster's facts.
    fn estimated_bytes(&self) -> usize;

    /// Those facts.
    fn cluster(&self) -> &Arc<ClusterFacts>;

    /// Completes it, on the journal's thread. It may wait a little. Without a decision, the line counts as dropped.
    fn finish(self: Box<Self>) -> Option<Decided>;
}

impl Pending for Decided {
    fn estimated_bytes(&self) -> usize {
        size::of_call(&self.input, Some(&self.decision))
    }

    fn cluster(&self) -> &Arc<ClusterFacts> {
        &self.input.cluster
    }

    fn finish(self: Box<Self>) -> Option<Decided> {
        Some(*self)
    }
}

/// The writing end of a journal. When it is dropped, its thread writes what is waiting and ends.
pub struct Journal {
    queue: SyncSender<Message>,
    backlog: Arc<Backlog>,
    /// The address of the facts that were last queued, whose size is therefore not counted again.
    last_facts: AtomicUsize,
}

enum Message {
    Line { call: Box<dyn Pending>, bytes: usize },
    Flush(SyncSender<()>),
}

struct Backlog {
    bytes: AtomicUsize,
    /// Lines that were dropped since the journal last said so.
    lost: AtomicU64,
    status: Status,
}

impl Journal {
    /// Starts the writer, even if the file cannot be written yet. It counts its lines in `status`, and gives
    /// `log_error` a message when it loses some.
    pub fn start(
        path: PathBuf,
        status: Status,
        log_error: impl Fn(&str) + Send + 'static,
    ) -> io::Result<Self> {
        let (queue, messages) = mpsc::sync_channel(QUEUED_LINES);
        status.journal_is_at(&path);
        let backlog = Arc::new(Backlog { bytes: AtomicUsize::new(0), lost: AtomicU64::new(0), status });
        let writer = Writer {
            file: JournalFile::new(path),
            backlog: Arc::clone(&backlog),
            log_error: Box::new(log_error),
            last_logged: None,
            facts: None,
            facts_in_file: None,
            burst: Burst::default(),
        };
        thread::Builder::new().name("jobweir-journal".into()).spawn(move || writer.run(&messages))?;
        Ok(Self { queue, backlog, last_facts: AtomicUsize::new(0) })
    }

    /// Queues a call, or drops and counts it, and says which. It never waits.
    pub fn record(&self, call: impl Pending + 'static) -> bool {
        let (facts, mut bytes) = (Arc::as_ptr(call.cluster()).addr(), call.estimated_bytes());
        if self.last_facts.load(Relaxed) != facts {
            bytes += size::of_facts(call.cluster());
        }
        let fits = self.backlog.bytes.fetch_add(bytes, Relaxed) + bytes <= QUEUED_BYTES;
        let is_queued = fits && self.queue.try_send(Message::Line { call: Box::new(call), bytes }).is_ok();
        if is_queued {
            self.last_facts.store(facts, Relaxed);
        } else {
            self.backlog.bytes.fetch_sub(bytes, Relaxed);
            self.backlog.lose(1);
        }
        is_queued
    }

    /// Waits at most this long for what is queued to be written or dropped, and says whether it was.
    pub fn flush(&self, timeout: Duration) -> bool {
        let (done, wait) = mpsc::sync_channel(1);
        self.queue.try_send(Message::Flush(done)).is_ok() && wait.recv_timeout(timeout).is_ok()
    }
}

impl Backlog {
    fn lose(&self, lines: u64) {
        self.lost.fetch_add(lines, Relaxed);
        self.status.journal_dropped(lines);
    }
}

struct Writer {
    file: JournalFile,
    backlog: Arc<Backlog>,
    log_error: Box<dyn Fn(&str) + Send>,
    last_logged: Option<Instant>,
    /// The facts of the latest decision.
    facts: Option<Arc<EncodedFacts>>,
    /// The name of the facts that were last written.
    facts_in_file: Option<Text>,
    burst: Burst,
}

struct EncodedFacts {
    cluster: Arc<ClusterFacts>,
    name: Text,
    line: Vec<u8>,
}

/// Decisions that have the same facts, ready to be written.
#[derive(Default)]
struct Burst {
    lines: Vec<u8>,
    count: u64,
    began: Option<Instant>,
}

impl Writer {
    fn run(mut self, messages: &Receiver<Message>) {
        let mut last_message = Instant::now();
        loop {
            // While calls keep coming this thread polls, since waking it would slow each call.
            let is_busy = last_message.elapsed() < RETRY;
            match messages.recv_timeout(if is_busy { Duration::ZERO } else { RETRY }) {
                Ok(first) => {
                    [first].into_iter().chain(messages.try_iter()).for_each(|next| self.take(next));
                    last_message = Instant::now();
                }
                Err(RecvTimeoutError::Timeout) if is_busy => {
                    thread::sleep(POLL);
                    continue;
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
            self.write();
        }
    }

    fn take(&mut self, message: Message) {
        match message {
            Message::Line { call, bytes } => {
                // A panic in one call must not end the thread.
                let decided = panic::catch_unwind(AssertUnwindSafe(|| call.finish())).ok().flatten();
                let decided =
                    decided.ok_or_else(|| io::Error::other("its call could not be decided in time"));
                if let Err(error) = decided.and_then(|decided| self.encode(decided)) {
                    self.backlog.lose(1);
                    self.report(&format!("dropped a line: {error}"));
                }
                self.backlog.bytes.fetch_sub(bytes, Relaxed);
                if self.burst.lines.len() >= BURST
                    || self.burst.began.get_or_insert_with(Instant::now).elapsed() > LONGEST_BURST
                {
                    self.write();
                }
            }
            Message::Flush(done) => {
                self.write();
                let _ = done.try_send(());
            }
        }
    }

    fn encode(&mut self, decided: Decided) -> io::Result<()> {
        let facts = self.adopt(&decided.input.cluster)?;
        let line = line::encode(&DecisionLine::new(decided, facts))?;
        if line.len() > line::LONGEST {
            return Err(io::Error::other(format!("a line is longer than {} MiB", line::LONGEST >> 20)));
        }
        self.burst.lines.extend(line);
        self.burst.count += 1;
        Ok(())
    }

    /// Starts a new burst if these facts differ from the last, and returns their name.
    fn adopt(&mut self, cluster: &Arc<ClusterFacts>) -> io::Result<Text> {
        if let Some(facts) = self.facts.as_ref().filter(|facts| Arc::ptr_eq(&facts.cluster, cluster)) {
            return Ok(facts.name.clone());
        }
        self.write();
        let facts = Facts::new(cluster)?;
        let (name, line) = (facts.facts.clone(), line::encode(&facts)?);
        self.facts = Some(Arc::new(EncodedFacts { cluster: Arc::clone(cluster), name: name.clone(), line }));
        Ok(name)
    }

    /// Writes the burst, and accounts for each of its lines.
    fn write(&mut self) {
        let burst = mem::take(&mut self.burst);
        let lost = self.backlog.lost.swap(0, Relaxed);
        if burst.count == 0 && lost == 0 {
            return;
        }
        let mut progress = Progress::default();
        let outcome = self.append(&burst, lost, &mut progress);
        self.backlog.status.journal_wrote(progress.lines, outcome.as_ref().err());
        self.backlog.lose(burst.count - progress.lines);
        if !progress.told_of_loss {
            self.backlog.lost.fetch_add(lost, Relaxed);
        }
        match outcome {
            Err(error) => self.report(&format!("is dropping lines: {error}")),
            Ok(()) if lost > 0 => {
                self.report(&format!("lost {lost} lines because its disk was slow or full"))
            }
            Ok(()) => {}
        }
    }

    fn append(&mut self, burst: &Burst, lost: u64, progress: &mut Progress) -> io::Result<()> {
        let facts = self.facts.as_ref().filter(|_| burst.count > 0);
        let mut file = self.file.open()?;
        let mut in_file = self.facts_in_file.take().filter(|_| file.is_unchanged);

        let mut bytes = if file.is_torn { vec![b'\n'] } else { Vec::new() };
        if lost > 0 {
            bytes.extend(line::encode(&Loss::new(lost))?);
        }
        let loss_end = bytes.len();
        if let Some(facts) = facts.filter(|facts| in_file.as_ref() != Some(&facts.name)) {
            bytes.extend(&facts.line);
            in_file = Some(facts.name.clone());
        }
        let head = bytes.len();
        bytes.extend(&burst.lines);

        let outcome = file.append(&bytes);
        let written = outcome.as_ref().map_or_else(|cut| cut.written, |_| bytes.len());
        *progress = Progress::of(&bytes, written, loss_end, head);

        let is_in_place = outcome.map_err(|ShortWrite { error, .. }| error)?;
        if is_in_place {
            self.facts_in_file = in_file;
        } else if let Some(facts) = facts {
            // The file was truncated under us, and its facts with it. A reader looks this far ahead for them.
            file.append(&facts.line).map_err(|ShortWrite { error, .. }| error)?;
        }
        Ok(())
    }

    fn report(&mut self, trouble: &str) {
        if self.last_logged.is_none_or(|at| at.elapsed() >= LOG_INTERVAL) {
            self.last_logged = Some(Instant::now());
            (self.log_error)(&format!("the journal {} {trouble}", self.file.path.display()));
        }
    }
}

/// How much of a burst reached the file.
#[derive(Default)]
struct Progress {
    told_of_loss: bool,
    lines: u64,
}

impl Progress {
    /// The line about a loss ends at `loss_end`, and the decisions start at `head`.
    fn of(bytes: &[u8], written: usize, loss_end: usize, head: usize) -> Self {
        // A line that lacks only its newline is whole: the next burst ends it.
        let reached = bytes.len().min(written + 1);
        let lines = bytes[head..reached.max(head)].iter().filter(|byte| **byte == b'\n').count();
        Self { told_of_loss: reached >= loss_end, lines: lines as u64 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_that_is_cut_short_counts_the_lines_that_a_reader_will_find() {
        let burst = "{lost}\n{facts}\n{1}\n{2}\n";
        for written in 0..=burst.len() {
            let progress =
                Progress::of(burst.as_bytes(), written, "{lost}\n".len(), burst.find("{1").unwrap());
            let finds = |line| burst[..written].contains(line);
            assert_eq!(progress.told_of_loss, finds("{lost}"));
            assert_eq!(progress.lines, u64::from(finds("{1}")) + u64::from(finds("{2}")));
        }
    }
}
