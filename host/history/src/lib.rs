//! Past jobs, from what sacct, scontrol and squeue print, and from Standard Workload Format traces.
//!
//! A [`Reader`] recognises the format and cuts the input into [`Batch`]es of whole records, which is cheap.
//! Batches are then parsed on any thread. Every format is first brought into a row of sacct's columns, and the
//! request is recovered from that row.
//!
//! ```
//! use jobweir_policy::Field;
//! use jobweir_history::{Options, Reader};
//!
//! let sacct = "JobID|JobName|ReqNodes\n17|a|b|8K\n17.batch|batch|1\n";
//! let mut jobs = Vec::new();
//! for batch in Reader::new(sacct.as_bytes(), &Options::default())? {
//!     batch?.parse(|job| jobs.push(job.map(|job| (job.name.to_owned(), job.request.number(Field::Nodes)))));
//! }
//! assert_eq!(jobs, [Ok(("a|b".to_owned(), Some(8192)))]);
//! # Ok::<(), jobweir_history::HistoryError>(())
//! ```
#![forbid(unsafe_code)]

mod amounts;
mod columns;
mod dates;
mod json;
mod limits;
mod past;
mod queue;
mod reconstruct;
mod recover;
mod row;
mod source;
mod stored;
mod submit_line;
mod swf;
mod table;
#[cfg(test)]
mod tests;

use std::fmt;
use std::io::{self, Read};
use std::sync::Arc;

use jiff::tz::TimeZone;
use jobweir_policy::spank::SpankOption;
use jobweir_policy::{Field, FieldSet, Release};

use self::columns::Column;
pub use self::past::{PastJob, Queued, Recovery, Unreadable};
use self::recover::{ReadSettings, Recoverer};
use self::source::{Block, Lines, Source};
pub use self::stored::{Environment, Stored};
pub use self::submit_line::SubmitLines;
use self::swf::Trace;
use self::table::Table;

/// Only a notice: a last cell cut from `128` to `12` cannot be detected, and a hand-written file may simply end so.
const MAYBE_CUT: &str =
    "the last line does not end, as sacct's always do; if the file was cut off, its last job may be misread";

/// What the caller knows about a history, and wants from it.
#[derive(Clone, Debug)]
pub struct Options {
    /// The columns of a table that has no header, as sacct's `--format` takes them.
    pub columns: Option<String>,
    /// What stands between a table's columns, if that is not to be worked out.
    pub delimiter: Option<String>,
    /// The fields that matter. A request may lack the others, whose columns are not read.
    pub fields: Vec<Field>,
    /// The zone in which sacct printed its dates.
    pub time_zone: TimeZone,
    /// The release whose sbatch read the lines in SubmitLine.
    pub release: Release,
    /// The jobs' scripts and environments.
    pub stored: Arc<Stored>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            columns: None,
            delimiter: None,
            fields: Field::ALL.to_vec(),
            time_zone: TimeZone::UTC,
            release: Release::default(),
            stored: Arc::default(),
        }
    }
}

/// A kind of history.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// `sacct -P` or `-p`.
    Sacct,
    /// The same table with commas, semicolons or tabs, and perhaps quotes.
    Spreadsheet,
    /// `sacct --json`.
    Json,
    /// The Standard Workload Format.
    Swf,
    /// `scontrol show job`.
    Scontrol,
    /// `squeue --json`.
    QueueJson,
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Sacct => "sacct -P",
            Self::Spreadsheet => "sacct, from a spreadsheet",
            Self::Json => "sacct --json",
            Self::Swf => "Standard Workload Format",
            Self::Scontrol => "scontrol show job",
            Self::QueueJson => "squeue --json",
        })
    }
}

/// Why a whole history cannot be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum HistoryError {
    /// The input failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The input is no history, or the options do not fit it. The text says what to do.
    #[error("{0}")]
    Unrecognised(String),
}

