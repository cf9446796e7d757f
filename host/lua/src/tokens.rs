//! Finds the words and string literals in Lua source, which tell what a script may need before it runs.

/// A word or a literal, with its place.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Token<'t> {
    /// A literal is without its quotes; its escapes are left as they are.
    pub text: &'t str,
    pub is_literal: bool,
    /// The offset of `text` in the source.
    pub at: usize,
}

impl Token<'_> {
    /// Whether the source indexes the token before this one with it: `table.name` or `table["name"]`.
    pub(crate) fn is_member_of(&self, before: &Self, source: &str) -> bool {
        let between = source[before.at + before.text.len()..self.at].trim_matches([' ', '"', '\'']);
        between == if self.is_literal { "[" } else { "." }
    }

    /// Whether this is a literal with which the source calls the word before it: `f "text"` or `f("text")`.
    pub(crate) fn is_argument_of(&self, before: &Self, source: &str) -> bool {
        let between = &source[before.at + before.text.len()..self.at];
        let opening = between.trim_start_matches(|letter: char| letter == '(' || letter.is_whitespace());
        self.is_literal
            && !before.is_literal
            && (matches!(opening, "\"" | "'") || long_brackets(opening).is_some())
    }
}

/// The tokens outside comments. Source that Lua would refuse gives some tokens too.
pub(super) fn of(source: &str) -> Vec<Token<'_>> {
    let is_word = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    let (mut tokens, mut at) = (Vec::new(), 0);
    while let Some(first) = source[at..].chars().next() {
        let rest = &source[at..];
        let mut found = |skipped: usize, length: usize, is_literal| {
            tokens.push(Token { text: &rest[skipped..skipped + length], is_literal, at: at + skipped });
        };
        at += if let Some(comment) = rest.strip_prefix("--") {
            let line = || comment.find(['\n', '\r']).unwrap_or(comment.len());
            2 + long_brackets(comment).map_or_else(line, |(bracket, inside)| 2 * bracket + inside)
        } else if let Some((bracket, inside)) = long_brackets(rest) {
            found(bracket, inside, true);
            2 * bracket + inside
        } else if first == '"' || first == '\'' {
            let inside = quoted(&rest[1..], first);
            found(1, inside, true);
            inside + 2
        } else if is_word(first) {
            let length = rest.find(|letter| !is_word(letter)).unwrap_or(rest.len());
            found(0, length, false);
            length
        } else {
            first.len_utf8()
        };
        at = at.min(source.len());
    }
    tokens
}

/// If the text starts with `[[` or `[==[`, the lengths of that bracket and of what it encloses.
fn long_brackets(text: &str) -> Option<(usize, usize)> {
    let after = text.strip_prefix('[')?;
    let level = &after[..after.len() - after.trim_start_matches('=').len()];
    let inside = after[level.len()..].strip_prefix('[')?;
    Some((level.len() + 2, inside.find(&format!("]{level}]")).unwrap_or(inside.len())))
}

/// The length of the text up to its closing quote.
fn quoted(text: &str, quote: char) -> usize {
    let mut is_escaped = false;
    let is_end = |letter| {
        let ends = letter == quote && !is_escaped;
        is_escaped = letter == '\\' && !is_escaped;
        ends
    };
    text.find(is_end).unwrap_or(text.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_call_has_an_argument() {
        let is_call = |source| of(source)[1].is_argument_of(&of(source)[0], source);
        assert!(["f 'a'", "f(\"a\")", "f (\n[=[a]=])"].into_iter().all(is_call));
        assert!(!["f = { 'a' }", "f = 'a'", "f['a']", "f(a)", "'f' 'a'"].into_iter().any(is_call));
    }

    #[test]
    fn comments_are_skipped_and_literals_kept_whole() {
        let cases = [
            ("a.b_1('x y')", "a b_1 <x y>"),
            ("-- it's \"a\"\nb --[==[ ]] c\n]==] d", "b d"),
            (r#"x = "a\"--b\\" .. [[é"]] t[u[1]]"#, r#"x <a\"--b\\> <é"> t u 1"#),
            ("a 'open", "a <open>"),
            ("a --[[ open", "a"),
        ];
        for (source, expected) in cases {
            let show = |token: &Token<'_>| {
                if token.is_literal { format!("<{}>", token.text) } else { token.text.to_owned() }
            };
            assert_eq!(of(source).iter().map(show).collect::<Vec<_>>().join(" "), expected);
        }
    }
}
