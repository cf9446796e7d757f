//! All the sources of one revision, and how they are gathered as it loads.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;
use std::rc::Rc;

use jobweir_lua_host::Candidate;

use super::stamps::{Stamp, Stamps};
use crate::origin::{Folder, Origin};
use crate::{ages, read};

/// With this many paths to watch, no more are added for files that a script names and that are not there.
const MAX_WATCHED: usize = 1000;

#[derive(Default)]
pub(super) struct Archive {
    /// Where the policy was.
    pub(super) policy: String,
    pub(super) files: BTreeMap<String, Vec<u8>>,
    pub(super) folders: BTreeMap<String, Folder>,
    /// Those of them that may be rewritten apart from the policy, with when each was written, in Unix seconds.
    pub(super) data: BTreeMap<String, i64>,
}

impl Archive {
    /// The tables and granted folders that are no longer as they were.
    pub(super) fn changed_data(&self) -> BTreeSet<String> {
        let has_changed = |name: &&String| match self.folders.get(*name) {
            Some(files) => read::folder(Path::new(name), |_| ()).ok().as_ref() != Some(files),
            None => read::bytes(Path::new(name), read::TEXT_SIZE).ok().as_ref() != self.files.get(*name),
        };
        self.data.keys().filter(has_changed).cloned().collect()
    }
}

impl Origin for Archive {
    fn bytes(&mut self, path: &Path, _: u64) -> io::Result<Vec<u8>> {
        self.files.get(&key(path)).cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    fn folder(&mut self, path: &Path) -> io::Result<Folder> {
        self.folders.get(&key(path)).cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    fn beneath(&mut self, folder: &Path, place: &Candidate) -> io::Result<Folder> {
        self.folders.get(&key_of_place(folder, place)).cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}

/// The last good copies that a load takes in place of what is on the disk.
pub(super) struct StandIns<'s> {
    pub stored: &'s Archive,
    /// Whether they stand in for all that is not data.
    pub for_the_policy: bool,
    pub for_data: &'s BTreeSet<String>,
}

/// Reads from the disk, and keeps each file's content and how it looked just before.
pub(super) struct Recorder<'r> {
    stand_ins: Option<StandIns<'r>>,
    pub(super) archive: Archive,
    pub(super) stamps: Rc<RefCell<Stamps>>,
}

impl<'r> Recorder<'r> {
    pub(super) fn new(policy: &Path, stamps: Rc<RefCell<Stamps>>, stand_ins: Option<StandIns<'r>>) -> Self {
        Self { archive: Archive { policy: key(policy), ..Archive::default() }, stamps, stand_ins }
    }

    /// The stored sources, if they stand in for this one.
    fn stand_in(&self, name: &str) -> Option<&'r Archive> {
        let StandIns { stored, for_the_policy, for_data } = self.stand_ins.as_ref()?;
        (for_data.contains(name) || *for_the_policy && !stored.data.contains_key(name)).then_some(stored)
    }

    fn stamp(&mut self, path: &Path) {
        self.stamps.borrow_mut().entry(path.to_owned()).or_insert_with(|| Stamp::of(path));
    }
}

impl Origin for Recorder<'_> {
    fn expect_data(&mut self, path: &Path) {
        let name = key(path);
        let written =
            self.stand_in(&name).map_or_else(|| ages::written(path), |it| it.data.get(&name).copied());
        self.archive.data.insert(name, written.unwrap_or_else(crate::status::now));
    }

    fn bytes(&mut self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        self.stamp(path);
        let stored = self.stand_in(&key(path)).and_then(|it| it.files.get(&key(path)).cloned());
        let content = stored.map_or_else(|| read::bytes(path, limit), Ok)?;
        self.archive.files.insert(key(path), content.clone());
        Ok(content)
    }

    fn folder(&mut self, path: &Path) -> io::Result<Folder> {
        self.stamp(path);
        let on_the_disk = read::folder(path, |entry| self.stamp(&path.join(entry)));
        let content = self
            .stand_in(&key(path))
            .and_then(|it| it.folders.get(&key(path)).cloned())
            .map_or(on_the_disk, Ok)?;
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
        let stored = self
            .stand_in(&key_of_place(folder, place))
            .map(|it| it.folders.get(&key_of_place(folder, place)));
        let content =
            stored.map_or(content, |files| files.cloned().ok_or_else(|| io::ErrorKind::NotFound.into()));
        content.inspect(|content| {
            drop(self.archive.folders.insert(key_of_place(folder, place), content.clone()))
        })
    }
}

fn key_of_place(folder: &Path, place: &Candidate) -> String {
    key(&folder.join(&place.path)) + if place.may_be_folder { "/" } else { "" }
}

pub(super) fn key(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
