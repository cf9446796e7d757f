//! `jobweir docs`: the users' page, as Markdown or JSON.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use indicatif::ProgressBar;
use jobweir_policy::ir::Stage;
use jobweir_policy::printable::escaped;

use super::{Exit, note, printable_json};
use crate::site::{self, Format, SiteOptions};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    site: SiteOptions,
    /// Print no page, but fail unless this saved one is current
    #[arg(long, value_name = "FILE")]
    check: Option<PathBuf>,
}

pub fn run(options: Options) -> Result<Exit> {
    let (path, facts) = (options.site.policy_path()?, options.site.facts()?);
    let revision = site::load(&path, &facts)?;
    let policy = revision.policy();
    if policy.script().is_some() {
        bail!("`{}` is a Lua script, and `jobweir docs` can describe only a policy in YAML", path.display());
    }
    let declared = jobweir_accounting::declared(policy)?;
    let progress = ProgressBar::new(policy.ir().stage(Stage::Queue).len() as u64);
    let page = jobweir_docs::Page::new(policy, &facts, &declared, || progress.inc(1));
    progress.finish_and_clear();
    for queue in page.queues_without_example() {
        note(&format!("no example was found that queue `{queue}` accepts"));
    }
    let text = match options.site.format {
        Format::Text => page.text(),
        Format::Json => printable_json(&format!("{:#}", page.json())),
    };
    match options.check {
        Some(saved) => compare(&saved, &text),
        None => Ok(write!(anstream::stdout(), "{text}").map(|()| Exit::Success)?),
    }
}

/// Ignores what an editor or git may change unasked: a byte-order mark, line endings and trailing spaces.
fn compare(path: &Path, fresh: &str) -> Result<Exit> {
    let saved = site::read_text(path)?;
    let [saved, fresh] = [saved.trim_start_matches('\u{feff}'), fresh]
        .map(|text| Vec::from_iter(text.trim_end().lines().map(str::trim_end)));
    let mut out = anstream::stdout().lock();
    let Some(at) = (0..saved.len().max(fresh.len())).find(|at| saved.get(*at) != fresh.get(*at)) else {
        writeln!(out, "{} is current", path.display())?;
        return Ok(Exit::Success);
    };
    writeln!(out, "{} is out of date, from line {}", path.display(), at + 1)?;
    for (side, lines) in [("it says:      ", saved), ("it should say:", fresh)] {
        let line = lines.iter().skip(at).find(|line| !line.is_empty());
        writeln!(out, "  {side} {}", line.map_or("(no more)".to_owned(), |line| escaped(line)))?;
    }
    Ok(Exit::Finding)
}
