//! The options that give `explain` and `route` a command line to judge.

use std::env;
use std::ffi::OsString;
use std::sync::Arc;

use anyhow::{Result, anyhow, bail};
use jobweir_clients::Client;
use jobweir_policy::syntax::dates;
use jobweir_policy::{ClusterFacts, Policy, Release, Text};
use jobweir_scenario::Scenario;

#[derive(clap::Args)]
pub struct LineOptions {
    /// Who submits [default: $USER]
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// When the job is judged, such as 2027-01-15 or "2027-01-15 08:00 UTC" [default: the present]
    #[arg(long, value_name = "DATE")]
    now: Option<String>,
    /// The host from which the job is submitted
    #[arg(long, value_name = "NAME")]
    host: Option<String>,
    /// How many other jobs one of the policy's counts has; may be repeated [default: none]
    #[arg(long = "count", value_name = "NAME=JOBS", value_parser = figure)]
    counts: Vec<(Text, i64)>,
    /// The release whose commands read the lines [default: the snapshot's, else 24.11]
    #[arg(long, value_name = "RELEASE")]
    slurm_version: Option<Release>,
    /// An option that one of the site's SPANK plugins adds, ending in `=` if it needs a value; may be repeated
    #[arg(long = "spank-option", value_name = "NAME[=]")]
    spank_options: Vec<String>,
    /// The sbatch, salloc or srun line
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    line: Vec<OsString>,
}

fn figure(text: &str) -> Result<(Text, i64), &'static str> {
    let read = text
        .rsplit_once('=')
        .and_then(|(name, jobs)| Some((name.trim().into(), jobs.trim().parse::<u32>().ok()?.into())));
    read.ok_or("write the name of a count, `=` and a number")
}

impl LineOptions {
    pub fn user(&self) -> String {
        self.user.clone().or_else(|| env::var("USER").ok()).unwrap_or_else(|| "user".to_owned())
    }

    /// The submission of the line to a cluster, from this folder and environment.
    pub fn scenario(&self, policy: &Policy, cluster: Arc<ClusterFacts>) -> Result<Scenario> {
        let (ir, time_zone) = (policy.ir(), policy.ir().time_zone());
        let read = |text: &str| {
            dates::moment(text, &time_zone).map_err(|help| anyhow!("`--now {text}` is not a date: {help}"))
        };
        let now = self.now.as_deref().map(read).transpose()?;
        if let Some((name, _)) = self.counts.iter().find(|(name, _)| !ir.has_count(name)) {
            bail!("the policy has no count `{name}`");
        }
        let text = |text: OsString| text.to_string_lossy().into_owned();
        let client = Client {
            release: self.slurm_version.or(cluster.release).unwrap_or_default(),
            host: self.host.clone(),
            now: now.unwrap_or_else(|| jiff::Timestamp::now().as_second()),
            time_zone,
            work_dir: text(env::current_dir()?.into()),
            environment: env::vars_os().map(|(name, value)| (text(name), text(value))).collect(),
            spank_options: self.spank_options.clone(),
            ..Client::default()
        };
        Ok(Scenario {
            client,
            cluster,
            counts: self.counts.iter().cloned().collect(),
            user: self.user(),
            words: self.line.iter().cloned().map(text).collect(),
            updates: Vec::new(),
        })
    }
}
