//! A decision as JSON, as `jobweir explain --format json` prints it.

use jobweir_policy::{Change, Event};
use jobweir_scenario::{Call, Step};
use serde_json::{Value as Json, json};

/// The entries of `steps` for one command. A submission has one for each component. An update has only one: that of
/// the first refused component, or else of the first, with all components under `components`.
pub fn steps_json(step: &Step) -> Vec<Json> {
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
        "request": call.request(),
        "job": call.job(),
        "changes": decision.changes.iter().map(change_json).collect::<Vec<_>>(),
        "messages": decision.messages,
    });
    let calls: Vec<_> = call.trace.events().iter().filter_map(guest_call_json).collect();
    if !calls.is_empty() {
        step["calls"] = calls.into();
    }
    if !decision.variables.is_empty() {
        step["variables"] = json!(decision.variables);
    }
    if !decision.exceptions.is_empty() {
        step["exceptions"] = decision.exceptions.iter().map(|(_, words)| words.as_str()).collect();
    }
    if decision.refusal.as_ref().is_some_and(|refusal| refusal.code == jobweir_policy::RETRY) {
        step["retry"] = true.into();
    }
    if let Some(effects) = &decision.script {
        step["returned"] = json!(effects.returned.as_ref().map(|returned| returned.code));
        step["members"] = json!(effects.members);
        step["made_up"] = json!(effects.made_up);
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
