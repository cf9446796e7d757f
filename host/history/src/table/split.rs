//! Cuts a record into cells: at every delimiter, or as a spreadsheet quotes them.

use csv_core::{ReadRecordResult, Reader, ReaderBuilder, Terminator};
use memchr::{memchr_iter, memmem};

use crate::limits::{COLUMNS, RECORD_BYTES};
use crate::row::Cells;

/// Finds where each cell of a text ends, taking every delimiter for one.
#[inline]
pub(super) fn split(text: &str, delimiter: &str, ends: &mut Vec<usize>) {
    ends.clear();
    match delimiter.as_bytes() {
        [byte] => find_all(text.as_bytes(), *byte, ends),
        longer => ends.extend(memmem::find_iter(text.as_bytes(), longer)),
    }
    ends.push(text.len());
}

/// Cells are a few bytes long, so starting memchr anew for each would cost more than the rest of the row.
/// This compares eight bytes at a time, and gathers the matches in 64 of them as the bits of one word.
#[inline]
fn find_all(text: &[u8], byte: u8, found: &mut Vec<usize>) {
    const LOW_BITS: u64 = 0x7f7f_7f7f_7f7f_7f7f;
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let matches = |word: &[u8; 8]| {
        let difference = u64::from_le_bytes(*word) ^ u64::from_le_bytes([byte; 8]);
        let top_bit_if_zero = !(((difference & LOW_BITS) + LOW_BITS) | difference | LOW_BITS);
        (top_bit_if_zero >> 7).wrapping_mul(GATHER) >> 56
    };
    let (words, tail) = text.as_chunks::<8>();
    for (group, start) in words.chunks(8).zip((0..).step_by(64)) {
        let mut bits = group.iter().rev().fold(0, |bits, word| bits << 8 | matches(word));
        found.extend((0..bits.count_ones()).map(|_| {
            let at = start + bits.trailing_zeros() as usize;
            bits &= bits - 1;
            at
        }));
    }
    found.extend((text.len() - tail.len()..text.len()).filter(|at| text[*at] == byte));
}

/// How many cells [`split`] would find.
pub(super) fn count(text: &str, delimiter: &str) -> usize {
    1 + match delimiter.as_bytes() {
        [byte] => memchr_iter(*byte, text.as_bytes()).count(),
        longer => memmem::find_iter(text.as_bytes(), longer).count(),
    }
}

/// One of the first cells, if a delimiter follows it.
#[inline]
pub(super) fn nth_ended<'t>(mut text: &'t str, delimiter: &str, place: usize) -> Option<&'t str> {
    let end = |text: &str| match delimiter.as_bytes() {
        [only] => text.bytes().position(|byte| byte == *only),
        _ => text.find(delimiter),
    };
    for _ in 0..place {
        text = &text[end(text)? + delimiter.len()..];
    }
    Some(&text[..end(text)?])
}

/// Reads records whose cells may be in quotes.
pub(super) struct Unquoter {
    csv: Reader,
    text: Vec<u8>,
    ends: Vec<usize>,
}

impl Unquoter {
    /// None for a delimiter of several bytes, which no spreadsheet writes.
    pub(super) fn new(delimiter: &str) -> Option<Self> {
        let [byte] = delimiter.as_bytes() else { return None };
        let csv = ReaderBuilder::new().delimiter(*byte).terminator(Terminator::Any(b'\n')).build();
        Some(Self { csv, text: Vec::new(), ends: vec![0; COLUMNS] })
    }

    /// The cells of the record that starts with the first of these lines. It takes only the lines that it needs.
    pub(super) fn read<'t>(&mut self, lines: impl Iterator<Item = &'t str>) -> Option<Cells<'_>> {
        self.csv.reset();
        let (mut length, mut cells) = (0, 0);
        for piece in lines.flat_map(|line| [line, "\n"]).filter(|piece| !piece.is_empty()) {
            self.text.resize(self.text.len().max(length + piece.len() + 1), 0);
            let (result, _, written, ended) =
                self.csv.read_record(piece.as_bytes(), &mut self.text[length..], &mut self.ends[cells..]);
            (length, cells) = (length + written, cells + ended);
            match result {
                ReadRecordResult::InputEmpty if length <= RECORD_BYTES => {}
                ReadRecordResult::Record => {
                    let text = str::from_utf8(&self.text[..length]).ok()?;
                    return Some(Cells { text, ends: &self.ends[..cells], gap: 0 });
                }
                _ => break,
            }
        }
        None
    }
}
