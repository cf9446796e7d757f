//! The indices of a job array, as `--array` takes them: `1-10:2,15%4`.

use super::units::{UNLIMITED, leading};

/// Slurm's highest MaxArraySize. Every index is below it.
const SIZE: i64 = 4_000_001;
/// Ranges that overlap are counted index by index, but for no more steps than this.
const MAX_STEPS: i64 = 4 * SIZE;

/// How many different indices a list has. If that would take too long to tell, repeats are counted too. A list that
/// Slurm will refuse has no count.
pub fn tasks(list: &str) -> Option<i64> {
    let mut ranges =
        list.split(',').filter(|part| !part.is_empty()).map(range).collect::<Option<Vec<_>>>()?;
    ranges.sort_unstable();
    ranges.dedup();
    let end = ranges.iter().map(|(_, last, _)| *last).max()?;
    let total: i64 = ranges.iter().map(|(first, last, step)| (last - first) / step + 1).sum();
    if total > MAX_STEPS || end >= SIZE || ranges.is_sorted_by(|a, b| a.1 < b.0) {
        return Some(total);
    }
    let mut seen = vec![0_u64; end as usize / 64 + 1];
    for (first, last, step) in ranges {
        (first as usize..=last as usize)
            .step_by(step as usize)
            .for_each(|at| seen[at / 64] |= 1 << (at % 64));
    }
    Some(seen.iter().map(|word| i64::from(word.count_ones())).sum())
}

/// How many tasks may run at once. Slurm reads the first `%`, into an `int`.
pub fn throttle(list: &str) -> i64 {
    let limit = list.split_once('%').and_then(|(_, rest)| leading(rest)).map_or(0, |(limit, _)| limit as i32);
    if limit > 0 { limit.into() } else { UNLIMITED }
}

/// The same indices with another limit.
pub fn with_throttle(list: &str, limit: i64) -> String {
    let indices = Vec::from_iter(list.split(',').filter_map(|part| part.split('%').next())).join(",");
    if limit == UNLIMITED { indices } else { format!("{indices}%{limit}") }
}

/// The first index, the last and the step.
fn range(part: &str) -> Option<(i64, i64, i64)> {
    let number = |text| {
        let (number, rest) = leading(text).unwrap_or((0, text));
        (number, rest.strip_prefix(']').unwrap_or(rest))
    };
    let (first, rest) = number(part.strip_prefix('[').unwrap_or(part));
    let (last, rest) = rest.strip_prefix('-').map_or((first, rest), number);
    let (step, rest) = rest.strip_prefix(':').map_or((1, rest), number);
    let is_valid = (rest.is_empty() || rest.starts_with('%')) && 0 <= first && first <= last && step > 0;
    (is_valid && last <= u32::MAX.into()).then_some((first, last, step))
}
