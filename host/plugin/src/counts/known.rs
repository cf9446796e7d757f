//! The groups of the jobs in Slurm's list, and how many jobs each group has.

use std::collections::HashMap;
use std::hash::{BuildHasher as _, Hash as _, Hasher as _, RandomState};
use std::sync::Arc;
use std::time::{Duration, Instant};

use jobweir_policy::ir::JobState;
use jobweir_policy::{ClusterFacts, Field, Input, Job, Policy, Record, counted_in};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Group, Groups, NotYet};
use crate::active_policy::ActivePolicy;
use crate::cipher::NoteCipher;
use crate::encoding;
use crate::logins::{Logins, Lookup};
use crate::slurm::{Call, Queued, RawJob};

/// How long one call puts jobs to the policy. The next call goes on from there.
const MAX_TIME: Duration = Duration::from_millis(700);
/// How many kinds of record are remembered.
const MAX_KINDS: usize = 20_000;

/// Puts jobs to the policy.
pub struct Sorter<'s> {
    active: &'s ActivePolicy,
    logins: &'s Logins,
    cipher: Option<&'s NoteCipher>,
    /// The call's own owner, and a call by them without a job.
    owner: (u32, Input),
    began: Instant,
}

impl<'s> Sorter<'s> {
    pub fn new(
        active: &'s ActivePolicy,
        logins: &'s Logins,
        cipher: Option<&'s NoteCipher>,
        owner: u32,
        input: &Input,
    ) -> Self {
        let mut blank = Input::default();
        (blank.cluster, blank.release) = (Arc::clone(&input.cluster), input.release);
        (blank.user, blank.user_facts.groups) = (input.user.clone(), input.user_facts.groups.clone());
        Self { active, logins, cipher, owner: (owner, blank), began: Instant::now() }
    }

    pub fn policy(&self) -> &'s Policy {
        self.active.revision.policy()
    }

    pub(super) fn revision(&self) -> &'s str {
        self.active.revision.digest()
    }

    /// Whether a group's count has `Within`.
    pub(super) fn is_rate(&self, group: &Group) -> bool {
        self.policy().ir().counts.iter().any(|count| count.identity == group.count && count.within.is_some())
    }

    pub(super) fn groups(&self, by_owner: &Input, owner: u32, record: &Record) -> Groups {
        let group = |(index, key): (usize, _)| {
            let count = &self.policy().ir().counts[index];
            Group { count: count.identity.clone(), owner: count.is_per_user().then_some(owner), key }
        };
        counted_in(self.policy(), by_owner, record).into_iter().map(group).collect()
    }

    fn groups_of(&self, owner: u32, record: &RawJob<'_>) -> Result<Groups, NotYet> {
        let mut input = self.owner.1.with_request(Job::new());
        input.user_facts.uid = Some(owner.into());
        match self.active.counts_read_logins.then(|| self.logins.get(owner)) {
            Some(Lookup::Known(login)) => {
                (input.user, input.user_facts.groups) = (login.name.clone(), login.groups.clone())
            }
            Some(Lookup::Pending) => {
                return Err(NotYet("the job policy is looking up the owners of jobs; try again"));
            }
            _ if owner != self.owner.0 => (input.user, input.user_facts.groups) = Default::default(),
            _ => {}
        }
        Ok(self.groups(&input, owner, &encoding::record(record, self.active, self.cipher, false)))
    }
}

/// A job, or all of an array, that was not in the list before.
pub(super) struct Arrival {
    pub id: u32,
    pub owner: u32,
    pub at: i64,
    pub tasks: i64,
    pub groups: Groups,
    /// The ids of its records.
    pub records: Vec<u32>,
}

struct Known {
    listed: Queued,
    groups: Groups,
    is_stale: bool,
}

#[derive(Default)]
pub(super) struct KnownJobs {
    revision: String,
    cluster: Arc<ClusterFacts>,
    jobs: FxHashMap<u32, Known>,
    jobs_of_owners: FxHashMap<u32, usize>,
    /// The running tasks of each group, and the pending ones.
    totals: HashMap<Group, [i64; 2]>,
    /// The groups for a digest of a record.
    kinds: FxHashMap<u64, Groups>,
    hasher: RandomState,
}

impl KnownJobs {
    /// Starts afresh under another policy or on other nodes, and when most of the jobs that it knows have gone.
    pub fn renew(&mut self, revision: &str, cluster: &Arc<ClusterFacts>, jobs_in_the_list: usize) {
        let is_alike = Arc::ptr_eq(&self.cluster, cluster) || self.cluster.partitions == cluster.partitions;
        if self.revision != revision || !is_alike || self.jobs.len() > 2 * jobs_in_the_list + 1000 {
            *self = Self { revision: revision.to_owned(), ..Self::default() };
        }
        self.cluster = Arc::clone(cluster);
    }

    /// The tasks in a group, without those of one job.
    pub fn count(&self, group: &Group, state: Option<JobState>, without: Option<&Queued>) -> i64 {
        let mut tasks = self.totals.get(group).copied().unwrap_or_default();
        let own = without.and_then(|job| self.jobs.get(&job.id)).filter(|it| it.groups.contains(group));
        own.inspect(|own| tasks[usize::from(own.listed.pending)] -= own.listed.unfinished_tasks());
        state.map_or(tasks[0] + tasks[1], |state| tasks[usize::from(state == JobState::Pending)])
    }

