//! Gets the value of an expression by its shortcut, where the policy has them.

use super::draft::flag;
use super::evaluator::Evaluator;
use crate::form::{Comparison, Id, Source, Step};
use crate::syntax::{features, names, resources};
use crate::{Kind, Text, Value};

impl<'e> Evaluator<'e> {
    /// What is only a load is done in place, and is not counted as work.
    #[inline(always)]
    pub fn value(&mut self, id: Id) -> Option<&'e Value> {
        match self.steps.get(id.index()) {
            Some(Step::Constant(value)) => value.as_ref(),
            Some(Step::Field(field)) => self.job.get(*field),
            Some(step) => self.step(id, step),
            None => self.plainly(id),
        }
    }

    #[inline(never)]
    fn plainly(&mut self, id: Id) -> Option<&'e Value> {
        self.effort.count_step()?;
        self.expression(id, self.form.expressions.get(id.index())?)
    }

    /// Every arm is a load or a jump, so this needs no frame. The methods behind it are not inlined, to keep it so.
    #[inline(never)]
    fn step(&mut self, id: Id, step: &'e Step) -> Option<&'e Value> {
        self.effort.count_step()?;
        match step {
            Step::Constant(value) => value.as_ref(),
            Step::Field(field) => self.job.get(*field),
            Step::Has(fields, has) => Some(flag(self.job.fields().overlaps(*fields) == *has)),
            Step::FieldOr(field, other) => self.job.get(*field).or_else(|| self.instead(*other)),
            Step::ChosenOr(which, other) => self.choice[*which & 1].or_else(|| self.instead(*other)),
            Step::Shared(slot, inner) => self.shared(*slot, *inner),
            Step::IsText(text, wanted) => self.is_text(*text, wanted),
            Step::Bound(number, comparison, bound) => self.compares(*number, *comparison, *bound),
            Step::NotBound(number, comparison, bound) => self.fails(*number, *comparison, *bound),
            Step::Lists(kind, list, name) => self.lists(*kind, *list, name),
            Step::Unless { source, fields, then, otherwise } => {
                let set =
                    if *source == Source::Request { self.input.request.fields() } else { self.job.fields() };
                self.instead(if set.overlaps(*fields) { *otherwise } else { *then })
            }
            Step::Plain(expression) => self.expression(id, expression),
        }
    }

    #[inline(never)]
    fn instead(&mut self, id: Id) -> Option<&'e Value> {
        self.value(id)
    }

    #[inline(never)]
    fn is_text(&mut self, text: Id, wanted: &Text) -> Option<&'e Value> {
        let text = self.value(text)?.as_text().filter(|text| text.len() == wanted.len());
        Some(flag(text.is_some_and(|text| self.effort.scan(text).is_some() && text == wanted)))
    }

    #[inline(never)]
    fn compares(&mut self, number: Id, comparison: Comparison, bound: i64) -> Option<&'e Value> {
        Some(flag(comparison.holds(self.value(number)?.against(bound))))
    }

    #[inline(never)]
    fn fails(&mut self, number: Id, comparison: Comparison, bound: i64) -> Option<&'e Value> {
        Some(flag(self.value(number).is_none_or(|number| !comparison.holds(number.against(bound)))))
    }

    #[inline(never)]
    fn lists(&mut self, kind: Kind, list: Id, name: &str) -> Option<&'e Value> {
        let list = self.text(list).filter(|list| self.effort.parse(list).is_some());
        Some(flag(list.is_some_and(|list| match kind {
            Kind::Features => features::names(list).any(|member| member == name),
            Kind::Resources => resources::any_member(list, |member| member == name),
            _ => names::split(list).any(|member| member == name),
        })))
    }
}
