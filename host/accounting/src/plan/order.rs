//! Puts the steps in an order in which sacctmgr accepts each one.
//!
//! It refuses a step after which some association could not use its default QOS. So QOS are granted first, then
//! defaults change, and only then are QOS taken away. No association ever lacks a QOS that it has both before and
//! after, but between a move and its grants, and for the one case in [`StepBuilder::revoke`].

use std::collections::{BTreeMap, BTreeSet};

use jobweir_policy::Text;

use super::step::{Action, Edit, Step};
use crate::access::{self, Access, Allowed, Tree};
use crate::setting::{DEFAULT_QOS, PREEMPT, QOS, Setting};
use crate::{Accounting, Kind, Live, Settings, Subject, Value};

/// The steps so far, and the state that they lead to.
pub(super) struct StepBuilder<'o> {
    pub live: &'o Live,
    pub target: &'o Accounting,
    pub steps: Vec<Step>,
    pub now: BTreeMap<Subject, Settings>,
}

/// The steps from what slurmdbd holds to the target.
pub(super) fn steps(live: &Live, target: &Accounting) -> Vec<Step> {
    let now = live.accounting.subjects().map(|(subject, own)| (subject, own.clone())).collect();
    let (mut order, access) = (StepBuilder { live, target, steps: Vec::new(), now }, Tree::of(target));
    order.qos();
    let tree = order.moves();
    order.grant(&access);
    order.defaults_of_those_going(&tree, &access);
    order.defaults();
    order.additions();
    order.default_accounts();
    order.coordinators();
    order.removed_users();
    order.removed_accounts();
    order.revoke(&access);
    for name in live.accounting.qos.keys().filter(|name| !target.qos.contains_key(*name)) {
        order.push(Action::Remove, Subject::Qos(name.clone()), Vec::new());
    }
    order.steps
}

