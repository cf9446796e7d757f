//! A histogram of the time that calls take.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// The buckets' upper bounds, in microseconds.
const BOUNDS: [u64; 22] = [
    5, 10, 15, 20, 30, 50, 75, 100, 150, 200, 300, 500, 750, 1_000, 2_000, 5_000, 10_000, 20_000, 50_000,
    100_000, 300_000, 1_000_000,
];

#[derive(Default)]
pub(super) struct Histogram {
    /// The last is for calls above every bound.
    buckets: [AtomicU64; BOUNDS.len() + 1],
    total_nanoseconds: AtomicU64,
    longest: AtomicU64,
}

/// The time that calls took, in microseconds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Latency {
    /// How many calls were timed.
    pub count: u64,
    /// Their total.
    pub sum_us: u64,
    /// Half of them took at most this. Like `p99_us`, it is rounded up to a bucket's bound.
    pub p50_us: u64,
    /// 99 in 100 took at most this.
    pub p99_us: u64,
    /// The longest.
    pub max_us: u64,
    /// Bounds, each with the number of calls that took at most so long.
    pub buckets: Vec<(u64, u64)>,
}

impl Histogram {
    pub fn add(&self, took: Duration) {
        let nanoseconds = u64::try_from(took.as_nanos()).unwrap_or(u64::MAX);
        let microseconds = nanoseconds.div_ceil(1000);
        self.longest.fetch_max(microseconds, Relaxed);
        self.total_nanoseconds.fetch_add(nanoseconds, Relaxed);
        self.buckets[BOUNDS.partition_point(|bound| *bound < microseconds)].fetch_add(1, Relaxed);
    }

    pub fn read(&self) -> Latency {
        let mut count = 0;
        let mut running_total = |bucket: &AtomicU64| {
            count += bucket.load(Relaxed);
            count
        };
        let totals = self.buckets.each_ref().map(&mut running_total);
        let buckets: Vec<_> = BOUNDS.into_iter().zip(totals).collect();
        let max_us = self.longest.load(Relaxed);
        let percentile = |percent: u64| {
            let bucket = buckets.iter().find(|(_, calls)| calls * 100 >= count * percent);
            bucket.map_or(max_us, |(bound, _)| max_us.min(*bound))
        };
        let sum_us = self.total_nanoseconds.load(Relaxed) / 1000;
        Latency { count, sum_us, p50_us: percentile(50), p99_us: percentile(99), max_us, buckets }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(calls: &[(usize, u64)]) -> Latency {
        let histogram = Histogram::default();
        for &(count, microseconds) in calls {
            (0..count).for_each(|_| histogram.add(Duration::from_micros(microseconds)));
        }
        histogram.read()
    }

    #[test]
    fn a_percentile_is_never_below_the_truth_nor_above_the_longest_call() {
        for (calls, expected) in [
            (&[][..], [0, 0, 0]),
            (&[(1, 12)], [12, 12, 12]),
            (&[(50, 10), (49, 160), (1, 4000)], [10, 200, 4000]),
            (&[(49, 10), (49, 160), (2, 4000)], [200, 4000, 4000]),
            (&[(1, 10), (9, 7_000_000)], [7_000_000; 3]),
        ] {
            let latency = of(calls);
            assert_eq!([latency.p50_us, latency.p99_us, latency.max_us], expected, "{calls:?}");
        }
    }
}
