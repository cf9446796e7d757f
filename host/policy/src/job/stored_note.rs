//! The note as JSON. Fields that this version does not know are skipped, so that a controller that was rolled
//! back still reads the notes of a later one.

use std::collections::BTreeMap;

use serde::de::Error as _;
use serde::ser::SerializeMap as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use smallvec::SmallVec;

use super::Field;
use super::note::{Before, Note};
use super::value::{Json, Text, Value};

const VERSION: u32 = 1;

/// Some fields as an object, in the order of their names, with what a function gives for each.
struct Members<I, F>(I, F);

impl<I: Iterator<Item = Field> + Clone, T: Serialize, F: Fn(Field) -> T> Serialize for Members<I, F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields: SmallVec<[Field; 32]> = self.0.clone().collect();
        fields.sort_unstable_by_key(|field| field.name());
        serializer.collect_map(fields.iter().map(|field| (field.name(), self.1(*field))))
    }
}

impl Serialize for Note {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        fn json(field: Field, value: Option<&Value>) -> Option<Json<'_>> {
            value.map(|value| Json(field.kind(), value))
        }
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("v", &VERSION)?;
        if let Some(queue) = &self.queue {
            map.serialize_entry("queue", queue)?;
        }
        map.serialize_entry("asked", &Members(self.asked.set, |field| json(field, self.asked.get(field))))?;
        if !self.rewritten.is_empty() {
            map.serialize_entry(
                "wrote",
                &Members(self.rewritten, |field| json(field, self.wrote.get(field))),
            )?;
        }
        if !self.before.is_empty() {
            let states = |field| {
                let Before { record, asked, held } = &self.before[&field];
                [record, asked, held].map(|value| json(field, value.as_ref()))
            };
            map.serialize_entry("before", &Members(self.before.keys().copied(), states))?;
        }
        if !self.seen.is_empty() {
            map.serialize_entry("seen", &self.seen)?;
        }
        map.end()
    }
}

#[derive(Deserialize)]
struct Stored {
    v: u32,
    #[serde(default)]
    queue: Option<Text>,
    #[serde(default)]
    asked: BTreeMap<Text, serde_json::Value>,
    #[serde(default)]
    wrote: BTreeMap<Text, serde_json::Value>,
    #[serde(default)]
    before: BTreeMap<Text, [serde_json::Value; 3]>,
    #[serde(default)]
    seen: BTreeMap<Text, Value>,
}

impl<'de> Deserialize<'de> for Note {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        fn known<T>(members: &BTreeMap<Text, T>) -> impl Iterator<Item = (Field, &T)> {
            members.iter().filter_map(|(name, value)| Some((Field::named(name)?, value)))
        }
        let Stored { v, queue, asked, wrote, before, seen } = Stored::deserialize(deserializer)?;
        if v != VERSION {
            return Err(D::Error::custom(format!(
                "the note has version {v}, and this jobweir reads {VERSION}"
            )));
        }
        let mut note = Self { queue, seen, ..Self::default() };
        for (field, json) in known(&asked) {
            note.asked.put(field, field.kind().read_json(json));
        }
        for (field, json) in known(&wrote) {
            note.rewritten.put(field, true);
            note.wrote.put(field, field.kind().read_json(json));
        }
        for (field, states) in known(&before) {
            let [record, asked, held] = states.each_ref().map(|json| field.kind().read_json(json));
            note.before.insert(field, Before { record, asked, held });
        }
        Ok(note)
    }
}
