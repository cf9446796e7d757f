//! From a row to a past job, whose request comes from the note, else from SubmitLine, else from the columns.

use jiff::tz::TimeZone;
use jobweir_policy::spank::{Given, SpankOption};
use jobweir_policy::{Field, Job, Note, Release, Storage};

use super::columns::Column::{self, *};
use super::dates::{self, LocalClock, Moment};
use super::past::Visit;
use super::reconstruct::{Wanted, first_count, reconstruct, sources};
use super::row::{BadCell, Row};
use super::submit_line::{self, SubmitLines};
use super::{Options, PastJob, Recovery, Unreadable, amounts};

/// The columns that are read whichever fields are wanted, besides the job's name.
const ALWAYS_READ: &[Column] =
    &[JobId, JobIdRaw, User, Account, Submit, Elapsed, ElapsedRaw, NNodes, AdminComment, SubmitLine];

/// What the caller wants from every row.
#[derive(Clone, Debug)]
pub(super) struct ReadSettings {
    wanted: Wanted,
    columns: Vec<Column>,
    /// The wanted fields that the note does not store, and that must be read from SubmitLine.
    not_in_note: Vec<Field>,
    time_zone: TimeZone,
    release: Release,
    pub(super) spank: Vec<SpankOption>,
}

impl ReadSettings {
    pub(super) fn new(options: &Options) -> Self {
        let fields = options.fields.iter().copied();
        let columns = fields.clone().filter_map(sources).flatten().chain(ALWAYS_READ).copied().collect();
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
            spank: Vec::new(),
        }
    }
}

/// Turns the rows of one batch into past jobs.
pub(super) struct Recoverer<'b> {
    settings: &'b ReadSettings,
    visit: Visit<'b>,
    clock: LocalClock<'b>,
    submit_lines: SubmitLines<'b>,
    request: Job,
    spank: Given,
}

impl<'b> Recoverer<'b> {
    pub(super) fn new(settings: &'b ReadSettings, visit: Visit<'b>) -> Self {
        let clock = LocalClock::new(&settings.time_zone);
        let submit_lines = SubmitLines::new(settings.release, &settings.spank);
        Self { settings, visit, clock, submit_lines, request: Job::new(), spank: Given::new() }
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
        if let Err(bad) = self.try_job(row, line) {
            self.unreadable(Unreadable::new(line, text, bad.describe(row)));
        }
    }

    fn try_job(&mut self, row: &Row<'_>, line: u64) -> Result<(), BadCell> {
        let submitted = self.submitted(row)?;
        let elapsed = self.elapsed(row)?;
        let nodes = first_count(row, &[NNodes, AllocNodes, AllocTres, ReqNodes, ReqTres], "node")?;
        let uid = match self.settings.wanted.has(Field::Uid) {
            true => row.read(Uid, |cell| amounts::scaled(cell).map(Some).ok_or("a user id"))?,
            false => None,
        };
        let recovery = self.recover(row, submitted)?;
        (self.visit)(Ok(PastJob {
            line,
            id: row.first(&[JobId, JobIdRaw]),
            user: row.get(User),
            uid: uid.and_then(|uid| uid.try_into().ok()),
            group: row.get(Group),
            name: row.verbatim(JobName),
            account: row.get(Account),
            submitted,
            nodes: nodes.unwrap_or_default().unsigned_abs(),
            elapsed: elapsed.unwrap_or_default().unsigned_abs(),
            request: &mut self.request,
            spank: &self.spank,
            recovery,
        }));
        Ok(())
    }

    fn recover(&mut self, row: &Row<'_>, now: Option<i64>) -> Result<Recovery, BadCell> {
        self.request.clear();
        reconstruct(row, &self.settings.wanted, &mut self.request)?;
        let note = self.take_note(row);
        if !self.settings.spank.is_empty() {
            self.recover_spank_options(row, note.as_ref(), now);
        }
        if let Some(note) = note {
            if !self.settings.not_in_note.is_empty()
                && let Some(typed) = self.submit_lines.read(row, now)
            {
                for field in &self.settings.not_in_note {
                    let value = self.request.get(*field).or(typed.job.get(*field)).cloned();
                    self.request.put(*field, value);
                }
            }
            self.request = note.request(&self.request);
            return Ok(Recovery::Note);
        }
        let Some(typed) = self.submit_lines.read(row, now) else { return Ok(Recovery::Columns) };
        submit_line::lay_over(typed, &mut self.request);
        Ok(if typed.tells_request { Recovery::SubmitLine } else { Recovery::Columns })
    }

    /// A note has only the options that the policy of its day recorded, so the line may add others.
    fn recover_spank_options(&mut self, row: &Row<'_>, note: Option<&Note>, now: Option<i64>) {
        self.spank = self.submit_lines.read(row, now).map(|typed| typed.spank.clone()).unwrap_or_default();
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
