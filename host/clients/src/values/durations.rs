//! Lengths of time: `30`, `30:15`, `4:00:00`, `2-0`, `2-4:30`, `UNLIMITED`.

use jobweir_policy::UNLIMITED;

use super::{is_any, numbers};

/// A duration in seconds, or [`UNLIMITED`]. Slurm works in a C `int`, so about 68 years wrap round.
pub(crate) fn seconds(text: &str) -> Option<i64> {
    if is_any(text, &["-1", "infinite", "unlimited"]) {
        return Some(UNLIMITED);
    }
    if !is_well_formed(text) {
        return None;
    }
    let scales: &[i64] = match (text.contains('-'), text.matches(':').count()) {
        (true, _) => &[86_400, 3600, 60, 1],
        (false, 2) => &[3600, 60, 1],
        (false, _) => &[60, 1],
    };
    let mut total: i64 = 0;
    let mut rest = text;
    for scale in scales {
        let Some((count, after)) = numbers::leading(rest) else { break };
        total = total.wrapping_add(count.wrapping_mul(*scale));
        rest = after.get(1..).unwrap_or_default();
    }
    Some(i64::from(total as i32))
}

/// A duration in minutes, rounded up, or [`UNLIMITED`].
pub(crate) fn minutes(text: &str) -> Option<i64> {
    match seconds(text)? {
        UNLIMITED => Some(UNLIMITED),
        seconds => match numbers::in_32_bits((seconds + 59) / 60)? {
            0xffff_ffff => Some(UNLIMITED),
            minutes => Some(minutes),
        },
    }
}

fn is_well_formed(text: &str) -> bool {
    let (dashes, colons) = (text.matches('-').count(), text.matches(':').count());
    let numbers = text.split(['-', ':']).filter(|part| !part.is_empty()).count();
    let needed = if colons == 0 { 1 } else { dashes + colons + 1 };
    text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-' || byte == b':')
        && text.split_once(':').is_none_or(|(_, clock)| !clock.contains('-'))
        && dashes <= 1
        && colons <= 2
        && numbers >= needed
}
