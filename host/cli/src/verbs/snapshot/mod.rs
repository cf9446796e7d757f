//! `jobweir snapshot`: saves the facts of a running cluster, for the verbs that work offline.

pub mod logins;
pub(super) mod yaml;

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use jobweir_policy::ClusterFacts;
use jobweir_snapshot::Snapshot;

use super::Exit;
use crate::site::Format;

/// The version of the file's format.
const VERSION: u32 = 1;

#[derive(clap::Args)]
pub struct Options {
    /// The file to write, which is replaced only once the new one is complete [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Leave out the users and the accounts' allocations, for a file that everyone may read
    #[arg(long)]
    public: bool,
    /// The form of the result; `text` is YAML
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

#[derive(serde::Serialize)]
struct Document<'a> {
    version: u32,
    #[serde(flatten)]
    facts: &'a ClusterFacts,
}

pub fn run(options: Options) -> Result<Exit> {
    let mut snapshot = Snapshot::take(&crate::slurm::ask)?;
    let lists_all = !snapshot.has_accounting;
    if options.public {
        snapshot.facts.users.clear();
        snapshot.facts.accounts.values_mut().for_each(|account| account.allocation.clear());
    } else {
        logins::complete(&mut snapshot, lists_all)?;
    }
    let document = serde_json::to_value(Document { version: VERSION, facts: &snapshot.facts })?;
    let text = match options.format {
        Format::Text => yaml::spell(&document),
        Format::Json => format!("{document:#}\n"),
    };
    // A file past the reader's limits must not take the place of one that works.
    let read_back = ClusterFacts::from_yaml("the snapshot", &text)?;
    ensure!(read_back == snapshot.facts, "the snapshot does not read back as it was taken");
    match &options.out {
        Some(path) => replace(path, &text).with_context(|| format!("cannot write `{}`", path.display()))?,
        None => io::stdout().write_all(text.as_bytes())?,
    }
    for notice in &snapshot.notices {
        anstream::eprintln!("note: {notice}");
    }
    Ok(Exit::Success)
}

/// Writes by rename, so that a reader sees the old file or the new one. An old file's permissions are kept.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let path = &fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut builder = tempfile::Builder::new();
    let mut file =
        builder.permissions(Permissions::from_mode(0o666)).tempfile_in(path.parent().unwrap_or(path))?;
    if let Some(old) = old {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
