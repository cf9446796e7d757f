//! Finds a command that a queue accepts, by trying commands on the policy itself.
//!
//! The search is counted in tries, not timed, so the same policy always gives the same page.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use jobweir_clients::Client;
use jobweir_policy::ir::{CriteriaSet, Rule};
use jobweir_policy::{ClusterFacts, Decision, Event, Field, Input, Job, Policy, Trace, explain};
use jobweir_scenario::{SOME_DAY, command_line};

use super::options::{Asking, Wish, blank, wishes};

/// For each set of criteria.
const MOST_TRIES: usize = 200;

/// Of the values that one test or rule suggests.
const MOST_WISHES: usize = 16;

/// A command that a queue accepts.
pub struct Example {
    pub line: String,
    /// What the policy makes of it.
    pub job: Job,
    /// Whether it was accepted only from a certain user or group.
    pub is_personal: bool,
    asking: Asking,
}

pub struct Search<'s> {
    pub policy: &'s Policy,
    pub facts: &'s Arc<ClusterFacts>,
}

impl Search<'_> {
    /// Starts from what the criteria ask, and changes one option at a time to meet whatever stood in the way.
    pub fn example(&self, queue: &Rule, set: &CriteriaSet) -> Option<Example> {
        let ir = self.policy.ir();
        let own = set.tests.iter().filter_map(|test| wishes(ir, test, true).into_iter().next());
        let start = own.fold(Asking::default(), |asking, wish| asking.with(wish));
        let (mut seen, mut pending) = (BTreeSet::from([start.clone()]), VecDeque::from([start]));
        while let Some(asking) = pending.pop_front() {
            let Some((decision, trace)) = self.judge(&asking) else { continue };
            if is_taken(queue, &decision) {
                return Some(Example::new(asking, decision));
            }
            for next in self.remedies(queue, set, &decision, &trace).into_iter().map(|wish| asking.with(wish))
            {
                if seen.len() < MOST_TRIES && seen.insert(next.clone()) {
                    pending.push_back(next);
                }
            }
        }
        None
    }

    /// The jobs that an example becomes on each architecture for which the queue takes it.
    pub fn on_each_architecture(&self, queue: &Rule, example: &Example) -> Vec<Job> {
        let names = self.policy.ir().architectures.iter().take(MOST_WISHES);
        let judged =
            names.filter_map(|name| self.judge(&example.asking.with(Wish::Field(Field::Arch, name.clone()))));
        judged.filter(|(decision, _)| is_taken(queue, decision)).map(|(decision, _)| decision.job).collect()
    }

    /// Nothing, if sbatch itself would refuse the line.
    fn judge(&self, asking: &Asking) -> Option<(Decision, Trace)> {
        let release = self.facts.release.unwrap_or_default();
        let client =
            Client { release, now: SOME_DAY, work_dir: "/home/user".to_owned(), ..Client::default() };
        let script = |_: &str| Ok(b"#!/bin/sh\n".to_vec());
        let submission =
            client.submission_with(&self.policy.ir().spank, &asking.words(false), &script).ok()?;
        let user = asking.get(Field::User).cloned().unwrap_or_else(|| blank(Field::User));
        let mut input =
            Input::submission(submission.components.into_iter().next()?, &user, self.facts.clone());
        input.user_facts.groups.extend(asking.get(Field::Groups).cloned());
        (input.now, input.spank) = (SOME_DAY, submission.spank.into_iter().next()?);
        self.policy.settle_buffers(&mut input.request);
        Some(explain(self.policy, &input))
    }

    fn remedies(&self, queue: &Rule, set: &CriteriaSet, decision: &Decision, trace: &Trace) -> Vec<Wish> {
        let ir = self.policy.ir();
        let suggested = |test, wanted| wishes(ir, test, wanted).into_iter().take(MOST_WISHES);
        let mut remedies = Vec::new();
        if decision.queue.as_ref() != Some(&queue.label) {
            remedies.extend(set.tests.iter().flat_map(|test| suggested(test, true)));
            remedies.extend(named_by(queue));
        }
        for event in trace.events() {
            match *event {
                Event::Required { rule, requirement, holds: false } => {
                    remedies.extend(suggested(&ir.rules[rule].requirements[requirement].test, true));
                    remedies.extend(named_by(&ir.rules[rule]));
                }
                Event::Matched { rule, set } if ir.rules[rule].label != queue.label => {
                    let other = &ir.rules[rule];
                    let refuser = decision.refusal.as_ref().and_then(|refusal| refusal.by.as_ref());
                    if [decision.queue.as_ref(), refuser].contains(&Some(&other.label)) {
                        remedies
                            .extend(other.criteria[set].tests.iter().flat_map(|test| suggested(test, false)));
                    }
                }
                _ => {}
            }
        }
        // What a template may lack, and what Slurm's own limits most often stumble on.
        remedies.extend([
            Wish::Field(Field::Account, blank(Field::Account)),
            Wish::Field(Field::TimeLimit, "10".into()),
        ]);
        remedies.extend(
            ir.architectures.iter().take(MOST_WISHES).map(|name| Wish::Field(Field::Arch, name.clone())),
        );
        remedies
    }
}

impl Example {
    fn new(asking: Asking, decision: Decision) -> Self {
        Self {
            line: command_line(&asking.words(true)),
            job: decision.job,
            is_personal: asking.get(Field::User).or(asking.get(Field::Groups)).is_some(),
            asking,
        }
    }
}

fn is_taken(queue: &Rule, decision: &Decision) -> bool {
    decision.is_accepted() && decision.queue.as_ref() == Some(&queue.label)
}

/// The names that a rule tests for, which is all that can be known of those inside `AnyOf`.
fn named_by(rule: &Rule) -> impl Iterator<Item = Wish> {
    let tested = rule.mentions.iter().filter(|mention| !mention.is_written && !mention.is_negated);
    tested.take(MOST_WISHES).map(|mention| Wish::Field(mention.field, mention.text.clone()))
}
