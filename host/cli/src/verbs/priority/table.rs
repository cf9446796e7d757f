//! Lays cells out in columns.

use jobweir_policy::printable::blanked;

/// The first `left` columns are names, the last `notes` are prose, and those between are figures, set flush right.
pub fn lay_out(rows: &[Vec<String>], left: usize, notes: usize) -> String {
    let columns = rows.first().map_or(0, Vec::len);
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<_> = (0..columns).map(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, width))| {
            let (cell, gap) = (blanked(cell), " ".repeat(width - cell.chars().count()));
            if (left..columns - notes).contains(&column) { gap + &cell } else { cell + &gap }
        });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// A figure, and what it would become if that is something else.
pub fn change(now: String, proposed: Option<String>) -> String {
    let or_none = |text: &str| if text.is_empty() { "none".to_owned() } else { text.to_owned() };
    match proposed {
        Some(proposed) if proposed != now => format!("{} -> {}", or_none(&now), or_none(&proposed)),
        _ => now,
    }
}
