//! The clusters that a policy's `federation` section names, with their policies and facts.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use jobweir_policy::printable::escaped;
use jobweir_policy::yaml::suggest;
use jobweir_policy::{ClusterFacts, Text};

use crate::site;

pub struct Cluster {
    pub name: Text,
    pub policy: PathBuf,
    pub facts: Option<PathBuf>,
}

/// The clusters of the policy in this file, in its order.
pub fn clusters(path: &Path) -> Result<Vec<Cluster>> {
    let revision = site::load(path, &Arc::default())?;
    let named = &revision.policy().ir().federation;
    ensure!(
        !named.is_empty(),
        "`{}` names no clusters; list them in a `federation` section, each as `NAME: {{Policy: PATH}}`",
        path.display()
    );
    let beside = |file: &Text| path.parent().unwrap_or(Path::new("")).join(file.as_str());
    let clusters = named.iter().map(|sibling| Cluster {
        name: sibling.name.clone(),
        policy: beside(&sibling.policy),
        facts: sibling.facts.as_ref().map(beside),
    });
    Ok(clusters.collect())
}

pub fn find<'c>(clusters: &'c [Cluster], name: &str) -> Result<&'c Cluster> {
    if let Some(cluster) = clusters.iter().find(|cluster| cluster.name.eq_ignore_ascii_case(name)) {
        return Ok(cluster);
    }
    let help = suggest(name, clusters.iter().map(|cluster| &cluster.name));
    let help = help.map(|help| format!("; {help}")).unwrap_or_default();
    bail!("the federation has no cluster `{}`{help}", escaped(name))
}

impl Cluster {
    /// Its facts, which hold its name even if there is no file of them.
    pub fn facts(&self) -> Result<Arc<ClusterFacts>> {
        let mut facts = site::facts(self.facts.as_deref())?;
        if let Some((other, path)) = facts.name.as_ref().zip(self.facts.as_ref()) {
            ensure!(
                other.eq_ignore_ascii_case(&self.name),
                "`{}` holds the facts of `{}`, but the federation gives it for `{}`",
                path.display(),
                escaped(other),
                self.name
            );
        }
        Arc::make_mut(&mut facts).name = Some(self.name.clone());
        Ok(facts)
    }
}
