//! Works out a table's delimiter, columns and spelling from its first lines.

use super::split::{self, Unquoter};
use super::{Table, align};
use crate::Options;
use crate::columns::{Column, Heading, Shape, is_id};
use crate::dates::{self, Moment};
use crate::limits::COLUMNS;
use jobweir_clients::{nearest, quoted};

pub(super) const SPREADSHEET_DELIMITERS: [&str; 3] = [",", ";", "\t"];
const USUAL_DELIMITERS: [&str; 4] = ["|", "\t", ";", ","];

/// How far down a header is looked for, and how many lines show what a table is like.
const SAMPLE_LINES: usize = 100;

const FIXED_WIDTH: &str =
    "this is sacct's fixed-width output, which cuts values short; run sacct again with `-P`";

/// The table, and how many lines of title and header come before its rows.
pub(crate) fn recognise(head: &str, options: &Options) -> Result<(Table, usize), String> {
    let delimiter = match options.delimiter.as_deref() {
        Some("\\t" | "tab") => Some("\t"),
        Some(text) if text.is_empty() || text.contains(['\n', '\r']) => {
            return Err("`--delimiter` must not be empty or hold a line break".to_owned());
        }
        other => other,
    };
    let named = options.columns.as_deref().map(named_columns).transpose()?;
    let lines: Vec<_> = head.lines().take(SAMPLE_LINES).collect();
    if head.trim().is_empty() {
        return Ok((Table::new("|", vec![Heading::UNKNOWN]), 0));
    }
    if lines.windows(2).any(|pair| is_fixed_width(pair[0], pair[1])) {
        return Err(FIXED_WIDTH.to_owned());
    }
    let headers = lines.iter().enumerate().filter_map(|(at, line)| Some((at, header(line, delimiter)?)));
    let (wide, narrow): (Vec<_>, Vec<_>) = headers.partition(|(_, table)| table.width() > 1);
    // A lone name heads a table only if no line has a delimiter; otherwise it is a title, or a user's text.
    let is_one_column =
        !lines.iter().any(|line| line.contains('|')) && named.as_ref().is_none_or(|named| named.len() == 1);
    let headed = wide.into_iter().next().or(narrow.into_iter().next().filter(|_| is_one_column));
    let (mut table, title_lines) = match (headed, named) {
        (Some((at, table)), named) => {
            match named.and_then(|named| headerless(&lines[..at], named, delimiter).ok()) {
                Some(earlier) if earlier.first_row(&lines[..at]).is_some() => (earlier, 0),
                _ => {
                    let first = table.first_row(&lines[..at]).unwrap_or(at + 1);
                    (table, first)
                }
            }
        }
        (None, Some(named)) => (headerless(&lines, named, delimiter)?, 0),
        (None, None) => return Err(unrecognised(&lines)),
    };
    table.fit_to(head);
    Ok((table, title_lines))
}

fn unrecognised(lines: &[&str]) -> String {
    let first = lines.iter().find(|line| !line.trim().is_empty()).copied().unwrap_or_default();
    if first.starts_with("PK\x03\x04") {
        "this is a workbook or a zip archive; save the sheet as CSV, or unpack the archive".to_owned()
    } else if first.contains('\0') {
        "this is not text; unpack it first, or save it as UTF-8".to_owned()
    } else if USUAL_DELIMITERS.iter().any(|delimiter| lines.iter().any(|line| line.contains(delimiter))) {
        format!(
            "no header names sacct's columns; give them with `--columns`, as they were given to sacct's `--format` \
             (the first line is {})",
            quoted(first)
        )
    } else {
        format!(
            "this is neither the output of `sacct -P` or `sacct --json` nor an SWF trace: it starts with {}",
            quoted(first)
        )
    }
}

/// sacct underlines each heading of its default output.
fn is_fixed_width(line: &str, next: &str) -> bool {
    let is_rule = next.contains("--") && next.bytes().all(|byte| matches!(byte, b'-' | b' '));
    is_rule
        && line.split_whitespace().count() == next.split_whitespace().count()
        && line.split_whitespace().any(|word| Heading::abbreviated(word.trim_end_matches('+')).is_some())
}

