//! Reads files and granted folders, within limits and without ever blocking on a FIFO or a device.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt as _;
use std::path::Path;

use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt as _};
use jobweir_lua_host::Candidate;

use crate::origin::Folder;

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
pub(crate) fn folder(path: &Path, found: impl FnMut(&str)) -> io::Result<Folder> {
    Walk::new(path)?.all_under(String::new(), found)
}

/// The same for one place in a folder: a file or, if the place may be one, a folder. Secrets are left out.
pub(crate) fn beneath(folder: &Path, place: &Candidate, found: impl FnMut(&str)) -> io::Result<Folder> {
    use io::ErrorKind::{IsADirectory, NotFound, Other, PermissionDenied};
    let mut walk = Walk { withholds: is_secret, ..Walk::new(folder)? };
    // A script may name a folder that it never opens, so a folder that cannot be read does not fail the load.
    let denied = |error: io::Error| match error.kind() {
        NotFound | Other => io::Error::new(PermissionDenied, error.to_string()),
        _ => error,
    };
    match (walk.root.metadata(&place.path)?.is_dir(), place.may_be_folder) {
        (true, true) => walk.all_under(format!("{}/", place.path), found).map_err(denied),
        (true, false) => Err(IsADirectory.into()),
        _ if is_secret(&place.path) => Err(io::Error::new(PermissionDenied, "it may hold a secret")),
        _ => walk.add(&place.path).map(|()| walk.files),
    }
}

/// Whether a file has the name of one of Slurm's or MUNGE's secrets.
fn is_secret(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.starts_with("slurmdbd.conf") || name.split('.').skip(1).any(|part| part == "key" || part == "jwks")
}

/// Whether [`beneath`] failed only because the place holds nothing to read.
pub(crate) fn is_absence(error: &io::Error) -> bool {
    use io::ErrorKind::{InvalidFilename, IsADirectory, NotADirectory, NotFound};
    matches!(error.kind(), NotFound | NotADirectory | IsADirectory | InvalidFilename)
}

struct Walk {
    root: Dir,
    files: Folder,
    entries: usize,
    size: u64,
    /// Whether a file is left out.
    withholds: fn(&str) -> bool,
}

impl Walk {
    fn new(root: &Path) -> io::Result<Self> {
        let root = Dir::open_ambient_dir(root, cap_std::ambient_authority())?;
        Ok(Self { root, files: Folder::new(), entries: 0, size: 0, withholds: |_| false })
    }

    fn all_under(mut self, start: String, mut found: impl FnMut(&str)) -> io::Result<Folder> {
        let mut folders = vec![start];
        while let Some(folder) = folders.pop() {
            for path in self.list(&folder)? {
                found(&path);
                let at_path = |error: io::Error| io::Error::new(error.kind(), format!("`{path}`: {error}"));
                if self.root.metadata(&path).map_err(at_path)?.is_dir() {
                    folders.push(format!("{path}/"));
                } else if !(self.withholds)(&path) {
                    self.add(&path).map_err(at_path)?;
                }
            }
        }
        Ok(self.files)
    }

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
