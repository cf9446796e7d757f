//! All the sources of one revision, and the file that keeps them across a restart.
//!
//! The file is a line with the format's version, the SHA-256 digest of the rest, and an [`Archive`] in
//! postcard's encoding.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Write as _};
use std::os::unix::fs::{DirBuilderExt as _, OpenOptionsExt as _};
use std::path::Path;
use std::rc::Rc;

use jobweir_lua_host::Candidate;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use sha2::{Digest, Sha256};

use super::stamps::{Stamp, Stamps};
use crate::origin::{Folder, Origin};
use crate::{disk_space, read};

const HEADER: &[u8] = b"jobweir last-good 1\n";
/// Above all that a policy may name, with the policy itself and the names.
const LARGEST: u64 = 512 * read::MIB;
/// With this many paths to watch, no more are added for files that a script names and that are not there.
const MAX_WATCHED: usize = 1000;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Archive {
    /// Where the policy was.
    pub(super) policy: String,
    /// A `Vec` has the same encoding, but would be copied one byte at a time.
    files: BTreeMap<String, ByteBuf>,
    folders: BTreeMap<String, Folder>,
}

impl Archive {
    /// Replaces the file in one step, which a crash or a power cut cannot split.
    pub(super) fn save(&self, path: &Path) -> io::Result<()> {
        let content = postcard::to_stdvec(self).map_err(io::Error::other)?;
        let (folder, draft) = (path.parent().unwrap_or(Path::new(".")), path.with_extension("new"));
        DirBuilder::new().recursive(true).mode(0o755).create(folder)?;
        let write = || {
            let mut file = File::options().write(true).create_new(true).mode(0o600).open(&draft)?;
            let parts = [HEADER, &Sha256::digest(&content), &content];
            let size = parts.iter().map(|part| part.len() as u64).sum();
            // It takes at most half of what is free, so a small copy is kept even on a disk that is nearly full.
            disk_space::check(&file, 0, size, |_| size)?;
            parts.iter().try_for_each(|part| file.write_all(part))?;
            file.sync_all()?;
            fs::rename(&draft, path)?;
            File::open(folder)?.sync_all()
        };
        // A crash may have left a draft, and one that failed would take the space that slurmctld needs.
        let _ = fs::remove_file(&draft);
        write().inspect_err(|_| drop(fs::remove_file(&draft)))
    }

    pub(super) fn open(path: &Path) -> io::Result<Self> {
        let file = read::bytes(path, LARGEST)?;
        let rest = file.strip_prefix(HEADER);
        let rest = rest.ok_or_else(|| io::Error::other("it is not in a format that this jobweir reads"))?;
        match rest.split_at_checked(Sha256::output_size()) {
            Some((digest, content)) if digest == &Sha256::digest(content)[..] => {
                postcard::from_bytes(content).map_err(io::Error::other)
            }
            _ => Err(io::Error::other("it is damaged")),
        }
    }
}

impl Origin for Archive {
    fn bytes(&mut self, path: &Path, _: u64) -> io::Result<Vec<u8>> {
        self.files
            .get(&key(path))
            .map(|content| content.to_vec())
            .ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    fn folder(&mut self, path: &Path) -> io::Result<Folder> {
        self.folders.get(&key(path)).cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    fn beneath(&mut self, folder: &Path, place: &Candidate) -> io::Result<Folder> {
        self.folders.get(&key_of_place(folder, place)).cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}

/// Reads from the disk, and keeps each file's content and how it looked just before.
pub(super) struct Recorder {
    pub(super) archive: Archive,
    pub(super) stamps: Rc<RefCell<Stamps>>,
}

impl Recorder {
    pub(super) fn new(policy: &Path) -> Self {
        Self { archive: Archive { policy: key(policy), ..Archive::default() }, stamps: Rc::default() }
    }

    fn stamp(&mut self, path: &Path) {
        self.stamps.borrow_mut().entry(path.to_owned()).or_insert_with(|| Stamp::of(path));
    }
}

impl Origin for Recorder {
    fn bytes(&mut self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        self.stamp(path);
        let content = read::bytes(path, limit)?;
        self.archive.files.insert(key(path), content.clone().into());
        Ok(content)
    }

    fn folder(&mut self, path: &Path) -> io::Result<Folder> {
        self.stamp(path);
        let content = read::folder(path, |entry| self.stamp(&path.join(entry)))?;
        self.archive.folders.insert(key(path), content.clone());
        Ok(content)
    }

    fn beneath(&mut self, folder: &Path, place: &Candidate) -> io::Result<Folder> {
        let path = folder.join(&place.path);
        let stamp = Stamp::of(&path);
        let content = read::beneath(folder, place, |entry| self.stamp(&folder.join(entry)));
        let is_watched = match &content {
            // Any word in a script might become a file, but only so many can be looked for at each poll.
            Err(error) if read::is_absence(error) => {
                let is_likely = place.may_be_folder || place.path.contains('.');
                matches!(stamp, Stamp::Missing(_)) && is_likely && self.stamps.borrow().len() < MAX_WATCHED
            }
            _ => true,
        };
        if is_watched {
            self.stamps.borrow_mut().entry(path).or_insert(stamp);
        }
        content.inspect(|content| {
            drop(self.archive.folders.insert(key_of_place(folder, place), content.clone()))
        })
    }
}

fn key_of_place(folder: &Path, place: &Candidate) -> String {
    key(&folder.join(&place.path)) + if place.may_be_folder { "/" } else { "" }
}

fn key(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
