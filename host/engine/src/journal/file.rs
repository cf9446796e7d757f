//! The journal's file, which others rotate, truncate and delete without telling us.
//!
//! It is opened afresh for each burst of lines, so no signal is needed and a deleted file holds no space.

use std::fs::{File, OpenOptions, Permissions};
use std::io::{self, Seek, Write};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use crate::room;

/// logrotate renames the file, creates the next and then gives it to us. It takes one of ours for an error.
const ROTATION_PAUSE: Duration = Duration::from_millis(200);

/// slurmctld stops if it cannot save its state, so the journal leaves a twentieth of its disk, up to this.
const LARGEST_RESERVE: u64 = 1 << 30;

pub(super) struct JournalFile {
    path: PathBuf,
    /// Where the last burst ended, if all of it was written.
    left_at: Option<Place>,
}

#[derive(Clone, Copy, PartialEq)]
struct Place {
    device: u64,
    inode: u64,
    length: u64,
}

/// The file, open for one burst.
pub(super) struct Appender<'f> {
    file: File,
    place: Place,
    left_at: &'f mut Option<Place>,
    /// Whether it ends with our last burst, and so holds the facts that we last wrote.
    pub is_continued: bool,
    /// Whether it ends in the middle of a line.
    pub is_torn: bool,
}

/// A burst that was cut short.
pub(super) struct Cut {
    pub written: usize,
    pub error: io::Error,
}

impl JournalFile {
    pub fn new(path: PathBuf) -> Self {
        Self { path, left_at: None }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn open(&mut self) -> io::Result<Appender<'_>> {
        let left_at = self.left_at.take();
        let mut options = OpenOptions::new();
        options.read(true).append(true).mode(0o600).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY);
        let file = options.open(&self.path).or_else(|_| {
            if left_at.is_some() {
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
        let place = Place { device: metadata.dev(), inode: metadata.ino(), length: metadata.len() };
        let is_continued = left_at == Some(place);
        let mut last = [b'\n'];
        if !is_continued && place.length > 0 {
            file.read_at(&mut last, place.length - 1)?;
        }
        Ok(Appender { file, place, left_at: &mut self.left_at, is_continued, is_torn: last != [b'\n'] })
    }
}

impl Appender<'_> {
    /// Appends the bytes, and says whether they went where the file ended when it was opened. They do not if
    /// it was truncated in between.
    pub fn append(&mut self, bytes: &[u8]) -> Result<bool, Cut> {
        *self.left_at = None;
        let reserve = |disk: u64| (disk / 20).min(LARGEST_RESERVE);
        room::check(&self.file, self.place.length, bytes.len() as u64, reserve)
            .map_err(|error| Cut { written: 0, error })?;
        let mut written = 0;
        while written < bytes.len() {
            match self.file.write(&bytes[written..]) {
                Ok(0) => return Err(Cut { written, error: io::ErrorKind::WriteZero.into() }),
                Ok(count) => written += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(Cut { written, error }),
            }
        }
        let expected = self.place.length + written as u64;
        self.place.length = self.file.stream_position().map_err(|error| Cut { written, error })?;
        *self.left_at = Some(self.place);
        Ok(self.place.length == expected)
    }
}
