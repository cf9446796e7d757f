//! Dates, weekdays and times of day.

use jiff::tz::{self, TimeZone};
use jobweir_policy::decide;
use jobweir_policy::syntax::dates;

use crate::site::{check, policy, submission};

/// Friday 2027-01-15, 08:00 UTC.
const MORNING: i64 = 1_800_000_000;
const HOUR: i64 = 3600;

#[test]
fn a_date_is_read_as_people_write_it() {
    let zone = TimeZone::fixed(tz::offset(1));
    for text in [
        "1800000000",
        "2027-01-15 09:00",
        "2027-01-15T08:00:00Z",
        "2027-01-15t08:00:00.000z",
        "2027-01-15 8:00 UTC",
        "2027-01-15T03:00-05:00",
        "2027/1/15 9am",
        "15.01.2027 09:00",
        "1/15/2027 9:00 AM",
        "15 Jan 2027 09:00",
        "Friday, January 15th, 2027 9:00",
    ] {
        assert_eq!(dates::moment(text, &zone), Ok(MORNING), "{text}");
    }
    for text in ["2027-01-15", "20270115"] {
        assert_eq!(dates::moment(text, &zone), Ok(MORNING - 9 * HOUR), "{text}");
    }
}

#[test]
fn a_doubtful_date_is_refused_with_the_cause() {
    for (text, cause) in [
        ("03/04/2027", "either way round"),
        ("15/01/27", "four digits"),
        ("2027-02-30", "no such day"),
        ("2027-01-15 25:00", "write 2027-01-15"),
        ("2027-01-15 08:00 Mars/Olympus", "no time zone"),
        ("soon", "write 2027-01-15"),
    ] {
        let error = dates::moment(text, &TimeZone::UTC).unwrap_err();
        assert!(error.contains(cause), "{text}: {error}");
    }
}

#[test]
fn tests_go_by_the_sites_clocks() {
    check(
        &[
            (["UTC", "Weekday: Fri, TimeOfDay: '8:00'", "0"], "true"),
            (["-09:00", "Weekday: thursday, MinTimeOfDay: 11pm", "0"], "true"),
            (["UTC", "Weekday: [saturday, sunday]", "15"], "false"),
            (["UTC", "Weekday: [saturday, sunday]", "16"], "true"),
            (["+01:00", "MinNow: 2027-01-16", "14"], "false"),
            (["+01:00", "MinNow: 2027-01-16", "15"], "true"),
            // Half a year on, the clocks there have been put forward.
            (["Europe/Oslo", "TimeOfDay: '9:00'", "0"], "true"),
            (["Europe/Oslo", "TimeOfDay: '10:00'", "4320"], "true"),
        ],
        |[zone, criteria, hours]| {
            let rule = format!("{{MatchingCriteria: {{{criteria}}}, Apply: {{Reject: matched}}}}");
            let policy = policy(&format!("settings: {{TimeZone: '{zone}'}}\npreprocess: [{rule}]"));
            let mut input = submission("");
            input.now = MORNING + hours.parse::<i64>().unwrap() * HOUR;
            (!decide(&policy, &input).is_accepted()).to_string()
        },
    );
}
