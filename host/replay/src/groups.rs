//! Gathers jobs by cause or by refusing rule, in bounded memory.

use std::cmp::Reverse;
use std::hash::Hash;

use indexmap::IndexMap;

use crate::call::{Sample, hours};
use crate::ranking::Names;
use crate::report::{Example, Group};
use crate::tally::OutcomeCounts;

/// How many users and accounts all groups together may hold, and how many of each a group then keeps.
const MAX_NAMES: usize = 300_000;
const NAMES_KEPT: usize = 50;

/// How many jobs of a group are tried in search of an example that `explain` decides alike.
const MAX_TRIES: usize = 12;

pub(crate) struct Groups<Key> {
    groups: IndexMap<Key, GroupCounts>,
    most_groups: usize,
    /// The jobs whose key came up when there was no room for another.
    pub left_out: u64,
}

#[derive(Default)]
struct GroupCounts {
    jobs: u64,
    node_seconds: u64,
    users: Names,
    accounts: Names,
    example: Example,
    tries: usize,
}

impl<Key: Clone + Eq + Hash> Groups<Key> {
    pub fn new(most_groups: usize) -> Self {
        Self { groups: IndexMap::new(), most_groups, left_out: 0 }
    }

    pub fn add(&mut self, key: &Key, counts: &OutcomeCounts, to_example: impl Fn(&Sample) -> Example) {
        if self.groups.len() == self.most_groups && !self.groups.contains_key(key) {
            self.left_out += counts.jobs;
            return;
        }
        let group = self.groups.entry(key.clone()).or_default();
        group.jobs += counts.jobs;
        group.node_seconds = group.node_seconds.saturating_add(counts.node_seconds);
        group.users.merge(&counts.users);
        group.accounts.merge(&counts.accounts);
        for sample in &counts.samples {
            if group.example.is_exact || group.tries == MAX_TRIES {
                break;
            }
            let example = to_example(sample);
            if example.is_exact || group.tries == 0 {
                group.example = example;
            }
            group.tries += 1;
        }
    }

    /// Forgets the least affected users and accounts, if there are too many.
    pub fn limit_names(&mut self) {
        if self.groups.values().map(|group| group.users.len() + group.accounts.len()).sum::<usize>()
            > MAX_NAMES
        {
            for group in self.groups.values_mut() {
                group.users.keep_only(NAMES_KEPT);
                group.accounts.keep_only(NAMES_KEPT);
            }
        }
    }

    /// The groups, the largest first.
    pub fn ranked(mut self, title: impl Fn(&Key) -> String) -> impl Iterator<Item = (Key, Group)> {
        self.groups.sort_by_cached_key(|_, group| Reverse(group.jobs));
        self.groups.into_iter().map(move |(key, counts)| {
            let group = Group {
                title: title(&key),
                jobs: counts.jobs,
                node_hours: hours(counts.node_seconds),
                users: counts.users.ranking(),
                accounts: counts.accounts.ranking(),
                example: counts.example,
            };
            (key, group)
        })
    }
}
