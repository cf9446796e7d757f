//! Dates, times of day and weekdays, as people write them.

use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::tz::{Offset, TimeZone};

/// In the order of the days since 1970-01-01.
pub const WEEKDAYS: [&str; 7] =
    ["thursday", "friday", "saturday", "sunday", "monday", "tuesday", "wednesday"];

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

const EXAMPLES: &str = "write 2027-01-15, 2027-01-15 08:00 or 2027-01-15T08:00+01:00";

/// A moment in Unix seconds, or else advice. A date alone is the start of that day. `zone` is for a text that names none.
pub fn moment(text: &str, zone: &TimeZone) -> Result<i64, String> {
    let text = text.trim();
    if let Ok(seconds) = text.parse::<i64>() {
        let is_a_date = text.len() == 8 && text.parse::<Date>().is_ok_and(|date| date.year() >= 2000);
        return if is_a_date { moment(&format!("{text}T00:00"), zone) } else { Ok(seconds) };
    }
    let (date, rest) = date(text)?;
    let rest = rest.trim_start_matches([' ', ',', '_']);
    let rest = rest.strip_prefix(['T', 't']).filter(|it| it.starts_with(is_digit)).unwrap_or(rest);
    let (time, rest) = if rest.starts_with(is_digit) { clock(rest) } else { Some((Time::midnight(), rest)) }
        .ok_or_else(|| EXAMPLES.to_owned())?;
    let zone = if rest.trim().is_empty() { zone.clone() } else { named_zone(rest.trim())? };
    zone.to_timestamp(date.to_datetime(time)).map(Timestamp::as_second).map_err(|_| EXAMPLES.to_owned())
}

/// A moment for a person.
pub fn show(seconds: i64, zone: &TimeZone) -> String {
    let format = if seconds % 60 == 0 { "%F %H:%M %Z" } else { "%F %T %Z" };
    Timestamp::from_second(seconds).map_or_else(
        |_| seconds.to_string(),
        |at| at.to_zoned_datetime(zone.clone()).strftime(format).to_string(),
    )
}

/// The seconds by which a zone's clocks are ahead of UTC.
pub fn offset(seconds: i64, zone: &TimeZone) -> i64 {
    zone.to_offset(Timestamp::from_second(seconds).unwrap_or_default()).seconds().into()
}

/// `Z`, `UTC`, `+01:00` or `Europe/Oslo`. This reads the system's list of zones.
pub fn named_zone(name: &str) -> Result<TimeZone, String> {
    // Of `+01:00[Europe/Oslo]`, the offset says it all.
    let name = name.split(['[', ']']).find(|part| !part.is_empty()).unwrap_or(name);
    let shift = ["UTC", "GMT", "utc", "Z", "z"].iter().find_map(|word| name.strip_prefix(word));
    let fixed = |text: &str| {
        let digits = text.strip_prefix(['+', '-'])?.replace(':', "");
        let (hours, minutes) =
            digits.split_at_checked(if digits.len() > 2 { digits.len() - 2 } else { digits.len() })?;
        let minutes = if minutes.is_empty() { 0 } else { minutes.parse::<u8>().ok()? };
        let seconds = i32::from(hours.parse::<u8>().ok()?) * 3600 + i32::from(minutes) * 60;
        Offset::from_seconds(if text.starts_with('-') { -seconds } else { seconds }).ok()
    };
    match (shift, fixed(shift.unwrap_or(name))) {
        (Some(""), _) => Ok(TimeZone::UTC),
        (_, Some(offset)) => Ok(TimeZone::fixed(offset)),
        _ => TimeZone::get(name)
            .map_err(|_| format!("`{name}` is no time zone; write one such as UTC, +01:00 or Europe/Oslo")),
    }
}

/// `8:00`, `17:30` or `5pm`, in minutes since midnight. `24:00` is the end of the day.
pub fn time_of_day(text: &str) -> Option<i64> {
    match text.trim() {
        "24:00" => Some(24 * 60),
        text => clock(text).filter(|(_, rest)| rest.is_empty()).map(|(time, _)| minutes(time)),
    }
}

