//! The options that one command of one release knows, those of SPANK plugins included.

use jobweir_policy::Release;
use jobweir_policy::spank::{Argument, SpankOption};

use super::row::{Command, Row};
use super::table::OPTIONS;
use crate::error::{nearest, quoted, refuse};
use crate::getopt::{self, Fault, Spelling};
use crate::{Client, LineError, limits};

/// The options of Shifter and Pyxis, which are common enough to be taken without being declared.
const WELL_KNOWN_SPANK_OPTIONS: &[&str] = &[
    "image=",
    "volume=",
    "module=",
    "container-image=",
    "container-mounts=",
    "container-workdir=",
    "container-name=",
    "container-save=",
    "container-env=",
    "container-mount-home",
    "no-container-mount-home",
    "container-remap-root",
    "no-container-remap-root",
    "container-entrypoint",
    "no-container-entrypoint",
    "container-writable",
    "container-readonly",
];

pub(super) struct Grammar<'a> {
    command: Command,
    release: Release,
    rows: Vec<&'static Row>,
    /// How many SPANK options the policy declares.
    declared: usize,
    /// The spellings of the rows, of the policy's SPANK options, and then of other SPANK options.
    spellings: Vec<Spelling<'a>>,
}

/// The options at the start of some words.
pub(super) struct Parsed<'a> {
    pub(super) options: Vec<(&'static Row, &'a str)>,
    /// The policy's SPANK options, each by its place among them.
    pub(super) spank: Vec<(usize, &'a str)>,
    /// The SPANK options that were recognised without having been declared.
    pub(super) assumed: Vec<String>,
    pub(super) rest: &'a [String],
}

impl<'a> Grammar<'a> {
    pub(super) fn new(command: Command, client: &'a Client, declared: &'a [SpankOption]) -> Self {
        let rows: Vec<_> = OPTIONS.iter().filter(|row| row.is_in(command, client.release)).collect();
        let others = (client.spank_options.iter().map(|option| spank_spelling(option, false)))
            .filter(|spelling| declared.iter().all(|option| option.name != spelling.long));
        let well_known = WELL_KNOWN_SPANK_OPTIONS.iter().map(|option| spank_spelling(option, true));
        let spellings = rows
            .iter()
            .map(|row| row.spelling)
            .chain(declared.iter().map(declared_spelling))
            .chain(others)
            .chain(well_known)
            .collect();
        Self { command, release: client.release, rows, declared: declared.len(), spellings }
    }

    /// The option with this long name, if the command has it.
    pub(super) fn row(&self, long: &str) -> Option<&'static Row> {
        self.rows.iter().copied().find(|row| row.spelling.long == long)
    }

    pub(super) fn parse<'w>(&self, words: &'w [String]) -> Result<Parsed<'w>, LineError> {
        let scan = getopt::scan(&self.spellings, words).map_err(|fault| self.explain(fault))?;
        if scan.found.len() > limits::OPTIONS {
            refuse!("there are more than {} options", limits::OPTIONS);
        }
        let mut parsed =
            Parsed { options: Vec::new(), spank: Vec::new(), assumed: Vec::new(), rest: scan.rest };
        for (index, value) in scan.found {
            match (self.rows.get(index), self.spellings[index]) {
                (Some(row), _) => parsed.options.push((row, value)),
                (None, _) if index < self.rows.len() + self.declared => {
                    parsed.spank.push((index - self.rows.len(), value))
                }
                (None, spelling) if spelling.last_resort => parsed.assumed.push(spelling.long.to_owned()),
                (None, _) => {}
            }
        }
        Ok(parsed)
    }

    fn explain(&self, fault: Fault) -> LineError {
        let Fault::Unknown(typed) = &fault else { return fault.into() };
        let unknown = format!("{} {} has no option {}", self.command, self.release, quoted(typed));
        match typed.strip_prefix("--") {
            Some(name) => LineError(format!("{unknown}; {}", self.advice(name))),
            None => LineError(unknown),
        }
    }

    fn advice(&self, name: &str) -> String {
        let namesakes = || OPTIONS.iter().filter(|row| row.spelling.long == name);
        if let Some(row) = namesakes().rfind(|row| row.commands.contains(&self.command)) {
            return match self.release < row.since {
                true => format!("it came in {}", row.since),
                false => format!("it was removed in {}", row.until),
            };
        }
        if let Some(other) = namesakes().find_map(|row| row.commands.first()) {
            return format!("it is an option of {other}");
        }
        match nearest(name, self.spellings.iter().map(|spelling| spelling.long)) {
            Some(meant) => format!("did you mean `--{meant}`?"),
            None => "if a SPANK plugin adds it, declare it with `--spank-option`".to_owned(),
        }
    }
}

fn declared_spelling(option: &SpankOption) -> Spelling<'_> {
    Spelling { long: &option.name, short: None, takes: option.argument, last_resort: false }
}

fn spank_spelling(declared: &str, last_resort: bool) -> Spelling<'_> {
    let name = declared.trim_start_matches('-');
    let (long, takes) =
        name.split_once('=').map_or((name, Argument::Optional), |(long, _)| (long, Argument::Required));
    Spelling { long, short: None, takes, last_resort }
}
