//! `jobweir schema`: prints the JSON Schema with which editors complete and check a policy.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use jobweir_engine::Revision;
use jobweir_policy::ir::Ir;

use super::Exit;

/// What `init` calls the schema.
pub const FILE: &str = "policy.schema.json";

#[derive(clap::Args)]
pub struct Options {
    /// Include the keys and fields that this policy's extensions add
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
}

pub fn run(options: Options) -> Result<Exit> {
    let revision = options.policy.as_deref().map(Revision::load).transpose()?;
    let schema =
        jobweir_docs::schema(revision.as_ref().map_or(&Ir::default(), |revision| revision.policy().ir()));
    writeln!(anstream::stdout(), "{schema:#}")?;
    Ok(Exit::Success)
}
