//! The jobs that Slurm has made since the last look, seen from outside a call.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use jobweir_policy::Job;

use super::lists::walk;
use super::{Call, Host, RawJob, abi, bytes};
use crate::encoding;

/// A digest of what a job's record repeats of its submission: the owner, the shell's session and the command line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sender(pub u64);

pub struct NewJob {
    pub id: u32,
    pub sender: Sender,
    pub submitted: i64,
    pub record: Job,
}

impl Sender {
    /// # Safety
    /// Its line is null, or a string.
    unsafe fn of(sender: &abi::Sender) -> Self {
        // SAFETY: the caller's promise.
        let line = unsafe { bytes(sender.submit_line) }.unwrap_or_default();
        let parts = (sender.owner, sender.session, sender.component, line);
        Self(BuildHasherDefault::<DefaultHasher>::default().hash_one(parts))
    }
}

impl Call<'_> {
    pub fn sender(&self) -> Sender {
        // SAFETY: the line is the request's, which nothing frees during the call.
        unsafe { Sender::of(&self.call.sender) }
    }
}

impl Host {
    /// The jobs that were submitted since the last look and since that time, oldest first, and what slurmctld was
    /// doing. This waits for slurmctld's locks, so it must not be used during a call.
    pub fn new_jobs(&self, since: i64) -> (Vec<NewJob>, abi::Activity) {
        let (mut jobs, mut activity) = (Vec::new(), abi::Activity::Idle);
        // SAFETY: the adapter holds the locks while it shows a job, and the job is copied meanwhile.
        unsafe {
            walk(
                |each, sink| activity = (self.adapter.new_jobs)(since, each, sink),
                |new: &abi::NewJob| {
                    let record = encoding::fields(&RawJob::new(self, new.job).unwrap_or_default(), false);
                    let (id, submitted) = (new.id, new.submitted);
                    jobs.push(NewJob { id, sender: Sender::of(&new.sender), submitted, record });
                },
            );
        }
        jobs.reverse();
        (jobs, activity)
    }
}
