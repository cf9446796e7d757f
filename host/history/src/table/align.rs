//! Puts a record with too many delimiters back in line. sacct does not escape those in users' texts.
//!
//! Only some columns can hold a delimiter, and the others' cells must look right. Of the ways left to share out
//! the extra delimiters, the one with the lowest penalty is taken. A tie makes the record ambiguous.

use super::{Table, split};
use crate::columns::{Column, Heading, Shape};
use crate::submit_line::starts_with_command;

/// The search may look at each byte of a record this often, up to a bound for long records.
const STEPS_PER_BYTE: usize = 4096;
const MAX_STEPS: usize = 64 << 20;

/// The best way to read a record.
#[derive(Debug)]
pub(super) struct Alignment {
    /// Where each column's cell ends.
    pub(super) ends: Vec<usize>,
    /// The places of the columns that an equally good way would fill otherwise.
    pub(super) ambiguous: Vec<usize>,
    /// The sum of the penalties of its cells.
    pub(super) penalty: u32,
}

pub(super) fn is_possible(table: &Table, text: &str) -> bool {
    align(table, text).is_some()
}

/// None if the record cannot be made to fit the columns.
pub(super) fn align(table: &Table, text: &str) -> Option<Alignment> {
    let mut pieces = Vec::new();
    split::split(text, &table.delimiter, &mut pieces);
    let spare = pieces.len().checked_sub(table.width())?;
    let mut search = Search {
        table,
        text,
        pieces,
        last_holder: table.headings.iter().rposition(|heading| heading.shape.can_hold(&table.delimiter)),
        ends: Vec::with_capacity(table.width()),
        best: None,
        steps_left: (text.len() + 1).saturating_mul(STEPS_PER_BYTE).min(MAX_STEPS),
    };
    search.extend(0, spare, 0);
    let mut best = search.best?;
    if search.steps_left == 0 {
        best.ambiguous = (0..table.width()).filter(|place| table.headings[*place].shape.is_free()).collect();
    }
    Some(best)
}

struct Search<'s> {
    table: &'s Table,
    text: &'s str,
    /// Where the text between one delimiter and the next ends.
    pieces: Vec<usize>,
    /// The last column that can hold a delimiter, which must take all that are left.
    last_holder: Option<usize>,
    /// The cells chosen so far.
    ends: Vec<usize>,
    best: Option<Alignment>,
    steps_left: usize,
}

impl Search<'_> {
    /// Tries each cell for the next column, which starts at `piece`, with so many delimiters still to place.
    fn extend(&mut self, piece: usize, spare: usize, penalty: u32) {
        let place = self.ends.len();
        let Some(heading) = self.table.headings.get(place) else {
            return if spare == 0 {
                self.consider(penalty)
            };
        };
        let start = self.ends.last().map_or(0, |end| end + self.table.delimiter.len());
        let fewest = if self.last_holder == Some(place) { spare } else { 0 };
        let most = if heading.shape.can_hold(&self.table.delimiter) { spare } else { 0 };
        for taken in fewest..=most {
            let end = self.pieces[piece + taken];
            let is_echo_sought = taken > 0 && heading.shape.is_free();
            self.steps_left = self
                .steps_left
                .saturating_sub(16 + if is_echo_sought { self.text.len() } else { end - start });
            if self.steps_left == 0 {
                return;
            }
            if !heading.shape.fits(&self.text[start..end]) {
                continue;
            }
            let penalty = penalty + self.penalty(heading, start, end, taken > 0);
            if self.best.as_ref().is_none_or(|best| penalty <= best.penalty) {
                self.ends.push(end);
                self.extend(piece + taken + 1, spare - taken, penalty);
                self.ends.pop();
            }
        }
    }

    fn consider(&mut self, penalty: u32) {
        match &mut self.best {
            Some(best) if best.penalty == penalty => {
                let (one, other) =
                    (self.table.cells(self.text, &best.ends), self.table.cells(self.text, &self.ends));
                for place in (0..self.ends.len()).filter(|place| one.get(*place) != other.get(*place)) {
                    if !best.ambiguous.contains(&place) {
                        best.ambiguous.push(place);
                    }
                }
            }
            _ => self.best = Some(Alignment { ends: self.ends.clone(), ambiguous: Vec::new(), penalty }),
        }
    }

    /// A score for how unlikely this cell is in this column. 0 is best.
    fn penalty(&self, heading: &Heading, start: usize, end: usize, has_delimiter: bool) -> u32 {
        let cell = &self.text[start..end];
        let is_name = |letter: char| letter.is_alphanumeric() || "_-.,:@*+[]/=".contains(letter);
        let is_misplaced = match (heading.shape, heading.column) {
            (
                _,
                Some(Column::JobName | Column::NNodes | Column::NCpus | Column::Submit | Column::Timelimit),
            )
            | (Shape::State, _)
                if cell.is_empty() =>
            {
                true
            }
            _ if cell.is_empty() => false,
            (_, Some(Column::Timelimit | Column::Elapsed)) => cell.bytes().all(|byte| byte.is_ascii_digit()),
            (_, Some(Column::SubmitLine)) => !starts_with_command(cell),
            (_, Some(Column::Constraints)) => {
                !cell.chars().all(|letter| is_name(letter) || "|&()".contains(letter))
            }
            (Shape::Word | Shape::List, _) => !cell.trim().chars().all(is_name),
            (Shape::Text, _) => cell.matches('{').count() != cell.matches('}').count(),
            _ => false,
        };
        let mut penalty = 8 * u32::from(is_misplaced);
        if has_delimiter {
            let delimiter = self.table.delimiter.as_str();
            // A delimiter at either end more likely belongs to an empty cell next to this one.
            penalty += 3 * u32::from(cell.starts_with(delimiter) || cell.ends_with(delimiter));
            // A text that was typed on the command line is in the record twice.
            let is_echoed = || self.text[..start].contains(cell) || self.text[end..].contains(cell);
            penalty += match heading.column {
                Some(Column::SubmitLine) => u32::from(!cell.contains(" -")),
                _ if !heading.shape.is_free() || is_echoed() => 0,
                Some(Column::AdminComment) if cell.ends_with('}') => 0,
                Some(Column::JobName | Column::Comment | Column::Constraints) => 1,
                _ => 2,
            };
        }
        penalty
    }
}
