//! Counts the other jobs, for a policy that has `counts`.
//!
//! Slurm's list of jobs is the truth. It is walked only when a rule reads a count, and each job is put to the policy
//! only once. `docs/internals-counts.md` tells how submissions that are not yet in that list are allowed for.

mod accepted;
mod known;
mod recent;
mod stored;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jobweir_policy::syntax::array;
use jobweir_policy::{Decision, Field, Input, Record, Text, decide};
use serde::{Deserialize, Serialize};

use self::accepted::{Accepted, Submission};
use self::known::KnownJobs;
pub use self::known::Sorter;
use self::recent::Recent;
use self::stored::Store;
use crate::slurm::{Call, Queued};

/// With so many submissions unaccounted for, the whole list is walked even though no rule asks.
const MAX_ACCEPTED: usize = 256;

/// The jobs that are counted together.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
struct Group {
    /// The count's identity, so that a tally does not outlast an edit of what it counts.
    count: Text,
    owner: Option<u32>,
    key: Text,
}

type Groups = Arc<[Group]>;

/// The figures cannot be told yet, and the client should try again.
pub struct NotYet(pub &'static str);

pub struct Counts {
    state: Arc<Mutex<State>>,
    store: Arc<Store>,
}

#[derive(Default)]
struct State {
    known: KnownJobs,
    recent: Recent,
    accepted: Accepted,
    /// The job of the last update, with that update's time and the job's groups before it.
    updated: Option<(u32, i64, Groups)>,
    /// Whose jobs have been walked for the request under way; `None` stands for everyone's.
    walked: BTreeSet<Option<u32>>,
    /// The figures that were needed for it.
    asked: BTreeSet<(usize, Text)>,
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Counts {
    /// Keeps the recent submissions in a file, from a thread of its own.
    pub fn start(file: PathBuf, log_error: impl Fn(&str) + Send + Sync + 'static) -> io::Result<Self> {
        let state = Arc::default();
        Ok(Self { store: Store::start(file, &state, log_error)?, state })
    }

    pub fn save(&self) {
        self.store.save(&self.state);
    }

    /// Waits for the other calls, since each must count those before it.
    pub fn turn<'t>(&'t self, call: &Call<'_>, sorter: Sorter<'t>, input: &Input) -> Turn<'t> {
        let mut state = lock(&self.state);
        state.known.renew(sorter.revision(), &input.cluster, call.job_count());
        state.recent.forget_old(sorter.policy(), input.now);
        if call.is_first() {
            state.accepted.follow(call.jobs_submitted(), || call.is_alone());
        }
        // Nothing else changes the list while an update lasts.
        if call.is_first() || call.job_id().is_none() {
            (state.walked, state.asked) = Default::default();
        }
        let mut turn = Turn { state, sorter, unsure: BTreeMap::new() };
        turn.follow_last_update(call);
        turn
    }
}

/// One call's use of the counts.
pub struct Turn<'t> {
    state: MutexGuard<'t, State>,
    sorter: Sorter<'t>,
    /// For each figure in the input, how many more jobs Slurm may be about to queue.
    unsure: BTreeMap<Text, i64>,
}

