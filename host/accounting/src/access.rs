//! Which QOS an association may use. Its `Qos` either replaces what it inherits, or changes that with `+` and `-`.

use std::collections::{BTreeMap, BTreeSet};

use jobweir_policy::Text;

use crate::setting::{DEFAULT_QOS, QOS};
use crate::{Accounting, Settings, Value};

/// Names of QOS.
pub(crate) type Allowed = BTreeSet<Text>;

/// What is in force for an association.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Access {
    pub allowed: Allowed,
    pub default: Option<Text>,
}

/// What is in force for each account of a tree.
pub(crate) struct Tree<'a> {
    accounts: BTreeMap<&'a Text, Access>,
    nothing: Access,
}

impl Access {
    /// What is in force for an association under this one.
    pub fn under(&self, own: &Settings) -> Self {
        let default = own.get(DEFAULT_QOS).and_then(|value| value.names().next()).or(self.default.as_ref());
        Self { allowed: allowed(&self.allowed, own.get(QOS)), default: default.cloned() }
    }

    /// The default, if it is not allowed. sacctmgr refuses any change that would leave such an association.
    pub fn stranded_default(&self) -> Option<&Text> {
        self.default.as_ref().filter(|default| !self.allowed.contains(*default))
    }
}

impl<'a> Tree<'a> {
    pub fn of(accounting: &'a Accounting) -> Self {
        let mut tree = Self { accounts: BTreeMap::new(), nothing: Access::default() };
        for (name, account) in accounting.top_down() {
            let access = tree.at(account.parent.as_ref()).under(&account.settings);
            tree.accounts.insert(name, access);
        }
        tree
    }

    pub fn at(&self, account: Option<&Text>) -> &Access {
        account.and_then(|name| self.accounts.get(name)).unwrap_or(&self.nothing)
    }
}

pub(crate) fn is_change(item: &str) -> bool {
    item.starts_with(['+', '-'])
}

pub(crate) fn name_in(item: &str) -> &str {
    item.strip_prefix(['+', '-']).unwrap_or(item)
}

fn items(own: Option<&Value>) -> impl Iterator<Item = &Text> {
    own.into_iter().flat_map(Value::names)
}

/// Whether a `Qos` replaces what is inherited.
pub(crate) fn replaces(own: Option<&Value>) -> bool {
    items(own).any(|item| !is_change(item))
}

/// Whether a `Qos` changes what is inherited.
pub(crate) fn changes(own: Option<&Value>) -> bool {
    items(own).any(|item| is_change(item))
}

pub(crate) fn allowed(inherited: &Allowed, own: Option<&Value>) -> Allowed {
    let mut allowed = if replaces(own) { Allowed::new() } else { inherited.clone() };
    for item in items(own) {
        match item.strip_prefix('-') {
            Some(name) => allowed.remove(name),
            None => allowed.insert(name_in(item).into()),
        };
    }
    allowed
}

/// The changes of `own`, with `later` made on top of them.
pub(crate) fn amended(own: Option<&Value>, later: impl IntoIterator<Item = Text>) -> Value {
    let by_name = items(own).cloned().chain(later).map(|item| (Text::from(name_in(&item)), item));
    Value::list(BTreeMap::from_iter(by_name).into_values())
}

/// The `Qos` to end with. sacctmgr can reverse one change but forget only all of them, which would take QOS
/// from waiting jobs for a moment. So a change that is no longer wanted stays, with the sign that does nothing.
pub(crate) fn reachable(own: Option<&Value>, wanted: Option<&Value>, inherited: &Allowed) -> Option<Value> {
    if !(changes(own) && changes(wanted)) {
        return wanted.cloned();
    }
    let idle = |name: &str| Text::from(format!("{}{name}", if inherited.contains(name) { '+' } else { '-' }));
    Some(amended(None, items(own).map(|item| idle(name_in(item))).chain(items(wanted).cloned())))
}
