//! The journal's file, which others rotate, truncate and delete without telling us.
//!
//! It is opened afresh for each burst of lines, so no signal is needed and a deleted file holds no space.

use std::fs::{File, OpenOptions, Permissions};
use std::io::{self, Seek, Write};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use crate::disk_space;

/// logrotate renames the file, creates the next and then gives it to us. It takes one of ours for an error.
const ROTATION_PAUSE: Duration = Duration::from_millis(200);

/// slurmctld stops if it cannot save its state, so the journal leaves a twentieth of its disk, up to this.
const LARGEST_RESERVE: u64 = 1 << 30;

pub(super) struct JournalFile {
    pub path: PathBuf,
    /// Where the last burst ended, if all of it was written.
    last_end: Option<FilePosition>,
}

#[derive(Clone, Copy, PartialEq)]
struct FilePosition {
    device: u64,
    inode: u64,
    length: u64,
}

/// The file, open for one burst.
pub(super) struct Appender<'f> {
    file: File,
    position: FilePosition,
    last_end: &'f mut Option<FilePosition>,
    /// Whether it ends with our last burst, and so holds the facts that we last wrote.
    pub is_unchanged: bool,
    /// Whether it ends in the middle of a line.
    pub is_torn: bool,
}

/// A write that failed after this many bytes.
pub(super) struct ShortWrite {
    pub written: usize,
    pub error: io::Error,
}

impl JournalFile {
    pub fn new(path: PathBuf) -> Self {
        Self { path, last_end: None }
    }

    pub fn open(&mut self) -> io::Result<Appender<'_>> {
        let last_end = self.last_end.take();
        let mut options = OpenOptions::new();
        options.read(true).append(true).mode(0o600).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY);
        let file = options.open(&self.path).or_else(|_| {
            if last_end.is_some() {
                thread::sleep(ROTATION_PAUSE);
            }
            options.create(true).open(&self.path)
        })?;
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        if metadata.mode() & 0o007 != 0 {
            file.set_permissions(Permissions::from_mode(metadata.mode() & 0o770))
                .map_err(|_| io::Error::other("it is open to everyone, and belongs to another user"))?;
        }
        let position = FilePosition { device: metadata.dev(), inode: metadata.ino(), length: metadata.len() };
        let is_unchanged = last_end == Some(position);
        let mut last = [b'\n'];
        if !is_unchanged && position.length > 0 {
            file.read_at(&mut last, position.length - 1)?;
        }
        Ok(Appender { file, position, last_end: &mut self.last_end, is_unchanged, is_torn: last != [b'\n'] })
    }
}

impl Appender<'_> {
    /// Appends the bytes, and says whether they went where the file ended when it was opened. They do not if
    /// it was truncated in between.
    pub fn append(&mut self, bytes: &[u8]) -> Result<bool, ShortWrite> {
        *self.last_end = None;
        let reserve = |disk: u64| (disk / 20).min(LARGEST_RESERVE);
        disk_space::check(&self.file, self.position.length, bytes.len() as u64, reserve)
            .map_err(|error| ShortWrite { written: 0, error })?;
        let mut written = 0;
        while written < bytes.len() {
            match self.file.write(&bytes[written..]) {
                Ok(0) => return Err(ShortWrite { written, error: io::ErrorKind::WriteZero.into() }),
                Ok(count) => written += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(ShortWrite { written, error }),
            }
        }
        let expected = self.position.length + written as u64;
        self.position.length = self.file.stream_position().map_err(|error| ShortWrite { written, error })?;
        *self.last_end = Some(self.position);
        Ok(self.position.length == expected)
    }
}
