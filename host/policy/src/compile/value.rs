//! Compiles the values of keys: literals, templates and arithmetic.

use super::Compiler;
use super::key;
use super::reading::Target;
use super::rule::Body;
use crate::ir::{Arithmetic, Claim, Comparison, Expr, Id, Measure, Unary};
use crate::syntax::template::{self, Formula, Piece};
use crate::syntax::units;
use crate::yaml::{Node, Span};
use crate::{Field, Kind, MILLION, Trait, Value};

/// An expression with the kind of its value.
#[derive(Clone, Copy)]
struct Typed {
    id: Id,
    kind: Kind,
    /// The built-in field, if it is just that.
    field: Option<Field>,
}

impl Typed {
    fn new(id: Id, kind: Kind) -> Self {
        Self { id, kind, field: None }
    }

    /// Whether it is a name that Slurm reads in lower case.
    fn is_folded(&self) -> bool {
        self.field.is_some_and(|field| field.is(Trait::Folded))
    }
}

/// Where a formula stands.
#[derive(Clone, Copy)]
struct Place<'p> {
    span: Span,
    body: &'p Body,
    /// What a number with a unit, or a table's text, is read as.
    unit: Kind,
    in_message: bool,
}

impl Compiler<'_> {
    /// A scalar as a value of this kind.
    pub(super) fn value(&mut self, node: &Node, kind: Kind, body: &Body) -> Option<Id> {
        let b = self.b;
        let unit = if kind.is_number() { kind } else { Kind::Count };
        let place = Place { span: node.span, body, unit, in_message: false };
        let whole = match self.pieces(node)?.as_slice() {
            [Piece::Formula(formula)] if matches!(unit, Kind::Count | Kind::Moment) => {
                self.formula(formula, Place { unit: self.unit_of(formula).unwrap_or(unit), ..place })?
            }
            [Piece::Formula(formula)] => self.formula(formula, place)?,
            pieces => {
                let texts: Vec<_> = pieces
                    .iter()
                    .map(|piece| self.piece(piece, Place { unit: Kind::Count, ..place }))
                    .collect();
                Typed::new(b.join(texts.into_iter().collect::<Option<Vec<_>>>()?), Kind::Text)
            }
        };
        self.convert(whole, kind, node.span)
    }

    /// A scalar as a message, in which what has no value prints as `none`.
    pub(super) fn message(&mut self, node: &Node, body: &Body) -> Option<Id> {
        let b = self.b;
        let place = Place { span: node.span, body, unit: Kind::Count, in_message: true };
        if self.reader.text(node)?.trim().is_empty() {
            return self.reader.fail(node.span, "the message is empty");
        }
        let texts: Vec<_> = self.pieces(node)?.iter().map(|piece| self.piece(piece, place)).collect();
        let or_none =
            |text: Id| if b.literal(text).is_some() { text } else { b.first([text, b.constant("none")]) };
        Some(b.join(texts.into_iter().map(|text| text.map(or_none)).collect::<Option<Vec<_>>>()?))
    }

    /// The value of `Holds`.
    pub(super) fn comparison(
        &mut self,
        node: &Node,
        is_requirement: bool,
        body: &mut Body,
    ) -> Option<(Id, Claim)> {
        let b = self.b;
        let parsed = template::comparison(self.reader.text(node)?);
        let (left, sign, right) = parsed.map_err(|error| self.reader.error(node.span, error)).ok()?;
        let is_order = !matches!(sign, Comparison::Equal | Comparison::NotEqual);
        body.measure = match (is_order, is_requirement) {
            (false, _) => Measure::Exact,
            (true, false) => Measure::Bound,
            (true, true) => Measure::EachNode,
        };
        let unit = self.unit_of_both(&left, &right).unwrap_or(Kind::Count);
        let words = format!("{} to be {}{}", self.in_words(&left), sign.in_words(), self.in_words(&right));
        let place = Place { span: node.span, body, unit, in_message: false };
        let (left, right) = (self.formula(&left, place), self.formula(&right, place));
        let sides = [left?, right?];
        for [side, other] in [sides, [sides[1], sides[0]]] {
            if let (Some(field), Some(literal)) = (side.field, b.literal(other.id))
                && (literal.as_number().is_some() || field.is(Trait::Keywords))
            {
                self.check_literal(Some(field), &literal, node.span, false)?;
            }
        }
        let sides = [sides, [sides[1], sides[0]]].map(|[side, other]| {
            let respelled = other.field.filter(|field| field.is(Trait::Keywords)).zip(b.literal(side.id));
            let respelled = respelled.and_then(|(field, literal)| field.normal(Some(&literal)));
            Typed { id: respelled.map_or(side.id, |text| b.constant(text)), ..side }
        });
        let kind = match sides.map(|side| side.kind) {
            kinds if is_order || kinds.iter().any(|kind| kind.is_number()) => unit,
            _ => Kind::Text,
        };
        let is_folded = kind == Kind::Text && sides.iter().any(Typed::is_folded);
        let [left, right] = sides.map(|side| {
            self.convert(side, kind, node.span).map(|id| if is_folded { b.lower(id) } else { id })
        });
        Some((b.compare(left?, sign, right?), Claim::Comparison(left?, sign, right?, kind, words)))
    }

    fn pieces<'n>(&mut self, node: &'n Node) -> Option<Vec<Piece<'n>>> {
        template::pieces(self.reader.text(node)?).map_err(|error| self.reader.error(node.span, error)).ok()
    }

    fn piece(&mut self, piece: &Piece<'_>, place: Place<'_>) -> Option<Id> {
        match piece {
            Piece::Literal(text) => Some(self.b.constant(*text)),
            Piece::Formula(formula) => {
                let value = self
                    .formula(formula, Place { unit: self.unit_of(formula).unwrap_or(place.unit), ..place })?;
                self.convert(value, Kind::Text, place.span)
            }
        }
    }

    /// The unit of the first time, size or fraction that a formula reads.
    fn unit_of(&self, formula: &Formula<'_>) -> Option<Kind> {
        let kind = match formula {
            Formula::Operation(_, left, right) => self.unit_of_both(left, right)?,
            Formula::Name(name, None) => match key::viewed(name, |name| self.target(name, None))?.1 {
                Target::Builtin(field) => field.kind(),
                Target::Guest(extension, hook) => self.guest_kind(extension, hook),
                _ => return None,
            },
            _ => return None,
        };
        (kind.is_number() && kind != Kind::Count).then_some(kind)
    }

    /// Beside a time limit, `1h` is minutes even where the formula reads a date too.
    fn unit_of_both(&self, left: &Formula<'_>, right: &Formula<'_>) -> Option<Kind> {
        [left, right].into_iter().filter_map(|side| self.unit_of(side)).min_by_key(|it| *it == Kind::Moment)
    }

    fn formula(&mut self, formula: &Formula<'_>, place: Place<'_>) -> Option<Typed> {
        let b = self.b;
        match formula {
            Formula::Quantity("unlimited" | "all") => {
                Some(Typed::new(b.constant(crate::UNLIMITED), place.unit))
            }
            // Among dates, a bare number is seconds, and so is what `7d` comes to.
            Formula::Quantity(text)
                if place.unit == Kind::Moment
                    && let Some(seconds) = text.parse().ok().or_else(|| units::seconds(text)) =>
            {
                Some(Typed::new(b.constant(seconds), place.unit))
            }
            Formula::Quantity(text) | Formula::Hyphenated(text)
                if place.unit == Kind::Moment && text.matches('-').count() > 1 =>
            {
                Some(Typed::new(b.constant(self.reader.parse_as(text, place.span, place.unit)?), place.unit))
            }
            Formula::Quantity(text) => {
                Some(Typed::new(b.constant(self.reader.parse_as(text, place.span, place.unit)?), place.unit))
            }
            Formula::Hyphenated(text) => match text.split_once('-').filter(|_| place.unit != Kind::Minutes) {
                Some((left, right)) => self.operation(
                    Arithmetic::Subtract,
                    [&Formula::Quantity(left), &Formula::Quantity(right)],
                    place,
                ),
                None => self.formula(&Formula::Quantity(text), place),
            },
            Formula::Quoted(text) => Some(Typed::new(b.constant(*text), Kind::Text)),
            Formula::Capture(index) => match place.body.captures.get(*index) {
                Some(capture) => {
                    self.used_captures.insert(*index);
                    Some(Typed::new(*capture, Kind::Text))
                }
                None => self.reader.fail_with(
                    place.span,
                    format!("`${{{index}}}` is no capture of a pattern before it"),
                    "mark a part of a `RegexMatch` pattern in this rule with `(` and `)`",
                ),
            },
            Formula::Name(name, Some(index)) if self.tables.contains_key(*name) => {
                self.look_up(name, index, place)
            }
            Formula::Name(name, index) => self.field(name, *index, place),
            Formula::Operation(operator, left, right) => self.operation(*operator, [left, right], place),
        }
    }

    fn operation(
        &mut self,
        operator: Arithmetic,
        operands: [&Formula<'_>; 2],
        place: Place<'_>,
    ) -> Option<Typed> {
        let b = self.b;
        let [left, right] = operands.map(|operand| self.formula(operand, place));
        let operands = [left?, right?];
        if place.unit == Kind::Fraction || operands.iter().any(|operand| operand.kind == Kind::Fraction) {
            return self.reader.fail_with(
                place.span,
                "arithmetic is on whole numbers, not fractions",
                "use `CpusPerNode`",
            );
        }
        let [left, right] = operands.map(|operand| self.convert(operand, place.unit, place.span));
        let (left, right) = (left?, right?);
        let number = |id| b.literal(id)?.as_number();
        let id = match number(left).zip(number(right)).map(|(left, right)| operator.apply(left, right)) {
            Some(Some(result)) => b.constant(result),
            _ => b.arithmetic(left, operator, right),
        };
        Some(Typed::new(id, place.unit))
    }

    fn field(&mut self, name: &str, index: Option<&str>, place: Place<'_>) -> Option<Typed> {
        let Some((view, target)) = key::viewed(name, |name| self.target(name, index)) else {
            self.unknown_name(name, index, place.span);
            return None;
        };
        let reading = self.read(view, &target, place.body)?;
        self.mention_counted(&target, place.span);
        self.watches_updates |= reading.field == Some(Field::Event) && !place.in_message;
        let noun = self.noun(&target);
        let id = match target {
            Target::Variable(name) if reading.is_passing && !place.in_message => {
                self.remember(&crate::judge::variables::as_given(&name), reading.low)
            }
            Target::Spank { name, is_secret: true } if !place.in_message => {
                self.remember(&crate::spank::field(&name), reading.low)
            }
            Target::Builtin(_) if reading.is_passing => {
                let help = "test it with `ScriptRegexMatch`, and use a capture";
                return self.reader.fail_with(place.span, "the whole script cannot be a value", help);
            }
            _ => reading.low,
        };
        self.ir.named.entry(id).or_insert((reading.field, noun));
        Some(Typed { id, kind: reading.kind, field: reading.field })
    }

    fn unknown_name(&mut self, name: &str, index: Option<&str>, span: Span) {
        if index.is_some() {
            let families = self.tables.keys().map(AsRef::as_ref).chain([
                "Gres",
                "GresPerJob",
                "Licenses",
                "Env",
                "Count",
                "Spank",
            ]);
            return self.reader.unknown(span, "table", name, families);
        }
        let mut names = key::VIEWS.iter().filter_map(|(view, _)| name.strip_prefix(view));
        if names.any(|bare| self.points_to_a_field(span, "field", name, bare)) {
            return;
        }
        let readable = self.readable();
        let names = readable.iter().flat_map(|(name, _)| key::VIEWS.map(|(view, _)| format!("{view}{name}")));
        self.reader.unknown(span, "field", name, names);
    }

    fn look_up(&mut self, table: &str, index: &str, place: Place<'_>) -> Option<Typed> {
        let formula = match template::capture(index).filter(|index| *index < place.body.captures.len()) {
            Some(capture) => Formula::Capture(capture),
            None => template::formula(index).map_err(|error| self.reader.error(place.span, error)).ok()?,
        };
        let key = self.formula(&formula, Place { unit: Kind::Count, ..place })?;
        let table = self.map_table(table, key.is_folded(), place.span)?;
        let key = self.convert(key, Kind::Text, place.span)?;
        Some(Typed::new(self.b.unary(Unary::Lookup(table), key), Kind::Text))
    }

    fn convert(&mut self, value: Typed, kind: Kind, span: Span) -> Option<Id> {
        let b = self.b;
        match (value.kind, kind) {
            (from, to) if from == to || (from.is_text() && to.is_text()) => Some(value.id),
            (from, to) if to.is_text() => Some(b.unary(Unary::Show(from), value.id)),
            (from, to) if from.is_text() => match (b.literal(value.id), b.get(value.id)) {
                (Some(Value::Text(text)), _) => Some(b.constant(self.reader.parse_as(&text, span, to)?)),
                (_, Expr::Unary(Unary::Lookup(table), key)) if to == Kind::Moment => {
                    let seconds = b.unary(Unary::Lookup(self.table_of_dates(table, span)?), key);
                    Some(b.unary(Unary::Parse(to), seconds))
                }
                (_, Expr::Unary(Unary::Lookup(table), _)) => {
                    self.check_table_values(table, to, span).map(|()| b.unary(Unary::Parse(to), value.id))
                }
                _ => Some(b.unary(Unary::Parse(to), value.id)),
            },
            (Kind::Count, Kind::Fraction) => {
                Some(b.arithmetic(value.id, Arithmetic::Multiply, b.constant(MILLION)))
            }
            (Kind::Flag | Kind::Fraction, _) | (_, Kind::Flag | Kind::Fraction) => self
                .reader
                .fail(span, format!("expected {}, but this is {}", kind.describe(), value.kind.describe())),
            _ => Some(value.id),
        }
    }
}
