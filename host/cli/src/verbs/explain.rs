//! `jobweir explain`: judges one line and the updates after it, and shows why.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use jobweir_policy::{Change, Event, Field};
use jobweir_scenario::{Call, Scenario, Step, Update};
use serde_json::{Value as Json, json};

use super::Outcome;
use crate::line::LineOptions;
use crate::site::{self, Format, SiteOptions};
use crate::story::{self, Story};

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

pub fn run(options: Options) -> Result<Outcome> {
    let facts = options.site.facts()?;
    let (revision, format) = (options.site.revision(&facts)?, options.site.format);
    let update = |line| Update { line, actor: options.actor.clone(), is_running: options.running };
    let updates = options.updates.into_iter().map(update).collect();
    let scenario = Scenario { updates, ..options.line.scenario(facts)? };
    let played = scenario.play(revision.policy(), &|path| site::read_bytes(Path::new(path)))?;
    for note in strangers(&scenario).iter().chain(&played.notices) {
        anstream::eprintln!("note: {}", story::plain(note));
    }
    let mut out = anstream::stdout().lock();
    match format {
        Format::Json => writeln!(
            out,
            "{:#}",
            json!({"steps": played.steps.iter().flat_map(steps_json).collect::<Vec<_>>()})
        )?,
        Format::Text => {
            let stories =
                played.steps.iter().map(|step| Story { ir: revision.policy().ir(), step }.to_string());
            write!(out, "{}", stories.collect::<Vec<_>>().join("\n"))?;
        }
    }
    Ok(Outcome::finding_if(played.steps.iter().any(Step::is_refused)))
}

/// Says which of the people in a scenario the facts leave out, since they get no defaults, groups or rights.
pub(super) fn strangers(scenario: &Scenario) -> Vec<String> {
    let users = &scenario.cluster.users;
    let actor = scenario.updates.first().and_then(|update| update.actor.as_ref());
    let people = [(Some(&scenario.user), "--user"), (actor, "--actor")];
    let note = |(name, option): (Option<&String>, &str)| {
        let name =
            name.filter(|name| !users.is_empty() && !users.contains_key(name.as_str()) && *name != "root")?;
        Some(format!("the cluster's facts have no user `{name}`; see {option}"))
    };
    people.into_iter().filter_map(note).collect()
}

/// A submission has a step for each component. An update has one: that of the first component refused, or else
/// of the first, with all of them under `components`.
pub(super) fn steps_json(step: &Step) -> Vec<Json> {
    let each: Vec<_> = step.calls.iter().map(call_json).collect();
    if each.len() == 1 || !step.calls.iter().any(Call::is_update) {
        return each;
    }
    let mut whole = each[step.calls.iter().position(Call::is_refused).unwrap_or(0)].clone();
    whole["components"] = each.into();
    vec![whole]
}

fn call_json(call: &Call) -> Json {
    let decision = &call.decision;
    let mut step = json!({
        "event": if call.is_update() { "update" } else { "submit" },
        "verdict": if call.is_refused() { "reject" } else { "accept" },
        "queue": decision.queue,
        "request": call.input.request.only(|field| field.is_of_the_job() && field != Field::Script),
        "job": call.job(),
        "changes": decision.changes.iter().map(change_json).collect::<Vec<_>>(),
        "messages": decision.messages,
    });
    let calls: Vec<_> = call.trace.events().iter().filter_map(guest_call_json).collect();
    if !calls.is_empty() {
        step["calls"] = calls.into();
    }
    if let Some(effects) = &decision.script {
        step["returned"] = json!(effects.returned.as_ref().map(|returned| returned.code));
        step["members"] = json!(effects.members);
    }
    step
}

fn guest_call_json(event: &Event) -> Option<Json> {
    let Event::Called { extension, hook, fuel, log } = event else { return None };
    Some(json!({"extension": extension, "hook": hook, "fuel": fuel, "log": log}))
}

fn change_json(change: &Change) -> Json {
    let [from, to] = [&change.from, &change.to]
        .map(|value| value.as_ref().map(|value| change.field.kind().to_json(value)));
    json!({"field": change.field, "from": from, "to": to, "by": change.by})
}
