//! One run of a command: what it gathers from variables and words, component by component.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::io;

use jobweir_policy::spank::{Argument, SpankOption};

use super::grammar::Grammar;
use super::options::{Options, Origin};
use super::row::{Command, Row};
use super::spank::Spank;
use super::variables;
use crate::error::{quoted, refuse};
use crate::values::{is_any, numbers};
use crate::{Client, LineError, limits};

/// Reads the file at a path.
pub(super) type ReadFile<'a> = &'a dyn Fn(&str) -> io::Result<Vec<u8>>;

pub(super) struct Run<'a> {
    pub(super) client: &'a Client,
    pub(super) command: Command,
    pub(super) grammar: Grammar<'a>,
    pub(super) options: Options,
    pub(super) spank: Spank<'a>,
    /// The command's own variables. It sets some as it goes, and then reads them for the next component.
    pub(super) environment: BTreeMap<String, String>,
    pub(super) notices: Vec<String>,
    /// The hosts that the node lists of all components have named so far.
    pub(super) hosts_named: usize,
    read_file: ReadFile<'a>,
    bytes_read: Cell<usize>,
}

impl<'a> Run<'a> {
    pub(super) fn new(
        client: &'a Client,
        declared: &'a [SpankOption],
        command: Command,
        read_file: ReadFile<'a>,
    ) -> Self {
        Self {
            client,
            command,
            grammar: Grammar::new(command, client, declared),
            spank: Spank::new(declared),
            options: Options::default(),
            environment: client.environment.clone(),
            notices: Vec::new(),
            hosts_named: 0,
            read_file,
            bytes_read: Cell::new(0),
        }
    }

    /// Applies the options at the start of some words, if they pass a test, and returns the other words.
    pub(super) fn read_words<'w>(
        &mut self,
        words: &'w [String],
        origin: Origin,
        wanted: impl Fn(&Row) -> bool,
    ) -> Result<&'w [String], LineError> {
        let parsed = self.grammar.parse(words)?;
        for name in parsed.assumed {
            self.notice(format!(
                "`--{name}` was taken to be the option of a SPANK plugin, and was not checked"
            ));
        }
        // sbatch skips SPANK options while it looks for the script.
        if matches!(origin, Origin::Typed) {
            parsed.spank.into_iter().for_each(|(index, value)| self.spank.set(index, value));
        }
        for (row, text) in parsed.options.into_iter().filter(|(row, _)| wanted(row)) {
            self.apply(row, text, origin)?;
        }
        Ok(parsed.rest)
    }

    pub(super) fn read_variables(&mut self) -> Result<(), LineError> {
        // A shortcut for replay, which reads millions of lines with no variables.
        if self.environment.is_empty() {
            return Ok(());
        }
        self.spank.read_variables(&self.environment);
        for (name, option) in variables::read_by(self.command, self.client.release) {
            let Some((text, row)) = self.environment.get(&name).cloned().zip(self.grammar.row(option)) else {
                continue;
            };
            if row.spelling.takes == Argument::None && !switches_on(&text) {
                self.options.forget(row.name);
            } else {
                self.apply(row, &text, Origin::Variable).map_err(|error| error.within(&name))?;
            }
        }
        Ok(())
    }

    /// Applies an option as if it had been typed.
    pub(super) fn imply(&mut self, long: &str, text: &str) -> Result<(), LineError> {
        self.grammar.row(long).map_or(Ok(()), |row| self.apply(row, text, Origin::Typed))
    }

    fn apply(&mut self, row: &'static Row, text: &str, origin: Origin) -> Result<(), LineError> {
        let long = row.spelling.long;
        let asks_for_help = match row.name {
            "help" | "usage" | "version" | "autocomplete" => true,
            "gres" => is_any(text, &["help", "list"]),
            "mpi" => text == "list",
            _ => false,
        };
        if asks_for_help {
            refuse!("with this `--{long}`, {} prints a text and submits nothing", self.command);
        }
        if matches!(row.name, "uid" | "gid") && !self.client.is_admin {
            refuse!("only root may use `--{long}`");
        }
        let Some(value) = (row.syntax.read)(text, self.client) else {
            refuse!("`--{long}` takes {}, not {}", row.syntax.expects, quoted(text));
        };
        self.options.set(row, value, origin);
        Ok(())
    }

    pub(super) fn notice(&mut self, notice: String) {
        if !self.notices.contains(&notice) {
            self.notices.push(notice);
        }
    }

    /// The text of a file. Bytes that are not UTF-8 are replaced, as the plugin replaces them.
    pub(super) fn read(&self, path: &str) -> io::Result<String> {
        let bytes = (self.read_file)(path)?;
        self.bytes_read.update(|earlier| earlier + bytes.len());
        if self.bytes_read.get() > limits::FILE_BYTES {
            return Err(io::Error::other(format!(
                "the job's files are larger than {} MiB",
                limits::FILE_BYTES >> 20
            )));
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// The text of a file that an option names.
    pub(super) fn read_named(&self, what: &str, path: &str) -> Result<String, LineError> {
        self.read(path).map_err(|error| unreadable(what, path, &error))
    }
}

pub(super) fn unreadable(what: &str, path: &str, error: &io::Error) -> LineError {
    LineError(format!("cannot read the {what} {}: {error}", quoted(path)))
}

/// Whether a variable's text turns on an option that takes no value.
pub(super) fn switches_on(text: &str) -> bool {
    is_any(text, &["", "yes"])
        || numbers::leading(text).is_some_and(|(number, rest)| number != 0 && rest.is_empty())
}
