//! Counts jobs by their time of submission, in buckets that widen as the history grows.

use std::collections::BTreeMap;

use crate::report::{Bucket, Timeline};

const MAX_BUCKETS: usize = 500;

/// A minute, ten, an hour, six, a day and a week. Each is a multiple of the one before, and beyond them
/// the width doubles, so that buckets always join whole.
const WIDTHS: [i64; 6] = [60, 600, 3600, 21_600, 86_400, 604_800];

/// A [`Timeline`] while it is being counted. The result does not depend on the order of the jobs.
pub(crate) struct Buckets {
    width: i64,
    by_start: BTreeMap<i64, Bucket>,
    undated: u64,
}

impl Default for Buckets {
    fn default() -> Self {
        Self { width: WIDTHS[0], by_start: BTreeMap::new(), undated: 0 }
    }
}

impl Buckets {
    pub fn count(&mut self, submitted: Option<i64>, is_rejected: bool, is_changed: bool) {
        // Any date fits, and the arithmetic on it cannot overflow.
        match submitted.filter(|time| jiff::Timestamp::from_second(*time).is_ok()) {
            Some(start) => {
                self.add(Bucket { start, jobs: 1, rejected: is_rejected.into(), changed: is_changed.into() });
            }
            None => self.undated += 1,
        }
    }

    pub fn merge(&mut self, other: Self) {
        while self.width < other.width {
            self.widen();
        }
        other.by_start.into_values().for_each(|bucket| self.add(bucket));
        self.undated += other.undated;
    }

    pub fn timeline(self) -> Timeline {
        Timeline {
            bucket_seconds: self.width,
            buckets: self.by_start.into_values().collect(),
            undated: self.undated,
        }
    }

    fn add(&mut self, more: Bucket) {
        self.put(more);
        while self.by_start.len() > MAX_BUCKETS {
            self.widen();
        }
    }

    fn put(&mut self, more: Bucket) {
        let start = more.start - more.start.rem_euclid(self.width);
        let bucket = self.by_start.entry(start).or_insert(Bucket { start, ..Bucket::default() });
        bucket.jobs += more.jobs;
        bucket.rejected += more.rejected;
        bucket.changed += more.changed;
    }

    fn widen(&mut self) {
        self.width = WIDTHS.into_iter().find(|width| *width > self.width).unwrap_or(self.width * 2);
        std::mem::take(&mut self.by_start).into_values().for_each(|bucket| self.put(bucket));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_year_comes_out_in_days_however_it_is_cut_up() {
        let hours = || (0..365 * 24).map(|hour| Some(hour * 3600)).chain([None, Some(i64::MIN)]);
        let (mut whole, mut halves) = (Buckets::default(), [Buckets::default(), Buckets::default()]);
        for (index, time) in hours().enumerate() {
            whole.count(time, false, true);
            halves[usize::from(index > 30)].count(time, false, true);
        }
        let [mut joined, rest] = halves;
        joined.merge(rest);
        let timeline = whole.timeline();
        assert_eq!(joined.timeline(), timeline);
        assert_eq!((timeline.bucket_seconds, timeline.buckets.len(), timeline.undated), (86_400, 365, 2));
        assert_eq!(timeline.buckets[1], Bucket { start: 86_400, jobs: 24, rejected: 0, changed: 24 });
    }
}
