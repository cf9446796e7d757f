//! Where a loading policy's files come from, and the check that a text file is whole.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use jobweir_lua_host::Candidate;

use crate::read;

/// A file cut off at the end of a line is often still valid. One with the first of these lines among its leading
/// comments promises to have the second among its last.
const BEGIN: &str = "# jobweir: begin";
const END: &str = "# jobweir: end";

/// The files under a folder, by their paths from there.
pub(crate) type Folder = BTreeMap<String, Vec<u8>>;

pub(crate) trait Origin {
    fn bytes(&mut self, path: &Path, limit: u64) -> io::Result<Vec<u8>>;

    fn folder(&mut self, path: &Path) -> io::Result<Folder>;

    /// The files at a place in a folder, by their paths from the folder.
    fn beneath(&mut self, folder: &Path, place: &Candidate) -> io::Result<Folder>;

    /// Says that the file or folder which is read next may be rewritten apart from the policy.
    fn expect_data(&mut self, _path: &Path) {}

    /// The policy, or a table file.
    fn text(&mut self, path: &Path) -> io::Result<String> {
        let text = crate::text::decode(&self.bytes(path, read::TEXT_SIZE)?)?;
        if is_cut_off(&text) {
            return Err(io::Error::other(format!(
                "it is cut off: it starts with `{BEGIN}`, but does not end with `{END}`"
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
    let letters = |text: &str| text.split_whitespace().collect::<String>().to_ascii_lowercase();
    let has = |lines: &mut dyn Iterator<Item = &str>, mark: &str| {
        let is_empty = |line: &&str| matches!(*line, "" | "---" | "...") || line.starts_with(['#', '%']);
        lines.map(str::trim).take_while(is_empty).any(|line| letters(line) == letters(mark))
    };
    let lines = || text.split(['\n', '\r']);
    has(&mut lines(), BEGIN) && !has(&mut lines().rev(), END)
}
