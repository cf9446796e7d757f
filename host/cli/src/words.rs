//! Small turns of phrase.

/// `1 queue`, `2 queues`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
