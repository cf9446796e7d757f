//! From the line of an update to its keys and values.

use jobweir_policy::Release;

use super::keys::{self, Key, ValueKind};
use crate::LineError;
use crate::error::{nearest, quoted, refuse};
use crate::values::after;

/// One key with its value.
pub(super) struct Setting {
    pub(super) key: &'static Key,
    /// The sign of `Key+=value` or `Key-=value`.
    pub(super) sign: Option<char>,
    pub(super) value: String,
}

/// Reads `Key=value` and `Key value`. `ResetAccrueTime`, which has no value, is left out.
pub(super) fn settings(words: &[String], release: Release) -> Result<Vec<Setting>, LineError> {
    let mut settings: Vec<Setting> = Vec::new();
    let mut words = words.iter();
    while let Some(word) = words.next() {
        let (name, value) = match (word.split_once('='), settings.last_mut()) {
            (Some(pair), _) => pair,
            // The update is one text, so the quotes round `Comment=two words` are easily lost on the way.
            (None, Some(last)) if last.key.reads == ValueKind::FreeText && !is_whole_key(word, release) => {
                last.value.extend([" ", word]);
                continue;
            }
            (None, _) if word.len() >= 2 && after("Nice", word).is_some() => ("Nice", "100"),
            (None, _) if resets_accrue_time(word) => continue,
            (None, _) => match words.next() {
                Some(value) => (word.as_str(), value.as_str()),
                None => refuse!("{} should be of the form Key=value", quoted(word)),
            },
        };
        let sign = name.chars().next_back().filter(|sign| matches!(sign, '+' | '-'));
        let name = name.strip_suffix(['+', '-']).unwrap_or(name);
        let key = keys::find(name, release).ok_or_else(|| unknown(name, release))?;
        settings.push(Setting { key, sign, value: value.to_owned() });
    }
    Ok(settings)
}

pub(super) fn resets_accrue_time(word: &str) -> bool {
    word.len() >= 3 && after("ResetAccrueTime", word).is_some()
}

fn is_whole_key(word: &str, release: Release) -> bool {
    keys::all(release).any(|key| key.name == word) || word == "ResetAccrueTime"
}

fn unknown(name: &str, release: Release) -> LineError {
    let names = || keys::all(release).map(|key| key.name);
    let meant = nearest(name, names()).or_else(|| names().find(|key| after(key, name).is_some()));
    let advice = meant.map(|meant| format!("; did you mean `{meant}`?")).unwrap_or_default();
    LineError(format!("scontrol {release} cannot update a job's {}{advice}", quoted(name)))
}
