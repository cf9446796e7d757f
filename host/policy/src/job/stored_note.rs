//! The note as JSON. Fields that this version does not know are skipped, so that a controller that was rolled
//! back still reads the notes of a later one.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{Error as _, MapAccess, Visitor};
use serde::ser::SerializeMap as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use smallvec::SmallVec;

use super::Field;
use super::note::{Before, Note, ScriptWrites};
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

/// A note as AdminComment holds it.
pub(super) struct Public<'n>(pub &'n Note);

impl Serialize for Public<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.write(serializer, true)
    }
}

impl Serialize for Note {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.write(serializer, false)
    }
}

impl Note {
    fn write<S: Serializer>(&self, serializer: S, is_public: bool) -> Result<S::Ok, S::Error> {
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
        for (name, is_sent) in [("before", true), ("unsent", false)] {
            let changed = self.before.iter().filter(|(_, before)| before.is_sent == is_sent);
            let fields: FieldSet = changed.map(|(field, _)| *field).collect();
            let states = |field| {
                let Before { record, asked, explicit, .. } = self.before(field)?;
                Some([record, asked, explicit].map(|value| json(field, value.as_ref())))
            };
            if !fields.is_empty() {
                map.serialize_entry(name, &Members(fields, states))?;
            }
        }
        let now = Some(&self.script_writes).filter(|writes| !writes.is_empty());
        for (name, writes) in [("lua", now), ("lua_before", self.script_writes_before.as_ref())] {
            let Some(writes) = writes else { continue };
            let mut by_script = BTreeMap::<_, BTreeMap<_, _>>::new();
            for ((script, field), values) in writes {
                let values = values.each_ref().map(|value| json(*field, value.as_ref()));
                by_script.entry(script).or_default().insert(field.name(), values);
            }
            map.serialize_entry(name, &by_script)?;
        }
        if !self.captured.is_empty() {
            map.serialize_entry("seen", &self.captured)?;
        }
        let loses_text = is_public && !self.private.is_empty() && self.sealed.is_none();
        if !is_public && !self.private.is_empty() {
            map.serialize_entry("private", &self.private)?;
        }
        for (name, text) in [("sealed", &self.sealed), ("held_by", &self.held_by), ("guarded", &self.guard)] {
            text.iter().try_for_each(|text| map.serialize_entry(name, text))?;
        }
        if !self.granted.is_empty() {
            map.serialize_entry("granted", by_name(self.granted).as_slice())?;
        }
        let marks = [
            ("unseen", self.lacks_captured || loses_text),
            ("approved", self.is_approved),
            ("guessed", self.is_guessed),
        ];
        marks
            .iter()
            .filter(|(_, is_set)| *is_set)
            .try_for_each(|(name, _)| map.serialize_entry(name, &true))?;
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

type ByScript = BTreeMap<Text, Known<[serde_json::Value; 2]>>;

fn script_writes(by_script: ByScript) -> ScriptWrites {
    let of_script = |(script, Known(writes)): (Text, Known<[_; 2]>)| {
        writes
            .into_iter()
            .map(move |(field, json)| ((script.clone(), field), json.map(|it| field.kind().read_json(&it))))
    };
    by_script.into_iter().flat_map(of_script).collect()
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Stored {
    v: u32,
    queue: Option<Text>,
    asked: Known<serde_json::Value>,
    wrote: Known<serde_json::Value>,
    before: Known<[serde_json::Value; 3]>,
    unsent: Known<[serde_json::Value; 3]>,
    lua: ByScript,
    lua_before: Option<ByScript>,
    seen: BTreeMap<Text, Value>,
    private: BTreeMap<Text, Value>,
    sealed: Option<Text>,
    held_by: Option<Text>,
    granted: Vec<Text>,
    unseen: bool,
    approved: bool,
    guarded: Option<Text>,
    guessed: bool,
}

impl<'de> Deserialize<'de> for Note {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let stored = Stored::deserialize(deserializer)?;
        let Stored { v, queue, asked, wrote, before, unsent, seen, private, sealed, held_by, .. } = stored;
        if v != VERSION {
            return Err(D::Error::custom(format!(
                "the note has version {v}, and this jobweir reads {VERSION}"
            )));
        }
        let mut note = Self {
            queue,
            script_writes: script_writes(stored.lua),
            script_writes_before: stored.lua_before.map(script_writes),
            captured: seen,
            private,
            sealed,
            held_by,
            granted: stored.granted.iter().filter_map(|name| Field::named(name)).collect(),
            lacks_captured: stored.unseen,
            is_approved: stored.approved,
            guard: stored.guarded,
            is_guessed: stored.guessed,
            ..Self::default()
        };
        for &(field, ref json) in &asked.0 {
            note.asked.put(field, field.kind().read_json(json));
        }
        for &(field, ref json) in &wrote.0 {
            note.rewritten.put(field, true);
            note.wrote.put(field, field.kind().read_json(json));
        }
        let changes = before.0.iter().map(|one| (one, true)).chain(unsent.0.iter().map(|one| (one, false)));
        for (&(field, ref states), is_sent) in changes {
            let [record, asked, explicit] = states.each_ref().map(|json| field.kind().read_json(json));
            note.before.retain(|(other, _)| *other != field);
            let place = note.before.partition_point(|(other, _)| *other < field);
            note.before.insert(place, (field, Before { is_sent, record, asked, explicit }));
        }
        Ok(note)
    }
}
