//! The jobs that slurmctld lists. Both of its formats are first brought into scontrol's keys and values.

pub(super) mod json;
pub(super) mod text;

use std::borrow::Cow;
use std::collections::BTreeMap;

use jobweir_clients::{quoted, without_prefixes};
use jobweir_policy::syntax::{resources, units};
use jobweir_policy::{Field, FieldSet, Job, Record, Value};

use super::Queued;
use super::columns::Column::{self, *};
use super::reconstruct::first_count;
use super::recover::Recoverer;
use super::row::{Row, RowBuilder};

/// A job's values by scontrol's keys.
pub(super) type Values<'t> = BTreeMap<&'t str, Cow<'t, str>>;

/// The keys that sacct has a column for.
const COLUMNS: [(&str, Column); 18] = [
    ("JobName", JobName),
    ("Account", Account),
    ("QOS", Qos),
    ("WCKey", Wckey),
    ("RunTime", Elapsed),
    ("TimeLimit", Timelimit),
    ("SubmitTime", Submit),
    ("Partition", Partition),
    // 22.05 has only this one.
    ("TRES", ReqTres),
    ("ReqTRES", ReqTres),
    ("Features", Constraints),
    ("Licenses", Licenses),
    ("Reservation", Reservation),
    ("SubmitLine", SubmitLine),
    ("WorkDir", WorkDir),
    ("AdminComment", AdminComment),
    ("Comment", Comment),
    ("Cluster", Cluster),
];

/// The fields that the record shows better than accounting's columns do.
pub(super) const SHOWN: FieldSet = {
    use Field::*;
    FieldSet::listed(&[
        Nodes,
        NodesUpTo,
        Tasks,
        TasksPerNode,
        TasksPerSocket,
        TasksPerCore,
        TasksPerGpu,
        CpusPerTask,
        CpusPerGpu,
        CpusPerNodeAtLeast,
        SocketsPerNode,
        CoresPerSocket,
        ThreadsPerCore,
        CoreSpec,
        ThreadSpec,
        Memory,
        MemoryPerCpu,
        MemoryPerGpu,
        TmpDisk,
        TimeMin,
        Deadline,
        Nice,
        Reboot,
        Contiguous,
        Exclusive,
        ExclusiveMode,
        Oversubscribe,
        Gres,
        GresPerJob,
        GresPerTask,
        GresPerSocket,
        NodeList,
        ExcludeNodes,
        Prefer,
        Network,
        ArrayThrottle,
        Interactive,
    ])
};

const UNFINISHED: [&str; 10] = [
    "PENDING",
    "RUNNING",
    "SUSPENDED",
    "CONFIGURING",
    "REQUEUED",
    "REQUEUE_HOLD",
    "REQUEUE_FED",
    "SPECIAL_EXIT",
    "RESIZING",
    "STOPPED",
];

pub(super) fn has(column: Column) -> bool {
    [JobId, User, Uid, Group, NNodes, Start, End].contains(&column)
        || COLUMNS.iter().any(|(_, known)| *known == column)
}

/// What a record shows beyond sacct's columns.
pub(super) struct Shown {
    /// Those of [`SHOWN`] that are set.
    job: Job,
    estimated: FieldSet,
    has_started: bool,
    has_ended: bool,
}

impl Shown {
    /// Corrects a job that was made from the columns, and returns it as a record.
    pub(super) fn lay_over(&self, job: &mut Job, row: &Row<'_>) -> Queued {
        SHOWN.for_each(|field| job.put(field, self.job.get(field).cloned()));
        let mut whole = job.clone();
        whole.put(
            Field::AdminComment,
            Some(row.verbatim(AdminComment)).filter(|it| !it.is_empty()).map(Value::from),
        );
        Queued {
            record: Record::new(whole, self.has_started),
            has_ended: self.has_ended,
            estimated: self.estimated,
        }
    }

    /// A job in a partition of whole nodes is shown as if it had asked for them, and `--mem=0` like no memory.
    pub(super) fn doubtful(&self) -> FieldSet {
        let (set, memory) = (self.job.fields(), [Field::Memory, Field::MemoryPerCpu, Field::MemoryPerGpu]);
        let mut doubtful = set.intersection(FieldSet::of(Field::Exclusive));
        doubtful.put(Field::Memory, !set.overlaps(FieldSet::listed(&memory)));
        doubtful
    }
}

