//! The counts of one batch, made on the thread that judged it.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use jobweir_policy::clipped;
use rustc_hash::FxBuildHasher;

use crate::call::{PastCall, Sample};
use crate::outcome::CallOutcome;
use crate::ranking::Names;
use crate::report::{LONGEST_TEXT, Requests, UnreadableRow};
use crate::timeline::Buckets;

/// How many unreadable rows a report shows.
pub(crate) const MAX_UNREADABLE: usize = 100;

/// How many calls of one outcome a batch offers as examples, in case the first cannot be typed.
const MAX_SAMPLES: usize = 3;

#[derive(Default)]
pub(crate) struct Tally {
    /// In the order in which they first came up.
    pub outcomes: IndexMap<CallOutcome, OutcomeCounts, FxBuildHasher>,
    pub buckets: Buckets,
    pub requests: Requests,
    pub updates: u64,
    pub same_revision: u64,
    pub lost: u64,
    pub repeated: u64,
    pub unreadable: u64,
    /// The first of them, without their file.
    pub unreadable_rows: Vec<UnreadableRow>,
    /// The rules that matched a job for the first time on this thread.
    pub acted: Vec<usize>,
    pub unknown_fields: BTreeSet<String>,
    /// The rows of the CSV file, if one is wanted.
    pub listing: String,
}

/// The calls of one outcome. Whose they are matters only if they are refused, changed or uncertain.
#[derive(Default)]
pub(crate) struct OutcomeCounts {
    pub jobs: u64,
    pub node_seconds: u64,
    pub users: Names,
    pub accounts: Names,
    pub samples: Vec<Sample>,
}

impl Tally {
    pub fn count(
        &mut self,
        call: &PastCall<'_>,
        outcome: &CallOutcome,
        detail: impl FnOnce() -> Option<String>,
    ) {
        let is_certain = outcome.missing.is_empty();
        let (is_refused, is_changed) =
            (is_certain && outcome.is_refused(), is_certain && outcome.cause.is_some());
        self.buckets.count(call.submitted, is_refused, is_changed);
        self.updates += u64::from(call.input.record.is_some());

        let index = self.outcomes.get_index_of(outcome);
        let index =
            index.unwrap_or_else(|| self.outcomes.insert_full(outcome.clone(), OutcomeCounts::default()).0);
        let counts = &mut self.outcomes[index];
        counts.jobs += 1;
        counts.node_seconds = counts.node_seconds.saturating_add(call.node_seconds);
        if is_refused || is_changed || !is_certain {
            counts.users.add(&call.input.user, 1);
            counts.accounts.add(call.account, 1);
            if counts.samples.len() < MAX_SAMPLES {
                counts.samples.push(Sample::of(call, detail()));
            }
        }
    }

    pub fn count_unknown(&mut self, field: &str) {
        if !self.unknown_fields.contains(field) {
            self.unknown_fields.insert(field.to_owned());
        }
    }

    pub fn count_unreadable(&mut self, line: u64, text: &str, why: &str) {
        self.unreadable += 1;
        if self.unreadable_rows.len() < MAX_UNREADABLE {
            let (text, why) = (clipped(text, LONGEST_TEXT), clipped(why, LONGEST_TEXT));
            self.unreadable_rows.push(UnreadableRow { file: String::new(), line, text, why });
        }
    }
}
