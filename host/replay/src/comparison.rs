//! Decides a call under the policy and its baseline, and tells how the two differ.

use std::borrow::Cow;
use std::collections::BTreeMap;

use jobweir_engine::journal;
use jobweir_policy::ir::Stage;
use jobweir_policy::script::Member;
use jobweir_policy::{Decision, Field, Policy, Text, Value, decide};

use crate::Setup;
use crate::call::PastCall;
use crate::outcome::{CallOutcome, Cause, End, Refuser};

/// What a script changed that no field shows.
type Members = BTreeMap<Text, Option<Member>>;

/// One call's decisions.
pub(crate) struct Decisions<'d> {
    pub now: Decision,
    /// In the journal's form, whether a journal or an old policy supplied it.
    before: Option<Cow<'d, journal::Outcome>>,
    /// Whether a journal recorded `before` under the very revision that is being replayed.
    pub is_same_revision: bool,
    /// A policy without queues says nothing about them, so beside one only verdicts and fields can differ.
    compares_queues: bool,
    /// Whether either policy is a script that read the clock.
    pub saw_clock: bool,
}

impl<'d> Decisions<'d> {
    pub fn of(call: &PastCall<'d>, setup: &Setup<'_>) -> Self {
        let recorded = call.recorded.filter(|_| setup.against.is_none());
        let now = decide(setup.policy.policy, call.input);
        let old = setup.against.map(|old| decide(old.policy, call.input));
        let saw_clock = old.iter().chain([&now]).flat_map(|it| &it.script).any(|effects| effects.saw_clock);
        let old = old.map(|old| Cow::Owned(journal::Outcome::of(&old)));
        Self {
            now,
            saw_clock,
            before: old.or(recorded.map(|recorded| Cow::Borrowed(recorded.decision))),
            is_same_revision: recorded.is_some_and(|recorded| recorded.revision == setup.policy.revision),
            compares_queues: has_queues(setup.policy.policy)
                && setup.against.is_none_or(|old| has_queues(old.policy)),
        }
    }

    pub fn outcome(&self) -> CallOutcome {
        let end = end_of(&self.now);
        let Some(recorded) = self.before.as_deref() else {
            return CallOutcome { end, before: None, cause: None };
        };
        let refusal = recorded.refusal.as_ref().map(|refusal| refuser(&refusal.by, refusal.is_fault));
        let before = refusal.map_or_else(|| End::Accepted(recorded.queue.clone()), End::Refused);
        let cause = match (&before, &end) {
            _ if self.is_same_revision => self.disagreement(recorded).map(Cause::NotReproduced),
            (End::Refused(_), End::Refused(_)) => None,
            (End::Accepted(_), End::Refused(refuser)) => Some(Cause::Refused(refuser.clone())),
            (End::Refused(refuser), End::Accepted(_)) => Some(Cause::Accepted(refuser.clone())),
            (End::Accepted(_), End::Accepted(_)) => self.difference(recorded),
        };
        CallOutcome { end, before: Some(before), cause }
    }

    /// What happens to this very job: the words of a refusal, or the fields before and after.
    pub fn detail(&self) -> String {
        let refusal = |messages: &[String]| messages.join("\n").replace('\n', "; ");
        match self.before.as_deref() {
            _ if !self.now.is_accepted() => refusal(&self.now.messages),
            Some(before) if !before.is_accepted() => format!("was refused: {}", refusal(&before.messages)),
            Some(before) => {
                let step = |field: Field| {
                    let show = |value: Option<&Value>| {
                        value.map_or("unset".into(), |value| field.kind().show_with_unit(value))
                    };
                    let (from, to) = (show(before.job.get(field)), show(self.now.job.get(field)));
                    format!("{}: {from} -> {to}", field.name())
                };
                let members = self.differing_members(before).into_iter().map(|name| {
                    let show = |members: &Members| match members.get(&name) {
                        Some(value) => value.as_ref().map_or("nil".to_owned(), ToString::to_string),
                        None => "as asked".to_owned(),
                    };
                    format!("{name}: {} -> {}", show(&before.members), show(self.members()))
                });
                self.differing_fields(before).map(step).chain(members).collect::<Vec<_>>().join("; ")
            }
            None => String::new(),
        }
    }

    /// How two acceptances differ. Messages are not compared, as `diff` does not compare them.
    fn difference(&self, before: &journal::Outcome) -> Option<Cause> {
        let fields: Vec<_> = self.differing_fields(before).collect();
        let members = self.differing_members(before);
        if !members.is_empty() {
            return Some(Cause::Members { fields, members });
        }
        if self.compares_queues && before.queue != self.now.queue {
            return Some(Cause::Moved { from: before.queue.clone(), to: self.now.queue.clone(), fields });
        }
        let author = |field: &Field| {
            let now = self.now.changes.iter().find(|change| change.field == *field).map(|change| &change.by);
            now.or_else(|| Some(&before.changes.iter().find(|change| change.field == *field)?.by)).cloned()
        };
        let mut rules: Vec<_> = fields.iter().filter_map(author).collect();
        rules.sort();
        rules.dedup();
        (!fields.is_empty()).then_some(Cause::Rewritten { fields, rules })
    }

    fn differing_fields(&self, before: &journal::Outcome) -> impl Iterator<Item = Field> {
        Field::writable().filter(|field| !field.same(before.job.get(*field), self.now.job.get(*field)))
    }

    fn members(&self) -> &Members {
        static NONE: Members = Members::new();
        self.now.script.as_ref().map_or(&NONE, |effects| &effects.members)
    }

    fn differing_members(&self, before: &journal::Outcome) -> Vec<Text> {
        let (before, now) = (&before.members, self.members());
        let names = before.keys().chain(now.keys().filter(|name| !before.contains_key(*name)));
        names.filter(|name| before.get(*name) != now.get(*name)).cloned().collect()
    }

    /// The first respect in which the decision is not exactly the recorded one.
    fn disagreement(&self, recorded: &journal::Outcome) -> Option<&'static str> {
        let again = journal::Outcome::of(&self.now);
        let respects = [
            (again.is_accepted() != recorded.is_accepted(), "another verdict"),
            (again.queue != recorded.queue, "another queue"),
            (again.refusal != recorded.refusal || again.returned != recorded.returned, "another refusal"),
            (again.writes != recorded.writes, "other writes"),
            (again.messages != recorded.messages, "other messages"),
            (again.note != recorded.note, "another note"),
            (again != *recorded, "other fields"),
        ];
        respects.into_iter().find_map(|(differs, respect)| differs.then_some(respect))
    }
}

pub(crate) fn end_of(decision: &Decision) -> End {
    match &decision.refusal {
        Some(refusal) => End::Refused(refuser(&refusal.by, refusal.is_fault)),
        None => End::Accepted(decision.queue.clone()),
    }
}

fn refuser(by: &Option<Text>, is_fault: bool) -> Refuser {
    match by {
        _ if is_fault => Refuser::Fault,
        Some(label) => Refuser::Rule(label.clone()),
        None => Refuser::Nobody,
    }
}

fn has_queues(policy: &Policy) -> bool {
    !policy.ir().stage(Stage::Queue).is_empty()
}
