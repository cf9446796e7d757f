//! A table file with one entry a line, as people type it, or as a spreadsheet or sacctmgr writes it.

use super::Compiler;
use super::table::{SuspectEntries, is_no_single_word};
use crate::Text;
use crate::ir::Table;
use crate::yaml::Span;

impl Compiler<'_> {
    /// Each line has a name, or a name and its value.
    pub(super) fn table_lines(
        &mut self,
        path: &str,
        text: &str,
        entries: usize,
    ) -> Option<(Table, SuspectEntries)> {
        let (start, text) = self.reader.open(path, text)?;
        let (mut table, mut suspects, mut has_values) =
            (Table::with_capacity(entries), SuspectEntries::default(), None);
        for (number, line) in entry_lines(text) {
            let span = Span { line: number, length: usize::MAX, ..start };
            let Line { name, value, is_a_pair } = Line::read(line);
            if let Some(hidden) = name.chars().find(|letter| is_hidden(*letter)) {
                let message = format!("this name has the hidden character U+{:04X}", u32::from(hidden));
                return self.reader.fail_with(span, message, "type it again, and save the file as UTF-8");
            }
            if *has_values.get_or_insert(value.is_some()) != value.is_some() {
                let help = "give every line a value, or none; start a title or comment with `#`";
                return self.reader.fail_with(
                    span,
                    "some lines of this table have a value and some do not",
                    help,
                );
            }
            let is_a_number = |text: &str| text.starts_with(|first: char| first.is_ascii_digit());
            // After a word, a lone number or date is no further name.
            let is_a_figure = |value: &str| {
                is_a_number(value)
                    && !is_a_number(name)
                    && !is_no_single_word(value)
                    && value.matches(char::is_alphabetic).count() <= 1
            };
            let is_one_value = |value: &str| is_a_pair && !value.contains([',', ';']) || is_a_figure(value);
            if let Some(value) = value.filter(|value| !is_one_value(value)) {
                suspects.value.get_or_insert_with(|| (span, value.into()));
            }
            self.add_entry((&mut table, &mut suspects), name, value, span);
        }
        Some((table, suspects))
    }

    /// Adds the entry on one line of a file.
    pub(super) fn add_entry(
        &mut self,
        (table, suspects): (&mut Table, &mut SuspectEntries),
        name: &str,
        value: Option<&str>,
        span: Span,
    ) {
        if is_no_single_word(name) {
            suspects.name.get_or_insert_with(|| (span, name.into()));
        }
        match table.insert(name.into(), value.map(Text::from)) {
            None => suspects.lines.get_or_insert((span, Vec::new())).1.push(span.line as u32),
            Some(earlier) if earlier.as_deref() == value => {}
            Some(_) => self.reader.error(span, format!("`{name}` already has another value")),
        }
    }
}

/// The lines that say something, with their numbers. A heading does not: it has a capital, and dashes under it.
pub(super) fn entry_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let is_a_rule = |line: &str| line.contains("----") && line.chars().all(|letter| "- ".contains(letter));
    let is_a_heading =
        move |line: &str, next| is_a_rule(next) && line.trim_start().starts_with(char::is_uppercase);
    let next_lines = text.lines().skip(1).chain([""]);
    let lines = (1..)
        .zip(text.lines().zip(next_lines))
        .filter(move |(_, (line, next))| !is_a_rule(line) && !is_a_heading(line, next));
    // A spreadsheet saves an empty row as its separators, and sacctmgr ends a line with one.
    let is_empty = |letter: char| letter.is_whitespace() || ",;|".contains(letter);
    let lines = lines.map(move |(number, (line, _))| (number, without_comment(line).trim_matches(is_empty)));
    lines.filter(|(_, line)| !line.is_empty())
}

fn without_comment(line: &str) -> &str {
    let mut is_quoted = false;
    let start = line.find(|letter| {
        is_quoted ^= letter == '"';
        letter == '#' && !is_quoted
    });
    start.map_or(line, |start| &line[..start])
}

pub(super) fn is_hidden(letter: char) -> bool {
    letter.is_control()
        || matches!(letter, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}')
}

struct Line<'l> {
    name: &'l str,
    value: Option<&'l str>,
    /// Whether `:` or `=` says that the value is one.
    is_a_pair: bool,
}

impl<'l> Line<'l> {
    fn read(line: &'l str) -> Self {
        let is_separator = |letter: char| letter.is_whitespace() || ",;|:=".contains(letter);
        let unquoted = |text: &'l str| text.trim().trim_matches(['"', '\'', '“', '”', '‘', '’']);
        let quoted = line.strip_prefix('"').and_then(|rest| rest.split_once('"'));
        let (name, rest) =
            quoted.unwrap_or_else(|| line.split_at(line.find(is_separator).unwrap_or(line.len())));
        Self {
            name: unquoted(name),
            value: Some(unquoted(rest.trim_start_matches(is_separator))).filter(|value| !value.is_empty()),
            is_a_pair: rest.trim_start().starts_with([':', '=']),
        }
    }
}
