//! `jobweir completions`: a script with which a shell completes verbs and options.

use std::io::Write;

use anyhow::Result;
use clap::CommandFactory;

use super::Outcome;

#[derive(clap::Args)]
pub struct Options {
    /// The shell
    shell: clap_complete::Shell,
}

pub fn run(options: &Options) -> Result<Outcome> {
    let mut script = Vec::new();
    clap_complete::generate(options.shell, &mut crate::Arguments::command(), "jobweir", &mut script);
    std::io::stdout().write_all(&script)?;
    Ok(Outcome::Fine)
}
