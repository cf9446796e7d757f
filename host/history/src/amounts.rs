//! Counts, sizes and lengths of time, as sacct prints them and as spreadsheets respell them.

use jobweir_policy::UNLIMITED;

use super::columns::is_absent;
use super::row::{Dialect, Expected};
use jobweir_clients::is_any;

/// The marks that Slurm's 32-bit members hold, which some releases print as numbers.
const NO_VAL: i64 = 0xffff_fffe;
const INFINITE: i64 = 0xffff_ffff;

/// A number that is digits alone.
#[inline]
pub(super) fn digits(text: &[u8]) -> Option<i64> {
    if text.is_empty() || text.len() > 18 {
        return None;
    }
    text.iter().try_fold(0, |sum, byte| byte.is_ascii_digit().then(|| sum * 10 + i64::from(byte - b'0')))
}

/// A number with a decimal point or comma, or with its thousands set apart.
///
/// sacct prints no decimals or two, so a mark before exactly three digits sets thousands apart.
fn decimal(text: &str) -> Option<f64> {
    let is_grouping = |mark: char| mark.is_whitespace() || matches!(mark, '.' | ',' | '\'' | '’');
    let (whole, fraction) = match text.rsplit_once(['.', ',']) {
        Some((whole, fraction)) if fraction.len() != 3 || whole == "0" => (whole, fraction),
        _ => (text, "0"),
    };
    let mut groups = whole.split(is_grouping);
    let mut plain = groups.next().filter(|first| digits(first.as_bytes()).is_some())?.to_owned();
    for group in groups {
        plain += Some(group).filter(|group| group.len() == 3 && digits(group.as_bytes()).is_some())?;
    }
    format!("{plain}.{fraction}").parse().ok().filter(|number: &f64| number.is_finite())
}

/// A number, and how often the unit after it multiplies by 1,024.
#[inline]
fn with_unit(text: &str) -> Option<(f64, Option<i32>)> {
    let unit = text.bytes().last().and_then(|last| b"KMGTPE".iter().position(|unit| *unit == last));
    let number = &text[..text.len() - usize::from(unit.is_some())];
    let number = match digits(number.as_bytes()) {
        Some(whole) => whole as f64,
        None => hundredths(number).or_else(|| decimal(number.trim_end()))?,
    };
    Some((number, unit.map(|unit| unit as i32 + 1)))
}

/// A number with the two decimals that sacct prints.
fn hundredths(text: &str) -> Option<f64> {
    let [whole @ .., b'.', tenths, last] = text.as_bytes() else { return None };
    Some(digits(whole)? as f64 + digits(&[*tenths, *last])? as f64 / 100.0)
}

fn absent<T>(text: &str, expected: Expected) -> Result<Option<T>, Expected> {
    if is_absent(text) { Ok(None) } else { Err(expected) }
}

/// A whole number, such as `12`, `8K` or `1.50K`.
#[inline]
pub(super) fn scaled(text: &str) -> Option<i64> {
    digits(text.as_bytes()).or_else(|| match with_unit(text)? {
        (number, Some(power)) => Some((number * 1024f64.powi(power)).round() as i64),
        (number, None) => (number.fract() == 0.0).then_some(number as i64),
    })
}

/// A count of nodes, CPUs or tasks. Accounting holds 0 where it has none.
#[inline]
pub(super) fn count(text: &str) -> Result<Option<i64>, Expected> {
    let Some(count) = scaled(text) else { return absent(text, "a count") };
    match count {
        0 | NO_VAL | INFINITE => Ok(None),
        1..NO_VAL => Ok(Some(count)),
        _ => Err("a count that Slurm can hold"),
    }
}

/// A request for memory, in MB.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Memory {
    PerNode(i64),
    PerCpu(i64),
    /// What ReqMem shows from 21.08 on, however the memory was asked for.
    Total(i64),
}

/// `4000Mn`, `2Gc` or `62.50G`.
pub(super) fn memory(text: &str) -> Result<Option<Memory>, Expected> {
    // Slurm marks memory per CPU with the member's top bit, which some releases print as part of the number.
    const OLD_PER_CPU: i64 = 1 << 31;
    const PER_CPU: u64 = 1 << 63;
    let size = text.strip_suffix(['n', 'c', '?']).unwrap_or(text);
    if size.len() > 18
        && let Ok(marked @ PER_CPU..) = size.trim_end_matches('M').parse::<u64>()
    {
        let size = (marked - PER_CPU) as i64;
        return Ok((1..OLD_PER_CPU).contains(&size).then_some(Memory::PerCpu(size)));
    }
    let Some((number, power)) = with_unit(size) else { return absent(text, "a size") };
    let megabytes = (number * 1024f64.powi(power.unwrap_or(2) - 2)).round() as i64;
    Ok(match (megabytes, text.as_bytes().last()) {
        // In a larger unit, the top bit has rounded the size away.
        (0 | OLD_PER_CPU | 0x100_0000_0000.., _) => None,
        (OLD_PER_CPU..NO_VAL, Some(b'n' | b'c')) => Some(Memory::PerCpu(megabytes - OLD_PER_CPU)),
        (NO_VAL.., Some(b'n' | b'c')) => None,
        (_, Some(b'n')) => Some(Memory::PerNode(megabytes)),
        (_, Some(b'c')) => Some(Memory::PerCpu(megabytes)),
        _ => Some(Memory::Total(megabytes)),
    })
}

