//! `jobweir explain`: judges one line and the updates after it, and shows why.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use anyhow::Result;
use jobweir_explain::{Explanation, steps_json, unknown_users};
use jobweir_scenario::{Scenario, Step, Update};
use serde_json::json;

use super::{Exit, note};
use crate::line::LineOptions;
use crate::live;
use crate::site::{self, Format, SiteOptions};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    site: SiteOptions,
    /// An update, in the words of `scontrol update`, or `hold` or `release`; may be repeated
    #[arg(long = "update", value_name = "WORDS")]
    updates: Vec<String>,
    /// Who makes the updates [default: the user]
    #[arg(long, value_name = "NAME")]
    actor: Option<String>,
    /// The job has started by the time of the updates
    #[arg(long)]
    running: bool,
    #[command(flatten)]
    line: LineOptions,
}

pub fn run(options: Options) -> Result<Exit> {
    let user = options.line.user();
    let live = live::facts(&options.site, &[&user, options.actor.as_ref().unwrap_or(&user)])?;
    let is_live = live.is_some();
    let facts = live.map_or_else(|| options.site.facts(), Ok)?;
    let (revision, format) = (options.site.revision(&facts)?, options.site.format);
    let update = |line| Update { line, actor: options.actor.clone(), is_running: options.running };
    let updates = options.updates.into_iter().map(update).collect();
    let mut scenario = Scenario { updates, ..options.line.scenario(revision.policy(), facts)? };
    // A pipe can be read only once.
    let files = RefCell::new(BTreeMap::<String, Vec<u8>>::new());
    let read = |path: &str| {
        if !files.borrow().contains_key(path) {
            files.borrow_mut().insert(path.to_owned(), site::read_bytes(Path::new(path))?);
        }
        Ok(files.borrow()[path].clone())
    };
    let play = |scenario: &Scenario| scenario.play(revision.policy(), &read);
    if is_live {
        scenario.client.host.get_or_insert_with(live::host);
    }
    let mut played = play(&scenario)?;
    if is_live && live::count_jobs(revision.policy(), &played, &mut scenario)? {
        played = play(&scenario)?;
    }
    unknown_users(&scenario).iter().chain(&played.notices).for_each(|text| note(text));
    let mut out = anstream::stdout().lock();
    match format {
        Format::Json => {
            let steps: Vec<_> = played.steps.iter().flat_map(steps_json).collect();
            writeln!(out, "{:#}", json!({"steps": steps}))?;
        }
        Format::Text => {
            let texts = played.steps.iter().map(|step| Explanation(revision.policy().ir(), step).to_string());
            write!(out, "{}", texts.collect::<Vec<_>>().join("\n"))?;
        }
    }
    Ok(Exit::finding_if(played.steps.iter().any(Step::is_refused)))
}
