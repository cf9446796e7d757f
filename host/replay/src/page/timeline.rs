//! The section that shows jobs by their time of submission.

use std::collections::BTreeMap;

use jiff::Timestamp;
use maud::{Markup, html};

use super::{Tone, figures};
use crate::report::{Bucket, Report, Timeline};

const MINUTE: i64 = 60;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;
/// The spans that a bar may stand for, if the report's buckets fit into them.
const ROUND_SPANS: [i64; 10] =
    [MINUTE, 5 * MINUTE, 15 * MINUTE, HOUR, 3 * HOUR, 6 * HOUR, DAY, 2 * DAY, 7 * DAY, 28 * DAY];
const MAX_BARS: i64 = 130;
const MAX_DATES: usize = 6;

const WIDTH: f64 = 1020.0;
/// The room for the scale.
const LEFT: f64 = 70.0;
const WIDEST_BAR: f64 = 60.0;
const TOP: f64 = 8.0;
const PLOT_HEIGHT: f64 = 64.0;

/// Equal spans of time from the first job to the last, with the empty ones.
struct Periods {
    seconds: i64,
    bars: Vec<Bucket>,
}

/// A chart each of the changed, the refused and all jobs. Their scales differ by too much to share one.
pub fn section(report: &Report) -> Markup {
    let timeline = &report.timeline;
    html! {
        section #timeline {
            h2 { "Over time" }
            @if let Some(periods) = Periods::of(timeline) {
                p {
                    "By time of submission, in UTC. A bar is " (in_words(periods.seconds)) "."
                    @if timeline.undated > 0 {
                        " Left out for want of a time: " (figures::jobs(timeline.undated)) "."
                    }
                }
                (periods.chart("Changed", Tone::Changed, |bar| bar.changed))
                (periods.chart("Refused", Tone::Refused, |bar| bar.rejected))
                (periods.chart("All jobs", Tone::Unchanged, |bar| bar.jobs))
                (periods.axis())
            } @else {
                p { "The history has no times of submission. From sacct, ask for the column " code { "Submit" } "." }
            }
        }
    }
}

impl Periods {
    /// Nothing if no job has a date.
    fn of(timeline: &Timeline) -> Option<Self> {
        let (first, last) = (timeline.buckets.first()?.start, timeline.buckets.last()?.start);
        let finest = timeline.bucket_seconds.max(1);
        let least = (last - first) / MAX_BARS + 1;
        let round = ROUND_SPANS.into_iter().find(|&span| span >= least && span % finest == 0);
        let whole_days = finest.max(DAY);
        let seconds = round.unwrap_or((least / whole_days + 1) * whole_days);

        let mut bars: BTreeMap<_, _> = (first.div_euclid(seconds)..=last.div_euclid(seconds))
            .map(|index| (index, Bucket { start: index * seconds, ..Bucket::default() }))
            .collect();
        for bucket in &timeline.buckets {
            let bar = bars.get_mut(&bucket.start.div_euclid(seconds))?;
            bar.jobs += bucket.jobs;
            bar.rejected += bucket.rejected;
            bar.changed += bucket.changed;
        }
        Some(Self { seconds, bars: bars.into_values().collect() })
    }

    fn bar_width(&self) -> f64 {
        ((WIDTH - LEFT) / self.bars.len() as f64).min(WIDEST_BAR)
    }

    fn left_of(&self, index: usize) -> String {
        format!("{:.1}", LEFT + index as f64 * self.bar_width())
    }

    fn date(&self, bar: &Bucket) -> String {
        let format = if self.seconds % DAY == 0 { "%F" } else { "%F %R" };
        Timestamp::from_second(bar.start).map(|time| time.strftime(format).to_string()).unwrap_or_default()
    }

    /// One series as bars, or nothing if it is all zeros.
    fn chart(&self, heading: &str, tone: Tone, jobs_in: fn(&Bucket) -> u64) -> Markup {
        let most = self.bars.iter().map(jobs_in).max().unwrap_or(0);
        let bottom = TOP + PLOT_HEIGHT;
        html! {
            @if most > 0 {
                h3 { (heading) }
                svg.chart.(tone.class()) viewBox=(format!("0 0 {WIDTH} {}", bottom + TOP)) {
                    @for (y, jobs) in [(TOP, most), (bottom, 0)] {
                        line x1=(LEFT) x2=(WIDTH) y1=(y) y2=(y) {}
                        text.faint x=(LEFT - 8.0) y=(y) text-anchor="end" { (figures::count(jobs)) }
                    }
                    @for (index, bar) in self.bars.iter().enumerate().filter(|(_, bar)| jobs_in(bar) > 0) {
                        @let height = (PLOT_HEIGHT * figures::fraction(jobs_in(bar), most)).max(1.0);
                        rect.bar x=(self.left_of(index)) y=(format!("{:.1}", bottom - height))
                            width=(format!("{:.1}", 0.82 * self.bar_width())) height=(format!("{height:.1}")) {
                            title { (self.date(bar)) ": " (figures::jobs(jobs_in(bar))) }
                        }
                    }
                }
            }
        }
    }

    fn axis(&self) -> Markup {
        let room = (WIDTH - LEFT) / MAX_DATES as f64;
        let step = (room / self.bar_width()).ceil() as usize;
        let fits = |&(index, _): &(usize, _)| LEFT + index as f64 * self.bar_width() + 0.7 * room < WIDTH;
        html! {
            svg.chart viewBox=(format!("0 0 {WIDTH} 18")) {
                @for (index, bar) in self.bars.iter().enumerate().step_by(step).filter(fits) {
                    line x1=(self.left_of(index)) x2=(self.left_of(index)) y1="0" y2="16" {}
                    text.faint x=(self.left_of(index)) dx="5" y="9" { (self.date(bar)) }
                }
            }
        }
    }
}

fn in_words(seconds: i64) -> String {
    let units = [(DAY, "day"), (HOUR, "hour"), (MINUTE, "minute")];
    let (length, unit) = units.into_iter().find(|(length, _)| seconds % length == 0).unwrap_or((1, "second"));
    match seconds / length {
        1 => format!("one {unit}"),
        count => format!("{count} {unit}s"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_span_of_time_gives_few_bars_that_hold_every_job() {
        let cases = [
            (MINUTE, 0, "one minute"),
            (MINUTE, 5 * HOUR, "5 minutes"),
            (HOUR, 90 * DAY, "one day"),
            (DAY, 700 * DAY, "7 days"),
            (MINUTE, 20_000 * DAY, "154 days"),
            (16 * DAY, 20_000 * DAY, "160 days"),
        ];
        for (bucket_seconds, span, expected) in cases {
            let bucket = |start| Bucket { start, jobs: 3, rejected: 1, changed: 2 };
            let buckets = vec![bucket(-bucket_seconds), bucket(0), bucket(span)];
            let periods = Periods::of(&Timeline { bucket_seconds, buckets, undated: 0 }).unwrap();
            assert_eq!(in_words(periods.seconds), expected);
            assert!(periods.bars.len() as i64 <= MAX_BARS + 1);
            assert_eq!(periods.bars.iter().map(|bar| bar.changed).sum::<u64>(), 6);
        }
    }
}
