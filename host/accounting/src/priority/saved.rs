//! sshare's table as people save it: as it is printed, with or without `-P`, or from a spreadsheet.

use super::Error;

/// A line's cells, with its number.
pub(super) type Line = (Vec<String>, usize);

/// The header's line and the rows under it. An account's name keeps the spaces before it.
pub(super) fn table(text: &str) -> Result<Vec<Line>, Error> {
    let lines = text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'));
    let lines = Vec::from_iter(lines.zip(1..));
    let is_account = |cell: &str| cell.trim().trim_matches('"').eq_ignore_ascii_case("Account");
    for (place, (header, _)) in lines.iter().enumerate() {
        let has_cells =
            |delimiter: &char| header.contains(*delimiter) && header.split(*delimiter).any(is_account);
        let rule = lines.get(place + 1).filter(|(line, _)| line.starts_with("--"));
        let rows: Vec<Line> = match (['|', '\t', ';', ','].into_iter().find(has_cells), rule) {
            (Some(delimiter), _) => {
                lines[place..].iter().map(|(line, number)| (cells(line, delimiter), *number)).collect()
            }
            (None, Some((rule, _))) if header.split_whitespace().any(is_account) => {
                let rows = lines[place..].iter().filter(|(line, _)| line != rule);
                rows.map(|(line, number)| Ok((columns(line, rule, *number)?, *number)))
                    .collect::<Result<_, Error>>()?
            }
            _ => continue,
        };
        return Ok(rows
            .into_iter()
            .filter(|(cells, _)| cells.iter().any(|cell| !cell.trim().is_empty()))
            .collect());
    }
    Err(Error::Table("there is no header with the column Account; run sshare without `-n`".into()))
}

fn cells(line: &str, delimiter: char) -> Vec<String> {
    if delimiter == '|' {
        return line.split('|').map(String::from).collect();
    }
    let mut is_quoted = false;
    let ends_cell = |letter: char| {
        is_quoted ^= letter == '"';
        letter == delimiter && !is_quoted
    };
    line.split(ends_cell).map(|cell| cell.trim_matches('"').to_owned()).collect()
}

/// The cells of a line under a rule of dashes, which gives each column's width.
fn columns(line: &str, rule: &str, number: usize) -> Result<Vec<String>, Error> {
    let mut letters = line.chars();
    let cell =
        |dashes: &str| String::from_iter(letters.by_ref().take(dashes.len() + 1)).trim_end().to_owned();
    let cells = Vec::from_iter(rule.split_whitespace().map(cell));
    match cells.iter().take(3).find(|name| name.ends_with('+')) {
        Some(name) => Err(Error::Table(format!(
            "line {number} has `{:.40}`, which sshare has cut short; run it with `-P`",
            name.trim().escape_debug().to_string()
        ))),
        None => Ok(cells),
    }
}
