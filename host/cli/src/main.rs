//! The `jobweir` command.

mod verbs;

use std::process::ExitCode;

use clap::Parser;

/// The job admission engine for Slurm.
#[derive(Parser)]
#[command(name = "jobweir", version)]
struct Arguments {
    #[command(subcommand)]
    verb: verbs::Verb,
}

fn main() -> ExitCode {
    match Arguments::parse().verb.run() {
        Ok(verbs::Outcome::Fine) => ExitCode::SUCCESS,
        Ok(verbs::Outcome::Finding) => ExitCode::from(1),
        Err(error) => {
            anstream::eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}
