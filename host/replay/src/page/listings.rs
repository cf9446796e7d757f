//! The sections that are tables. One with nothing to list is left out.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::table::Column::{Number, Text};
use super::table::{self, table};
use super::{Tone, figures, flows, whole_comparison};
use crate::report::{Comparison, Example, Group, Place, Ranking, Report};

/// How many users or accounts are named in a row.
const MAX_NAMES: usize = 3;

/// The changed jobs by cause.
pub fn causes(comparison: &Comparison) -> Markup {
    html! {
        @if !comparison.causes.is_empty() {
            section #causes {
                h2 { "Why they change" }
                (groups("Cause", comparison.causes.iter().map(|cause| &cause.group)))
                @if comparison.changed_otherwise > 0 {
                    p { "With causes too many to list: " (figures::jobs(comparison.changed_otherwise)) "." }
                }
            }
        }
    }
}

/// The refused jobs by rule.
pub fn refusals(report: &Report) -> Markup {
    html! {
        @if !report.refusals.is_empty() {
            section #refusals { h2 { "Refusals by rule" } (groups("Rule", report.refusals.iter())) }
        }
    }
}

/// The uncertain jobs by what is missing.
pub fn doubts(report: &Report) -> Markup {
    html! {
        @if !report.doubts.is_empty() {
            section #doubts {
                h2 { "What the history cannot tell" }
                (groups("Doubt", report.doubts.iter().map(|doubt| &doubt.group)))
            }
        }
    }
}

fn groups<'a>(heading: &'static str, groups: impl Iterator<Item = &'a Group>) -> Markup {
    let columns = [Text(heading), Number("Jobs"), Number("Node-hours"), Number("Users"), Number("Accounts")];
    let row = |group: &Group| {
        html! {
            td.wide { (with_names(&group.title)) (example(&group.example)) }
            (table::count(group.jobs))
            (table::number(group.node_hours, figures::hours(group.node_hours)))
            (ranking(&group.users))
            (ranking(&group.accounts))
        }
    };
    table(&columns, groups.map(row))
}

fn example(example: &Example) -> Markup {
    html! {
        div.example {
            small {
                "For example, "
                @if !example.job_id.is_empty() { "job " (example.job_id) " " }
                @if !example.job_name.is_empty() { q { bdi { (example.job_name) } } " " }
                "at " (example.file) ":" (example.line)
                @if !example.detail.is_empty() { br; (example.detail) }
            }
            @if example.is_exact {
                code.command { @for word in example.command.split_inclusive(' ') { span { (word) } } }
            }
        }
    }
}

fn ranking(ranking: &Ranking) -> Markup {
    let shown = html! {
        @if !ranking.is_exact && ranking.distinct > 0 { "at least " }
        @if ranking.distinct == 0 { "–" } @else { (figures::count(ranking.distinct)) }
        ul {
            @for entry in ranking.top.iter().take(MAX_NAMES) {
                li { bdi { (entry.name) } " " small { "(" (figures::count(entry.jobs)) ")" } }
            }
        }
    };
    table::number(ranking.distinct, shown)
}

/// The jobs of each queue that has or had any: before and after, if all have a baseline.
pub fn queues(report: &Report) -> Markup {
    let comparison = whole_comparison(report);
    let mut counts = BTreeMap::<Place, [u64; 2]>::new();
    for (place, jobs) in flows::destinations(report).into_iter().filter(|&(_, jobs)| jobs > 0) {
        counts.entry(place).or_default()[1] = jobs;
    }
    for flow in comparison.iter().flat_map(|comparison| &comparison.flows) {
        counts.entry(flow.from.clone()).or_default()[0] += flow.jobs;
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, [_, after])| std::cmp::Reverse(after));

    let columns: &[_] = match comparison {
        Some(_) => &[Text("Queue"), Number("Before"), Number("After"), Number("Difference"), Number("Share")],
        None => &[Text("Queue"), Number("Jobs"), Number("Share")],
    };
    let rows = counts.iter().map(|&(ref place, [before, after])| {
        let tone = if *place == Place::Refused { Tone::Refused } else { Tone::Unchanged };
        html! {
            td { (flows::name(place)) }
            @if comparison.is_some() { (table::count(before)) }
            (table::count(after))
            @if comparison.is_some() { (table::difference(before, after)) }
            (table::share(after, report.jobs, tone))
        }
    });
    html! { section #queues { h2 { "Jobs by queue" } (table(columns, rows)) } }
}

/// The rules that matched no job.
pub fn unused_rules(report: &Report) -> Markup {
    html! {
        @if !report.unused_rules.is_empty() {
            section #unused {
                h2 { "Rules never used" }
                p { "No job in this history matched these." }
                ul.columns { @for rule in &report.unused_rules { li { (with_names(rule)) } } }
            }
        }
    }
}

/// The rows that could not be read.
pub fn unreadable_rows(report: &Report) -> Markup {
    let shown = report.unreadable_rows.len() as u64;
    let rows = report.unreadable_rows.iter().map(|row| {
        html! {
            td { (row.file) }
            (table::number(row.line, row.line))
            td.wide { (row.why) div.example { code { (row.text) } } }
        }
    });
    html! {
        @if report.unreadable > 0 {
            section #unreadable {
                h2 { "Rows that could not be read" }
                @if shown < report.unreadable {
                    p { "The first " (figures::count(shown)) " of " (figures::count(report.unreadable)) "." }
                }
                (table(&[Text("File"), Number("Line"), Text("Fault")], rows))
            }
        }
    }
}

/// The files, and where the requests in them came from.
pub fn sources(report: &Report) -> Markup {
    let rows = report.files.iter().map(|file| {
        html! { td { (file.name) } td { (file.format) } (table::count(file.jobs)) (table::count(file.unreadable)) }
    });
    let requests = &report.requests;
    let origins = [
        (requests.journal, "from a journal"),
        (requests.note, "from the note in AdminComment"),
        (requests.submit_line, "from SubmitLine"),
        (requests.reconstructed, "only reconstructed"),
    ];
    let origins: Vec<_> = origins
        .into_iter()
        .filter(|&(jobs, _)| jobs > 0)
        .map(|(jobs, origin)| format!("{} {origin}", figures::count(jobs)))
        .collect();
    html! {
        section #sources {
            h2 { "History" }
            @if !origins.is_empty() { p { "Requests: " (origins.join("; ")) "." } }
            (table(&[Text("File"), Text("Format"), Number("Jobs"), Number("Unreadable")], rows))
        }
    }
}

/// A title of the report's, with the names that it has in backticks set in bold.
fn with_names(title: &str) -> Markup {
    html! {
        @for (index, part) in title.split('`').enumerate() {
            @if index % 2 == 1 { b { (part) } } @else { (part) }
        }
    }
}
