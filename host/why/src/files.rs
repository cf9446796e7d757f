//! Finds a journal's rotated files, and puts them in order.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use flate2::bufread::MultiGzDecoder;
use jobweir_engine::journal::{self, Item};

const GZIP: &[u8] = b"\x1f\x8b";
/// A file whose first decision comes later than this many lines is ordered by when it was last written.
const FIRST_LINES: usize = 16;

/// The files of a journal.
#[derive(Default)]
pub struct Journals {
    /// The oldest first.
    pub(crate) files: Vec<JournalFile>,
    /// Those that could not be read, each with the reason.
    pub unread: Vec<(PathBuf, io::Error)>,
}

pub(crate) struct JournalFile {
    pub path: PathBuf,
    /// The time of its first decision.
    start: i64,
    /// Seconds and nanoseconds.
    modified: (i64, i64),
}

impl Journals {
    /// These files, and those beside each that logrotate has made of it. A folder stands for the journals in it.
    pub fn at(paths: &[PathBuf]) -> Self {
        let (mut found, mut seen) = (Self::default(), BTreeSet::new());
        for named in paths {
            let others = beside(named);
            let is_needed = !named.is_dir() && (named.exists() || others.is_empty());
            for path in is_needed.then(|| named.clone()).into_iter().chain(others) {
                if seen.insert(fs::canonicalize(&path).unwrap_or_else(|_| path.clone())) {
                    match JournalFile::at(&path) {
                        Ok(file) => found.files.push(file),
                        Err(error) if error.kind() == io::ErrorKind::InvalidData && named.is_dir() => {}
                        Err(error) => found.unread.push((path, error)),
                    }
                }
            }
        }
        found.files.sort_by_key(|file| (file.start, file.modified));
        found
    }

    /// Whether no file can be read.
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// Leaves out the files that were last written before this time.
    pub fn since(&mut self, time: i64) {
        self.files.retain(|file| !file.ends_before(time));
    }
}

/// `jobweir.jsonl.1`, `jobweir.jsonl-20270101.gz` and `jobweir.2.jsonl`, say.
fn beside(path: &Path) -> Vec<PathBuf> {
    let text = |part: Option<&std::ffi::OsStr>| part.unwrap_or_default().to_string_lossy().into_owned();
    let (name, stem, extension) = (text(path.file_name()), text(path.file_stem()), text(path.extension()));
    let is_rotated = |other: &PathBuf| {
        let other = text(other.file_name());
        let number =
            other.strip_prefix(&name).or(other.strip_prefix(&stem).filter(|_| other.contains(&extension)));
        let number = number.and_then(|rest| rest.strip_prefix(['.', '-', '_']));
        number.is_some_and(|number| {
            number.starts_with(|letter: char| letter.is_ascii_digit()) || number == "gz"
        })
    };
    let folder = if path.is_dir() { path.to_owned() } else { Path::new(".").join(path.with_file_name("")) };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    entries.filter(|other| other.is_file() && (path.is_dir() || is_rotated(other))).collect()
}

impl JournalFile {
    fn at(path: &Path) -> io::Result<Self> {
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let mut file = Self {
            path: path.to_owned(),
            start: metadata.mtime(),
            modified: (metadata.mtime(), metadata.mtime_nsec()),
        };
        let (mut text, mut head) = (BufReader::new(file.open()?), Vec::new());
        for _ in 0..FIRST_LINES {
            let mut line = Vec::new();
            // The scan tells of any damage.
            let _ = text.by_ref().take(journal::LONGEST_LINE as u64).read_until(b'\n', &mut line);
            head.extend(line.iter().take(100).chain(b"\n"));
            if let Item::Decision(first) = Item::alone(&line) {
                file.start = first.input.now;
                break;
            }
        }
        if head.trim_ascii().is_empty() || journal::is_journal(&head) {
            return Ok(file);
        }
        Err(io::Error::new(io::ErrorKind::InvalidData, "it is no journal, plain or gzipped"))
    }

    /// A file that seems to have been written before its own first decision tells nothing.
    pub fn ends_before(&self, time: i64) -> bool {
        (self.start..time).contains(&self.modified.0)
    }

    pub fn open(&self) -> io::Result<Box<dyn Read>> {
        let mut file = BufReader::with_capacity(1 << 16, File::open(&self.path)?);
        Ok(if file.fill_buf()?.starts_with(GZIP) {
            Box::new(MultiGzDecoder::new(file))
        } else {
            Box::new(file)
        })
    }
}
