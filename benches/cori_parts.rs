//! The Cori policy taken apart: with its generated queues written out, without its extension, and ten times over.

use std::fs;
use std::path::Path;

use jobweir_policy::Policy;
use jobweir_policy::extension::{Extension, Leaf};
use jobweir_sandbox::{Grants, Sandbox};
use serde_yaml::{Mapping, Value};

/// The YAML of the policy in this folder, with the queues that its extension generates.
pub fn with_generated_queues(folder: &Path) -> Value {
    let read = |name: &str| fs::read(folder.join(name)).unwrap();
    let mut policy: Value = serde_yaml::from_slice(&read("policy.yaml")).unwrap();

    let mut grants = Grants::default();
    grants.files.insert("projects.txt".into(), read("data/projects.txt"));
    add_leaves(&policy["extensions"]["cori"]["Settings"], &[], &mut grants);
    let generated = Sandbox::load(&read("extension/cori.wasm"), grants).unwrap().generate().unwrap().unwrap();
    let generated: Value = serde_yaml::from_str(&generated).unwrap();

    policy["queues"].as_mapping_mut().unwrap().extend(generated["queues"].as_mapping().unwrap().clone());
    policy
}

/// The same queues in YAML alone: no node-mode check and no charge ceiling.
pub fn in_yaml_alone(folder: &Path) -> Value {
    let mut policy = with_generated_queues(folder);
    policy["postprocess"].as_sequence_mut().unwrap().retain(|rule| rule["Label"] != "charge-ceiling");
    remove_key(&mut policy, "extensions");
    remove_key(&mut policy, "RequireNodeMode");
    policy
}

/// The job_submit.lua that does the same work as [`in_yaml_alone`].
pub fn script_of_yaml_alone(folder: &Path) -> String {
    let script = fs::read_to_string(folder.join("job_submit.lua")).unwrap();
    let (before, after) = script.split_once("local EXTENSION_CHECKS = true").unwrap();
    format!("{before}local EXTENSION_CHECKS = false{after}")
}

/// Cori's queues ten times over.
pub fn tenfold(folder: &Path) -> Value {
    repeated(folder, 10)
}

/// Cori's queues in YAML alone, so many times. The copies are above the originals, each for one wckey.
pub fn repeated(folder: &Path, times: i64) -> Value {
    let mut policy = in_yaml_alone(folder);
    let queues = policy["queues"].as_mapping().unwrap().clone();
    let copy = |tier: i64, (name, queue): (&Value, &Value)| {
        let mut queue = queue.clone();
        for set in queue["MatchingCriteria"].as_sequence_mut().unwrap() {
            set["Wckey"] = format!("tier{tier}").into();
        }
        queue["EvaluationPriority"] = (queue["EvaluationPriority"].as_i64().unwrap() + tier * 10_000).into();
        (format!("{}_{tier}", name.as_str().unwrap()).into(), queue)
    };
    let copies: Mapping =
        (1..times).flat_map(|tier| queues.iter().map(move |queue| copy(tier, queue))).collect();
    policy["queues"].as_mapping_mut().unwrap().extend(copies);
    policy
}

pub fn compiled(policy: &Value) -> Policy {
    Policy::from_yaml(&serde_yaml::to_string(policy).unwrap()).unwrap_or_else(|mistakes| panic!("{mistakes}"))
}

/// Removes a key wherever it is, and any map that it leaves empty.
fn remove_key(yaml: &mut Value, key: &str) {
    let keep = |member: &mut Value| {
        remove_key(member, key);
        member.as_mapping().is_none_or(|map| !map.is_empty())
    };
    match yaml {
        Value::Mapping(map) => map.retain(|name, member| name != key && keep(member)),
        Value::Sequence(items) => items.retain_mut(keep),
        _ => {}
    }
}

fn add_leaves(yaml: &Value, path: &[String], grants: &mut Grants) {
    let mut add = |key: String, member| add_leaves(member, &[path, &[key]].concat(), grants);
    match yaml {
        Value::Mapping(map) => map.iter().for_each(|(key, member)| add(key.as_str().unwrap().into(), member)),
        Value::Sequence(items) => {
            items.iter().enumerate().for_each(|(index, item)| add(index.to_string(), item))
        }
        scalar => {
            let text = serde_yaml::to_string(scalar).unwrap().trim_end().to_owned();
            grants.settings.push(Leaf { path: path.to_vec(), text });
        }
    }
}
