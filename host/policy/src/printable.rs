//! Text that stays on its line and cannot steer a terminal.

/// Control characters, and those that break a line or turn the direction of writing.
pub fn is_unsafe(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// With those characters as Rust spells them, such as `\n` and `\u{1b}`.
pub fn escaped(text: &str) -> String {
    spelled(text, |letter| letter.escape_default().to_string())
}

/// With those characters as JSON spells them, such as `\u001b`.
pub fn escaped_as_json(text: &str) -> String {
    spelled(text, |letter| format!("\\u{:04x}", u32::from(letter)))
}

/// With a space for each of those characters.
pub fn blanked(text: &str) -> String {
    text.replace(is_unsafe, " ")
}

fn spelled(text: &str, spell: impl Fn(char) -> String) -> String {
    let mut safe = String::with_capacity(text.len());
    text.chars()
        .for_each(|letter| if is_unsafe(letter) { safe += &spell(letter) } else { safe.push(letter) });
    safe
}
