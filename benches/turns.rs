//! Times several pieces of work in turns, so that whatever else the machine does falls on all alike.

use std::env;
use std::time::{Duration, Instant};

const FEWEST_ROUNDS: usize = 9;
const SHORTEST: Duration = Duration::from_secs(4);

/// The seconds that one piece of work took, in each round.
pub struct Times(Vec<f64>);

/// Each piece does its work and says how long that took, so that it can prepare first. One round warms up.
pub fn take<const COUNT: usize>(mut pieces: [&mut dyn FnMut() -> Duration; COUNT]) -> [Times; COUNT] {
    let mut round = || pieces.each_mut().map(|piece| piece().as_secs_f64());
    round();
    let (start, mut rounds) = (Instant::now(), Vec::new());
    while rounds.len() < FEWEST_ROUNDS || start.elapsed() < SHORTEST {
        rounds.push(round());
    }
    std::array::from_fn(|piece| Times(rounds.iter().map(|round| round[piece]).collect()))
}

/// Whether the benchmark's arguments name this part of it, or name none.
pub fn is_chosen(part: &str) -> bool {
    let chosen: Vec<_> = env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    chosen.is_empty() || chosen.iter().any(|word| word == part)
}

pub fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

impl Times {
    pub fn median(&self) -> f64 {
        median(self.0.clone())
    }

    /// The median of the rounds' own ratios.
    pub fn over(&self, other: &Self) -> f64 {
        median(self.0.iter().zip(&other.0).map(|(own, other)| own / other).collect())
    }
}

fn median(mut numbers: Vec<f64>) -> f64 {
    numbers.sort_by(f64::total_cmp);
    numbers[numbers.len() / 2]
}
