//! The note as JSON. Fields that this version does not know are skipped, so that a controller that was rolled
//! back still reads the notes of a later one.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{Error as _, MapAccess, Visitor};
use serde::ser::SerializeMap as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use smallvec::SmallVec;

use super::Field;
use super::note::{Before, Note};
use super::set::FieldSet;
use super::value::{Json, Text, Value};

const VERSION: u32 = 1;

/// Some fields as an object, in the order of their names, with what a function gives for each.
struct Members<F>(FieldSet, F);

impl<T: Serialize, F: Fn(Field) -> T> Serialize for Members<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(by_name(self.0).iter().map(|field| (field.name(), self.1(*field))))
    }
}

fn by_name(fields: FieldSet) -> SmallVec<[Field; 32]> {
    let mut fields: SmallVec<_> = fields.collect();
    fields.sort_unstable_by_key(|field: &Field| field.name());
    fields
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
                let Before { record, asked, held } = self.before(field)?;
                Some([record, asked, held].map(|value| json(field, value.as_ref())))
            };
            map.serialize_entry(
                "before",
                &Members(self.before.iter().map(|(field, _)| *field).collect(), states),
            )?;
        }
        if !self.seen.is_empty() {
            map.serialize_entry("seen", &self.seen)?;
        }
        map.end()
    }
}

/// The members of an object that are stored fields.
#[derive(Default)]
struct Known<T>(Vec<(Field, T)>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Known<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::with_capacity(8)))
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for Known<T> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object of fields")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<Self, A::Error> {
        while let Some((name, value)) = members.next_entry::<Text, T>()? {
            self.0.extend(Field::named(&name).filter(|field| field.is_stored()).map(|field| (field, value)));
        }
        Ok(self)
    }
}

#[derive(Deserialize)]
struct Stored {
    v: u32,
    #[serde(default)]
    queue: Option<Text>,
    #[serde(default)]
    asked: Known<serde_json::Value>,
    #[serde(default)]
    wrote: Known<serde_json::Value>,
    #[serde(default)]
    before: Known<[serde_json::Value; 3]>,
    #[serde(default)]
    seen: BTreeMap<Text, Value>,
}

impl<'de> Deserialize<'de> for Note {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Stored { v, queue, asked, wrote, before, seen } = Stored::deserialize(deserializer)?;
        if v != VERSION {
            return Err(D::Error::custom(format!(
                "the note has version {v}, and this jobweir reads {VERSION}"
            )));
        }
        let mut note = Self { queue, seen, ..Self::default() };
        for &(field, ref json) in &asked.0 {
            note.asked.put(field, field.kind().read_json(json));
        }
        for &(field, ref json) in &wrote.0 {
            note.rewritten.put(field, true);
            note.wrote.put(field, field.kind().read_json(json));
        }
        for &(field, ref states) in &before.0 {
            let [record, asked, held] = states.each_ref().map(|json| field.kind().read_json(json));
            note.before.retain(|(other, _)| *other != field);
            let place = note.before.partition_point(|(other, _)| *other < field);
            note.before.insert(place, (field, Before { record, asked, held }));
        }
        Ok(note)
    }
}
