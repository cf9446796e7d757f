//! How a decision came about.

use std::collections::BTreeSet;

use crate::{Field, Job, Text, Value};

/// The events of one decision, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Trace {
    events: Vec<Event>,
    asked: Job,
    /// Each assumption is told once.
    assumed: BTreeSet<(Field, Option<Value>)>,
}

/// Something that happened while a job was judged. A `rule` is an index into the IR's rules.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// The update bears on nothing that the policy reads or writes.
    Untouched,
    /// The job is exempt.
    Exempt,
    /// A rule or queue is tried. The events up to the next of these are its own.
    Tried {
        /// The rule.
        rule: usize,
        /// The partition and QOS that it is tried for, if the job lists several.
        listed: Option<String>,
    },
    /// A set of criteria did not match.
    Missed {
        /// How many of its tests held first.
        passed: usize,
        /// The first of its tests that failed.
        test: String,
        /// What the test found instead.
        found: Option<String>,
    },
    /// A set of criteria matched.
    Matched {
        /// The rule.
        rule: usize,
        /// The index of the set.
        set: usize,
    },
    /// A requirement was tested.
    Required {
        /// The rule.
        rule: usize,
        /// The index of the requirement.
        requirement: usize,
        /// Whether it held.
        holds: bool,
    },
    /// A field was changed.
    Wrote {
        /// The field.
        field: Field,
        /// Its value before.
        from: Option<Value>,
        /// Its value after.
        to: Option<Value>,
    },
    /// A variable was set.
    SetVariable {
        /// Its name.
        name: Text,
    },
    /// An exception lifts the rule's requirements for this job.
    Excepted {
        /// Its index in the IR.
        exception: usize,
    },
    /// One of Slurm's defaults stood in for a field, or a fact was missing.
    Assumed {
        /// The field.
        field: Field,
        /// The default; absent if the cluster's facts do not say.
        value: Option<Value>,
    },
    /// The job cannot get the size that its options suggest, so the rules were run for one that it can get.
    Rejudged {
        /// That allocation, in words.
        allocation: String,
    },
    /// The writes that follow keep Slurm to the allocations for which a rule was judged rightly.
    Confined {
        /// The rule.
        rule: usize,
    },
    /// The cluster's facts do not describe the nodes that the job may get, so its sizes are as it asked.
    UnknownNodes {
        /// Its partition, if that is known.
        partition: Option<Text>,
    },
    /// The update needs a write that Slurm would deny, or would only pretend to make.
    Denied {
        /// The field.
        field: Field,
    },
    /// The job broke this before the update, and may go on doing so.
    Waived {
        /// The requirement as typed, or what else it broke.
        what: String,
    },
    /// The job keeps a value that it was granted, in place of the one that the rule writes.
    Granted {
        /// The field.
        field: Field,
    },
    /// An extension failed, and the rules went on.
    Skipped {
        /// How it failed.
        fault: String,
    },
    /// An extension has used over half of a limit.
    NearLimit {
        /// Its name.
        extension: Text,
        /// How much.
        percent: u64,
        /// Of what.
        limit: &'static str,
    },
    /// An extension was called.
    Called {
        /// Its name.
        extension: Text,
        /// The key, field or hook.
        hook: String,
        /// The fuel that the call used.
        fuel: u64,
        /// What it logged.
        log: Vec<String>,
    },
}

impl Trace {
    /// The events.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// What the user has asked for, this call included, even if the call was refused. After a submission, the
    /// defaults that Slurm filled in are part of it, so that submitting it gives the same job.
    pub fn asked(&self) -> &Job {
        &self.asked
    }

    pub(super) fn of(self, asked: Job) -> Self {
        Self { asked, ..self }
    }

    pub(super) fn truncate(&mut self, events: usize) {
        self.events.truncate(events);
    }

    /// Marks a deferred requirement as failed.
    pub(super) fn fail(&mut self, rule: usize, requirement: usize) {
        let passed = Event::Required { rule, requirement, holds: true };
        if let Some(event) = self.events.iter_mut().find(|event| **event == passed) {
            *event = Event::Required { rule, requirement, holds: false };
        }
    }

    pub(super) fn push(&mut self, event: Event) {
        if let Event::Assumed { field, value } = &event
            && !self.assumed.insert((*field, value.clone()))
        {
            return;
        }
        self.events.push(event);
    }
}
