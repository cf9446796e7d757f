//! What a history holds: past jobs, and rows that could not be read.

use jobweir_policy::spank::Given;
use jobweir_policy::{FieldSet, Job, Record};

use super::Environment;

/// One accounting record. It borrows from its batch, so that reading it allocates nothing.
///
/// A text that the file does not give is empty.
#[derive(Debug)]
#[non_exhaustive]
pub struct PastJob<'a> {
    /// The line on which the record starts, from 1.
    pub line: u64,
    /// The id as sacct prints it: `17`, `17_3` or `17+1`.
    pub id: &'a str,
    /// The cluster's name.
    pub cluster: &'a str,
    /// The owner's name.
    pub user: &'a str,
    /// The owner's user id, if [`Field::Uid`](jobweir_policy::Field::Uid) was asked for.
    pub uid: Option<u32>,
    /// The Unix group under which the job ran.
    pub group: &'a str,
    /// The job's name.
    pub name: &'a str,
    /// The account that was charged.
    pub account: &'a str,
    /// When it was submitted, in Unix seconds.
    pub submitted: Option<i64>,
    /// When it started, if [`Field::EndTime`](jobweir_policy::Field::EndTime) was asked for and the file has the column.
    /// A job that had not has the largest number.
    pub started: Option<i64>,
    /// Likewise, when it ended.
    pub ended: Option<i64>,
    /// The nodes that it had, or else asked for; 0 if the file does not say.
    pub nodes: u64,
    /// How long it ran, in seconds.
    pub elapsed: u64,
    /// What the user asked for. The caller may swap it for any other job, which is then reused.
    pub request: &'a mut Job,
    /// Its SPANK options, of those that the reader was told of.
    #[doc(hidden)]
    pub spank: &'a Given,
    /// Where the request came from.
    pub recovery: Recovery,
    /// The fields that the row does not tell. One that the request lacks may have been given, and one that it has
    /// may be a default.
    pub unknown: FieldSet,
    /// Whether the command line and any `#SBATCH` lines are known.
    pub has_all_options: bool,
    /// The variables that are known.
    pub environment: Option<&'a Environment>,
    /// Whether the job may have had others.
    pub lacks_environment: bool,
    /// The job as the controller has it, if the history is of its queue.
    pub queued: Option<Queued>,
}

/// A job that slurmctld still lists.
#[derive(Debug)]
#[non_exhaustive]
pub struct Queued {
    /// As much of its record as is shown.
    pub record: Record,
    /// Whether it has ended.
    pub has_ended: bool,
    /// The sizes that it shows alike whether they were asked for or Slurm has estimated them.
    pub estimated: FieldSet,
}

/// How a request was recovered, from the most faithful way to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Recovery {
    /// From jobweir's note in AdminComment.
    Note,
    /// From the options in SubmitLine, laid over the columns.
    SubmitLine,
    /// Only reconstructed from the columns, which hold the job as it was after any rewriting.
    Columns,
}

/// A row that is neither a job nor a step.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unreadable {
    /// The line on which it starts, from 1.
    pub line: u64,
    /// Its start. This is users' text, and may hold control characters.
    pub text: String,
    /// What is wrong with it.
    pub why: String,
}

impl Unreadable {
    const SHOWN_CHARACTERS: usize = 400;

    pub(super) fn new(line: u64, text: &str, why: impl Into<String>) -> Self {
        let text = match text.char_indices().nth(Self::SHOWN_CHARACTERS) {
            Some((end, _)) => format!("{}…", &text[..end]),
            None => text.to_owned(),
        };
        Self { line, text, why: why.into() }
    }
}

/// Takes each record of a batch.
pub(super) type Visit<'v> = &'v mut dyn FnMut(Result<PastJob<'_>, Unreadable>);