/// Cuts a history into batches, in constant memory.
pub struct Reader<R> {
    source: Source<R>,
    syntax: Syntax,
    json: json::Cutter,
    settings: Arc<ReadSettings>,
    fields: Vec<Field>,
    missing: Vec<Field>,
    /// Under the current header, the fields that only a command line or a script tells.
    without_column: FieldSet,
    notices: Vec<String>,
    has_failed: bool,
}

#[derive(Clone, Debug)]
enum Syntax {
    Table(Arc<Table>),
    Json { is_queue: bool },
    Swf(Arc<Trace>),
    Scontrol,
}

impl<R: Read> Reader<R> {
    /// Recognises a history by its start. An empty input is a history of no jobs.
    pub fn new(input: R, options: &Options) -> Result<Self, HistoryError> {
        let mut source = Source::new(input)?;
        let head = source.head();
        let mut json = json::Cutter::default();
        let syntax = if let Some(lines) = queue::text::recognise(&head) {
            source.skip_lines(lines);
            Syntax::Scontrol
        } else if let Some(lines) = json::recognise(&head) {
            source.skip_lines(lines);
            json = json::Cutter::after(lines);
            Syntax::Json { is_queue: queue::json::recognise(&head) }
        } else if let Some(trace) = Trace::recognise(&head) {
            Syntax::Swf(Arc::new(trace))
        } else {
            let (table, title_lines) =
                table::recognise(&head, options).map_err(HistoryError::Unrecognised)?;
            source.skip_lines(title_lines);
            Syntax::Table(Arc::new(table))
        };
        let (settings, fields) = (Arc::new(ReadSettings::new(options)), options.fields.clone());
        let (missing, without_column, notices) = Default::default();
        let mut reader = Self {
            source,
            syntax,
            json,
            settings,
            fields,
            missing,
            without_column,
            notices,
            has_failed: false,
        };
        if !head.trim().is_empty() {
            reader.find_missing_fields();
        }
        Ok(reader)
    }

    /// Also recovers these SPANK options, and accepts them in SubmitLine.
    #[doc(hidden)]
    #[must_use]
    pub fn with_spank_options(mut self, declared: &[SpankOption]) -> Self {
        Arc::make_mut(&mut self.settings).spank = declared.to_vec();
        self
    }

    /// Adds to `missing` the wanted fields for which the current header has no column.
    fn find_missing_fields(&mut self) {
        let has = |column: &Column| match &self.syntax {
            Syntax::Table(table) => table.has(*column),
            Syntax::Json { is_queue: false } => json::has(*column),
            Syntax::Json { is_queue: true } | Syntax::Scontrol => queue::has(*column),
            Syntax::Swf(trace) => trace.has(*column),
        };
        let is_told = |columns: &[Column]| columns.iter().any(|it| *it != Column::SubmitLine && has(it));
        let untold =
            Field::stored().filter(|field| reconstruct::sources(*field).is_some_and(|it| !is_told(it)));
        let is_queue = matches!(self.syntax, Syntax::Json { is_queue: true } | Syntax::Scontrol);
        let shown = if is_queue { queue::SHOWN } else { FieldSet::default() };
        self.without_column = FieldSet::from_iter(untold).union(reconstruct::IN_TOTALS).without(shown);
        for field in self.fields.iter().filter(|field| !shown.contains(**field)) {
            let is_missing = reconstruct::sources(*field).is_some_and(|columns| !columns.iter().any(has));
            if is_missing && !self.missing.contains(field) {
                self.missing.push(*field);
            }
        }
        // Joined files may have any number of headers, and each would quote another date.
        if let Syntax::Table(table) = &self.syntax
            && self.notices.is_empty()
        {
            self.notices.clone_from(&table.notices);
        }
    }

