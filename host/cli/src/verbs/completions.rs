//! `jobweir completions`: a script with which a shell completes verbs and options.

use std::io::Write;

use anyhow::Result;
use clap::CommandFactory;

use super::Exit;

#[derive(clap::Args)]
pub struct Options {
    /// The shell
    shell: clap_complete::Shell,
}

pub fn run(options: &Options) -> Result<Exit> {
    // The generator would offer hidden verbs too.
    let all = crate::Arguments::command();
    let verbs = all.get_subcommands().filter(|verb| !verb.is_hide_set()).cloned();
    let mut shown = clap::Command::new("jobweir").version(env!("CARGO_PKG_VERSION")).subcommands(verbs);
    let mut script = Vec::new();
    clap_complete::generate(options.shell, &mut shown, "jobweir", &mut script);
    std::io::stdout().write_all(&script)?;
    Ok(Exit::Success)
}
