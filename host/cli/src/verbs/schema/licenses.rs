//! The schema of the `licenses` section.

use serde_json::{Value as Json, json};

use super::accounting::caseless;
use super::{described, map_of, to};

pub fn section() -> Json {
    let down = json!({
        "anyOf": [to("value")],
        "examples": ["warn", "hold", false],
        "description": "The resource is down: its jobs are warned, or held.",
    });
    let license = caseless(vec![
        ("Description", described("value", "What it is for, in a line for users.")),
        ("Aliases", described("values", "Other names by which a job may ask for it.")),
        ("Resource", described("value", "The file system or server that it stands for.")),
        ("Paths", described("values", "A job that works under one of these directories gets it.")),
        ("Down", down),
        ("Notice", described("value", "What users are told while it is down.")),
    ]);
    map_of(&license, "Every licence that a job may ask for, by its name in Slurm.")
}
