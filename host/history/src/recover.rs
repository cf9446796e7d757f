//! From a row to a past job, whose request comes from the note, else from SubmitLine, else from the columns.

use std::sync::Arc;

use jiff::tz::TimeZone;
use jobweir_policy::spank::{Given, SpankOption};
use jobweir_policy::{Field, FieldSet, Job, Note, Release, Storage};

use super::columns::Column::{self, *};
use super::dates::{self, LocalClock, Moment};
use super::past::Visit;
use super::queue::Shown;
use super::reconstruct::{Wanted, first_count, reconstruct, sources};
use super::row::{BadCell, Row};
use super::submit_line::{self, SubmitLines, Typed};
use super::{Options, PastJob, Recovery, Stored, Unreadable, amounts};

/// The columns that are read whichever fields are wanted, besides the job's name.
const ALWAYS_READ: &[Column] =
    &[JobId, JobIdRaw, Cluster, User, Account, Submit, Elapsed, ElapsedRaw, NNodes, AdminComment, SubmitLine];

/// What any command line tells, whatever its script holds.
const OF_THE_COMMAND: FieldSet =
    FieldSet::listed(&[Field::Interactive, Field::Arguments, Field::ArgumentCount]);
const PER_CPU_OR_GPU: FieldSet = FieldSet::listed(&[Field::MemoryPerCpu, Field::MemoryPerGpu]);
/// What a column shows whether or not the user gave it.
const FILLED_IN: FieldSet = {
    use Field::*;
    FieldSet::listed(&[Account, Qos, Partition, Nodes, Tasks, TimeLimit, Memory, MemoryPerCpu])
};

/// What the caller wants from every row.
#[derive(Clone, Debug)]
pub(super) struct ReadSettings {
    wanted: Wanted,
    columns: Vec<Column>,
    /// The wanted fields that the note does not store, and that must be read from SubmitLine.
    not_in_note: Vec<Field>,
    time_zone: TimeZone,
    pub(super) release: Release,
    pub(super) stored: Arc<Stored>,
    pub(super) spank: Vec<SpankOption>,
}

impl ReadSettings {
    pub(super) fn new(options: &Options) -> Self {
        let fields = options.fields.iter().copied();
        let span: &[Column] = if options.fields.contains(&Field::EndTime) { &[Start, End] } else { &[] };
        let columns =
            fields.clone().filter_map(sources).flatten().chain(ALWAYS_READ).chain(span).copied().collect();
        let is_unnoted = |field: &Field| {
            field.row().storage == Storage::Verbatim
                && sources(*field).is_some_and(|from| from.contains(&SubmitLine))
        };
        Self {
            wanted: Wanted::new(&options.fields),
            columns,
            not_in_note: fields.filter(is_unnoted).collect(),
            time_zone: options.time_zone.clone(),
            release: options.release,
            stored: Arc::clone(&options.stored),
            spank: Vec::new(),
        }
    }
}

/// Turns the rows of one batch into past jobs.
pub(super) struct Recoverer<'b> {
    settings: &'b ReadSettings,
    visit: Visit<'b>,
    clock: LocalClock<'b>,
    submit_lines: &'b mut SubmitLines,
    /// The fields that only a command line or a script tells.
    without_column: FieldSet,
    request: Job,
    spank: Given,
}

impl<'b> Recoverer<'b> {
    pub(super) fn new(
        settings: &'b ReadSettings,
        without_column: FieldSet,
        submit_lines: &'b mut SubmitLines,
        visit: Visit<'b>,
    ) -> Self {
        let clock = LocalClock::new(&settings.time_zone);
        Self {
            settings,
            visit,
            clock,
            submit_lines,
            without_column,
            request: Job::new(),
            spank: Given::new(),
        }
    }

    /// Whether a misreading of this column could change a result.
    pub(super) fn relies_on(&self, column: Column) -> bool {
        self.settings.columns.contains(&column)
    }

    pub(super) fn unreadable(&mut self, row: Unreadable) {
        (self.visit)(Err(row));
    }

    /// Hands over the job in a row, which was made from this text.
    pub(super) fn job(&mut self, row: &Row<'_>, line: u64, text: &str) {
        if let Err(bad) = self.try_job(row, line, None) {
            self.unreadable(Unreadable::new(line, text, bad.describe(row)));
        }
    }

    /// A date as scontrol prints it.
    pub(super) fn unix(&mut self, date: &str) -> Option<i64> {
        self.clock.unix(dates::moment(date, None)?)
    }

    /// With `shown`, the row is of a queued job.
    pub(super) fn try_job(&mut self, row: &Row<'_>, line: u64, shown: Option<&Shown>) -> Result<(), BadCell> {
        let submitted = self.submitted(row)?;
        let elapsed = self.elapsed(row)?;
        let (started, ended) = (self.reached(row, Start)?, self.reached(row, End)?);
        let nodes = first_count(row, &[NNodes, AllocNodes, AllocTres, ReqNodes, ReqTres], "node")?;
        let uid = match self.settings.wanted.has(Field::Uid) {
            true => row.read(Uid, |cell| amounts::scaled(cell).map(Some).ok_or("a user id"))?,
            false => None,
        };
        let (id, typed) =
            (row.first(&[JobId, JobIdRaw]), self.submit_lines.read(row, submitted, self.settings));
        self.request.clear();
        reconstruct(
            row,
            if shown.is_some() { &Wanted::ALL } else { &self.settings.wanted },
            &mut self.request,
        )?;
        let queued = shown.map(|shown| shown.lay_over(&mut self.request, row));
        let (recovery, mut unknown) = self.recover(row, typed.as_deref());
        if let Some(shown) = shown.filter(|_| recovery != Recovery::Note) {
            unknown = unknown.union(shown.doubtful());
        }
        let environment = self.settings.stored.of(id).1.map(|variables| &**variables);
        let lacks_environment = environment.is_none() && self.request.get(Field::Interactive).is_none();
        (self.visit)(Ok(PastJob {
            line,
            id,
            cluster: row.get(Cluster),
            user: row.get(User),
            uid: uid.and_then(|uid| uid.try_into().ok()),
            group: row.get(Group),
            name: row.verbatim(JobName),
            account: row.get(Account),
            submitted,
            started,
            ended,
            nodes: nodes.unwrap_or_default().unsigned_abs(),
            elapsed: elapsed.unwrap_or_default().unsigned_abs(),
            request: &mut self.request,
            spank: &self.spank,
            recovery,
            unknown,
            has_all_options: typed.as_ref().is_some_and(|typed| !typed.lacks_script),
            environment: environment.or(typed.as_ref().map(|typed| &typed.environment)),
            lacks_environment,
            queued,
        }));
        Ok(())
    }

