//! Compiles `RegexMatch` and `Glob` tests, and the captures that they offer to the rest of a body.

use super::Compiler;
use super::key::{Suffix, View};
use super::reading::Reading;
use super::rule::Body;
use super::test::Tested;
use crate::ir::{Check, Expr, Id, Unary};
use crate::syntax::pattern::{self, Pattern};
use crate::yaml::Node;
use crate::{Kind, Text};

/// A capture is named by one digit.
const MAX_CAPTURES: usize = 10;

const PATTERN_SIZE: usize = 128 << 20;

impl Compiler<'_> {
    pub(super) fn patterns(
        &mut self,
        tested: &Tested<'_>,
        suffix: Suffix,
        body: &mut Body,
    ) -> Option<(Id, Check)> {
        let b = self.b;
        let compiled: Vec<_> =
            tested.entry.value.items().iter().map(|item| self.pattern(tested, item, suffix)).collect();
        let (patterns, texts): (Vec<_>, _) =
            compiled.into_iter().collect::<Option<Vec<_>>>()?.into_iter().unzip();
        let is_whole = tested.reading.kind.is_list() && matches!(tested.view, View::Request | View::Record);
        let kind = if is_whole { Kind::Text } else { tested.reading.kind };
        let tested = Tested { reading: Reading { kind, ..tested.reading.clone() }, ..*tested };
        let matches = |text| b.any(patterns.iter().map(|pattern| b.unary(Unary::Matches(*pattern), text)));
        if suffix == Suffix::RegexMatch {
            let low = tested.reading.low;
            let text =
                if kind.is_list() { b.add(Expr::Find(kind, low, matches(b.add(Expr::Member)))) } else { low };
            self.offer_captures(&tested, &patterns, text, body);
        }
        Some((self.holds(&tested, matches), Check::Matches(texts)))
    }

    /// Where these patterns fail or capture less, the captures of an earlier one stand.
    fn offer_captures(&self, tested: &Tested<'_>, patterns: &[usize], text: Id, body: &mut Body) {
        let b = self.b;
        let most = patterns.iter().map(|pattern| self.ir.patterns[*pattern].captures()).max().unwrap_or(0);
        let count = most.min(MAX_CAPTURES);
        body.captures.resize(count.max(body.captures.len()), Id::NONE);
        for (index, offered) in body.captures.iter_mut().enumerate().take(count) {
            let each = patterns.iter().map(|pattern| {
                (b.unary(Unary::Matches(*pattern), text), b.unary(Unary::Capture(*pattern, index), text))
            });
            let own = self.capture_at_submit(tested, &format!(" ({index})"), b.cases(each, Id::NONE));
            *offered = b.first([own, *offered]);
        }
    }

    fn pattern(&mut self, tested: &Tested<'_>, node: &Node, suffix: Suffix) -> Option<(usize, Text)> {
        let text = self.reader.text(node)?;
        let escaped = if suffix == Suffix::Glob { "\\${" } else { "%${" };
        if text.replace(escaped, "").contains("${") {
            return self.reader.fail_with(
                node.span,
                "a pattern is compiled at load, so it cannot hold `${…}`",
                format!("capture that part, and compare `${{1}}` with `Holds`; or write `{escaped}` for the characters"),
            );
        }
        let index = self.compiled(text, suffix).map_err(|error| self.reader.error(node.span, error)).ok()?;
        if let Some(help) = pattern::mistaken_for_regex(text).filter(|_| suffix == Suffix::RegexMatch) {
            self.reader.warn(node.span, "this is a Lua pattern, but looks like a regular expression", help);
        }
        if tested.reading.is_folded() && needs_a_capital(text) {
            let message = "this field is read in lower case, so a capital never matches";
            self.reader.warn(node.span, message, "write it in lower case");
        }
        Some((index, text.clone()))
    }

    /// The index of a pattern. Each is compiled once, however many rules use it.
    pub(super) fn compiled(&mut self, text: &Text, suffix: Suffix) -> Result<usize, String> {
        if let Some(known) = self.patterns.get(&(suffix, text.clone())) {
            return Ok(*known);
        }
        if self.pattern_size > PATTERN_SIZE {
            return Err(format!("the policy's patterns take more than {} MiB in all", PATTERN_SIZE >> 20));
        }
        let pattern = if suffix == Suffix::Glob { Pattern::glob(text) } else { Pattern::lua(text) };
        let (pattern, index) =
            (pattern.map_err(|error| format!("the pattern {error}"))?, self.ir.patterns.len());
        self.pattern_size += pattern.size();
        self.ir.patterns.push(pattern);
        self.patterns.insert((suffix, text.clone()), index);
        Ok(index)
    }
}

/// Whether a pattern has a capital letter outside any set or class.
fn needs_a_capital(pattern: &str) -> bool {
    pattern.match_indices(|letter: char| letter.is_ascii_uppercase()).any(|(at, _)| {
        let before = &pattern[..at];
        !before.ends_with('%') && before.rfind('[') <= before.rfind(']')
    })
}
