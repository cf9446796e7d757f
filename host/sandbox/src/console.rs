//! Turns what a guest prints into log lines, and keeps the end of its standard error for when it fails.

use jobweir_policy::printable::blanked;

use crate::limits::LINE_LENGTH;
use crate::text::Lines;

/// How much of standard error a failure quotes: enough for an assertion or the end of a traceback.
const STDERR_TAIL: usize = LINE_LENGTH / 2;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stream {
    Output,
    Error,
}

#[derive(Default)]
pub(crate) struct Console {
    /// The line that each stream has begun.
    unfinished: [Vec<u8>; 2],
    stderr_tail: Vec<u8>,
}

impl Console {
    pub(crate) fn write(&mut self, stream: Stream, bytes: &[u8], log: &mut Lines) {
        if stream == Stream::Error {
            self.stderr_tail.extend_from_slice(bytes);
            self.stderr_tail.drain(..self.stderr_tail.len().saturating_sub(STDERR_TAIL));
        }
        let line = &mut self.unfinished[stream as usize];
        for &byte in bytes {
            if byte == b'\n' {
                finish(line, log);
            } else if line.len() <= LINE_LENGTH {
                line.push(byte);
            }
        }
    }

    /// Logs what was printed without a newline.
    pub(crate) fn flush(&mut self, log: &mut Lines) {
        self.unfinished.iter_mut().for_each(|line| finish(line, log));
    }

    /// Keeps what has been printed so far out of a failure's message.
    pub(crate) fn clear_stderr_tail(&mut self) {
        self.stderr_tail.clear();
    }

    /// The end of what went to standard error since this was last called.
    pub(crate) fn take_stderr_tail(&mut self) -> String {
        blanked(&String::from_utf8_lossy(&std::mem::take(&mut self.stderr_tail))).trim().to_owned()
    }
}

fn finish(line: &mut Vec<u8>, log: &mut Lines) {
    if !line.is_empty() {
        log.push(&String::from_utf8_lossy(line));
        line.clear();
    }
}
