//! Turns the bytes of a file that a person typed into text.

use std::io;

/// UTF-8, or UTF-16 after its byte order mark. The error names the first line that is neither.
pub fn decode(bytes: &[u8]) -> io::Result<String> {
    let (text, encoding, is_damaged) = encoding_rs::UTF_8.decode(bytes);
    if !is_damaged {
        return Ok(text.into_owned());
    }
    let line = text.lines().position(|line| line.contains(char::REPLACEMENT_CHARACTER)).unwrap_or(0) + 1;
    Err(io::Error::other(format!("line {line} is not {}; save the file as UTF-8", encoding.name())))
}
