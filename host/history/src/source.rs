//! The input as blocks of whole lines, each of which knows its number.

use std::io::{self, Read};
use std::mem;

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use memchr::{memchr, memchr_iter, memrchr};

use crate::limits::RECORD_BYTES;

/// A block holds a record of the greatest length, and still fits a processor's cache.
const BLOCK_BYTES: usize = RECORD_BYTES + 4096;

/// The input as UTF-8, or as the bytes that it is.
pub(super) struct Source<R> {
    input: DecodeReaderBytes<R, Vec<u8>>,
    buffer: Vec<u8>,
    /// The number of the buffer's first line.
    line: u64,
    has_ended: bool,
    /// Whether lines end in a bare carriage return, as a Macintosh's spreadsheet may save them.
    has_bare_returns: bool,
}

/// Whole lines.
#[derive(Debug)]
pub(super) struct Block {
    bytes: Vec<u8>,
    first_line: u64,
}

impl Block {
    /// The text, and the number of its first line.
    pub(super) fn into_text(self) -> (String, u64) {
        (lossy(self.bytes), self.first_line)
    }
}

/// Bytes that are not UTF-8 are replaced, as the plugin replaces them.
pub(super) fn lossy(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

impl<R: Read> Source<R> {
    pub(super) fn new(input: R) -> io::Result<Self> {
        let input = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
        let mut source =
            Self { input, buffer: Vec::new(), line: 1, has_ended: false, has_bare_returns: false };
        source.fill()?;
        source.has_bare_returns = source.buffer.contains(&b'\r') && !source.buffer.contains(&b'\n');
        source.replace_returns();
        Ok(source)
    }

    /// The first whole lines, or the start of a first line that is too long.
    pub(super) fn head(&self) -> String {
        String::from_utf8_lossy(&self.buffer[..self.whole_lines().unwrap_or(self.buffer.len())]).into_owned()
    }

    pub(super) fn skip_lines(&mut self, count: usize) {
        let length = self.buffer.split_inclusive(|byte| *byte == b'\n').take(count).map(<[u8]>::len).sum();
        self.take(length);
    }

    /// Reads until there is a block's worth. Returns the whole lines in it, and whether they are the last.
    pub(super) fn peek(&mut self) -> io::Result<(&[u8], bool)> {
        self.fill()?;
        Ok((&self.buffer[..self.whole_lines().unwrap_or_default()], self.has_ended))
    }

    /// The next bytes, wherever they end. Empty at the end of the input.
    pub(super) fn next_bytes(&mut self) -> io::Result<Vec<u8>> {
        self.fill()?;
        Ok(mem::take(&mut self.buffer))
    }

    /// Takes so many bytes of what [`Source::peek`] showed. If it showed nothing, the next line is longer than
    /// any record: the block is then the start of that line, and its rest is passed over.
    pub(super) fn next_block(&mut self, length: usize) -> io::Result<Option<Block>> {
        if self.buffer.is_empty() {
            return Ok(None);
        }
        if length > 0 {
            return Ok(Some(self.take(length)));
        }
        let start = self.take(self.buffer.len());
        while self.line == start.first_line && !self.has_ended {
            self.fill()?;
            self.take(memchr(b'\n', &self.buffer).map_or(self.buffer.len(), |end| end + 1));
        }
        Ok(Some(start))
    }

    fn whole_lines(&self) -> Option<usize> {
        if self.has_ended { Some(self.buffer.len()) } else { memrchr(b'\n', &self.buffer).map(|end| end + 1) }
    }

    fn take(&mut self, length: usize) -> Block {
        let mut rest = Vec::with_capacity(BLOCK_BYTES);
        rest.extend_from_slice(&self.buffer[length..]);
        self.buffer.truncate(length);
        let block = Block { bytes: mem::replace(&mut self.buffer, rest), first_line: self.line };
        self.line += memchr_iter(b'\n', &block.bytes).count() as u64;
        block
    }

    fn fill(&mut self) -> io::Result<()> {
        let room = BLOCK_BYTES.saturating_sub(self.buffer.len());
        if !self.has_ended {
            self.buffer.reserve_exact(room);
            self.has_ended = (&mut self.input).take(room as u64).read_to_end(&mut self.buffer)? < room;
            self.replace_returns();
        }
        Ok(())
    }

    fn replace_returns(&mut self) {
        if self.has_bare_returns {
            self.buffer.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        }
    }
}

/// The lines of a text, without their ends. A copy remembers a place.
#[derive(Clone, Copy, Debug)]
pub(super) struct Lines<'t> {
    rest: &'t str,
    /// The number of the next line.
    pub(super) number: u64,
}

impl<'t> Lines<'t> {
    pub(super) fn new(text: &'t str, number: u64) -> Self {
        Self { rest: text, number }
    }

    /// The text from here to a later place, without the last line's end.
    pub(super) fn until(&self, later: &Self) -> &'t str {
        let text = &self.rest[..self.rest.len() - later.rest.len()];
        text.strip_suffix('\n').unwrap_or(text).trim_end_matches('\r')
    }
}

impl<'t> Iterator for Lines<'t> {
    type Item = &'t str;

    fn next(&mut self) -> Option<&'t str> {
        if self.rest.is_empty() {
            return None;
        }
        let start = *self;
        self.rest = memchr(b'\n', self.rest.as_bytes()).map_or("", |end| &self.rest[end + 1..]);
        self.number += 1;
        Some(start.until(self))
    }
}

/// Why a record past the limit is unreadable.
pub(super) fn too_long() -> String {
    format!("the record is longer than {} KiB", RECORD_BYTES >> 10)
}