    /// The groups of a job as its record now stands.
    pub fn groups_of(
        &mut self,
        call: &Call<'_>,
        sorter: &Sorter<'_>,
        id: u32,
        owner: u32,
    ) -> Result<Groups, NotYet> {
        let of_record = |record: &RawJob<'_>| {
            let mut hasher = self.hasher.build_hasher();
            (owner, record.batch).hash(&mut hasher);
            let matters = |field| field == Field::AdminComment || sorter.policy().goes_by(field);
            record.values(matters).for_each(|value| value.hash(&mut hasher));
            if matters(Field::Arguments) || matters(Field::ArgumentCount) {
                record.argv().for_each(|word| word.hash(&mut hasher));
            }
            if let Some(groups) = self.kinds.get(&hasher.finish()) {
                return Ok(Arc::clone(groups));
            }
            if self.kinds.len() == MAX_KINDS {
                self.kinds.clear();
            }
            let groups = sorter.groups_of(owner, record)?;
            Ok(Arc::clone(self.kinds.entry(hasher.finish()).or_insert(groups)))
        };
        call.with_record(id, of_record).unwrap_or_else(|| Ok(Groups::default()))
    }

    /// Brings these jobs up to date, as far as the time allows, and gives those that are new.
    pub fn see(
        &mut self,
        call: &Call<'_>,
        sorter: &Sorter<'_>,
        listed: &[Queued],
        now: i64,
    ) -> (Vec<Arrival>, Result<(), NotYet>) {
        let longest = sorter.policy().ir().counts.iter().filter_map(|count| count.within).max();
        let (mut arrivals, mut result) = (HashMap::<_, Arrival>::new(), Ok(()));
        for job in listed {
            let known = self.jobs.get(&job.id);
            if known.is_some_and(|known| known.listed == *job && !known.is_stale) {
                continue;
            }
            if sorter.began.elapsed() > MAX_TIME {
                result = Err(NotYet("the job policy is counting the queued jobs; try again"));
                break;
            }
            let is_new = !job.requeued && known.is_none_or(|known| known.listed.submitted != job.submitted);
            let matters =
                !job.finished || is_new && longest.is_some_and(|window| job.submitted >= now - window);
            let groups =
                if matters { self.groups_of(call, sorter, job.id, job.owner) } else { Ok(Groups::default()) };
            let groups = match groups {
                Ok(groups) => groups,
                Err(not_yet) => {
                    result = Err(not_yet);
                    continue;
                }
            };
            if is_new && !groups.is_empty() {
                let Queued { array_id: id, owner, submitted: at, .. } = *job;
                let first =
                    || Arrival { id, owner, at, tasks: 0, groups: Arc::clone(&groups), records: Vec::new() };
                let arrival = arrivals.entry((id, Arc::clone(&groups))).or_insert_with(first);
                arrival.tasks += i64::from(job.tasks);
                arrival.records.push(job.id);
            }
            self.put(job, groups);
        }
        (arrivals.into_values().collect(), result)
    }

    pub fn mark_changed(&mut self, id: u32) {
        self.jobs.entry(id).and_modify(|known| known.is_stale = true);
    }

    /// Gives a known job its new groups. One that is not known is left for a walk to find.
    pub fn refresh(&mut self, job: &Queued, groups: Groups) {
        if self.jobs.contains_key(&job.id) {
            self.put(job, groups);
        }
    }

    /// Forgets those of an owner's jobs, or of everyone's, that are no longer listed.
    pub fn keep_only(&mut self, owner: Option<u32>, listed: &[Queued]) {
        let known =
            owner.map_or(self.jobs.len(), |owner| self.jobs_of_owners.get(&owner).copied().unwrap_or(0));
        if known == listed.len() {
            return;
        }
        let ids = FxHashSet::from_iter(listed.iter().map(|job| job.id));
        let is_gone =
            |id: &u32, job: &mut Known| owner.is_none_or(|it| it == job.listed.owner) && !ids.contains(id);
        Vec::from_iter(self.jobs.extract_if(is_gone)).iter().for_each(|(_, gone)| self.add_up(gone, -1));
    }

    fn put(&mut self, job: &Queued, groups: Groups) {
        let known = Known { listed: *job, groups, is_stale: false };
        self.add_up(&known, 1);
        self.jobs.insert(job.id, known).inspect(|old| self.add_up(old, -1));
    }

    fn add_up(&mut self, job: &Known, sign: i64) {
        let of_owner = self.jobs_of_owners.entry(job.listed.owner).or_default();
        *of_owner = of_owner.saturating_add_signed(sign as isize);
        for group in job.groups.iter() {
            let tasks = self.totals.entry(group.clone()).or_default();
            tasks[usize::from(job.listed.pending)] += sign * job.listed.unfinished_tasks();
            if *tasks == [0, 0] {
                self.totals.remove(group);
            }
        }
    }
}
