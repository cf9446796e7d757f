//! The rows of a CSV file, as programs and spreadsheets save one.

pub use csv::StringRecord as Row;
use csv::{ReaderBuilder, Trim};

/// What may stand between cells, the rarest first.
pub const SEPARATORS: [u8; 4] = *b"|\t;,";
/// The header must be among so many rows, below any title.
pub const HEADER_ROWS: usize = 20;

/// The rows that say something.
pub fn rows(text: &str, separator: u8) -> impl Iterator<Item = Row> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).trim(Trim::All);
    builder.from_reader(text.as_bytes()).into_records().flatten().filter(|row| width(row) > 0)
}

/// How many cells a row has, without the empty ones at its end.
pub fn width(row: &Row) -> usize {
    row.len() - row.iter().rev().take_while(|cell| cell.is_empty()).count()
}

/// The byte at which a row starts, or the empty lines above it.
pub fn start(row: &Row) -> usize {
    row.position().map_or(0, |at| at.byte() as usize)
}

/// The number of a row's line.
pub fn line(text: &str, row: &Row) -> usize {
    let empty = text.as_bytes()[start(row)..].iter().take_while(|byte| b"\r\n".contains(byte));
    row.position().map_or(1, |at| at.line() as usize) + empty.filter(|byte| **byte == b'\n').count()
}

/// How a row does not fit under a header of this width, in words that follow "this row".
pub fn fault(text: &str, row: &Row, separator: u8, header: usize) -> Option<String> {
    if row.len() < header || width(row) > header {
        return Some(format!("has {} cells, and the header has {header}", row.len()));
    }
    // A quote that is never closed takes in all the rows below it.
    let rest = &text[start(row)..];
    let is_open = row.iter().any(|cell| cell.contains('\n'))
        && rows(rest, separator).nth(1).is_none()
        && rest.matches('"').count() % 2 == 1;
    is_open.then(|| "has a quote that is not closed".to_owned())
}
