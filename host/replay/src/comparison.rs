//! Decides a call under the policy and its baseline, and tells how the two differ.

use std::borrow::Cow;
use std::collections::BTreeMap;

use jobweir_engine::journal;
use jobweir_policy::ir::{Id, Stage};
use jobweir_policy::script::{Member, ScriptEffects, ScriptState};
use jobweir_policy::{Decision, Field, Policy, Text, Tried, Value, decide_past};

use crate::Setup;
use crate::call::{PastCall, Recorded};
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
    /// Whether `before` is Slurm's record of a queued job.
    is_record: bool,
    /// Under the old policy.
    old: Option<Decision>,
    /// What the new policy looked at, and what the old one did.
    tried: [Tried; 2],
}

/// The state of the new policy's scripts, and of the old one's.
pub(crate) type Scripts = [ScriptState; 2];

impl<'d> Decisions<'d> {
    /// `inverted` is a test of the script or the environment that is to come out the other way.
    pub fn of(
        call: &PastCall<'d>,
        setup: &Setup<'_>,
        scripts: &mut Scripts,
        inverted: Option<&Text>,
    ) -> Self {
        let decide = |policy, state| decide_past(policy, call.input, state, inverted);
        let [new_state, old_state] = scripts;
        let (now, tried_now) = decide(setup.policy.policy, new_state);
        let (old, tried_before) = setup.against.map(|old| decide(old.policy, old_state)).unzip();
        Self {
            tried: [tried_now, tried_before.unwrap_or_default()],
            ..Self::new(now, old, call.recorded, setup)
        }
    }

    pub fn new(
        now: Decision,
        old: Option<Decision>,
        recorded: Option<Recorded<'d>>,
        setup: &Setup<'_>,
    ) -> Self {
        let recorded = recorded.filter(|_| setup.against.is_none());
        let before = old.as_ref().map(|old| Cow::Owned(journal::Outcome::of(old)));
        let is_record = recorded.is_some_and(|recorded| recorded.revision.is_none());
        let knows_queue = recorded.is_none_or(|recorded| !is_record || recorded.decision.queue.is_some());
        Self {
            now,
            old,
            is_record,
            tried: Default::default(),
            before: before.or(recorded.map(|recorded| Cow::Borrowed(recorded.decision))),
            is_same_revision: recorded
                .is_some_and(|recorded| recorded.revision == Some(setup.policy.revision)),
            compares_queues: knows_queue && setup.policies().all(has_queues),
        }
    }

    fn both(&self) -> impl Iterator<Item = &Decision> {
        self.old.iter().chain([&self.now])
    }

    /// For the new policy and then the old one: the criteria that it tried, and the rules that acted.
    pub fn paths(&self) -> impl Iterator<Item = (&[Id], &[usize])> {
        let decisions = [&self.now].into_iter().chain(&self.old);
        self.tried.iter().zip(decisions).map(|(tried, decision)| (&tried.criteria[..], &decision.acted[..]))
    }

    /// What the scripts of either policy did.
    pub fn effects(&self) -> impl Iterator<Item = &ScriptEffects> {
        self.both().filter_map(|decision| decision.script.as_deref())
    }

    pub fn reads_clock(&self) -> bool {
        self.tried.iter().any(|tried| tried.reads_clock) || self.effects().any(|effects| effects.saw_clock)
    }

    pub fn reads_groups(&self) -> bool {
        self.both().any(|decision| decision.reads_groups)
    }

    pub fn outcome(&self) -> CallOutcome {
        let end = end_of(&self.now);
        let Some(recorded) = self.before.as_deref() else {
            return CallOutcome { end, before: None, cause: None, missing: Vec::new() };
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
        CallOutcome { end, before: Some(before), cause, missing: Vec::new() }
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
                    format!("{name}: {} -> {}", show(&before.members), show(&self.members()))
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
        let differs = |field: &Field| !field.same(before.job.get(*field), self.now.job.get(*field));
        Field::writable().filter(differs).filter(|field| !self.is_unrecorded(before, *field))
    }

    /// A journal's line has only the fields that a policy could write at the time. Slurm's record also has its defaults,
    /// so there only the policies' writes count.
    fn is_unrecorded(&self, before: &journal::Outcome, field: Field) -> bool {
        self.old.is_none()
            && (self.is_record || before.job.get(field).is_none())
            && before.changes.iter().all(|change| change.field != field)
            && self.now.changes.iter().all(|change| change.field != field)
    }

    fn members(&self) -> Members {
        journal::recorded_members(self.now.members())
    }

    fn differing_members(&self, before: &journal::Outcome) -> Vec<Text> {
        // Slurm's record does not show them.
        let (before, now) = (&before.members, if self.is_record { Members::new() } else { self.members() });
        let names = before.keys().chain(now.keys().filter(|name| !before.contains_key(*name)));
        names.filter(|name| before.get(*name) != now.get(*name)).cloned().collect()
    }

    /// The first respect in which the decision is not exactly the recorded one.
    fn disagreement(&self, recorded: &journal::Outcome) -> Option<&'static str> {
        let mut again = journal::Outcome::of(&self.now);
        again.job = again.job.only(|field| !self.is_unrecorded(recorded, field));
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
