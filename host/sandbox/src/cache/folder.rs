//! The cache's folder: who may have written to it, and how it stays within its size.

use std::cmp::Reverse;
use std::fs::{DirBuilder, File, Metadata};
use std::hash::{BuildHasher as _, RandomState};
use std::io::{self, Read as _};
use std::os::unix::fs::{DirBuilderExt as _, MetadataExt as _};
use std::path::Path;
use std::time::SystemTime;

use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt as _};
use rustix::fs::OFlags;

/// The size of all the entries together: those of several Python or JavaScript guests.
const SIZE: u64 = 512 << 20;
const ENTRIES: usize = 256;

/// Ends the name of every entry, finished or not. No other file is ever removed.
const ENDING: &str = ".jobweir-code";

/// A folder that only this user and root can write to. It is held open, so no change of a path can swap it.
pub(super) struct Folder(Dir);

impl Folder {
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        if !path.exists() {
            // Under sudo, the home may be someone else's, who could not remove what root left there.
            path.ancestors().find_map(|above| above.metadata().ok()).as_ref().map_or(Ok(()), check_owner)?;
            DirBuilder::new().recursive(true).mode(0o700).create(path)?;
        }
        let folder = Dir::open_ambient_dir(path, cap_std::ambient_authority())?.into_std_file();
        check_writers(&folder.metadata()?)?;
        Ok(Self(Dir::from_std_file(folder)))
    }

    pub(super) fn read(&self, name: &str) -> io::Result<Vec<u8>> {
        let mut content = Vec::new();
        self.entry(name)?.read_to_end(&mut content).map(|_| content)
    }

    /// Opens an entry, which then counts as just used.
    pub(super) fn entry(&self, name: &str) -> io::Result<File> {
        // Opening a FIFO would otherwise wait for a writer.
        let without_waiting = OFlags::NONBLOCK.bits().cast_signed();
        let mut options = OpenOptions::new();
        let file =
            self.0.open_with(format!("{name}{ENDING}"), options.read(true).custom_flags(without_waiting));
        let file = file?.into_std();
        let metadata = file.metadata()?;
        check_writers(&metadata)?;
        if !metadata.is_file() || metadata.len() > SIZE {
            return Err(io::ErrorKind::InvalidData.into());
        }
        // A folder that cannot be written to still serves.
        let _ = file.set_modified(SystemTime::now());
        Ok(file)
    }

    /// Adds or replaces an entry of about this size in one step, so any number of processes may share the folder.
    pub(super) fn write(
        &self,
        name: &str,
        size: u64,
        check_space: fn(&File, u64) -> io::Result<()>,
        fill: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> io::Result<()> {
        let others = SIZE.checked_sub(size);
        self.shrink(others.ok_or_else(|| io::Error::other(format!("it is over {} MiB", SIZE >> 20)))?)?;

        let draft = format!("draft-{:016x}{ENDING}", RandomState::new().hash_one(name));
        let file = self.0.open_with(&draft, OpenOptions::new().write(true).create_new(true).mode(0o600))?;
        let mut file = file.into_std();
        check_space(&file, size)
            .and_then(|()| fill(&mut file))
            .and_then(|()| self.0.rename(&draft, &self.0, format!("{name}{ENDING}")))
            .inspect_err(|_| drop(self.0.remove_file(&draft)))
    }

    /// Evicts the least recently used entries until the rest fit this size, with a place for one more. Drafts left by a
    /// crash are evicted in the same way.
    fn shrink(&self, size: u64) -> io::Result<()> {
        let describe = |entry: cap_std::fs::DirEntry| {
            let name = entry.file_name().into_string().ok().filter(|name| name.ends_with(ENDING))?;
            let metadata = entry.metadata().ok()?;
            Some((Reverse(metadata.modified().ok()?), metadata.len(), name))
        };
        let mut entries: Vec<_> = self.0.entries()?.flatten().filter_map(describe).collect();
        entries.sort();
        let mut total = 0_u64;
        for (index, (_, length, name)) in entries.into_iter().enumerate() {
            total = total.saturating_add(length);
            if total > size || index + 1 >= ENTRIES {
                // Another process may have removed it already.
                let _ = self.0.remove_file(name);
            }
        }
        Ok(())
    }
}

fn check_owner(metadata: &Metadata) -> io::Result<()> {
    match metadata.uid() {
        owner if owner == 0 || owner == rustix::process::geteuid().as_raw() => Ok(()),
        owner => Err(io::Error::other(format!("that place belongs to another user (uid {owner})"))),
    }
}

/// Whether only this user and root can write. An access control list that lets anyone else shows in the group's bit.
pub fn check_writers(metadata: &Metadata) -> io::Result<()> {
    if metadata.mode() & 0o022 != 0 {
        return Err(io::Error::other("other users can write to it"));
    }
    check_owner(metadata)
}
