//! Finds a command that a queue accepts, by trying commands on the policy itself.
//!
//! The search is counted in tries, not timed, so the same policy always gives the same page.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use jobweir_clients::Client;
use jobweir_policy::ir::{Check, Claim, CriteriaSet, Rule, Test};
use jobweir_policy::{ClusterFacts, Decision, Event, Field, Input, Job, Policy, Trace, explain_briefly};
use jobweir_scenario::{SOME_DAY, command_line};

use super::options::{Candidate, Suggestion, placeholder, suggestions};
use super::values::Values;

/// The most commands that are tried for each set of criteria.
const MOST_TRIES: usize = 200;

/// The most values that are tried of those that one test or rule suggests.
const MOST_SUGGESTIONS: usize = 16;

/// A command that a queue accepts.
pub struct Example {
    pub line: String,
    /// The job after the policy has changed it.
    pub job: Job,
    /// Whether it was accepted only from a certain user or group.
    pub is_personal: bool,
    candidate: Candidate,
}

pub struct Search<'s> {
    pub policy: &'s Policy,
    pub facts: &'s Arc<ClusterFacts>,
}

impl Search<'_> {
    /// Starts from what the criteria ask, and changes one option at a time to meet whatever stood in the way.
    pub fn example(&self, queue: &Rule, set: &CriteriaSet) -> Option<Example> {
        let ir = self.policy.ir();
        let own = set.tests.iter().filter_map(|test| suggestions(ir, test, true).into_iter().next());
        let start = own.fold(Candidate::default(), |candidate, suggestion| candidate.with(suggestion));
        let (mut seen, mut pending) = (BTreeSet::from([start.clone()]), VecDeque::from([start]));
        while let Some(candidate) = pending.pop_front() {
            let Some((decision, trace)) = self.judge(&candidate) else { continue };
            if is_taken(queue, &decision) {
                let is_personal = candidate.get(Field::User).or(candidate.get(Field::Groups)).is_some();
                let line = command_line(&candidate.words(true));
                return Some(Example { line, job: decision.job, is_personal, candidate });
            }
            for next in self
                .fixes(queue, set, &decision, &trace)
                .into_iter()
                .map(|suggestion| candidate.with(suggestion))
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
        let names = self.policy.ir().architectures.iter().take(MOST_SUGGESTIONS);
        let judged = names.filter_map(|name| {
            self.judge(&example.candidate.with(Suggestion::Field(Field::Arch, name.clone())))
        });
        judged.filter(|(decision, _)| is_taken(queue, decision)).map(|(decision, _)| decision.job).collect()
    }

    /// Returns `None` if sbatch itself would refuse the line.
    fn judge(&self, candidate: &Candidate) -> Option<(Decision, Trace)> {
        let release = self.facts.release.unwrap_or_default();
        let client =
            Client { release, now: SOME_DAY, work_dir: "/home/user".to_owned(), ..Client::default() };
        let script = |_: &str| Ok(b"#!/bin/sh\n".to_vec());
        let submission =
            client.submission_with(&self.policy.ir().spank, &candidate.words(false), &script).ok()?;
        let user = candidate.get(Field::User).cloned().unwrap_or_else(|| placeholder(Field::User));
        let mut input =
            Input::submission(submission.components.into_iter().next()?, &user, self.facts.clone());
        input.user_facts.groups.extend(candidate.get(Field::Groups).cloned());
        (input.now, input.spank) = (SOME_DAY, submission.spank.into_iter().next()?);
        self.policy.settle_buffers(&mut input.request);
        Some(explain_briefly(self.policy, &input))
    }

    /// The keys of the table in which a test looks up its bound.
    fn partitions_with_a_limit(&self, test: &Test) -> Vec<Suggestion> {
        let Claim::About(_, Check::Bound(_, limit)) = test.claim else { return Vec::new() };
        let values = Values::new(self.policy.ir(), self.facts);
        let tables = values.keys(&[limit]).remove(&Field::Partition).into_iter().flatten();
        let names = tables.flat_map(|table| values.names(Field::Partition, table, None));
        names.take(MOST_SUGGESTIONS).map(|name| Suggestion::Field(Field::Partition, name.clone())).collect()
    }

    fn fixes(&self, queue: &Rule, set: &CriteriaSet, decision: &Decision, trace: &Trace) -> Vec<Suggestion> {
        let ir = self.policy.ir();
        let suggested = |test, wanted| suggestions(ir, test, wanted).into_iter().take(MOST_SUGGESTIONS);
        let mut fixes = Vec::new();
        if decision.queue.as_ref() != Some(&queue.label) {
            fixes.extend(set.tests.iter().flat_map(|test| suggested(test, true)));
            fixes.extend(named_by(queue));
        }
        let refuser = decision.refusal.as_ref().and_then(|refusal| refusal.by.as_ref());
        for other in decision.acted.iter().map(|rule| &ir.rules[*rule]).filter(|it| it.label != queue.label) {
            if [decision.queue.as_ref(), refuser].contains(&Some(&other.label)) {
                let tests = other.criteria.iter().flat_map(|set| &set.tests);
                fixes.extend(tests.flat_map(|test| suggested(test, false)));
            }
        }
        for event in trace.events() {
            if let Event::Required { rule, requirement, holds: false } = *event {
                let test = &ir.rules[rule].requirements[requirement].test;
                fixes.extend(suggested(test, true));
                fixes.extend(self.partitions_with_a_limit(test));
                fixes.extend(named_by(&ir.rules[rule]));
            }
        }
        // A template may need an account, and Slurm's own limits often need a time limit.
        let usual = [(Field::Account, placeholder(Field::Account)), (Field::TimeLimit, "10".into())];
        let architectures =
            ir.architectures.iter().take(MOST_SUGGESTIONS).map(|name| (Field::Arch, name.clone()));
        fixes.extend(
            usual.into_iter().chain(architectures).map(|(field, value)| Suggestion::Field(field, value)),
        );
        fixes
    }
}

fn is_taken(queue: &Rule, decision: &Decision) -> bool {
    decision.is_accepted() && decision.queue.as_ref() == Some(&queue.label)
}

/// The names that a rule tests for, which is all that can be known of those inside `AnyOf`.
fn named_by(rule: &Rule) -> impl Iterator<Item = Suggestion> {
    let tested = rule.mentions.iter().filter(|mention| !mention.is_written && !mention.is_negated);
    tested.take(MOST_SUGGESTIONS).map(|mention| Suggestion::Field(mention.field, mention.text.clone()))
}