impl Turn<'_> {
    /// Gives the input the figures that earlier tasks of the same update needed, so that equal ones share a decision.
    pub fn prepare(&mut self, call: &Call<'_>, input: &mut Input) -> Result<(), NotYet> {
        let Some(id) = call.job_id() else { return Ok(()) };
        input.tasks = call.queued(id).map(|job| job.tasks.into());
        // If its groups are not known yet, any that it has after the update are new.
        let groups = self.state.known.groups_of(call, &self.sorter, id, call.owner()).unwrap_or_default();
        self.state.updated = Some((id, input.now, groups));
        self.fill(call, input, self.state.asked.clone())
    }

    /// Adds the figures that the rules read to the input, and gives the decision for them. Scripts start afresh for it.
    pub fn decide(
        &mut self,
        call: &Call<'_>,
        input: &mut Input,
        is_enforced: bool,
    ) -> Result<Decision, NotYet> {
        let policy = self.sorter.policy();
        let decision = loop {
            let decision = decide(policy, input);
            if decision.missing_counts.is_empty() {
                break decision;
            }
            self.fill(call, input, decision.missing_counts)?;
        };
        if self.unsure.is_empty() || !is_enforced {
            return Ok(decision);
        }
        let mut with_them = input.clone();
        self.unsure
            .iter()
            .for_each(|(entry, more)| *with_them.counts.entry(entry.clone()).or_default() += more);
        let other = decide(policy, &with_them);
        let outcome =
            |it: &Decision| (it.is_accepted(), it.queue.clone(), it.writes.clone(), it.variables.clone());
        if outcome(&other) == outcome(&decision) {
            return Ok(decision);
        }
        if call.is_alone() {
            // Those have ended, so the list tells what became of them.
            self.state.accepted.end_other_requests();
            self.state.walked.clear();
            self.unsure.clear();
            input.counts.clear();
            return self.decide(call, input, is_enforced);
        }
        Err(NotYet("this job's answer depends on others that are being submitted; try again"))
    }

    /// Counts an accepted submission until Slurm's list shows what became of it.
    pub fn accept(&mut self, call: &Call<'_>, input: &Input, decision: &Decision) {
        if input.record.is_some() || !decision.is_accepted() {
            return;
        }
        let record = Record::after(self.sorter.policy(), input, decision);
        let groups = self.sorter.groups(input, call.owner(), &record);
        if groups.is_empty() {
            return;
        }
        let is_crowded = self.state.accepted.len() >= MAX_ACCEPTED;
        // Slurm forgets a finished job, so the owner's earlier ones are noted while they are there.
        if is_crowded || groups.iter().any(|group| self.sorter.is_rate(group)) {
            let _ = self.walk(call, (!is_crowded).then(|| call.owner()), input.now);
        }
        let tasks = decision.job.text(Field::Array).and_then(|indices| array::tasks(indices)).unwrap_or(1);
        self.state.accepted.add(Submission::new(
            input.now,
            call.owner(),
            groups,
            tasks,
            call.jobs_submitted(),
        ));
    }

    fn fill(
        &mut self,
        call: &Call<'_>,
        input: &mut Input,
        wanted: BTreeSet<(usize, Text)>,
    ) -> Result<(), NotYet> {
        let own = call.job_id().and_then(|id| call.queued(id));
        for (index, key) in wanted {
            let count = &self.sorter.policy().ir().counts[index];
            let owner = count.is_per_user().then(|| call.owner());
            self.walk(call, owner, input.now)?;
            let group = Group { count: count.identity.clone(), owner, key: key.clone() };
            let State { known, recent, accepted, asked, .. } = &mut *self.state;
            let listed = match count.within {
                Some(window) => recent.count(&group, input.now - window, own.as_ref()),
                None => known.count(&group, count.state, own.as_ref()),
            };
            let [same_request, other_requests] = accepted.count(&group, count.state);
            input.counts.insert(count.entry(&key), listed + same_request);
            self.unsure.extend((other_requests > 0).then(|| (count.entry(&key), other_requests)));
            asked.insert((index, key));
        }
        Ok(())
    }

    fn walk(&mut self, call: &Call<'_>, owner: Option<u32>, now: i64) -> Result<(), NotYet> {
        if self.state.walked.contains(&owner) || self.state.walked.contains(&None) {
            return Ok(());
        }
        let listed = call.queued_jobs(owner);
        self.see(call, &listed, now)?;
        let State { known, recent, accepted, walked, .. } = &mut *self.state;
        known.keep_only(owner, &listed);
        for lost in accepted.settle(owner, now, call.min_job_age()) {
            let rates = lost.groups.iter().filter(|group| self.sorter.is_rate(group));
            rates.for_each(|group| recent.add_unseen(group, lost.at, lost.tasks));
        }
        walked.insert(owner);
        Ok(())
    }

    /// Brings what is known of these jobs up to date.
    fn see(&mut self, call: &Call<'_>, listed: &[Queued], now: i64) -> Result<(), NotYet> {
        let State { known, recent, accepted, .. } = &mut *self.state;
        let (arrivals, result) = known.see(call, &self.sorter, listed, now);
        for job in arrivals {
            accepted.find(&job);
            job.groups
                .iter()
                .filter(|group| self.sorter.is_rate(group))
                .for_each(|group| recent.add(group, &job));
        }
        result
    }

    /// Slurm has carried out the last update by now. One that brought a job into a rate counts as a submission.
    fn follow_last_update(&mut self, call: &Call<'_>) {
        let Some((id, at, before)) = self.state.updated.take() else { return };
        self.state.known.mark_changed(id);
        let Some(job) = call.queued(id) else { return };
        let State { known, recent, .. } = &mut *self.state;
        let Ok(now) = known.groups_of(call, &self.sorter, id, job.owner) else { return };
        for group in now.iter().filter(|group| !before.contains(group) && self.sorter.is_rate(group)) {
            recent.add_updated(group, &job, at);
        }
        known.refresh(&job, now);
    }
}
