//! Interval arithmetic: evaluates an expression for a whole range of sizes at once.

use super::{Grant, GrantView};
use crate::Value;
use crate::allocation::Span;
use crate::ir::{Arithmetic, Binary, Choices, Comparison, Expr, Granted, Id, Size, Unary};
use crate::judge::{Evaluator, flag};

/// What is known of an expression's value under all the allocations of a grant.
#[derive(Clone, Copy, PartialEq)]
enum Interval<'e> {
    /// The same value for every allocation. A number is always a `Number`.
    Exact(Option<&'e Value>),
    Number(Span),
    Unknown,
}

impl<'e> Interval<'e> {
    fn of(value: Option<&'e Value>) -> Self {
        value.and_then(Value::as_number).map_or(Self::Exact(value), |number| Self::Number(Span::of(number)))
    }

    fn from_truth(truth: Option<bool>) -> Self {
        truth.map_or(Self::Unknown, |holds| Self::Exact(Some(flag(holds))))
    }

    fn is_single(self) -> bool {
        matches!(self, Self::Exact(_)) || matches!(self, Self::Number(span) if span.is_single())
    }

    fn hull(self, other: Self) -> Self {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => Self::Number(a.hull(b)),
            _ if self == other => self,
            _ => Self::Unknown,
        }
    }
}

