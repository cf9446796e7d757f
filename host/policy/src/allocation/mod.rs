//! What Slurm's select plugin can grant a job: which nodes, how many, and how much of each.
//!
//! The plugin sees a request before Slurm fills in defaults, rounds up to cores and picks nodes. What Slurm then does
//! depends on what is free at that moment, so every size here is a [`Span`] from the least to the most.
//! `tests/allocation` holds this model against real controllers.

mod count;
mod fit;
mod job;
mod measure;
mod needs;
mod node;
mod quirks;
mod sizes;

pub(crate) use self::count::node_counts;
pub(crate) use self::fit::{Fit, Memory, Whole};
pub(crate) use self::job::{Gpus, JobSize};
pub use self::measure::{Measure, Size};
pub(crate) use self::node::{Node, Wanted};
pub(crate) use self::quirks::Quirks;
pub(crate) use self::sizes::Share;
use crate::UNLIMITED;

/// The numbers from `low` to `high`, inclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    pub low: i64,
    pub high: i64,
}

impl Span {
    pub const ANY: Self = Self { low: 0, high: UNLIMITED };

    pub fn of(number: i64) -> Self {
        Self { low: number, high: number }
    }

    pub fn is_single(self) -> bool {
        self.low == self.high
    }

    /// The smallest span that holds both.
    pub fn hull(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// The numbers in both; `None` if there are none.
    pub fn overlap(self, other: Self) -> Option<Self> {
        (self.low <= other.high && other.low <= self.high).then(|| self.within(other))
    }

    /// Each end moved to the nearest number of `limits`.
    pub fn within(self, limits: Self) -> Self {
        self.map(|end| end.min(limits.high).max(limits.low))
    }

    /// Applies a non-decreasing function to both ends.
    pub fn map(self, rising: impl Fn(i64) -> i64) -> Self {
        Self { low: rising(self.low), high: rising(self.high) }
    }

    pub fn halves(self) -> [Self; 2] {
        let middle = self.low.midpoint(self.high).min(self.high - 1);
        [Self { high: middle, ..self }, Self { low: middle + 1, ..self }]
    }
}

/// `total / each`, rounded up. It is 0 if `total` is not positive.
pub(crate) fn div_ceil(total: i64, each: i64) -> i64 {
    if total <= 0 { 0 } else { (total - 1) / each.max(1) + 1 }
}

/// The smallest multiple of `unit` that holds `amount`.
fn round_up(amount: i64, unit: i64) -> i64 {
    times(div_ceil(amount, unit), unit)
}

fn times(a: i64, b: i64) -> i64 {
    a.saturating_mul(b)
}
