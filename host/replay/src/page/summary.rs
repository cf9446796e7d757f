//! The top of the page: what was replayed, the headline numbers, and how far they can be trusted.

use maud::{Markup, html};

use super::figures::{self, count, percent};
use super::{Tone, whole_comparison};
use crate::report::{Comparison, Place, PolicyName, Report};

/// The finding in one line.
pub fn finding(report: &Report) -> String {
    let (part, whole, verb) = match &report.comparison {
        _ if report.jobs == 0 => return "No jobs were found".into(),
        Some(comparison) => (comparison.changed, comparison.compared, "change"),
        None => (report.rejected, report.jobs, "be refused"),
    };
    let part = if part == 0 { "None".into() } else { count(part) };
    let doubt = (report.uncertain > 0).then(|| format!("; {} uncertain", count(report.uncertain)));
    format!("{part} of {} would {verb}{}", figures::jobs(whole), doubt.unwrap_or_default())
}

/// The heading and the numbers under it.
pub fn header(report: &Report) -> Markup {
    html! {
        header {
            p.product { "jobweir replay" }
            h1 { (finding(report)) }
            p {
                "Under " (policy(&report.policy))
                @match report.comparison.as_ref().map(|comparison| &comparison.against) {
                    Some(Some(old)) => { ", against " (policy(old)) },
                    Some(None) if report.requests.journal == 0 => ", against the jobs as they are queued",
                    Some(None) => ", against what the journal recorded",
                    None => {},
                }
            }
            @if report.jobs > 0 { dl.headlines { (headlines(report)) } }
            (caveats(report))
        }
    }
}

fn policy(policy: &PolicyName) -> Markup {
    let short_revision: String = policy.revision.chars().take(12).collect();
    html! { b { (policy.file) } " " small title=(policy.revision) { (short_revision) } }
}

fn headlines(report: &Report) -> Markup {
    let of_all = |jobs, before: Option<u64>| match before {
        Some(before) => format!("{}; {} before", percent(jobs, report.jobs), percent(before, report.jobs)),
        None => format!("{} of jobs", percent(jobs, report.jobs)),
    };
    let refused_before = whole_comparison(report).map(|comparison| {
        comparison.flows.iter().filter(|flow| flow.from == Place::Refused).map(|flow| flow.jobs).sum()
    });
    let accepted =
        of_all(report.accepted, refused_before.map(|refused| report.jobs - report.uncertain - refused));
    let refused = of_all(report.rejected, refused_before);
    let hours = if report.node_hours > 0.0 {
        format!("{} node-hours", figures::hours(report.node_hours))
    } else {
        "node-hours unknown".into()
    };
    html! {
        (headline("Jobs", count(report.jobs), &hours, None))
        (headline("Accepted", count(report.accepted), &accepted, None))
        (headline("Refused", count(report.rejected), &refused, Some(Tone::Refused)))
        @if report.uncertain > 0 {
            (headline("Uncertain", count(report.uncertain), &of_all(report.uncertain, None), None))
        }
        @if let Some(comparison) = &report.comparison { (changes(comparison, report.node_hours)) }
    }
}

fn changes(comparison: &Comparison, all_hours: f64) -> Markup {
    let Comparison { changed, compared, changed_node_hours, .. } = *comparison;
    let of_jobs = format!("{} of jobs", percent(changed, compared));
    let seconds = |hours: f64| (hours * 3600.0).round() as u64;
    let of_hours = format!("{} of node-hours", percent(seconds(changed_node_hours), seconds(all_hours)));
    html! {
        (headline("Changed", count(changed), &of_jobs, Some(Tone::Changed)))
        @if all_hours > 0.0 {
            (headline("Their node-hours", figures::hours(changed_node_hours), &of_hours, Some(Tone::Changed)))
        }
    }
}

fn headline(label: &str, figure: String, note: &str, tone: Option<Tone>) -> Markup {
    html! { div class=[tone.map(Tone::class)] { dt { (label) } dd { b { (figure) } small { (note) } } } }
}

fn caveats(report: &Report) -> Markup {
    let Comparison { compared, not_reproduced, changed_queue_only, .. } = match &report.comparison {
        Some(comparison) => comparison,
        None => &Comparison { compared: report.jobs - report.uncertain, ..Comparison::default() },
    };
    let counted = [
        (*not_reproduced, "Decided otherwise than the journal recorded under this very revision"),
        (report.requests.reconstructed, "Only reconstructed from the job as it ran, not as it was asked for"),
        (report.repeated, "Rows passed over, since an earlier one had the same job"),
        (report.jobs - report.uncertain - compared, "Not compared, since only a journal records a decision"),
        (*changed_queue_only, "Changed in nothing but the name of the queue"),
        (report.requests.journal, "From a journal, where node-hours count the time limit"),
        (report.lost, "Decisions that the controller could not journal"),
        (report.updates, "Updates, which are counted as jobs"),
    ];
    html! {
        ul.caveats {
            @for (jobs, caveat) in counted {
                @if jobs > 0 { li { (caveat) ": " b { (count(jobs)) } } }
            }
            @if report.unreadable > 0 {
                li { a href="#unreadable" { "Rows that could not be read" } ": " b { (count(report.unreadable)) } }
            }
            @for notice in &report.notices { li { (notice) } }
            @if !report.unknown_fields.is_empty() {
                li {
                    "Read by a policy, but missing from some of the history: "
                    b { (report.unknown_fields.join(", ")) }
                }
            }
        }
    }
}
