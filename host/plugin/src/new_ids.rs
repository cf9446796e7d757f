//! Finds the id that Slurm gives a submission, for the journal.
//!
//! Slurm numbers a job only after the plugin has passed it, and may still refuse it. So the journal's thread looks at the
//! new jobs, and pairs each with the submission that has the same [`Sender`] and is most like it.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};
use std::time::{Duration, Instant};
use std::{ptr, thread};

use jobweir_engine::journal::Mode;

use crate::judged_call::JudgedCall;
use crate::request::Request;
use crate::slurm::{Activity, Call, Host, NewJob, Sender};

const POLL: Duration = Duration::from_millis(10);
const TIMEOUT: Duration = Duration::from_secs(5);
/// slurmctld does not count a submission that waits behind another, so it must seem idle for a while.
const IDLE: Duration = Duration::from_millis(100);
/// A job is compared with no more of its sender's submissions than slurmctld can have under way.
const MAX_COMPARED: usize = 256;

/// The id of a submission's job, once it is known.
pub struct AwaitedId {
    id: OnceLock<u32>,
    sender: Sender,
    request: Request,
}

impl AwaitedId {
    pub fn of(call: &Call<'_>) -> Self {
        let id = call.given_id().map_or_else(OnceLock::new, OnceLock::from);
        Self { id, sender: call.sender(), request: Request::current() }
    }
}

type Look = dyn Fn(i64) -> (Vec<NewJob>, Activity) + Send + Sync;

pub struct NewIds {
    look: Box<Look>,
    /// Submissions, in the order of their calls.
    awaited: Mutex<VecDeque<Weak<JudgedCall>>>,
    /// Since when every look has found slurmctld idle.
    idle_since: Mutex<Option<Instant>>,
}

impl NewIds {
    pub fn in_controller(host: Arc<Host>) -> Self {
        Self::new(move |since| host.new_jobs(since))
    }

    pub fn new(look: impl Fn(i64) -> (Vec<NewJob>, Activity) + Send + Sync + 'static) -> Self {
        Self { look: Box::new(look), awaited: Mutex::default(), idle_since: Mutex::default() }
    }

    /// This must be done during the call, since the job may be there right after it.
    pub fn expect(&self, call: &Arc<JudgedCall>) {
        if call.new_id.is_some() {
            let mut awaited = lock(&self.awaited);
            // While the journal's thread is stuck on its disk, calls are dropped and nothing else clears them out.
            if awaited.len() == awaited.capacity() {
                awaited.retain(|call| call.strong_count() > 0);
            }
            awaited.push_back(Arc::downgrade(call));
        }
    }

    /// Returns `None` once it is clear that Slurm has made no job, or when time is up. A slurmctld that stops to
    /// reconfigure ends soon after, without `fini`, so no line may then wait.
    pub fn wait_for(&self, awaited: &AwaitedId, called: Instant) -> Option<u32> {
        while awaited.id.get().is_none() {
            let has_ended = !awaited.request.is_under_way() || called.elapsed() > TIMEOUT;
            let (began, activity) = (Instant::now(), self.pair());
            let mut idle_since = lock(&self.idle_since);
            *idle_since = (activity == Activity::Idle).then(|| idle_since.unwrap_or(began));
            let is_idle = idle_since.is_some_and(|since| since.max(called).elapsed() > IDLE);
            if has_ended || is_idle || activity == Activity::Stopping {
                break;
            }
            if awaited.id.get().is_none() {
                thread::sleep(POLL);
            }
        }
        self.forget(awaited);
        awaited.id.get().copied()
    }

    /// Takes a submission off the list, with those before it that are gone. Even a `Weak` holds a call's memory.
    fn forget(&self, done: &AwaitedId) {
        let is_over = |call: &Weak<JudgedCall>| {
            call.upgrade().is_none_or(|call| call.new_id.as_ref().is_some_and(|own| ptr::eq(own, done)))
        };
        let mut awaited = lock(&self.awaited);
        while awaited.front().is_some_and(is_over) {
            awaited.pop_front();
        }
        if awaited.is_empty() {
            awaited.shrink_to(MAX_COMPARED);
        }
    }

