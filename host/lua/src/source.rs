//! What a script's text tells: which Lua it was written for, what it names, and what it does with a batch script.

use jobweir_policy::script::Mentions;
use jobweir_policy::{Field, Release};

use crate::members;
use crate::tokens::{Token, after, member, tails};

/// A longer string is a message, and no value of an option.
const LONGEST_VALUE: usize = 80;

/// What only Lua 5.3 and 5.4 have in their libraries.
const LATER: [[&str; 3]; 5] = [
    ["table", ".", "unpack pack move"],
    ["math", ".", "tointeger type ult maxinteger mininteger"],
    ["string", ".", "pack unpack packsize"],
    ["utf8", ".", "char charpattern codes codepoint len offset"],
    ["package", ".", "searchers searchpath"],
];
/// Likewise, the functions that only Lua 5.1 has.
const EARLIER: &str = "unpack loadstring setfenv getfenv module";

/// Whether the files use the library of a later Lua, and nothing that only 5.1 has.
pub(super) fn needs_later_lua(files: &[Vec<Token<'_>>]) -> bool {
    let all = || files.iter().flat_map(|tokens| tails(tokens));
    let defines = |name: &[&str]| {
        all().any(|tokens| {
            after(tokens, name).and_then(|rest| after(rest, &["= or"])).is_some()
                || after(tokens, &["function"]).and_then(|rest| after(rest, name)).is_some()
        })
    };
    let is_later = |tokens: &[Token<'_>]| {
        let is_named =
            |name: &[&str; 3]| after(tokens, name).is_some() && !defines(&[name[0], ".", tokens[2].text]);
        let first = |start| after(tokens, start).and_then(<[_]>::first).filter(|token| token.is_literal);
        LATER.iter().any(is_named)
            || first(&[":", "read", "("]).is_some_and(|format| matches!(format.text, "a" | "l" | "L" | "n"))
    };
    let calls = |names| {
        let is_global =
            |tokens: &&[Token<'_>]| !tokens[0].is(". :") && after(&tokens[1..], &[names, "("]).is_some();
        all().filter(is_global).any(|tokens| !defines(&[tokens[1].text]))
    };
    let has_earlier =
        calls(EARLIER) || all().any(|tokens| after(tokens, &["table", ".", "getn maxn"]).is_some());
    // In 5.1, `load` takes no string.
    (all().any(is_later) || calls("load rawlen")) && !has_earlier
}

/// Whether the text may do more with a batch script than ask if there is one.
pub(super) fn reads_batch_script(tokens: &[Token<'_>]) -> bool {
    let only_asks = |at: usize| {
        let Some((_, rest)) = at.checked_sub(1).and_then(|before| member(&tokens[before..])) else {
            return false;
        };
        let is_empty = |token: &Token<'_>| token.is("nil") || token.is_literal && token.text.is_empty();
        let is_a_condition =
            at >= 3 && tokens[at - 3].is("if elseif not") && after(rest, &["then and or )"]).is_some();
        after(rest, &["== ~="]).and_then(<[_]>::first).is_some_and(is_empty) || is_a_condition
    };
    (0..tokens.len()).any(|at| tokens[at].text == "script" && !only_asks(at))
}

pub(super) fn add_mentions(tokens: &[Token<'_>], mentions: &mut Mentions) {
    for tokens in tails(tokens) {
        let token = tokens[0];
        let releases = [Release::KNOWN[0], Release::default()];
        mentions.fields.extend(releases.iter().filter_map(|it| members::field(*it, token.text.as_bytes())));
        mentions.fields.extend((token.text == "user_name").then_some(Field::User));
        if token.text == "environment" {
            let rest = after(&tokens[1..], &["]"]).unwrap_or(&tokens[1..]);
            mentions.variables.extend(member(rest).map(|(name, _)| name.text.into()));
        }
        // The key of a table, as in `{ debug = 30 }`, is a string too.
        let key =
            after(tokens, &["{ , ;"]).filter(|rest| rest.len() > 1 && rest[0].is_word() && rest[1].is("="));
        let text = key.map(|rest| rest[0]).or(token.is_literal.then_some(token));
        mentions.texts.extend(text.filter(|it| it.text.len() <= LONGEST_VALUE).map(|it| it.text.into()));
        mentions.numbers.extend(product(tokens));
    }
}

/// Adds the first words and numbers of a file that the script may read.
pub(super) fn add_data(content: &[u8], mentions: &mut Mentions) {
    const MAX_WORDS: usize = 100;
    let words = content.split(|byte| byte.is_ascii_whitespace() || b"|,;=".contains(byte));
    let words = words.filter(|word| (1..=LONGEST_VALUE).contains(&word.len())).take(MAX_WORDS);
    for word in words.filter_map(|word| str::from_utf8(word).ok()) {
        match word.parse() {
            Ok(number) => mentions.numbers.insert(number),
            Err(_) => mentions.texts.insert(word.into()),
        };
    }
}

/// The value of `48 * 60`, or of a single number, at the start of the tokens.
fn product(tokens: &[Token<'_>]) -> Option<i64> {
    const MAX_FACTORS: usize = 8;
    let factor = |pair: &[Token<'_>]| pair[0].text.parse::<i64>().ok().filter(|_| !pair[0].is_literal);
    let mut total = factor(tokens)?;
    for pair in tokens[1..].chunks_exact(2).take(MAX_FACTORS).take_while(|pair| pair[0].is("*")) {
        total = total.checked_mul(factor(&pair[1..]).unwrap_or(1))?;
    }
    Some(total)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tokens;

    #[test]
    fn a_later_library_is_told_from_code_that_runs_on_both() {
        let is_later = |source| needs_later_lua(&[tokens::of(source)]);
        for source in [
            "x = table.unpack(t)",
            "local unpack = table.unpack x = unpack(t)",
            "x = file:read('a')",
            "x = load('return 1')",
            "n = math.tointeger(1) y = json.load(z)",
        ] {
            assert!(is_later(source), "{source}");
        }
        for source in [
            "local unpack = table.unpack or unpack",
            "function table.pack(...) end x = table.pack(1)",
            "x = table.unpack(t) y = loadstring(s)",
            "x = file:read('*a') y = json.load(z) -- table.move",
        ] {
            assert!(!is_later(source), "{source}");
        }
    }

    #[test]
    fn asking_for_a_batch_script_is_told_from_reading_it() {
        let reads = |source| reads_batch_script(&tokens::of(source));
        assert!(
            !["if j.script == nil or j['script'] ~= '' then", "if not j.script then"].into_iter().any(reads)
        );
        assert!(
            ["x = j.script or ''", "if j.script:find('a') then", "t = {'script'}"].into_iter().all(reads)
        );
    }

    #[test]
    fn constants_are_found() {
        let mut mentions = Mentions::default();
        add_mentions(&tokens::of("t = {debug = 2 * 60, ['a b'] = j.environment.HOME}"), &mut mentions);
        assert_eq!(Vec::from_iter(mentions.numbers), [60, 120]);
        assert_eq!(Vec::from_iter(mentions.texts), ["a b", "debug"]);
        assert_eq!(Vec::from_iter(mentions.variables), ["HOME"]);
    }
}
