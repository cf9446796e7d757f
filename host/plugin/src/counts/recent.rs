//! The submissions that a count with `Within` looks back on. Slurm's list may have forgotten their jobs.

use std::collections::{BTreeMap, HashMap};

use jobweir_policy::Policy;

use super::Group;
use super::known::Arrival;
use crate::slurm::Queued;

/// By a job's id, or below 0 if that is not known: when it was submitted, and its tasks.
pub(super) type Submissions = BTreeMap<i64, (i64, i64)>;

#[derive(Default)]
pub(super) struct Recent {
    pub groups: HashMap<Group, Submissions>,
    /// Whether any has been added since they were last stored.
    pub has_changed: bool,
    tidied_at: i64,
}

impl Recent {
    /// The tasks that were submitted after a time, without those of one job.
    pub fn count(&self, group: &Group, since: i64, without: Option<&Queued>) -> i64 {
        let Some(submissions) = self.groups.get(group) else { return 0 };
        let tasks = |(at, tasks): &(i64, i64)| if *at > since { *tasks } else { 0 };
        let own = without.and_then(|job| {
            let entry = [job.id, job.array_id].into_iter().find_map(|id| submissions.get(&id.into()))?;
            Some(tasks(entry).min(job.tasks.into()))
        });
        submissions.values().map(tasks).sum::<i64>() - own.unwrap_or(0)
    }

    pub fn add(&mut self, group: &Group, job: &Arrival) {
        let submissions = self.of(group);
        // A task that an update brought here has an entry of its own.
        let own = job.records.iter().filter(|id| **id != job.id && submissions.contains_key(&(**id).into()));
        let tasks = job.tasks - own.count() as i64;
        let entry = submissions.entry(job.id.into()).or_insert((job.at, tasks));
        *entry = (entry.0.max(job.at), entry.1.max(tasks));
    }

    pub fn add_updated(&mut self, group: &Group, job: &Queued, at: i64) {
        self.of(group).insert(job.id.into(), (at, job.tasks.into()));
    }

    pub fn add_unseen(&mut self, group: &Group, at: i64, tasks: i64) {
        self.of(group).entry(-at).or_insert((at, 0)).1 += tasks;
    }

    /// Once a minute, drops what no count looks back on.
    pub fn forget_old(&mut self, policy: &Policy, now: i64) {
        if now.abs_diff(self.tidied_at) < 60 {
            return;
        }
        self.tidied_at = now;
        self.groups.retain(|group, submissions| {
            let count = policy.ir().counts.iter().find(|count| count.identity == group.count);
            let window = count.and_then(|count| count.within).unwrap_or(0);
            submissions.retain(|_, (at, _)| *at > now - window);
            !submissions.is_empty()
        });
    }

    fn of(&mut self, group: &Group) -> &mut Submissions {
        self.has_changed = true;
        self.groups.entry(group.clone()).or_default()
    }
}
