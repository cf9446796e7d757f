//! A job as a set of fields: the form of a request, of Slurm's record and of a result.

pub(crate) mod field;
pub(crate) mod note;
mod table;
pub(crate) mod value;

use std::fmt;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub use self::table::Field;
use self::value::{Text, Value};

/// The values of a job's stored fields. A field that Slurm marks with a sentinel is simply absent.
///
/// In an update's request, an empty text means that the field is being cleared.
#[derive(Clone, PartialEq, Eq)]
pub struct Job(Box<[Option<Value>; Field::STORED]>);

impl Job {
    /// A job with nothing set.
    pub fn new() -> Self {
        Self(Box::new([const { None }; Field::STORED]))
    }

    /// The value of a stored field. Derived fields are never held here.
    pub fn get(&self, field: Field) -> Option<&Value> {
        self.0.get(field as usize)?.as_ref()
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
    pub fn put(&mut self, field: Field, value: Option<Value>) {
        if let Some(slot) = self.0.get_mut(field as usize) {
            *slot = value;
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
        Field::ALL.iter().zip(self.0.iter()).filter_map(|(field, value)| Some((*field, value.as_ref()?)))
    }

    /// The job as a policy reads it: see [`Field::normal`].
    pub(crate) fn normal(&self) -> Self {
        self.iter().filter_map(|(field, value)| Some((field, field.normal(Some(value))?))).collect()
    }

    /// The same job with only some of its fields.
    #[must_use]
    pub fn only(&self, keep: impl Fn(Field) -> bool) -> Self {
        self.iter().filter(|(field, _)| keep(*field)).map(|(field, value)| (field, value.clone())).collect()
    }
}

impl Default for Job {
    fn default() -> Self {
        Self::new()
    }
}

impl FromIterator<(Field, Value)> for Job {
    fn from_iter<I: IntoIterator<Item = (Field, Value)>>(fields: I) -> Self {
        fields.into_iter().fold(Self::new(), |job, (field, value)| job.with(field, value))
    }
}

impl fmt::Debug for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

impl Serialize for Job {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter().map(|(field, value)| (field.name(), field.kind().to_json(value))))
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
