//! The small languages inside values: units, lists, paths, patterns and templates. Each is read in linear time.

pub mod features;
pub mod hosts;
pub mod names;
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

/// What stands before the first of an ASCII sign, and what stands after it if it is there.
fn cut(text: &str, sign: u8) -> (&str, Option<&str>) {
    let at = text.bytes().position(|byte| byte == sign);
    at.map_or((text, None), |at| (&text[..at], Some(&text[at + 1..])))
}
