//! Where a loading policy's files come from, and the check that a text file is whole.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use jobweir_policy::script::Candidate;

use crate::read;

/// A file cut off at the end of a line is often still valid. One that starts with the first of these lines
/// promises to end with the second.
const BEGIN: &str = "# jobweir: begin";
const END: &str = "# jobweir: end";

/// The files under a folder, by their paths from there.
pub(crate) type Folder = BTreeMap<String, Vec<u8>>;

pub(crate) trait Origin {
    fn bytes(&mut self, path: &Path, limit: u64) -> io::Result<Vec<u8>>;

    fn folder(&mut self, path: &Path) -> io::Result<Folder>;

    /// The files at a place in a folder, by their paths from the folder.
    fn beneath(&mut self, folder: &Path, place: &Candidate) -> io::Result<Folder>;

    /// The policy, or a table file.
    fn text(&mut self, path: &Path) -> io::Result<String> {
        let text = io::read_to_string(self.bytes(path, read::TEXT_SIZE)?.as_slice())?;
        if is_cut_off(&text) {
            return Err(io::Error::other(format!(
                "it is cut off: its first line is `{BEGIN}`, but its last is not `{END}`"
            )));
        }
        Ok(text)
    }
}

/// The files as they are now.
pub(crate) struct Disk;

impl Origin for Disk {
    fn bytes(&mut self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        read::bytes(path, limit)
    }

    fn folder(&mut self, path: &Path) -> io::Result<Folder> {
        read::folder(path, |_| ())
    }

    fn beneath(&mut self, folder: &Path, place: &Candidate) -> io::Result<Folder> {
        read::beneath(folder, place, |_| ())
    }
}

fn is_cut_off(text: &str) -> bool {
    let is = |line: Option<&str>, mark: &str| {
        let letters = |text: &str| text.split_whitespace().collect::<String>().to_ascii_lowercase();
        line.is_some_and(|line| letters(line) == letters(mark))
    };
    let mut lines = text.trim_start_matches('\u{feff}').trim().lines();
    is(lines.next(), BEGIN) && !is(lines.next_back(), END)
}
