//! A table that is one or two columns of a CSV file with a header.

use super::Compiler;
use super::table::SuspectEntries;
use super::table_lines::is_hidden;
use crate::ir::Table;
use crate::syntax::columns::{self, HEADER_ROWS, SEPARATORS, rows};
use crate::yaml::{Node, Span};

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
        let Some(Header { separator, above, width, key, column }) = Header::find(text, names) else {
            let wanted = Vec::from_iter(names.into_iter().flatten()).join("` and `");
            let help = format!(
                "it starts `{}`",
                crate::clipped(text.trim().lines().next().unwrap_or_default(), 200)
            );
            return self.reader.fail_with(asked_at, format!("`{path}` has no header with `{wanted}`"), help);
        };
        let (mut table, mut suspects) = (Table::new(), SuspectEntries::default());
        for row in rows(text, separator).filter(|row| columns::start(row) > above) {
            let span = Span { line: columns::line(text, &row), length: usize::MAX, ..start };
            let (name, value) =
                (row.get(key).unwrap_or_default(), column.map(|at| row.get(at).unwrap_or_default()));
            let mistake = match () {
                () if let Some(fault) = columns::fault(text, &row, separator, width) => {
                    format!("this row {fault}")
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
    /// Where it starts.
    above: usize,
    width: usize,
    key: usize,
    column: Option<usize>,
}

impl Header {
    /// The first row that has the names, under the separator that gives it the most cells.
    fn find(text: &str, [key, column]: [Option<&str>; 2]) -> Option<Self> {
        let under = |separator| {
            rows(text, separator).take(HEADER_ROWS).find_map(|row| {
                let place = |name: &str| row.iter().position(|cell| cell.eq_ignore_ascii_case(name));
                let key = key.map_or(Some(0), place)?;
                let column =
                    column.map_or(Some(None), |name| place(name).filter(|at| *at != key).map(Some))?;
                Some(Self {
                    separator,
                    above: columns::start(&row),
                    width: columns::width(&row),
                    key,
                    column,
                })
            })
        };
        SEPARATORS.into_iter().filter_map(under).max_by_key(|header| header.width)
    }
}
