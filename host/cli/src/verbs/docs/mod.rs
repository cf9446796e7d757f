//! `jobweir docs`: the users' page, as Markdown.

mod example;
mod markdown;
mod offers;
mod options;
mod page;
mod qos;
mod queue;
mod wording;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};

use self::page::Page;
use super::Outcome;
use crate::site;
use crate::story::plain;

#[derive(clap::Args)]
pub struct Options {
    /// The policy [default: ./policy.yaml, then the one beside slurm.conf]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// The cluster's facts, as `jobweir snapshot` writes them
    #[arg(long, value_name = "FILE")]
    cluster: Option<PathBuf>,
    /// Print no page, but fail unless this saved one is current
    #[arg(long, value_name = "FILE")]
    check: Option<PathBuf>,
}

pub fn run(options: Options) -> Result<Outcome> {
    let facts = options.cluster.as_deref().map_or_else(|| Ok(Arc::default()), site::read_facts)?;
    let path = site::find_policy(options.policy.as_deref())?;
    let revision = site::load(&path, &facts)?;
    let policy = revision.policy();
    if policy.script().is_some() {
        bail!("`{}` is a Lua script, and `jobweir docs` can describe only a policy in YAML", path.display());
    }
    let declared = jobweir_accounting::declared(policy)?;
    let page = Page::new(policy, &facts, &declared);
    for queue in page.queues_without_example() {
        anstream::eprintln!("note: no example was found that queue `{}` accepts", plain(queue));
    }
    let text = page.text();
    match options.check {
        Some(saved) => compare(&saved, &text),
        None => Ok(write!(anstream::stdout(), "{text}").map(|()| Outcome::Fine)?),
    }
}

/// What an editor or git may do to a file unasked is no difference: a byte-order mark, and the ends of lines.
fn compare(path: &Path, fresh: &str) -> Result<Outcome> {
    let saved = site::read_text(path)?;
    let [saved, fresh] = [saved.trim_start_matches('\u{feff}'), fresh]
        .map(|text| Vec::from_iter(text.trim_end().lines().map(str::trim_end)));
    let mut out = anstream::stdout().lock();
    let Some(at) = (0..saved.len().max(fresh.len())).find(|at| saved.get(*at) != fresh.get(*at)) else {
        writeln!(out, "{} is current", path.display())?;
        return Ok(Outcome::Fine);
    };
    writeln!(out, "{} is out of date, from line {}", path.display(), at + 1)?;
    for (side, lines) in [("it says:      ", saved), ("it should say:", fresh)] {
        let line = lines.iter().skip(at).find(|line| !line.is_empty());
        writeln!(out, "  {side} {}", line.map_or("(no more)".to_owned(), |line| plain(line)))?;
    }
    Ok(Outcome::Finding)
}
