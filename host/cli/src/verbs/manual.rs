//! `jobweir manual`: a man page for the command and for each verb, from the same words as `--help`.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::CommandFactory;

use super::Outcome;

#[derive(clap::Args)]
pub struct Options {
    /// The folder to write to
    folder: PathBuf,
}

pub fn run(Options { folder }: &Options) -> Result<Outcome> {
    fs::create_dir_all(folder)
        .and_then(|()| clap_mangen::generate_to(crate::Arguments::command(), folder))
        .with_context(|| format!("cannot write in `{}`", folder.display()))?;
    Ok(Outcome::Fine)
}
