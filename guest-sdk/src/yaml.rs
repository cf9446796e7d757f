//! Settings and the values of keys, and how they are read into Rust's types.

use std::collections::BTreeMap;

use crate::{Megabytes, Minutes, units};

/// A YAML value from the policy. Scalars are as they were typed; an empty list or map is the same as nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Yaml(pub(crate) Vec<Leaf>);

/// A scalar with the keys that lead to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Leaf {
    pub(crate) path: Vec<String>,
    pub(crate) text: String,
}

/// A type that can be read from the policy.
pub trait FromYaml: Sized {
    /// Reads it, or says what is wrong.
    fn from_yaml(yaml: Yaml) -> Result<Self, String>;
}

impl Yaml {
    /// Reads the whole value.
    pub fn read<T: FromYaml>(self) -> Result<T, String> {
        T::from_yaml(self)
    }

    /// Removes one member of a map and reads it. Read an `Option` if it may be absent.
    pub fn take<T: FromYaml>(&mut self, key: &str) -> Result<T, String> {
        let is_under = |leaf: &mut Leaf| leaf.path.first().is_some_and(|first| first == key);
        let mut member = Self(self.0.extract_if(.., is_under).collect());
        for leaf in &mut member.0 {
            leaf.path.remove(0);
        }
        member.read().map_err(|error| format!("`{key}`: {error}"))
    }

    /// Fails if any member of a map has not been taken, so that a misspelt key is not ignored.
    pub fn finish(self) -> Result<(), String> {
        self.first_key()?.map_or(Ok(()), |key| Err(format!("unknown key `{key}`")))
    }

    fn first_key(&self) -> Result<Option<&String>, String> {
        let Some(leaf) = self.0.first() else { return Ok(None) };
        leaf.path.first().map(Some).ok_or_else(|| format!("expected a map, not `{}`", leaf.text))
    }

    fn as_scalar(&self) -> Option<&str> {
        match self.0.as_slice() {
            [leaf] if leaf.path.is_empty() => Some(&leaf.text),
            _ => None,
        }
    }

    fn scalar<T>(&self, expected: &str, parse: impl Fn(&str) -> Option<T>) -> Result<T, String> {
        match self.as_scalar() {
            Some(text) => parse(text).ok_or_else(|| format!("expected {expected}, not `{text}`")),
            None if self.0.is_empty() => Err(format!("expected {expected}, but there is nothing")),
            None => Err(format!("expected {expected}, not a list or a map")),
        }
    }

    /// The members of a list or a map, in file order.
    fn members(self) -> Result<Vec<(String, Self)>, String> {
        self.first_key()?;
        let mut members: Vec<(String, Self)> = Vec::new();
        for mut leaf in self.0.into_iter().filter(|leaf| !leaf.path.is_empty()) {
            let key = leaf.path.remove(0);
            match members.last_mut() {
                Some((last, member)) if *last == key => member.0.push(leaf),
                _ => members.push((key, Self(vec![leaf]))),
            }
        }
        Ok(members)
    }
}

impl FromYaml for Yaml {
    fn from_yaml(yaml: Yaml) -> Result<Self, String> {
        Ok(yaml)
    }
}

impl FromYaml for String {
    fn from_yaml(mut yaml: Yaml) -> Result<Self, String> {
        yaml.scalar("text", |_| Some(()))?;
        Ok(yaml.0.swap_remove(0).text)
    }
}

impl FromYaml for i64 {
    fn from_yaml(yaml: Yaml) -> Result<Self, String> {
        yaml.scalar("a whole number", |text| text.trim().parse().ok())
    }
}

impl FromYaml for bool {
    fn from_yaml(yaml: Yaml) -> Result<Self, String> {
        yaml.scalar("true or false", |text| match text.trim().to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" => Some(true),
            "false" | "no" | "off" => Some(false),
            _ => None,
        })
    }
}

impl FromYaml for Minutes {
    fn from_yaml(yaml: Yaml) -> Result<Self, String> {
        yaml.scalar("a time", units::minutes).map(Self)
    }
}

impl FromYaml for Megabytes {
    fn from_yaml(yaml: Yaml) -> Result<Self, String> {
        yaml.scalar("a size", units::megabytes).map(Self)
    }
}

impl<T: FromYaml> FromYaml for Option<T> {
    fn from_yaml(yaml: Yaml) -> Result<Self, String> {
        (!yaml.0.is_empty()).then(|| yaml.read()).transpose()
    }
}

/// As elsewhere in a policy, one scalar may stand without the list.
impl<T: FromYaml> FromYaml for Vec<T> {
    fn from_yaml(yaml: Yaml) -> Result<Self, String> {
        if yaml.as_scalar().is_some() {
            return Ok(vec![yaml.read()?]);
        }
        let read = |(key, item): (String, Yaml)| match key.parse::<usize>() {
            Ok(index) => item.read().map_err(|error| format!("item {}: {error}", index.saturating_add(1))),
            Err(_) => Err("expected a list, not a map".to_owned()),
        };
        yaml.members()?.into_iter().map(read).collect()
    }
}

impl<T: FromYaml> FromYaml for BTreeMap<String, T> {
    fn from_yaml(yaml: Yaml) -> Result<Self, String> {
        let mut map = Self::new();
        for (key, member) in yaml.members()? {
            let value = member.read().map_err(|error| format!("`{key}`: {error}"))?;
            map.insert(key, value);
        }
        Ok(map)
    }
}
