//! The cluster's facts as a guest reads them: the scalars of the file that `jobweir snapshot` writes.

use jobweir_policy::{ClusterFacts, UserFacts};
use serde_json::{Value as Json, json};

use crate::bindings::wit::Leaf;

/// The leaves under a path, with that path taken off, and how many there were to choose from.
pub(crate) fn leaves(
    cluster: &ClusterFacts,
    owner: &UserFacts,
    path: &[String],
) -> Option<(Vec<Leaf>, usize)> {
    let (section, rest) = path.split_first()?;
    let (whole, rest) = match (section.as_str(), rest.split_first()) {
        ("partitions", Some((name, rest))) => (json!(cluster.partitions.get(name.as_str())), rest),
        ("partitions", None) => (json!(cluster.partitions), rest),
        ("qos", Some((name, rest))) => (json!(cluster.qos.get(name.as_str())), rest),
        ("qos", None) => (json!(cluster.qos), rest),
        ("associations", _) => (json!(owner.associations), rest),
        _ => return None,
    };
    Some(under(&whole, rest))
}

/// The same for any JSON.
pub(crate) fn under(whole: &Json, rest: &[String]) -> (Vec<Leaf>, usize) {
    let mut all = Vec::new();
    collect(whole, &mut Vec::new(), &mut all);
    let looked_at = all.len();
    all.retain(|leaf| leaf.path.starts_with(rest));
    all.iter_mut().for_each(|leaf| drop(leaf.path.drain(..rest.len())));
    (all, looked_at)
}

fn collect(json: &Json, path: &mut Vec<String>, leaves: &mut Vec<Leaf>) {
    let members: Vec<(String, &Json)> = match json {
        Json::Null => return,
        // A QOS without limits would otherwise not be seen at all.
        Json::Object(members) if members.is_empty() && !path.is_empty() => {
            return leaves.push(Leaf { path: path.clone(), text: "None".to_owned() });
        }
        Json::Object(members) => members.iter().map(|(key, value)| (key.clone(), value)).collect(),
        Json::Array(items) => {
            items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect()
        }
        scalar => {
            let text = scalar.as_str().map_or_else(|| scalar.to_string(), String::from);
            return leaves.push(Leaf { path: path.clone(), text });
        }
    };
    for (key, value) in members {
        path.push(key);
        collect(value, path, leaves);
        path.pop();
    }
}
