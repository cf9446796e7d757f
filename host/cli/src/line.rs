//! The options that give `explain` and `route` a command line to judge.

use std::env;
use std::ffi::OsString;
use std::sync::Arc;

use anyhow::Result;
use jobweir_clients::Client;
use jobweir_policy::{ClusterFacts, Release};
use jobweir_scenario::Scenario;

#[derive(clap::Args)]
pub struct LineOptions {
    /// Who submits [default: $USER]
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// The time at which the job is judged [default: the present]
    #[arg(long, value_name = "UNIX_SECONDS")]
    now: Option<i64>,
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

impl LineOptions {
    /// The submission of the line to a cluster, from this folder and environment.
    pub fn scenario(&self, cluster: Arc<ClusterFacts>) -> Result<Scenario> {
        let text = |text: OsString| text.to_string_lossy().into_owned();
        let client = Client {
            release: self.slurm_version.or(cluster.release).unwrap_or_default(),
            now: self.now.unwrap_or_else(|| jiff::Timestamp::now().as_second()),
            time_zone: jiff::tz::TimeZone::system(),
            work_dir: text(env::current_dir()?.into()),
            environment: env::vars_os().map(|(name, value)| (text(name), text(value))).collect(),
            spank_options: self.spank_options.clone(),
            ..Client::default()
        };
        Ok(Scenario {
            client,
            cluster,
            user: self.user.clone().or_else(|| env::var("USER").ok()).unwrap_or_else(|| "user".to_owned()),
            words: self.line.iter().cloned().map(text).collect(),
            updates: Vec::new(),
        })
    }
}