/// Hands over one job, or says why it cannot be read.
pub(super) fn read(
    values: &Values<'_>,
    line: u64,
    text: &str,
    recoverer: &mut Recoverer<'_>,
) -> Result<(), String> {
    let job = Listed(values);
    let required = ["UserId", "JobState", "Partition", "NumNodes", "WorkDir"];
    if let Some(key) = required.iter().find(|key| !values.contains_key(**key)) {
        return Err(format!("the job has no {key}: its record is cut off, or damaged"));
    }
    let state = job.get("JobState").unwrap_or_default();
    let has_ended = !UNFINISHED.contains(&state);
    let has_started = !state.starts_with("REQUEUE") && !["PENDING", "SPECIAL_EXIT"].contains(&state);
    let builder = job.columns(has_started, has_ended);
    let row = builder.row();
    let asked_nodes = first_count(&row, &[ReqTres], "node").map_err(|bad| bad.describe(&row))?;
    let mut shown = job.sizes(asked_nodes.filter(|_| !has_started))?;
    job.add_options(&mut shown)?;
    shown.put(Field::Deadline, job.get("Deadline").and_then(|date| recoverer.unix(date)).map(Value::from));
    // Where neither was given, Slurm records one node and one task, and may show a range of its own.
    let is_a_range = job.get("NumNodes").is_some_and(|nodes| nodes.contains('-'));
    let mut estimated = FieldSet::default();
    estimated.put(Field::Nodes, asked_nodes == Some(1) && is_a_range);
    estimated.put(Field::Tasks, shown.number(Field::Tasks) == Some(1));
    let shown = Shown { job: shown, estimated, has_started, has_ended };
    if let Err(bad) = recoverer.try_job(&row, line, Some(&shown)) {
        recoverer.unreadable(super::Unreadable::new(line, text, bad.describe(&row)));
    }
    Ok(())
}

/// scontrol prints 1536M as `1.50G`.
fn megabytes(text: &str) -> Option<i64> {
    match super::amounts::memory(text) {
        Ok(Some(super::amounts::Memory::Total(size))) => Some(size),
        _ => units::megabytes(text),
    }
}

struct Listed<'v>(&'v Values<'v>);

