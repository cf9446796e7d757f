//! The `tables` section: named sets and maps, inline or from a file.

use super::Compiler;
use super::reading::Reading;
use super::table_lines::entry_lines;
use crate::ir::Table;
use crate::job::field::lower_case;
use crate::section_keys::TABLE_FILE;
use crate::syntax::{dates, units};
use crate::yaml::{Entry, Node, Shape, Span};
use crate::{Kind, Text, Trait};

/// A table as the compiler knows it.
#[derive(Default)]
pub(super) struct NamedTable {
    index: usize,
    /// The index of its copy with keys in lower case, once a folded field has needed it.
    folded: Option<usize>,
    /// Whether it is a set of names, with nothing to look up.
    is_set: bool,
    suspects: SuspectEntries,
    /// Whether a rule tests for a key, and whether one reads the values.
    is_tested: bool,
    is_looked_up: bool,
    /// Whether it is tested for something that has no spaces or commas, such as a user.
    holds_single_words: bool,
}

/// The first entries that look like mistakes in a table of names: `alice bob` on one line would not match `bob`.
#[derive(Default)]
pub(super) struct SuspectEntries {
    /// A value that could be a further name.
    pub value: Option<(Span, Text)>,
    pub name: Option<(Span, Text)>,
    /// For a file of lines, its start, and the line of each entry.
    pub lines: Option<(Span, Vec<u32>)>,
}

/// The copy that is made for a field without letter case counts too.
const MAX_ENTRIES: usize = 2_000_000;
const MAX_BYTES: usize = 64 << 20;

