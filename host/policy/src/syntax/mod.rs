//! The small languages inside values: units, lists, paths, patterns and templates. Each is read in linear time.

pub mod array;
pub mod columns;
pub mod dates;
pub mod features;
pub mod hosts;
pub mod names;
pub(crate) mod operators;
pub mod paths;
pub mod pattern;
pub mod resources;
pub(crate) mod template;
pub mod units;

/// Like `str::split`, at ASCII signs. Going by bytes is several times faster on the short lists of a job.
fn split_at_any(text: &str, is_sign: impl Fn(u8) -> bool) -> impl Iterator<Item = &str> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest?;
        let end = text.bytes().position(&is_sign);
        rest = end.map(|end| &text[end + 1..]);
        Some(end.map_or(text, |end| &text[..end]))
    })
}

/// Like `str::trim`, with a fast path for a word that has no blank at either end.
fn trim(text: &str) -> &str {
    let is_bare = |end: Option<&u8>| end.is_none_or(u8::is_ascii_graphic);
    if is_bare(text.as_bytes().first()) && is_bare(text.as_bytes().last()) { text } else { text.trim() }
}

/// What stands before the first of an ASCII sign, and what stands after it if it is there.
fn cut(text: &str, sign: u8) -> (&str, Option<&str>) {
    let at = text.bytes().position(|byte| byte == sign);
    at.map_or((text, None), |at| (&text[..at], Some(&text[at + 1..])))
}