    /// Turns the job that the columns show into the request. Also returns the fields that stay unknown.
    fn recover(&mut self, row: &Row<'_>, typed: Option<&Typed>) -> (Recovery, FieldSet) {
        let note = self.take_note(row);
        if !self.settings.spank.is_empty() {
            self.recover_spank_options(typed, note.as_ref());
        }
        let not_typed = match typed {
            Some(typed) if typed.lacks_script => self.without_column.without(OF_THE_COMMAND),
            Some(typed) => self.without_column.intersection(typed.in_command),
            None => self.without_column,
        };
        let (recovery, unknown) = if let Some(note) = note {
            for field in &self.settings.not_in_note {
                let value =
                    self.request.get(*field).or(typed.and_then(|typed| typed.job.get(*field))).cloned();
                self.request.put(*field, value);
            }
            self.request = note.request(&self.request);
            let unnoted = not_typed.intersection(const { FieldSet::stored_as(Storage::Verbatim) });
            (Recovery::Note, unnoted.without(self.request.fields()))
        } else {
            let given =
                typed.map(|typed| submit_line::lay_over(typed, &mut self.request)).unwrap_or_default();
            let is_per_node = given.contains(Field::Memory) || row.get(ReqMem).ends_with('n');
            let told = if is_per_node { PER_CPU_OR_GPU } else { FieldSet::default() };
            let set = self.request.fields();
            let unknown =
                not_typed.without(told).without(set).union(set.intersection(FILLED_IN).without(given));
            let is_typed = typed.is_some_and(|typed| typed.tells_request);
            (if is_typed { Recovery::SubmitLine } else { Recovery::Columns }, unknown)
        };
        let (script, _) = self.settings.stored.of(row.first(&[JobId, JobIdRaw]));
        self.request.put(
            Field::Script,
            script.filter(|_| self.settings.wanted.has(Field::Script)).map(|it| (**it).into()),
        );
        let mut unknown = unknown;
        unknown.put(Field::Script, script.is_none() && self.request.get(Field::Interactive).is_none());
        unknown.put(Field::Interactive, script.is_none() && unknown.contains(Field::Interactive));
        (recovery, unknown)
    }

    /// A note has only the options that the policy of its day recorded, so the line may add others.
    fn recover_spank_options(&mut self, typed: Option<&Typed>, note: Option<&Note>) {
        self.spank = typed.map(|typed| typed.spank.clone()).unwrap_or_default();
        let recorded = |option: &SpankOption| Some((option.key.clone(), option.recorded_in(note?)?.clone()));
        self.spank.extend(self.settings.spank.iter().filter_map(recorded));
    }

    /// Puts the site's own part of AdminComment into the request, and returns jobweir's note.
    fn take_note(&mut self, row: &Row<'_>) -> Option<Note> {
        let (site, note) = Note::split(Some(row.verbatim(AdminComment)).filter(|text| !text.is_empty())?);
        self.request.put(Field::AdminComment, (!site.is_empty()).then(|| site.into()));
        note
    }

    fn submitted(&mut self, row: &Row<'_>) -> Result<Option<i64>, BadCell> {
        match moment(row, Submit)? {
            Some(Moment::Vague) if self.settings.wanted.has(Field::Now) => Err(BadCell {
                column: Submit,
                expected: "one sure date, and the policy reads the time; write dates as 2024-02-01T13:45:00",
            }),
            moment => Ok(moment.and_then(|moment| self.clock.unix(moment))),
        }
    }

    /// When a job started or ended.
    fn reached(&mut self, row: &Row<'_>, column: Column) -> Result<Option<i64>, BadCell> {
        if !self.settings.wanted.has(Field::EndTime) || row.places.of(column).is_none() {
            return Ok(None);
        }
        Ok(moment(row, column)?.map_or(Some(i64::MAX), |moment| self.clock.unix(moment)))
    }

    fn elapsed(&mut self, row: &Row<'_>) -> Result<Option<i64>, BadCell> {
        for column in [ElapsedRaw, Elapsed] {
            if let Some(seconds) = row.read(column, |cell| amounts::elapsed(cell, row.dialect))? {
                return Ok(Some(seconds));
            }
        }
        let mut unix = |column| Ok(moment(row, column)?.and_then(|moment| self.clock.unix(moment)));
        Ok(unix(Start)?.zip(unix(End)?).map(|(start, end)| (end - start).max(0)))
    }
}

#[inline]
fn moment(row: &Row<'_>, column: Column) -> Result<Option<Moment>, BadCell> {
    row.read(column, |cell| dates::moment(cell, row.dialect.day_order).map(Some).ok_or("a date"))
}
