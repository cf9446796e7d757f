//! What a passing test would hide: an extension that is near a limit, or that failed and was skipped.

use std::collections::BTreeMap;

use jobweir_policy::{Event, Trace};

/// The worst of each kind, with its words.
#[derive(Default)]
pub(super) struct Warnings(BTreeMap<String, (u64, String)>);

impl Warnings {
    pub fn add(&mut self, trace: &Trace, place: &str) {
        for event in trace.events() {
            let (kind, rank, words) = match event {
                Event::NearLimit { extension, percent, limit } => (
                    format!("{extension} {limit}"),
                    *percent,
                    format!("extension `{extension}` used {percent}% of the {limit} that it has for one job"),
                ),
                Event::Skipped { fault } => (fault.clone(), 1, fault.clone()),
                _ => continue,
            };
            let worst = self.0.entry(kind).or_default();
            if rank > worst.0 {
                *worst = (rank, format!("{place}: {words}"));
            }
        }
    }

    pub fn lines(self) -> Vec<String> {
        self.0.into_values().map(|(_, words)| words).collect()
    }
}
