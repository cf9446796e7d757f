//! The syntax of `${…}` and of `Holds`.

use super::operators::{Arithmetic, Comparison};

/// The most operands and brackets in one expression. It bounds the evaluator's depth.
const LARGEST: usize = 128;

/// A part of a value or message.
#[derive(Debug, PartialEq)]
pub(crate) enum Piece<'t> {
    Literal(&'t str),
    Formula(Formula<'t>),
}

/// What stands inside `${…}`.
#[derive(Debug, PartialEq)]
pub(crate) enum Formula<'t> {
    /// A number, perhaps with a unit, which only its surroundings can explain: `90m`.
    Quantity(&'t str),
    /// Days and hours where a time is wanted (`2-0`), and anywhere else a subtraction.
    Hyphenated(&'t str),
    Quoted(&'t str),
    Capture(usize),
    /// A field or table, and what is in the square brackets after it.
    Name(&'t str, Option<&'t str>),
    Operation(Arithmetic, Box<Self>, Box<Self>),
}

/// Splits text at each `${…}`. `$${` stands for the two characters themselves.
pub(crate) fn pieces(mut text: &str) -> Result<Vec<Piece<'_>>, String> {
    let mut pieces = Vec::new();
    while let Some((before, rest)) = text.split_once("${") {
        if let Some(before) = before.strip_suffix('$') {
            pieces.extend([Piece::Literal(before), Piece::Literal("${")]);
            text = rest;
            continue;
        }
        let (inside, after) = to_closing_brace(rest).ok_or("`${` is never closed")?;
        pieces.extend([Piece::Literal(before), Piece::Formula(inside_braces(inside)?)]);
        text = after;
    }
    pieces.push(Piece::Literal(text));
    pieces.retain(|piece| *piece != Piece::Literal(""));
    Ok(pieces)
}

/// Reads one expression.
pub(crate) fn formula(text: &str) -> Result<Formula<'_>, String> {
    let mut parser = Parser { rest: text, size: 0 };
    let formula = parser.sum()?;
    parser.end().map(|()| formula)
}

/// Reads two expressions with a comparison between them.
pub(crate) fn comparison(text: &str) -> Result<(Formula<'_>, Comparison, Formula<'_>), String> {
    let mut parser = Parser { rest: text, size: 0 };
    let left = parser.sum()?;
    let sign = Comparison::ALL.into_iter().find(|sign| parser.take(sign.sign()));
    let sign = sign.ok_or_else(|| parser.expected("one of < <= > >= == !="))?;
    let right = parser.sum()?;
    parser.end().map(|()| (left, sign, right))
}

/// The capture that a digit standing alone names.
pub(crate) fn capture(text: &str) -> Option<usize> {
    if let [digit @ b'0'..=b'9'] = text.trim().as_bytes() { Some(usize::from(digit - b'0')) } else { None }
}

fn inside_braces(text: &str) -> Result<Formula<'_>, String> {
    capture(text).map_or_else(|| formula(text), |index| Ok(Formula::Capture(index)))
}

/// Splits text at the `}` that closes a `${` before it.
fn to_closing_brace(text: &str) -> Option<(&str, &str)> {
    let mut open = 1_usize;
    let (end, _) = text.match_indices(['{', '}']).find(|(at, brace)| {
        open += usize::from(*brace == "{" && text[..*at].ends_with('$'));
        open -= usize::from(*brace == "}");
        open == 0
    })?;
    Some((&text[..end], &text[end + 1..]))
}

fn in_word(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '.' | ':')
}

struct Parser<'t> {
    rest: &'t str,
    size: usize,
}

type Parsed<'t> = Result<Formula<'t>, String>;