impl StepBuilder<'_> {
    /// `Preempt` shrinks before it grows, so that it names only QOS that exist and never forms a loop.
    fn qos(&mut self) {
        let each = || self.target.qos.iter().map(|(name, wanted)| (Subject::Qos(name.clone()), wanted));
        let each = Vec::from_iter(each());
        for (subject, wanted) in &each {
            let now = self.now.get(subject).and_then(|now| now.get(PREEMPT));
            let is_wanted =
                |name: &&Text| wanted.get(PREEMPT).is_some_and(|list| list.names().any(|n| n == *name));
            let lasting = Value::list(now.into_iter().flat_map(Value::names).filter(is_wanted).cloned());
            let first = with(wanted, PREEMPT, Some(lasting));
            if self.now.contains_key(subject) {
                self.change(subject, &first)
            } else {
                self.add(subject, &first)
            }
        }
        each.iter().for_each(|(subject, wanted)| self.change(subject, wanted));
    }

    /// Gives each association its limits, and the QOS that it is to have on top of those that it has.
    fn grant(&mut self, access: &Tree<'_>) {
        let (target, nothing) = (self.target, Allowed::new());
        let mut granted = BTreeMap::<Text, Allowed>::new();
        for (subject, wanted) in target.associations() {
            let Some(now) = self.now.get(&subject) else { continue };
            let above = target.above(&subject);
            let inherited = above.and_then(|above| granted.get(above)).unwrap_or(&nothing);
            let own = widened(now.get(QOS), wanted.get(QOS), inherited, &access.at(above).allowed);
            if let Subject::Account(name) = &subject {
                granted.insert(name.clone(), access::allowed(inherited, own.as_ref()));
            }
            let next = with(&with(wanted, QOS, own), DEFAULT_QOS, now.get(DEFAULT_QOS).cloned());
            self.change(&subject, &next);
        }
    }

    /// An association that is about to go must not inherit a default that it cannot use, so it gets its own.
    fn defaults_of_those_going(&mut self, tree: &Accounting, access: &Tree<'_>) {
        let staying = BTreeSet::from_iter(self.target.associations().map(|(subject, _)| subject));
        for (subject, own) in tree.associations().rev().filter(|(subject, _)| !staying.contains(subject)) {
            let Some(above) = tree.above(&subject).filter(|_| !own.contains_key(DEFAULT_QOS)) else {
                continue;
            };
            let nearest = tree.lineage(above).find(|name| self.target.accounts.contains_key(*name));
            let Access { allowed, default } = self.access_in(tree, above).under(own);
            if access.at(nearest).default.as_ref().is_some_and(|next| !allowed.contains(next)) {
                let usable = default.filter(|name| allowed.contains(name)).or(allowed.first().cloned());
                self.change(&subject, &with(own, DEFAULT_QOS, usable.map(Value::Word)));
            }
        }
    }

    /// Defaults are set from the bottom up and cleared from the top down, so none is inherited in passing.
    fn defaults(&mut self) {
        let target = self.target;
        let set = target.associations().rev().filter(|(_, wanted)| wanted.contains_key(DEFAULT_QOS));
        let cleared = target.associations().filter(|(_, wanted)| !wanted.contains_key(DEFAULT_QOS));
        for (subject, wanted) in set.chain(cleared) {
            if let Some(now) = self.now.get(&subject) {
                self.change(&subject, &with(now, DEFAULT_QOS, wanted.get(DEFAULT_QOS).cloned()));
            }
        }
    }

    fn additions(&mut self) {
        for (subject, wanted) in self.target.associations() {
            if !self.now.contains_key(&subject) {
                self.add(&subject, wanted);
            }
        }
    }

    pub fn add(&mut self, subject: &Subject, wanted: &Settings) {
        let (mut edits, mut record) = (Vec::new(), None);
        if let Subject::Account(name) = subject {
            edits.extend(self.target.above(subject).map(|parent| Edit::account("Parent", None, parent)));
            record = self.live.other_accounts.get(name).map(|account| &account.settings);
        }
        // Adding an account that exists to one more cluster leaves its description as it was.
        let is_set = |setting: &Setting| record.is_none() || setting.kind != Kind::Text;
        edits.extend(differences(subject, &Settings::new(), wanted, is_set));
        self.push(Action::Add, subject.clone(), edits);
        let mut now = wanted.clone();
        for setting in subject.options().into_iter().filter(|setting| !is_set(setting)) {
            now = with(&now, setting.name, record.and_then(|record| record.get(setting.name)).cloned());
        }
        self.now.insert(subject.clone(), now);
        self.change(subject, wanted);
    }

    pub fn change(&mut self, subject: &Subject, wanted: &Settings) {
        let Some(now) = self.now.get_mut(subject).filter(|now| **now != *wanted) else { return };
        let now = std::mem::replace(now, wanted.clone());
        let is_shared =
            |setting: &Setting| setting.kind == Kind::Text && matches!(subject, Subject::Account(_));
        for (shared, conditions) in [(true, ["cluster"].as_slice()), (false, &[])] {
            let edits = differences(subject, &now, wanted, |setting| is_shared(setting) == shared);
            if !edits.is_empty() {
                self.steps.push(self.step(Action::Change, subject.clone(), edits).regardless_of(conditions));
            }
        }
    }

    pub fn step(&self, action: Action, subject: Subject, edits: Vec<Edit>) -> Step {
        Step::new(action, subject, edits, &self.live.cluster)
    }

    pub fn push(&mut self, action: Action, subject: Subject, edits: Vec<Edit>) {
        self.steps.push(self.step(action, subject, edits));
    }
}

/// A `Qos` that allows all that `own` does under what is `inherited` now, and all that `wanted` will in the end.
fn widened(
    own: Option<&Value>,
    wanted: Option<&Value>,
    inherited: &Allowed,
    in_the_end: &Allowed,
) -> Option<Value> {
    let has = access::allowed(inherited, own);
    let last = access::reachable(own, wanted, in_the_end);
    let takes_two_steps = access::replaces(own) && access::changes(wanted);
    if !takes_two_steps && access::allowed(inherited, last.as_ref()).is_superset(&has) {
        return last;
    }
    let missing = &access::allowed(in_the_end, wanted) - &has;
    if missing.is_empty() {
        own.cloned()
    } else if access::replaces(own) || access::replaces(wanted) {
        Some(Value::list(&has | &missing))
    } else {
        Some(access::amended(own, missing.iter().map(|name| format!("+{name}").into())))
    }
}

/// The same settings, but for one option.
pub(super) fn with(settings: &Settings, option: &'static str, value: Option<Value>) -> Settings {
    let mut settings = settings.clone();
    match value {
        None | Some(Value::Unset) => settings.remove(option),
        Some(value) => settings.insert(option, value),
    };
    settings
}

fn differences(
    subject: &Subject,
    from: &Settings,
    to: &Settings,
    counts: impl Fn(&Setting) -> bool,
) -> Vec<Edit> {
    let differs = |setting: &&Setting| counts(setting) && from.get(setting.name) != to.get(setting.name);
    let options = subject.options().into_iter().filter(differs);
    options.map(|setting| Edit::of(setting, from.get(setting.name), to.get(setting.name))).collect()
}
