//! The table that `sacct -P` prints, as it is or as a spreadsheet saved it, and where its records start.

mod align;
mod recognise;
mod records;
mod split;

use memchr::{memchr, memmem, memrchr};

pub(super) use self::recognise::recognise;
use super::columns::{Column, Heading, Shape, is_id};
use super::row::{Cells, ColumnIndex, Dialect, Row};

/// A table's columns and spelling.
#[derive(Clone, Debug)]
pub(super) struct Table {
    delimiter: String,
    headings: Vec<Heading>,
    places: ColumnIndex,
    /// The place of the job's id, if no free text can come before it.
    anchor: Option<usize>,
    /// The header's line, which is met again where files were joined.
    header: Option<String>,
    /// Whether a cell may be in quotes.
    has_quotes: bool,
    pub(super) dialect: Dialect,
    pub(super) notices: Vec<String>,
}

impl Table {
    fn new(delimiter: &str, headings: Vec<Heading>) -> Self {
        let mut places = ColumnIndex::default();
        for (place, heading) in headings.iter().enumerate().rev() {
            heading.column.inspect(|column| places.set(*column, place));
        }
        let is_spreadsheet = recognise::SPREADSHEET_DELIMITERS.contains(&delimiter);
        let mut table = Self {
            delimiter: delimiter.to_owned(),
            headings,
            places,
            anchor: None,
            header: None,
            has_quotes: is_spreadsheet,
            dialect: Dialect { is_spreadsheet, day_order: None },
            notices: Vec::new(),
        };
        table.find_anchor();
        table
    }

    fn find_anchor(&mut self) {
        let mut fixed = self.headings.iter().take_while(|heading| !heading.shape.can_hold(&self.delimiter));
        self.anchor = fixed.position(|heading| heading.shape == Shape::Id);
    }

    pub(super) fn has(&self, column: Column) -> bool {
        self.places.of(column).is_some()
    }

    fn width(&self) -> usize {
        self.headings.len()
    }

    fn cells<'r>(&self, text: &'r str, ends: &'r [usize]) -> Cells<'r> {
        Cells { text, ends, gap: self.delimiter.len() }
    }

    fn row<'r>(&'r self, cells: Cells<'r>) -> Row<'r> {
        Row { cells, places: &self.places, dialect: self.dialect }
    }

    /// Whether a line is surely the start of a record, and not the rest of a text with a line break in it.
    #[inline]
    fn starts_record(&self, line: &str) -> bool {
        if let Some(anchor) = self.anchor {
            let cell = split::nth_ended(line, &self.delimiter, anchor);
            let cell =
                cell.or_else(|| line.rsplit(&self.delimiter).next().filter(|_| anchor + 1 == self.width()));
            return cell.is_some_and(|cell| is_id(cell) || is_id(cell.trim_ascii().trim_matches('"')));
        }
        let count = split::count(line, &self.delimiter);
        count == self.width() || (count > self.width() && (self.has_quotes || align::is_possible(self, line)))
    }

    /// How many bytes of these lines are whole records under this header. `is_all` says that no more follow.
    pub(super) fn whole_records(&self, lines: &[u8], is_all: bool) -> usize {
        if let Some(start) = self.next_other_header(lines) {
            return start;
        }
        let mut end = lines.len().saturating_sub(1);
        while !is_all && let Some(before) = memrchr(b'\n', &lines[..end]) {
            if self.starts_record(&String::from_utf8_lossy(&lines[before + 1..end])) {
                return before + 1;
            }
            end = before;
        }
        lines.len()
    }

    /// Where, after the first line, a header names other columns. Only this one word is looked for, because
    /// every byte of the input passes here on one thread.
    fn next_other_header(&self, lines: &[u8]) -> Option<usize> {
        let mut from = memchr(b'\n', lines)? + 1;
        loop {
            let word = from + memmem::find(&lines[from..], b"JobID")?;
            let start = memrchr(b'\n', &lines[..word])? + 1;
            if self.other_header(&lines[start..]).is_some() {
                return Some(start);
            }
            from = word + memchr(b'\n', &lines[word..])? + 1;
        }
    }

    fn other_header(&self, lines: &[u8]) -> Option<Self> {
        let line = String::from_utf8_lossy(&lines[..memchr(b'\n', lines).unwrap_or(lines.len())]);
        let line = line.trim_end_matches('\r');
        if self.header.as_deref() == Some(line) {
            return None;
        }
        recognise::header(line, Some(&self.delimiter))
            .filter(|other| other.width() > 1 && !self.is_like(other))
    }

    fn is_like(&self, other: &Self) -> bool {
        self.headings.iter().map(|heading| heading.name).eq(other.headings.iter().map(|heading| heading.name))
    }

    /// The table that starts here, if the first of these lines is a header with other columns.
    pub(super) fn under_new_header(&self, lines: &[u8]) -> Option<Self> {
        let mut table = self.other_header(lines)?;
        table.fit_to(&String::from_utf8_lossy(lines));
        Some(table)
    }
}
