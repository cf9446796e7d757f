//! Slurm's host lists: `nid[00001-01000,02001],login1`.

use std::collections::{BTreeMap, BTreeSet};

/// The most hosts that a list may name.
pub const LIMIT: u64 = 100_000;

/// Slurm's own limit on a name. It bounds the memory that a list can expand to.
const MAX_NAME_LEN: usize = 255;

/// Why a host list cannot be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum HostListError {
    /// Brackets or ranges are wrong.
    #[error("is not a host list")]
    Malformed,
    /// It names more than [`LIMIT`] hosts.
    #[error("names more than {LIMIT} hosts")]
    TooLong,
}

/// The numbers from `low` to `high`, padded to `width` digits.
#[derive(Clone, Copy)]
struct Range {
    low: u64,
    high: u64,
    width: usize,
}

/// Text, and the ranges in the brackets after it, if there are any.
type Segment<'a> = (&'a str, Vec<Range>);

/// Checks a list without expanding it.
pub fn check(list: &str) -> Result<(), HostListError> {
    parse(list).map(drop)
}

/// How many parts the names of a list have in all, which is the work of expanding it.
pub(crate) fn parts(list: &str) -> usize {
    let parts = |segments: &Vec<Segment<'_>>| size(segments) as usize * segments.len();
    parse(list).map_or(0, |hosts| hosts.iter().map(parts).sum())
}

/// The hosts of a list, in order, repeats included.
pub fn expand(list: &str) -> Result<Vec<String>, HostListError> {
    let mut hosts = Vec::new();
    for segments in parse(list)? {
        let mut names = vec![String::new()];
        for (text, ranges) in segments {
            if ranges.is_empty() {
                names.iter_mut().for_each(|name| name.push_str(text));
                continue;
            }
            let numbers =
                || ranges.iter().flat_map(|range| (range.low..=range.high).map(|n| (n, range.width)));
            let numbered = |name: String| numbers().map(move |(n, width)| format!("{name}{text}{n:0width$}"));
            names = names.into_iter().flat_map(numbered).collect();
        }
        hosts.append(&mut names);
    }
    Ok(hosts)
}

/// How many different hosts a list names.
pub fn count(list: &str) -> Result<usize, HostListError> {
    // The usual list is one prefix with rising ranges, which cannot overlap.
    if let [segments] = parse(list)?.as_slice()
        && let [(_, ranges)] = segments.as_slice()
        && !ranges.is_empty()
        && ranges.windows(2).all(|pair| pair[0].high < pair[1].low)
    {
        return Ok(ranges.iter().map(|range| (range.high - range.low + 1) as usize).sum());
    }
    distinct(list).map(|hosts| hosts.len())
}

/// How many hosts of `all`, which has no repeats, are also in `some`. The work grows with `some` alone.
pub(crate) fn common(some: &str, all: &str) -> i64 {
    let (Ok(some), Ok(all)) = (distinct(some), parse(all)) else { return 0 };
    some.iter().filter(|host| all.iter().any(|segments| spells(segments, host))).map(|_| 1).sum()
}

