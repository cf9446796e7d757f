//! The log lines for one decision.

use jobweir_policy::{Decision, Field, Input, Value};
use serde_json::json;

use crate::log::Log;
use crate::slurm::Level;

/// Logs each write, warning and refusal, with the queue or rule behind it.
pub fn decision(log: &Log, subject: &str, input: &Input, decision: &Decision) {
    for line in &decision.log {
        log.line(Level::Info, &format!("{subject}: {line}"));
    }
    for fault in &decision.skipped {
        log.line(Level::Error, &format!("{subject}: the rules went on although {}", json!(fault)));
    }
    if let Some(refusal) = &decision.refusal {
        let level = if refusal.is_fault { Level::Error } else { Level::Info };
        let by = refusal.by.as_ref().map(|by| format!(" by `{by}`")).unwrap_or_default();
        return log.line(level, &format!("{subject}: refused{by}: {}", json!(decision.messages.join("\n"))));
    }
    for write in &decision.writes {
        let by = write.by.as_ref().map_or_else(|| "the policy".into(), |by| format!("`{by}`"));
        let was = input.request.get(write.field).or_else(|| input.record.as_ref()?.job.get(write.field));
        let (field, was) = (write.field.name(), shown(write.field, was));
        let change = match &write.value {
            Some(value) => format!("set {field} to {} (was {was})", shown(write.field, Some(value))),
            None => format!("took {field} out of the request (was {was})"),
        };
        log.line(Level::Info, &format!("{subject}: {by} {change}"));
    }
    for (member, value) in decision.script.iter().flat_map(|effects| &effects.members) {
        // A variable or a batch script may be long, or a user's secret.
        let is_private = member == "script" || member.starts_with("environment.");
        let to = if is_private { String::new() } else { format!(" to {}", json!(value)) };
        log.line(Level::Info, &format!("{subject}: the script set {member}{to}"));
    }
    for name in decision.variables.keys() {
        log.line(Level::Info, &format!("{subject}: the policy set the variable {name}"));
    }
    for (_, exception) in &decision.exceptions {
        log.line(Level::Info, &format!("{subject}: accepted under {}", json!(exception)));
    }
    for warning in &decision.messages {
        log.line(Level::Info, &format!("{subject}: warned: {}", json!(warning)));
    }
}

/// Logs only a failure. What a decision would have done belongs in the journal, since it did not happen.
pub fn observed(log: &Log, subject: &str, _: &Input, decision: &Decision) {
    if decision.refusal.as_ref().is_some_and(|refusal| refusal.is_fault) {
        let reason = json!(decision.messages.join("\n"));
        decision.log.iter().for_each(|line| log.line(Level::Info, &format!("{subject}: {line}")));
        log.line(Level::Error, &format!("{subject}: would have been refused: {reason}"));
    }
}

/// `others` is how many more jobs share the decision.
pub fn subject(job_id: Option<u32>, others: usize, input: &Input) -> String {
    match job_id {
        Some(id) if others > 0 => format!("update of JobId={id} and {others} more by {}", input.actor),
        Some(id) => format!("update of JobId={id} by {}", input.actor),
        None => {
            format!("submission of {} by {}", shown(Field::Name, input.request.get(Field::Name)), input.user)
        }
    }
}

/// JSON's quoting shows where a user's text ends.
fn shown(field: Field, value: Option<&Value>) -> serde_json::Value {
    value.map(|value| field.kind().to_json(value)).into()
}
