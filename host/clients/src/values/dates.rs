//! Moments: `2030-01-01T12:00`, `12/31`, `4:30pm`, `tomorrow`, `teatime`, `now+2hours`.

use jiff::civil::{Date, DateTime, Time};
use jiff::{Span, Timestamp};

use super::{after, is_space, numbers};
use crate::Client;

const DAY: i64 = 86_400;
const NAMED_HOURS: [(&str, i8); 5] =
    [("midnight", 0), ("elevenses", 11), ("noon", 12), ("fika", 15), ("teatime", 16)];
const UNITS: [(&str, i64); 5] =
    [("second", 1), ("minute", 60), ("hour", 3600), ("day", DAY), ("week", 7 * DAY)];

/// A moment in Unix seconds. What is left out is filled in so that the moment lies ahead.
pub(crate) fn moment(text: &str, client: &Client) -> Option<i64> {
    if let Some(seconds) = after(text, "uts") {
        return numbers::below(seconds, i64::MAX).filter(|seconds| *seconds >= 1_000_000);
    }
    let mut reader = Reader { client, rest: text.lines().next()?, year: None, day: None, time: None };
    loop {
        reader.rest = reader.rest.trim_start_matches([' ', '\t', '-', 'T']);
        if reader.rest.is_empty() {
            return reader.finish().filter(|seconds| *seconds != 0);
        }
        reader.part()?;
    }
}

/// The parts of a moment that have been read so far.
struct Reader<'a> {
    client: &'a Client,
    rest: &'a str,
    year: Option<i16>,
    /// The month, and the day in it.
    day: Option<(i8, i8)>,
    time: Option<Time>,
}

impl Reader<'_> {
    fn part(&mut self) -> Option<()> {
        let release = self.client.release;
        let mut named =
            NAMED_HOURS.iter().filter(|(name, _)| *name != "elevenses" || release.has_elevenses());
        if let Some((_, hour)) = named.find(|(name, _)| self.take(name)) {
            self.time = Some(Time::new(*hour, 0, 0, 0).ok()?);
        } else if self.take("today") {
            self.set_date(self.in_seconds(0)?.date());
        } else if self.take("tomorrow") {
            self.set_date(self.in_seconds(DAY)?.date());
        } else if self.take("now") {
            let shift = self.shift()?;
            let then = self.in_seconds(shift)?;
            self.set_date(then.date());
            self.time = Some(then.time());
        } else if self.has_at(1, b':') || self.has_at(2, b':') {
            self.time = Some(self.clock()?);
        } else {
            self.calendar()?;
        }
        Some(())
    }

    /// What follows `now`, in seconds.
    fn shift(&mut self) -> Option<i64> {
        self.rest = self.rest.trim_start_matches([' ', '\t']);
        if self.rest.is_empty() {
            return Some(0);
        }
        let sign = if self.take("+") { 1 } else { self.take("-").then_some(-1)? };
        let rest = self.rest.trim_start_matches(|letter: char| letter.is_ascii_digit() || is_space(letter));
        let count: i64 = self.rest[..self.rest.len() - rest.len()].replace(is_space, "").parse().ok()?;
        self.rest = rest;
        if rest.is_empty() {
            return Some(sign * count);
        }
        let (_, scale) = UNITS.iter().find(|(unit, _)| self.take(unit))?;
        self.take("s");
        count.checked_mul(sign * scale)
    }

    fn clock(&mut self) -> Option<Time> {
        let hour = self.digits(1, 2).filter(|hour| *hour < 24)?;
        self.take(":").then_some(())?;
        let minute = self.digits(2, 2)?;
        let second = if self.take(":") { self.digits(2, 2)? } else { 0 };
        self.rest = self.rest.trim_start_matches(is_space);
        let hour = match (self.take("pm"), hour) {
            (true, 12) => 12,
            (true, _) => hour + 12,
            (false, _) if self.take("am") => (hour <= 12).then_some(hour % 12)?,
            (false, _) => hour,
        };
        Time::new(hour as i8, minute as i8, second as i8, 0).ok()
    }

    /// `YYYY-MM-DD`, or `MMDD[YY]` with or without `/` or `.` between the parts.
    fn calendar(&mut self) -> Option<()> {
        let (month, day);
        if self.has_at(4, b'-') && self.has_at(7, b'-') {
            self.year = Some(self.digits(4, 4)?);
            self.take("-");
            month = self.digits(2, 2)?;
            self.take("-");
            day = self.digits(1, 2)?;
        } else {
            month = self.digits(1, 2)?;
            self.skip_separator();
            day = self.digits(1, 2)?;
            self.skip_separator();
            if self.rest.starts_with(|letter: char| letter.is_ascii_digit()) {
                self.year = Some(2000 + self.digits(2, 2)?).filter(|year| *year != 2000).or(self.year);
            }
        }
        self.day = Some((month as i8, day as i8));
        ((1..=12).contains(&month) && (1..=31).contains(&day)).then_some(())
    }

    fn finish(mut self) -> Option<i64> {
        let now = self.in_seconds(0)?;
        if self.day.is_none() {
            let time = self.time?;
            let is_ahead = (time.hour(), time.minute()) > (now.hour(), now.minute());
            self.set_date(if is_ahead { now.date() } else { self.in_seconds(DAY)?.date() });
        }
        let ((month, day), time) = (self.day?, self.time.unwrap_or(Time::midnight()));
        let is_ahead =
            (month, day, time.hour(), time.minute()) > (now.month(), now.day(), now.hour(), now.minute());
        let year = self.year.unwrap_or(now.year() + i16::from(!is_ahead));
        // As for mktime, the 31st of a short month is early in the next.
        let date = Date::new(year, month, 1).ok()?.checked_add(Span::new().days(day - 1)).ok()?;
        Some(self.client.time_zone.to_timestamp(date.to_datetime(time)).ok()?.as_second())
    }

    fn in_seconds(&self, seconds: i64) -> Option<DateTime> {
        let then = Timestamp::from_second(self.client.now.checked_add(seconds)?).ok()?;
        Some(self.client.time_zone.to_datetime(then))
    }

    fn set_date(&mut self, date: Date) {
        self.year = Some(date.year());
        self.day = Some((date.month(), date.day()));
    }

    fn has_at(&self, place: usize, byte: u8) -> bool {
        self.rest.as_bytes().get(place) == Some(&byte)
    }

    fn take(&mut self, word: &str) -> bool {
        after(self.rest, word).map(|rest| self.rest = rest).is_some()
    }

    fn skip_separator(&mut self) {
        self.rest = self.rest.strip_prefix(['.', '/']).unwrap_or(self.rest);
    }

    fn digits(&mut self, fewest: usize, most: usize) -> Option<i16> {
        let length = self.rest.bytes().take(most).take_while(u8::is_ascii_digit).count();
        let (digits, rest) = self.rest.split_at(length);
        self.rest = rest;
        digits.parse().ok().filter(|_| length >= fewest)
    }
}
