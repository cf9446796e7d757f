//! `jobweir init`: writes a starter policy, its tests and an editor schema.

mod starter;

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use jobweir_policy::Policy;

use self::starter::Starter;
use super::{Exit, schema};
use crate::site;

#[derive(clap::Args)]
pub struct Options {
    /// Start from this cluster's partitions, as `jobweir snapshot` saved them
    #[arg(long, value_name = "FILE")]
    cluster: Option<PathBuf>,
    /// The folder to write to
    #[arg(default_value = ".")]
    folder: PathBuf,
}

pub fn run(options: Options) -> Result<Exit> {
    let facts = site::facts(options.cluster.as_deref())?;
    let starter = Starter::new(options.cluster.is_some().then_some(&facts));
    let policy = starter.policy();
    let schema = format!("{:#}\n", jobweir_docs::schema(Policy::from_yaml(&policy)?.ir()));
    let mut files = vec![("policy.yaml", policy), ("tests.yaml", starter.tests()), (schema::FILE, schema)];
    if let Some(snapshot) = &options.cluster {
        let (text, copy) = (site::read_text(snapshot)?, options.folder.join(starter::CLUSTER));
        if !fs::read(copy).is_ok_and(|present| present == text.as_bytes()) {
            files.push((starter::CLUSTER, text));
        }
    }
    let files: Vec<_> = files.into_iter().map(|(name, text)| (options.folder.join(name), text)).collect();
    if let Some((path, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
        bail!("`{}` already exists, so nothing was written; name another folder", path.display());
    }
    fs::create_dir_all(&options.folder)
        .with_context(|| format!("cannot make `{}`", options.folder.display()))?;
    let mut out = anstream::stdout().lock();
    for (path, text) in files {
        let written = fs::File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes()));
        written.with_context(|| format!("cannot write `{}`", path.display()))?;
        writeln!(out, "wrote {}", path.strip_prefix(".").unwrap_or(&path).display())?;
    }
    writeln!(out, "next: edit policy.yaml, and run `jobweir test` in its folder")?;
    Ok(Exit::Success)
}
