//! Reads a table's lines as records. Most are one line; a text with line breaks makes one several.

use super::align::{self, Alignment};
use super::split::{self, Unquoter};
use super::{Table, recognise};
use crate::columns::{Column, Shape, is_id};
use crate::limits::{RECORD_BYTES, RECORD_LINES};
use crate::recover::Recoverer;
use crate::row::{Cells, Row};
use crate::source::{Lines, too_long};
use crate::{Unreadable, submit_line};
use jobweir_clients::quoted;

/// How many of a record's possible ends are tried.
const MOST_TRIES: usize = 32;

impl Table {
    pub(crate) fn read(&self, mut lines: Lines<'_>, recoverer: &mut Recoverer<'_>) {
        let mut ends = Vec::new();
        let mut unquoter = self.has_quotes.then(|| Unquoter::new(&self.delimiter)).flatten();
        while let (start, Some(line)) = (lines, lines.next()) {
            if line.len() > RECORD_BYTES {
                recoverer.unreadable(Unreadable::new(start.number, line, too_long()));
                continue;
            }
            if self.is_blank(line) || self.header.as_deref() == Some(line) {
                continue;
            }
            if let Some(unquoter) = unquoter.as_mut().filter(|_| line.contains('"')) {
                let mut end = lines;
                let more = self.continuations(start, lines).map(|(line, after)| (end = after, line).1);
                if let Some(cells) =
                    unquoter.read([line].into_iter().chain(more)).filter(|cells| self.is_whole(cells))
                {
                    self.hand_over(cells, start.number, start.until(&end), recoverer);
                    lines = end;
                    continue;
                }
            }
            split::split(line, &self.delimiter, &mut ends);
            let cells = self.cells(line, &ends);
            let is_whole = self.is_whole(&cells);
            if is_whole && { lines }.next().is_none_or(|next| self.starts_record(next)) {
                self.hand_over(cells, start.number, line, recoverer);
            } else if let Some((alignment, end)) = self.gather(start, lines) {
                self.hand_over_aligned(&alignment, start.number, start.until(&end), recoverer);
                lines = end;
            } else if is_whole {
                self.hand_over(cells, start.number, line, recoverer);
            } else {
                self.refuse(start.number, line, self.misfit(line, ends.len()), recoverer);
            }
        }
    }

    #[inline]
    pub(super) fn is_blank(&self, line: &str) -> bool {
        line.bytes().all(|byte| {
            matches!(byte, b' ' | b'\t' | b'"' | b'\x1a') || self.delimiter.as_bytes().contains(&byte)
        })
    }

    /// Whether there is a cell for each column. A spreadsheet may add empty ones.
    #[inline]
    fn is_whole(&self, cells: &Cells<'_>) -> bool {
        let is_padded = || self.dialect.is_spreadsheet && cells.iter().skip(self.width()).all(str::is_empty);
        cells.ends.len() == self.width() || (cells.ends.len() > self.width() && is_padded())
    }

