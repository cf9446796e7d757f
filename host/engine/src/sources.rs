//! Gives a loading policy the files and modules that it names, and hashes them all.

use std::io;
use std::path::Path;
use std::sync::Arc;

use jobweir_policy::extension::{Extension, ExtensionEntry, Resources};
use jobweir_policy::script::Loaded;
use jobweir_policy::{ClusterFacts, Diagnostics};
use jobweir_sandbox::{Grants, Sandbox};
use sha2::{Digest, Sha256};

use crate::origin::Origin;
use crate::remembered::Remembered;
use crate::{read, script};

/// Starts every digest, so that a change in how digests are made changes them all.
const DIGEST_VERSION: &str = "jobweir revision 1";

/// The most extensions in a policy, since each has its own fuel and memory for every job.
const EXTENSIONS: usize = 16;
/// The size of all the included files, table files, modules and granted files, each as often as the policy names it.
const TOTAL_SIZE: u64 = 256 * read::MIB;

/// What a policy is loaded for.
#[derive(Clone, Copy)]
pub(crate) enum Purpose<'a> {
    /// Judging jobs that nobody waits for one by one.
    Offline,
    /// The same, as the cluster of this name would. See [`Resources::cluster`].
    As(&'a str),
    /// Judging so many that its extensions' answers are worth keeping.
    Replay,
    /// Judging jobs in a controller, so its extensions' instances are prewarmed.
    Live,
}

pub(crate) struct Sources<'a> {
    origin: &'a mut dyn Origin,
    folder: &'a Path,
    cluster: &'a Arc<ClusterFacts>,
    digest: Sha256,
    extensions: usize,
    size: u64,
    purpose: Purpose<'a>,
}

impl<'a> Sources<'a> {
    /// The sources of a policy that has this text and lies in this folder.
    pub(crate) fn new(
        origin: &'a mut dyn Origin,
        folder: &'a Path,
        policy: &str,
        cluster: &'a Arc<ClusterFacts>,
        purpose: Purpose<'a>,
    ) -> Self {
        let mut sources = Self {
            origin,
            folder,
            cluster,
            digest: Sha256::new_with_prefix(DIGEST_VERSION),
            extensions: 0,
            size: 0,
            purpose,
        };
        hash(&mut sources.digest, "policy", "", policy.as_bytes());
        sources
    }

    pub(crate) fn digest(self) -> String {
        hex::encode(self.digest.finalize())
    }

    /// Reads a file or a folder that the policy names, unless the policy has already read too much.
    fn fetch<T>(
        &mut self,
        path: &str,
        read: impl FnOnce(&mut dyn Origin, &Path) -> io::Result<T>,
        size: impl FnOnce(&T) -> usize,
    ) -> Result<T, String> {
        let too_much = || format!("`{path}` takes the policy's files past {} MiB", TOTAL_SIZE / read::MIB);
        if self.size > TOTAL_SIZE {
            return Err(too_much());
        }
        let content = read(self.origin, &self.folder.join(path))
            .map_err(|error| format!("cannot read `{path}`: {error}"))?;
        self.size += size(&content) as u64;
        if self.size > TOTAL_SIZE { Err(too_much()) } else { Ok(content) }
    }

    fn count_guest(&mut self) -> Result<(), String> {
        self.extensions += 1;
        let too_many = || format!("a policy has at most {EXTENSIONS} extensions and scripts");
        (self.extensions <= EXTENSIONS).then_some(()).ok_or_else(too_many)
    }

    fn module(&mut self, entry: &ExtensionEntry) -> Result<Vec<u8>, String> {
        let path = &entry.module;
        let module = self.fetch(path, |origin, path| origin.bytes(path, read::MODULE_SIZE), Vec::len)?;
        let found = hex::encode(Sha256::digest(&module));
        if let Some(wanted) = entry.sha256.as_ref().filter(|wanted| **wanted != found) {
            return Err(format!("`{path}` has the SHA-256 digest {found}, but `Sha256` says {wanted}"));
        }
        hash(&mut self.digest, "module", path, found.as_bytes());
        Ok(module)
    }

    fn grants(&mut self, entry: &ExtensionEntry) -> Result<Grants, String> {
        let mut grants = Grants { settings: entry.settings.clone(), ..Grants::default() };
        if let Some(path) = &entry.files {
            self.origin.expect_data(&self.folder.join(path));
            grants.files = self.fetch(
                path,
                |origin, path| origin.folder(path),
                |files| files.values().map(Vec::len).sum(),
            )?;
        }
        for (path, content) in &grants.files {
            hash(&mut self.digest, "granted", path, content);
        }
        Ok(grants)
    }
}

/// The digest of the script with this name, from all the files that it may open.
pub(crate) fn digest_of_script<'f>(
    name: &str,
    files: impl Iterator<Item = (&'f String, &'f Vec<u8>)>,
) -> String {
    let mut digest = Sha256::new_with_prefix(DIGEST_VERSION);
    hash(&mut digest, "script", name, b"");
    files.for_each(|(path, content)| hash(&mut digest, "granted", path, content));
    hex::encode(digest.finalize())
}

// With its length in front, no part can run into the next.
fn hash(digest: &mut Sha256, role: &str, name: &str, content: &[u8]) {
    for part in [role.as_bytes(), name.as_bytes(), content] {
        digest.update((part.len() as u64).to_le_bytes());
        digest.update(part);
    }
}

impl Resources for Sources<'_> {
    fn cluster(&self) -> Option<&str> {
        if let Purpose::As(cluster) = self.purpose { Some(cluster) } else { None }
    }

    fn read(&mut self, path: &str) -> Result<String, String> {
        let text = self.fetch(path, |origin, path| origin.text(path), String::len)?;
        hash(&mut self.digest, "file", path, text.as_bytes());
        Ok(text)
    }

    fn data(&mut self, path: &str) -> Result<String, String> {
        self.origin.expect_data(&self.folder.join(path));
        self.read(path)
    }

    fn script(&mut self, path: &str) -> Result<Result<Loaded, Diagnostics>, String> {
        self.count_guest()?;
        let source = self.fetch(path, |origin, path| origin.bytes(path, read::TEXT_SIZE), Vec::len)?;
        Ok(script::load(&self.folder.join(path), source, self.origin, self.cluster).map(|script| {
            hash(&mut self.digest, "script", path, digest_of_script(path, script.files.iter()).as_bytes());
            self.size += script.files.values().map(|content| content.len() as u64).sum::<u64>();
            script.loaded
        }))
    }

    fn description(&mut self, entry: &ExtensionEntry) -> Option<String> {
        jobweir_sandbox::description(
            &self.origin.bytes(&self.folder.join(&entry.module), read::MODULE_SIZE).ok()?,
        )
    }

    fn extension(&mut self, entry: &ExtensionEntry) -> Result<Arc<dyn Extension>, String> {
        self.count_guest()?;
        let (module, grants) = (self.module(entry)?, self.grants(entry)?);
        let sandbox =
            Sandbox::load(&module, grants).map_err(|error| format!("`{}` {error}", entry.module))?;
        Ok(match self.purpose {
            Purpose::Live => Arc::new(Remembered::live(Arc::new(sandbox.with_instance_pool()))),
            Purpose::Replay => Arc::new(Remembered::for_replay(Arc::new(sandbox))),
            Purpose::Offline | Purpose::As(_) => Arc::new(sandbox),
        })
    }
}
