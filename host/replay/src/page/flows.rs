//! The section that shows where jobs go, with the smallest queues folded into one.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use maud::{Markup, html};

use super::diagram::{self, Node, Ribbons};
use super::{Tone, figures};
use crate::report::{Comparison, Flow, Place, Report};

/// More queues than this make a diagram unreadable. The tables have them all.
const MAX_QUEUES: usize = 16;

/// Jobs that go the same way. Without a baseline they come from no place.
struct Stream<'a> {
    from: Option<&'a Place>,
    to: &'a Place,
    tone: Tone,
    jobs: u64,
}

/// The flow diagram.
pub fn section(report: &Report) -> Markup {
    html! {
        section #flow {
            @match &report.comparison {
                Some(comparison) if comparison.compared > 0 => (compared(comparison)),
                _ => (alone(report)),
            }
        }
    }
}

/// Where each job ends, with its count.
pub fn destinations(report: &Report) -> Vec<(Place, u64)> {
    let queues = report.queues.iter().map(|queue| (Place::Queue(queue.name.clone()), queue.jobs));
    let others = [(Place::NoQueue, report.no_queue), (Place::Refused, report.rejected)];
    queues.chain(others.into_iter().filter(|&(_, jobs)| jobs > 0)).collect()
}

/// What a place is called. The brackets tell these from queues of the same names.
pub fn name(place: &Place) -> &str {
    match place {
        Place::Queue(name) => name,
        Place::NoQueue => "(no queue)",
        Place::Refused => "(refused)",
    }
}

fn alone(report: &Report) -> Markup {
    let destinations = destinations(report);
    let streams = destinations.iter().map(|(to, jobs)| {
        let tone = if *to == Place::Refused { Tone::Refused } else { Tone::Unchanged };
        Stream { from: None, to, tone, jobs: *jobs }
    });
    html! {
        h2 { "Where the jobs go" }
        (diagram::draw(&ribbons(streams), ["History", "This policy"]))
    }
}

/// The changed jobs are commonly too few to see among the rest, so they have a diagram of their own.
fn compared(comparison: &Comparison) -> Markup {
    let changed = || comparison.flows.iter().map(changed_part);
    let all = changed().chain(comparison.flows.iter().map(unchanged_part));
    let all = with_legend(&ribbons(all));
    html! {
        @if comparison.changed == 0 {
            h2 { "Where the jobs go" }
            (all)
        } @else {
            h2 { "Where the changed jobs go" }
            (with_legend(&ribbons(changed())))
            details { summary { "Show all " (figures::jobs(comparison.compared)) } (all) }
        }
    }
}

fn changed_part(flow: &Flow) -> Stream<'_> {
    let tone = match (&flow.from, &flow.to) {
        (Place::Refused, Place::Refused) => Tone::Changed,
        (_, Place::Refused) => Tone::Refused,
        (Place::Refused, _) => Tone::Admitted,
        _ => Tone::Changed,
    };
    Stream { from: Some(&flow.from), to: &flow.to, tone, jobs: flow.changed }
}

fn unchanged_part(flow: &Flow) -> Stream<'_> {
    Stream { tone: Tone::Unchanged, jobs: flow.jobs - flow.changed, ..changed_part(flow) }
}

fn with_legend(ribbons: &Ribbons) -> Markup {
    let tones: BTreeSet<Tone> = ribbons.keys().map(|&(_, _, tone)| tone).collect();
    html! {
        ul.legend { @for tone in tones { li.(tone.class()) { (tone.meaning()) } } }
        (diagram::draw(ribbons, ["Before", "After"]))
    }
}

fn ribbons<'a>(streams: impl Iterator<Item = Stream<'a>>) -> Ribbons {
    let streams: Vec<_> = streams.filter(|stream| stream.jobs > 0).collect();
    let shown = largest_queues(&streams);
    let node = |place: &Place| {
        let (rank, name) = match (place, shown.iter().position(|&queue| queue == place)) {
            (_, Some(rank)) => (rank, name(place)),
            (Place::Queue(_), None) => (MAX_QUEUES, "(other queues)"),
            (Place::NoQueue, None) => (MAX_QUEUES + 1, name(place)),
            (Place::Refused, None) => (MAX_QUEUES + 2, name(place)),
        };
        Node { rank, name: name.into(), is_refusal: *place == Place::Refused }
    };
    let history = || Node { rank: 0, name: "all jobs".into(), is_refusal: false };
    let mut ribbons = Ribbons::new();
    for stream in &streams {
        let from = stream.from.map_or_else(history, node);
        *ribbons.entry((from, node(stream.to), stream.tone)).or_default() += stream.jobs;
    }
    ribbons
}

/// The queues that are drawn by name, the busiest first.
fn largest_queues<'a>(streams: &[Stream<'a>]) -> Vec<&'a Place> {
    let mut traffic = BTreeMap::<&Place, u64>::new();
    for stream in streams {
        for place in stream.from.into_iter().chain([stream.to]) {
            *traffic.entry(place).or_default() += stream.jobs;
        }
    }
    let mut queues: Vec<_> =
        traffic.keys().copied().filter(|place| matches!(place, Place::Queue(_))).collect();
    queues.sort_by_key(|queue| Reverse(traffic[queue]));
    queues.truncate(MAX_QUEUES);
    queues
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folding_many_queues_loses_no_job_and_keeps_refusals_apart() {
        let queues: Vec<_> = (1..=220).map(|number| Place::Queue(format!("q{number}"))).collect();
        let streams = queues.iter().zip(1..).map(|(queue, jobs)| Stream {
            from: Some(queue),
            to: if jobs == 1 { &Place::Refused } else { queue },
            tone: Tone::Changed,
            jobs,
        });
        let ribbons = ribbons(streams);
        let lines: Vec<_> =
            ribbons.iter().map(|((from, to, _), jobs)| format!("{} {} {jobs}", from.name, to.name)).collect();
        assert_eq!(ribbons.values().sum::<u64>(), (1..=220).sum::<u64>());
        assert_eq!(lines[0], "q220 q220 220");
        assert_eq!(
            lines[MAX_QUEUES..],
            ["(other queues) (other queues) 20909", "(other queues) (refused) 1"]
        );
    }
}
