//! Explains how a decision came about, as text or as JSON. It does no I/O, and builds for WebAssembly.

mod json;

use std::collections::BTreeMap;
use std::fmt;

use anstyle::{AnsiColor, Style};
use jobweir_policy::ir::{CriteriaSet, Ir, Stage};
use jobweir_policy::printable::escaped;
use jobweir_policy::script::Returned;
use jobweir_policy::{Event, Field, Value};
use jobweir_scenario::{Call, Scenario, Step};

pub use self::json::steps_json;

/// The style of a heading.
pub const BOLD: Style = Style::new().bold();
/// The style of a success, such as an accepted job.
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
/// The style of a failure, such as a refused job.
pub const BAD: Style = AnsiColor::Red.on_default().bold();
const FAINT: Style = Style::new().dimmed();

/// The most characters of a policy's tests that one line quotes. An anchor can make one test pages long.
const LONGEST_QUOTE: usize = 100;

/// Shows how a policy judged one command: the rules that it tried, its writes and its verdict, in terminal styles.
pub struct Explanation<'e>(pub &'e Ir, pub &'e Step);

impl fmt::Display for Explanation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(ir, step) = self;
        for (index, call) in step.calls.iter().enumerate() {
            let verb = if call.is_update() { "updates" } else { "submits" };
            let part = if step.is_heterogeneous { format!(" (component {index})") } else { String::new() };
            writeln!(
                f,
                "{BOLD}{} {verb}{part}: {}{BOLD:#}",
                escaped(&call.input.actor),
                escaped(&step.command)
            )?;
            rules(f, ir, call)?;
            extensions(f, call)?;
            assumptions(f, ir, call)?;
            writes(f, ir, call)?;
            Verdict(call).fmt(f)?;
            if step.is_heterogeneous && call.is_refused() && !call.is_update() {
                writeln!(f, "{BAD}so the whole job is refused{BAD:#}")?;
            }
        }
        Ok(())
    }
}

/// A line for each rule and queue tried, with what it found.
fn rules(f: &mut fmt::Formatter<'_>, ir: &Ir, call: &Call) -> fmt::Result {
    let tried = call.trace.events().chunk_by(|_, next| !matches!(next, Event::Tried { .. }));
    let mut rows = Vec::new();
    for events in tried {
        if let [Event::Tried { rule, listed }, ..] = events {
            let rule = &ir.rules[*rule];
            if rule.is_implied && !events.iter().any(|event| matches!(event, Event::Matched { .. })) {
                continue;
            }
            let kind = if rule.stage == Stage::Queue { "queue" } else { "rule " };
            let listed = listed.as_ref().map(|names| format!(" (for {names})")).unwrap_or_default();
            rows.push((escaped(&format!("{kind} {}{listed}", rule.label)), findings(ir, events)));
        }
    }
    let width = rows.iter().map(|(title, _)| title.chars().count()).max().unwrap_or(0).min(36);
    for (title, findings) in rows {
        for (index, (style, finding)) in findings.iter().enumerate() {
            let title = if index == 0 { title.as_str() } else { "" };
            writeln!(f, "  {style}{title:width$}  {}{style:#}", escaped(finding))?;
        }
    }
    Ok(())
}

fn findings(ir: &Ir, events: &[Event]) -> Vec<(Style, String)> {
    let is_match = events.iter().any(|event| matches!(event, Event::Matched { .. }));
    let passed = |event: &Event| if let Event::Missed { passed, .. } = event { Some(*passed) } else { None };
    // Of several sets of criteria, show the first of those that passed the most tests.
    let furthest = events.iter().rev().max_by_key(|event| passed(event));
    let mut findings = Vec::new();
    for event in events {
        let finding = match event {
            Event::Missed { .. } if is_match || Some(event) != furthest => continue,
            Event::Missed { test, found: Some(found), .. } => {
                (FAINT, format!("fails {}: {found}", quoted(test)))
            }
            Event::Missed { test, found: None, .. } => (FAINT, format!("fails {}", quoted(test))),
            Event::Matched { rule, set } => match &ir.rules[*rule].criteria[*set] {
                set if set.tests.is_empty() => (BOLD, "matches every job".to_owned()),
                set => (BOLD, format!("matches {}", quoted_set(set))),
            },
            Event::Required { rule, requirement, holds: false } => {
                let test = &ir.rules[*rule].requirements[*requirement].test;
                (BAD, format!("but fails {} ({})", quoted(&test.text), ir.sources.place(test.span)))
            }
            Event::Excepted { exception } => {
                let place = ir.sources.place(ir.exceptions[*exception].span);
                (BOLD, format!("has {} ({place})", ir.describe_exception(*exception)))
            }
            Event::Skipped { fault } => (BAD, format!("goes on although {fault}")),
            Event::Called { extension, log, .. } => {
                findings.extend(log.iter().map(|line| (FAINT, format!("{extension} logs: {line}"))));
                continue;
            }
            _ => continue,
        };
        if !findings.contains(&finding) {
            findings.push(finding);
        }
    }
    findings
}

