//! The state of a job before an update, read from its note and Slurm's record.

use std::collections::BTreeMap;

use crate::allocation::JobSize;
use crate::job::note::{ScriptWrites, guard_of};
use crate::job::set::FieldSet;
use crate::{Field, Job, Note, Storage, Text, Trait, Value};

#[derive(Default)]
pub(super) struct PreviousState {
    /// What the user has asked for.
    pub asked: Job,
    /// Slurm's record without the defaults that Slurm filled in.
    pub explicit: Job,
    pub queue: Option<Text>,
    pub script_writes: ScriptWrites,
    /// What the rules found in the script and the environment. It is `None` at submission, which reads those directly.
    pub captured: Option<BTreeMap<Text, Value>>,
    /// Whether that was saved at submission, and so is complete.
    pub knows_script: bool,
    /// The fields whose values the job may keep although the policy would write others.
    pub granted: FieldSet,
    pub held_by: Option<Text>,
    pub is_approved: bool,
    /// Whether Slurm carried out only a part of the last update.
    pub is_half_applied: bool,
    /// Whether a job that is judged as a submission is already queued, and so gets only what an update can write.
    pub is_queued: bool,
}

impl PreviousState {
    pub fn new(record: &Job, note: Option<&Note>) -> Self {
        let Some(note) = note else {
            let job = as_asked(record);
            // Without a note, any value may be an administrator's, so the job may keep it. The QOS and partition are
            // the exception: they must match the queue that judges the job.
            let granted = job.fields().without(FieldSet::listed(&[Field::Qos, Field::Partition]));
            return Self {
                asked: job.clone(),
                explicit: job,
                granted,
                captured: Some(BTreeMap::new()),
                ..Self::default()
            };
        };
        let (took, refused) = note.update_progress(record);
        let is_held = record.get(Field::Hold).is_some();
        let took_the_first = note.guard.as_ref().is_some_and(|guard| *guard != guard_of(record));
        let mut previous = Self {
            queue: note.queue.clone(),
            captured: Some(
                note.captured
                    .iter()
                    .chain(&note.private)
                    .map(|(key, value)| (key.clone(), value.clone()))
                    .collect(),
            ),
            knows_script: !note.lacks_captured,
            granted: note.granted,
            held_by: note.held_by.clone(),
            is_approved: note.is_approved,
            is_half_applied: took && refused || is_held && !took && took_the_first,
            ..Self::default()
        };
        let changed = note.before.iter().map(|(field, _)| *field).collect();
        let fields = record.fields().union(note.asked.fields()).union(note.rewritten).union(changed);
        for field in fields.without(FieldSet::TRANSIENT) {
            let (asked, explicit) = note.recover_field(field, record.get(field), refused);
            previous.asked.put(field, asked);
            previous.explicit.put(field, explicit);
        }
        // Where the job is not as the last call left it, Slurm has refused that update or something else has changed it.
        let is_as_left = |field: Field| field.same(previous.explicit.get(field), note.expected(field));
        let is_as_before = |field: Field| {
            note.before(field)
                .is_some_and(|old| field.same(old.explicit.as_ref(), previous.explicit.get(field)))
        };
        let stands = |field: Field| {
            is_as_left(field)
                || field == Field::Hold
                || field.row().storage == Storage::Verbatim && !note.rewritten.contains(field)
        };
        let now = note.script_writes.iter().filter(|((_, field), _)| stands(*field));
        let before = note.script_writes_before.as_ref().unwrap_or(&note.script_writes).iter();
        let before = before.filter(|((_, field), _)| !stands(*field) && is_as_before(*field));
        previous.script_writes = now.chain(before).map(|(key, value)| (key.clone(), value.clone())).collect();
        previous
    }

