//! Lua patterns and shell patterns, translated to automata that run in linear time.

use std::fmt::Write as _;

use regex_automata::meta::Regex;
use regex_automata::util::syntax;

const MAX__LEN: usize = 1024;

/// A compiled pattern.
#[derive(Clone, Debug)]
pub struct Pattern {
    regex: Regex,
    expression: String,
}

impl Pattern {
    /// A Lua pattern, which works on bytes and may match anywhere. The error completes "the pattern …".
    pub fn lua(pattern: &str) -> Result<Self, String> {
        Self::build(pattern, translate_lua)
    }

    /// A shell pattern, which must match the whole text. `*` also matches `/`.
    pub fn glob(pattern: &str) -> Result<Self, String> {
        Self::build(pattern, |pattern| Ok(translate_glob(pattern)))
    }

    /// About how much memory it takes, with the least that matching adds.
    pub fn size(&self) -> usize {
        self.regex.memory_usage() + 4096
    }

    fn build(pattern: &str, translate: fn(&str) -> Result<String, String>) -> Result<Self, String> {
        if pattern.len() > MAX__LEN {
            return Err(format!("is longer than {MAX__LEN} bytes"));
        }
        let expression = translate(pattern)?;
        let regex = Regex::builder()
            .syntax(syntax::Config::new().utf8(false).dot_matches_new_line(true))
            .configure(Regex::config().utf8_empty(false).dfa(false))
            .build(&expression)
            .map_err(|_| "has a set, range or nesting that cannot be compiled")?;
        Ok(Self { regex, expression })
    }

    /// The same pattern in the syntax of the `regex` crates.
    pub fn expression(&self) -> &str {
        &self.expression
    }

    /// Whether the pattern matches.
    pub fn is_match(&self, text: &str) -> bool {
        self.regex.is_match(text)
    }

    /// How many captures it has, the whole match included.
    pub fn captures(&self) -> usize {
        self.regex.captures_len()
    }

    /// A capture of the first match; 0 is the whole match.
    pub fn capture(&self, text: &str, index: usize) -> Option<String> {
        let mut captures = self.regex.create_captures();
        self.regex.captures(text, &mut captures);
        Some(String::from_utf8_lossy(text.as_bytes().get(captures.get_group(index)?.range())?).into_owned())
    }
}

/// If a Lua pattern looks as if it was meant as a regular expression, what to write instead.
pub(crate) fn mistaken_for_regex(pattern: &str) -> Option<&'static str> {
    // Escapes and sets are blanked, since nothing in them is an operator.
    let mut bare = String::new();
    let (mut letters, mut in_set) = (pattern.chars().peekable(), false);
    while let Some(letter) = letters.next() {
        match letter {
            '\\' if letters.peek().is_some_and(|next| "dDwWsSb.-+*?()[]/".contains(*next)) => {
                return Some("Lua escapes with `%`, not `\\`: write `%d`, `%w`, `%s`, `%.`");
            }
            '[' if in_set && letters.peek() == Some(&':') => {
                return Some("Lua's classes are `%d`, `%a`, `%w` and the like");
            }
            '%' => bare.extend(letters.next().map(|_| '_')),
            '[' | ']' => in_set = letter == '[',
            _ => bare.push(if in_set { '_' } else { letter }),
        }
    }
    let follows = |first: fn(char) -> bool, second: fn(char) -> bool| {
        bare.chars().zip(bare.chars().skip(1)).any(|(a, b)| first(a) && second(b))
    };
    let is_word_with_hyphen =
        bare.as_bytes().windows(3).any(|w| w[0].is_ascii_alphanumeric() && w[1] == b'-' && w[2] != b'$');
    [
        (bare.contains('|'), "Lua has no `|`: give a list of patterns, or write `%|` for the character"),
        (follows(|a| a == '{', |b| b.is_ascii_digit()), "Lua has no `{n}`: repeat the item"),
        (follows(|a| a == ')', |b| "*+?".contains(b)), "Lua cannot repeat a group: give a list of patterns"),
        (bare.contains("(?"), "Lua has no `(?…)`"),
        (follows(|a| "*+".contains(a), |b| b == '?'), "Lua's shortest repetition is `-`"),
        (is_word_with_hyphen, "in Lua `-` repeats the character before it: write `%-` for a hyphen"),
    ]
    .into_iter()
    .find_map(|(found, help)| found.then_some(help))
}

