//! The other jobs that a policy's `counts` would have found, from the history's earlier ones.

use std::collections::{BTreeMap, HashMap};

use jobweir_policy::ir::JobState;
use jobweir_policy::syntax::array;
use jobweir_policy::{Field, Input, Policy, Record, Text, counted_in, decide};

use crate::Setup;

/// Rows that are out of order by no more seconds than this still count as in order.
const LEEWAY: i64 = 60;
/// A figure above any limit.
const MANY: i64 = 1 << 40;

/// When a job started and ended, as far as the history tells. One that had yet to is at the end of time.
#[derive(Clone, Copy, Default)]
pub(crate) struct Life {
    pub started: Option<i64>,
    pub ended: Option<i64>,
}

#[derive(Default)]
struct Tally {
    tasks: i64,
    /// By when they come: the changes to that.
    changes: BTreeMap<i64, i64>,
    /// Whether it has a job of which the history does not tell when it left.
    is_unsure: bool,
}

#[derive(Default)]
pub(crate) struct OtherJobs {
    /// By the place of the policy, the index of the count, the user if that matters, and the key.
    tallies: HashMap<(usize, usize, Text, Text), Tally>,
    latest: i64,
}

/// A call with the figures that the policies read.
pub(crate) struct Counted {
    pub input: Input,
    /// Those of them that the history cannot vouch for.
    pub unsure: Vec<Text>,
}

impl Counted {
    /// The call with none and with very many of the jobs that are not known.
    pub fn extremes(&self) -> impl Iterator<Item = (&Text, Input)> {
        self.unsure.iter().flat_map(|entry| [0, MANY].map(|figure| (entry, self.with(entry, figure))))
    }

    fn with(&self, entry: &Text, figure: i64) -> Input {
        let mut input = self.input.clone();
        input.counts.insert(entry.clone(), figure);
        input
    }
}

impl OtherJobs {
    /// Gives a call the figures that it lacks, and then counts its job if that is accepted.
    pub fn count(&mut self, setup: &Setup<'_>, input: &Input, life: Life) -> Counted {
        let is_in_order = input.now >= self.latest - LEEWAY;
        self.latest = if is_in_order { self.latest.max(input.now) } else { input.now };
        let mut counted = Counted { input: input.clone(), unsure: Vec::new() };
        for (place, policy) in setup.policies().enumerate().filter(|(_, policy)| policy.reads_counts()) {
            let decision = loop {
                let decision = decide(policy, &counted.input);
                if decision.missing_counts.is_empty() {
                    break decision;
                }
                for (index, key) in decision.missing_counts {
                    let entry = policy.ir().counts[index].entry(&key);
                    let tally = self.tally(place, policy, index, key, input);
                    while let Some(change) = tally.changes.first_entry().filter(|it| *it.key() <= input.now) {
                        tally.tasks += change.remove();
                    }
                    // The job of an update may be among them.
                    let is_sure = is_in_order && !tally.is_unsure && input.record.is_none();
                    counted.unsure.extend((!is_sure).then(|| entry.clone()));
                    counted.input.counts.insert(entry, tally.tasks);
                }
            };
            if decision.is_accepted() && input.record.is_none() {
                let of_array = || array::tasks(decision.job.text(Field::Array)?);
                let tasks = input.tasks.or_else(of_array).unwrap_or(1);
                for (index, key) in counted_in(policy, input, &Record::after(policy, input, &decision)) {
                    let count = &policy.ir().counts[index];
                    let span = match (count.within, count.state) {
                        (Some(window), _) => Some((input.now, input.now + window)),
                        (_, Some(JobState::Pending)) => {
                            life.started.min(life.ended).or(life.started).map(|end| (input.now, end))
                        }
                        (_, Some(JobState::Running)) => life.started.zip(life.ended),
                        (None, None) => life.ended.map(|end| (input.now, end)),
                    };
                    let tally = self.tally(place, policy, index, key, input);
                    tally.is_unsure |= span.is_none();
                    for (at, sign) in span
                        .filter(|(from, to)| from < to)
                        .into_iter()
                        .flat_map(|(from, to)| [(from, 1), (to, -1)])
                    {
                        *tally.changes.entry(at).or_default() += sign * tasks;
                    }
                }
            }
        }
        counted
    }

    fn tally(&mut self, place: usize, policy: &Policy, index: usize, key: Text, input: &Input) -> &mut Tally {
        let user = if policy.ir().counts[index].is_per_user() { input.user.clone() } else { Text::default() };
        self.tallies.entry((place, index, user, key)).or_default()
    }
}
