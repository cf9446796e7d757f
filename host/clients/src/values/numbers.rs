//! Counts and sizes, and what becomes of them in a request's narrow members.

use jobweir_policy::UNLIMITED;
use jobweir_policy::syntax::units;

/// The largest C `int`.
pub(crate) const INT_MAX: i64 = i32::MAX as i64;

/// What marks a 16-bit member as not set.
pub(crate) const UNSET_16: i64 = 0xfffe;

/// What marks a 32-bit member as not set.
pub(crate) const UNSET_32: i64 = 0xffff_fffe;

/// The number at the start of a text and what follows it, as `strtol` finds them. It saturates.
pub(crate) fn leading(text: &str) -> Option<(i64, &str)> {
    units::leading(text).map(|(number, rest)| (number.max(-i64::MAX), rest))
}

/// `strtol`, for which text without digits is 0.
pub(crate) fn leading_or_zero(text: &str) -> (i64, &str) {
    leading(text).unwrap_or((0, text))
}

/// A whole text as a number from 0 up to, but not including, a bound. The empty text is 0.
pub(crate) fn below(text: &str, bound: i64) -> Option<i64> {
    let (number, rest) = leading_or_zero(text);
    (rest.is_empty() && (0..bound).contains(&number)).then_some(number)
}

/// A count of 1 or more.
pub(crate) fn positive(text: &str) -> Option<i64> {
    below(text, INT_MAX).filter(|count| *count > 0)
}

/// A nice value or site factor. Slurm ignores whatever follows the digits.
pub(crate) fn offset(text: &str) -> Option<i64> {
    Some(leading_or_zero(text).0).filter(|offset| offset.abs() <= INT_MAX - 2)
}

/// A size in MB: `4096`, `4G`, `4GB`. Kilobytes round up.
pub(crate) fn megabytes(text: &str) -> Option<i64> {
    let (size, unit) = leading(text).filter(|(size, _)| (0..i64::MAX).contains(size))?;
    match unit.to_ascii_lowercase().as_str() {
        "k" | "kb" => Some(size.checked_add(1023)? / 1024),
        "" | "m" | "mb" => Some(size),
        "g" | "gb" => size.checked_mul(1 << 10),
        "t" | "tb" => size.checked_mul(1 << 20),
        _ => None,
    }
}

/// A request for memory, where 0 stands for all that a node has.
pub(crate) fn memory(megabytes: i64) -> i64 {
    if megabytes == 0 { UNLIMITED } else { megabytes }
}

/// A count or a range of counts, each perhaps with `k` or `m`. Nothing, or `*`, is from 1 up.
pub(crate) fn range(text: &str) -> Option<(i64, Option<i64>)> {
    if text.is_empty() || text.starts_with('*') {
        return Some((1, Some(INT_MAX)));
    }
    let (low, rest) = range_end(text)?;
    match rest.strip_prefix('-') {
        Some(high) => Some((low, Some(range_end(high).filter(|(high, _)| *high > 0)?.0))),
        None => Some((low, None)),
    }
}

fn range_end(text: &str) -> Option<(i64, &str)> {
    let (number, rest) = leading_or_zero(text);
    let (scale, rest) = match (rest.strip_prefix(['k', 'K']), rest.strip_prefix(['m', 'M'])) {
        (Some(rest), _) => (1 << 10, rest),
        (_, Some(rest)) => (1 << 20, rest),
        _ => (1, rest),
    };
    let number = number.checked_mul(scale).filter(|number| (0..=INT_MAX).contains(number))?;
    (rest.is_empty() || rest.starts_with('-')).then_some((number, rest))
}

/// A count as a 16-bit member delivers it: the clients store `-c 65537` as 1.
pub(crate) fn in_16_bits(count: i64) -> Option<i64> {
    Some(count & 0xffff).filter(|count| *count != UNSET_16)
}

/// A count as a 32-bit member delivers it.
pub(crate) fn in_32_bits(count: i64) -> Option<i64> {
    Some(count & 0xffff_ffff).filter(|count| *count != UNSET_32)
}
