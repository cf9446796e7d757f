//! What scripts have read of the cluster's other jobs.
//!
//! A script may read all of them at every call. So the journal gets only what has changed since the call before.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Bytes, Controller, Member};

/// After so many calls, or bytes, all is forgotten. A journal that starts in between can be followed from there.
const MAX_CALLS: u64 = 1000;
const MAX_SIZE: usize = 64 << 20;
/// About what one member takes, besides its text.
const ENTRY: usize = 48;

/// One member of some jobs, by their ids.
type Values = Vec<(u32, Option<Member>)>;

/// The jobs as they were last read.
#[derive(Default)]
pub struct OtherJobs {
    /// In ascending order. `None` if they were never listed.
    ids: Option<Vec<u32>>,
    members: Vec<(Bytes, FxHashMap<u32, Option<Member>>)>,
    /// The calls that have read them.
    calls: u64,
    size: usize,
    /// What the call under way has found in the controller.
    changes: Option<JobChanges>,
}

/// What one call read that differs from what earlier calls had read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(into = "Spelled", try_from = "Spelled")]
pub struct JobChanges {
    /// How many those calls were. With 0, nothing is known from before.
    after: u64,
    /// The ids that have come and those that have gone, if the call listed the jobs.
    listed: Option<[Vec<u32>; 2]>,
    members: Vec<(Bytes, Values)>,
}

/// The entry of a member. A script reads so few that a search is the quickest.
fn entry<'l, T: Default>(list: &'l mut Vec<(Bytes, T)>, name: &[u8]) -> &'l mut T {
    let place = list.iter().position(|(known, _)| known.0 == name).unwrap_or_else(|| {
        list.push((name.into(), T::default()));
        list.len() - 1
    });
    &mut list[place].1
}

/// The ids that only the first list has. Both are in ascending order.
pub fn only_in(first: &[u32], second: &[u32]) -> Vec<u32> {
    let mut second = second.iter().peekable();
    let is_lacking = |id: &u32| {
        while second.next_if(|other| *other < id).is_some() {}
        second.peek() != Some(&id)
    };
    first.iter().copied().filter(is_lacking).collect()
}

impl OtherJobs {
    /// The ids in ascending order, if they are known.
    pub fn ids(&mut self, controller: Option<&dyn Controller>) -> Option<&[u32]> {
        if let Some(controller) = controller.filter(|_| self.changes().listed.is_none()) {
            let mut ids = controller.job_ids();
            ids.sort_unstable();
            let known = self.ids.as_deref().unwrap_or_default();
            let listed = [only_in(&ids, known), only_in(known, &ids)];
            self.forget(&listed[1]);
            (self.changes().listed, self.ids) = (Some(listed), Some(ids));
        }
        self.ids.as_deref()
    }

    /// A member of a job, if it is known.
    pub fn get(
        &mut self,
        controller: Option<&dyn Controller>,
        id: u32,
        name: &[u8],
    ) -> Option<Option<Member>> {
        let Some(controller) = controller else {
            return self.members.iter().find(|(known, _)| known.0 == name)?.1.get(&id).cloned();
        };
        self.changes();
        let (live, known) = (controller.job_member(id, name), entry(&mut self.members, name));
        if known.get(&id) != Some(&live) {
            known.insert(id, live.clone());
            self.size += ENTRY + live.as_ref().map_or(0, Member::size);
            entry(&mut self.changes().members, name).push((id, live.clone()));
        }
        Some(live)
    }

    fn changes(&mut self) -> &mut JobChanges {
        if self.changes.is_none() && (self.calls >= MAX_CALLS || self.size > MAX_SIZE) {
            *self = Self::default();
        }
        self.changes.get_or_insert_with(|| JobChanges { after: self.calls, ..JobChanges::default() })
    }

    fn forget(&mut self, ids: &[u32]) {
        for (_, values) in &mut self.members {
            ids.iter().for_each(|id| drop(values.remove(id)));
        }
    }

    /// Ends a call in the controller.
    pub(crate) fn take_changes(&mut self) -> Option<JobChanges> {
        self.changes.take().inspect(|_| self.calls += 1)
    }

    /// Takes what a recorded call read. Returns whether all the calls before it were taken too.
    pub(crate) fn follow(&mut self, changes: &JobChanges) -> bool {
        if changes.after == 0 {
            *self = Self::default();
        }
        if let Some([added, removed]) = &changes.listed {
            let mut ids = only_in(self.ids.as_deref().unwrap_or_default(), removed);
            ids.extend(only_in(added, &ids));
            ids.sort();
            self.forget(removed);
            self.ids = Some(ids);
        }
        for (name, values) in &changes.members {
            entry(&mut self.members, &name.0).extend(values.iter().cloned());
        }
        let is_in_step = self.calls == changes.after;
        self.calls += u64::from(is_in_step);
        is_in_step
    }
}

impl JobChanges {
    /// About how many bytes they take.
    pub(super) fn size(&self) -> usize {
        let values = self.members.iter().flat_map(|(_, values)| values);
        let ids = self.listed.iter().flatten().map(|ids| size_of_val(&ids[..]));
        values.map(|(_, value)| ENTRY + value.as_ref().map_or(0, Member::size)).chain(ids).sum()
    }

