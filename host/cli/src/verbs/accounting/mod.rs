//! `jobweir accounting`: keeps slurmdbd's QOS and accounts as the policy declares them.

mod apply;
mod import;
mod report;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};
use jobweir_accounting::{Accounting, Live, Plan};

use self::report::Report;
use super::Exit;
use crate::site::{self, Format};
use crate::slurm;

#[derive(clap::Args)]
pub struct Options {
    #[command(subcommand)]
    verb: Verb,
}

#[derive(clap::Subcommand)]
enum Verb {
    /// Show what `apply` would change; the exit status is 1 if there is anything
    Plan(PlanOptions),
    /// Make those changes with sacctmgr, after asking
    Apply(apply::Options),
    /// Print the `qos` and `accounts` sections that declare what slurmdbd holds
    Import(import::Options),
}

#[derive(clap::Args)]
struct ClusterOption {
    /// Whose accounts [default: slurmdbd's only cluster, else the controller's]
    #[arg(long, value_name = "NAME")]
    cluster_name: Option<String>,
}

#[derive(clap::Args)]
struct PlanOptions {
    /// The policy [default: ./policy.yaml, then the controller's]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    #[command(flatten)]
    cluster: ClusterOption,
    /// Also remove the QOS, accounts, users, coordinators and limits that the policy does not mention
    #[arg(long)]
    prune: bool,
    /// The form of the result
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

pub fn run(options: Options) -> Result<Exit> {
    match options.verb {
        Verb::Plan(options) => {
            let report = options.plan(&options.declared()?)?;
            report.print_plan(&mut anstream::stdout().lock(), options.format)?;
            Ok(Exit::finding_if(!report.plan.steps.is_empty()))
        }
        Verb::Apply(options) => apply::run(&options),
        Verb::Import(options) => import::run(&options),
    }
}

impl ClusterOption {
    fn read(&self) -> Result<Live> {
        Ok(Live::read(&slurm::ask, self.cluster_name.as_deref())?)
    }
}

impl PlanOptions {
    fn declared(&self) -> Result<Accounting> {
        let path = site::find_policy(self.policy.as_deref())?;
        let declared = jobweir_accounting::declared(site::load(&path, &Arc::default())?.policy())?;
        if declared == Accounting::default() {
            bail!(
                "`{}` declares no QOS and no accounts; `jobweir accounting import` prints those that Slurm has",
                path.display()
            );
        }
        Ok(declared)
    }

    fn plan(&self, declared: &Accounting) -> Result<Report> {
        let live = self.cluster.read()?;
        let plan = Plan::new(declared, &live, self.prune, &slurm::ask)?;
        Ok(Report { cluster: live.cluster, plan, is_pruning: self.prune })
    }
}
