//! Reads files and granted folders, within limits and without ever blocking on a FIFO or a device.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt as _;
use std::path::Path;

use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt as _};

pub(crate) const MIB: u64 = 1 << 20;

/// The size of the policy itself, and of a table file.
pub(crate) const TEXT_SIZE: u64 = jobweir_policy::yaml::LARGEST_FILE as u64;
/// The size of a module.
pub(crate) const MODULE_SIZE: u64 = 64 * MIB;
/// The size of all the files in a granted folder, which stay in memory.
const FOLDER_SIZE: u64 = 16 * MIB;
const FOLDER_ENTRIES: usize = 4096;
const FOLDER_DEPTH: usize = 16;

/// Opening a FIFO would otherwise wait for a writer.
const WITHOUT_WAITING: i32 = libc::O_NONBLOCK | libc::O_NOCTTY;

pub(crate) fn bytes(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let file = File::options().read(true).custom_flags(WITHOUT_WAITING).open(path)?;
    content(file, limit)?.ok_or_else(|| io::Error::other(format!("it is larger than {} MiB", limit / MIB)))
}

/// The content of an open file, unless it is larger than the limit.
fn content(file: File, limit: u64) -> io::Result<Option<Vec<u8>>> {
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > limit {
        return Ok(None);
    }
    // The file may be growing.
    let mut content = Vec::new();
    let size = file.take(limit + 1).read_to_end(&mut content)?;
    Ok((size as u64 <= limit).then_some(content))
}

/// Every file under a folder, by its path from there. A link is followed only if it stays inside.
/// `found` is told of each file and folder before it is read.
pub(crate) fn folder(path: &Path, mut found: impl FnMut(&str)) -> io::Result<BTreeMap<String, Vec<u8>>> {
    let root = Dir::open_ambient_dir(path, cap_std::ambient_authority())?;
    let mut walk = Walk { root, files: BTreeMap::new(), entries: 0, size: 0 };
    let mut folders = vec![String::new()];
    while let Some(folder) = folders.pop() {
        for path in walk.list(&folder)? {
            found(&path);
            let at_path = |error: io::Error| io::Error::new(error.kind(), format!("`{path}`: {error}"));
            if walk.root.metadata(&path).map_err(at_path)?.is_dir() {
                folders.push(format!("{path}/"));
            } else {
                walk.add(&path).map_err(at_path)?;
            }
        }
    }
    Ok(walk.files)
}

struct Walk {
    root: Dir,
    files: BTreeMap<String, Vec<u8>>,
    entries: usize,
    size: u64,
}

impl Walk {
    /// The paths in a folder, whose own path is empty or ends in `/`.
    fn list(&mut self, folder: &str) -> io::Result<Vec<String>> {
        if folder.matches('/').count() > FOLDER_DEPTH {
            return Err(io::Error::other(format!("`{folder}` is more than {FOLDER_DEPTH} folders deep")));
        }
        let mut paths = Vec::new();
        for entry in self.root.read_dir(format!("./{folder}"))? {
            self.entries += 1;
            if self.entries > FOLDER_ENTRIES {
                return Err(io::Error::other(format!("it has more than {FOLDER_ENTRIES} entries")));
            }
            let name = entry?.file_name().into_string();
            let name = name.map_err(|name| io::Error::other(format!("the name {name:?} is not UTF-8")))?;
            paths.push(format!("{folder}{name}"));
        }
        Ok(paths)
    }

    fn add(&mut self, path: &str) -> io::Result<()> {
        let file = self.root.open_with(path, OpenOptions::new().read(true).custom_flags(WITHOUT_WAITING))?;
        let content = content(file.into_std(), FOLDER_SIZE - self.size)?
            .ok_or_else(|| io::Error::other(format!("it takes the folder past {} MiB", FOLDER_SIZE / MIB)))?;
        self.size += content.len() as u64;
        self.files.insert(path.to_owned(), content);
        Ok(())
    }
}
