//! Dates as sacct prints them, under any `SLURM_TIME_FORMAT`, and as spreadsheets respell them.

use std::ops::Range;

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;

use super::amounts::digits;
use super::columns::is_absent;
use jobweir_clients::{after, is_any};

const DAY: i64 = 86_400;
const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/// Which comes first in a date such as `01/02/2024`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DayOrder {
    DayFirst,
    MonthFirst,
}

/// What a cell says of a moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Moment {
    /// Unix seconds.
    Exact(i64),
    /// Seconds since 1970 began on the local clock.
    Local(i64),
    /// It has not happened yet, like the end of a running job.
    Never,
    /// The year is left out, or the day cannot be told from the month.
    Vague,
}

pub(super) fn is_date(text: &str) -> bool {
    moment(text, None).is_some()
}

/// The order of day and month, if this date can be read in only one of them.
pub(super) fn order_shown(text: &str) -> Option<DayOrder> {
    let read = |order| moment(text, Some(order)).is_some();
    match (read(DayOrder::DayFirst), read(DayOrder::MonthFirst)) {
        (true, false) => Some(DayOrder::DayFirst),
        (false, true) => Some(DayOrder::MonthFirst),
        _ => None,
    }
}

#[inline]
pub(super) fn moment(text: &str, order: Option<DayOrder>) -> Option<Moment> {
    standard(text.as_bytes()).map(Moment::Local).or_else(|| respelled(text, order))
}

/// `2024-02-01T13:45:00`.
#[inline]
fn standard(text: &[u8]) -> Option<i64> {
    let text: &[u8; 19] = text.try_into().ok()?;
    if [text[4], text[7], text[13], text[16]] != *b"--::" {
        return None;
    }
    let part = |start: usize, length: usize| digits(&text[start..start + length]);
    Some(midnight(part(0, 4)?, part(5, 2)?, part(8, 2)?)? + clock(part(11, 2)?, part(14, 2)?, part(17, 2)?)?)
}

#[inline]
fn midnight(year: i64, month: i64, day: i64) -> Option<i64> {
    const EPOCH: Date = Date::constant(1970, 1, 1);
    let date = Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok()?;
    Some(date.duration_since(EPOCH).as_secs())
}

#[inline]
fn clock(hour: i64, minute: i64, second: i64) -> Option<i64> {
    (hour < 24 && minute < 60 && second <= 60).then(|| (hour * 60 + minute) * 60 + second)
}

fn respelled(text: &str, order: Option<DayOrder>) -> Option<Moment> {
    if let Some(number) = digits(text.as_bytes()) {
        return numeric(number as f64);
    }
    if is_absent(text) {
        return Some(Moment::Never);
    }
    if text.len() > 64 {
        return None;
    }
    if let Ok(number) = text.replace(',', ".").parse() {
        return numeric(number);
    }
    let Some(colon) = text.find(':') else { return calendar(text, order) };
    let hour_digits = text[..colon].bytes().rev().take(2).take_while(u8::is_ascii_digit).count();
    let (before, rest) = text.split_at(colon - hour_digits);
    let (time, rest) = time_of_day(rest)?;
    let (offset, rest) = zone(rest);
    Some(match (calendar(&format!("{before} {rest}"), order), offset) {
        (Some(Moment::Local(day)), Some(offset)) => Moment::Exact(day + time - offset),
        (Some(Moment::Local(day)), None) => Moment::Local(day + time),
        // `SLURM_TIME_FORMAT=relative` names nearby days by a word, or not at all.
        (None, _) if !before.bytes().chain(rest.bytes()).any(|byte| byte.is_ascii_digit()) => Moment::Vague,
        (other, _) => other?,
    })
}

/// Unix seconds, a spreadsheet's count of days, or `%Y%m%d` with or without `%H%M%S`.
fn numeric(number: f64) -> Option<Moment> {
    const SPREADSHEET_DAYS_TO_1970: f64 = 25_569.0;
    let day = |date: i64| midnight(date / 10_000, date / 100 % 100, date % 100);
    let whole = number as i64;
    Some(match whole {
        0 if number == 0.0 => Moment::Never,
        25_569..100_000 => Moment::Local(((number - SPREADSHEET_DAYS_TO_1970) * DAY as f64).round() as i64),
        19_700_101..30_000_000 => Moment::Local(day(whole)?),
        100_000_000..10_000_000_000 => Moment::Exact(whole),
        19_700_101_000_000..30_000_000_000_000 => Moment::Local(
            day(whole / 1_000_000)? + clock(whole / 10_000 % 100, whole / 100 % 100, whole % 100)?,
        ),
        _ => return None,
    })
}

