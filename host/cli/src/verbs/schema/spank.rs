//! The schema of the `spank` section.

use serde_json::{Value as Json, json};

use super::{closed, described, map_of, to};

pub fn section() -> Json {
    let value = json!({
        "type": ["string", "null"],
        "examples": ["required", "optional", "none"],
        "description": "Whether the option has a value: required (the default), optional or none.",
    });
    let keys = [
        ("Plugin", described("value", "The name in the plugin's SPANK_PLUGIN(name, 1).")),
        ("Value", value),
        ("Record", described("value", "With false, AdminComment does not get the option's value.")),
        ("Description", to("value")),
        ("MatchingCriteria", to("criteria")),
        ("Requirements", to("requirements")),
        ("Apply", to("actions")),
        ("Enforce", json!({"enum": ["reject", "warn"]})),
        ("Class", to("value")),
    ];
    let mut option = closed(keys.map(|(key, schema)| (key.to_owned(), schema)));
    option["required"] = json!(["Plugin"]);
    map_of(
        &option,
        "Options of SPANK plugins. Each is the field Spank[NAME], and a rule for jobs that give it.",
    )
}