    /// What the history was recognised as.
    pub fn format(&self) -> Format {
        match &self.syntax {
            Syntax::Table(table) if table.dialect.is_spreadsheet => Format::Spreadsheet,
            Syntax::Table(_) => Format::Sacct,
            Syntax::Json { is_queue: false } => Format::Json,
            Syntax::Json { is_queue: true } => Format::QueueJson,
            Syntax::Scontrol => Format::Scontrol,
            Syntax::Swf(_) => Format::Swf,
        }
    }

    /// Those of [`Options::fields`] for which some header so far has no column. Only a note can supply them.
    pub fn missing(&self) -> &[Field] {
        &self.missing
    }

    /// What the user should know about how the history has been read so far.
    pub fn notices(&self) -> &[String] {
        &self.notices
    }

    fn next_content(&mut self) -> Result<Option<Content>, HistoryError> {
        Ok(match &mut self.syntax {
            Syntax::Json { .. } => self.json.next_jobs(&mut self.source)?.map(Content::Json),
            Syntax::Scontrol => {
                let (lines, is_all) = self.source.peek()?;
                let length = queue::text::whole_records(lines, is_all);
                self.source.next_block(length)?.map(Content::Scontrol)
            }
            Syntax::Swf(trace) => {
                let length = self.source.peek()?.0.len();
                self.source.next_block(length)?.map(|block| Content::Swf(Arc::clone(trace), block))
            }
            Syntax::Table(table) => {
                let (lines, is_all) = self.source.peek()?;
                let next = table.under_new_header(lines).map(Arc::new);
                let table = Arc::clone(next.as_ref().unwrap_or(table));
                let length = table.whole_records(lines, is_all);
                let is_cut = lines[..length].last().is_some_and(|byte| *byte != b'\n');
                if let Some(next) = next {
                    self.syntax = Syntax::Table(next);
                    self.find_missing_fields();
                }
                if is_cut && !table.dialect.is_spreadsheet {
                    self.notices.push(MAYBE_CUT.to_owned());
                }
                self.source.next_block(length)?.map(|block| Content::Table(table, block))
            }
        })
    }
}

impl<R: Read> Iterator for Reader<R> {
    type Item = Result<Batch, HistoryError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.has_failed {
            return None;
        }
        let content = self.next_content();
        self.has_failed = content.is_err();
        let (settings, without_column) = (Arc::clone(&self.settings), self.without_column);
        Some(content.transpose()?.map(|content| Batch { content, settings, without_column }))
    }
}

/// Some whole records, not yet parsed: about 256 KiB.
#[derive(Debug)]
pub struct Batch {
    content: Content,
    settings: Arc<ReadSettings>,
    without_column: FieldSet,
}

#[derive(Debug)]
enum Content {
    Table(Arc<Table>, Block),
    Json(Vec<Result<json::Object, Unreadable>>),
    Swf(Arc<Trace>, Block),
    Scontrol(Block),
}

impl Batch {
    /// Hands over each job and each unreadable row, in order. Steps, headers and empty rows are passed over.
    pub fn parse(self, visit: impl FnMut(Result<PastJob<'_>, Unreadable>)) {
        self.parse_with(&mut SubmitLines::default(), visit);
    }

    /// The same, with the command lines that this thread has read before, under the same options.
    pub fn parse_with(self, lines: &mut SubmitLines, mut visit: impl FnMut(Result<PastJob<'_>, Unreadable>)) {
        let mut recoverer = Recoverer::new(&self.settings, self.without_column, lines, &mut visit);
        match self.content {
            Content::Json(objects) => json::read(objects, &mut recoverer),
            Content::Table(table, block) => {
                let (text, first_line) = block.into_text();
                table.read(Lines::new(&text, first_line), &mut recoverer);
            }
            Content::Scontrol(block) => {
                let (text, first_line) = block.into_text();
                queue::text::read(Lines::new(&text, first_line), &mut recoverer);
            }
            Content::Swf(trace, block) => {
                let (text, first_line) = block.into_text();
                trace.read(Lines::new(&text, first_line), &mut recoverer);
            }
        }
    }
}