/// The seconds since midnight at the start of a text, and what follows them.
fn time_of_day(text: &str) -> Option<(i64, &str)> {
    let rest = text.trim_start_matches(|letter: char| letter.is_ascii_digit() || ":.".contains(letter));
    let whole_seconds = text[..text.len() - rest.len()].split('.').next()?;
    let mut parts = whole_seconds.split(':').map(|part| digits(part.as_bytes()));
    let (hour, minute, second) = (parts.next()??, parts.next()??, parts.next().unwrap_or(Some(0))?);
    let rest = rest.trim_start();
    let (hour, rest) = match (after(rest, "AM"), after(rest, "PM")) {
        (Some(rest), _) => (hour % 12, rest),
        (_, Some(rest)) => (hour % 12 + 12, rest),
        _ => (hour, rest),
    };
    Some((clock(hour, minute, second)?, rest.trim_start()))
}

/// The offset from UTC at the start of a text, and what follows it. Other zones' names are not unique.
fn zone(text: &str) -> (Option<i64>, &str) {
    let (word, rest) = text.split_once(' ').unwrap_or((text, ""));
    let seconds = |offset: &str| {
        let offset = format!("{:0<4}", offset.replace(':', ""));
        digits(offset.as_bytes())
            .filter(|number| *number < 2400)
            .map(|number| number / 100 * 3600 + number % 100 * 60)
    };
    let offset = match word.split_at_checked(1) {
        _ if is_any(word, &["Z", "UTC", "GMT"]) => Some(0),
        Some(("+", offset)) => seconds(offset),
        Some(("-", offset)) => seconds(offset).map(|seconds| -seconds),
        _ => None,
    };
    (offset, if offset.is_some() { rest } else { text })
}

/// The start of the day that a text names. Words other than months, such as weekdays, are passed over.
fn calendar(text: &str, order: Option<DayOrder>) -> Option<Moment> {
    let numerals = text.split(|letter: char| !letter.is_ascii_digit()).filter(|part| !part.is_empty());
    let numbers: Vec<_> = numerals.map(|part| digits(part.as_bytes())).collect::<Option<_>>()?;
    let month = text
        .split(|letter: char| !letter.is_alphabetic())
        .find_map(|word| MONTHS.iter().zip(1..).find_map(|(name, month)| after(word, name).and(Some(month))));
    let day = |year: i64, month, day| {
        let year = match year {
            0..70 => year + 2000,
            70..100 => year + 1900,
            _ => year,
        };
        midnight(year, month, day).map(Moment::Local)
    };
    match (month, &numbers[..]) {
        (Some(month), &[year @ 32..10_000, date] | &[date, year]) => day(year, month, date),
        (Some(_), [_]) | (None, [1..=31, 1..=31]) => Some(Moment::Vague),
        (None, &[year @ 32..10_000, month, date]) => day(year, month, date),
        (None, &[compact @ 19_700_101..30_000_000]) => numeric(compact as f64),
        (None, &[first, second, year]) => {
            let (day_first, month_first) = (day(year, second, first), day(year, first, second));
            // Only those who write the day first put full stops in a date.
            match order.or(text.contains('.').then_some(DayOrder::DayFirst)) {
                Some(DayOrder::DayFirst) => day_first,
                Some(DayOrder::MonthFirst) => month_first,
                None if day_first.and(month_first).is_some() && first != second => Some(Moment::Vague),
                None => day_first.or(month_first),
            }
        }
        _ => None,
    }
}

/// Turns local times into Unix seconds, asking the zone only once for each stretch between changes of clock.
#[derive(Debug)]
pub(super) struct LocalClock<'z> {
    zone: &'z TimeZone,
    /// Local times, and their offset from UTC.
    stretches: Vec<(Range<i64>, i64)>,
}

impl<'z> LocalClock<'z> {
    const MOST_STRETCHES: usize = 64;

    pub(super) fn new(zone: &'z TimeZone) -> Self {
        Self { zone, stretches: Vec::new() }
    }

    #[inline]
    pub(super) fn unix(&mut self, moment: Moment) -> Option<i64> {
        match moment {
            Moment::Exact(seconds) => Some(seconds),
            Moment::Local(local) => match self.stretches.iter().find(|(times, _)| times.contains(&local)) {
                Some((_, offset)) => Some(local - offset),
                None => self.look_up(local),
            },
            Moment::Never | Moment::Vague => None,
        }
    }

    fn look_up(&mut self, local: i64) -> Option<i64> {
        let civil: DateTime = TimeZone::UTC.to_datetime(Timestamp::from_second(local).ok()?);
        let instant = self.zone.to_timestamp(civil).ok()?;
        let offset = local - instant.as_second();
        // The hours round a change of clock may be skipped or repeated, so they are looked up each time.
        let margin = 3 * 3600;
        let before = self.zone.preceding(Timestamp::from_second(instant.as_second() + 1).ok()?).next();
        let start = before.map_or(i64::MIN, |change| change.timestamp().as_second() + offset + margin);
        let next = self.zone.following(instant).next();
        let end = next.map_or(i64::MAX, |change| change.timestamp().as_second() + offset - margin);
        if (start..end).contains(&local) && self.stretches.len() < Self::MOST_STRETCHES {
            self.stretches.push((start..end, offset));
        }
        Some(instant.as_second())
    }
}
