//! Adds up what the components of a heterogeneous job can get, for the rules that bound a total.

use super::confine::Confinement;
use super::place::Places;
use super::{Condition, GrantView, Kind};
use crate::allocation::{JobSize, Span};
use crate::ir::{Choices, Measure, Size};
use crate::judge::Judge;
use crate::{Field, Value};

impl<'e> Judge<'e> {
    /// Whether the call is one component of several. The adapter tells that of the first too.
    fn is_a_component(&self) -> bool {
        self.eval.input.record.is_none() && self.eval.input.request.get(Field::LaterComponent).is_some()
    }

    /// Keeps a component to its fewest nodes under a rule that bounds a total, to leave the rest to those after it.
    pub(super) fn leave_room(
        &mut self,
        wide: Confinement<'e>,
        conditions: &[Condition<'e>],
        places: &Places<'e>,
    ) -> Confinement<'e> {
        let ir = self.eval.ir;
        let bounds_a_total =
            |rule: &usize| ir.grant.of_rules[*rule].overlaps(Choices::TOTAL) && !ir.rules[*rule].is_trial;
        let acted =
            conditions.iter().filter(|condition| matches!(condition.kind, Kind::Rule { matched: true, .. }));
        let rule =
            acted.map(|condition| condition.rule).find(bounds_a_total).filter(|_| self.is_a_component());
        let Some((rule, fewest)) =
            rule.and_then(|rule| Some((rule, places.fewest_everywhere(&wide.grants)?)))
        else {
            return wide;
        };
        if !wide.size.takes_fewest || wide.grants.iter().all(|grant| grant.share.nodes.high <= fewest) {
            return wide;
        }
        let size = JobSize { nodes: Span::of(fewest), ..wide.size };
        let grants = places.grants_for(size, |place| !wide.barred.contains(&place));
        let is_right = places.fewest_everywhere(&grants).is_some()
            && self.first_failure(conditions, &grants, places).is_none();
        if is_right { Confinement { size, grants, rule: Some(rule), ..wide } } else { wide }
    }

    /// The totals for the next component.
    pub(in crate::judge) fn sum_totals(&mut self) -> crate::Totals {
        let mut totals = self.eval.input.earlier.clone();
        for (label, sizes) in std::mem::take(&mut self.totals) {
            let sums = totals.entry(label).or_default();
            sums.iter_mut().zip(sizes).for_each(|(sum, size)| *sum = sum.saturating_add(size));
        }
        totals
    }

    /// Notes the most that this component can get, under each rule that may act on it.
    pub(super) fn count_totals(
        &mut self,
        conditions: &[Condition<'e>],
        confinement: &Confinement<'e>,
        places: &Places<'e>,
    ) {
        if !self.is_a_component() {
            return;
        }
        let (ir, mut own) = (self.eval.ir, crate::Totals::new());
        let alone = confinement.grants.iter().copied().map(GrantView::of);
        let views = Vec::from_iter(alone.chain(places.mixes(&confinement.grants)));
        for condition in conditions.iter().filter(|condition| matches!(condition.kind, Kind::Rule { .. })) {
            let rule = ir.rule(condition.rule);
            for view in &views {
                self.eval.restore(condition, Some(view.clone()));
                if rule.requirements.is_empty() || self.eval.criteria_match(rule) == Some(false) {
                    continue;
                }
                self.eval.set_view(&places.job, Some(view.clone()));
                self.eval.select_end(true);
                let most = own.entry(rule.label.clone()).or_default();
                for ((size, total), most) in Size::TOTALS.into_iter().zip(ir.grant.totals).zip(most) {
                    let known = self.eval.size(size, Measure::Bound).flatten().map(|span| span.high);
                    *most = known
                        .or_else(|| self.eval.value(total).and_then(Value::as_number))
                        .unwrap_or(0)
                        .max(*most);
                }
            }
        }
        self.totals = own;
    }
}