    fn waiting(&self) -> Vec<Arc<JudgedCall>> {
        let mut awaited = lock(&self.awaited);
        awaited.retain(|call| call.strong_count() > 0);
        awaited.iter().filter_map(Weak::upgrade).collect()
    }

    /// Gives each new job to a submission.
    fn pair(&self) -> Activity {
        let oldest = lock(&self.awaited).iter().find_map(Weak::upgrade);
        // Concurrent calls may be listed a little out of order.
        let (jobs, activity) = (self.look)(oldest.map_or(0, |call| call.input.now - 60));
        // Only now is the submission of each of those jobs sure to be listed.
        let calls = if jobs.is_empty() { Vec::new() } else { self.waiting() };
        for job in &jobs {
            let waiting = calls.iter().filter_map(|call| Some((call, call.new_id.as_ref()?)));
            let possible = waiting.filter(|(call, awaited)| {
                awaited.sender == job.sender && awaited.id.get().is_none() && call.input.now <= job.submitted
            });
            let best = possible
                .take(MAX_COMPARED)
                .min_by_key(|(call, _)| (differences(call, job), Reverse(call.input.now)));
            best.inspect(|(_, awaited)| _ = awaited.id.set(job.id));
        }
        activity
    }
}

/// In how many fields a job differs from what was passed on to Slurm. A record also has defaults, and so a field that it
/// has beyond those counts for less.
fn differences(call: &JudgedCall, job: &NewJob) -> (usize, Reverse<usize>) {
    let decided = call.decision.as_ref().filter(|_| call.mode == Mode::Enforce);
    let sent = decided.map_or(&call.input.request, |decision| &decision.job);
    let same = sent.iter().filter(|(field, value)| field.same(Some(value), job.record.get(*field))).count();
    (sent.iter().count() - same, Reverse(same))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use jobweir_policy::{Field, Input, Job};

    use super::*;
    use crate::judged_call::SharingJobs;

    fn job(nodes: i64) -> Job {
        Job::new().with(Field::Nodes, nodes)
    }

    fn submission(sender: u64, nodes: i64) -> Arc<JudgedCall> {
        let mut input = Input::default();
        input.request = job(nodes);
        let awaited = AwaitedId { id: OnceLock::new(), sender: Sender(sender), request: Request::default() };
        Arc::new(JudgedCall {
            input,
            decision: None,
            revision: "r".into(),
            job_id: None,
            array_job_id: None,
            new_id: Some(awaited),
            mode: Mode::Observe,
            others: SharingJobs::new(false),
            script_state: None,
        })
    }

    #[test]
    fn jobs_that_come_in_another_order_go_to_their_own_submissions() {
        let made = [(10, 2, 1), (11, 1, 3), (12, 1, 1), (13, 1, 1)];
        let new =
            |(id, sender, nodes)| NewJob { id, sender: Sender(sender), submitted: 0, record: job(nodes) };
        let jobs = Mutex::new(Vec::from(made.map(new)));
        let ids = NewIds::new(move |_| (std::mem::take(&mut *lock(&jobs)), Activity::Busy));
        let calls =
            [(1, 9), (1, 1), (1, 3), (2, 1), (1, 1), (3, 1)].map(|(sender, nodes)| submission(sender, nodes));
        calls.iter().for_each(|call| ids.expect(call));
        let found = calls.each_ref().map(|call| ids.wait_for(call.new_id.as_ref().unwrap(), Instant::now()));
        assert_eq!(found, [None, Some(12), Some(11), Some(10), Some(13), None]);
        assert!(calls.iter().all(|call| Arc::weak_count(call) == 0), "a call's memory is still held");
    }
}
