//! `jobweir manual`: a man page for the command and for each verb, from the same words as `--help`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result};
use clap::CommandFactory;

use super::Exit;

#[derive(clap::Args)]
pub struct Options {
    /// The folder to write to
    folder: PathBuf,
}

pub fn run(Options { folder }: &Options) -> Result<Exit> {
    let mut command = crate::Arguments::command().disable_help_subcommand(true);
    command.build();
    fs::create_dir_all(folder)
        .and_then(|()| write_pages(&command, folder))
        .with_context(|| format!("cannot write in `{}`", folder.display()))?;
    Ok(Exit::Success)
}

fn write_pages(command: &clap::Command, folder: &Path) -> io::Result<()> {
    let footer = concat!("jobweir ", env!("CARGO_PKG_VERSION"));
    clap_mangen::Man::new(command.clone()).source(footer).generate_to(folder)?;
    let mut verbs = command.get_subcommands().filter(|verb| !verb.is_hide_set());
    verbs.try_for_each(|verb| write_pages(verb, folder))
}
