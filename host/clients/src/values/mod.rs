//! The values of options and keys, read as leniently and as strictly as Slurm reads them.

pub(crate) mod dates;
pub(crate) mod durations;
pub(crate) mod keywords;
pub(crate) mod nodes;
pub(crate) mod numbers;

/// C's `isspace`, which unlike Rust's ASCII test includes the vertical tab.
pub(crate) fn is_space(letter: char) -> bool {
    letter.is_ascii_whitespace() || letter == '\x0b'
}

/// The text after a prefix that may be in either case.
pub fn after<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (head, rest) = text.split_at_checked(prefix.len())?;
    head.eq_ignore_ascii_case(prefix).then_some(rest)
}

/// Whether the text is one of these words, in either case.
pub fn is_any(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// The members of a list. Like `strtok`, this skips empty ones.
pub(crate) fn members(list: &str, separator: char) -> impl Iterator<Item = &str> {
    list.split(separator).filter(|member| !member.is_empty())
}
