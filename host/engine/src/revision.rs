//! A policy as it was loaded, with one digest over all that it was loaded from.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use jobweir_policy::{ClusterFacts, Diagnostics, Policy};

use crate::origin::{Disk, Origin};
use crate::sources::{Purpose, Sources};
use crate::{read, script};

/// A policy with its tables and extensions. It touches no file once loaded, and threads may share it.
pub struct Revision {
    policy: Policy,
    digest: String,
}

/// Why a policy did not load.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// The policy's own file could not be read.
    #[error("cannot read `{}`: {error}", path.display())]
    Unreadable {
        /// The policy.
        path: PathBuf,
        /// What went wrong.
        error: io::Error,
    },
    /// The policy has mistakes, or names a file or module that cannot be used.
    #[error(transparent)]
    Invalid(Diagnostics),
}

impl Revision {
    /// Reads a policy and all that it names, and compiles its extensions. Paths in it start from its folder.
    /// A file whose name ends in `.lua` is read as a script for Slurm's job_submit interface.
    pub fn load(path: &Path) -> Result<Self, LoadError> {
        Self::load_on(path, &Arc::default())
    }

    /// The same, with the facts that a script's top level may ask about as it is tried.
    #[doc(hidden)]
    pub fn load_on(path: &Path, cluster: &Arc<ClusterFacts>) -> Result<Self, LoadError> {
        Self::load_from(path, &mut Disk, cluster, Purpose::Offline)
    }

    /// The same, with extensions that are asked each question only once.
    #[doc(hidden)]
    pub fn load_for_replay(path: &Path, cluster: &Arc<ClusterFacts>) -> Result<Self, LoadError> {
        Self::load_from(path, &mut Disk, cluster, Purpose::Replay)
    }

    /// The policy as the cluster of this name runs it: its rules read that name as `Cluster`, whatever the facts say.
    #[doc(hidden)]
    pub fn load_as(path: &Path, cluster: &str) -> Result<Self, LoadError> {
        Self::load_from(path, &mut Disk, &Arc::default(), Purpose::As(cluster))
    }

    pub(crate) fn load_from(
        path: &Path,
        origin: &mut dyn Origin,
        cluster: &Arc<ClusterFacts>,
        purpose: Purpose<'_>,
    ) -> Result<Self, LoadError> {
        let unreadable = |error| LoadError::Unreadable { path: path.to_owned(), error };
        if script::is_script(path) {
            let source = origin.bytes(path, read::TEXT_SIZE).map_err(unreadable)?;
            let (policy, digest) =
                script::load_as_policy(path, source, origin, cluster).map_err(LoadError::Invalid)?;
            return Ok(Self { policy, digest });
        }
        let text = origin.text(path).map_err(unreadable)?;
        let mut sources =
            Sources::new(origin, path.parent().unwrap_or(Path::new("")), &text, cluster, purpose);
        let policy =
            Policy::load(&path.to_string_lossy(), &text, &mut sources).map_err(LoadError::Invalid)?;
        Ok(Self { policy, digest: sources.digest() })
    }

    /// The policy, for [`decide`](crate::decide).
    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// A SHA-256 digest, in hex, of the policy, the files that it includes, its table files, its modules and the
    /// files granted to them. It does not depend on where the policy's folder is.
    pub fn digest(&self) -> &str {
        &self.digest
    }
}

impl fmt::Debug for Revision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Revision").field("digest", &self.digest).finish_non_exhaustive()
    }
}
