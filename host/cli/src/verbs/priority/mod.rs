//! `jobweir priority`: fair share and jobs' priorities, as they are and as a policy would make them.

mod jobs;
mod shares;
mod table;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use jobweir_accounting::Accounting;
use jobweir_accounting::priority::{Algorithm, Config, Queue, Standings, Tree};

use super::Exit;
use crate::site::{self, Format};
use crate::slurm;

#[derive(clap::Args)]
pub struct Options {
    /// Explain these jobs' priorities, in place of the shares
    #[arg(value_name = "JOB", value_delimiter = ',', value_parser = job_id, group = "source")]
    jobs: Vec<String>,
    /// List all pending jobs by priority, in place of the shares
    #[arg(long, group = "source")]
    pending: bool,
    /// Also show what this policy's shares and QOS priorities would change [default: ./policy.yaml, then the
    /// controller's]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Read no policy
    #[arg(long, conflicts_with_all = ["policy", "offline"])]
    no_policy: bool,
    /// Show only this account and those below it
    #[arg(long, value_name = "NAME", value_parser = |name: &str| Ok::<_, String>(name.to_ascii_lowercase()))]
    account: Option<String>,
    /// Show only this user
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// Use this algorithm [default: the cluster's]
    #[arg(long, value_enum)]
    algorithm: Option<Choice>,
    /// Read shares and usage from the saved output of `sshare -a -l -m -P`, and ask no cluster
    #[arg(long, value_name = "FILE", group = "source")]
    sshare: Option<PathBuf>,
    /// Show the policy's accounts alone, without usage, and ask no cluster
    #[arg(long, group = "source")]
    offline: bool,
    /// The form of the result
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Choice {
    FairTree,
    Classic,
    DepthOblivious,
}

impl From<Choice> for Algorithm {
    fn from(choice: Choice) -> Self {
        match choice {
            Choice::FairTree => Self::FairTree,
            Choice::Classic => Self::Classic,
            Choice::DepthOblivious => Self::DepthOblivious,
        }
    }
}

/// squeue knows the components of a heterogeneous job only by the id of the whole.
fn job_id(text: &str) -> Result<String, &'static str> {
    let is_number =
        |part: &str| part.bytes().all(|byte| byte.is_ascii_digit()) && part.parse::<u32>().is_ok();
    if !text.splitn(2, ['_', '+']).all(is_number) || text.starts_with('0') {
        return Err("a job's id is a number, or such as 12_3 for a task of an array");
    }
    Ok(text.split_once('+').map_or(text, |(whole, _)| whole).to_owned())
}

pub fn run(options: Options) -> Result<Exit> {
    let declared = proposal(&options)?;
    let report = if options.pending || !options.jobs.is_empty() {
        report_jobs(&options, declared.as_ref())?
    } else {
        report_shares(&options, declared.as_ref())?
    };
    match writeln!(io::stdout(), "{report}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(Exit::Success),
    }
}

/// The accounts and QOS to compare with. Only a policy that was asked for must exist and declare some.
fn proposal(options: &Options) -> Result<Option<Accounting>> {
    if options.policy.is_some() || options.offline {
        let path = site::find_policy(options.policy.as_deref())?;
        let declared = declared_in(&path)?;
        ensure!(declared.is_some(), "`{}` declares no `accounts` and no `qos`", path.display());
        return Ok(declared);
    }
    let Some(path) = site::default_policy().filter(|_| !options.no_policy) else { return Ok(None) };
    declared_in(&path)
        .inspect_err(|_| anstream::eprintln!("note: `--no-policy` leaves `{}` out", path.display()))
}

fn declared_in(path: &Path) -> Result<Option<Accounting>> {
    let declared = jobweir_accounting::declared(site::load(path, &Arc::default())?.policy())?;
    Ok(Some(declared).filter(|declared| *declared != Accounting::default()))
}

fn report_shares(options: &Options, declared: Option<&Accounting>) -> Result<String> {
    let (tree, algorithm, dampening) = if options.offline {
        (Tree::default(), Algorithm::FairTree, 1.0)
    } else if let Some(path) = &options.sshare {
        let read = Tree::from_saved(&site::read_text(path)?);
        let (tree, algorithm) = read.with_context(|| format!("cannot use `{}`", path.display()))?;
        (tree, algorithm, 1.0)
    } else {
        let config = Config::read(&slurm::ask)?;
        (Tree::read(&slurm::ask, config.algorithm)?, config.algorithm, config.dampening)
    };
    let (now, proposed) = stand(options, declared, tree, algorithm, dampening)?;
    shares::report(options, &now, proposed.as_ref())
}

fn report_jobs(options: &Options, declared: Option<&Accounting>) -> Result<String> {
    let config = Config::read(&slurm::ask)?;
    let tree = Tree::read(&slurm::ask, config.algorithm)?;
    let (standings, proposed) = stand(options, declared, tree, config.algorithm, config.dampening)?;
    let queue = Queue::read(&slurm::ask, config, &options.jobs)?;
    let time = jiff::Timestamp::now().as_second();
    let later =
        declared.zip(proposed).map(|(declared, proposed)| queue.with(declared).explain(&proposed, time));
    jobs::report(options, &standings, queue.explain(&standings, time), later)
}

/// The standings now, and with the policy's accounts. `in_use` is the algorithm that made sshare's figures.
fn stand(
    options: &Options,
    declared: Option<&Accounting>,
    tree: Tree,
    in_use: Algorithm,
    dampening: f64,
) -> Result<(Standings, Option<Standings>)> {
    let algorithm = options.algorithm.map_or(in_use, Algorithm::from);
    if let Some(declared) = declared {
        tree.check_parents(declared)?;
    }
    let proposed = declared.map(|declared| tree.with(declared)).transpose()?;
    let now = Standings::new(tree, algorithm, dampening);
    if let count @ 1.. = now.disagreements()
        && algorithm == in_use
    {
        let or_else =
            if options.sshare.is_some() { ", and the file may lack rows or have other settings" } else { "" };
        anstream::eprintln!(
            "note: sshare has another factor for {}: Slurm recalculates only once a PriorityCalcPeriod{or_else}",
            jobweir_explain::count(count, "user")
        );
    }
    Ok((now, proposed.map(|tree| Standings::new(tree, algorithm, dampening))))
}
