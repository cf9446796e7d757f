//! A batch script: what sbatch demands of it, and the words of its `#SBATCH` lines.

use jobweir_policy::Release;

use crate::error::refuse;
use crate::values::{after, is_space};
use crate::{LineError, limits};

/// Refuses what sbatch does not take for a script.
pub(super) fn check(text: &str) -> Result<(), LineError> {
    if text.chars().all(is_space) {
        refuse!("the script is empty");
    }
    if text.starts_with('\u{feff}') {
        refuse!("the script must start with `#!`, and starts with a byte-order mark");
    }
    if !text.starts_with("#!") {
        refuse!("the script must start with `#!` and an interpreter, such as `#!/bin/sh`");
    }
    if text.contains('\0') {
        refuse!("the script holds a NUL byte, which Slurm does not allow");
    }
    if text.contains("\r\n") {
        refuse!("the script has DOS line breaks (\\r\\n), and sbatch takes only Unix ones (\\n)");
    }
    Ok(())
}

/// The `#SBATCH` lines of a script.
pub(super) struct Directives {
    /// The words for each component. An option and its value may be on different lines.
    pub(super) components: Vec<Vec<String>>,
    pub(super) notices: Vec<String>,
}

impl Directives {
    pub(super) fn read(text: &str, release: Release) -> Result<Self, LineError> {
        let mut directives = Self { components: Vec::new(), notices: Vec::new() };
        let mut words = Vec::new();
        let mut bytes = 0;
        let mut lines = (1..).zip(text.split('\n'));
        for (number, line) in lines.by_ref() {
            let Some(directive) = line.strip_prefix("#SBATCH").or_else(|| line.strip_prefix("#SLURM")) else {
                match line.trim_start_matches(is_space).chars().next() {
                    None | Some('#') => continue,
                    Some(_) => break,
                }
            };
            bytes += line.len();
            if bytes > limits::OPTION_BYTES {
                refuse!("the #SBATCH lines are longer than {} KiB together", limits::OPTION_BYTES >> 10);
            }
            if is_separator(directive.trim_start_matches(is_space)) {
                directives.components.push(std::mem::take(&mut words));
            }
            words.extend(split(directive, release).map_err(|error| error.within(&format!("line {number}")))?);
        }
        directives.components.push(words);
        if let Some((number, _)) = lines.find(|(_, line)| line.starts_with("#SBATCH")) {
            let notice =
                format!("sbatch ignores #SBATCH lines after the first command, such as line {number}");
            directives.notices.push(notice);
        }
        Ok(directives)
    }
}

fn is_separator(text: &str) -> bool {
    let ends_there = |rest: &str| rest.chars().next().is_none_or(is_space);
    ["hetjob", "packjob"].iter().any(|word| after(text, word).is_some_and(ends_there))
}

/// The words of one directive. A comment ends it, and so do `hetjob` and an empty word.
pub(super) fn split(mut line: &str, release: Release) -> Result<Vec<String>, LineError> {
    let mut words = Vec::new();
    loop {
        line = line.trim_start_matches(is_space);
        if line.starts_with(':') {
            refuse!("a directive cannot hold `:`; start the next component with `#SBATCH hetjob`");
        }
        if is_separator(line) {
            return Ok(words);
        }
        match first_word(line, release)? {
            (word, _) if word.is_empty() => return Ok(words),
            (word, rest) => {
                words.push(word);
                line = rest;
            }
        }
    }
}

/// Quotes and backslashes work roughly as in a shell, but `#` starts a comment even within a word.
fn first_word(line: &str, release: Release) -> Result<(String, &str), LineError> {
    let mut word = String::new();
    let mut quote = None;
    let mut is_escaped = false;
    for (place, letter) in line.char_indices() {
        let is_kept_space = is_escaped && letter == ' ' && release.escapes_spaces_in_directives();
        if quote.is_none() && is_space(letter) && !is_kept_space {
            return Ok((word, &line[place..]));
        }
        match (letter, quote) {
            _ if std::mem::take(&mut is_escaped) => word.push(letter),
            ('\\', _) => is_escaped = true,
            (_, Some(open)) if letter == open => quote = None,
            ('"' | '\'', None) => quote = Some(letter),
            ('#', None) => return Ok((word, "")),
            _ => word.push(letter),
        }
    }
    match quote {
        Some(open) => refuse!("a `{open}` is never closed"),
        None => Ok((word, "")),
    }
}
