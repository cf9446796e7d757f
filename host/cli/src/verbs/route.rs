//! `jobweir route`: judges one line on each cluster of a federation, and lists those that accept it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jobweir_engine::Revision;
use jobweir_explain::{BOLD, Verdict, shown, steps_json, unknown_users};
use jobweir_policy::printable::escaped;
use jobweir_policy::spank::{Argument, SpankOption};
use jobweir_policy::{Change, Policy};
use jobweir_scenario::{Scenario, Step};
use serde_json::{Value as Json, json};

use super::Exit;
use crate::federation::{self, Cluster};
use crate::line::LineOptions;
use crate::site::{self, Format};

#[derive(clap::Args)]
pub struct Options {
    /// A policy with a `federation` section [default: ./policy.yaml, then the controller's]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// The form of the result
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Print only the names of the clusters that accept, as -M takes them
    #[arg(long, conflicts_with = "format")]
    list: bool,
    #[command(flatten)]
    line: LineOptions,
}

/// What one cluster would do.
struct Answer<'a> {
    cluster: &'a Cluster,
    submission: Step,
    notices: Vec<String>,
}

/// The files that the line names. Each is read once, since it may be a pipe.
#[derive(Default)]
struct Files(RefCell<HashMap<String, Vec<u8>>>);

impl Files {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let mut files = self.0.borrow_mut();
        if !files.contains_key(path) {
            files.insert(path.to_owned(), site::read_bytes(Path::new(path))?);
        }
        Ok(files[path].clone())
    }
}

pub fn run(options: &Options) -> Result<Exit> {
    let (clusters, files) =
        (federation::clusters(&site::find_policy(options.policy.as_deref())?)?, Files::default());
    let context = |cluster: &Cluster| format!("for cluster `{}`", cluster.name);
    let loaded =
        clusters.iter().map(|cluster| load(cluster, &options.line).with_context(|| context(cluster)));
    let (revisions, scenarios): (Vec<_>, Vec<_>) = loaded.collect::<Result<_>>()?;
    let mut answers = Vec::new();
    for ((cluster, revision), mut scenario) in clusters.iter().zip(&revisions).zip(scenarios) {
        // One command reads the line for all of them, so it has the options that any of them declares.
        for option in revisions.iter().flat_map(|revision| &revision.policy().ir().spank) {
            allow(&mut scenario.client.spank_options, option);
        }
        let answer = ask(cluster, &clusters, revision.policy(), scenario, &files);
        answers.extend(answer.with_context(|| context(cluster))?);
    }
    for Answer { cluster, notices, .. } in &answers {
        notices.iter().for_each(|note| anstream::eprintln!("note: {}: {}", cluster.name, escaped(note)));
    }
    let accepting = answers.iter().filter(|answer| !answer.submission.is_refused());
    let accepted: Vec<_> = accepting.map(|answer| answer.cluster.name.as_str()).collect();
    let mut out = anstream::stdout().lock();
    if options.format == Format::Json {
        let clusters: Vec<_> = answers.iter().map(Answer::json).collect();
        writeln!(out, "{:#}", json!({"clusters": clusters, "accepted": accepted}))?;
    } else if !options.list {
        print(&mut out, &answers, &accepted)?;
    } else if accepted.is_empty() {
        print(&mut anstream::stderr().lock(), &answers, &accepted)?;
    } else {
        writeln!(out, "{}", accepted.join(","))?;
    }
    Ok(Exit::finding_if(accepted.is_empty()))
}

fn load(cluster: &Cluster, line: &LineOptions) -> Result<(Revision, Scenario)> {
    let facts = cluster.facts()?;
    let revision = site::load(&cluster.policy, &facts)?;
    let scenario = line.scenario(revision.policy(), facts)?;
    Ok((revision, scenario))
}

/// Adds an option as `--spank-option` spells it, but only once, or its abbreviations would be ambiguous.
fn allow(known: &mut Vec<String>, option: &SpankOption) {
    if !known.iter().any(|other| other.trim_matches(['-', '=']) == option.name) {
        let suffix = if option.argument == Argument::Required { "=" } else { "" };
        known.push(format!("{}{suffix}", option.name));
    }
}

/// Judges the line on one cluster. Returns `None` if the line's own `-M` leaves the cluster out.
fn ask<'c>(
    cluster: &'c Cluster,
    all: &[Cluster],
    policy: &Policy,
    mut scenario: Scenario,
    files: &Files,
) -> Result<Option<Answer<'c>>> {
    let read = |path: &str| files.read(path);
    // The line will be run with -M, and the client then leaves more to the controller.
    let as_typed = scenario.play(policy, &read);
    let asked = as_typed.ok().and_then(|played| played.clusters).unwrap_or_default();
    let asked: Vec<_> = asked.split(',').map(str::trim).filter(|name| !name.is_empty()).collect();
    if asked.is_empty() {
        scenario.words.insert(1, format!("--clusters={}", cluster.name));
    } else if !asked.iter().any(|name| name.eq_ignore_ascii_case("all")) {
        let asked = asked.iter().map(|name| federation::find(all, name)).collect::<Result<Vec<_>>>()?;
        if !asked.iter().any(|other| other.name == cluster.name) {
            return Ok(None);
        }
    }
    let mut played = scenario.play(policy, &read)?;
    let notices = unknown_users(&scenario).into_iter().chain(played.notices).collect();
    Ok(played.steps.pop().map(|submission| Answer { cluster, submission, notices }))
}

impl Answer<'_> {
    fn json(&self) -> Json {
        json!({
            "name": self.cluster.name,
            "verdict": if self.submission.is_refused() { "reject" } else { "accept" },
            "steps": steps_json(&self.submission),
        })
    }
}

fn print(out: &mut impl Write, answers: &[Answer<'_>], accepted: &[&str]) -> io::Result<()> {
    for Answer { cluster, submission, .. } in answers {
        for (index, call) in submission.calls.iter().enumerate() {
            let part =
                if submission.is_heterogeneous { format!(" (component {index})") } else { String::new() };
            write!(out, "{BOLD}{}{part}:{BOLD:#} {}", cluster.name, Verdict(call))?;
            for Change { field, from, to, .. } in &call.decision.changes {
                let [from, to] = [from, to].map(|value| shown(*field, value.as_ref()));
                writeln!(out, "  {}: {from} -> {to}", field.name())?;
            }
        }
    }
    if accepted.is_empty() {
        writeln!(out, "no cluster accepts this job")
    } else {
        writeln!(out, "-M {}", accepted.join(","))
    }
}
