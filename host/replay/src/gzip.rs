//! Unpacks gzip as far as it is whole, so that a file that was cut short still gives what it has.

use std::cell::Cell;
use std::io::{self, BufRead, ErrorKind, Read};
use std::rc::Rc;

use flate2::bufread::MultiGzDecoder;

pub(crate) const MAGIC: &[u8] = b"\x1f\x8b";

/// How much is unpacked at a time, and so the longest line that is held back until it is complete.
const CHUNK: u64 = 256 << 10;

/// The place where a file stops making sense.
pub(crate) struct Damage {
    pub line: u64,
    /// As much of that line as there is.
    pub text: String,
    pub why: String,
}

/// The text in a gzip file. Damage ends it after the last whole line: half a row could pass for another job.
pub(crate) struct Unpacked<R> {
    decoder: Option<MultiGzDecoder<R>>,
    ready: io::Cursor<Vec<u8>>,
    unfinished_line: Vec<u8>,
    lines: u64,
    damage: Rc<Cell<Option<Damage>>>,
}

impl<R: BufRead> Unpacked<R> {
    /// Any damage is stored in `damage`, since the history's reader takes ownership of this one.
    pub fn new(packed: R, damage: Rc<Cell<Option<Damage>>>) -> Self {
        let decoder = Some(MultiGzDecoder::new(packed));
        Self { decoder, ready: io::Cursor::default(), unfinished_line: Vec::new(), lines: 0, damage }
    }

    fn refill(&mut self) -> io::Result<()> {
        let Some(decoder) = &mut self.decoder else { return Ok(()) };
        let mut text = std::mem::take(&mut self.unfinished_line);
        let outcome = decoder.take(CHUNK).read_to_end(&mut text);
        let whole = text.iter().rposition(|byte| *byte == b'\n').map(|newline| newline + 1);
        self.lines += text.iter().filter(|byte| **byte == b'\n').count() as u64;
        match outcome {
            Ok(0) => self.decoder = None,
            Ok(_) => self.unfinished_line = text.split_off(whole.unwrap_or(text.len())),
            Err(error) => {
                let why = match error.kind() {
                    ErrorKind::UnexpectedEof => "the gzip file is cut off here".to_owned(),
                    ErrorKind::InvalidInput => format!("the gzip file is damaged at or before here: {error}"),
                    _ => return Err(error),
                };
                let rest = String::from_utf8_lossy(&text.split_off(whole.unwrap_or(0))).into_owned();
                self.damage.set(Some(Damage { line: self.lines + 1, text: rest, why }));
                self.decoder = None;
            }
        }
        self.ready = io::Cursor::new(text);
        Ok(())
    }
}

impl<R: BufRead> Read for Unpacked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.ready.fill_buf()?.is_empty() {
            self.refill()?;
        }
        self.ready.read(buffer)
    }
}
