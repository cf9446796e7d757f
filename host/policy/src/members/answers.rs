//! What is known of a call's members beyond what its fields tell.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::jobs::JobChanges;
use super::{Bytes, Controller, Member, Object};

/// The members that a script read, and that the rest of an [`Input`](crate::Input) would give otherwise. With
/// them a journal's line is decided as it was in the controller.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(into = "Spelled", from = "Spelled")]
pub struct Answers {
    /// By object, key and name.
    values: BTreeMap<(Object, Bytes, Bytes), Option<Member>>,
    keys: BTreeMap<Object, Vec<Bytes>>,
    /// For each script, its calls since it last started. It is empty if the call left their state alone.
    pub calls: Vec<u64>,
    pub(crate) jobs: Option<JobChanges>,
}

/// JSON's objects take only strings as keys.
#[derive(Serialize, Deserialize)]
struct Spelled {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    values: Vec<(Object, Bytes, Bytes, Option<Member>)>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    keys: BTreeMap<Object, Vec<Bytes>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    calls: Vec<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    jobs: Option<JobChanges>,
}

impl Answers {
    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty() && self.keys.is_empty() && self.calls.is_empty() && self.jobs.is_none()
    }

    /// Adds the members and keys of another.
    pub fn extend(&mut self, other: Self) {
        self.values.extend(other.values);
        self.keys.extend(other.keys);
    }

    /// Says what a member is; `None` is nil.
    pub fn insert(&mut self, object: Object, key: &[u8], name: &[u8], value: Option<Member>) {
        self.values.insert((object, key.into(), name.into()), value);
    }

    /// Says by how many seconds the controller's clocks are ahead of UTC.
    pub fn set_utc_offset(&mut self, seconds: i32) {
        self.insert(Object::Call, b"", b"utc_offset", Some(Member::Number(seconds.into())));
    }

    /// Whether a controller now gives each of them.
    pub fn are_given_by(&self, controller: &dyn Controller) -> bool {
        self.values
            .iter()
            .all(|((object, key, name), value)| controller.get(*object, &key.0, &name.0) == *value)
            && self.keys.iter().all(|(object, keys)| controller.keys(*object) == *keys)
    }

    /// About how many bytes they take.
    pub fn size(&self) -> usize {
        const ENTRY: usize = 128;
        let values = self.values.iter().map(|((_, key, name), value)| {
            ENTRY + key.0.len() + name.0.len() + value.as_ref().map_or(0, Member::size)
        });
        let keys = self.keys.values().flatten().map(Bytes::size);
        values.chain(keys).chain(self.jobs.iter().map(JobChanges::size)).sum()
    }

    /// A member, if it is among them.
    pub fn get(&self, object: Object, key: &[u8], name: &[u8]) -> Option<&Option<Member>> {
        self.values.get(&(object, key.into(), name.into()))
    }

    /// The keys of an object, if they are among them.
    pub fn keys(&self, object: Object) -> Option<&Vec<Bytes>> {
        self.keys.get(&object)
    }

    /// Says what the keys of an object are.
    pub fn insert_keys(&mut self, object: Object, keys: Vec<Bytes>) {
        self.keys.insert(object, keys);
    }
}

impl From<Answers> for Spelled {
    fn from(Answers { values, keys, calls, jobs }: Answers) -> Self {
        let values = values.into_iter().map(|((object, key, name), value)| (object, key, name, value));
        Self { values: values.collect(), keys, calls, jobs }
    }
}

impl From<Spelled> for Answers {
    fn from(Spelled { mut values, mut keys, calls, mut jobs }: Spelled) -> Self {
        let id = |key: &Bytes| key.lossy().parse().ok();
        let ids = keys.remove(&Object::Job).map(|keys| keys.iter().filter_map(id).collect());
        let of_jobs = values.extract_if(.., |(object, ..)| *object == Object::Job);
        let of_jobs =
            Vec::from_iter(of_jobs.filter_map(|(_, key, name, value)| Some((id(&key)?, name, value))));
        if ids.is_some() || !of_jobs.is_empty() {
            jobs = Some(JobChanges::of_whole(ids, of_jobs));
        }
        let values = values.into_iter().map(|(object, key, name, value)| ((object, key, name), value));
        Self { values: values.collect(), keys, calls, jobs }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_jobs_in_a_journal_of_the_first_release_are_read() {
        let json = r#"{"values":[["job","10","user_id",7]],"keys":{"job":["10","9"]}}"#;
        let mut jobs = super::super::OtherJobs::default();
        assert!(jobs.follow(&serde_json::from_str::<Answers>(json).unwrap().jobs.unwrap()));
        assert_eq!(jobs.ids(None), Some(&[9, 10][..]));
        assert_eq!(jobs.get(None, 10, b"user_id"), Some(Some(Member::Number(7.0))));
    }

    #[test]
    fn every_kind_of_member_comes_back_from_json_as_it_was() {
        let latin = Bytes(b"caf\xe9".to_vec());
        let numbers = [0.0, -3.0, 0.5, (u64::MAX - 1) as f64, ((1_u64 << 63) + 4096) as f64];
        let others = [
            Member::Flag(true),
            Member::Text("7".into()),
            Member::Text(latin.clone()),
            Member::Texts(Vec::new()),
            Member::Texts(vec![latin.clone(), "a".into()]),
            Member::Texts(vec!["a".into()]),
        ];
        let members = numbers.map(Member::Number).into_iter().chain(others).map(Some).chain([None]);
        let mut answers = Answers::default();
        (0..).zip(members).for_each(|(name, member)| answers.insert(Object::Qos, &latin.0, &[name], member));
        answers.insert_keys(Object::Partition, vec![latin]);
        let json = serde_json::to_string(&answers).unwrap();
        assert_eq!(serde_json::from_str::<Answers>(&json).unwrap(), answers);
    }
}