fn writes(f: &mut fmt::Formatter<'_>, ir: &Ir, call: &Call) -> fmt::Result {
    let mut author = "";
    for event in call.trace.events().iter().filter(|_| !call.is_refused()) {
        match event {
            Event::Tried { rule, .. } | Event::Confined { rule } => author = &ir.rules[*rule].label,
            Event::Called { extension, .. } if ir.rules.is_empty() => author = extension,
            Event::SetVariable { name } => {
                let value = call.decision.variables.get(name).filter(|value| !value.is_empty());
                let value = value.map_or_else(|| "(not set)".to_owned(), |value| escaped(value));
                writeln!(f, "  write Env[{}] = {value}, by {}", escaped(name), escaped(author))?;
            }
            Event::Wrote { field, from, to } => {
                let [from, to] = [from, to].map(|value| shown(*field, value.as_ref()));
                writeln!(f, "  write {}: {from} -> {to}, by {}", field.name(), escaped(author))?;
            }
            _ => {}
        }
    }
    let scripts = Vec::from_iter(ir.scripts.iter().map(|script| script.name().as_str())).join(" or ");
    for (member, value) in call.decision.script.iter().flat_map(|effects| &effects.members) {
        let value = value.as_ref().map_or_else(|| "nil".to_owned(), |value| quoted(&value.to_string()));
        writeln!(f, "  write job_desc.{} = {}, by {}", escaped(member), escaped(&value), escaped(&scripts))?;
    }
    if let Some(record) = call.input.record.as_ref().filter(|_| !call.is_refused()) {
        let kept = Field::writable();
        let altered = |field: &Field| call.decision.writes.iter().any(|write| write.field == *field);
        for field in kept.filter(|field| altered(field) || call.input.request.get(*field).is_some()) {
            let [was, is] = [&record.job, &call.decision.job].map(|job| shown(field, job.get(field)));
            let change = if was == is { format!("stays {is}") } else { format!("{was} -> {is}") };
            writeln!(f, "  in Slurm's record, {}: {change}", field.name())?;
        }
    }
    Ok(())
}

/// The fuel that each extension used, and what it logged before the first rule was tried.
fn extensions(f: &mut fmt::Formatter<'_>, call: &Call) -> fmt::Result {
    let mut used = BTreeMap::<_, (u64, usize)>::new();
    let mut is_under_rule = false;
    for event in call.trace.events() {
        is_under_rule |= matches!(event, Event::Tried { .. });
        if let Event::Called { extension, fuel, log, .. } = event {
            for line in log.iter().filter(|_| !is_under_rule) {
                writeln!(f, "  {FAINT}{} logs: {}{FAINT:#}", escaped(extension), escaped(line))?;
            }
            let (total, calls) = used.entry(extension).or_default();
            (*total, *calls) = (*total + fuel, *calls + 1);
        }
    }
    used.into_iter().try_for_each(|(extension, (fuel, calls))| {
        let calls = count(calls, "call");
        writeln!(f, "  {FAINT}extension {} used {fuel} fuel in {calls}{FAINT:#}", escaped(extension))
    })
}

