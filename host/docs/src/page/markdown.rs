//! Writes Markdown in which a policy's text stays text.

use jobweir_policy::printable::{blanked, is_unsafe};

/// A page that is being built. Its methods take Markdown, so what a site typed goes through [`text`] or [`code`] first.
#[derive(Default)]
pub struct Markdown(Vec<String>);

impl Markdown {
    pub fn heading(&mut self, level: usize, title: &str) {
        self.0.push(format!("{} {title}", "#".repeat(level)));
    }

    pub fn paragraph(&mut self, words: impl Into<String>) {
        self.0.push(words.into());
    }

    /// A list under a line that introduces it; nothing, if it is empty.
    pub fn list(&mut self, lead: &str, items: &[String]) {
        if !items.is_empty() {
            self.paragraph(lead);
            self.0.push(Vec::from_iter(items.iter().map(|item| format!("- {item}"))).join("\n"));
        }
    }

    pub fn table<const N: usize>(&mut self, head: [&str; N], rows: impl IntoIterator<Item = [String; N]>) {
        // A bar ends a cell even inside code.
        let line =
            |cells: [String; N]| format!("| {} |", cells.map(|cell| cell.replace('|', "\\|")).join(" | "));
        let top = [line(head.map(String::from)), format!("|{}", "---|".repeat(N))];
        self.0.push(Vec::from_iter(top.into_iter().chain(rows.into_iter().map(line))).join("\n"));
    }

    pub fn finish(self) -> String {
        self.0.join("\n\n") + "\n"
    }
}

/// Escapes prose. Markdown dialects differ in what a backslash may escape, but all read character references.
pub fn text(typed: &str) -> String {
    let letters = Vec::from_iter(one_line(typed).chars());
    let digits = letters.iter().take_while(|letter| letter.is_ascii_digit()).count();
    let is_word =
        |at: Option<usize>| at.and_then(|at| letters.get(at)).is_some_and(|it| it.is_alphanumeric());
    let spelled = |(at, letter): (usize, &char)| {
        let is_markup = match letter {
            '_' => !(is_word(at.checked_sub(1)) && is_word(Some(at + 1))),
            '-' | '+' | '=' | ':' => at == 0,
            '.' | ')' => at == digits && !is_word(Some(at + 1)),
            _ => "\\`*[]<>&#|~${}".contains(*letter),
        };
        if is_markup { format!("&#{};", u32::from(*letter)) } else { letter.to_string() }
    };
    letters.iter().enumerate().map(spelled).collect()
}

/// A name or a command, between more backticks than it has in a row.
pub fn code(typed: &str) -> String {
    let typed = blanked(typed);
    let longest = typed.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let (fence, margin) = ("`".repeat(longest + 1), if longest > 0 || typed.is_empty() { " " } else { "" });
    format!("{fence}{margin}{typed}{margin}{fence}")
}

/// Several names as [`code`], with a word or a comma between them.
pub fn codes<S: AsRef<str>>(names: impl IntoIterator<Item = S>, joint: &str) -> String {
    Vec::from_iter(names.into_iter().map(|name| code(name.as_ref()))).join(joint)
}

pub fn one_line(typed: &str) -> String {
    let words = typed.split(|letter: char| letter.is_whitespace() || is_unsafe(letter));
    Vec::from_iter(words.filter(|word| !word.is_empty())).join(" ")
}
