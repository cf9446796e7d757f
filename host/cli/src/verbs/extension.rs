//! Placeholder.
#[derive(clap::Args)]
pub struct Options {}
pub fn run(_: Options) -> anyhow::Result<super::Outcome> { anyhow::bail!("not written") }
