//! Node counts, and host lists as the clients respell them.

use jobweir_policy::Release;

use super::is_space;
use super::numbers::{self, INT_MAX};

/// The fewest and the most nodes of `4`, `2-4`, `1k`, `2,4,8` or `2-8:2`. The most may be 0, for no bound.
pub(crate) fn count(text: &str, release: Release) -> Option<(i64, i64)> {
    let (fewest, most) = if release.takes_lists_of_node_counts() && text.contains([',', ':']) {
        sizes(text, if release.limits_lists_of_node_counts() { 16_384 } else { INT_MAX })?
    } else if let Some((low, high)) = text.split_once('-') {
        (if low.chars().all(is_space) { 1 } else { scaled(low)? }, scaled(high)?)
    } else {
        scaled(text).map(|count| (count, count))?
    };
    (most == 0 || fewest <= most).then_some((fewest, most))
}

fn scaled(text: &str) -> Option<i64> {
    let (mut count, mut rest) = numbers::leading(text)?;
    for (suffix, scale) in [(['k', 'K'], 1 << 10), (['m', 'M'], 1 << 20)] {
        if let Some(after) = rest.strip_prefix(suffix) {
            (count, rest) = (count.checked_mul(scale)?, after);
        }
    }
    (rest.chars().all(is_space) && (0..=INT_MAX).contains(&count)).then_some(count)
}

/// The ends of a list of sizes, or of a range with a step.
fn sizes(text: &str, bound: i64) -> Option<(i64, i64)> {
    let size = |text| numbers::below(text, bound);
    if let Some((range, step)) = text.split_once(':') {
        let (low, high) = range.split_once('-')?;
        let (low, high, step) = (size(low)?, size(high)?, size(step)?);
        // Slurm stops short of the high end: `2-8:2` is 2, 4 or 6.
        return (low < high && step > 0).then(|| (low, low + (high - 1 - low) / step * step));
    }
    let mut ends = Vec::new();
    for part in text.split(',') {
        let (low, high) = part.split_once('-').unwrap_or((part, part));
        let (low, high) = (size(low)?, size(high)?);
        if low <= high {
            ends.extend([low, high]);
        }
    }
    Some((*ends.iter().min()?, *ends.iter().max()?))
}

/// A host's name as its prefix and the digits that end it.
fn split(host: &str) -> (&str, &str) {
    host.split_at(host.trim_end_matches(|letter: char| letter.is_ascii_digit()).len())
}

/// Puts hosts in Slurm's order, without repeats.
pub(crate) fn sort(hosts: &mut Vec<String>) {
    fn key(host: &str) -> (&str, usize, &str) {
        let (prefix, digits) = split(host);
        (prefix, digits.len(), digits)
    }
    hosts.sort_by(|a, b| key(a).cmp(&key(b)));
    hosts.dedup();
}

/// Spells hosts with ranges, in the order given: `n[8-10,12],login`.
pub(crate) fn ranged(hosts: &[String]) -> String {
    let is_numbered = |host: &str| split(host).1.parse::<u64>().is_ok();
    let related = |a: &String, b: &String| split(a).0 == split(b).0 && is_numbered(a) && is_numbered(b);
    let family = |family: &[String]| match family {
        [first, _, ..] => format!("{}[{}]", split(first).0, ranges(family)),
        _ => family.concat(),
    };
    hosts.chunk_by(related).map(family).collect::<Vec<_>>().join(",")
}

fn ranges(family: &[String]) -> String {
    let follows = |a: &String, b: &String| {
        let (a, b) = (split(a).1, split(b).1);
        let next = a.parse::<u64>().ok().and_then(|number| number.checked_add(1));
        next.is_some_and(|next| format!("{next:0width$}", width = a.len()) == b)
    };
    let run = |run: &[String]| match run {
        [first, .., last] => format!("{}-{}", split(first).1, split(last).1),
        _ => run.iter().map(|host| split(host).1).collect(),
    };
    family.chunk_by(follows).map(run).collect::<Vec<_>>().join(",")
}
