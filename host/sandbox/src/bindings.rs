//! The WIT interface in Rust, and its values as the policy core holds them.

use jobweir_policy::Value;
use jobweir_policy::extension::{Answer, Leaf};

pub(crate) use self::generated::exports::jobweir::extension::{derived_job, logical_queue, site_config};
pub(crate) use self::generated::jobweir::extension::types as wit;
use crate::text::{self, Lines};

mod generated {
    wasmtime::component::bindgen!({ path: "../../wit", world: "extension" });
}

/// The full name of one of our interfaces. wasmtime matches it with any compatible version.
pub(crate) fn interface(name: &str) -> String {
    format!("jobweir:extension/{name}@1.1.0")
}

pub(crate) fn lower_value(value: &Value) -> wit::Value {
    match value {
        Value::Flag(flag) => wit::Value::Flag(*flag),
        Value::Number(number) => wit::Value::Number(*number),
        Value::Text(text) => wit::Value::Text(text.to_string()),
    }
}

pub(crate) fn lift_value(value: wit::Value) -> Value {
    match value {
        wit::Value::Flag(flag) => flag.into(),
        wit::Value::Number(number) => number.into(),
        wit::Value::Text(text) => text.replace(char::is_control, " ").into(),
    }
}

/// The leaves under a path, with that path taken off.
pub(crate) fn lower_leaves(leaves: &[Leaf], under: &[String]) -> Vec<wit::Leaf> {
    let lower = |leaf: &Leaf| {
        Some(wit::Leaf { path: leaf.path.strip_prefix(under)?.to_vec(), text: leaf.text.clone() })
    };
    leaves.iter().filter_map(lower).collect()
}

pub(crate) fn lower_changes(edits: &[(String, Option<Value>)], warnings: &[String]) -> wit::Changes {
    let lower = |(field, value): &(String, Option<Value>)| wit::Edit {
        field: field.clone(),
        value: value.as_ref().map(lower_value),
    };
    wit::Changes { edits: edits.iter().map(lower).collect(), warnings: warnings.to_vec() }
}

pub(crate) fn lift_changes(answer: Result<wit::Changes, String>, warnings: &mut Lines) -> Answer {
    let lift = |edit: wit::Edit| (text::line(&edit.field), edit.value.map(lift_value));
    match answer {
        Ok(changes) => Answer::Edits {
            edits: changes.edits.into_iter().map(lift).collect(),
            warnings: warnings.admit(&changes.warnings),
        },
        Err(message) => Answer::Refuse(text::line(&message)),
    }
}
