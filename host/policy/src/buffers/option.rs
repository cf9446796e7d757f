//! What Slurm makes of `--bb` and `--bbf`: lines, which go to the top of the script.

use std::borrow::Cow;
use std::fmt::Write as _;

use super::is_space;
use super::lines::Dialect;

/// The lines that `--bb` stands for. Only DataWarp's plugin knows the short form, `capacity=1TB pool=x`.
pub(super) fn as_lines(option: &str, dialect: Dialect) -> Cow<'_, str> {
    if dialect == Dialect::Lua || option.is_empty() || option.starts_with('#') {
        return option.into();
    }
    // The order matters, since each key is found wherever it stands in what the earlier ones left.
    let mut rest = option.to_owned();
    let access = take(&mut rest, "access=").or_else(|| take(&mut rest, "access_mode="));
    let capacity = take_amount(&mut rest, "capacity=");
    let pool = take(&mut rest, "pool=");
    let swap = take_amount(&mut rest, "swap=");
    let kind = take(&mut rest, "type=");

    let mut lines = String::new();
    let mut add = |start: &str, amount: Option<String>, options: &[(&str, &Option<String>)]| {
        let Some(amount) = amount else { return };
        let _ = write!(lines, "{}{start}{amount}", if lines.is_empty() { "" } else { "\n" });
        for (key, value) in options.iter().filter_map(|(key, value)| Some((key, value.as_ref()?))) {
            let _ = write!(lines, " {key}={value}");
        }
    };
    add("#DW swap ", swap, &[("pool", &pool)]);
    add("#DW jobdw capacity=", capacity, &[("access_mode", &access), ("pool", &pool), ("type", &kind)]);
    lines.into()
}

/// The value of a key, which is then blanked out with it.
fn take(text: &mut String, key: &str) -> Option<String> {
    let start = text.find(key)?;
    let value = text[start + key.len()..].split([',', ' ']).next()?.to_owned();
    text.replace_range(start..start + key.len() + value.len(), " ");
    Some(value)
}

/// Slurm looks for a number beyond any spaces, and writes it out anew: a backslash after it continues no line.
fn take_amount(text: &mut String, key: &str) -> Option<String> {
    let rest = text.split_once(key)?.1.trim_start_matches(is_space);
    let amount = rest.split(|letter| matches!(letter, ',' | '\\') || is_space(letter)).next()?.to_owned();
    take(text, key).map(|_| amount)
}

/// A script in parts, with more lines after its first.
pub(super) fn splice<'t>(script: &'t str, lines: &'t str) -> [&'t str; 3] {
    if !script.starts_with('#') {
        return ["", lines, script];
    }
    let (first, rest) = script.split_once('\n').unwrap_or((script, ""));
    [first, lines, rest]
}

/// The script that sbatch sends, given the text of the file that `--bbf` names.
pub fn spliced(script: &str, file: &str) -> String {
    if file.is_empty() {
        return script.to_owned();
    }
    let parts = splice(script, file.strip_suffix('\n').unwrap_or(file));
    parts[usize::from(parts[0].is_empty())..].join("\n")
}