fn translate_lua(pattern: &str) -> Result<String, String> {
    let mut regex = String::from("(?-u)");
    let mut rest = pattern.as_bytes();
    if let [b'^', tail @ ..] = rest {
        regex.push('^');
        rest = tail;
    }
    let mut open = 0_usize;
    while let [first, tail @ ..] = rest {
        rest = tail;
        match (first, tail) {
            (b'$', []) => regex.push('$'),
            (b'(', [b')', ..]) => return Err("captures a position, which has no use here".into()),
            (b'(', _) => {
                open += 1;
                regex.push('(');
            }
            (b')', _) => {
                open = open.checked_sub(1).ok_or("closes a `(` that was never opened")?;
                regex.push(')');
            }
            _ => {
                rest = lua_item(*first, tail, &mut regex)?;
                if let [repeat @ (b'*' | b'+' | b'?' | b'-'), tail @ ..] = rest {
                    regex.push_str(&char::from(*repeat).to_string().replace('-', "*?"));
                    rest = tail;
                }
            }
        }
    }
    if open == 0 { Ok(regex) } else { Err("leaves a `(` open".into()) }
}

/// Translates what matches one byte, and returns the rest of the pattern.
fn lua_item<'p>(first: u8, rest: &'p [u8], regex: &mut String) -> Result<&'p [u8], String> {
    match (first, rest) {
        (b'.', _) => regex.push('.'),
        (b'[', _) => return lua_set(rest, regex),
        (b'%', []) => return Err("ends with `%`".into()),
        (b'%', [letter @ (b'b' | b'f' | b'0'..=b'9'), ..]) => {
            return Err(format!("uses `%{}`, which cannot be matched in linear time", char::from(*letter)));
        }
        (b'%', [letter, tail @ ..]) => {
            lua_escape(*letter, regex);
            return Ok(tail);
        }
        _ => byte(first, regex),
    }
    Ok(rest)
}

fn lua_set<'p>(mut rest: &'p [u8], regex: &mut String) -> Result<&'p [u8], String> {
    regex.push('[');
    if let [b'^', tail @ ..] = rest {
        regex.push('^');
        rest = tail;
    }
    let start = rest.len();
    loop {
        rest = match rest {
            [] => return Err("leaves a `[` open".into()),
            [b']', tail @ ..] if rest.len() < start => {
                regex.push(']');
                return Ok(tail);
            }
            [b'%', letter, tail @ ..] => {
                lua_escape(*letter, regex);
                tail
            }
            [low, b'-', high, tail @ ..] if *high != b']' => {
                byte(*low, regex);
                regex.push('-');
                byte(*high, regex);
                tail
            }
            [single, tail @ ..] => {
                byte(*single, regex);
                tail
            }
        };
    }
}

fn lua_escape(letter: u8, regex: &mut String) {
    let class = match letter.to_ascii_lowercase() {
        b'a' => "alpha",
        b'c' => "cntrl",
        b'd' => "digit",
        b'g' => "graph",
        b'l' => "lower",
        b'p' => "punct",
        b's' => "space",
        b'u' => "upper",
        b'w' => "alnum",
        b'x' => "xdigit",
        b'z' => return regex.push_str(if letter == b'Z' { r"[^\x00]" } else { r"[\x00]" }),
        _ => return byte(letter, regex),
    };
    let _ = write!(regex, "[[:{}{class}:]]", if letter.is_ascii_uppercase() { "^" } else { "" });
}

fn byte(byte: u8, regex: &mut String) {
    let _ = write!(regex, "\\x{byte:02x}");
}

fn translate_glob(pattern: &str) -> String {
    let literal = |letter: &char| format!("\\x{{{:x}}}", u32::from(*letter));
    let letters: Vec<char> = pattern.chars().collect();
    let mut regex = String::from("^");
    let mut rest = letters.as_slice();
    while let [first, tail @ ..] = rest {
        rest = tail;
        match (first, tail) {
            ('*', _) => regex.push_str(".*"),
            ('?', _) => regex.push('.'),
            ('\\', [escaped, tail @ ..]) => {
                regex.push_str(&literal(escaped));
                rest = tail;
            }
            ('[', _) if let Some((set, tail)) = glob_set(tail, literal) => {
                regex.push_str(&set);
                rest = tail;
            }
            _ => regex.push_str(&literal(first)),
        }
    }
    regex + "$"
}

/// Translates a set whose `[` has been read. Without a `]`, the `[` is an ordinary character.
fn glob_set(letters: &[char], literal: fn(&char) -> String) -> Option<(String, &[char])> {
    let (mut set, mut rest) = match letters {
        ['!' | '^', tail @ ..] => (String::from("[^"), tail),
        _ => (String::from("["), letters),
    };
    let start = rest.len();
    loop {
        let (item, length) = match rest {
            [] => return None,
            [']', tail @ ..] if rest.len() < start => return Some((set + "]", tail)),
            ['[', ':', tail @ ..] if let Some(end) = tail.windows(2).position(|pair| pair == [':', ']']) => {
                (rest[..end + 4].iter().collect(), end + 4)
            }
            [low, '-', high, ..] if *high != ']' => (format!("{}-{}", literal(low), literal(high)), 3),
            [single, ..] => (literal(single), 1),
        };
        set.push_str(&item);
        rest = &rest[length..];
    }
}
