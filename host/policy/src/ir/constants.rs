//! The values at which a policy's rules turn, for the tools that try jobs on either side of them.

use std::collections::{BTreeMap, BTreeSet};

use super::{Claim, Expr, Id, Ir, Rule, reached};
use crate::{Field, Kind, Value};

impl Ir {
    /// For each field that the site's rules test, the constants in those tests. With `and_writes`, likewise for the
    /// fields that their actions read. The options from which a size is worked out do not count as tested.
    pub fn constants(&self, and_writes: bool) -> BTreeMap<Field, BTreeSet<Value>> {
        let mut found = BTreeMap::<_, BTreeSet<_>>::new();
        let own = || self.rules.iter().filter(|rule| !rule.is_implied && !rule.is_precheck);
        for test in own().flat_map(Rule::tests) {
            let subject = if let Claim::About(subject, _) = &test.claim { subject.field } else { None };
            self.add_constants(vec![test.holds], subject, &mut found);
        }
        for action in own().flat_map(|rule| &rule.actions).filter(|_| and_writes) {
            self.add_constants(action.effect.operands(), None, &mut found);
        }
        for field in
            self.calls.iter().flat_map(|call| &self.hook(call).reads).filter_map(|name| Field::named(name))
        {
            found.entry(field).or_default();
        }
        found
    }

    fn add_constants(
        &self,
        roots: Vec<Id>,
        subject: Option<Field>,
        found: &mut BTreeMap<Field, BTreeSet<Value>>,
    ) {
        let inside = |id| match self.expression(id) {
            Expr::Granted(..) | Expr::Assumed(..) | Expr::CapturedAtSubmit(..) => Vec::new(),
            other => other.operands(),
        };
        let (mut fields, mut values) = (BTreeSet::new(), Vec::new());
        for id in reached(roots, inside) {
            match self.expression(id) {
                Expr::Stored(_, field) | Expr::Chosen(field) | Expr::Assumed(field, _) => {
                    _ = fields.insert(*field)
                }
                Expr::Constant(Some(value)) => values.push(value.clone()),
                _ => {}
            }
        }
        for field in subject.map_or(fields, |field| [field].into()) {
            let fits = |value: &&Value| {
                field.kind() != Kind::Flag && field.kind().admits(value) && !value.is_empty()
            };
            found.entry(field).or_default().extend(values.iter().filter(fits).cloned());
        }
    }
}
