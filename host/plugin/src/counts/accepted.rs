//! The submissions that the policy has accepted, until Slurm's list shows what became of them.
//!
//! Slurm queues a job only after it has let go of the lock under which it called the plugin. It may also refuse the
//! job by itself, or have been asked only to test it. It tells a plugin of none of these.

use std::cell::LazyCell;

use jobweir_policy::ir::JobState;
use serde::{Deserialize, Serialize};

use super::known::Arrival;
use super::{Group, Groups};
use crate::request::Request;

/// No request waits longer than this for its turn, in seconds.
const LONGEST_REQUEST: i64 = 60;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Submission {
    pub at: i64,
    owner: u32,
    pub groups: Groups,
    pub tasks: i64,
    /// Whether Slurm queued a job between this call and the next, once that is known.
    was_queued: Option<bool>,
    /// Slurm's tally of jobs at the time.
    #[serde(skip)]
    tally: Option<u32>,
    #[serde(skip)]
    request: Request,
    /// Whether a job like it has come into the list. That job may be from another request that is just like this one.
    #[serde(skip)]
    is_found: bool,
}

impl Submission {
    pub fn new(at: i64, owner: u32, groups: Groups, tasks: i64, tally: u32) -> Self {
        let request = Request::current();
        Self { at, owner, groups, tasks, was_queued: None, tally: Some(tally), request, is_found: false }
    }

    fn is_under_way(&self) -> bool {
        self.request.is_under_way()
    }

    fn is_of_this_request(&self) -> bool {
        self.request.is_current()
    }

    fn is_like(&self, owner: u32, groups: &Groups, tasks: i64) -> bool {
        (self.owner, &self.groups, self.tasks) == (owner, groups, tasks)
    }
}

#[derive(Default)]
pub(super) struct Accepted {
    all: Vec<Submission>,
    /// Whether any has been added since they were last stored.
    pub has_changed: bool,
}

impl Accepted {
    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn add(&mut self, submission: Submission) {
        self.all.push(submission);
        self.has_changed = true;
    }

    pub fn unfound(&self) -> impl Iterator<Item = &Submission> {
        self.all.iter().filter(|submission| !submission.is_found)
    }

    /// The tasks in a group that this request is about to queue, and those that other requests may be.
    pub fn count(&self, group: &Group, state: Option<JobState>) -> [i64; 2] {
        let mut tasks = [0, 0];
        let coming = self.unfound().filter(|it| it.is_under_way() && state != Some(JobState::Running));
        for submission in coming.filter(|submission| submission.groups.contains(group)) {
            tasks[usize::from(!submission.is_of_this_request())] += submission.tasks;
        }
        tasks
    }

    pub fn find(&mut self, job: &Arrival) {
        let could_be_it = |it: &&mut Submission| {
            !it.is_found && it.at <= job.at && it.is_like(job.owner, &job.groups, job.tasks)
        };
        if let Some(submission) = self.all.iter_mut().filter(could_be_it).min_by_key(|it| it.is_under_way()) {
            submission.is_found = true;
        }
    }

    /// Tells from Slurm's tally of jobs what came of the earlier requests. A job cannot be queued without a call, so
    /// this is done at each.
    pub fn follow(&mut self, tally: u32, is_alone: impl Fn() -> bool) {
        let is_alone = LazyCell::new(is_alone);
        for earlier in self.all.iter_mut().filter(|it| it.was_queued.is_none() && !it.is_of_this_request()) {
            let has_risen = earlier.tally.is_some_and(|before| tally > before);
            if has_risen || !earlier.is_under_way() || *is_alone {
                (earlier.was_queued, self.has_changed) = (Some(has_risen), true);
            }
        }
    }

    pub fn end_other_requests(&mut self) {
        self.all
            .iter_mut()
            .filter(|it| !it.is_of_this_request())
            .for_each(|it| it.request = Request::default());
    }

    /// After a walk over an owner's jobs, or everyone's, drops the submissions whose requests have ended. Returns those
    /// whose jobs may have run and left the list unseen.
    pub fn settle(&mut self, owner: Option<u32>, now: i64, min_job_age: i64) -> Vec<Submission> {
        let has_ended = |it: &mut Submission| {
            owner.is_none_or(|owner| owner == it.owner)
                && (!it.is_under_way() || now - it.at > LONGEST_REQUEST)
        };
        let mut ended = Vec::from_iter(self.all.extract_if(.., has_ended));
        self.has_changed |= !ended.is_empty();
        ended.retain(|ended| {
            // The job that was found may be this one's, and then the other's is still to come.
            let is_its_twin =
                |it: &&mut Submission| it.is_found && it.is_like(ended.owner, &ended.groups, ended.tasks);
            let twin = self.all.iter_mut().find(is_its_twin).filter(|_| !ended.is_found);
            let is_lost = twin.map(|twin| twin.is_found = false).is_none() && !ended.is_found;
            is_lost && ended.was_queued == Some(true) && min_job_age > 0 && now - ended.at >= min_job_age
        });
        ended
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::thread;

    use super::*;

    fn group() -> Group {
        Group { count: "all".into(), owner: Some(7), key: "".into() }
    }

    /// A submission whose request lasts until the sender is dropped and the thread is joined.
    fn under_way(at: i64) -> (Submission, impl FnOnce()) {
        let ((send, receive), (end, wait)) = (mpsc::channel(), mpsc::channel::<()>());
        let thread = thread::spawn(move || {
            send.send(Submission::new(at, 7, [group()].into(), 1, 5)).unwrap();
            wait.recv().unwrap_err();
        });
        (receive.recv().unwrap(), move || {
            drop(end);
            thread.join().unwrap();
        })
    }

    #[test]
    fn a_job_that_is_found_for_the_wrong_request_leaves_the_other_counted() {
        let ((slow, end_slow), (quick, end_quick), mut accepted) =
            (under_way(100), under_way(100), Accepted::default());
        accepted.add(slow);
        accepted.add(quick);
        assert_eq!(accepted.count(&group(), None), [0, 2]);
        accepted.find(&Arrival {
            id: 1,
            owner: 7,
            at: 100,
            tasks: 1,
            groups: [group()].into(),
            records: vec![1],
        });
        end_quick();
        assert!(accepted.settle(None, 101, 300).is_empty());
        assert_eq!(accepted.count(&group(), None), [0, 1]);
        end_slow();
        assert!(accepted.settle(None, 101, 300).is_empty());
        assert_eq!(accepted.len(), 0);
    }

    #[test]
    fn only_a_job_that_slurm_may_have_forgotten_is_taken_to_have_run() {
        for (now, tally, lost) in [(399, 6, 0), (400, 6, 1), (400, 5, 0)] {
            let ((submission, end), mut accepted) = (under_way(100), Accepted::default());
            accepted.add(submission);
            end();
            accepted.follow(tally, || false);
            assert!(accepted.settle(Some(8), now, 300).is_empty());
            assert_eq!(accepted.settle(Some(7), now, 300).len(), lost);
        }
    }
}
