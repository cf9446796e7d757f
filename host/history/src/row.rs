//! One accounting record as the cells of sacct's columns, whatever format it came in.

use std::fmt::{Display, Write as _};

use super::columns::Column;
use super::dates::DayOrder;
use jobweir_clients::quoted;

/// Which cell of a row holds each column.
#[derive(Clone, Debug)]
pub(super) struct ColumnIndex([usize; Column::COUNT]);

impl ColumnIndex {
    const NOWHERE: usize = usize::MAX;

    pub(super) fn of(&self, column: Column) -> Option<usize> {
        Some(self.0[column as usize]).filter(|place| *place != Self::NOWHERE)
    }

    pub(super) fn set(&mut self, column: Column, place: usize) {
        self.0[column as usize] = place;
    }

    /// Gives a place to each column that has one there.
    pub(super) fn include(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(place, other)| *place = other.min(*place));
    }
}

impl Default for ColumnIndex {
    fn default() -> Self {
        Self([Self::NOWHERE; Column::COUNT])
    }
}

/// How a table spells its values.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Dialect {
    /// Whether a spreadsheet may have respelled them.
    pub(super) is_spreadsheet: bool,
    pub(super) day_order: Option<DayOrder>,
}

/// A text, cut into cells.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cells<'r> {
    pub(super) text: &'r str,
    /// Where each cell ends.
    pub(super) ends: &'r [usize],
    /// The bytes between one cell and the next.
    pub(super) gap: usize,
}

impl<'r> Cells<'r> {
    /// A cell, or nothing past the last.
    #[inline]
    pub(super) fn get(&self, place: usize) -> &'r str {
        let Some(end) = self.ends.get(place) else { return "" };
        let start = place.checked_sub(1).map_or(0, |before| self.ends[before] + self.gap);
        self.text.get(start..*end).unwrap_or_default()
    }

    pub(super) fn iter(self) -> impl Iterator<Item = &'r str> {
        (0..self.ends.len()).map(move |place| self.get(place))
    }
}

/// Cells that can be looked up by their column.
#[derive(Clone, Copy, Debug)]
pub(super) struct Row<'r> {
    pub(super) cells: Cells<'r>,
    pub(super) places: &'r ColumnIndex,
    pub(super) dialect: Dialect,
}

impl<'r> Row<'r> {
    /// A user's text. Empty if there is no such column.
    #[inline]
    pub(super) fn verbatim(&self, column: Column) -> &'r str {
        let cell = self.cells.get(self.places.0[column as usize]);
        // People put a space after each comma.
        if self.dialect.is_spreadsheet { cell.trim_ascii() } else { cell }
    }

    /// A cell without the space round it. Empty if there is no such column.
    #[inline]
    pub(super) fn get(&self, column: Column) -> &'r str {
        self.cells.get(self.places.0[column as usize]).trim_ascii()
    }

    /// The first of these columns' cells that is not empty.
    #[inline]
    pub(super) fn first(&self, columns: &[Column]) -> &'r str {
        columns.iter().map(|column| self.get(*column)).find(|cell| !cell.is_empty()).unwrap_or_default()
    }

    /// A cell's value, if it has one.
    #[inline]
    pub(super) fn read<T>(
        &self,
        column: Column,
        parse: impl FnOnce(&'r str) -> Result<Option<T>, Expected>,
    ) -> Result<Option<T>, BadCell> {
        match self.get(column) {
            "" => Ok(None),
            cell => parse(cell).map_err(|expected| BadCell { column, expected }),
        }
    }
}

/// What a cell should have been, in words.
pub(super) type Expected = &'static str;

/// A cell that makes its row unreadable.
#[derive(Clone, Copy, Debug)]
pub(super) struct BadCell {
    pub(super) column: Column,
    pub(super) expected: Expected,
}

impl BadCell {
    pub(super) fn describe(self, row: &Row<'_>) -> String {
        format!("{} is {}, which is not {}", self.column.name(), quoted(row.get(self.column)), self.expected)
    }
}

/// Makes a row from a record that is not one already.
#[derive(Debug, Default)]
pub(super) struct RowBuilder {
    text: String,
    ends: Vec<usize>,
    places: ColumnIndex,
}

impl RowBuilder {
    pub(super) fn clear(&mut self) {
        self.text.clear();
        self.ends.clear();
        self.places = ColumnIndex::default();
    }

    pub(super) fn put(&mut self, column: Column, cell: Option<impl Display>) {
        // Writing to a `String` cannot fail.
        if cell.is_some_and(|cell| write!(self.text, "{cell}").is_ok()) {
            self.places.set(column, self.ends.len());
            self.ends.push(self.text.len());
        }
    }

    pub(super) fn row(&self) -> Row<'_> {
        let cells = Cells { text: &self.text, ends: &self.ends, gap: 0 };
        Row { cells, places: &self.places, dialect: Dialect::default() }
    }
}
