//! The controller's other jobs, during one call.

use jobweir_policy::limits::{JobLimit, JobLimitName};

use super::lists::visit;
use super::{Call, RawJob, abi, text};

pub use super::abi::Queued;

impl Queued {
    pub fn unfinished_tasks(&self) -> i64 {
        if self.finished { 0 } else { self.tasks.into() }
    }
}

impl Call<'_> {
    /// The jobs in Slurm's list, perhaps only one user's. Those that have just ended are still there.
    pub fn queued_jobs(&self, owner: Option<u32>) -> Vec<Queued> {
        let mut jobs = Vec::new();
        // SAFETY: the call is in progress on this thread.
        unsafe { visit!(self.host.adapter, jobs(owner.unwrap_or(abi::ANYONE)), |job| jobs.push(*job)) };
        jobs
    }

    pub fn queued(&self, id: u32) -> Option<Queued> {
        let mut found = None;
        // SAFETY: as for `queued_jobs`.
        unsafe { visit!(self.host.adapter, job(id), |job| found = Some(*job)) };
        found
    }

    pub fn with_record<T>(&self, id: u32, read: impl FnOnce(&RawJob<'_>) -> T) -> Option<T> {
        let (mut read, mut found) = (Some(read), None);
        // SAFETY: as for `queued_jobs`. The job is read only while the adapter shows it.
        unsafe {
            visit!(self.host.adapter, record(id), |job| {
                found = self.raw_job(job).zip(read.take()).map(|(job, read)| read(&job));
            });
        }
        found
    }

    pub fn job_count(&self) -> usize {
        // SAFETY: as for `queued_jobs`.
        unsafe { (self.host.adapter.job_count)() as usize }
    }

    /// `MinJobAge`: for how many seconds a job stays in the list once it has ended. With 0, it stays.
    pub fn min_job_age(&self) -> i64 {
        // SAFETY: as for `queued_jobs`.
        unsafe { (self.host.adapter.min_job_age)().into() }
    }

    /// Whether slurmctld is at work on no other request. This may take 10 ms.
    pub fn is_alone(&self) -> bool {
        // SAFETY: as for `queued_jobs`.
        unsafe { (self.host.adapter.is_alone)() }
    }

    /// How many jobs Slurm has queued since it last reset its statistics.
    pub fn jobs_submitted(&self) -> u32 {
        // SAFETY: as for `queued_jobs`.
        unsafe { (self.host.adapter.jobs_submitted)() }
    }

    /// Slurm's limits on the number of the owner's jobs.
    pub fn job_limits(&self, associations: &[u32]) -> Vec<JobLimit> {
        let mut limits = Vec::new();
        let (ids, count) = (associations.as_ptr(), associations.len() as u32);
        // SAFETY: as for `queued_jobs`. The ids outlive the visit, and a fact's strings are copied during it.
        unsafe {
            visit!(self.host.adapter, job_limits(self.owner(), ids, count), |fact| {
                let [qos, account, partition] = [fact.qos, fact.account, fact.partition].map(|it| text(it));
                let (limit, used) = (fact.limit.into(), fact.used.into());
                let name = JobLimitName::ALL.get(fact.name as usize);
                limits.extend(name.map(|&name| JobLimit { name, qos, account, partition, limit, used }));
            });
        }
        limits
    }
}