/// Reads a list as sacct's `--format` does. A name that is not known may be that of a later release's column.
fn named_columns(list: &str) -> Result<Vec<Heading>, String> {
    let heading = |word: &str| {
        let name = word.split('%').next().unwrap_or_default();
        if name.eq_ignore_ascii_case("ALL") {
            return Err(
                "`ALL` means other columns in each release; name them, or keep sacct's header".to_owned()
            );
        }
        match (Heading::abbreviated(name), nearest(name, Heading::names_read())) {
            (Some(heading), _) => Ok(heading),
            (None, Some(meant)) => {
                Err(format!("sacct has no column {}; did you mean `{meant}`?", quoted(name)))
            }
            (None, None) => Ok(Heading::UNKNOWN),
        }
    };
    let words = list.split([',', '|', ' ', '\n']).filter(|word| !word.is_empty());
    let headings: Vec<_> = words.take(COLUMNS).map(heading).collect::<Result<_, _>>()?;
    match headings.len() {
        COLUMNS => Err(format!("a table has fewer than {COLUMNS} columns")),
        _ if headings.iter().all(|heading| *heading == Heading::UNKNOWN) => {
            Err(format!("{} names none of sacct's columns", quoted(list)))
        }
        _ => Ok(headings),
    }
}

/// The table that a line heads, if it is a header: at least half of its names are sacct's.
pub(super) fn header(line: &str, delimiter: Option<&str>) -> Option<Table> {
    let names = Some(line.trim_start_matches('\u{feff}')).filter(|names| names.len() < 32 * COLUMNS)?;
    // With `sacct --delimiter`, it is whatever follows the first name.
    let after_name = names.trim_start_matches(|letter: char| letter.is_ascii_alphanumeric());
    let own =
        after_name.split(|letter: char| letter.is_ascii_alphanumeric()).next().filter(|own| own.len() < 16);
    let own = own.filter(|own| !own.trim_matches([' ', '_', '"']).is_empty());
    let candidates = match delimiter {
        Some(delimiter) => vec![delimiter],
        None => USUAL_DELIMITERS.into_iter().chain(own).collect(),
    };
    let tables =
        candidates.into_iter().filter_map(|delimiter| Some((delimiter, headings(names, delimiter)?)));
    let known = |headings: &[Heading]| headings.iter().filter(|heading| !heading.name.is_empty()).count();
    // `^|^` also holds a `|`: of two delimiters that give as many names, the longer is the true one.
    let rank = |(delimiter, headings): &(&str, Vec<Heading>)| {
        let is_padded = delimiter.contains([' ', '"']);
        (known(headings), if is_padded { 0 } else { delimiter.len() })
    };
    let (delimiter, headings) = tables.rev().max_by_key(rank)?;
    let mut table = Table::new(delimiter, headings);
    table.has_quotes |= names.starts_with('"');
    table.header = Some(line.to_owned());
    Some(table)
}

fn headings(line: &str, delimiter: &str) -> Option<Vec<Heading>> {
    let cells: Vec<_> = line.split(delimiter).map(|cell| cell.trim().trim_matches('"')).collect();
    let headings: Vec<_> = cells.iter().take(COLUMNS).map(|cell| Heading::named(cell)).collect();
    let (named, known) =
        (cells.iter().filter(|cell| !cell.is_empty()).count(), headings.iter().flatten().count());
    let is_header =
        if named == 1 { known == 1 && cells.len() <= 2 } else { known >= 2 && known * 2 >= named };
    if !is_header || cells.len() >= COLUMNS {
        return None;
    }
    let mut headings: Vec<_> =
        headings.into_iter().map(|heading| heading.unwrap_or(Heading::UNKNOWN)).collect();
    if let (Some(&""), Some(last)) = (cells.last(), headings.last_mut()) {
        *last = Heading::BLANK;
    }
    Some(headings)
}

