//! Loads a policy once, as a controller would, without putting it in force or storing it.

use std::path::{Path, PathBuf};

use super::archive::Recorder;
use crate::{ClusterFacts, Revision};

/// What came of one attempt to load.
pub struct Trial {
    /// The revision, or what the controller's log would say.
    pub loaded: Result<Revision, String>,
    /// The files and folders that it looked for, whether or not it could read them.
    pub paths: Vec<PathBuf>,
}

impl Trial {
    /// Tries a policy, with these facts for a script's top level.
    pub fn of(policy: &Path, cluster: ClusterFacts) -> Self {
        let mut recorder = Recorder::new(policy, Default::default(), None);
        let loaded = super::load_files(policy, &mut recorder, &cluster.into());
        Self { loaded, paths: recorder.stamps.take().into_keys().collect() }
    }
}
