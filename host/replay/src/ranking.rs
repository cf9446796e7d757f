//! Counts jobs by user or by account.

use std::cmp::Reverse;

use jobweir_policy::Text;
use rustc_hash::FxHashMap;

use crate::report::{Count, Ranking};

/// How many names a report shows.
const SHOWN: usize = 10;

/// Jobs by name.
#[derive(Default)]
pub(crate) struct Names {
    jobs: FxHashMap<Text, u64>,
    /// The most names that it held before any were forgotten; 0 while it is exact.
    most_held: usize,
}

impl Names {
    /// An empty name stands for one that the history does not give.
    pub fn add(&mut self, name: &str, jobs: u64) {
        match self.jobs.get_mut(name) {
            Some(count) => *count += jobs,
            None if name.is_empty() => {}
            None => drop(self.jobs.insert(name.into(), jobs)),
        }
    }

    pub fn merge(&mut self, other: &Self) {
        other.jobs.iter().for_each(|(name, jobs)| self.add(name, *jobs));
    }

    pub fn len(&self) -> usize {
        self.jobs.len()
    }

    /// Forgets all but the names with the most jobs.
    pub fn keep_only(&mut self, most: usize) {
        if self.len() > most {
            self.most_held = self.most_held.max(self.len());
            self.jobs = self.top(most).map(|(name, jobs)| (name.clone(), jobs)).collect();
        }
    }

    pub fn ranking(&self) -> Ranking {
        Ranking {
            top: self.top(SHOWN).map(|(name, jobs)| Count { name: name.to_string(), jobs }).collect(),
            distinct: self.most_held.max(self.len()) as u64,
            is_exact: self.most_held == 0,
        }
    }

    fn top(&self, most: usize) -> impl Iterator<Item = (&Text, u64)> {
        let mut all: Vec<_> = self.jobs.iter().map(|(name, jobs)| (name, *jobs)).collect();
        all.sort_unstable_by_key(|(name, jobs)| (Reverse(*jobs), *name));
        all.into_iter().take(most)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forgetting_names_keeps_the_most_affected_and_admits_it() {
        let mut names = Names::default();
        for (name, jobs) in [("carol", 1), ("bob", 5), ("", 9), ("alice", 2), ("alice", 3)] {
            names.add(name, jobs);
        }
        assert!(names.ranking().is_exact);
        names.keep_only(2);
        let top = ["alice", "bob"].map(|name| Count { name: name.into(), jobs: 5 }).into();
        assert_eq!(names.ranking(), Ranking { top, distinct: 3, is_exact: false });
    }
}
