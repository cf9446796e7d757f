//! A table that is one or two columns of a CSV file with a header.

use csv::{ReaderBuilder, StringRecord, Trim};

use super::Compiler;
use super::table::SuspectEntries;
use super::table_lines::is_hidden;
use crate::ir::Table;
use crate::yaml::{Node, Span};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// The header must be among so many rows, below any title.
const HEADER_ROWS: usize = 20;

impl Compiler<'_> {
    /// `names` are `Key`, which is the first column if it is not given, and `Column`.
    pub(super) fn table_columns(
        &mut self,
        path: &str,
        text: &str,
        names: [Option<&Node>; 2],
    ) -> Option<(Table, SuspectEntries)> {
        let asked_at = names.into_iter().flatten().next()?.span;
        let names = names.map(|node| self.reader.text(node?).map(|name| name.trim()));
        let (start, text) = self.reader.open(path, text)?;
        let Some(Header { separator, line, width, key, column }) = Header::find(text, names) else {
            let wanted = Vec::from_iter(names.into_iter().flatten()).join("` and `");
            let help = format!(
                "it starts `{}`",
                crate::clipped(text.trim().lines().next().unwrap_or_default(), 200)
            );
            return self.reader.fail_with(asked_at, format!("`{path}` has no header with `{wanted}`"), help);
        };
        let (mut table, mut suspects) = (Table::new(), SuspectEntries::default());
        for (number, row) in rows(text, separator).filter(|(number, _)| *number > line) {
            let span = Span { line: number, length: usize::MAX, ..start };
            let (name, value) =
                (row.get(key).unwrap_or_default(), column.map(|at| row.get(at).unwrap_or_default()));
            let mistake = match () {
                () if row.len() < width || cells(&row) > width => {
                    format!("this row has {} cells, and the header has {width}", row.len())
                }
                () if name.is_empty() => "this row has no name".to_owned(),
                () if name.contains(is_hidden) => "this name has a hidden character".to_owned(),
                () if value == Some("") => format!("this row has no `{}`", names[1].unwrap_or_default()),
                () => {
                    self.add_entry((&mut table, &mut suspects), name, value, span);
                    continue;
                }
            };
            return self.reader.fail(span, mistake);
        }
        Some((table, suspects))
    }
}

struct Header {
    separator: u8,
    line: usize,
    width: usize,
    key: usize,
    column: Option<usize>,
}

impl Header {
    /// The first row that has the names, under the separator that gives it the most cells.
    fn find(text: &str, [key, column]: [Option<&str>; 2]) -> Option<Self> {
        let under = |separator| {
            rows(text, separator).take(HEADER_ROWS).find_map(|(line, row)| {
                let place = |name: &str| row.iter().position(|cell| cell.eq_ignore_ascii_case(name));
                let key = key.map_or(Some(0), place)?;
                let column =
                    column.map_or(Some(None), |name| place(name).filter(|at| *at != key).map(Some))?;
                Some(Self { separator, line, width: cells(&row), key, column })
            })
        };
        SEPARATORS.into_iter().rev().filter_map(under).max_by_key(|header| header.width)
    }
}

/// The rows that say something, with their lines.
fn rows(text: &str, separator: u8) -> impl Iterator<Item = (usize, StringRecord)> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).trim(Trim::All);
    let rows = builder.from_reader(text.as_bytes()).into_records().flatten();
    rows.filter(|row| cells(row) > 0).map(|row| {
        // A row's position is before any empty lines above it.
        let (line, byte) = row.position().map_or((1, 0), |at| (at.line() as usize, at.byte() as usize));
        (line + text.bytes().skip(byte).take_while(|byte| *byte == b'\n').count(), row)
    })
}

/// How many cells a row has, without the empty ones at its end.
fn cells(row: &StringRecord) -> usize {
    row.len() - row.iter().rev().take_while(|cell| cell.is_empty()).count()
}
