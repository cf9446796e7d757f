//! Times, sizes, fractions and flags, as a policy spells them.

/// An unlimited time or all of a node's memory: above every bound.
pub const UNLIMITED: i64 = i64::MAX;

/// A fraction is held as this many parts of the whole.
pub const MILLION: i64 = 1_000_000;

const DAY: i64 = 24 * 60;

/// Reads a time as sbatch spells it (`30`, `4:00:00`, `2-0`) or with a unit (`90m`, `4h`, `2d`), in minutes.
/// Seconds round up.
pub fn minutes(text: &str) -> Option<i64> {
    let text = text.trim().to_ascii_lowercase();
    if matches!(text.as_str(), "unlimited" | "infinite") {
        return Some(UNLIMITED);
    }
    if let Some((count, scale)) = with_unit(&text, &[("m", 1), ("min", 1), ("h", 60), ("d", DAY)]) {
        return finite(count.checked_mul(scale)?);
    }
    let (days, clock) = match text.split_once('-') {
        Some((days, clock)) => (Some(digits(days)?), clock),
        None => (None, text.as_str()),
    };
    let parts = clock.splitn(4, ':').map(digits).collect::<Option<Vec<_>>>()?;
    let (hours, minutes, seconds) = match (days, parts.as_slice()) {
        (None, [minutes]) => (0, *minutes, 0),
        (None, [minutes, seconds]) => (0, *minutes, *seconds),
        (Some(_), [hours]) => (*hours, 0, 0),
        (Some(_), [hours, minutes]) => (*hours, *minutes, 0),
        (_, [hours, minutes, seconds]) => (*hours, *minutes, *seconds),
        _ => return None,
    };
    let whole =
        days.unwrap_or(0).checked_mul(DAY)?.checked_add(hours.checked_mul(60)?)?.checked_add(minutes)?;
    finite(whole.checked_add(seconds.checked_add(59)? / 60)?)
}

/// Reads a size (`4096`, `4G`, `4GB`) in MB. Kilobytes round up.
pub fn megabytes(text: &str) -> Option<i64> {
    let text = text.trim().to_ascii_lowercase();
    if text == "all" {
        return Some(UNLIMITED);
    }
    if let Some(size) = digits(&text) {
        return finite(size);
    }
    let short = text.strip_suffix("ib").or_else(|| text.strip_suffix('b')).unwrap_or(&text);
    let (count, kilobytes) = with_unit(short, &[("k", 1), ("m", 1 << 10), ("g", 1 << 20), ("t", 1 << 30)])?;
    Some(count.checked_mul(kilobytes)?.checked_add(1023)? / 1024)
}

/// Reads a decimal such as `0.5`, with at most six places, in millionths.
pub fn fraction(text: &str) -> Option<i64> {
    let (whole, places) = text.trim().split_once('.').unwrap_or((text.trim(), "0"));
    let whole = if whole.is_empty() { 0 } else { digits(whole)? };
    let scale = 10_i64.pow(6_u32.checked_sub(places.len().try_into().ok()?)?);
    finite(whole.checked_mul(MILLION)?.checked_add(digits(places)? * scale)?)
}

/// Reads `true` or `false`, in any of the ways that YAML has spelled them.
pub fn flag(text: &str) -> Option<bool> {
    match text.trim().to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" => Some(true),
        "false" | "no" | "off" => Some(false),
        _ => None,
    }
}

/// Spells minutes as sbatch takes them.
pub fn show_minutes(total: i64) -> String {
    let (days, hours, minutes) = (total / DAY, total % DAY / 60, total % 60);
    match days {
        _ if total < 0 => total.to_string(),
        0 => format!("{hours}:{minutes:02}:00"),
        _ => format!("{days}-{hours:02}:{minutes:02}:00"),
    }
}

/// Spells MB as sbatch takes them, in the largest unit that is exact.
pub fn show_megabytes(size: i64) -> String {
    match [(1 << 20, 'T'), (1 << 10, 'G')].into_iter().find(|(scale, _)| size > 0 && size % scale == 0) {
        Some((scale, unit)) => format!("{}{unit}", size / scale),
        None => format!("{size}M"),
    }
}

/// Spells millionths as a decimal.
pub fn show_fraction(parts: i64) -> String {
    let (sign, size, whole) =
        (if parts < 0 { "-" } else { "" }, parts.unsigned_abs(), MILLION.unsigned_abs());
    let decimal = format!("{sign}{}.{:06}", size / whole, size % whole);
    decimal.trim_end_matches('0').trim_end_matches('.').to_owned()
}

fn with_unit(text: &str, units: &[(&str, i64)]) -> Option<(i64, i64)> {
    units.iter().find_map(|(unit, scale)| Some((digits(text.strip_suffix(unit)?.trim_end())?, *scale)))
}

fn digits(text: &str) -> Option<i64> {
    text.bytes().all(|byte| byte.is_ascii_digit()).then(|| text.parse().ok())?
}

fn finite(number: i64) -> Option<i64> {
    (number != UNLIMITED).then_some(number)
}

/// Seconds in words, in the largest unit that divides them: `90 minutes`.
pub fn show_period(seconds: i64) -> String {
    let mut units = [("day", 86_400), ("hour", 3600), ("minute", 60)].into_iter();
    let (unit, length) = units.find(|(_, length)| seconds % length == 0).unwrap_or(("second", 1));
    format!("{} {unit}{}", seconds / length, if seconds == length { "" } else { "s" })
}

/// `30s`, or a time as [`minutes`] reads it, in seconds.
pub fn seconds(text: &str) -> Option<i64> {
    let bare = text.strip_suffix('s').and_then(|digits| digits.trim().parse().ok());
    bare.or_else(|| minutes(text)?.checked_mul(60))
}

/// What `strtol` reads, and what it leaves, if there are digits.
pub fn leading(text: &str) -> Option<(i64, &str)> {
    let signed = text.trim_start_matches(|letter: char| letter.is_ascii_whitespace() || letter == '\x0b');
    let digits = signed.strip_prefix(['+', '-']).unwrap_or(signed);
    let rest = digits.trim_start_matches(|letter: char| letter.is_ascii_digit());
    if rest.len() == digits.len() {
        return None;
    }
    let furthest = if signed.starts_with('-') { i64::MIN } else { i64::MAX };
    Some((signed[..signed.len() - rest.len()].parse().unwrap_or(furthest), rest))
}
