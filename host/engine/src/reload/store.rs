//! The files that keep an [`Archive`] across a restart.
//!
//! The main file is a line with the format's version, the SHA-256 digest of the rest, and a [`Listing`] in postcard's
//! encoding. Each large source has a file of its own beside it, named by its digest, and is written only once.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, DirBuilder, File};
use std::io::{self, Write as _};
use std::os::unix::fs::{DirBuilderExt as _, OpenOptionsExt as _};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use sha2::{Digest, Sha256};

use super::archive::Archive;
use crate::origin::Folder;
use crate::{disk_space, read};

const HEADER: &[u8] = b"jobweir last-good 2\n";
const FIRST_HEADER: &[u8] = b"jobweir last-good 1\n";
/// Above all that a policy may name, with the policy itself and the names.
const LARGEST: u64 = 512 * read::MIB;
/// A larger source gets a file of its own.
const LARGEST_WITHIN: usize = 64 << 10;

#[derive(Serialize, Deserialize)]
struct Listing {
    policy: String,
    files: BTreeMap<String, Source>,
    folders: BTreeMap<String, BTreeMap<String, Source>>,
    data: BTreeMap<String, i64>,
}

#[derive(Serialize, Deserialize)]
enum Source {
    Within(ByteBuf),
    Beside(String),
}

/// Version 1, which had every source within.
#[derive(Deserialize)]
struct FirstListing {
    policy: String,
    files: BTreeMap<String, ByteBuf>,
    folders: BTreeMap<String, Folder>,
}

fn sources_of(path: &Path) -> PathBuf {
    path.with_extension("sources")
}

impl Archive {
    /// Replaces what is stored in one step, which a crash or a power cut cannot split.
    pub(super) fn save(&self, path: &Path) -> io::Result<()> {
        let (beside, mut kept) = (sources_of(path), BTreeSet::new());
        let mut store = |files: &Folder| {
            let one = |(name, content): (&String, &Vec<u8>)| {
                if content.len() <= LARGEST_WITHIN {
                    return Ok((name.clone(), Source::Within(content.clone().into())));
                }
                let digest = hex::encode(Sha256::digest(content));
                if !read::bytes(&beside.join(&digest), LARGEST).is_ok_and(|stored| stored == *content) {
                    replace(&beside.join(&digest), &[content])?;
                }
                kept.insert(beside.join(&digest));
                Ok((name.clone(), Source::Beside(digest)))
            };
            files.iter().map(one).collect::<io::Result<BTreeMap<_, _>>>()
        };
        let files = store(&self.files)?;
        let folders = self.folders.iter().map(|(name, files)| Ok((name.clone(), store(files)?)));
        let folders = folders.collect::<io::Result<_>>()?;
        let listing = Listing { policy: self.policy.clone(), files, folders, data: self.data.clone() };
        let content = postcard::to_stdvec(&listing).map_err(io::Error::other)?;
        replace(path, &[HEADER, &Sha256::digest(&content), &content])?;
        let all = fs::read_dir(&beside).into_iter().flatten().flatten().map(|entry| entry.path());
        all.filter(|file| !kept.contains(file)).try_for_each(fs::remove_file)
    }

    pub(super) fn open(path: &Path) -> io::Result<Self> {
        let (file, damaged) = (read::bytes(path, LARGEST)?, || io::Error::other("it is damaged"));
        let rest = file.strip_prefix(HEADER).or_else(|| file.strip_prefix(FIRST_HEADER));
        let rest = rest.ok_or_else(|| io::Error::other("it is not in a format that this jobweir reads"))?;
        let whole = rest
            .split_at_checked(Sha256::output_size())
            .filter(|(digest, it)| **digest == Sha256::digest(it)[..]);
        let (_, content) = whole.ok_or_else(damaged)?;
        if file.starts_with(FIRST_HEADER) {
            let FirstListing { policy, files, folders } =
                postcard::from_bytes(content).map_err(io::Error::other)?;
            let files = files.into_iter().map(|(name, content)| (name, content.into_vec())).collect();
            return Ok(Self { policy, files, folders, data: BTreeMap::new() });
        }
        let Listing { policy, files, folders, data } =
            postcard::from_bytes(content).map_err(io::Error::other)?;
        let fetch = |files: BTreeMap<String, Source>| {
            let one = |(name, source)| match source {
                Source::Within(content) => Ok((name, content.into_vec())),
                Source::Beside(digest) => {
                    let content = read::bytes(&sources_of(path).join(&digest), LARGEST).ok();
                    let content = content.filter(|content| hex::encode(Sha256::digest(content)) == digest);
                    Ok((name, content.ok_or_else(damaged)?))
                }
            };
            files.into_iter().map(one).collect::<io::Result<Folder>>()
        };
        let folders = folders.into_iter().map(|(name, files)| Ok((name, fetch(files)?)));
        Ok(Self { policy, files: fetch(files)?, folders: folders.collect::<io::Result<_>>()?, data })
    }
}

fn replace(path: &Path, parts: &[&[u8]]) -> io::Result<()> {
    let (folder, draft) = (path.parent().unwrap_or(Path::new(".")), path.with_extension("new"));
    DirBuilder::new().recursive(true).mode(0o755).create(folder)?;
    let write = || {
        let mut file = File::options().write(true).create_new(true).mode(0o600).open(&draft)?;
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
