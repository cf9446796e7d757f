//! The `jobweir` command.

/// The names and texts of some files, built into the program. `$folder` is a path from the root of the repository.
macro_rules! embedded {
    ($folder:literal: $($name:literal),*) => {
        &[$(($name, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/../../", $folder, "/", $name)))),*]
    };
}

mod cache;
mod federation;
mod findings;
mod line;
mod live;
mod site;
mod slurm;
mod slurm_conf;
mod slurmctld;
mod verbs;

use std::process::ExitCode;

use clap::Parser;
use jobweir_policy::Diagnostics;

/// The job admission engine for Slurm.
#[derive(Parser)]
#[command(name = "jobweir", version)]
struct Arguments {
    #[command(subcommand)]
    verb: verbs::Verb,
}

fn main() -> ExitCode {
    let verb = Arguments::parse().verb;
    std::env::current_exe().into_iter().for_each(jobweir_engine::cache::compile_with);
    if verb.keeps_compiled_code() {
        cache::set_up();
    }
    match verb.run() {
        Ok(exit) => ExitCode::from(exit as u8),
        Err(error) => {
            match error.downcast_ref::<Diagnostics>() {
                Some(mistakes) => anstream::eprintln!("{}", mistakes.render(true)),
                None => anstream::eprintln!("error: {error:#}"),
            }
            ExitCode::from(2)
        }
    }
}
