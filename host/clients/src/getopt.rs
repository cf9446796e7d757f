//! GNU `getopt_long` as Slurm calls it: clusters, abbreviations, and a stop at the first other word.

use jobweir_policy::spank::Argument;

/// How an option is typed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spelling<'a> {
    /// Empty for an option that has only a letter.
    pub(crate) long: &'a str,
    pub(crate) short: Option<char>,
    pub(crate) takes: Argument,
    /// Whether it counts only if typed in full, and only where no other option fits.
    pub(crate) last_resort: bool,
}

/// The options at the start of some words.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Scan<'a> {
    /// Each option's place among the spellings, and its value, which is empty if it has none.
    pub(crate) found: Vec<(usize, &'a str)>,
    /// The words after the options.
    pub(crate) rest: &'a [String],
}

/// A word that `getopt_long` refuses. Each holds the option as it was typed, without its value.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    Unknown(String),
    Ambiguous(String, Vec<String>),
    MissingValue(String),
    UnwantedValue(String),
}

/// Reads options up to `--` or the first word that is none.
pub(crate) fn scan<'a>(spellings: &[Spelling<'_>], words: &'a [String]) -> Result<Scan<'a>, Fault> {
    let mut scan = Scan { found: Vec::new(), rest: words };
    while let [word, rest @ ..] = scan.rest
        && let Some(option) = word.strip_prefix('-').filter(|option| !option.is_empty())
    {
        scan.rest = rest;
        match option.strip_prefix('-') {
            Some("") => break,
            Some(long) => scan.long(spellings, long)?,
            None => scan.cluster(spellings, option)?,
        }
    }
    Ok(scan)
}

impl<'a> Scan<'a> {
    fn long(&mut self, spellings: &[Spelling<'_>], word: &'a str) -> Result<(), Fault> {
        let (name, attached) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
        let index = find_long(spellings, name)?;
        let typed = || format!("--{name}");
        let value = match (spellings[index].takes, attached) {
            (Argument::None, Some(_)) => return Err(Fault::UnwantedValue(typed())),
            (Argument::Required, None) => self.next_word().ok_or_else(|| Fault::MissingValue(typed()))?,
            (_, attached) => attached.unwrap_or_default(),
        };
        self.found.push((index, value));
        Ok(())
    }

    fn cluster(&mut self, spellings: &[Spelling<'_>], word: &'a str) -> Result<(), Fault> {
        let mut letters = word.chars();
        while let Some(letter) = letters.next() {
            let typed = || format!("-{letter}");
            let index = spellings.iter().position(|spelling| spelling.short == Some(letter));
            let index = index.ok_or_else(|| Fault::Unknown(typed()))?;
            let value = match (spellings[index].takes, letters.as_str()) {
                (Argument::None, _) => {
                    self.found.push((index, ""));
                    continue;
                }
                (Argument::Required, "") => self.next_word().ok_or_else(|| Fault::MissingValue(typed()))?,
                (_, attached) => attached,
            };
            self.found.push((index, value));
            break;
        }
        Ok(())
    }

    fn next_word(&mut self) -> Option<&'a str> {
        self.rest.split_off_first().map(String::as_str)
    }
}

fn find_long(spellings: &[Spelling<'_>], name: &str) -> Result<usize, Fault> {
    let named = || spellings.iter().enumerate().filter(|(_, spelling)| !spelling.long.is_empty());
    let exact = |last_resort| {
        let found =
            named().find(|(_, spelling)| spelling.long == name && spelling.last_resort == last_resort);
        found.map(|(index, _)| index)
    };
    if let Some(index) = exact(false) {
        return Ok(index);
    }
    let fitting: Vec<_> =
        named().filter(|(_, spelling)| !spelling.last_resort && spelling.long.starts_with(name)).collect();
    match fitting.as_slice() {
        [] => exact(true).ok_or_else(|| Fault::Unknown(format!("--{name}"))),
        [(index, _)] => Ok(*index),
        several => {
            let names = several.iter().map(|(_, spelling)| format!("--{}", spelling.long)).collect();
            Err(Fault::Ambiguous(format!("--{name}"), names))
        }
    }
}

impl From<Fault> for crate::LineError {
    fn from(fault: Fault) -> Self {
        use crate::error::quoted;
        Self(match fault {
            Fault::Unknown(typed) => format!("unknown option {}", quoted(&typed)),
            Fault::Ambiguous(typed, names) => {
                format!("option {} is ambiguous: it could be {}", quoted(&typed), names.join(", "))
            }
            Fault::MissingValue(typed) => format!("option {} needs a value", quoted(&typed)),
            Fault::UnwantedValue(typed) => format!("option {} takes no value", quoted(&typed)),
        })
    }
}
