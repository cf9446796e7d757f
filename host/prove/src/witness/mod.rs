//! Witnesses: a solution as commands that a user could type, borne out by the real evaluator.

mod shrink;

use std::collections::BTreeMap;
use std::sync::Arc;

use jobweir_clients::{Client, typing};
use jobweir_policy::ir::{Context, Expr, Rule};
use jobweir_policy::{ClusterFacts, Field, Job, Policy, Text, Value, spank};
use jobweir_scenario::{Played, SOME_DAY, Scenario, Update};
use serde::Serialize;

use crate::logic::{Term, Values};
use crate::model::{Request, World, within};

/// The most partitions in which a witness is tried anew.
const MAX_PARTITIONS: usize = 16;

/// A job and its updates, in the terms that `jobweir explain` takes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Witness {
    /// Who submits.
    pub user: String,
    /// The sbatch or salloc line.
    pub submit: Vec<String>,
    /// The words of each `scontrol update`.
    pub updates: Vec<String>,
    /// Who makes the updates, if not the user.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub actor: Option<String>,
    /// The time in Unix seconds, if it matters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub now: Option<i64>,
    /// The host from which the job is submitted, if it matters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    /// How many other jobs the policy's counts have, where there are any.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub counts: BTreeMap<Text, i64>,
    /// The SPANK options in the line. Of two policies that are compared, only one may declare them.
    #[doc(hidden)]
    #[serde(skip)]
    pub spank_options: Vec<String>,
}

impl Witness {
    /// Runs it through a policy. Returns nothing if Slurm's own command would refuse a line.
    pub fn play(&self, policy: &Policy, facts: &Arc<ClusterFacts>) -> Option<Played> {
        self.scenario(facts).play(policy, &Self::any_script).ok()
    }

    /// The same without a trace, which takes a walk over all rules.
    pub(crate) fn play_untraced(&self, policy: &Policy, facts: &Arc<ClusterFacts>) -> Option<Played> {
        self.scenario(facts).play_untraced(policy, &Self::any_script).ok()
    }

    pub(crate) fn any_script(_: &str) -> std::io::Result<Vec<u8>> {
        Ok(b"#!/bin/sh\n".to_vec())
    }

    pub(crate) fn scenario(&self, facts: &Arc<ClusterFacts>) -> Scenario {
        let client = Client {
            release: facts.release.unwrap_or_default(),
            now: self.now.unwrap_or(SOME_DAY),
            work_dir: format!("/home/{}", self.user),
            host: self.host.clone(),
            spank_options: self.spank_options.clone(),
            ..Client::default()
        };
        let update =
            |line: &String| Update { line: line.clone(), actor: self.actor.clone(), is_running: false };
        let updates = self.updates.iter().map(update).collect();
        Scenario {
            client,
            cluster: facts.clone(),
            user: self.user.clone(),
            counts: self.counts.clone(),
            words: self.submit.clone(),
            updates,
        }
    }
}

/// For which jobs the time of a call matters.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Clock {
    Never,
    /// For those with a deadline or a time to begin.
    WithDates,
    Always,
}

const DATES: [Field; 2] = [Field::Deadline, Field::Begin];

impl Clock {
    pub fn of(policies: &[&Policy], facts: &ClusterFacts) -> Self {
        let has_maintenance = facts.reservations.values().any(|facts| facts.maintenance);
        let is_clock = |expression: &Expr| match expression {
            Expr::Context(context) => {
                *context == Context::Now || (has_maintenance && *context == Context::UntilMaintenance)
            }
            _ => false,
        };
        let of_policy = |policy: &&Policy| {
            let (ir, reads_dates) = (policy.ir(), DATES.iter().any(|field| policy.reads(*field)));
            let own = ir.rules.iter().filter(|rule| !rule.is_implied).chain(&ir.invariants);
            if policy.reads(Field::Now) && (policy.has_guests() || policy.reads_counts())
                || within(ir, own.flat_map(Rule::operands)).any(is_clock)
                || (reads_dates && ir.written().any(|field| DATES.contains(&field)))
            {
                Self::Always
            } else if reads_dates || policy.reads(Field::Now) {
                Self::WithDates
            } else {
                Self::Never
            }
        };
        policies.iter().map(of_policy).max().unwrap_or(Self::Never)
    }
}

/// A witness while it is still fields and values.
#[derive(Clone, PartialEq)]
pub(crate) struct Draft {
    user: Text,
    actor: Text,
    now: Option<i64>,
    clock: Clock,
    /// The submission, and then the updates.
    requests: Vec<Job>,
    environment: BTreeMap<Text, Text>,
    counts: BTreeMap<Text, i64>,
    /// Whether the working directory matters, so that it must not be left to where `explain` is run.
    needs_directory: bool,
}

