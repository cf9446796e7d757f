//! `jobweir compile`: the process in which the plugin and the other verbs have WebAssembly compiled.

use std::path::PathBuf;
use std::process;

use anyhow::Result;
use jobweir_engine::cache;

use super::Exit;

#[derive(clap::Args)]
pub struct Options {
    /// Compile the last good revision in this folder into its cache, instead of standard input
    #[cfg(target_os = "linux")]
    #[arg(long, value_name = "FOLDER")]
    state: Option<PathBuf>,
    /// Reuse the functions that this cache has from an earlier build
    #[arg(long, value_name = "FOLDER")]
    functions: Option<PathBuf>,
}

pub fn run(options: Options) -> Result<Exit> {
    cache::limit_this_process()?;
    #[cfg(target_os = "linux")]
    if let Some(state) = options.state {
        cache::keep_in(state.join("compiled"), drop);
        jobweir_engine::reload::prepare(&state.join("last-good")).map_err(anyhow::Error::msg)?;
        return Ok(Exit::Success);
    }
    process::exit(cache::compile_for_parent(options.functions.as_deref())?.into())
}