    /// The jobs as journals of jobweir 0.1 hold them: in full on each line, among the other members.
    pub(super) fn of_whole(ids: Option<Vec<u32>>, values: Vec<(u32, Bytes, Option<Member>)>) -> Self {
        let mut changes = Self { listed: ids.map(|ids| [ids, Vec::new()]), ..Self::default() };
        changes.listed.iter_mut().for_each(|[ids, _]| ids.sort_unstable());
        values
            .into_iter()
            .for_each(|(id, name, value)| entry(&mut changes.members, &name.0).push((id, value)));
        changes
    }
}

/// In JSON, neighbours that are alike become one range of ids.
#[derive(Serialize, Deserialize)]
struct Spelled {
    after: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    listed: Option<[Vec<[u32; 2]>; 2]>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    members: BTreeMap<String, Vec<(u32, u32, Option<Member>)>>,
}

impl From<JobChanges> for Spelled {
    fn from(JobChanges { after, listed, members }: JobChanges) -> Self {
        let of_ids = |ids: Vec<u32>| {
            ids.chunk_by(|id, next| next - id == 1).map(|run| [run[0], run[run.len() - 1]]).collect()
        };
        let of_values = |(name, mut values): (Bytes, Values)| {
            values.sort_by_key(|(id, _)| *id);
            let runs = values.chunk_by(|(id, value), (next, other)| next - id == 1 && value == other);
            let runs = runs.map(|run| (run[0].0, run[run.len() - 1].0, run[0].1.clone()));
            (name.lossy().into_owned(), runs.collect())
        };
        let members = members.into_iter().map(of_values).collect();
        Self { after, listed: listed.map(|lists| lists.map(of_ids)), members }
    }
}

impl TryFrom<Spelled> for JobChanges {
    type Error = &'static str;

    fn try_from(Spelled { after, listed, members }: Spelled) -> Result<Self, Self::Error> {
        let length = |first: u32, last: u32| last.saturating_sub(first) as usize + 1;
        let ids =
            listed.iter().flatten().flatten().map(|[first, last]| length(*first, *last) * size_of::<u32>());
        let values = members.values().flatten().map(|(first, last, value)| {
            length(*first, *last).saturating_mul(ENTRY + value.as_ref().map_or(0, Member::size))
        });
        if ids.chain(values).fold(0, usize::saturating_add) > 4 * MAX_SIZE {
            return Err("it tells of more jobs than a script can read");
        }
        let of_ids = |runs: Vec<[u32; 2]>| {
            let mut ids = Vec::from_iter(runs.into_iter().flat_map(|[first, last]| first..=last));
            ids.sort_unstable();
            ids
        };
        let of_values = |(name, runs): (String, Vec<(u32, u32, Option<Member>)>)| {
            let each = |(first, last, value): (u32, u32, Option<Member>)| {
                (first..=last).map(move |id| (id, value.clone()))
            };
            (name.as_str().into(), runs.into_iter().flat_map(each).collect())
        };
        let members = members.into_iter().map(of_values).collect();
        Ok(Self { after, listed: listed.map(|lists| lists.map(of_ids)), members })
    }
}

#[cfg(test)]
mod tests {
    use super::super::Object;
    use super::*;

    /// Jobs by id, each with its owner.
    struct Queue(BTreeMap<u32, u32>);

    impl Controller for Queue {
        fn get(&self, _: Object, _: &[u8], _: &[u8]) -> Option<Member> {
            None
        }

        fn keys(&self, _: Object) -> Vec<Bytes> {
            Vec::new()
        }

        fn job_ids(&self) -> Vec<u32> {
            self.0.keys().rev().copied().collect()
        }

        fn job_member(&self, id: u32, _: &[u8]) -> Option<Member> {
            Some(Member::Number((*self.0.get(&id)?).into()))
        }
    }

    fn owners(
        jobs: &mut OtherJobs,
        controller: Option<&dyn Controller>,
    ) -> Vec<(u32, Option<Option<Member>>)> {
        let ids = jobs.ids(controller).unwrap().to_vec();
        ids.into_iter().map(|id| (id, jobs.get(controller, id, b"user_id"))).collect()
    }

    #[test]
    fn the_changes_are_few_and_give_a_replay_what_each_call_read() {
        let (mut rng, mut queue) = (fastrand::Rng::with_seed(1), Queue((1..300).map(|id| (id, 7)).collect()));
        let [mut live, mut replayed, mut late] = <[OtherJobs; 3]>::default();
        for call in 0..MAX_CALLS + 2 {
            queue.0.remove(&rng.u32(1..400));
            queue.0.insert(rng.u32(1..400), rng.u32(..3));
            let read = owners(&mut live, Some(&queue));
            let json = serde_json::to_string(&live.take_changes().unwrap()).unwrap();
            assert!(json.len() < 150 || call == MAX_CALLS, "{json}");
            let changes = serde_json::from_str(&json).unwrap();
            assert!(replayed.follow(&changes));
            assert_eq!(owners(&mut replayed, None), read);
            assert_eq!(call > 0 && late.follow(&changes), call >= MAX_CALLS);
        }
    }

    #[test]
    fn a_short_line_cannot_claim_billions_of_jobs() {
        let json = r#"{"after":0,"members":{"user_id":[[1,4000000000,7]]}}"#;
        assert!(serde_json::from_str::<JobChanges>(json).is_err());
    }
}
