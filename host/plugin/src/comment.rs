//! Puts the note beside the site's text in an AdminComment, keeping that text byte for byte.

use jobweir_policy::Note;

/// The comment with `note` in place of any note that it has.
pub fn with_note(comment: &[u8], note: &Note) -> Vec<u8> {
    if comment.is_empty() {
        return note.beside("").into_bytes();
    }
    // The site's text need not be UTF-8, so each of its bytes stands as one character. `beside` only appends,
    // or inserts before a last brace, so the start that it leaves alone is turned back the same way.
    let (site, _) = Note::split(&comment.iter().copied().map(char::from).collect::<String>());
    let whole = note.beside(&site);
    let kept = site.chars().zip(whole.chars()).take_while(|(a, b)| a == b).count();
    let mut characters = whole.chars();
    let mut bytes: Vec<u8> = characters.by_ref().take(kept).filter_map(|byte| byte.try_into().ok()).collect();
    bytes.extend(characters.as_str().bytes());
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_site_s_bytes_and_the_note_s_text_both_survive() {
        let note = |queue| Note::split(&format!(r#"{{"jobweir":{{"v":1,"queue":"{queue}"}}}}"#)).1.unwrap();
        let member = r#""jobweir":{"v":1,"queue":"größer","asked":{}}"#.as_bytes();
        let entries: [(&[u8], &[u8]); 4] = [
            (b"", b"{"),
            (b"caf\xe9", b"caf\xe9 {"),
            ("café".as_bytes(), "café {".as_bytes()),
            (b"{\"a\":\"\xff\"}", b"{\"a\":\"\xff\","),
        ];
        for (site, start) in entries {
            let twice = with_note(&with_note(site, &note("früher")), &note("größer"));
            assert_eq!(twice, [start, member, b"}"].concat());
        }
    }
}
