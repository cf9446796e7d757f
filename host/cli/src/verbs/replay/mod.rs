//! `jobweir replay`: runs history through a policy, or through two.

mod files;
mod text;

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, anyhow, bail, ensure};
use jobweir_engine::Revision;
use jobweir_policy::printable::escaped;
use jobweir_replay::{Named, Report, Setup};

use self::files::{History, Kind, Output};
use super::Exit;
use crate::site::{self, Format, SiteOptions};

/// Each thread holds a few batches of jobs in memory, so their number is limited.
const MOST_THREADS: u64 = 1024;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    site: SiteOptions,
    /// The policy to compare with [default: for a journal, what it recorded]
    #[arg(long, value_name = "OLD")]
    against: Option<PathBuf>,
    /// The columns of sacct output that has no header, as given to `sacct --format`
    #[arg(long, value_name = "NAME,...")]
    columns: Option<String>,
    /// What separates the columns, as given to `sacct --delimiter`
    #[arg(long, value_name = "TEXT")]
    delimiter: Option<String>,
    /// Also write the report as one self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Also write a row for each changed job or, with nothing to compare with, each refused one
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// How many threads judge jobs [default: one for each core]
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u64).range(1..=MOST_THREADS))]
    threads: Option<u64>,
    /// Journals, SWF traces, or the output of sacct, `scontrol show job` or `squeue --json`, plain or gzipped; `-` is the standard input [default: -]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
}

pub fn run(options: Options) -> Result<Exit> {
    let policy_path = options.site.policy_path()?;
    let (facts, facts_path) = (options.site.facts()?, options.site.cluster());
    let load = |path| site::load_for_replay(path, &facts);
    let (new, old) = (load(&policy_path)?, options.against.as_deref().map(load).transpose()?);
    let [new_file, old_file, cluster_file] =
        [Some(&policy_path), options.against.as_ref(), facts_path.as_ref()]
            .map(|path| path.map(|path| path.to_string_lossy()));
    let usual = Setup::new(named(&new, new_file.as_deref()));
    let setup = Setup {
        against: old.as_ref().map(|old| named(old, old_file.as_deref())),
        cluster: facts,
        cluster_file: cluster_file.as_deref(),
        columns: options.columns.as_deref(),
        delimiter: options.delimiter.as_deref(),
        time_zone: jiff::tz::TimeZone::system(),
        threads: options.threads.and_then(|count| NonZeroUsize::new(count as usize)).unwrap_or(usual.threads),
        ..usual
    };
    let inputs = options.files.iter().chain([&policy_path]).chain(&options.against);
    let inputs: Vec<_> = inputs.chain(&facts_path).collect();
    let report = replay(&options, &setup, &inputs)?;

    for notice in &report.notices {
        super::note(notice);
    }
    print(&report, options.site.format)?;
    match (report.jobs, report.unreadable) {
        (0, 0) => {
            bail!(
                "the history holds no job; steps, such as `17.0`, are passed over, and so are a queue's jobs that have ended"
            )
        }
        (0, _) => bail!("no row of the history could be read"),
        _ => {}
    }
    let found = report.comparison.as_ref().map_or(report.rejected, |comparison| comparison.changed);
    let is_likely = report.doubts.iter().any(|doubt| doubt.is_likely_finding);
    Ok(Exit::finding_if(found > 0 || is_likely || report.unreadable > 0))
}

fn named<'r>(revision: &'r Revision, file: Option<&'r str>) -> Named<'r> {
    Named { policy: revision.policy(), file: file.unwrap_or_default(), revision: revision.digest() }
}

/// Every file is looked at first, so that a mistyped name does not end a long replay.
fn replay(options: &Options, setup: &Setup<'_>, inputs: &[&PathBuf]) -> Result<Report> {
    let history = History::of(&options.files)?;
    ensure!(options.html.is_none() || options.html != options.csv, "`--html` and `--csv` name the same file");
    let create = |path: &Option<PathBuf>, kind| {
        path.as_deref().map(|path| Output::create(path, kind, inputs)).transpose()
    };
    let (html, mut csv) = (create(&options.html, Kind::Page)?, create(&options.csv, Kind::List)?);
    let report = jobweir_replay::replay(setup, history.files(), csv.as_mut().map(Output::writer))
        .map_err(|error| anyhow!(escaped(&error.to_string())))?;
    csv.map(|csv| csv.finish("")).transpose()?;
    html.map(|html| html.finish(&jobweir_replay::page::render(&report))).transpose()?;
    Ok(report)
}

fn print(report: &Report, format: Format) -> Result<()> {
    let mut out = io::stdout().lock();
    let written = match format {
        Format::Json => write!(out, "{}", super::printable_json(&serde_json::to_string_pretty(report)?)),
        Format::Text => text::print(&mut out, report),
    };
    match written {
        // `| head` has seen enough, and the exit status still tells what was found.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => Ok(written?),
    }
}
