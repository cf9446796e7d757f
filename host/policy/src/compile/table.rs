//! The `tables` section: named sets and maps, inline or from a file.

use super::Compiler;
use crate::form::Table;
use crate::job::field::lower_case;
use crate::yaml::{Entry, Node, Shape, Span};
use crate::{Kind, Text};

/// A table as the compiler knows it.
pub(super) struct NamedTable {
    index: usize,
    /// The index of its copy with keys in lower case, once a folded field has needed it.
    folded: Option<usize>,
    /// Whether it is a set of names, with nothing to look up.
    is_set: bool,
}

impl Compiler<'_> {
    pub(super) fn tables(&mut self, section: &Node) {
        for entry in self.reader.map(section, "`tables`") {
            let table = match &entry.value.shape {
                Shape::Map(entries)
                    if let [only] = &**entries
                        && only.key == "File" =>
                {
                    self.table_file(&only.value)
                }
                Shape::Map(entries) => {
                    for entry in entries.iter().filter(|entry| names_a_file(entry)) {
                        let help = "to read a file, write `{File: PATH}` with nothing beside it";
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
            let table = table.unwrap_or_default();
            let is_set = !table.is_empty() && table.values().all(Option::is_none);
            let named = NamedTable { index: self.form.tables.len(), folded: None, is_set };
            self.table_names.insert(named.index, entry.key.clone());
            self.form.tables.push(table);
            if self.tables.insert(entry.key.clone(), named).is_some() {
                self.reader.error(entry.span, format!("there is already a table `{}`", entry.key));
            }
        }
    }

    fn table(&mut self, node: &Node) -> Table {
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

    fn table_file(&mut self, node: &Node) -> Option<Table> {
        let path = &self.path(node)?;
        let text = self.resources.read(path);
        let text = text
            .map_err(|error| self.reader.error(node.span, format!("cannot read `{path}`: {error}")))
            .ok()?;
        // Some spreadsheets end a line with a carriage return alone.
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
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
        self.table_lines(path, &text)
    }

    /// One entry a line: a name, or a name and its value.
    fn table_lines(&mut self, path: &str, text: &str) -> Option<Table> {
        let (start, text) = self.reader.open(path, text)?;
        let mut table = Table::new();
        let mut has_values = None;
        for (number, line) in entry_lines(text) {
            let span = Span { line: number, length: usize::MAX, ..start };
            let (name, value) = split_entry(line);
            if *has_values.get_or_insert(value.is_some()) != value.is_some() {
                let help = "give every line a value, or none; start a title or comment with `#`";
                return self.reader.fail_with(
                    span,
                    "some lines of this table have a value and some do not",
                    help,
                );
            }
            if table
                .insert(name.into(), value.map(Text::from))
                .is_some_and(|earlier| earlier.as_deref() != value)
            {
                self.reader.error(span, format!("`{name}` already has another value"));
            }
        }
        if let (1, Some((name, Some(value)))) = (table.len(), table.first())
            && value.contains([',', ';', ' '])
        {
            let message = format!("this table has the one name `{name}`, whose value is `{value}`");
            self.reader.warn(start, message, "for a set of names, put one on each line");
        }
        Some(table)
    }

    /// The index of a table whose keys are to be compared with a field, in lower case if the field is.
    pub(super) fn set_table(&mut self, name: &str, is_folded: bool, span: Span) -> Option<usize> {
        let Some(named) = self.tables.get_mut(name) else {
            self.reader.unknown(span, "table", name, self.tables.keys());
            return None;
        };
        if is_folded && named.folded.is_none() {
            let mut folded = Table::new();
            for (key, value) in &self.form.tables[named.index] {
                if folded.insert(lower_case(key), value.clone()).is_some_and(|earlier| earlier != *value) {
                    self.reader.error(
                        span,
                        format!("table `{name}` gives `{key}` two values, in different letter case"),
                    );
                }
            }
            named.folded = Some(self.form.tables.len());
            self.table_names.insert(self.form.tables.len(), name.into());
            self.form.tables.push(folded);
        }
        if is_folded { named.folded } else { Some(named.index) }
    }

    /// Likewise, for a table whose values are to be read.
    pub(super) fn map_table(&mut self, name: &str, is_folded: bool, span: Span) -> Option<usize> {
        let index = self.set_table(name, is_folded, span)?;
        if self.tables.get(name)?.is_set {
            let help = format!("to test for a member, write `{{Table: {name}}}`");
            return self.reader.fail_with(span, format!("table `{name}` has names but no values"), help);
        }
        Some(index)
    }

    /// Checks that every value of a table can be read as the kind that a look-up needs.
    pub(super) fn check_table_values(&mut self, index: usize, kind: Kind, span: Span) -> Option<()> {
        let name = self.table_names.get(&index)?;
        if !self.checked_tables.insert((index, kind)) {
            return Some(());
        }
        let mut values =
            self.form.tables[index].iter().filter_map(|(key, value)| Some((key, value.as_ref()?)));
        match values.find(|(_, value)| kind.parse(value).is_none()) {
            Some((key, value)) => self.reader.fail(
                span,
                format!("table `{name}` gives `{key}` the value `{value}`, which is not {}", kind.describe()),
            ),
            None => Some(()),
        }
    }
}

fn names_a_file(entry: &Entry) -> bool {
    entry.key.eq_ignore_ascii_case("File") && entry.value.summary().contains(['.', '/'])
}

/// The lines that say something, with their numbers. A spreadsheet saves an empty row as its separators.
fn entry_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines()).map(|(number, line)| {
        let line = line.split_once(" #").map_or(line, |(entry, _)| entry);
        (number, line.trim().trim_end_matches([',', ';']))
    });
    lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
}

fn split_entry(line: &str) -> (&str, Option<&str>) {
    const SEPARATORS: [char; 6] = [' ', '\t', ',', ';', ':', '='];
    fn unquoted(text: &str) -> &str {
        text.trim().trim_matches(['"', '\''])
    }
    let quoted = line.strip_prefix('"').and_then(|rest| rest.split_once('"'));
    let (name, value) = quoted.or_else(|| line.split_once(SEPARATORS)).unwrap_or((line, ""));
    (unquoted(name), Some(unquoted(value.trim_start_matches(SEPARATORS))).filter(|value| !value.is_empty()))
}
