//! Writes numbers for people.

/// A count with its thousands marked: `12,345`.
pub fn count(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", count(number / 1000), number % 1000),
    }
}

/// A count of jobs, with its noun.
pub fn jobs(number: u64) -> String {
    format!("{} {}", count(number), if number == 1 { "job" } else { "jobs" })
}

/// Node-hours, with a decimal only where it matters.
pub fn hours(hours: f64) -> String {
    if 0.0 < hours && hours < 10.0 { format!("{hours:.1}") } else { count(hours.round() as u64) }
}

/// A part of a whole, from 0 to 1. Nothing is no part of nothing.
pub fn fraction(part: u64, whole: u64) -> f64 {
    part as f64 / whole.max(1) as f64
}

/// A percentage that is never rounded to none or to all.
pub fn percent(part: u64, whole: u64) -> String {
    match 100.0 * fraction(part, whole) {
        _ if part == 0 => "0%".into(),
        _ if part == whole => "100%".into(),
        ..0.1 => "<0.1%".into(),
        percent @ ..=99.9 => format!("{percent:.1}%"),
        _ => ">99.9%".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thousands_are_marked() {
        assert_eq!([0, 999, 1000, 12_003_040].map(count), ["0", "999", "1,000", "12,003,040"]);
    }

    #[test]
    fn a_few_jobs_are_never_rounded_away() {
        let percents = [0, 1, 12_345, 99_999, 100_000].map(|part| percent(part, 100_000));
        assert_eq!(percents, ["0%", "<0.1%", "12.3%", ">99.9%", "100%"]);
        assert_eq!(percent(0, 0), "0%");
    }
}
