//! What a replay is asked to do, and why it may be unable to.

use std::io;
use std::num::NonZeroUsize;
use std::sync::Arc;

use jobweir_policy::{ClusterFacts, Policy};

use crate::report::PolicyName;

/// A loaded policy with its name.
#[derive(Clone, Copy)]
pub struct Named<'n> {
    /// The policy.
    pub policy: &'n Policy,
    /// Its path, which examples give to `explain`.
    pub file: &'n str,
    /// Its digest, by which a journal knows it.
    pub revision: &'n str,
}

/// The policies, and how to run history through them.
#[derive(Clone)]
pub struct Setup<'s> {
    /// The policy to replay.
    pub policy: Named<'s>,
    /// The policy to compare it with. Without one, a journal is compared with what it recorded.
    pub against: Option<Named<'s>>,
    /// The facts for all history but journals, which bring their own.
    pub cluster: Arc<ClusterFacts>,
    /// The path of those facts, which examples give to `explain`.
    pub cluster_file: Option<&'s str>,
    /// The columns of sacct output that has no header.
    pub columns: Option<&'s str>,
    /// What separates them, if that is not to be recognised.
    pub delimiter: Option<&'s str>,
    /// The zone of sacct's dates.
    pub time_zone: jiff::tz::TimeZone,
    /// How many threads judge jobs. The result does not depend on it. A Lua script or a count gets them in order, on one.
    pub threads: NonZeroUsize,
    /// The size of the cache of outcomes. The result does not depend on it.
    pub cache_bytes: usize,
}

/// Why a replay could not finish.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file could not be read, or is no history.
    #[error("cannot read `{file}`: {why}")]
    Unreadable {
        /// The file.
        file: String,
        /// What is wrong.
        why: String,
    },
    /// The list of jobs could not be written.
    #[error("cannot write the list of jobs: {0}")]
    Listing(io::Error),
    /// A thread could not be started, or failed.
    #[error("cannot run a thread: {0}")]
    Thread(io::Error),
}

impl<'s> Setup<'s> {
    pub(crate) fn policies(&self) -> impl Iterator<Item = &'s Policy> {
        [self.policy].into_iter().chain(self.against).map(|named| named.policy)
    }

    /// A replay of one policy without facts, on all cores.
    pub fn new(policy: Named<'s>) -> Self {
        Self {
            policy,
            against: None,
            cluster: Arc::default(),
            cluster_file: None,
            columns: None,
            delimiter: None,
            time_zone: jiff::tz::TimeZone::UTC,
            threads: std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            cache_bytes: 48 << 20,
        }
    }
}

impl Named<'_> {
    pub(crate) fn name(&self) -> PolicyName {
        PolicyName { file: self.file.to_owned(), revision: self.revision.to_owned() }
    }
}