impl Listed<'_> {
    fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(|value| &**value).filter(|value| !matches!(*value, "" | "(null)" | "N/A" | "*"))
    }

    fn parsed(
        &self,
        key: &str,
        part: usize,
        parse: impl Fn(&str) -> Option<i64>,
    ) -> Result<Option<i64>, String> {
        let text = self
            .get(key)
            .and_then(|text| if key.contains(':') { text.split(':').nth(part) } else { Some(text) });
        let Some(text) = text.filter(|text| !matches!(*text, "*" | "0" | "UNLIMITED")) else {
            return Ok(None);
        };
        parse(text).map(Some).ok_or_else(|| format!("{key} is {}, which is not a number", quoted(text)))
    }

    /// A number other than 0, or with a key such as `ReqB:S:C:T` one of several.
    fn number(&self, key: &str, part: usize) -> Result<Option<i64>, String> {
        self.parsed(key, part, |text| text.parse().ok().or_else(|| super::amounts::scaled(text)))
    }

    /// The id as sacct prints it.
    fn id(&self) -> Option<String> {
        let part = |key| self.get(key).filter(|id| *id != "0");
        Some(match (part("ArrayJobId").zip(self.get("ArrayTaskId")), part("HetJobId")) {
            (Some((array, task)), _) if task.parse::<u32>().is_ok() => format!("{array}_{task}"),
            // scontrol cuts a long list short.
            (Some((array, tasks)), _)
                if let Some((whole, _)) = tasks.rsplit_once(',').filter(|_| tasks.contains("...")) =>
            {
                format!("{array}_[{whole}]")
            }
            (Some((array, tasks)), _) => format!("{array}_[{tasks}]"),
            (None, Some(first)) => format!("{first}+{}", self.get("HetJobOffset").unwrap_or("0")),
            (None, None) => self.get("JobId")?.to_owned(),
        })
    }

    fn columns(&self, has_started: bool, has_ended: bool) -> RowBuilder {
        let mut row = RowBuilder::default();
        row.put(JobId, self.id());
        COLUMNS.iter().for_each(|(key, column)| row.put(*column, self.get(key)));
        // They are printed as `alice(5001)`.
        let [user, group] =
            ["UserId", "GroupId"].map(|key| self.get(key)?.trim_end_matches(')').rsplit_once('('));
        row.put(User, user.map(|(name, _)| name));
        row.put(Uid, user.map(|(_, id)| id));
        row.put(Group, group.map(|(name, _)| name));
        row.put(NNodes, self.get("NumNodes").and_then(|nodes| nodes.split('-').next()));
        // Until then, the times are Slurm's guesses.
        row.put(Start, Some(self.get("StartTime").filter(|_| has_started).unwrap_or("Unknown")));
        row.put(End, Some(self.get("EndTime").filter(|_| has_ended).unwrap_or("Unknown")));
        row
    }

    /// For a waiting job, NumNodes starts at Slurm's estimate, while its TRES have the nodes that were asked for.
    fn sizes(&self, asked_nodes: Option<i64>) -> Result<Job, String> {
        let range = self.get("NumNodes").unwrap_or_default();
        let end = |text: &str| super::amounts::scaled(text);
        let (low, high) = match range.split_once('-') {
            Some((low, high)) => (asked_nodes.or(end(low)), end(high)),
            None if asked_nodes.is_some() => (asked_nodes.filter(|nodes| *nodes > 1), None),
            None => (end(range), end(range)),
        };
        let per_gpu = |key| self.get(key).and_then(resources::per_gpu);
        let memory = |key| {
            Ok::<_, String>(self.parsed(key, 0, megabytes)?.filter(|_| per_gpu("MemPerTres").is_none()))
        };
        let numbers = [
            (Field::Nodes, low),
            (Field::NodesUpTo, high),
            (Field::Tasks, self.number("NumTasks", 0)?.or(self.number("NumCPUs", 0).unwrap_or_default())),
            (Field::TasksPerNode, self.number("NtasksPerN:B:S:C", 0)?),
            (Field::TasksPerSocket, self.number("NtasksPerN:B:S:C", 2)?),
            (Field::TasksPerCore, self.number("NtasksPerN:B:S:C", 3)?),
            (Field::TasksPerGpu, self.number("NtasksPerTRES", 0)?),
            (Field::CpusPerTask, self.number("CPUs/Task", 0)?.filter(|cpus| *cpus > 1)),
            (Field::CpusPerNodeAtLeast, self.number("MinCPUsNode", 0)?.filter(|cpus| *cpus > 1)),
            (Field::CpusPerGpu, per_gpu("CpusPerTres")),
            (Field::SocketsPerNode, self.number("Socks/Node", 0)?),
            (Field::CoresPerSocket, self.number("ReqB:S:C:T", 2)?),
            (Field::ThreadsPerCore, self.number("ReqB:S:C:T", 3)?),
            (Field::CoreSpec, self.number("CoreSpec", 0)?),
            (Field::ThreadSpec, self.number("ThreadSpec", 0)?),
            (Field::Memory, memory("MinMemoryNode")?),
            (Field::MemoryPerCpu, memory("MinMemoryCPU")?),
            (Field::MemoryPerGpu, per_gpu("MemPerTres")),
            (Field::TmpDisk, self.parsed("MinTmpDiskNode", 0, megabytes)?),
            (Field::TimeMin, self.parsed("TimeMin", 0, units::minutes)?),
            (Field::Nice, self.number("Nice", 0)?),
            (Field::ArrayThrottle, self.number("ArrayTaskThrottle", 0)?),
        ];
        Ok(numbers.into_iter().filter_map(|(field, number)| Some((field, number?.into()))).collect())
    }

    fn add_options(&self, job: &mut Job) -> Result<(), String> {
        let texts = [
            (Field::NodeList, "ReqNodeList"),
            (Field::ExcludeNodes, "ExcNodeList"),
            (Field::Prefer, "Prefer"),
            (Field::Network, "Network"),
            (Field::Gres, "TresPerNode"),
            (Field::GresPerJob, "TresPerJob"),
            (Field::GresPerTask, "TresPerTask"),
            (Field::GresPerSocket, "TresPerSocket"),
        ];
        for (field, key) in texts {
            let text = self
                .get(key)
                .map(|text| if field.is_gres() { without_prefixes(text) } else { text.to_owned() });
            job.put(field, text.filter(|text| !text.is_empty()).map(Value::from));
        }
        // From 26.05, each of the two has a key of its own.
        let exclusive = self.get("Exclusive");
        let sharing = self.get("OverSubscribe").unwrap_or_default();
        let mode = exclusive.unwrap_or(sharing).to_ascii_lowercase();
        job.put(Field::ExclusiveMode, ["user", "mcs", "topo"].contains(&&*mode).then(|| mode.into()));
        let flags = [
            (Field::Exclusive, exclusive.map_or(sharing == "NO", |nodes| nodes == "NODE")),
            (Field::Oversubscribe, sharing == "YES"),
            (Field::Reboot, self.number("Reboot", 0)?.is_some()),
            (Field::Contiguous, self.number("Contiguous", 0)?.is_some()),
            (Field::Interactive, self.get("BatchFlag") == Some("0")),
        ];
        flags.into_iter().filter(|(_, is_set)| *is_set).for_each(|(field, _)| job.set(field, true));
        Ok(())
    }
}
