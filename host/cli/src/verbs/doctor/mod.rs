//! `jobweir doctor`: finds what is wrong with the installation on a controller, and changes nothing.
//!
//! It becomes SlurmUser and then does what the plugin does at a start, so that the system itself answers each
//! question about permissions.

mod access;
mod adapter;
mod library;
mod policy;
mod report;
mod slurm_user;
mod state;

use std::path::{self, Path};

use anyhow::{Context, Result};
use jobweir_engine::settings::Settings;
use jobweir_engine::{ClusterFacts, Release};

use self::report::{Check, Report};
use super::Exit;
use crate::site::Format;
use crate::slurm_conf::SlurmConf;
use crate::slurmctld::{self, Slurmctld};

#[derive(clap::Args)]
pub struct Options {
    /// The form of the result
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

pub fn run(options: &Options) -> Result<Exit> {
    let slurmctld = Slurmctld::find();
    let path = slurmctld
        .as_ref()
        .map_or_else(SlurmConf::find, Slurmctld::conf)
        .context("there is no slurm.conf here; run this on a controller, or set SLURM_CONF")?;
    let path = path::absolute(path)?;
    let conf = SlurmConf::read(&path)?;
    let slurmctld = slurmctld.context(slurmctld::NOT_FOUND)?;
    let (version, folders) = (slurmctld.version()?, slurmctld.plugin_folders(Some(&conf))?);
    let user = conf.get("SlurmUser").unwrap_or("root");
    slurm_user::assume(user)?;

    let settings = conf.settings();
    let policy = path.with_file_name("").join(settings.policy.as_deref().unwrap_or(Path::new("policy.yaml")));
    let mut cluster = ClusterFacts::default();
    cluster.name = conf.get("ClusterName").map(|name| name.to_lowercase().into());
    cluster.release = version.parse().ok();

    let mut report = Report::new(user);
    report.check("slurm.conf", |check| configuration(check, &path, &conf, &settings));
    if let Some(warning) = cluster.release.and_then(Release::warning) {
        report.check("release", |check| check.warning(warning, "upgrade jobweir"));
    }
    let adapter = report.check("adapter", |check| adapter::examine(check, &version, &folders));
    if let Some(adapter) = adapter {
        report.check("library", |check| library::examine(check, &adapter));
        jobweir_engine::installation::installed_with(adapter.library);
        report.check("compiler", library::examine_compiler);
        report.check("lua", library::examine_lua);
    }
    let revision = report.check("policy", |check| policy::examine(check, &policy, cluster));
    let folder = state::folder(&conf);
    report.check("state", |check| state::examine(check, &folder, settings.metrics.as_deref()));
    report.check("cache", |check| state::examine_cache(check, &folder.join("compiled")));
    report.check("journal", |check| state::examine_journal(check, settings.journal.as_deref()));
    report.check("controller", |check| state::examine_status(check, &folder, revision.as_deref()));

    match options.format {
        Format::Json => anstream::println!("{}", serde_json::to_string_pretty(&report)?),
        Format::Text => anstream::println!("{report}"),
    }
    Ok(Exit::finding_if(report.has_errors()))
}

fn configuration(check: &mut Check<'_>, path: &Path, conf: &SlurmConf, settings: &Settings) {
    let plugins = conf.get("JobSubmitPlugins").unwrap_or_default();
    let position = plugins.split(',').position(|name| matches!(name, "jobweir" | "job_submit/jobweir"));
    let fix = "make jobweir the first of JobSubmitPlugins, and restart slurmctld";
    match position {
        None => check.error(format!("JobSubmitPlugins in `{}` does not name jobweir", path.display()), fix),
        Some(0) => {}
        Some(_) => {
            check.warning("other plugins come before jobweir, so it does not see what users asked for", fix)
        }
    }
    for mistake in &settings.mistakes {
        check.error(mistake, "correct the word or remove it");
    }
    check.otherwise(format!("`{}` names the plugin", path.display()));
}
