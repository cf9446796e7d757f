//! A controller's status, for a person.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use jobweir_engine::journal::Mode;
use jobweir_engine::status::{Calls, Finding, JournalState, Latency, Snapshot};

use super::Controller;

pub fn describe(Controller { status, stale, findings, .. }: &Controller) -> String {
    let Snapshot { host, pid, jobweir, loads, .. } = status;
    let mut rows = Vec::new();
    let started = time(status.started);
    rows.push(("controller", format!("{host}, pid {pid}, jobweir {jobweir}, started {started}")));
    if let Some(why) = stale {
        rows.push(("STALE", format!("{why}; this is the status at {}", time(status.written))));
    }
    rows.extend([
        ("mode", mode(status.mode).into()),
        ("policy", status.policy.clone()),
        ("revision", revision(status)),
        ("loads", format!("{} succeeded, {} failed", loads.succeeded, loads.failed)),
        ("submissions", calls(&status.submit)),
        ("updates", calls(&status.update) + &without_note(status.updates_without_note)),
        ("latency", latency(&status.latency)),
        ("journal", status.journal.as_ref().map_or_else(|| "none".into(), journal)),
    ]);
    let mut lines: Vec<_> = rows.iter().map(|(name, text)| format!("{name:<12} {text}")).collect();
    for Finding { name, problem, remedy } in findings {
        let problem = match &status.load_error {
            Some(failure) if *name == "load_failed" => {
                problem.replacen(':', &format!(", at {}:", time(failure.at)), 1)
            }
            _ => problem.clone(),
        };
        lines.push(format!("\n{problem}\nfix: {remedy}"));
    }
    lines.join("\n").replace(|letter| jobweir_policy::printable::is_unsafe(letter) && letter != '\n', " ")
}

fn mode(mode: Mode) -> &'static str {
    match mode {
        Mode::Enforce => "enforce",
        Mode::Observe => "observe (no job is changed or refused; the counts are what would have happened)",
    }
}

fn revision(status: &Snapshot) -> String {
    let (Some(digest), Some(since)) = (&status.revision, status.in_force_since) else {
        return "none is in force".into();
    };
    let origin = if status.from_store { ", the stored copy of the last good one" } else { "" };
    format!("{digest}\n{:12} in force since {}{origin}", "", time(since))
}

fn calls(Calls { accept, reject, fault, unjudged, .. }: &Calls) -> String {
    format!("{accept} accepted, {reject} refused, {fault} failed, {unjudged} not judged")
}

fn without_note(count: u64) -> String {
    if count == 0 { String::new() } else { format!("; {count} to jobs without a note") }
}

fn latency(Latency { count, p50_us, p99_us, max_us, .. }: &Latency) -> String {
    if *count == 0 {
        return "no calls yet".into();
    }
    format!("p50 within {p50_us} µs, p99 within {p99_us} µs, longest {max_us} µs")
}

fn journal(JournalState { path, written, dropped, .. }: &JournalState) -> String {
    format!("{path}: {written} written, {dropped} dropped")
}

fn time(seconds: i64) -> String {
    let local =
        |time: Timestamp| TimeZone::system().to_datetime(time).strftime("%Y-%m-%dT%H:%M:%S").to_string();
    Timestamp::from_second(seconds).map_or_else(|_| seconds.to_string(), local)
}
