//! The result of a replay. Its size is bounded, however long the history, and it is also the JSON output.
//!
//! Names, rows and messages are as users typed them: whoever shows them must keep them text.

use serde::{Serialize, Serializer};

/// The version of the JSON form. Members may be added without changing it.
pub const VERSION: u32 = 1;

/// The most characters of one text in a report.
pub(crate) const LONGEST_TEXT: usize = 400;

/// What a policy makes of a history.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Report {
    /// [`VERSION`].
    pub version: u32,
    /// The policy that was replayed.
    pub policy: PolicyName,
    /// The files, in the order in which they were read.
    pub files: Vec<FileSummary>,
    /// How many calls were judged: the jobs, and a journal's updates.
    pub jobs: u64,
    /// How many of them were updates.
    pub updates: u64,
    /// How many the policy accepts.
    pub accepted: u64,
    /// How many it refuses.
    pub rejected: u64,
    /// How many are counted as neither, since their result turns on something that the history does not hold.
    pub uncertain: u64,
    /// Those by what is missing and by their likeliest result, the most frequent first.
    pub doubts: Vec<Doubt>,
    /// How many rows were passed over, since an earlier one had the same job.
    pub repeated: u64,
    /// How many rows could not be read.
    pub unreadable: u64,
    /// How many decisions a journal says were made but not written to it.
    pub lost: u64,
    /// The nodes times the hours that the jobs ran. A journal does not know, and counts their time limits.
    pub node_hours: f64,
    /// The accepted jobs of each of the policy's queues, in the order in which it tries them.
    #[serde(serialize_with = "by_name")]
    pub queues: Vec<Count>,
    /// How many were accepted without a queue.
    pub no_queue: u64,
    /// The refused jobs by rule, the most frequent first.
    pub refusals: Vec<Group>,
    /// The rules and queues that matched no job, as ``queue `debug` ``.
    pub unused_rules: Vec<String>,
    /// Where the requests came from.
    pub requests: Requests,
    /// What a policy reads and some of the history cannot give.
    pub unknown_fields: Vec<String>,
    /// What else the user should know about how the files were read.
    pub notices: Vec<String>,
    /// How the policy differs from the baseline, if there is one.
    #[serde(flatten)]
    pub comparison: Option<Comparison>,
    /// The jobs over time.
    pub timeline: Timeline,
    /// The first of the rows that could not be read.
    pub unreadable_rows: Vec<UnreadableRow>,
}

/// A policy.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct PolicyName {
    /// Its path, as it was given.
    pub file: String,
    /// Its digest.
    pub revision: String,
}

/// One file of history.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct FileSummary {
    /// Its path, as it was given.
    pub name: String,
    /// What it was recognised as.
    pub format: String,
    /// How many calls it held.
    pub jobs: u64,
    /// How many of its rows could not be read.
    pub unreadable: u64,
}

/// The jobs of a queue, a user or an account.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Count {
    /// Whose they are.
    pub name: String,
    /// How many.
    pub jobs: u64,
}

/// How many requests were recovered in each way, from the most faithful to the least.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Requests {
    /// From a journal, exactly as the plugin was given them.
    pub journal: u64,
    /// From jobweir's note in AdminComment.
    pub note: u64,
    /// From SubmitLine.
    pub submit_line: u64,
    /// From the job as it ran, after Slurm and any plugin had rewritten it.
    pub reconstructed: u64,
}

/// The policy beside a baseline.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Comparison {
    /// The old policy; absent if the baseline is what a journal recorded, or a job as it is queued.
    pub against: Option<PolicyName>,
    /// How many jobs had a baseline. Without an old policy, only a journal's and queued ones do.
    pub compared: u64,
    /// How many of them get another verdict, other fields or another queue.
    pub changed: u64,
    /// How many of those differ in nothing but the name of their queue.
    pub changed_queue_only: u64,
    /// The node-hours of the changed jobs.
    pub changed_node_hours: f64,
    /// How many of a journal's decisions were made by this very revision, and are compared in every detail.
    pub same_revision: u64,
    /// How many of those came out otherwise. They count as changed.
    pub not_reproduced: u64,
    /// The changed jobs by cause, the most frequent first.
    pub causes: Vec<Cause>,
    /// How many changed jobs have causes that are too many to list.
    pub changed_otherwise: u64,
    /// Where the compared jobs went before and go now, the largest flow first. Unchanged ones are here too.
    pub flows: Vec<Flow>,
}

