//! Finds the jobs in a JSON document of any size, without parsing it.
//!
//! A streaming parser would read on one core, and stop at the first fault. This only follows strings and
//! brackets, and leaves out each job's steps, of which there may be millions.

use std::io::Read;
use std::mem;

use crate::limits::RECORD_BYTES;
use crate::source::{Source, too_long};
use crate::{HistoryError, Unreadable};

/// One job, without its steps and without the space between tokens.
#[derive(Debug)]
pub(crate) struct Object {
    pub(super) line: u64,
    pub(super) bytes: Vec<u8>,
}

type Found = Vec<Result<Object, Unreadable>>;

#[derive(Debug, Default)]
pub(crate) struct Cutter {
    line_breaks: u64,
    /// The spaces at the start of this line, until something else comes.
    indent: Option<usize>,
    depth: usize,
    in_string: bool,
    is_escaped: bool,
    /// The last few bytes outside any job, by which the list of jobs is known.
    recent: u64,
    /// The depth inside the list of jobs, while we are in it.
    list_depth: Option<usize>,
    has_seen_list: bool,
    /// How far jobs are indented, if each starts a line.
    job_indent: Option<usize>,
    job: Option<Object>,
    /// The depth inside the job's steps, while we are in them.
    steps_depth: Option<usize>,
}

impl Cutter {
    /// A cutter for a document that starts after so many lines.
    pub(crate) fn after(lines: usize) -> Self {
        Self { line_breaks: lines as u64, ..Self::default() }
    }

    /// The jobs that end in the next stretch of input.
    pub(crate) fn next_jobs<R: Read>(
        &mut self,
        source: &mut Source<R>,
    ) -> Result<Option<Found>, HistoryError> {
        let mut found = Found::new();
        let bytes = source.next_bytes()?;
        if bytes.is_empty() {
            return self.finish();
        }
        for byte in bytes {
            self.step(byte, &mut found);
        }
        Ok(Some(found))
    }

    fn finish(&mut self) -> Result<Option<Found>, HistoryError> {
        if !self.has_seen_list {
            let why = "this is JSON, but it has no list of `jobs`, as that of `sacct --json` has";
            return Err(HistoryError::Unrecognised(why.to_owned()));
        }
        let cut_off = match (self.job.take(), self.list_depth.take()) {
            (Some(job), _) => {
                job.unreadable("the job never ends: the file is cut off, or damaged from here on")
            }
            (None, Some(_)) => {
                Unreadable::new(self.line_breaks + 1, "", "the file is cut off in the list of jobs")
            }
            (None, None) => return Ok(None),
        };
        Ok(Some(vec![Err(cut_off)]))
    }

    #[inline]
    fn step(&mut self, byte: u8, found: &mut Found) {
        if byte == b'\n' {
            // No string holds a bare line break, so a stray quote does harm on its own line only.
            (self.line_breaks, self.indent, self.in_string) = (self.line_breaks + 1, Some(0), false);
        } else if self.in_string {
            self.in_string = byte != b'"' || self.is_escaped;
            self.is_escaped = byte == b'\\' && !self.is_escaped;
            self.keep(byte);
        } else if byte.is_ascii_whitespace() {
            self.indent = self.indent.map(|spaces| spaces + 1);
        } else {
            let indent = self.indent.take();
            match byte {
                b'{' | b'[' => self.open(byte, indent, found),
                b'}' | b']' => self.close(byte, found),
                _ => {
                    (self.in_string, self.is_escaped) = (byte == b'"', false);
                    self.keep(byte);
                }
            }
        }
    }

    #[inline]
    fn keep(&mut self, byte: u8) {
        match &mut self.job {
            Some(job) if self.steps_depth.is_none() && job.bytes.len() <= RECORD_BYTES => {
                job.bytes.push(byte)
            }
            Some(_) => {}
            None => self.recent = self.recent << 8 | u64::from(byte),
        }
    }

    fn open(&mut self, byte: u8, indent: Option<usize>, found: &mut Found) {
        // After a job with a bracket too many or too few, the indentation shows where the next one starts.
        if let Some(list_depth) = self.list_depth.filter(|_| byte == b'{' && indent.is_some_and(|at| at > 0))
            && indent == self.job_indent
        {
            found.extend(self.job.take().map(|job| Err(job.unreadable("the job's brackets do not match"))));
            (self.depth, self.steps_depth) = (list_depth, None);
        }
        if byte == b'{' && self.job.is_none() && self.list_depth == Some(self.depth) {
            self.job = Some(Object { line: self.line_breaks + 1, bytes: Vec::with_capacity(2048) });
            self.job_indent = self.job_indent.or(indent);
        }
        self.keep(byte);
        self.depth += 1;
        match (&self.job, self.list_depth) {
            (Some(job), _) if self.steps_depth.is_none() && job.bytes.ends_with(b"\"steps\":[") => {
                self.steps_depth = Some(self.depth);
            }
            (None, None)
                if byte == b'[' && (self.depth == 1 || self.recent.to_be_bytes() == *b"\"jobs\":[") =>
            {
                (self.list_depth, self.job_indent, self.has_seen_list) = (Some(self.depth), None, true);
            }
            _ => {}
        }
    }

    fn close(&mut self, byte: u8, found: &mut Found) {
        self.steps_depth.take_if(|depth| *depth == self.depth);
        self.keep(byte);
        if self.list_depth == Some(self.depth) {
            // A brace here is one too many, and must not end the list.
            if byte == b'}' {
                return;
            }
            self.list_depth = None;
        }
        self.depth = self.depth.saturating_sub(1);
        if self.list_depth == Some(self.depth)
            && let Some(job) = mem::take(&mut self.job)
        {
            found.push(if job.bytes.len() > RECORD_BYTES {
                Err(job.unreadable(&too_long()))
            } else {
                Ok(job)
            });
        }
    }
}

impl Object {
    fn unreadable(&self, why: &str) -> Unreadable {
        Unreadable::new(self.line, &String::from_utf8_lossy(&self.bytes), why)
    }
}
