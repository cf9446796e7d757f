//! Works an expression out for a whole range of sizes at once.

use super::super::draft::flag;
use super::super::evaluator::Evaluator;
use super::Viewpoint;
use crate::Value;
use crate::allocation::Span;
use crate::ir::{Arithmetic, Binary, Choices, Comparison, Expr, Granted, Id, Size, Unary};

/// What is known of an expression's value under all the allocations of a grant.
#[derive(Clone, Copy, PartialEq)]
enum Known<'e> {
    /// It is this for all, and is no number.
    Is(Option<&'e Value>),
    Number(Span),
    Nothing,
}

impl<'e> Known<'e> {
    fn of(value: Option<&'e Value>) -> Self {
        value.and_then(Value::as_number).map_or(Self::Is(value), |number| Self::Number(Span::of(number)))
    }

    fn from_truth(truth: Option<bool>) -> Self {
        truth.map_or(Self::Nothing, |holds| Self::Is(Some(flag(holds))))
    }

    fn is_single(self) -> bool {
        matches!(self, Self::Is(_)) || matches!(self, Self::Number(span) if span.is_single())
    }

    fn hull(self, other: Self) -> Self {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => Self::Number(a.hull(b)),
            _ if self == other => self,
            _ => Self::Nothing,
        }
    }
}

/// Whether all of some conditions hold, or any does, where `None` is "for some sizes". `decisive` is the answer that
/// one condition is enough to give.
pub(super) fn connect(truths: impl IntoIterator<Item = Option<bool>>, decisive: bool) -> Option<bool> {
    let mut is_sure = true;
    for truth in truths {
        if truth == Some(decisive) {
            return truth;
        }
        is_sure &= truth.is_some();
    }
    is_sure.then_some(!decisive)
}

impl<'e> Evaluator<'e> {
    /// Whether a condition holds for all allocations of the grant or for none; `None` if that cannot be told at once.
    pub(super) fn truth(&mut self, id: Id) -> Option<bool> {
        match self.known(id) {
            Known::Is(value) => Some(matches!(value, Some(Value::Flag(true)))),
            Known::Number(_) => Some(false),
            Known::Nothing => None,
        }
    }

    /// Has sizes be read at one end of the grant.
    pub(super) fn go_to_end(&mut self, is_high: bool) {
        if let Some(view) = self.viewpoint.as_mut().filter(|view| view.is_high != is_high) {
            view.is_high = is_high;
            self.forget_grant();
        }
    }

    fn known(&mut self, id: Id) -> Known<'e> {
        let is_one_size =
            |view: &Viewpoint<'_>| view.grant.fit.is_none() && view.grant.share.nodes.is_single();
        if !self.ir.choices(id).overlaps(Choices::COUNT) || self.viewpoint.as_ref().is_none_or(is_one_size) {
            return Known::of(self.value(id));
        }
        if self.step_budget.count_step().is_none() {
            return Known::Is(None);
        }
        match self.ir.expression(id) {
            Expr::Granted(Granted::Size(size, measure), _) => match self.size(*size, *measure) {
                Some(span) => span.map_or(Known::Is(None), Known::Number),
                None if *size == Size::Nodes => Known::Nothing,
                // The policy's formulas only rise, or only fall, with the nodes.
                None => self.at_both_ends(id),
            },
            Expr::Memoized(_, inner) | Expr::Assumed(_, inner) => self.known(*inner),
            Expr::All(tests) => Known::from_truth(connect(tests.iter().map(|test| self.truth(*test)), false)),
            Expr::Any(tests) => Known::from_truth(connect(tests.iter().map(|test| self.truth(*test)), true)),
            Expr::Unary(Unary::Not, test) => Known::from_truth(self.truth(*test).map(|holds| !holds)),
            Expr::Unary(Unary::IsSet, operand) => match self.known(*operand) {
                Known::Nothing => Known::Nothing,
                known => Known::from_truth(Some(known != Known::Is(None))),
            },
            Expr::First(options) => {
                let mut each = options.iter().map(|option| self.known(*option));
                each.find(|known| *known != Known::Is(None)).unwrap_or(Known::Is(None))
            }
            Expr::Cases(cases, otherwise) => {
                match cases
                    .iter()
                    .map(|(when, then)| (self.truth(*when), *then))
                    .find(|(holds, _)| *holds != Some(false))
                {
                    Some((None, _)) => Known::Nothing,
                    found => self.known(found.map_or(*otherwise, |(_, then)| then)),
                }
            }
            Expr::Binary(operation @ (Binary::Compare(_) | Binary::Arithmetic(_)), a, b) => {
                match (self.known(*a), self.known(*b), *operation) {
                    (Known::Is(None), ..) | (_, Known::Is(None), _) => Known::Is(None),
                    (Known::Number(a), Known::Number(b), Binary::Compare(sign)) => {
                        Known::from_truth(compare(a, sign, b))
                    }
                    (Known::Number(a), Known::Number(b), Binary::Arithmetic(operator)) => {
                        calculate(a, operator, b)
                    }
                    (Known::Is(a), Known::Is(b), _) => {
                        Known::of(operation.apply(a, b).map(|value| self.step_budget.keep(value)))
                    }
                    _ => Known::Nothing,
                }
            }
            // An extension cannot be asked about a range, so it is asked about the least and the most.
            Expr::Guest(_) => self.at_both_ends(id),
            other if other.operands().into_iter().all(|operand| self.known(operand).is_single()) => {
                Known::of(self.value(id))
            }
            _ => Known::Nothing,
        }
    }

    fn at_both_ends(&mut self, id: Id) -> Known<'e> {
        let is_high = self.viewpoint.as_ref().is_some_and(|view| view.is_high);
        let here = Known::of(self.value(id));
        self.go_to_end(!is_high);
        here.hull(Known::of(self.value(id)))
    }
}

fn compare(a: Span, sign: Comparison, b: Span) -> Option<bool> {
    let [first, last] = [a.low.cmp(&b.high), a.high.cmp(&b.low)];
    let is_sure = first == last
        || (sign.holds(first) == sign.holds(last)
            && sign.holds(first) == sign.holds(std::cmp::Ordering::Equal));
    is_sure.then(|| sign.holds(first))
}

fn calculate<'e>(a: Span, operator: Arithmetic, b: Span) -> Known<'e> {
    if a.is_single() && b.is_single() {
        return operator
            .apply(a.low, b.low)
            .map_or(Known::Is(None), |result| Known::Number(Span::of(result)));
    }
    let divides = matches!(operator, Arithmetic::Divide | Arithmetic::Spread);
    if operator == Arithmetic::Remainder || (divides && b.low <= 0 && b.high >= 0) {
        return Known::Nothing;
    }
    let corners = [(a.low, b.low), (a.low, b.high), (a.high, b.low), (a.high, b.high)];
    let results =
        corners.map(|(a, b)| operator.apply(a, b).map_or(Known::Nothing, |n| Known::Number(Span::of(n))));
    results.into_iter().reduce(Known::hull).unwrap_or(Known::Nothing)
}
