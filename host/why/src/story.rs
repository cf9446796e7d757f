//! Tells one decision of the journal, for a person or as JSON.

use std::collections::BTreeMap;
use std::fmt;

use jiff::tz::TimeZone;
use jobweir_clients::{Client, typing};
use jobweir_engine::journal::{DecisionLine, Mode};
use jobweir_explain::{BAD, BOLD, GOOD, shown};
use jobweir_policy::printable::escaped;
use jobweir_policy::{Field, Job, Text, Value};
use jobweir_scenario::{Scenario, shell_line};
use serde_json::json;

/// A longer batch script is left out of the line for `explain`.
const LONGEST_SCRIPT: usize = 2000;
/// So much of a revision's digest is shown.
const REVISION: usize = 12;

/// What sbatch works out from other options, or sends for every job.
const IMPLIED: [Field; 5] =
    [Field::CpusPerNodeAtLeast, Field::CpusAtLeast, Field::Tasks, Field::Nodes, Field::Name];

/// One decision, ready to be told.
pub struct Story<'s> {
    line: &'s DecisionLine,
    time_zone: &'s TimeZone,
    /// The line that was typed, or one that sends the same.
    asked: String,
    explain: String,
    lacks_script: bool,
}

impl<'s> Story<'s> {
    /// Dates are told in this zone.
    pub fn new(line: &'s DecisionLine, time_zone: &'s TimeZone) -> Self {
        let input = &line.input;
        let given = input.environment.iter().chain(&input.spank).filter(|(_, value)| !value.is_empty());
        let variables = BTreeMap::from_iter(given.map(|(name, value)| (name.clone(), value.clone())));
        let implied =
            implied(input.record.as_ref().map_or_else(|| input.request.clone(), |it| it.asked()), line);
        let typed = |with_script: bool| {
            let keep = |field| if field == Field::Script { with_script } else { !implied.contains(&field) };
            let mut scenario = Scenario::of_call(input, keep, &variables, time_zone);
            scenario.updates = Scenario::of_call(input, |_| true, &variables, time_zone).updates;
            scenario
        };
        let plain = typed(false);
        let asked =
            plain.updates.first().map_or_else(|| shell_line(&plain.words), |update| escaped(&update.line));
        let lacks_script =
            input.request.text(Field::Script).is_some_and(|script| script.len() > LONGEST_SCRIPT);
        let mut whole = typed(!lacks_script);
        if lacks_script && input.request.number(Field::ArgumentCount).is_none_or(|count| count == 0) {
            whole.words.push("job.sh".to_owned());
        }
        Self { line, time_zone, asked, explain: whole.explain_line(std::iter::empty(), true), lacks_script }
    }

    fn job_id(&self) -> Option<u32> {
        self.line.job_id.or(self.line.new_job_id)
    }

    /// For an accepted update: the fields that it names or that the policy wrote, as they were and as they became.
    fn in_record(&self) -> Vec<(Field, Option<&Value>, Option<&Value>)> {
        let DecisionLine { input, decision, .. } = self.line;
        let Some(record) = input.record.as_ref().filter(|_| decision.is_accepted()) else {
            return Vec::new();
        };
        let is_touched = |field: &Field| {
            input.request.get(*field).is_some() || decision.writes.iter().any(|write| write.field == *field)
        };
        let each = Field::writable()
            .filter(is_touched)
            .map(|field| (field, record.job.get(field), decision.job.get(field)));
        each.filter(|(field, from, to)| !field.same(*from, *to)).collect()
    }

    /// As `jobweir why --format json` lists it.
    pub fn json(&self) -> serde_json::Value {
        let DecisionLine { input, decision, .. } = self.line;
        let value = |field: Field, value: Option<&Value>| value.map(|value| field.kind().to_json(value));
        let step =
            |field, from, to| json!({"field": field, "from": value(field, from), "to": value(field, to)});
        let changes = decision.changes.iter().map(|change| {
            let mut step = step(change.field, change.from.as_ref(), change.to.as_ref());
            step["by"] = change.by.as_str().into();
            step
        });
        json!({
            "time": input.now,
            "event": if input.record.is_some() { "update" } else { "submit" },
            "job_id": self.job_id(),
            "also": self.line.also,
            "user": input.user,
            "actor": input.actor,
            "revision": self.line.revision,
            "mode": self.line.mode,
            "verdict": if decision.is_accepted() { "accept" } else { "reject" },
            "queue": decision.queue,
            "refused_by": decision.refusal.as_ref().and_then(|refusal| refusal.by.as_ref()),
            "asked": self.asked,
            "request": input.request.only(|field| field.is_of_the_job() && field != Field::Script),
            "changes": Vec::from_iter(changes),
            "record": Vec::from_iter(self.in_record().into_iter().map(|(field, from, to)| step(field, from, to))),
            "members": decision.members,
            "exceptions": decision.exceptions,
            "messages": decision.messages,
            "explain": self.explain,
        })
    }