    /// Takes from the record the counts that Slurm has raised by itself, or kept from an earlier size.
    pub fn take_sizes(&mut self, record: &Job) {
        let mut take = |field, count: Option<i64>| {
            self.asked.put(field, count.map(Value::from));
            self.explicit.put(field, count.map(Value::from));
        };
        take(Field::CpusAtLeast, extra_cpus(record));
        for field in [Field::Nodes, Field::Tasks, Field::CpusPerTask] {
            let noted = self.explicit.number(field).or((field != Field::Tasks).then_some(1));
            if let Some(count) =
                record.number(field).filter(|count| noted.is_some_and(|noted| *count > noted))
            {
                self.asked.set(field, count);
                self.explicit.set(field, count);
            }
        }
    }
}

/// The record's total of CPUs, if that is more than the job's other options come to.
fn extra_cpus(record: &Job) -> Option<i64> {
    record
        .number(Field::CpusAtLeast)
        .filter(|cpus| *cpus > JobSize::read(|field| record.get(field)).total_cpus())
}

/// With a range of nodes and tasks per node, the record counts the tasks of the low end, and the job may get more.
fn has_tasks_of_its_fewest_nodes(record: &Job) -> bool {
    let [fewest, most, each] =
        [Field::Nodes, Field::NodesUpTo, Field::TasksPerNode].map(|field| record.number(field));
    fewest < most
        && fewest
            .zip(each)
            .is_some_and(|(nodes, each)| nodes.checked_mul(each) == record.number(Field::Tasks))
}

/// A record without the values that Slurm gives a job which asks for nothing.
fn as_asked(record: &Job) -> Job {
    let has_default_memory = record.get(Field::MemoryIsDefault).is_some();
    let has_memory =
        !has_default_memory && record.get(Field::Memory).or(record.get(Field::MemoryPerCpu)).is_some();
    record.normal().only(|field| match field {
        Field::Memory | Field::MemoryPerCpu => !has_default_memory,
        Field::MemoryPerGpu => !has_memory,
        Field::Tasks => !has_tasks_of_its_fewest_nodes(record),
        Field::CpusAtLeast => extra_cpus(record).is_some(),
        Field::Nodes => record.number(field) != Some(1) || record.get(Field::NodesUpTo).is_some(),
        Field::CpusPerTask | Field::CpusPerNodeAtLeast => record.number(field) != Some(1),
        _ => field.row().storage != Storage::Transient,
    })
}

impl Note {
    /// Whether the record shows that Slurm applied some change of the last update, and whether it refused some change.
    fn update_progress(&self, record: &Job) -> (bool, bool) {
        let (mut took, mut refused) = (false, false);
        for (field, before) in self
            .before
            .iter()
            .filter(|(field, one)| one.is_sent && field.row().storage != Storage::Recomputed)
        {
            let (now, expected) = (record.get(*field), self.expected(*field));
            let is_old = field.same(before.record.as_ref(), now);
            // The default that Slurm fills in may be the value that the field had.
            let had_to_change = !field.same(expected, now)
                && (expected.is_some() || field.row().storage != Storage::Defaulted);
            (took, refused) = (took || !is_old, refused || is_old && had_to_change);
        }
        (took, refused)
    }

    /// What was asked of a field, and what the record holds.
    fn recover_field(
        &self,
        field: Field,
        record: Option<&Value>,
        was_refused: bool,
    ) -> (Option<Value>, Option<Value>) {
        let (mut asked, mut expected) = (self.asked.get(field), self.expected(field));
        if let Some(before) = self.before(field) {
            let is_old = before.is_sent && field.same(before.record.as_ref(), record);
            if is_old && (was_refused || !field.same(expected, record)) {
                return (before.asked.clone(), before.explicit.clone());
            }
            if was_refused && !before.is_sent {
                (asked, expected) = (before.asked.as_ref(), before.explicit.as_ref());
            }
        }
        let as_noted = || (asked.cloned(), expected.cloned());
        match field.row().storage {
            _ if field.same(expected, record) => as_noted(),
            // The job may have come in under a policy that did not look at its buffers.
            _ if expected.is_none() && field.is(Trait::Buffer) => {
                (field.normal(record), field.normal(record))
            }
            Storage::Recomputed => as_noted(),
            Storage::Defaulted if expected.is_none() => as_noted(),
            _ => (field.normal(record), field.normal(record)),
        }
    }
}
