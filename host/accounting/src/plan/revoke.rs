//! The last changes to associations: those that take QOS away.

use std::collections::BTreeMap;

use jobweir_policy::Text;

use super::order::{StepBuilder, with};
use crate::access::{self, Access, Tree};
use crate::setting::{DEFAULT_QOS, QOS};
use crate::{Settings, Subject, Value};

impl StepBuilder<'_> {
    /// Works from the bottom of the tree up, so that each association still inherits every QOS that it is to keep.
    ///
    /// sacctmgr would make `+` and `-` changes to an association's own list. So where they replace one, it has to
    /// go first, and for one step the association has just what it inherits. Nor is there another way to forget
    /// one change, that for a QOS which is to be deleted.
    pub fn revoke(&mut self, access: &Tree<'_>) {
        let target = self.target;
        for (subject, wanted) in target.associations().rev() {
            let now = self.now.get(&subject).and_then(|now| now.get(QOS));
            let mut pinned = Vec::new();
            let is_going = |item: &Text| !target.qos.contains_key(access::name_in(item));
            let must_go = access::replaces(now) || now.is_some_and(|now| now.names().any(is_going));
            if must_go && access::changes(wanted.get(QOS)) {
                let (above, mut bare) = (access.at(target.above(&subject)), with(wanted, QOS, None));
                if above.under(&bare).stranded_default().is_some() {
                    bare.remove(DEFAULT_QOS);
                }
                if let Subject::Account(name) = &subject {
                    pinned = self.pin_defaults_below(name, above.under(&bare), access);
                }
                self.change(&subject, &bare);
            }
            self.settle(&subject, wanted, access);
            pinned.iter().rev().for_each(|(below, wanted)| self.settle(below, wanted, access));
        }
    }

    fn settle(&mut self, subject: &Subject, wanted: &Settings, access: &Tree<'_>) {
        let now = self.now.get(subject).and_then(|now| now.get(QOS));
        let own = access::reachable(now, wanted.get(QOS), &access.at(self.target.above(subject)).allowed);
        self.change(subject, &with(wanted, QOS, own));
    }

    /// Gives their default QOS explicitly to the associations below an account that would lose it `meanwhile`.
    /// Returns them, each with the settings to go back to.
    fn pin_defaults_below(
        &mut self,
        account: &Text,
        meanwhile: Access,
        access: &Tree<'_>,
    ) -> Vec<(Subject, Settings)> {
        let target = self.target;
        let (mut meanwhile, mut pinned) = (BTreeMap::from([(account.clone(), meanwhile)]), Vec::new());
        for (subject, wanted) in target.associations() {
            let above = target.above(&subject);
            let Some(inherited) = above.and_then(|above| meanwhile.get(above)) else { continue };
            let is_stranded = |own: &Settings| inherited.under(own).stranded_default().is_some();
            let (mut own, last) = (self.now[&subject].clone(), access.at(above).under(wanted));
            if let Some(default) =
                last.default.filter(|name| last.allowed.contains(name) && is_stranded(&own))
            {
                own.insert(DEFAULT_QOS, Value::Word(default.clone()));
                if is_stranded(&own) {
                    own.insert(QOS, access::amended(own.get(QOS), [format!("+{default}").into()]));
                }
                self.change(&subject, &own);
                pinned.push((subject.clone(), wanted.clone()));
            }
            if let Subject::Account(name) = subject {
                meanwhile.insert(name, inherited.under(&own));
            }
        }
        pinned
    }
}