/// One reason for which jobs change.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Cause {
    /// What sort of change it is.
    pub kind: CauseKind,
    /// The jobs.
    #[serde(flatten)]
    pub group: Group,
}

/// Jobs that are uncertain for one reason.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Doubt {
    /// What the history does not hold.
    pub missing: Vec<String>,
    /// Whether they are probably changed or, without a baseline, refused.
    pub is_likely_finding: bool,
    /// The jobs.
    #[serde(flatten)]
    pub group: Group,
}

/// The sorts of change, the gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum CauseKind {
    /// The revision that made the journal's decision does not make it again.
    NotReproduced,
    /// The job was accepted, and is refused.
    Refused,
    /// The job was refused, and is accepted.
    Accepted,
    /// The job ends with other fields, and perhaps in another queue.
    Fields,
    /// The job is the same, in a queue of another name.
    Queue,
}

/// Jobs that one rule refuses, or that change for one cause.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Group {
    /// The rule or the cause in words, with names in backticks.
    pub title: String,
    /// How many jobs.
    pub jobs: u64,
    /// Their node-hours.
    pub node_hours: f64,
    /// The users with the most of them.
    pub users: Ranking,
    /// The accounts with the most of them.
    pub accounts: Ranking,
    /// One of the first.
    pub example: Example,
}

/// Those who are most affected.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Ranking {
    /// The first few, by their number of jobs.
    pub top: Vec<Count>,
    /// How many are affected in all.
    pub distinct: u64,
    /// False if there were too many names to keep, so that the numbers here are lower bounds.
    pub is_exact: bool,
}

/// A job that stands for its group.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Example {
    /// Its file.
    pub file: String,
    /// Its line there.
    pub line: u64,
    /// Its id; empty if it has none.
    pub job_id: String,
    /// Its name; empty if it has none.
    pub job_name: String,
    /// What happens to it: the refusal's message, or the fields before and after.
    pub detail: String,
    /// A `jobweir explain` line for a shell, which was run and has the same result. Empty if none was found.
    pub command: String,
    /// Whether there is such a line. None can give a journal's facts, for one.
    pub is_exact: bool,
}

/// The jobs that went to one place and now go to another, or to the same.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Flow {
    /// Under the baseline.
    pub from: Place,
    /// Under the policy.
    pub to: Place,
    /// How many jobs.
    pub jobs: u64,
    /// How many of them are changed.
    pub changed: u64,
}

/// Where a job ends.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case", tag = "place", content = "queue")]
pub enum Place {
    /// Accepted by this queue.
    Queue(String),
    /// Accepted without one.
    NoQueue,
    /// Refused.
    Refused,
}

/// Counts by the time of submission.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Timeline {
    /// The width of a bucket: a minute, an hour, a day or more, as it takes to keep them few.
    pub bucket_seconds: i64,
    /// The buckets that hold a job, in ascending order.
    pub buckets: Vec<Bucket>,
    /// How many jobs have no time of submission.
    pub undated: u64,
}

/// The jobs submitted in one span of time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Bucket {
    /// When it starts, in Unix seconds: a multiple of its width.
    pub start: i64,
    /// How many jobs.
    pub jobs: u64,
    /// How many of them the policy refuses.
    pub rejected: u64,
    /// How many of them it changes.
    pub changed: u64,
}

/// A row that could not be read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct UnreadableRow {
    /// Its file.
    pub file: String,
    /// Its line there, from 1.
    pub line: u64,
    /// Its beginning.
    pub text: String,
    /// What is wrong with it.
    pub why: String,
}

fn by_name<S: Serializer>(counts: &[Count], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(counts.iter().map(|count| (&count.name, count.jobs)))
}
