//! `jobweir extension`: scaffolds, builds and describes a WebAssembly extension.

mod build;
mod c;
mod description;
mod go;
mod inspect;
mod js;
mod language;
mod module;
mod new;
mod python;
mod rust;
mod sdk;
mod sources;
mod tool;

use anyhow::Result;

use super::Exit;

#[derive(clap::Args)]
pub struct Options {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Write a folder with a working extension, a policy that uses it, and tests
    New(new::Options),
    /// Build the extension in a folder into a component
    Build(build::Options),
    /// List a component's digest, keys, fields and hooks, with what each reads and writes
    Inspect(inspect::Options),
}

pub fn run(options: Options) -> Result<Exit> {
    match options.action {
        Action::New(options) => new::run(&options),
        Action::Inspect(options) => inspect::run(options),
        Action::Build(options) => build::run(&options),
    }
}
