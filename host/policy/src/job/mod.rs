//! A job as a set of fields. A request, Slurm's record and a decision's result are each a [`Job`].

pub(crate) mod field;
pub mod keywords;
pub(crate) mod note;
pub(crate) mod options;
pub mod packed;
pub(crate) mod row;
pub(crate) mod set;
mod stored_note;
mod table;
pub(crate) mod value;

use std::fmt;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use self::set::FieldSet;
pub use self::table::{Field, LARGEST_BUFFER};
use self::value::{Json, Text, Value};

const USUAL_FIELDS: usize = 24;

/// The values of a job's stored fields. A field that Slurm marks with a sentinel is simply absent.
///
/// In an update's request, an empty text means that the field is being cleared.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Job {
    set: FieldSet,
    /// The value of each field in the set.
    values: Vec<Value>,
}

impl Job {
    /// A job with nothing set.
    pub fn new() -> Self {
        Self::default()
    }

    /// A job with copies of these fields' values.
    pub(crate) fn of<'v>(fields: FieldSet, value: impl Fn(Field) -> Option<&'v Value>) -> Self {
        let mut job = Self { set: fields, values: Vec::with_capacity(fields.size_hint().0) };
        for field in fields {
            match value(field) {
                Some(value) => job.values.push(value.clone()),
                None => job.set.put(field, false),
            }
        }
        job
    }

    /// The fields that are set.
    #[doc(hidden)]
    pub fn fields(&self) -> FieldSet {
        self.set
    }

    /// Unsets every field.
    #[doc(hidden)]
    pub fn clear(&mut self) {
        self.set = FieldSet::default();
        self.values.clear();
    }

    /// The value of a stored field. Derived fields are never held here.
    #[inline]
    pub fn get(&self, field: Field) -> Option<&Value> {
        self.set.contains(field).then(|| &self.values[self.set.rank(field)])
    }

    /// The value of a text or list field.
    pub fn text(&self, field: Field) -> Option<&Text> {
        self.get(field)?.as_text()
    }

    /// The value of a number field.
    pub fn number(&self, field: Field) -> Option<i64> {
        self.get(field)?.as_number()
    }

    /// Sets a stored field.
    pub fn set(&mut self, field: Field, value: impl Into<Value>) {
        self.put(field, Some(value.into()));
    }

    /// Sets or unsets a stored field. A field that is not stored is left alone.
    #[inline]
    pub fn put(&mut self, field: Field, value: Option<Value>) {
        let place = self.set.rank(field);
        let was_set = self.set.contains(field);
        self.set.put(field, value.is_some());
        match value {
            Some(value) if was_set => self.values[place] = value,
            Some(value) if field.is_stored() => self.values.insert(place, value),
            None if was_set => drop(self.values.remove(place)),
            _ => {}
        }
    }

    /// The same job with one more field set.
    #[must_use]
    pub fn with(mut self, field: Field, value: impl Into<Value>) -> Self {
        self.set(field, value);
        self
    }

    /// The fields that are set, in the order of the field table.
    pub fn iter(&self) -> impl Iterator<Item = (Field, &Value)> {
        self.set.zip(&self.values)
    }

    /// The job as a policy reads it: see [`Field::normal`].
    pub(crate) fn normal(&self) -> Self {
        self.iter().filter_map(|(field, value)| Some((field, field.normal(Some(value))?))).collect()
    }

    /// The same job with only some of its fields.
    #[must_use]
    #[doc(hidden)]
    pub fn only(&self, keep: impl Fn(Field) -> bool) -> Self {
        Self::of(self.set.filter(|field| keep(*field)).collect(), |field| self.get(field))
    }
}

impl FromIterator<(Field, Value)> for Job {
    fn from_iter<I: IntoIterator<Item = (Field, Value)>>(fields: I) -> Self {
        let empty = Self { values: Vec::with_capacity(USUAL_FIELDS), ..Self::new() };
        fields.into_iter().fold(empty, |job, (field, value)| job.with(field, value))
    }
}

impl fmt::Debug for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

impl Serialize for Job {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter().map(|(field, value)| (field.name(), Json(field.kind(), value))))
    }
}

impl<'de> Deserialize<'de> for Job {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let read = |(name, json): (String, serde_json::Value)| {
            let field = Field::named(&name).filter(|field| field.is_stored());
            let entry = field.and_then(|field| Some((field, field.kind().read_json(&json)?)));
            entry.ok_or_else(|| D::Error::custom(format!("`{name}: {json}` is no field of a job")))
        };
        serde_json::Map::deserialize(deserializer)?.into_iter().map(read).collect()
    }
}
