//! `jobweir accounting import`: prints what slurmdbd holds as the sections of a policy.

use std::io::{self, Write};

use anyhow::Result;
use jobweir_accounting::Import;
use serde_json::{Value, json};

use super::{ClusterOption, Exit};
use crate::site::Format;
use crate::verbs::note;
use crate::verbs::snapshot::yaml::{member, scalar};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    cluster: ClusterOption,
    /// The form of the result; `text` is YAML
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

pub fn run(options: &Options) -> Result<Exit> {
    let Import { qos, accounts, left_out } = Import::of(&options.cluster.read()?.accounting);
    let document = json!({"qos": qos, "accounts": accounts});
    let mut text = String::new();
    match options.format {
        // A section, an account, its `Users`: each user then has one line.
        Format::Text => spell(&mut text, &document, 0, 3),
        Format::Json => text = format!("{document:#}\n"),
    }
    io::stdout().write_all(text.as_bytes())?;
    for what in left_out {
        note(&format!("left out {what}"));
    }
    Ok(Exit::Success)
}

/// Gives each member of a map a line, and likewise those of the maps in it, down to `deepest`.
fn spell(text: &mut String, map: &Value, depth: usize, deepest: usize) {
    for (key, value) in map.as_object().into_iter().flatten() {
        text.push_str(&"  ".repeat(depth));
        if depth < deepest && value.as_object().is_some_and(|members| !members.is_empty()) {
            text.push_str(&format!("{}:\n", scalar(key)));
            spell(text, value, depth + 1, deepest);
        } else {
            text.push_str(&format!("{}\n", member(key, value)));
        }
    }
}
