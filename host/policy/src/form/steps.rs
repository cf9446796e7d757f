//! The expressions of a form again, each as the quickest step that gives its value.

use super::fold::{Fold, Rest};
use super::{Binary, CHOICES, Comparison, Expr, Form, Id, Source, Unary};
use crate::job::set::FieldSet;
use crate::{Field, Kind, Text, Value};

/// An expression of fewer nodes than this is worked out as soon as it could be told to be needless.
const WORTH_SKIPPING: usize = 5;

/// How to get the value of one expression. Most stand for several nodes that often come together.
#[derive(Clone)]
#[repr(u8)]
pub(crate) enum Step {
    Constant(Option<Value>),
    /// A field of the job as it stands.
    Field(Field),
    /// Whether the job as it stands has any of these fields, or has none.
    Has(FieldSet, bool),
    /// A field of the job as it stands, or else another value.
    FieldOr(Field, Id),
    /// The partition or QOS being tried, by its place in [`CHOICES`], or else another value.
    ChosenOr(usize, Id),
    /// Whether a text is this one.
    IsText(Id, Text),
    /// How a number compares with this one.
    Bound(Id, Comparison, i64),
    /// Whether a number is missing or does not compare so.
    NotBound(Id, Comparison, i64),
    /// See [`Expr::Shared`].
    Shared(usize, Id),
    /// Whether a list has this name.
    Lists(Kind, Id, Text),
    /// The value of `then` while the job as it stands, or the request, has none of the fields.
    Unless {
        source: Source,
        fields: FieldSet,
        then: Id,
        otherwise: Id,
    },
    /// The expression as the form has it.
    Plain(Expr),
}

/// A step for each expression, at its index, and after them those that the first refer to.
pub(super) fn steps(form: &Form, folds: [(Source, &[Option<Fold>]); 2]) -> Vec<Step> {
    let count = form.expressions.len();
    let mut steps = Steps { form, own: Vec::with_capacity(count), further: Vec::new() };
    let mut sizes: Vec<usize> = Vec::with_capacity(count);
    for (index, expression) in form.expressions.iter().enumerate() {
        let own = if let Expr::Binary(Binary::Edit(..), ..) = expression { WORTH_SKIPPING } else { 1 };
        sizes.push(expression.operands().iter().map(|id| sizes[id.index()]).fold(own, usize::saturating_add));
        let mut step = steps.fused(expression).unwrap_or_else(|| Step::Plain(expression.clone()));
        if sizes[index] >= WORTH_SKIPPING && matches!(step, Step::Plain(_)) {
            for (source, folds) in folds {
                if let Some(fold) = &folds[index] {
                    step = steps.guarded(step, source, fold);
                }
            }
        }
        steps.own.push(step);
    }
    steps.own.extend(steps.further);
    steps.own
}

struct Steps<'f> {
    form: &'f Form,
    own: Vec<Step>,
    further: Vec<Step>,
}

impl Steps<'_> {
    fn add(&mut self, step: Step) -> Id {
        self.further.push(step);
        Id(self.form.expressions.len() + self.further.len() - 1)
    }

    fn guarded(&mut self, step: Step, source: Source, Fold { fields, rest }: &Fold) -> Step {
        let then = match rest {
            Rest::Value(value) if fields.is_empty() => return Step::Constant(value.clone()),
            Rest::Value(None) => Id::NONE,
            Rest::Value(Some(Value::Flag(false))) => Id::FALSE,
            Rest::Value(Some(Value::Flag(true))) => Id::TRUE,
            Rest::Value(value) => self.add(Step::Constant(value.clone())),
            Rest::Like(id) => *id,
        };
        Step::Unless { source, fields: *fields, then, otherwise: self.add(step) }
    }

    fn fused(&self, expression: &Expr) -> Option<Step> {
        let step = |id: &Id| &self.own[id.index()];
        Some(match expression {
            Expr::Constant(value) => Step::Constant(value.clone()),
            Expr::Stored(Source::Current, field) => Step::Field(*field),
            // It only adds to a trace.
            Expr::Assumed(_, inner) => step(inner).clone(),
            Expr::Unary(Unary::IsSet, operand) => match self.form.expression(*operand) {
                Expr::Stored(Source::Current, field) => Step::Has(FieldSet::of(*field), true),
                Expr::Find(kind, list, test) if *kind != Kind::Hosts => match step(test) {
                    Step::IsText(member, name) if *self.form.expression(*member) == Expr::Member => {
                        Step::Lists(*kind, *list, name.clone())
                    }
                    _ => return None,
                },
                _ => return None,
            },
            Expr::Unary(Unary::Not, test) => match step(test) {
                Step::Has(fields, has) => Step::Has(*fields, !has),
                Step::Bound(number, comparison, bound) => Step::NotBound(*number, *comparison, *bound),
                _ => return None,
            },
            Expr::Shared(slot, inner) => Step::Shared(*slot, *inner),
            Expr::Any(tests) => {
                let fields = tests.iter().try_fold(FieldSet::default(), |all, test| match step(test) {
                    Step::Has(fields, true) => Some(all.union(*fields)),
                    _ => None,
                });
                Step::Has(fields?, true)
            }
            Expr::First(options) => match (self.form.expression(options[0]), &options[1..]) {
                (Expr::Stored(Source::Current, field), [other]) => Step::FieldOr(*field, *other),
                (Expr::Chosen(field), [other]) => Step::ChosenOr(usize::from(*field == CHOICES[1]), *other),
                _ => return None,
            },
            Expr::Binary(Binary::Compare(comparison), value, wanted) => match (comparison, step(wanted)) {
                (_, Step::Constant(Some(Value::Number(bound)))) => Step::Bound(*value, *comparison, *bound),
                (Comparison::Equal, Step::Constant(Some(Value::Text(text)))) => {
                    Step::IsText(*value, text.clone())
                }
                _ => return None,
            },
            _ => return None,
        })
    }
}
