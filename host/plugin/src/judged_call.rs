//! A judged call on its way to the log and the journal.
//!
//! The journal's thread completes it, after slurmctld has had its reply. A user's first call waits there for the name
//! service, a submission for its job's id, and a task of an array for the others that may share its line. Later calls
//! queue behind it, in order.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use jobweir_engine::journal::{self, Decided, Mode, Pending};
use jobweir_policy::{ClusterFacts, Decision, Input, Text, decide};

use crate::active_policy::ActivePolicy;
use crate::identity::PendingLookups;
use crate::log::Log;
use crate::logins::Logins;
use crate::new_ids::{AwaitedId, NewIds};
use crate::report;

const LOOKUP_TIMEOUT: Duration = Duration::from_secs(5);
/// Nothing tells a plugin that an update has no more tasks, except that none comes for so long.
const NEXT_TASK_TIMEOUT: Duration = Duration::from_millis(50);
const POLL: Duration = Duration::from_millis(5);

/// One call, as it was put to a revision.
pub struct JudgedCall {
    pub input: Input,
    /// Absent if the policy reads what the name service has yet to give. Only an observed call is recorded like that.
    pub decision: Option<Decision>,
    pub revision: Text,
    pub job_id: Option<u32>,
    pub array_job_id: Option<u32>,
    /// For a submission that is passed on to Slurm.
    pub new_id: Option<AwaitedId>,
    pub mode: Mode,
    pub others: Mutex<SharingJobs>,
    /// The hash of the scripts' state, if the call is known to have left that as it was.
    pub script_state: Option<u64>,
}

/// The other jobs that share a decision.
#[derive(Default)]
pub struct SharingJobs {
    ids: Vec<u32>,
    /// When the last one joined; `None` once no more may join.
    latest: Option<Instant>,
}

impl SharingJobs {
    pub fn new(are_awaited: bool) -> Mutex<Self> {
        Mutex::new(Self { ids: Vec::new(), latest: are_awaited.then(Instant::now) })
    }
}

impl JudgedCall {
    /// Adds a job that shares the decision. Returns false once [`Self::close`] has been called.
    pub fn add(&self, job_id: u32) -> bool {
        let mut others = self.others();
        let is_open = others.latest.is_some();
        if is_open {
            others.ids.push(job_id);
            others.latest = Some(Instant::now());
        }
        is_open
    }

    pub fn close(&self) {
        self.others().latest = None;
    }

    /// About how much memory it holds.
    pub fn estimated_bytes(&self) -> usize {
        journal::estimated_bytes(&self.input, self.decision.as_ref())
    }

    pub fn log(&self, log: &Log, others: usize) {
        if let Some(decision) = &self.decision {
            let report = if self.mode == Mode::Observe { report::observed } else { report::decision };
            report(log, &report::subject(self.job_id, others, &self.input), &self.input, decision);
        }
    }

    fn wait_for_others(&self) -> Vec<u32> {
        loop {
            let mut others = self.others();
            if others.latest.is_none_or(|latest| latest.elapsed() >= NEXT_TASK_TIMEOUT) {
                return std::mem::take(&mut *others).ids;
            }
            drop(others);
            thread::sleep(POLL);
        }
    }

    fn others(&self) -> MutexGuard<'_, SharingJobs> {
        self.others.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A judged call in the journal's queue.
pub struct QueuedCall {
    pub judged: Arc<JudgedCall>,
    pub estimated_bytes: usize,
    pub lookups: PendingLookups,
    pub active: Arc<ActivePolicy>,
    pub logins: Arc<Logins>,
    pub new_ids: Arc<NewIds>,
    pub log: Log,
    pub since: Instant,
}

impl Pending for QueuedCall {
    fn estimated_bytes(&self) -> usize {
        self.estimated_bytes
    }

    fn cluster(&self) -> &Arc<ClusterFacts> {
        &self.judged.input.cluster
    }

    /// Keeps a decision that was already made, since its policy read nothing that is filled in here.
    fn finish(self: Box<Self>) -> Option<Decided> {
        let Self { judged, mut lookups, active, logins, new_ids, log, since, .. } = *self;
        let (also, mut input) = (judged.wait_for_others(), judged.input.clone());
        judged.log(&log, also.len());
        lookups.fill(&logins, &mut input);
        while lookups.are_in_flight(&logins) && since.elapsed() < LOOKUP_TIMEOUT {
            thread::sleep(POLL);
        }
        lookups.fill(&logins, &mut input);
        let is_complete = lookups.needed_for(|field| active.reads(field)).is_none();
        let decision = judged
            .decision
            .clone()
            .or_else(|| is_complete.then(|| decide(active.revision.policy(), &input)))?;
        Some(Decided {
            input,
            decision,
            revision: judged.revision.clone(),
            new_job_id: judged.new_id.as_ref().and_then(|id| new_ids.wait_for(id, since)),
            job_id: judged.job_id,
            array_job_id: judged.array_job_id,
            mode: judged.mode,
            also,
        })
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::sync::mpsc;

    use jobweir_engine::Revision;
    use jobweir_engine::journal::Journal;
    use jobweir_engine::status::Status;
    use jobweir_policy::Field;

    use super::*;

    #[test]
    fn a_flush_finds_each_call_in_the_log_and_the_journal_in_order() {
        let folder = tempfile::tempdir().unwrap();
        let [policy, file] = ["policy.yaml", "journal"].map(|name| folder.path().join(name));
        fs::write(&policy, "defaults: {TimeLimit: 30}").unwrap();
        let active = Arc::new(ActivePolicy::of(Revision::load(&policy).unwrap().into()));
        let (written, logged) = mpsc::channel();
        let log = Log::start(move |_, line| drop(written.send(line.to_owned()))).unwrap();
        let journal = Journal::start(file.clone(), Status::new(&policy, Mode::Enforce), |_| {}).unwrap();
        let (logins, blank) = (Arc::new(Logins::start(None, |_| Ok(None)).unwrap()), Input::default());

        let names = Vec::from_iter((0..500).map(|number| format!("job-{number}-")));
        for name in &names {
            let mut input = blank.clone();
            input.request.set(Field::Name, name.as_str());
            let (decision, revision) = (Some(decide(active.revision.policy(), &input)), "r".into());
            let judged = JudgedCall {
                input,
                decision,
                revision,
                job_id: None,
                array_job_id: None,
                new_id: None,
                mode: Mode::Enforce,
                others: SharingJobs::new(false),
                script_state: None,
            };
            let (active, logins, log) = (Arc::clone(&active), Arc::clone(&logins), log.clone());
            let since = Instant::now();
            assert!(journal.record(QueuedCall {
                estimated_bytes: judged.estimated_bytes(),
                judged: judged.into(),
                lookups: PendingLookups::default(),
                active,
                logins,
                new_ids: Arc::new(NewIds::new(|_| (Vec::new(), crate::slurm::Activity::Idle))),
                log,
                since
            }));
        }
        assert!(journal.flush(Duration::from_secs(60)));
        log.flush();

        let journalled = fs::read_to_string(file).unwrap().lines().skip(1).map(String::from).collect();
        for lines in [Vec::from_iter(logged.try_iter()), journalled] {
            assert_eq!(lines.len(), names.len());
            assert!(lines.iter().zip(&names).all(|(line, name)| line.contains(name)));
        }
    }
}