impl<'t> Parser<'t> {
    fn sum(&mut self) -> Parsed<'t> {
        let first = self.hyphenated().map_or_else(|| self.product(), Ok)?;
        self.chain(first, [("+", Arithmetic::Add), ("-", Arithmetic::Subtract)], Self::product)
    }

    /// Two numbers with only a hyphen between them, unless the second starts a product.
    fn hyphenated(&mut self) -> Option<Formula<'t>> {
        let text = self.rest.trim_start();
        let clock = text.trim_start_matches(|letter: char| letter.is_ascii_digit());
        let clock = clock.strip_prefix('-').filter(|_| clock.len() < text.len())?;
        let rest = clock.trim_start_matches(|letter: char| letter.is_ascii_digit() || letter == ':');
        if rest.len() == clock.len() || rest.starts_with(in_word) || rest.trim_start().starts_with(['*', '/'])
        {
            return None;
        }
        (self.rest, self.size) = (rest, self.size + 2);
        (self.size <= LARGEST).then(|| Formula::Hyphenated(&text[..text.len() - rest.len()]))
    }

    fn product(&mut self) -> Parsed<'t> {
        let first = self.operand()?;
        self.chain(first, [("*", Arithmetic::Multiply), ("/", Arithmetic::Divide)], Self::operand)
    }

    fn chain(
        &mut self,
        mut left: Formula<'t>,
        operators: [(&str, Arithmetic); 2],
        operand: fn(&mut Self) -> Parsed<'t>,
    ) -> Parsed<'t> {
        while let Some((_, operator)) = operators.into_iter().find(|(sign, _)| self.take(sign)) {
            left = Formula::Operation(operator, left.into(), operand(self)?.into());
        }
        Ok(left)
    }

    fn grow(&mut self, parts: usize) -> Result<(), String> {
        self.size += parts;
        if self.size > LARGEST {
            Err(format!("the expression has more than {LARGEST} parts"))
        } else {
            Ok(())
        }
    }

    fn operand(&mut self) -> Parsed<'t> {
        self.grow(1)?;
        if self.take("-") {
            return Ok(Formula::Operation(
                Arithmetic::Subtract,
                Formula::Quantity("0").into(),
                self.operand()?.into(),
            ));
        }
        if self.take("(") {
            let inner = self.sum()?;
            return self.require(")").map(|()| inner);
        }
        if self.take("${") {
            let digit = self.rest.split_once('}').and_then(|(inside, _)| capture(inside));
            let inner = self.sum()?;
            return self.require("}").map(|()| digit.map_or(inner, Formula::Capture));
        }
        if let Some(quote) = ['"', '\''].into_iter().find(|quote| self.take(&quote.to_string())) {
            return self.until(quote).map(Formula::Quoted);
        }
        self.word()
    }

    fn word(&mut self) -> Parsed<'t> {
        let mut end = self.rest.find(|letter| !in_word(letter)).unwrap_or(self.rest.len());
        // A table's name may hold hyphens, and is told from a subtraction by its case and its bracket.
        let hyphenated = self.rest.trim_start_matches(|letter: char| {
            letter.is_lowercase() || letter.is_ascii_digit() || "_-".contains(letter)
        });
        if hyphenated.starts_with('[') && self.rest.starts_with(char::is_lowercase) {
            end = self.rest.len() - hyphenated.len();
        }
        let (word, rest) = self.rest.split_at(end);
        if word.is_empty() {
            return Err(self.expected("a number, a field or `(`"));
        }
        self.rest = rest;
        match word {
            "min" if self.take("(") => self.arguments(Arithmetic::Min),
            "max" if self.take("(") => self.arguments(Arithmetic::Max),
            "unlimited" | "all" => Ok(Formula::Quantity(word)),
            _ if word.starts_with(|letter: char| letter.is_ascii_digit() || letter == '.') => {
                Ok(Formula::Quantity(word))
            }
            _ if self.take("[") => self.index().map(|index| Formula::Name(word, Some(index))),
            _ => Ok(Formula::Name(word, None)),
        }
    }

    fn arguments(&mut self, operator: Arithmetic) -> Parsed<'t> {
        let mut result = self.sum()?;
        while self.take(",") {
            result = Formula::Operation(operator, result.into(), self.sum()?.into());
        }
        self.require(")").map(|()| result)
    }

    /// The text up to the `]` that closes the `[` just read.
    fn index(&mut self) -> Result<&'t str, String> {
        let mut depth = 1;
        for (at, letter) in self.rest.char_indices() {
            depth += i32::from(letter == '[') - i32::from(letter == ']');
            if depth > 8 {
                return Err("square brackets are nested more than 8 deep".into());
            }
            if depth == 0 {
                let index = self.rest[..at].trim();
                self.rest = &self.rest[at + 1..];
                // A table's key is an expression too, which is read later.
                self.grow(index.matches(['+', '-', '*', '/', '(', ',', '[', '{']).count())?;
                return Ok(index);
            }
        }
        Err("`[` is never closed".into())
    }

    fn until(&mut self, closing: char) -> Result<&'t str, String> {
        let (inside, rest) =
            self.rest.split_once(closing).ok_or_else(|| format!("a closing `{closing}` is missing"))?;
        self.rest = rest;
        Ok(inside)
    }

    fn take(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn require(&mut self, token: &str) -> Result<(), String> {
        if self.take(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    fn end(&self) -> Result<(), String> {
        if self.rest.trim().is_empty() { Ok(()) } else { Err(self.expected("one of + - * /")) }
    }

    fn expected(&self, what: &str) -> String {
        match self.rest.trim() {
            "" => format!("expected {what} at the end of the expression"),
            rest => format!("expected {what} before `{rest}`"),
        }
    }
}
