//! `jobweir status`: what each controller is running, from the files that its plugin writes.

mod finding;
mod text;

use std::path::PathBuf;

use anyhow::{Context, Result};
use jobweir_engine::status::{Finding, Snapshot};
use serde::Serialize;

use super::Exit;
use crate::site::Format;

#[derive(clap::Args)]
pub struct Options {
    /// A controller's status.json [default: those under the StateSaveLocation in slurm.conf]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The form of the result
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Serialize)]
struct Controller {
    file: String,
    /// Why the file no longer describes a running controller.
    stale: Option<String>,
    findings: Vec<Finding>,
    #[serde(flatten)]
    status: Snapshot,
}

pub fn run(options: Options) -> Result<Exit> {
    let files = if options.files.is_empty() { finding::status_files()? } else { options.files };
    let read = |path: &PathBuf| {
        let status = Snapshot::read(path).with_context(|| format!("cannot read `{}`", path.display()))?;
        Ok(Controller {
            file: path.display().to_string(),
            stale: status.staleness(),
            findings: status.findings(),
            status,
        })
    };
    let controllers = files.iter().map(read).collect::<Result<Vec<_>>>()?;
    let report = match options.format {
        Format::Json => serde_json::to_string_pretty(&serde_json::json!({"controllers": controllers}))?,
        Format::Text => controllers.iter().map(text::describe).collect::<Vec<_>>().join("\n\n"),
    };
    anstream::println!("{report}");

    // A controller that was retired leaves its file behind, which is no finding while another runs.
    let running: Vec<_> = controllers.iter().filter(|controller| controller.stale.is_none()).collect();
    let has_failed = running.iter().any(|controller| !controller.findings.is_empty());
    Ok(Exit::finding_if(running.is_empty() || has_failed))
}
