//! The most that is read of one record.

/// The bytes of one accounting record. In JSON, its steps and the space between tokens do not count.
pub(crate) const RECORD_BYTES: usize = 256 << 10;

/// The lines of one row of a table.
pub(crate) const RECORD_LINES: usize = 1000;

/// The columns of a table.
pub(crate) const COLUMNS: usize = 500;
