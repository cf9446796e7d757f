//! Spells the facts as YAML with one line for each partition, account or user, so that snapshots diff well.
//!
//! A YAML library would leave `None` and `no` unquoted, and take many lines for each.

use serde_json::Value;

/// Words that some reader of YAML takes for other than text.
const RESERVED: &[&str] = &["none", "null", "true", "false", "yes", "no", "on", "off", "y", "n"];

pub fn spell(document: &Value) -> String {
    let mut text = String::new();
    for (key, value) in document.as_object().into_iter().flatten() {
        match value.as_object() {
            Some(section) => {
                text += &format!("{key}:\n");
                text.extend(section.iter().map(|(name, facts)| format!("  {}\n", member(name, facts))));
            }
            None => text += &format!("{}\n", member(key, value)),
        }
    }
    text
}

pub fn member(key: &str, value: &Value) -> String {
    format!("{}: {}", scalar(key), on_one_line(value))
}

fn on_one_line(value: &Value) -> String {
    match value {
        Value::String(text) => scalar(text),
        Value::Array(items) => format!("[{}]", items.iter().map(on_one_line).collect::<Vec<_>>().join(", ")),
        Value::Object(members) => {
            let members: Vec<_> = members.iter().map(|(key, value)| member(key, value)).collect();
            format!("{{{}}}", members.join(", "))
        }
        other => other.to_string(),
    }
}

/// All but a simple word is quoted, in JSON's way, which is YAML's too.
pub fn scalar(text: &str) -> String {
    let is_simple = text.starts_with(|letter: char| letter.is_ascii_alphabetic())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-.".contains(letter))
        && !RESERVED.iter().any(|word| word.eq_ignore_ascii_case(text));
    if is_simple { text.to_owned() } else { Value::from(text).to_string() }
}

#[cfg(test)]
mod tests {
    use jobweir_policy::ClusterFacts;
    use serde_json::json;

    use super::*;

    #[test]
    fn each_entry_has_a_line() {
        let user = json!({"Uid": 7, "Groups": ["hpc", "no"], "Associations": [{"Account": "m1"}]});
        assert_eq!(
            spell(&json!({"version": 1, "release": "24.11", "qos": {"low": {}}, "users": {"ann": user}})),
            "version: 1\nrelease: \"24.11\"\nqos:\n  low: {}\nusers:\n  \
             ann: {Uid: 7, Groups: [hpc, \"no\"], Associations: [{Account: m1}]}\n"
        );
    }

    #[test]
    fn names_read_back_as_they_were() {
        let names =
            ["no", "007", "None", "null", "~", "1e3", "4:00:00", "<<", "a b", "a: #b", "*a", "\"\\", "größe"];
        for name in names {
            let user = json!({"Groups": [name], "Associations": [{"Account": "a", "Partition": name}]});
            let document = json!({"name": name, "partitions": {name: {}}, "users": {name: user}});
            let expected: ClusterFacts = serde_json::from_value(document.clone()).unwrap();
            assert_eq!(ClusterFacts::from_yaml("facts", &spell(&document)).unwrap(), expected, "{name}");
        }
    }
}
