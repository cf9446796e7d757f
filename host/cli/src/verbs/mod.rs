//! The verbs, one module each.

mod extension;
mod plugin;

/// How a verb ended, if it could run.
pub enum Outcome {
    /// All is well.
    Fine,
    /// A job was refused, a policy is invalid or a test failed.
    Finding,
}

#[derive(clap::Subcommand)]
pub enum Verb {
    /// Build the Slurm adapter
    Plugin(plugin::Options),
    /// Build a WebAssembly extension
    Extension(extension::Options),
}

impl Verb {
    pub fn run(self) -> anyhow::Result<Outcome> {
        match self {
            Self::Plugin(options) => plugin::run(options),
            Self::Extension(options) => extension::run(options),
        }
    }
}
