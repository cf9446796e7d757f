//! Knows which files a process has written to and not yet closed.
//!
//! Only inotify tells an unprivileged process that, and only about writers on its own machine. Where it tells
//! nothing, no file counts as open.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStringExt as _;
use std::path::{Path, PathBuf};

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, Reader, WatchFlags};

const EVENTS: WatchFlags = WatchFlags::OPEN
    .union(WatchFlags::MODIFY)
    .union(WatchFlags::CLOSE)
    .union(WatchFlags::MOVE)
    .union(WatchFlags::DELETE)
    .union(WatchFlags::EXCL_UNLINK);

/// A watched folder, and a name in it. Folders are watched so that a new file is seen from its first byte.
type Entry = (i32, OsString);

pub(super) struct Writers {
    inotify: Option<OwnedFd>,
    folders: HashSet<i32>,
    files: HashMap<Entry, PathBuf>,
    open: HashMap<Entry, Opened>,
}

#[derive(Default)]
struct Opened {
    times: u32,
    is_written: bool,
}

impl Writers {
    pub(super) fn new() -> Self {
        Self {
            inotify: inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok(),
            folders: HashSet::new(),
            files: HashMap::new(),
            open: HashMap::new(),
        }
    }

    /// Watches whatever these paths now lead to, and nothing else.
    pub(super) fn watch<'a>(&mut self, paths: impl Iterator<Item = &'a Path>) {
        let Some(inotify) = &self.inotify else { return };
        let mut folders = HashSet::new();
        let mut add = |folder: &Path| {
            let watch = inotify::add_watch(inotify, folder, EVENTS).ok();
            folders.extend(watch);
            watch
        };
        self.files.clear();
        for path in paths {
            let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
            if target.is_dir() {
                add(&target);
            } else if let (Some(folder), Some(name)) =
                (target.parent().and_then(&mut add), target.file_name())
            {
                self.files.insert((folder, name.to_owned()), path.to_owned());
            }
        }
        for folder in self.folders.difference(&folders) {
            // The watch of a folder that was deleted is gone already.
            let _ = inotify::remove_watch(inotify, *folder);
        }
        self.folders = folders;
    }

    /// One of the watched files that is still being written.
    pub(super) fn unfinished(&mut self) -> Option<PathBuf> {
        self.read_events();
        let written = self.open.iter().filter(|(_, opened)| opened.is_written);
        written.filter_map(|(entry, _)| self.files.get(entry)).min().cloned()
    }

    fn read_events(&mut self) {
        let Some(inotify) = &self.inotify else { return };
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut events = Reader::new(inotify, &mut buffer);
        while let Ok(event) = events.next() {
            let name = event.file_name().map(|name| name.to_bytes().to_vec()).unwrap_or_default();
            let (entry, happened) = ((event.wd(), OsString::from_vec(name)), event.events());
            if happened.contains(ReadFlags::QUEUE_OVERFLOW) {
                // A close may be among the lost events, and would be waited for in vain.
                self.open.clear();
            } else if happened.contains(ReadFlags::OPEN) {
                self.open.entry(entry).or_default().times += 1;
            } else if let Some(opened) = self.open.get_mut(&entry) {
                // Setting a file's time is a modification too, by a reader or by one who never opened it.
                if happened.contains(ReadFlags::MODIFY) {
                    opened.is_written = true;
                } else if happened.contains(ReadFlags::CLOSE_NOWRITE) && opened.times > 1 {
                    opened.times -= 1;
                } else {
                    self.open.remove(&entry);
                }
            }
        }
        self.open.retain(|(folder, _), _| self.folders.contains(folder));
    }
}
