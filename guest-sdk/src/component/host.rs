//! The real host's functions, and values as they cross to it.

use super::wit::{cluster, inherited, job, report, site, types};
use crate::job::Host;
use crate::yaml::Leaf;
use crate::{Changes, Value, Yaml};

pub(super) struct RealHost;

/// Arranges that a panic's message reaches the host.
pub(super) fn report_panics() {
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(|at| format!(" at {}:{}", at.file(), at.line()));
        let message = panic.payload_as_str().unwrap_or("no message");
        report::fail(&format!("panicked{}: {message}", place.unwrap_or_default()));
    }));
}

impl Host for RealHost {
    fn get(&self, field: &str) -> Option<Value> {
        job::get(field).map(lift_value)
    }

    fn is_specified(&self, field: &str) -> bool {
        job::is_specified(field)
    }

    fn settings(&self, path: &[String]) -> Yaml {
        lift_yaml(site::settings(path))
    }

    fn facts(&self, path: &[String]) -> Yaml {
        lift_yaml(cluster::facts(path))
    }

    fn list_files(&self) -> Vec<String> {
        site::list_files()
    }

    fn read_file(&self, path: &str) -> Option<Vec<u8>> {
        site::read_file(path)
    }

    fn look_up(&self, file: &str, path: &[String]) -> Result<Yaml, String> {
        site::look_up(file, path).map(lift_yaml)
    }

    fn inherited_matches(&self) -> bool {
        inherited::matches()
    }

    fn inherited_validate(&self) -> Result<bool, String> {
        inherited::validate()
    }

    fn inherited_apply(&self) -> Result<Changes, String> {
        let types::Changes { edits, warnings } = inherited::apply()?;
        let edits = edits.into_iter().map(|edit| (edit.field, edit.value.map(lift_value))).collect();
        Ok(Changes { edits, warnings })
    }

    fn log(&self, line: &str) {
        report::log(line);
    }

    fn fail(&self, message: &str) -> ! {
        report::fail(message);
        std::process::abort()
    }
}

pub(super) fn lift_yaml(leaves: Vec<types::Leaf>) -> Yaml {
    Yaml(leaves.into_iter().map(|types::Leaf { path, text }| Leaf { path, text }).collect())
}

fn lift_value(value: types::Value) -> Value {
    match value {
        types::Value::Flag(flag) => Value::Flag(flag),
        types::Value::Number(number) => Value::Number(number),
        types::Value::Text(text) => Value::Text(text),
    }
}

pub(super) fn lower_value(value: Value) -> types::Value {
    match value {
        Value::Flag(flag) => types::Value::Flag(flag),
        Value::Number(number) => types::Value::Number(number),
        Value::Text(text) => types::Value::Text(text),
    }
}

pub(super) fn lower_changes(Changes { edits, warnings }: Changes) -> types::Changes {
    let edits = edits.into_iter().map(|(field, value)| types::Edit { field, value: value.map(lower_value) });
    types::Changes { edits: edits.collect(), warnings }
}
