//! The schema of the `qos` and `accounts` sections, from the table of sacctmgr's options.

use jobweir_accounting::Kind;
use jobweir_accounting::setting::{self, FLAGS, PREEMPT_MODES, SHORTHANDS, Setting};
use jobweir_policy::ir::SERVICE_LEVEL_KEYS;
use jobweir_policy::section_keys::{AUDIENCE, RESERVATIONS};
use serde_json::{Map, Value as Json, json};

use super::{closed, described, keyed, map_of, one_or_more, to};

/// A section whose entries have this definition, or the file that holds them.
pub fn section(definition: &str, description: &str) -> Json {
    let mut file = closed([("File", json!({"type": "string", "description": "The file that holds them."}))]);
    file["required"] = json!(["File"]);
    json!({"anyOf": [map_of(&to(definition), description), file], "description": description})
}

pub fn qos() -> Json {
    let names = described("values", "Shell patterns for the names of personal reservations.");
    let requirements = described("requirements", "What a job in one of them must meet.");
    let own = [
        described("audience", "Who may use it. Any one list is enough."),
        described("audience", "Whose jobs get it if they name no QOS."),
        described("value", "A job's deadline is this, plus its time limit, after submission."),
        caseless(keyed(RESERVATIONS, [names, requirements])),
    ];
    options(setting::of_qos(), keyed(SERVICE_LEVEL_KEYS, own))
}

pub fn audience() -> Json {
    caseless(AUDIENCE.map(|key| (key, to("wanted"))).into())
}

pub fn account() -> Json {
    let associations = json!({"anyOf": [to("value"), to("association")]});
    let associations = json!({"anyOf": [associations, {"type": "array", "items": associations}]});
    let users = json!({"anyOf": [to("value"), map_of(&associations, "Each user's share or options.")]});
    let own = vec![
        ("Parent", described("value", "The account above it.")),
        ("Coordinators", described("values", "The users who manage its users and their jobs.")),
        ("Users", one_or_more(&users, "Who may charge it.")),
    ];
    options(setting::of_account(), own)
}

pub fn association() -> Json {
    let own = vec![
        ("Partition", described("values", "The partitions to which these options apply.")),
        ("Default", described("value", "Whether this is the user's default account.")),
    ];
    options(setting::of_user(), own)
}

fn options(settings: impl Iterator<Item = &'static Setting>, mut keys: Vec<(&str, Json)>) -> Json {
    for setting in settings {
        keys.extend(setting.names().map(|name| (name, value(setting))));
        for (name, option, resource) in SHORTHANDS.into_iter().filter(|row| row.1 == setting.name) {
            keys.push((name, described("value", &format!("Short for `{resource}` in {option}."))));
        }
    }
    caseless(keys)
}

/// Editors offer each key in its usual spelling, and take it in any letter case.
pub fn caseless(keys: Vec<(&str, Json)>) -> Json {
    let patterns = Map::from_iter(keys.iter().map(|(name, schema)| (in_any_case(name), schema.clone())));
    let mut schema = closed(keys);
    schema["patternProperties"] = patterns.into();
    schema
}

fn value(setting: &Setting) -> Json {
    let description = format!("{}.", setting.about);
    let words =
        |words: &[&str]| json!({"anyOf": [to("values")], "examples": words, "description": description});
    match setting.kind {
        Kind::Tres => {
            json!({"anyOf": [to("values"), map_of(&to("value"), &description)], "description": description})
        }
        Kind::Flags => words(&FLAGS),
        Kind::PreemptMode => words(&PREEMPT_MODES),
        Kind::QosList | Kind::QosAccess => described("values", &description),
        _ => described("value", &description),
    }
}

/// JSON Schema's patterns have no flags.
fn in_any_case(name: &str) -> String {
    let letters = name
        .chars()
        .map(|letter| format!("[{}{}]", letter.to_ascii_uppercase(), letter.to_ascii_lowercase()));
    format!("^{}$", letters.collect::<String>())
}
