//! A job while it is being judged. It borrows its values, so it is copied and rewritten without allocating.

use typed_arena::Arena;

use crate::job::set::FieldSet;
use crate::{Field, Job, Text, Value};

/// Holds the values that one call works out, until the call ends.
pub(super) type Values = Arena<Value>;

/// The stored fields of a job.
#[derive(Clone, Copy)]
pub(super) struct Draft<'e> {
    set: FieldSet,
    values: [Option<&'e Value>; Field::STORED],
}

impl<'e> Draft<'e> {
    pub fn new() -> Self {
        Self { set: FieldSet::default(), values: [None; Field::STORED] }
    }

    /// The fields that are set.
    pub fn fields(&self) -> FieldSet {
        self.set
    }

    pub fn get(&self, field: Field) -> Option<&'e Value> {
        *self.values.get(field as usize)?
    }

    pub fn text(&self, field: Field) -> Option<&'e Text> {
        self.get(field)?.as_text()
    }

    pub fn put(&mut self, field: Field, value: Option<&'e Value>) {
        if let Some(slot) = self.values.get_mut(field as usize) {
            *slot = value;
            self.set.put(field, value.is_some());
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (Field, &'e Value)> {
        self.set.filter_map(|field| Some((field, self.get(field)?)))
    }

    /// Those of some fields in which another draft differs from this one.
    pub fn differences(&self, other: &Self, among: FieldSet) -> FieldSet {
        let mut different = among.intersection(self.set.union(other.set));
        for field in different.intersection(self.set).intersection(other.set) {
            if is_equal(self.get(field), other.get(field)) {
                different.put(field, false);
            }
        }
        different
    }

    /// A job of its own with some of the fields.
    pub fn only(&self, fields: FieldSet) -> Job {
        Job::of(self.set.intersection(fields), |field| self.get(field))
    }

    /// A job of its own, as a decision shows it: without the script.
    pub fn shown(&self) -> Job {
        self.only(self.set.without(FieldSet::of(Field::Script)))
    }

    pub fn to_job(self) -> Job {
        self.only(self.set)
    }
}

impl<'e> FromIterator<(Field, &'e Value)> for Draft<'e> {
    fn from_iter<I: IntoIterator<Item = (Field, &'e Value)>>(fields: I) -> Self {
        let mut draft = Self::new();
        fields.into_iter().for_each(|(field, value)| draft.put(field, Some(value)));
        draft
    }
}

/// A static flag value, which needs no allocation.
pub(super) fn flag(holds: bool) -> &'static Value {
    static FLAGS: [Value; 2] = [Value::Flag(false), Value::Flag(true)];
    &FLAGS[usize::from(holds)]
}

/// Like `==`, but compares the pointers first.
pub(super) fn is_equal(a: Option<&Value>, b: Option<&Value>) -> bool {
    is_identical(a, b) || a == b
}

pub(super) fn is_identical(a: Option<&Value>, b: Option<&Value>) -> bool {
    a.map_or(std::ptr::null(), std::ptr::from_ref) == b.map_or(std::ptr::null(), std::ptr::from_ref)
}