/// The day that a name stands for, or its first three letters or more.
pub fn weekday(name: &str) -> Option<&'static str> {
    WEEKDAYS.into_iter().find(|day| abbreviates(name, day))
}

fn minutes(time: Time) -> i64 {
    i64::from(time.hour()) * 60 + i64::from(time.minute())
}

fn is_digit(letter: char) -> bool {
    letter.is_ascii_digit()
}

fn abbreviates(word: &str, name: &str) -> bool {
    word.len() >= 3 && name.starts_with(&word.to_ascii_lowercase())
}

/// The date at the start of a text, and the rest.
fn date(text: &str) -> Result<(Date, &str), String> {
    if let Some((date, rest)) = text.split_at_checked(8).filter(|(date, _)| date.chars().all(is_digit)) {
        return date.parse().map(|date| (date, rest)).map_err(|_| EXAMPLES.to_owned());
    }
    let (mut rest, mut parts) = (text, Vec::new());
    while parts.len() < 3 {
        rest = rest.trim_start_matches([' ', ',', '-', '/', '.']);
        let is_a_number = rest.starts_with(is_digit);
        let length = rest.find(|it: char| !it.is_ascii_alphanumeric() || is_digit(it) != is_a_number);
        let part;
        (part, rest) = rest.split_at(length.unwrap_or(rest.len()));
        if part.is_empty() {
            return Err(EXAMPLES.to_owned());
        }
        if weekday(part).is_none() && !["st", "nd", "rd", "th", "of"].contains(&part) {
            parts.push(part);
        }
    }
    let named = |part: &str| MONTHS.iter().position(|month| abbreviates(part, month)).map(|at| at as i16 + 1);
    let number = |part: &str| part.parse().ok().or_else(|| named(part)).ok_or_else(|| EXAMPLES.to_owned());
    let [a, b, c]: [i16; 3] = [number(parts[0])?, number(parts[1])?, number(parts[2])?];
    let (year, month, day) = match () {
        () if parts[0].len() == 4 && named(parts[0]).is_none() => (a, b, c),
        () if parts[2].len() != 4 => return Err(format!("the year needs four digits; {EXAMPLES}")),
        () if named(parts[0]).is_some() || b > 12 => (c, a, b),
        () if named(parts[1]).is_some() || a > 12 || a == b || text[parts[0].len()..].starts_with('.') => {
            (c, b, a)
        }
        () => return Err(format!("the day and the month could be either way round; {EXAMPLES}")),
    };
    let date = i8::try_from(month).ok().zip(i8::try_from(day).ok());
    let date = date.and_then(|(month, day)| Date::new(year, month, day).ok());
    date.map(|date| (date, rest)).ok_or_else(|| "the calendar has no such day".to_owned())
}

/// The time at the start of a text, and the rest. A bare hour needs `am` or `pm`.
fn clock(text: &str) -> Option<(Time, &str)> {
    let rest = text.trim_start_matches(|letter| is_digit(letter) || letter == ':');
    let parts = text[..text.len() - rest.len()].split(':').map(|part| part.parse::<i8>().ok());
    let parts = parts.collect::<Option<Vec<_>>>().filter(|parts| parts.len() <= 3)?;
    let fraction = rest.strip_prefix('.').filter(|_| parts.len() == 3);
    let rest = fraction.map_or(rest, |digits| digits.trim_start_matches(is_digit)).trim_start();
    let half = rest.split_at_checked(2).filter(|(_, after)| !after.starts_with(char::is_alphabetic));
    let (hour, rest) = match half.map(|(half, after)| (half.to_ascii_lowercase(), after)) {
        Some((half, after)) if (half == "am" || half == "pm") && (1..=12).contains(&parts[0]) => {
            (parts[0] % 12 + if half == "pm" { 12 } else { 0 }, after)
        }
        _ => (parts.len() > 1).then_some((parts[0], rest))?,
    };
    let part = |index| parts.get(index).copied().unwrap_or(0);
    Some((Time::new(hour, part(1), part(2), 0).ok()?, rest))
}
