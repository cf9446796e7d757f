//! Everything that a decision depends on, besides the policy.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::members::Answers;
use crate::{ClusterFacts, Field, Job, Note, Release, Text, UserFacts};

/// One call from Slurm.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Input {
    /// What the call carried, as it was delivered. On an update, only the fields named.
    pub request: Job,
    /// The environment of a batch job. Only [`Policy::variables`](crate::Policy::variables) need be here.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub environment: BTreeMap<Text, Text>,
    /// The options of SPANK plugins that the policy declares. An empty value says that one was not given.
    #[doc(hidden)]
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub spank: crate::spank::Given,
    /// For a later component of a heterogeneous job, the last component's [`Decision::totals`](crate::Decision).
    #[doc(hidden)]
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub earlier: Totals,
    /// For each of the policy's `counts`, how many other jobs are in it. A count by account, say, is under `NAME[ACCOUNT]`,
    /// or under `NAME` for any account. One that is missing is 0.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub counts: BTreeMap<Text, i64>,
    /// How many tasks of an array the job being updated stands for, if that is known and counted.
    #[doc(hidden)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tasks: Option<i64>,
    /// The seconds by which the controller's clocks were ahead of UTC, if that bore on the call.
    #[doc(hidden)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub utc_offset: Option<i64>,
    /// The job being updated; absent at submission.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub record: Option<Record>,
    /// The job's owner.
    pub user: Text,
    /// What is known about the owner.
    pub user_facts: UserFacts,
    /// Who made the call. At submission this is the owner, even where a federation's sibling is called by root.
    pub actor: Text,
    /// Whether the actor is root, SlurmUser, or a Slurm operator or administrator.
    pub actor_is_admin: bool,
    /// The accounts of which the actor is a coordinator.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub actor_coordinates: Vec<Text>,
    /// The time, in Unix seconds.
    pub now: i64,
    /// The controller's release.
    pub release: Release,
    /// The cluster's facts.
    pub cluster: Arc<ClusterFacts>,
    /// What a script sees that the rest does not tell.
    #[doc(hidden)]
    #[serde(skip_serializing_if = "Answers::is_empty")]
    pub members: Answers,
}

/// For each rule by its label, the most nodes, tasks, CPUs and GPUs of the components that it has acted on.
#[doc(hidden)]
pub type Totals = BTreeMap<Text, [i64; 4]>;

/// Slurm's record of a job, with Slurm's defaults in it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Record {
    /// The fields. `AdminComment` is the site's own text.
    pub job: Job,
    /// What jobweir remembered about the job.
    pub note: Option<Note>,
    /// Whether the job is no longer pending.
    pub started: bool,
}

impl Input {
    /// A submission by a user, whose facts are taken from the cluster's.
    pub fn submission(request: Job, user: &str, cluster: Arc<ClusterFacts>) -> Self {
        let mut input = Self {
            request,
            user: user.into(),
            user_facts: cluster.users.get(user).cloned().unwrap_or_default(),
            release: cluster.release.unwrap_or_default(),
            cluster,
            ..Self::default()
        };
        if user == "root" {
            input.user_facts.uid.get_or_insert(0);
        }
        input.act_as(user);
        input
    }

    /// An update to the same user's job, made by `actor`.
    #[must_use]
    pub fn update(&self, request: Job, record: Record, actor: &str) -> Self {
        let (environment, spank, members, earlier) = Default::default();
        let mut input =
            Self { request, record: Some(record), environment, spank, members, earlier, ..self.clone() };
        input.act_as(actor);
        input
    }

    /// The same call with another request, and without the answers for scripts.
    #[doc(hidden)]
    #[must_use]
    pub fn with_request(&self, request: Job) -> Self {
        Self {
            request,
            environment: self.environment.clone(),
            spank: self.spank.clone(),
            earlier: self.earlier.clone(),
            counts: self.counts.clone(),
            record: self.record.clone(),
            user: self.user.clone(),
            user_facts: self.user_facts.clone(),
            actor: self.actor.clone(),
            actor_coordinates: self.actor_coordinates.clone(),
            cluster: Arc::clone(&self.cluster),
            members: Answers::default(),
            ..*self
        }
    }

    fn act_as(&mut self, actor: &str) {
        self.actor = actor.into();
        let facts = self.cluster.users.get(actor);
        self.actor_is_admin = actor == "root" || facts.is_some_and(|facts| facts.admin);
        self.actor_coordinates = facts.map(|facts| facts.coordinates.clone()).unwrap_or_default();
    }
}

impl Record {
    /// The record that holds these fields, with the note still inside `AdminComment`.
    pub fn new(mut job: Job, started: bool) -> Self {
        let (site, note) =
            job.text(Field::AdminComment).map(|comment| Note::split(comment)).unwrap_or_default();
        job.put(Field::AdminComment, (!site.is_empty()).then(|| site.into()));
        Self { job, note, started }
    }
}
