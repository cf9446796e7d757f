//! Tells whether files have changed, and for how long they have been still, without opening them.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt as _;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};
use std::{fs, io};

/// How long files must stay unchanged before they are loaded.
pub const SETTLING_TIME: Duration = Duration::from_secs(1);

/// What a path leads to, through any links.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stamp {
    /// `changed` is the inode's time. A tool that puts an older file back can restore all but that.
    Found {
        device: u64,
        inode: u64,
        size: u64,
        changed: Duration,
    },
    Missing(io::ErrorKind),
}

pub(super) type Stamps = BTreeMap<PathBuf, Stamp>;

impl Stamp {
    pub(super) fn of(path: &Path) -> Self {
        match fs::metadata(path) {
            Ok(file) => Self::Found {
                device: file.dev(),
                inode: file.ino(),
                size: file.len(),
                changed: Duration::from_secs(file.ctime().try_into().unwrap_or_default())
                    + Duration::from_nanos(file.ctime_nsec().try_into().unwrap_or_default()),
            },
            Err(error) => Self::Missing(error.kind()),
        }
    }

    /// What is left of the settling time, going by the file's ctime.
    fn unsettled_for(self) -> Duration {
        let Self::Found { changed, .. } = self else { return Duration::ZERO };
        let age = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().saturating_sub(changed);
        SETTLING_TIME.saturating_sub(age)
    }
}

/// The files that the last attempt to load named, whether or not it found them.
pub(super) struct Watched {
    stamps: Stamps,
    settled_at: Instant,
}

impl Watched {
    pub(super) fn new(policy: &Path, now: Instant) -> Self {
        let stamp = Stamp::of(policy);
        Self { stamps: [(policy.to_owned(), stamp)].into(), settled_at: now + stamp.unsettled_for() }
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.stamps.keys().map(PathBuf::as_path)
    }

    pub(super) fn are_settled(&self, now: Instant) -> bool {
        now >= self.settled_at
    }

    /// Looks at the files again, and says whether any has changed.
    pub(super) fn look(&mut self, now: Instant) -> bool {
        let mut changed = false;
        for (path, stamp) in &mut self.stamps {
            let found = Stamp::of(path);
            changed |= found != *stamp;
            *stamp = found;
        }
        if changed {
            self.settled_at = now + SETTLING_TIME;
        }
        changed
    }

    /// Watches these files from now on. Those that nobody was watching may not have settled yet.
    pub(super) fn replace(&mut self, stamps: Stamps, now: Instant) {
        let unseen = stamps.iter().filter(|(path, stamp)| self.stamps.get(*path) != Some(stamp));
        self.settled_at = now + unseen.map(|(_, stamp)| stamp.unsettled_for()).max().unwrap_or_default();
        self.stamps = stamps;
    }
}
