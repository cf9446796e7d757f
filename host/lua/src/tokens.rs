//! Cuts Lua source into tokens, which tell what a script may need before it runs.

/// A word, a string literal or a symbol, with its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Token<'t> {
    /// A literal is without its quotes; its escapes are left as they are.
    pub text: &'t str,
    pub is_literal: bool,
    /// The offset of `text` in the source.
    pub at: usize,
}

impl Token<'_> {
    /// Whether it is one of these words or symbols, which have spaces between them.
    pub(super) fn is(&self, options: &str) -> bool {
        !self.is_literal && options.split(' ').any(|option| option == self.text)
    }

    pub(super) fn is_word(&self) -> bool {
        !self.is_literal && self.text.starts_with(is_in_word)
    }
}

/// If the tokens start with these, each [one of some options](Token::is), the tokens after them.
pub(super) fn after<'s, 't>(tokens: &'s [Token<'t>], start: &[&str]) -> Option<&'s [Token<'t>]> {
    let (first, rest) = tokens.split_at_checked(start.len())?;
    first.iter().zip(start).all(|(token, options)| token.is(options)).then_some(rest)
}

/// The tokens from each place to the end.
pub(super) fn tails<'s, 't>(tokens: &'s [Token<'t>]) -> impl Iterator<Item = &'s [Token<'t>]> {
    (0..tokens.len()).map(|start| &tokens[start..])
}

/// If the tokens start with `.name` or `["name"]`, the name and the tokens after that.
pub(super) fn member<'s, 't>(tokens: &'s [Token<'t>]) -> Option<(&'s Token<'t>, &'s [Token<'t>])> {
    match tokens {
        [dot, name, rest @ ..] if dot.is(".") && name.is_word() => Some((name, rest)),
        [open, name, close, rest @ ..] if open.is("[") && name.is_literal && close.is("]") => {
            Some((name, rest))
        }
        _ => None,
    }
}

fn is_in_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

/// The tokens outside comments. Source that Lua would refuse gives some tokens too.
pub(super) fn of(source: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut at) = (Vec::new(), 0);
    while let Some(first) = source[at..].chars().next() {
        let rest = &source[at..];
        let mut found = |skipped: usize, length: usize| {
            let text = &rest[skipped..skipped + length];
            tokens.push(Token { text, is_literal: skipped > 0, at: at + skipped });
            2 * skipped + length
        };
        at += if let Some(comment) = rest.strip_prefix("--") {
            let line = || comment.find(['\n', '\r']).unwrap_or(comment.len());
            2 + long_brackets(comment).map_or_else(line, |(bracket, inside)| 2 * bracket + inside)
        } else if let Some((bracket, inside)) = long_brackets(rest) {
            found(bracket, inside)
        } else if first == '"' || first == '\'' {
            found(1, quoted(&rest[1..], first))
        } else if is_in_word(first) {
            found(0, rest.find(|letter| !is_in_word(letter)).unwrap_or(rest.len()))
        } else if first.is_ascii_punctuation() {
            found(
                0,
                ["...", "..", "==", "~=", "<=", ">="]
                    .iter()
                    .find(|it| rest.starts_with(*it))
                    .map_or(1, |it| it.len()),
            )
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
    fn comments_are_skipped_and_literals_kept_whole() {
        let cases = [
            ("a.b_1('x y')", "a . b_1 ( <x y> )"),
            ("-- it's \"a\"\nb --[==[ ]] c\n]==] d", "b d"),
            (r#"x = "a\"--b\\" .. [[é"]] t[u[1]]"#, r#"x = <a\"--b\\> .. <é"> t [ u [ 1 ] ]"#),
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