/// Three-valued `all` (if `decisive` is false) or `any` (if it is true). `None` means true for only some sizes.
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
        match self.interval(id) {
            Interval::Exact(value) => Some(matches!(value, Some(Value::Flag(true)))),
            Interval::Number(_) => Some(false),
            Interval::Unknown => None,
        }
    }

    /// Makes sizes evaluate to the lowest or the highest value that the grant allows.
    pub(super) fn select_end(&mut self, is_high: bool) {
        if let Some(view) = self.grant_view.as_mut().filter(|view| view.is_high != is_high) {
            view.is_high = is_high;
            self.forget_grant();
        }
    }

    fn interval(&mut self, id: Id) -> Interval<'e> {
        let is_one_size =
            |view: &GrantView<'_>| view.grant.fit.is_none() && view.grant.share.nodes.is_single();
        if !self.ir.choices(id).overlaps(Choices::COUNT) || self.grant_view.as_ref().is_none_or(is_one_size) {
            return Interval::of(self.value(id));
        }
        if self.step_budget.count_step().is_none() {
            return Interval::Exact(None);
        }
        if let Some(interval) = self.on_each_kind(id) {
            return interval;
        }
        match self.ir.expression(id) {
            Expr::Granted(Granted::Size(size, measure), _) => match self.size(*size, *measure) {
                Some(span) => span.map_or(Interval::Exact(None), Interval::Number),
                None if *size == Size::Nodes => Interval::Unknown,
                // The policy's formulas only rise, or only fall, with the nodes.
                None => self.at_both_ends(id),
            },
            Expr::Memoized(_, inner) | Expr::Assumed(_, inner) => self.interval(*inner),
            Expr::All(tests) => {
                Interval::from_truth(connect(tests.iter().map(|test| self.truth(*test)), false))
            }
            Expr::Any(tests) => {
                Interval::from_truth(connect(tests.iter().map(|test| self.truth(*test)), true))
            }
            Expr::Unary(Unary::Not, test) => Interval::from_truth(self.truth(*test).map(|holds| !holds)),
            Expr::Unary(Unary::IsSet, operand) => match self.interval(*operand) {
                Interval::Unknown => Interval::Unknown,
                interval => Interval::from_truth(Some(interval != Interval::Exact(None))),
            },
            Expr::First(options) => {
                let mut each = options.iter().map(|option| self.interval(*option));
                each.find(|interval| *interval != Interval::Exact(None)).unwrap_or(Interval::Exact(None))
            }
            Expr::Cases(cases, otherwise) => {
                match cases
                    .iter()
                    .map(|(when, then)| (self.truth(*when), *then))
                    .find(|(holds, _)| *holds != Some(false))
                {
                    Some((None, _)) => Interval::Unknown,
                    found => self.interval(found.map_or(*otherwise, |(_, then)| then)),
                }
            }
            Expr::Binary(operation @ (Binary::Compare(_) | Binary::Arithmetic(_)), a, b) => {
                match (self.interval(*a), self.interval(*b), *operation) {
                    (Interval::Exact(None), ..) | (_, Interval::Exact(None), _) => Interval::Exact(None),
                    (Interval::Number(a), Interval::Number(b), Binary::Compare(sign)) => {
                        match compare(a, sign, b) {
                            None if !matches!(sign, Comparison::Equal | Comparison::NotEqual) => {
                                self.at_corners(id).unwrap_or(Interval::Unknown)
                            }
                            truth => Interval::from_truth(truth),
                        }
                    }
                    (Interval::Number(a), Interval::Number(b), Binary::Arithmetic(operator)) => {
                        match calculate(a, operator, b) {
                            Interval::Unknown if operator == Arithmetic::Remainder && b.is_single() => {
                                self.at_corners(id).unwrap_or(Interval::Unknown)
                            }
                            interval => interval,
                        }
                    }
                    (Interval::Exact(a), Interval::Exact(b), _) => {
                        Interval::of(operation.apply(a, b).map(|value| self.step_budget.alloc(value)))
                    }
                    _ => Interval::Unknown,
                }
            }
            // An extension cannot be asked about a range, so it is asked about the least and the most.
            Expr::Guest(_) => self.at_both_ends(id),
            other if other.operands().into_iter().all(|operand| self.interval(operand).is_single()) => {
                Interval::of(self.value(id))
            }
            _ => Interval::Unknown,
        }
    }

    /// In a mix, an expression that reads no total is about one node, which may be of any of its kinds.
    fn on_each_kind(&mut self, id: Id) -> Option<Interval<'e>> {
        let choices = self.ir.choices(id);
        let is_of_a_node = choices.overlaps(Choices::KIND) && !choices.overlaps(Choices::SUM);
        let view = self.grant_view.take_if(|view| view.mix.is_some() && is_of_a_node)?;
        let each = view.kinds().map(|Grant { fit, share, arch, .. }| {
            // A limit is looked up for the kind that the rule matched. Only a node's CPUs go by its own architecture.
            let arch = if choices.overlaps(Choices::NODE_CPUS) { arch } else { view.grant.arch };
            self.interval_in(GrantView::of(Grant { fit, share, arch, ..view.grant }), id)
        });
        let all = each.reduce(Interval::hull);
        self.select(view);
        all
    }

    /// The result of a bound or a remainder, if it is the same at all [corners](GrantView::corners) of a mix. With linear
    /// operands, it is then the same for every mix. So a ratio is not read with one mix's CPUs and another's GPUs.
    fn at_corners(&mut self, id: Id) -> Option<Interval<'e>> {
        let corners = self.grant_view.as_ref()?.corners()?;
        let is_linear = self.ir.expression(id).operands().into_iter().all(|operand| self.is_linear(operand));
        let view = self.grant_view.take_if(|_| is_linear)?;
        let each = corners.into_iter().map(|totals| {
            self.interval_in(GrantView { totals: Some(totals), ..GrantView::of(view.grant) }, id)
        });
        let all = each.reduce(Interval::hull);
        self.select(view);
        all.filter(|all| all.is_single())
    }

    /// Whether an expression is a sum of totals, each times something that is the same for the whole view.
    fn is_linear(&mut self, id: Id) -> bool {
        let ir = self.ir;
        let is_sum = |id: &Id| ir.choices(*id).overlaps(Choices::SUM);
        if !is_sum(&id) {
            return self.interval(id).is_single();
        }
        let has_linear_form = match ir.expression(id) {
            Expr::Granted(..) => return true,
            Expr::Memoized(_, inner) | Expr::Assumed(_, inner) => return self.is_linear(*inner),
            Expr::First(_) | Expr::Binary(Binary::Arithmetic(Arithmetic::Add | Arithmetic::Subtract), ..) => {
                true
            }
            Expr::Binary(Binary::Arithmetic(Arithmetic::Multiply), a, b) => !(is_sum(a) && is_sum(b)),
            _ => false,
        };
        has_linear_form
            && self.step_budget.count_step().is_some()
            && ir.expression(id).operands().into_iter().all(|operand| self.is_linear(operand))
    }

    fn interval_in(&mut self, view: GrantView<'e>, id: Id) -> Interval<'e> {
        self.select(view);
        self.interval(id)
    }

    pub(super) fn select(&mut self, view: GrantView<'e>) {
        self.grant_view = Some(view);
        self.forget_grant();
    }

    fn at_both_ends(&mut self, id: Id) -> Interval<'e> {
        let is_high = self.grant_view.as_ref().is_some_and(|view| view.is_high);
        let here = Interval::of(self.value(id));
        self.select_end(!is_high);
        here.hull(Interval::of(self.value(id)))
    }
}

fn compare(a: Span, sign: Comparison, b: Span) -> Option<bool> {
    let [first, last] = [a.low.cmp(&b.high), a.high.cmp(&b.low)];
    let is_sure = first == last
        || (sign.holds(first) == sign.holds(last)
            && sign.holds(first) == sign.holds(std::cmp::Ordering::Equal));
    is_sure.then(|| sign.holds(first))
}

fn calculate<'e>(a: Span, operator: Arithmetic, b: Span) -> Interval<'e> {
    if a.is_single() && b.is_single() {
        return operator
            .apply(a.low, b.low)
            .map_or(Interval::Exact(None), |result| Interval::Number(Span::of(result)));
    }
    let divides = matches!(operator, Arithmetic::Divide | Arithmetic::Spread);
    if operator == Arithmetic::Remainder || (divides && b.low <= 0 && b.high >= 0) {
        return Interval::Unknown;
    }
    let corners = [(a.low, b.low), (a.low, b.high), (a.high, b.low), (a.high, b.high)];
    let results = corners
        .map(|(a, b)| operator.apply(a, b).map_or(Interval::Unknown, |n| Interval::Number(Span::of(n))));
    results.into_iter().reduce(Interval::hull).unwrap_or(Interval::Unknown)
}
