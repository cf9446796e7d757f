//! The options that most verbs share, and the policy and facts that they name.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use jobweir_engine::{LoadError, Revision};
use jobweir_policy::ClusterFacts;
use jobweir_policy::yaml::LARGEST_FILE;

use crate::slurm_conf::SlurmConf;

const POLICY: &str = "policy.yaml";
const FACTS: &str = "cluster.yaml";

#[derive(clap::Args)]
pub struct SiteOptions {
    /// The policy, or a job_submit.lua [default: ./policy.yaml, then the controller's]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// The cluster's facts, as `jobweir snapshot` writes them [default: cluster.yaml beside the policy]
    #[arg(long, value_name = "FILE")]
    pub cluster: Option<PathBuf>,
    /// The form of the result
    #[arg(long, value_enum, default_value_t = Format::Text)]
    pub format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

impl SiteOptions {
    pub fn policy_path(&self) -> Result<PathBuf> {
        find_policy(self.policy.as_deref())
    }

    /// The policy, for a verb that cannot run without a valid one.
    pub fn revision(&self, facts: &Arc<ClusterFacts>) -> Result<Revision> {
        load(&self.policy_path()?, facts)
    }

    /// The file of facts, if there is one.
    pub fn cluster(&self) -> Option<PathBuf> {
        self.cluster.clone().or_else(|| facts_beside(&self.policy_path().ok()?))
    }

    pub fn facts(&self) -> Result<Arc<ClusterFacts>> {
        facts(self.cluster().as_deref())
    }
}

/// The default for `--cluster`.
pub fn facts_beside(policy: &Path) -> Option<PathBuf> {
    let policy = policy_at(policy);
    Some(policy.with_file_name(FACTS)).filter(|path| path.exists() && *path != policy)
}

/// The policy that `--policy` names, or else the default.
pub fn find_policy(named: Option<&Path>) -> Result<PathBuf> {
    named.map(policy_at).or_else(default_policy).with_context(|| {
        format!(
            "there is no {POLICY} here or beside slurm.conf; name one with --policy, or run `jobweir init`"
        )
    })
}

pub fn default_policy() -> Option<PathBuf> {
    Some(PathBuf::from(POLICY)).filter(|path| path.exists()).or_else(installed_policy)
}

/// The policy that slurm.conf gives the controller, if this machine has it.
pub fn installed_policy() -> Option<PathBuf> {
    let of = |conf: PathBuf| {
        let named = SlurmConf::read(&conf).ok().and_then(|conf| conf.settings().policy);
        conf.with_file_name("").join(named.unwrap_or(POLICY.into()))
    };
    // One that the user may not read is still the one, and the error will say so.
    SlurmConf::places().into_iter().map(of).find(|path| path.try_exists().unwrap_or(true))
}

fn policy_at(path: &Path) -> PathBuf {
    if path.is_dir() { path.join(POLICY) } else { path.to_owned() }
}

/// The policy in a file, or in a folder's policy.yaml.
pub fn load(path: &Path, facts: &Arc<ClusterFacts>) -> Result<Revision> {
    Revision::load_on(&policy_at(path), facts).map_err(reported)
}

fn reported(error: LoadError) -> anyhow::Error {
    match error {
        LoadError::Invalid(mistakes) => mistakes.into(),
        error => error.into(),
    }
}

/// Like [`load`], for a verb that judges a great many jobs.
pub fn load_for_replay(path: &Path, facts: &Arc<ClusterFacts>) -> Result<Revision> {
    Revision::load_for_replay(&policy_at(path), facts).map_err(reported)
}

/// Loads a policy for a verb that reasons about its rules, and so cannot take a Lua script.
pub fn load_rules(path: &Path, verb: &str) -> Result<Revision> {
    with_rules(load(path, &Arc::default())?, path, verb)
}

/// Like [`load_rules`], with the policy as the cluster of this name runs it.
pub fn load_rules_as(path: &Path, cluster: &str, verb: &str) -> Result<Revision> {
    with_rules(Revision::load_as(&policy_at(path), cluster).map_err(reported)?, path, verb)
}

fn with_rules(revision: Revision, path: &Path, verb: &str) -> Result<Revision> {
    if revision.policy().script().is_some() {
        bail!(
            "`{}` is a Lua script, and `jobweir {verb}` can reason only about a policy in YAML; to compare a \
             script with its port, run `jobweir diff OLD NEW`",
            path.display()
        );
    }
    Ok(revision)
}

/// The cluster's facts from a file, or empty ones if no file is named.
pub fn facts(path: Option<&Path>) -> Result<Arc<ClusterFacts>> {
    let Some(path) = path else { return Ok(Arc::default()) };
    Ok(Arc::new(ClusterFacts::from_yaml(&path.to_string_lossy(), &read_text(path)?)?))
}

/// A file that a person typed.
pub fn read_text(path: &Path) -> Result<String> {
    let text = read_bytes(path).and_then(|bytes| jobweir_engine::text::decode(&bytes));
    text.with_context(|| format!("cannot read `{}`", path.display()))
}

pub fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if fs::File::open(path)?.take(LARGEST_FILE as u64 + 1).read_to_end(&mut bytes)? > LARGEST_FILE {
        return Err(io::Error::other(format!("it is larger than {} MiB", LARGEST_FILE >> 20)));
    }
    Ok(bytes)
}
