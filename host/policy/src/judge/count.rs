//! Tells in which of a policy's counts a job is.

use super::previous::PreviousState;
use super::{Draft, Evaluator, Judge, Workspace};
use crate::ir::{FILLED, Id, Policy};
use crate::{Input, Record, Text};

/// The counts whose `Of` a job can fit, each by its index and with the job's key. A job that lists several partitions
/// can have several keys. `owner` is any call by the job's owner.
#[doc(hidden)]
pub fn counted_in(policy: &Policy, owner: &Input, record: &Record) -> Vec<(usize, Text)> {
    let PreviousState { asked, mut explicit, captured, .. } = record.previous_state();
    let mut input = Input { record: None, earlier: Default::default(), ..owner.with_request(asked) };
    for (field, filled) in FILLED {
        let default = record.job.get(field).filter(|_| explicit.get(field).is_none());
        input.request.put(filled, default.cloned());
        explicit.put(filled, default.cloned());
    }
    let workspace = Workspace::with_previous(PreviousState { captured, ..PreviousState::default() });
    let (ir, mut found) = (&policy.ir, Vec::new());
    for (index, count) in ir.counts.iter().enumerate().filter(|(_, count)| count.is_read) {
        let mut judge = Judge::new(Evaluator::new(ir, &input, &workspace));
        judge.eval.read_request();
        judge.eval.start_submission();
        let job = Draft::from_iter(explicit.iter());
        judge.eval.replace(&job);
        for choice in judge.choices().unwrap_or_default() {
            judge.eval.set_view(&job, None);
            judge.eval.choose(choice);
            let entry = (index, judge.eval.text(count.key).cloned().unwrap_or_default());
            if !found.contains(&entry) && judge.can_break(ir.rules.len() + ir.invariants.len() + index) {
                found.push(entry);
            }
        }
    }
    found
}

impl<'e> Evaluator<'e> {
    /// How many other jobs are in a count. If the input does not say, there are none, and the decision tells of that.
    pub(super) fn others(&mut self, index: usize, key: Id) -> i64 {
        let (count, key) = (&self.ir.counts[index], self.text(key).cloned().unwrap_or_default());
        let known = self.input.counts.get(&count.entry(&key)).or(self.input.counts.get(&count.rule.label));
        if known.is_none() {
            self.needs.counts.borrow_mut().insert((index, key));
        }
        known.copied().unwrap_or(0)
    }
}
