//! `jobweir test`: runs a policy's own tests, with coverage.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use jobweir_check::Suite;

use super::Exit;
use crate::site::{self, Format, SiteOptions};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    site: SiteOptions,
    /// Also write the results to this file as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Fail if the tests leave any queue, rule, set of criteria or requirement unreached
    #[arg(long)]
    require_coverage: bool,
    /// Files of tests, or folders of them [default: tests.yaml and tests/ beside the policy]
    files: Vec<PathBuf>,
}

pub fn run(options: Options) -> Result<Exit> {
    let facts = options.site.facts()?;
    let (revision, policy_path) = (options.site.revision(&facts)?, options.site.policy_path()?);
    let policy = revision.policy();
    let has_rules = policy.script().is_none();
    ensure!(has_rules || !options.require_coverage, "`--require-coverage` cannot measure a Lua script");
    let beside = ["tests.yaml", "tests.yml", "tests"].map(|name| policy_path.with_file_name(name));
    let places = if options.files.is_empty() {
        beside.into_iter().filter(|path| path.exists()).collect()
    } else {
        options.files.clone()
    };
    let mut suite = Suite::new(policy);
    for place in places {
        for path in files_at(&place).with_context(|| format!("cannot list `{}`", place.display()))? {
            suite.add(&path, &site::read_text(&path)?, |own| match (&options.site.cluster, own) {
                (None, Some(own)) => site::facts(Some(&own)),
                _ => Ok(facts.clone()),
            })?;
        }
    }
    let results = suite.run(&policy_path, options.require_coverage, site::read_bytes);
    if let Some(path) = &options.junit {
        let written = fs::File::create(path).and_then(|file| results.write_junit(file, &policy_path));
        written.with_context(|| format!("cannot write `{}`", path.display()))?;
    }
    match options.site.format {
        Format::Json => writeln!(anstream::stdout(), "{:#}", serde_json::json!(results))?,
        Format::Text => write!(anstream::stdout().lock(), "{results}")?,
    }
    Ok(Exit::finding_if(results.failed > 0))
}

/// The file itself, or the YAML files in a folder.
fn files_at(place: &Path) -> io::Result<Vec<PathBuf>> {
    if !place.is_dir() {
        return Ok(vec![place.to_owned()]);
    }
    let mut files =
        fs::read_dir(place)?.map(|entry| entry.map(|entry| entry.path())).collect::<io::Result<Vec<_>>>()?;
    files.retain(|path| {
        path.extension()
            .is_some_and(|ending| ["yaml", "yml"].iter().any(|yaml| ending.eq_ignore_ascii_case(yaml)))
    });
    files.sort();
    Ok(files)
}