    fn heading(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let DecisionLine { input, also, .. } = self.line;
        let others: u64 = also.iter().map(|[low, high]| u64::from(high.saturating_sub(*low)) + 1).sum();
        let others = if others > 0 { format!(" and {others} more") } else { String::new() };
        let job = self.job_id().map(|id| format!(" job {id}{others}")).unwrap_or_default();
        let verb = if input.record.is_some() { "updates" } else { "submits" };
        let time = jiff::Timestamp::from_second(input.now).unwrap_or_default();
        let time = self.time_zone.to_datetime(time).strftime("%FT%T");
        writeln!(f, "{BOLD}{time} {} {verb}{job}: {}{BOLD:#}", escaped(&input.actor), self.asked)
    }

    fn verdict(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let DecisionLine { decision, revision, mode, .. } = self.line;
        let named =
            |word: &str, name: &Option<Text>| name.as_ref().map(|name| format!(" {word} {}", escaped(name)));
        let (style, verdict, name) = match &decision.refusal {
            Some(refusal) => (BAD, "refused", named("by", &refusal.by)),
            None => (GOOD, "accepted", named("in queue", &decision.queue)),
        };
        let revision = escaped(&String::from_iter(revision.chars().take(REVISION)));
        let would = if *mode == Mode::Observe { "would have been " } else { "" };
        writeln!(
            f,
            "  {style}{would}{verdict}{}{style:#}, under revision {revision}",
            name.unwrap_or_default()
        )?;
        for line in decision.messages.iter().flat_map(|message| message.lines()) {
            writeln!(f, "  > {}", escaped(line))?;
        }
        if *mode == Mode::Observe {
            writeln!(f, "  jobweir only observed: it changed nothing, and told the user nothing")?;
        }
        Ok(())
    }
}

impl fmt::Display for Story<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decision = &self.line.decision;
        self.heading(f)?;
        for change in &decision.changes {
            let [from, to] = [&change.from, &change.to].map(|value| shown(change.field, value.as_ref()));
            writeln!(f, "  write {}: {from} -> {to}, by {}", change.field.name(), escaped(&change.by))?;
        }
        for (member, value) in &decision.members {
            let value = value.as_ref().map_or_else(|| "nil".to_owned(), ToString::to_string);
            writeln!(f, "  write job_desc.{} = {}, by the script", escaped(member), escaped(&value))?;
        }
        for (field, from, to) in self.in_record() {
            writeln!(
                f,
                "  in Slurm's record, {}: {} -> {}",
                field.name(),
                shown(field, from),
                shown(field, to)
            )?;
        }
        decision.exceptions.iter().try_for_each(|words| writeln!(f, "  under {}", escaped(words)))?;
        self.verdict(f)?;
        if self.job_id().is_none() && (decision.is_accepted() || self.line.mode == Mode::Observe) {
            writeln!(f, "  no job id is recorded: Slurm may have refused the job itself, or only tested it")?;
        }
        if self.lacks_script {
            writeln!(f, "  the script is too long to show; put the user's in place of job.sh")?;
        }
        writeln!(f, "  {}", self.explain)
    }
}

/// The fields that a line can leave out, and still send the same request.
fn implied(mut request: Job, line: &DecisionLine) -> Vec<Field> {
    let client = Client { release: line.input.release, now: line.input.now, ..Client::default() };
    request.put(Field::Script, None);
    let sent = |request: &Job| {
        let words = typing::submission(request, &BTreeMap::new());
        client.submission(&words, &|_| Ok(b"#!/bin/sh\n".to_vec())).ok().map(|sent| sent.components)
    };
    let Some(whole) = sent(&request) else { return Vec::new() };
    let mut implied = Vec::new();
    for field in IMPLIED {
        let without = request.only(|own| own != field);
        if without != request && sent(&without).as_ref() == Some(&whole) {
            implied.push(field);
            request = without;
        }
    }
    implied
}