/// What an update carries to unset a field.
fn cleared(field: Field) -> Value {
    if field.kind().is_number() { 0.into() } else { "".into() }
}

impl Draft {
    pub fn new(
        world: &World<'_>,
        requests: &[Request],
        actor: Term,
        clock: Clock,
        values: &Values<'_>,
    ) -> Self {
        let text = |term| values.value(term).and_then(|value| value.as_text().cloned());
        let job = |request: &Request| {
            let carried = Field::stored().filter(|field| values.holds(request.carries[*field as usize]));
            carried
                .map(|field| (field, values.value(request.job[field]).unwrap_or_else(|| cleared(field))))
                .collect()
        };
        let mut requests: Vec<Job> = requests.iter().map(job).collect();
        requests[0].put(Field::Script, values.value(world.script));
        // The first key's figure stands for every key, and only one that differs is named.
        let mut counts = BTreeMap::new();
        for (name, key, figure) in world.counts.borrow().iter() {
            let figure = values.value(*figure).as_ref().and_then(Value::as_number).unwrap_or(0);
            if *counts.entry(name.clone()).or_insert(figure) != figure {
                counts.insert(format!("{name}[{}]", text(*key).unwrap_or_default()).into(), figure);
            }
        }
        Self {
            counts,
            user: text(world.user).unwrap_or_default(),
            actor: text(actor).unwrap_or_default(),
            now: values.value(world.now).as_ref().and_then(Value::as_number),
            clock,
            requests,
            environment: world
                .variables
                .borrow()
                .iter()
                .filter_map(|(name, term)| Some((name.clone(), text(*term)?)))
                .collect(),
            needs_directory: world.matters(Field::WorkDir),
        }
    }

    /// The time, if it matters.
    fn now(&self) -> Option<i64> {
        let has_dates = self.requests.iter().any(|job| DATES.iter().any(|field| job.get(*field).is_some()));
        self.now.filter(|_| self.clock == Clock::Always || (self.clock == Clock::WithDates && has_dates))
    }

    /// The same at another time, if the time matters.
    pub fn moved_to(&self, now: i64) -> Option<Self> {
        self.now().map(|_| Self { now: Some(now), ..self.clone() })
    }

    /// The formulas know that the cluster's nodes can give a job more than it asks for, but not how. These are the
    /// usual ways, in each partition.
    pub fn variants<'d>(&'d self, facts: &'d ClusterFacts) -> impl Iterator<Item = Self> + 'd {
        let is_free = |name: &Text| {
            self.requests[0]
                .text(Field::Partition)
                .is_none_or(|own| own == name || !facts.partitions.contains_key(own))
        };
        let partitions =
            facts.partitions.iter().filter(move |(name, facts)| is_free(name) && !facts.nodes.is_empty());
        partitions.take(MAX_PARTITIONS).flat_map(move |(name, facts)| {
            let nodes = facts.nodes.iter().map(|kind| kind.count).sum::<i64>();
            let ways: [&[(Field, Value)]; 6] = [
                &[],
                &[(Field::Exclusive, true.into())],
                &[(Field::ThreadsPerCore, 1.into())],
                &[(Field::Tasks, nodes.into())],
                &[(Field::GresPerJob, "gpu:2".into())],
                &[
                    (Field::Exclusive, true.into()),
                    (Field::Nodes, nodes.into()),
                    (Field::NodesUpTo, nodes.into()),
                ],
            ];
            ways.map(|options| {
                let mut draft = self.clone();
                draft.requests[0].put(Field::Partition, Some(name.clone().into()));
                options.iter().for_each(|(field, value)| draft.requests[0].put(*field, Some(value.clone())));
                draft
            })
        })
    }

    pub fn witness(&self) -> Witness {
        Witness {
            user: self.user.to_string(),
            submit: typing::submission(&self.requests[0], &self.environment),
            updates: self.requests[1..].iter().map(typing::update).collect(),
            actor: (self.actor != self.user && self.requests.len() > 1).then(|| self.actor.to_string()),
            now: self.now(),
            host: self.requests[0].text(Field::SubmitHost).map(Text::to_string),
            counts: self.counts.clone(),
            spank_options: self
                .environment
                .keys()
                .filter(|name| spank::is_key(name))
                .map(Text::to_string)
                .collect(),
        }
    }
}