/// The table of these columns that the most lines fit.
fn headerless(lines: &[&str], named: Vec<Heading>, delimiter: Option<&str>) -> Result<Table, String> {
    let lines: Vec<_> = lines.iter().copied().filter(|line| !line.trim().is_empty()).collect();
    let is_used = |delimiter: &&str| lines.iter().any(|line| line.contains(delimiter));
    let mut candidates: Vec<_> = delimiter.map_or(USUAL_DELIMITERS.to_vec(), |only| vec![only]);
    if named.len() > 1 {
        candidates.retain(is_used);
    }
    let mut tables = Vec::new();
    for delimiter in candidates {
        // `sacct -p` ends each row with a delimiter.
        for headings in [named.clone(), [&named[..], &[Heading::BLANK]].concat()] {
            let mut table = Table::new(delimiter, headings);
            table.has_quotes |=
                lines.first().is_some_and(|line| line.starts_with('"') && line.ends_with('"'));
            tables.push(table);
        }
    }
    let fitting = |table: &Table| {
        let has_blank = table.headings.last() == Some(&Heading::BLANK);
        // Without this, any row with a delimiter in a text and an empty last cell would count for `-p`.
        let is_sure = |line: &&str| line.ends_with(&table.delimiter) && align::is_possible(table, line);
        table.sample(lines.iter().copied().filter(|line| !has_blank || is_sure(line))).len()
    };
    let Some(table) = tables.into_iter().rev().max_by_key(fitting) else {
        return Err(match delimiter {
            Some(delimiter) => format!("no line holds the delimiter {}", quoted(delimiter)),
            None => "no line holds a `|`; run sacct with `-P`, or give its `--delimiter` here too".to_owned(),
        });
    };
    let width = split::count(lines.last().unwrap_or(&""), &table.delimiter);
    let alike = lines.iter().filter(|line| split::count(line, &table.delimiter) == width).count();
    let fits_none = || fitting(&table) == 0 && !lines.iter().any(|line| align::is_possible(&table, line));
    if width > 1 && alike > 2.max(lines.len() * 9 / 10) && fits_none() {
        return Err(format!("`--columns` names {} columns, but the rows have {width}", named.len()));
    }
    Ok(table)
}

impl Table {
    /// The first of these lines that is a row, and no title.
    fn first_row(&self, lines: &[&str]) -> Option<usize> {
        let is_filled = |line: &str| {
            line.split(&self.delimiter).filter(|cell| !cell.is_empty()).count() * 2 > self.width()
        };
        let fits = |line: &str| self.width() > 2 && is_filled(line) && align::is_possible(self, line);
        // A row with other columns must be reported as unreadable. A spreadsheet's title may start with a year.
        let starts_with_id = |line: &str| {
            !self.dialect.is_spreadsheet && split::nth_ended(line, &self.delimiter, 0).is_some_and(is_id)
        };
        lines.iter().position(|line| fits(line) || starts_with_id(line))
    }

    /// The cells of those lines that have one for each column.
    fn sample<'t>(&self, lines: impl Iterator<Item = &'t str>) -> Vec<Vec<String>> {
        let mut unquoter = self.has_quotes.then(|| Unquoter::new(&self.delimiter)).flatten();
        let owned = |cell: &str| cell.trim().to_owned();
        let cells = |line: &str| match unquoter.as_mut().and_then(|csv| csv.read([line].into_iter())) {
            Some(cells) => cells.iter().map(owned).collect(),
            None => line.split(&self.delimiter).take(COLUMNS).map(owned).collect(),
        };
        let rows = lines.filter(|line| self.header.as_deref() != Some(line)).map(cells);
        rows.filter(|row: &Vec<_>| row.len() == self.width()).collect()
    }

    /// Learns from the first rows how this table differs from sacct's own.
    pub(super) fn fit_to(&mut self, head: &str) {
        // A line next to a short one may be only a part of a row.
        let is_short = |line: &&str| !line.is_empty() && split::count(line, &self.delimiter) < self.width();
        let first = head.lines().take(20 * SAMPLE_LINES).filter(|line| !self.is_blank(line));
        let lines: Vec<_> = [""].into_iter().chain(first).chain([""]).collect();
        let rows =
            self.sample(lines.windows(3).filter(|near| !near.iter().any(is_short)).map(|near| near[1]));
        let filled =
            |place: usize| rows.iter().map(move |row| row[place].as_str()).filter(|cell| !cell.is_empty());
        let dates = (0..self.width()).filter(|place| self.headings[*place].shape == Shape::Date);
        self.dialect.day_order = dates.flat_map(filled).find_map(dates::order_shown);
        let is_vague = |cell: &&str| dates::moment(cell, self.dialect.day_order) == Some(Moment::Vague);
        if let Some(date) = self.places.of(Column::Submit).and_then(|place| filled(place).find(is_vague)) {
            self.notices.push(format!(
                "a date such as {} lacks its year, or may have its day or its month first, so such jobs are left \
                 undated; write dates as 2024-02-01T13:45:00",
                quoted(date)
            ));
        }
        // Published histories often have hashes in place of ids and paths.
        for (place, heading) in self.headings.iter_mut().enumerate() {
            let cells = filled(place).take(SAMPLE_LINES);
            if cells.clone().filter(|cell| heading.shape.fits(cell)).count() * 4 < cells.count() {
                heading.shape = if heading.shape.is_free() { Shape::Text } else { Shape::Word };
            }
        }
        self.find_anchor();
    }
}