impl Compiler<'_> {
    pub(super) fn tables(&mut self, section: &Node) {
        for entry in self.reader.map(section, "`tables`") {
            let table = match &entry.value.shape {
                Shape::Map(entries)
                    if entries.iter().any(|entry| entry.key == "File")
                        && entries.iter().all(|entry| TABLE_FILE.contains(&entry.key.as_str())) =>
                {
                    self.table_file(&entry.value)
                }
                Shape::Map(entries) => {
                    for entry in entries.iter().filter(|entry| names_a_file(entry)) {
                        let help = "to read a file, write `{File: PATH}` with only `Key`, `Column` or `MaxAge` beside it";
                        self.reader.warn(
                            entry.span,
                            format!("`{}` is read as a key of the table", entry.key),
                            help,
                        );
                    }
                    Some(self.table(&entry.value))
                }
                _ => Some(self.table(&entry.value)),
            };
            let (table, suspects) = table.unwrap_or_default();
            let is_set = !table.is_empty() && table.values().all(Option::is_none);
            let named = NamedTable { index: self.ir.tables.len(), is_set, suspects, ..NamedTable::default() };
            self.table_names.insert(named.index, entry.key.clone());
            self.ir.tables.push(table);
            if self.tables.insert(entry.key.clone(), named).is_some() {
                self.reader.error(entry.span, format!("there is already a table `{}`", entry.key));
            }
        }
    }

    fn table(&mut self, node: &Node) -> (Table, SuspectEntries) {
        let keys = self.reader.list(node).iter().flat_map(|item| match &item.shape {
            Shape::Map(entries) => Vec::from_iter(entries.iter().map(|entry| (entry.span, &entry.key))),
            Shape::Scalar { text, .. } => vec![(item.span, text)],
            Shape::List(_) => Vec::new(),
        });
        let name =
            keys.into_iter().find(|(_, key)| is_no_single_word(key)).map(|(span, key)| (span, key.clone()));
        let is_a_list = |entry: &&Entry| matches!(entry.value.shape, Shape::List(_));
        let listed =
            if let Shape::Map(entries) = &node.shape { entries.iter().find(is_a_list) } else { None };
        let table = self.entries(node);
        let value = listed.and_then(|entry| Some((entry.value.span, table.get(&entry.key)?.clone()?)));
        (table, SuspectEntries { name, value, lines: None })
    }

    fn entries(&mut self, node: &Node) -> Table {
        let Shape::Map(entries) = &node.shape else {
            return self
                .reader
                .list(node)
                .iter()
                .filter_map(|item| Some((self.reader.text(item)?.clone(), None)))
                .collect();
        };
        let mut joined = |value: &Node| {
            let items =
                self.reader.list(value).iter().filter_map(|item| self.reader.text(item).map(Text::as_str));
            Some(Text::from(items.collect::<Vec<_>>().join(","))).filter(|text| !text.is_empty())
        };
        entries.iter().map(|entry| (entry.key.clone(), joined(&entry.value))).collect()
    }

    /// The text of a file that may be rewritten apart from the policy.
    pub(super) fn data_file(&mut self, path: &str, span: Span) -> Option<String> {
        self.resources
            .data(path)
            .map_err(|error| self.reader.error(span, format!("cannot read `{path}`: {error}")))
            .ok()
    }

    pub(super) fn max_age(&mut self, path: &str, node: &Node) {
        let Some(text) = self.reader.text(node) else { return };
        match units::seconds(text).filter(|seconds| *seconds > 0) {
            Some(seconds) => self.ir.max_ages.push((path.to_owned(), seconds)),
            None => {
                self.reader.error_with(node.span, format!("`{text}` is not an age"), "write 90m, 4h or 2d")
            }
        }
    }

    fn table_file(&mut self, entry: &Node) -> Option<(Table, SuspectEntries)> {
        let [node, key, column, max_age] = self.reader.members(entry, "a table's file", TABLE_FILE);
        let (node, path) = (node?, &self.path(node?)?);
        max_age.inspect(|node| self.max_age(path, node));
        // Only the first file past the limit is reported.
        if self.table_bytes > MAX_BYTES {
            return None;
        }
        let text = self.data_file(path, node.span)?;
        self.table_bytes += text.len();
        if self.table_bytes > MAX_BYTES {
            return self
                .reader
                .fail(node.span, format!("this takes the tables past {} MiB", MAX_BYTES >> 20));
        }
        // Some spreadsheets end a line with a carriage return alone. Files that were joined keep their byte order marks.
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace("\n\u{feff}", "\n");
        let text = text.replace(['\r', '\u{feff}', '\u{1a}'], "\n");
        if key.or(column).is_some() {
            self.count_entries(text.lines().count(), node.span)?;
            return self.table_columns(path, &text, [key, column]);
        }
        if entry_lines(&text).next().is_none() {
            self.reader.warn(
                node.span,
                format!("`{path}` has no entries"),
                "if that is meant, write `[]` in it",
            );
        }
        let named_yaml =
            [".yaml", ".yml", ".json"].iter().any(|ending| path.to_lowercase().ends_with(ending));
        let opens_as_yaml = |line: &str| ["- ", "---", "[", "{"].iter().any(|start| line.starts_with(start));
        if named_yaml || entry_lines(&text).next().is_some_and(|(_, line)| opens_as_yaml(line)) {
            let root = self.reader.parse(path, &text)?;
            // YAML folds lines without dashes into one long text, where a person meant one entry a line.
            if root.plain().is_none() {
                return Some(self.table(&root));
            }
        }
        let entries = entry_lines(&text).count();
        self.count_entries(entries, node.span)?;
        self.table_lines(path, &text, entries)
    }

    /// Makes room for so many more entries.
    fn count_entries(&mut self, entries: usize, span: Span) -> Option<()> {
        self.table_entries += entries;
        if self.table_entries > MAX_ENTRIES {
            return self
                .reader
                .fail(span, format!("the policy's tables have more than {MAX_ENTRIES} entries in all"));
        }
        Some(())
    }

    /// Reports each table that is tested for a name, and in which some name would be missed.
    pub(super) fn check_tables_of_names(&mut self) {
        for named in self.tables.values().filter(|named| named.is_tested) {
            let SuspectEntries { value, name, .. } = &named.suspects;
            if let Some((span, value)) = value.as_ref().filter(|_| !named.is_looked_up) {
                let help = "put one name on each line; write a remark after `#`, and a value after `:`";
                self.reader.error_with(
                    *span,
                    format!("`{value}` would be read as a value, which nothing uses"),
                    help,
                );
            }
            if let Some((span, name)) = name.as_ref().filter(|_| named.holds_single_words) {
                let help = "give each name as an entry of its own, in full";
                self.reader.error_with(*span, format!("`{name}` is not one whole name"), help);
            }
        }
    }

    /// Like [`Self::set_table`], for a test of whether the table has a field's value.
    pub(super) fn tested_table(&mut self, name: &str, reading: &Reading, span: Span) -> Option<usize> {
        if let Some(named) = self.tables.get_mut(name) {
            named.is_tested = true;
            named.holds_single_words |= reading.field.is_some_and(|field| field.is(Trait::OneWord));
        }
        self.set_table(name, reading.is_folded(), span)
    }

    /// The index of a table whose keys are to be compared with a field, in lower case if the field is.
    fn set_table(&mut self, name: &str, is_folded: bool, span: Span) -> Option<usize> {
        let Some(&NamedTable { index, folded, .. }) = self.tables.get(name) else {
            self.reader.unknown(span, "table", name, self.tables.keys());
            return None;
        };
        if is_folded && folded.is_none() {
            self.count_entries(self.ir.tables[index].len(), span)?;
            let mut folded = Table::with_capacity(self.ir.tables[index].len());
            for (key, value) in &self.ir.tables[index] {
                if folded.insert(lower_case(key), value.clone()).is_some_and(|earlier| earlier != *value) {
                    self.reader.error(
                        span,
                        format!("table `{name}` gives `{key}` two values, in different letter case"),
                    );
                }
            }
            self.tables[name].folded = Some(self.ir.tables.len());
            self.table_names.insert(self.ir.tables.len(), name.into());
            self.ir.tables.push(folded);
        }
        if is_folded { self.tables[name].folded } else { Some(index) }
    }

    /// Like [`Self::set_table`], for a table whose values are to be read.
    pub(super) fn map_table(&mut self, name: &str, is_folded: bool, span: Span) -> Option<usize> {
        let index = self.set_table(name, is_folded, span)?;
        self.tables[name].is_looked_up = true;
        if self.tables[name].is_set {
            let help = format!("to test for a member, write `{{Table: {name}}}`");
            return self.reader.fail_with(span, format!("table `{name}` has names but no values"), help);
        }
        Some(index)
    }

    /// Checks that every value of a table can be read as the kind that a look-up needs.
    pub(super) fn check_table_values(&mut self, index: usize, kind: Kind, span: Span) -> Option<()> {
        if !self.checked_tables.insert((index, kind)) {
            return Some(());
        }
        let is_bad = |value: &Option<Text>| value.as_ref().is_some_and(|value| kind.parse(value).is_none());
        match self.ir.tables[index].values().position(is_bad) {
            Some(place) => self.bad_value(index, place, kind, span),
            None => Some(()),
        }
    }

    /// The index of a copy of a table, whose values are dates, that holds them as Unix seconds.
    pub(super) fn table_of_dates(&mut self, index: usize, span: Span) -> Option<usize> {
        self.count_entries(self.ir.tables[index].len(), span)?;
        let mut copy = self.ir.tables[index].clone();
        for (place, value) in copy.values_mut().enumerate() {
            let Some(text) = value else { continue };
            match dates::moment(text, &self.ir.settings.time_zone) {
                Ok(seconds) => *text = seconds.to_string().into(),
                Err(_) => return self.bad_value(index, place, Kind::Moment, span),
            }
        }
        self.ir.tables.push(copy);
        Some(self.ir.tables.len() - 1)
    }

    /// Reports a value at its line of the table's file, or else at the look-up.
    fn bad_value<T>(&mut self, index: usize, place: usize, kind: Kind, look_up: Span) -> Option<T> {
        let (name, (key, value)) = (self.table_names.get(&index)?, self.ir.tables[index].get_index(place)?);
        let named = &self.tables[name];
        let in_file = named.suspects.lines.as_ref().and_then(|(start, lines)| {
            let as_typed = self.ir.tables[named.index].iter();
            let (_, line) =
                as_typed.zip(lines).find(|((own, it), _)| own.eq_ignore_ascii_case(key) && *it == value)?;
            Some(Span { line: *line as usize, length: usize::MAX, ..*start })
        });
        let (value, kind) = (value.as_deref().unwrap_or_default(), kind.describe());
        let message = format!("table `{name}` gives `{key}` the value `{value}`, which is not {kind}");
        self.reader.fail(in_file.unwrap_or(look_up), message)
    }
}

fn names_a_file(entry: &Entry) -> bool {
    entry.key.eq_ignore_ascii_case("File") && entry.value.summary().contains(['.', '/'])
}

/// Whether a key is several names, or one that sacctmgr has cut short.
pub(super) fn is_no_single_word(key: &str) -> bool {
    key.contains([',', ';', '|', '(', ')']) || key.contains(char::is_whitespace) || key.ends_with('+')
}
