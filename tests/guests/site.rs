//! A policy that uses the probe, loaded as the controller would load it.

use std::sync::Arc;

use jobweir_engine::{Decision, Field, Input, Job, LoadError, Revision, decide};

use crate::product::{Folder, cache_compiled_code};

/// A folder with the probe and a policy. `entry` is more of the probe's entry in `extensions`.
pub fn folder(entry: &str, policy: &str) -> Folder {
    let policy = format!("extensions:\n  probe: {{Module: probe.wasm, {entry}}}\n{policy}");
    let folder = Folder::with(&[("policy.yaml", &policy)]);
    folder.write("probe.wasm", std::fs::read(super::probe()).unwrap());
    folder
}

pub struct Site(pub Revision);

impl Site {
    pub fn new(entry: &str, policy: &str) -> Self {
        Self::load(&folder(entry, policy))
    }

    pub fn load(folder: &Folder) -> Self {
        cache_compiled_code();
        Self(Revision::load(&folder.path().join("policy.yaml")).unwrap_or_else(|error| panic!("{error}")))
    }

    /// The mistakes in a policy that must not load.
    pub fn mistakes(entry: &str, policy: &str) -> String {
        match Revision::load(&folder(entry, policy).path().join("policy.yaml")) {
            Err(LoadError::Invalid(mistakes)) => mistakes.render(false),
            other => panic!("{other:?}"),
        }
    }

    pub fn submit(&self, job: Job) -> Decision {
        decide(self.0.policy(), &submission(job))
    }
}

pub fn submission(job: Job) -> Input {
    Input::submission(job, "alice", Arc::default())
}

pub fn named(name: &str) -> Job {
    Job::new().with(Field::Name, name)
}
