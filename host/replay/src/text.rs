//! Keeps users' text short, and unable to steer a terminal.

/// The most characters of one text in a report.
pub(crate) const LONGEST: usize = 400;

/// The text with its control characters spelled out.
pub(crate) fn plain(text: &str) -> String {
    text.chars().fold(String::with_capacity(text.len()), |mut shown, letter| {
        if letter.is_control() {
            shown.extend(letter.escape_default());
        } else {
            shown.push(letter);
        }
        shown
    })
}