    /// The lines after `from` that could still belong to the record at `start`, each with the place after it.
    fn continuations<'t>(
        &self,
        start: Lines<'t>,
        mut from: Lines<'t>,
    ) -> impl Iterator<Item = (&'t str, Lines<'t>)> {
        std::iter::from_fn(move || from.next().map(|line| (line, from))).take_while(move |(line, after)| {
            after.number - start.number <= RECORD_LINES as u64
                && start.until(after).len() <= RECORD_BYTES
                && self.header.as_deref() != Some(line)
                && !self.starts_record(line)
        })
    }

    /// Finds the end of a record that has extra delimiters or line breaks. Its first line ends at `end`.
    fn gather<'t>(&self, start: Lines<'t>, end: Lines<'t>) -> Option<(Alignment, Lines<'t>)> {
        let first = start.until(&end);
        let can_start = match self.anchor {
            Some(_) => self.starts_record(first),
            None => first.contains(&self.delimiter) || self.width() == 1,
        };
        if !can_start {
            return None;
        }
        let mut delimiters = 0;
        let lines = [(first, end)].into_iter().chain(self.continuations(start, end));
        let possible_ends = lines.filter(|(line, _)| {
            delimiters += split::count(line, &self.delimiter) - 1;
            delimiters + 1 >= self.width() && self.can_end_record(line)
        });
        let shortest = possible_ends
            .take(MOST_TRIES)
            .find_map(|(_, end)| Some((align::align(self, start.until(&end))?, end)))?;
        Some(self.lengthen(start, &shortest).unwrap_or(shortest))
    }

    /// Whether a line ends with the cells that come after the last free text.
    fn can_end_record(&self, line: &str) -> bool {
        let mut cells = line.rsplit(&self.delimiter);
        let mut fixed =
            self.headings.iter().rev().take_while(|heading| !heading.shape.can_hold(&self.delimiter));
        fixed.all(|heading| cells.next().is_some_and(|cell| heading.shape.fits(cell)))
    }

    /// A record that seems whole may go on, if it ends in a text or if delimiters in a text filled its columns.
    /// Such lines look just like damaged rows. So they are joined only if that lowers the penalty, or to a
    /// text in which line breaks are usual.
    fn lengthen<'t>(
        &self,
        start: Lines<'t>,
        (short, end): &(Alignment, Lines<'t>),
    ) -> Option<(Alignment, Lines<'t>)> {
        let after_short = *end;
        let more: Vec<_> =
            self.continuations(start, *end).take_while(|(line, _)| !self.is_row_but_for_id(line)).collect();
        if more.is_empty() {
            return None;
        }
        let row = self.row(self.cells(start.until(end), &short.ends));
        let open_text = self.open_text(&row);
        let is_like_a_row = |line: &str| split::count(line, &self.delimiter) > (self.width() / 2).max(3);
        let plain_lines = more.iter().take_while(|(line, _)| !is_like_a_row(line)).count();
        let possible_ends = more
            .into_iter()
            .enumerate()
            .rev()
            .filter(|(_, (line, _))| !line.is_empty() && self.can_end_record(line));
        possible_ends.take(MOST_TRIES).find_map(|(index, (_, end))| {
            // A line that is a record by itself is never joined to the one before.
            if align::is_possible(self, after_short.until(&end)) {
                return None;
            }
            let long = align::align(self, start.until(&end))?;
            let has_grown = |place: usize| {
                let breaks = |cells: Cells<'_>| cells.get(place).matches('\n').count();
                breaks(self.cells(start.until(&end), &long.ends)) > breaks(row.cells)
            };
            let is_better = (long.penalty < short.penalty && !self.is_step(&row))
                || (index < plain_lines && open_text.is_some_and(has_grown));
            is_better.then_some((long, end))
        })
    }

    fn is_row_but_for_id(&self, line: &str) -> bool {
        let mut cells = self.headings.iter().zip(line.split(&self.delimiter));
        split::count(line, &self.delimiter) == self.width()
            && cells.all(|(heading, cell)| heading.shape == Shape::Id || heading.shape.fits(cell))
    }

    /// The place of a text in this row that may well go on after a line break.
    fn open_text(&self, row: &Row<'_>) -> Option<usize> {
        let last = self.width() - 1;
        let is_comment =
            matches!(self.headings[last].name, "Comment" | "AdminComment" | "SystemComment" | "Extra");
        if is_comment && !row.cells.get(last).is_empty() {
            return Some(last);
        }
        // A name or a comment with a line break is in SubmitLine too.
        let could_go_on = |_: &usize| {
            row.cells.text.contains('\n') || submit_line::could_go_on(row.get(Column::SubmitLine))
        };
        self.places.of(Column::SubmitLine).filter(could_go_on)
    }

    fn hand_over_aligned(&self, alignment: &Alignment, line: u64, text: &str, recoverer: &mut Recoverer<'_>) {
        let cells = self.cells(text, &alignment.ends);
        let ambiguous = alignment.ambiguous.iter().map(|place| self.headings[*place]);
        let matters =
            ambiguous.clone().filter_map(|heading| heading.column).any(|column| recoverer.relies_on(column));
        if !matters || self.is_step(&self.row(cells)) {
            return self.hand_over(cells, line, text, recoverer);
        }
        let names: Vec<_> = ambiguous
            .filter(|heading| heading.shape.can_hold(&self.delimiter))
            .map(|heading| heading.name)
            .collect();
        let why = format!(
            "the row is ambiguous: a {} may be part of {}; run sacct with a `--delimiter` that no text holds",
            quoted(&self.delimiter),
            names.join(" or of ")
        );
        recoverer.unreadable(Unreadable::new(line, text, why));
    }

    #[inline]
    fn hand_over(&self, cells: Cells<'_>, line: u64, text: &str, recoverer: &mut Recoverer<'_>) {
        let row = self.row(cells);
        match self.places.of(Column::JobId).or(self.places.of(Column::JobIdRaw)) {
            Some(id) if self.headings[id].shape == Shape::Id && !is_id(cells.get(id).trim_ascii()) => {
                let why = format!(
                    "{} is {}, which is not a job's id",
                    self.headings[id].name,
                    quoted(cells.get(id))
                );
                self.refuse(line, text, why, recoverer);
            }
            None if cells.get(0).eq_ignore_ascii_case(self.headings[0].name) && self.is_own_header(text) => {}
            _ if self.is_step(&row) => {}
            _ => recoverer.job(&row, line, text),
        }
    }

    #[inline]
    fn is_step(&self, row: &Row<'_>) -> bool {
        let id = row.first(&[Column::JobId, Column::JobIdRaw]);
        let step = id.bytes().rposition(|byte| byte == b'.').map(|dot| &id[dot + 1..]);
        // sacct ends a long list of an array's tasks with `...`.
        let has_step = step.is_some_and(|step| !step.is_empty() && !id.contains('['));
        if !id.is_empty() && !self.dialect.is_spreadsheet {
            return has_step;
        }
        // To a spreadsheet, step `17.0` is the number 17, and job 17000 may be `17.000`. But only jobs have these.
        let mut marks =
            [Column::User, Column::Timelimit, Column::TimelimitRaw, Column::Partition, Column::Qos]
                .into_iter()
                .filter(|column| self.has(*column));
        let is_unmarked = marks.clone().all(|column| row.get(column).is_empty());
        match marks.next() {
            _ if has_step && step.is_some_and(|step| step.starts_with(char::is_alphabetic)) => true,
            Some(Column::User) => is_unmarked || (has_step && row.get(Column::User).is_empty()),
            Some(_) => is_unmarked && (has_step || id.is_empty() || marks.next().is_some()),
            None => has_step || (id.is_empty() && matches!(row.get(Column::JobName), "batch" | "extern")),
        }
    }

    fn is_own_header(&self, line: &str) -> bool {
        recognise::header(line, Some(&self.delimiter)).is_some_and(|other| self.is_like(&other))
    }

    /// Reports a line, unless it is the header again.
    fn refuse(&self, number: u64, line: &str, why: String, recoverer: &mut Recoverer<'_>) {
        let why = match recognise::header(line, Some(&self.delimiter)) {
            Some(other) if self.is_like(&other) => return,
            Some(other) if other.width() > 1 => {
                "this header names other columns; give its table as a file of its own".to_owned()
            }
            _ => why,
        };
        recoverer.unreadable(Unreadable::new(number, line, why));
    }

    /// Why a line with so many cells is no record.
    fn misfit(&self, line: &str, cells: usize) -> String {
        let mut why = format!("the table has {} columns, and this line has {cells}", self.width());
        match self.headings.last() {
            _ if cells > self.width() => why += "; no user's text in it accounts for the rest",
            Some(last) if last.shape.is_free() && !self.starts_record(line) => {
                why += &format!("; it may be the rest of the {} above, which was read without it", last.name);
            }
            _ => {}
        }
        why
    }
}