fn assumptions(f: &mut fmt::Formatter<'_>, ir: &Ir, call: &Call) -> fmt::Result {
    let mut lacking = Vec::new();
    for event in call.trace.events() {
        match event {
            Event::Assumed { field, value: None } => lacking.push(field.name()),
            Event::Assumed { field, value } => {
                let value = shown(*field, value.as_ref());
                writeln!(f, "  no {} was given; Slurm's default, {value}, stood in", field.name())?;
            }
            Event::Untouched => writeln!(f, "  the update changes nothing that the policy reads or writes")?,
            Event::Rejudged { allocation } => {
                writeln!(f, "  the rules went by what Slurm would give the job: {}", escaped(allocation))?;
            }
            Event::UnknownNodes { partition } => {
                let place = partition
                    .as_ref()
                    .map_or(String::new(), |name| format!(" in partition {}", escaped(name)));
                writeln!(f, "  the cluster's facts (--cluster) give no Nodes{place}, so sizes are as asked")?;
            }
            Event::Waived { what } => {
                writeln!(
                    f,
                    "  the job was past {} before, and the update makes that no worse",
                    escaped(what)
                )?;
            }
            Event::Granted { field } => {
                writeln!(f, "  the job keeps the {} that it was granted", field.name())?
            }
            Event::Exempt => writeln!(f, "  the job is exempt")?,
            _ => {}
        }
    }
    let made_up =
        Vec::from_iter(call.decision.script.iter().flat_map(|it| &it.made_up).map(|name| escaped(name)));
    if !made_up.is_empty() {
        writeln!(
            f,
            "  made up, since neither the line nor the facts (--cluster) tell: {}",
            made_up.join(", ")
        )?;
    }
    let uncounted =
        call.decision.missing_counts.iter().map(|(index, key)| escaped(&ir.counts[*index].entry(key)));
    let uncounted = Vec::from_iter(uncounted).join(", ");
    if !uncounted.is_empty() {
        writeln!(f, "  no other jobs were taken to be in {uncounted}; --count gives a figure")?;
    }
    if !lacking.is_empty() {
        writeln!(f, "  the cluster's facts (--cluster) give no value for {}", lacking.join(", "))?;
    }
    Ok(())
}

/// Shows the last lines of an explanation: the verdict of one call, and its messages.
pub struct Verdict<'v>(pub &'v Call);

impl fmt::Display for Verdict<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decision = &self.0.decision;
        match (&decision.refusal, &decision.queue) {
            (Some(refusal), _) => {
                let by = refusal.by.as_ref().map(|by| format!(" by {}", escaped(by))).unwrap_or_default();
                let returned = match decision.script.as_ref().and_then(|effects| effects.returned.as_ref()) {
                    Some(Returned { code, name }) if name.is_empty() => format!(", which returned {code}"),
                    Some(Returned { name, .. }) => format!(", which returned {name}"),
                    None => String::new(),
                };
                writeln!(f, "{BAD}refused{by}{returned}{BAD:#}")?;
            }
            (None, Some(queue)) => writeln!(f, "{GOOD}accepted in queue {}{GOOD:#}", escaped(queue))?,
            (None, None) => writeln!(f, "{GOOD}accepted{GOOD:#}")?,
        }
        let mut lines = decision.messages.iter().flat_map(|message| message.lines());
        lines.try_for_each(|line| writeln!(f, "  > {}", escaped(line)))
    }
}

/// A set of criteria on one line, in backticks.
pub fn quoted_set(set: &CriteriaSet) -> String {
    quoted(&set.tests.iter().map(|test| test.text.as_str()).collect::<Vec<_>>().join(", "))
}

/// A part of the policy in backticks, cut short if it is long.
pub fn quoted(text: &str) -> String {
    match text.char_indices().nth(LONGEST_QUOTE) {
        Some((end, _)) => format!("`{}…`", &text[..end]),
        None => format!("`{text}`"),
    }
}

/// A field's value for a person.
pub fn shown(field: Field, value: Option<&Value>) -> String {
    value.map_or_else(|| "(not set)".to_owned(), |value| escaped(&field.kind().show_with_unit(value)))
}

/// A number with its noun: `1 queue`, `2 queues`.
pub fn count<N: fmt::Display + PartialEq + From<u8>>(number: N, noun: &str) -> String {
    format!("{number} {noun}{}", if number == N::from(1) { "" } else { "s" })
}

/// A note for each user in a scenario who is not in the cluster's facts, and so gets no defaults, groups or rights.
pub fn unknown_users(scenario: &Scenario) -> Vec<String> {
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