/// Whether one member of a list stands for this host.
fn spells(segments: &[Segment<'_>], host: &str) -> bool {
    let Some(((text, ranges), others)) = segments.split_first() else { return host.is_empty() };
    let Some(rest) = host.strip_prefix(text) else { return false };
    if ranges.is_empty() {
        return spells(others, rest);
    }
    let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
    let is_listed = |number: &str| {
        let is_padded = |range: &Range| {
            number.len() == range.width || (number.len() > range.width && !number.starts_with('0'))
        };
        number.parse().is_ok_and(|n| {
            ranges.iter().any(|range| (range.low..=range.high).contains(&n) && is_padded(range))
        })
    };
    is_listed(&rest[..digits]) && spells(others, &rest[digits..])
}

/// Whether two lists name the same hosts.
pub fn same(a: &str, b: &str) -> bool {
    distinct(a).is_ok_and(|a| distinct(b) == Ok(a))
}

/// The list with the hosts of `new` that it lacks.
pub fn add(list: &str, new: &str) -> Result<String, HostListError> {
    let present = distinct(list)?;
    let missing = compress(distinct(new)?.difference(&present));
    Ok(if list.is_empty() || missing.is_empty() {
        format!("{list}{missing}")
    } else {
        format!("{list},{missing}")
    })
}

/// The list without the hosts of `unwanted`.
pub fn remove(list: &str, unwanted: &str) -> Result<String, HostListError> {
    let (present, unwanted) = (distinct(list)?, distinct(unwanted)?);
    Ok(if present.is_disjoint(&unwanted) { list.to_owned() } else { compress(present.difference(&unwanted)) })
}

fn distinct(list: &str) -> Result<BTreeSet<String>, HostListError> {
    expand(list).map(BTreeSet::from_iter)
}

/// Spells sorted hosts with ranges.
pub(crate) fn compress<'a>(hosts: impl Iterator<Item = &'a (impl AsRef<str> + 'a)>) -> String {
    let mut parts = Vec::new();
    let mut families: BTreeMap<(&str, usize), Vec<(u64, u64)>> = BTreeMap::new();
    for host in hosts.map(AsRef::as_ref) {
        let prefix = host.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let Ok(number) = host[prefix.len()..].parse::<u64>() else {
            parts.push(host.to_owned());
            continue;
        };
        let runs = families.entry((prefix, host.len() - prefix.len())).or_default();
        match runs.last_mut() {
            Some((_, high)) if high.checked_add(1) == Some(number) => *high = number,
            _ => runs.push((number, number)),
        }
    }
    for ((prefix, width), runs) in families {
        let run = |(low, high): &(u64, u64)| match low == high {
            true => format!("{low:0width$}"),
            false => format!("{low:0width$}-{high:0width$}"),
        };
        let numbers = runs.iter().map(run).collect::<Vec<_>>().join(",");
        parts.push(if numbers.contains([',', '-']) {
            format!("{prefix}[{numbers}]")
        } else {
            format!("{prefix}{numbers}")
        });
    }
    parts.join(",")
}

fn parse(list: &str) -> Result<Vec<Vec<Segment<'_>>>, HostListError> {
    let mut inside = false;
    let separates = |letter: char| {
        inside = letter == '[' || (inside && letter != ']');
        !inside && (letter == ',' || letter.is_ascii_whitespace())
    };
    let mut total: u64 = 0;
    let mut hosts = Vec::new();
    for host in list.split(separates).filter(|host| !host.is_empty()) {
        let segments = segments(host)?;
        total = total.saturating_add(size(&segments));
        if total > LIMIT {
            return Err(HostListError::TooLong);
        }
        hosts.push(segments);
    }
    Ok(hosts)
}

/// How many names one member of a list stands for.
fn size(segments: &[Segment<'_>]) -> u64 {
    let numbers = |ranges: &[Range]| {
        ranges.iter().fold(0_u64, |sum, range| sum.saturating_add(range.high - range.low).saturating_add(1))
    };
    segments.iter().fold(1, |product, (_, ranges)| product.saturating_mul(numbers(ranges).max(1)))
}

fn segments(mut host: &str) -> Result<Vec<Segment<'_>>, HostListError> {
    let mut segments = Vec::new();
    let mut length = 0;
    while !host.is_empty() {
        let (text, ranges, rest) = match host.split_once('[') {
            Some((text, rest)) => {
                let (ranges, rest) = rest.split_once(']').ok_or(HostListError::Malformed)?;
                (
                    text,
                    ranges.split(',').map(range).collect::<Option<_>>().ok_or(HostListError::Malformed)?,
                    rest,
                )
            }
            None => (host, Vec::new(), ""),
        };
        length += text.len() + ranges.iter().map(|range: &Range| range.width).max().unwrap_or(0);
        if text.contains(']') || length > MAX_NAME_LEN {
            return Err(HostListError::Malformed);
        }
        segments.push((text, ranges));
        host = rest;
    }
    Ok(segments)
}

fn range(text: &str) -> Option<Range> {
    let (low, high) = text.split_once('-').unwrap_or((text, text));
    let range = Range { low: low.parse().ok()?, high: high.parse().ok()?, width: low.len() };
    (range.low <= range.high).then_some(range)
}