/// A time limit in minutes, or [`UNLIMITED`]. A job that was left to its partition's limit has none.
#[inline]
pub(super) fn time_limit(text: &str, dialect: Dialect) -> Result<Option<i64>, Expected> {
    let minutes = match span(text, 60, dialect) {
        Some(seconds) => (seconds + 59) / 60,
        None if is_any(text, &["UNLIMITED", "INFINITE"]) => INFINITE,
        None if is_any(text, &["Partition_Limit"]) => NO_VAL,
        None => return absent(text, "a time limit"),
    };
    match minutes {
        0 | NO_VAL => Ok(None),
        INFINITE => Ok(Some(UNLIMITED)),
        1..NO_VAL => Ok(Some(minutes)),
        _ => Err("a time limit that Slurm can hold"),
    }
}

/// How long a job ran, in seconds.
#[inline]
pub(super) fn elapsed(text: &str, dialect: Dialect) -> Result<Option<i64>, Expected> {
    span(text, 1, dialect).map_or_else(|| absent(text, "a length of time"), |seconds| Ok(Some(seconds)))
}

/// A length of time in seconds. A bare number counts `unit` seconds.
#[inline]
fn span(text: &str, unit: i64, dialect: Dialect) -> Option<i64> {
    let seconds = as_printed(text.as_bytes()).or_else(|| respelled(text, unit, dialect));
    seconds.filter(|seconds| *seconds < 1 << 50)
}

/// `[D-]HH:MM:SS`.
#[inline]
fn as_printed(text: &[u8]) -> Option<i64> {
    let [days @ .., h1, h2, b':', m1, m2, b':', s1, s2] = text else { return None };
    let days = match days {
        [] => 0,
        [days @ .., b'-'] if days.len() < 10 => digits(days)?,
        _ => return None,
    };
    Some(((days * 24 + digits(&[*h1, *h2])?) * 60 + digits(&[*m1, *m2])?) * 60 + digits(&[*s1, *s2])?)
}

fn respelled(text: &str, unit: i64, dialect: Dialect) -> Option<i64> {
    if let Some(count) = digits(text.as_bytes()) {
        return count.checked_mul(unit);
    }
    if !text.contains([':', '-']) || text.contains(['E', 'e']) {
        // A spreadsheet holds a time as a fraction of a day. From a day on, sacct's spelling stays text.
        return match text.replace(',', ".").parse::<f64>() {
            Ok(days) if days > 0.0 && days < 1.0 => Some((days * 86_400.0).round() as i64),
            _ => (decimal(text).filter(|count| count.fract() == 0.0)? as i64).checked_mul(unit),
        };
    }
    let (clock, half) = half_of_day(text);
    let (days, clock) = clock.split_once('-').map_or((None, clock), |(days, clock)| (Some(days), clock));
    let clock = match clock.split_once(['.', ',']) {
        Some((clock, fraction)) => digits(fraction.as_bytes()).and(Some(clock))?,
        None => clock,
    };
    let small = |part: &str| digits(part.as_bytes()).filter(|number| *number < 1 << 32);
    let parts: Vec<_> = clock.splitn(4, ':').map(small).collect::<Option<_>>()?;
    // To Slurm `1:30` is 90 seconds; to a spreadsheet it is 90 minutes.
    let starts_with_hours = days.is_some() || half.is_some() || dialect.is_spreadsheet;
    let (hours, minutes, seconds) = match parts[..] {
        [hours, minutes, seconds] => (hours, minutes, seconds),
        [hours, minutes] if starts_with_hours => (hours, minutes, 0),
        [minutes, seconds] => (0, minutes, seconds),
        [hours] => (hours, 0, 0),
        _ => return None,
    };
    let hours = half.map_or(hours, |start| start + hours % 12) + 24 * days.map_or(Some(0), small)?;
    Some((hours * 60 + minutes) * 60 + seconds)
}

/// A time without its `AM` or `PM`, and the hour at which that half of the day starts.
fn half_of_day(text: &str) -> (&str, Option<i64>) {
    match text.len().checked_sub(2).and_then(|end| text.split_at_checked(end)) {
        Some((clock, mark)) if is_any(mark, &["AM"]) => (clock.trim_end(), Some(0)),
        Some((clock, mark)) if is_any(mark, &["PM"]) => (clock.trim_end(), Some(12)),
        _ => (text, None),
    }
}
