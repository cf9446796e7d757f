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
    .union(WatchFlags::CREATE)
    .union(WatchFlags::MODIFY)
    .union(WatchFlags::CLOSE)
    .union(WatchFlags::MOVE)
    .union(WatchFlags::DELETE)
    .union(WatchFlags::EXCL_UNLINK);

/// A watched folder, and a name in it. Folders are watched so that a new file is seen from its first byte.
type WatchKey = (i32, OsString);

pub(super) struct Writers {
    inotify: Option<OwnedFd>,
    folders: HashSet<i32>,
    files: HashMap<WatchKey, PathBuf>,
    open: OpenFiles,
}

#[derive(Default)]
struct OpenFiles(HashMap<WatchKey, Opened>);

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
            open: OpenFiles::default(),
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
        self.open.written().filter_map(|entry| self.files.get(entry)).min().cloned()
    }

    fn read_events(&mut self) {
        let Some(inotify) = &self.inotify else { return };
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut events = Reader::new(inotify, &mut buffer);
        while let Ok(event) = events.next() {
            let name = event.file_name().map(|name| name.to_bytes().to_vec()).unwrap_or_default();
            self.open.record_event((event.wd(), OsString::from_vec(name)), event.events());
        }
        self.open.0.retain(|(folder, _), _| self.folders.contains(folder));
    }
}

impl OpenFiles {
    fn record_event(&mut self, entry: WatchKey, happened: ReadFlags) {
        if happened.contains(ReadFlags::QUEUE_OVERFLOW) {
            // A close may be among the lost events, and would be waited for in vain.
            self.0.clear();
        } else if happened.contains(ReadFlags::OPEN) {
            self.0.entry(entry).or_default().times += 1;
        } else if happened.intersects(ReadFlags::CREATE | ReadFlags::MODIFY) {
            // A file's creation is reported before its opening, and by older kernels so is its truncation.
            self.0.entry(entry).or_default().is_written = true;
        } else if let Some(opened) = self.0.get_mut(&entry) {
            // Setting a file's time is a modification too, so a reader's close may be the last.
            if happened.contains(ReadFlags::CLOSE_NOWRITE) && opened.times > 1 {
                opened.times -= 1;
            } else {
                self.0.remove(&entry);
            }
        }
    }

    fn written(&self) -> impl Iterator<Item = &WatchKey> {
        self.0.iter().filter(|(_, opened)| opened.is_written && opened.times > 0).map(|(entry, _)| entry)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_truncation_counts_whether_it_is_reported_before_or_after_the_opening() {
        let [open, modify] = [ReadFlags::OPEN, ReadFlags::MODIFY];
        let cases: [(&[ReadFlags], usize); 5] = [
            (&[open, modify], 1),
            (&[modify, open], 1),
            (&[modify, open, ReadFlags::CLOSE_WRITE], 0),
            (&[modify], 0),
            (&[modify, open, ReadFlags::CLOSE_NOWRITE, open], 0),
        ];
        for (events, written) in cases {
            let mut files = OpenFiles::default();
            events.iter().for_each(|event| files.record_event((1, "staff.txt".into()), *event));
            assert_eq!(files.written().count(), written, "{events:?}");
        }
    }
}
