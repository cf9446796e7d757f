//! A set of stored fields, as bits.

use super::Field;
use super::row::{Storage, Trait};

/// Some of the fields that a job holds. It iterates in the order of the field table.
/// Some stored fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FieldSet([u64; 2]);

const _: () = assert!(Field::ALL.len() <= 128, "widen `FieldSet`");

/// A constant function cannot call a closure.
macro_rules! stored_where {
    (|$field:ident| $test:expr) => {{
        let (mut words, mut index) = ([0; 2], 0);
        while index < Field::STORED {
            let ($field, (word, bit)) = (Field::ALL[index], place(Field::ALL[index]));
            words[word] |= if $test { bit } else { 0 };
            index += 1;
        }
        FieldSet(words)
    }};
}

#[allow(missing_docs, reason = "these are the usual operations on a set")]
impl FieldSet {
    /// The fields that decide what Slurm allocates, apart from the partition.
    pub const SIZES: Self = Self::having(Trait::Size);

    /// The fields that only a request has, and that the record does not keep.
    pub const TRANSIENT: Self = Self::stored_as(Storage::Transient);

    /// The set of these stored fields.
    pub const fn listed(mut fields: &[Field]) -> Self {
        let mut words = [0; 2];
        while let [field, rest @ ..] = fields {
            let (word, bit) = place(*field);
            words[word] |= bit;
            fields = rest;
        }
        Self(words)
    }

    /// The set of one field; empty if that is not stored.
    pub fn of(field: Field) -> Self {
        let mut set = Self::default();
        set.put(field, true);
        set
    }

    pub fn contains(self, field: Field) -> bool {
        let (word, bit) = place(field);
        self.0[word] & bit != 0
    }

    /// How many members come before a stored field.
    pub fn rank(self, field: Field) -> usize {
        let (word, bit) = place(field);
        ((self.0[word] & (bit - 1)).count_ones() + if word > 0 { self.0[0].count_ones() } else { 0 }) as usize
    }

    pub fn put(&mut self, field: Field, is_member: bool) {
        let (word, bit) = place(field);
        self.0[word] = if is_member && field.is_stored() { self.0[word] | bit } else { self.0[word] & !bit };
    }

    pub fn is_empty(self) -> bool {
        self.0[0] | self.0[1] == 0
    }

    pub fn overlaps(self, other: Self) -> bool {
        !self.intersection(other).is_empty()
    }

    pub fn union(self, other: Self) -> Self {
        Self([self.0[0] | other.0[0], self.0[1] | other.0[1]])
    }

    pub fn intersection(self, other: Self) -> Self {
        Self([self.0[0] & other.0[0], self.0[1] & other.0[1]])
    }

    pub fn without(self, other: Self) -> Self {
        Self([self.0[0] & !other.0[0], self.0[1] & !other.0[1]])
    }

    /// The stored fields that the record keeps in this way.
    pub const fn stored_as(storage: Storage) -> Self {
        stored_where!(|field| field.row().storage as u8 == storage as u8)
    }

    /// The stored fields that have a trait.
    pub const fn having(wanted: Trait) -> Self {
        stored_where!(|field| field.is(wanted))
    }
}

const fn place(field: Field) -> (usize, u64) {
    (field as usize / 64, 1 << (field as usize % 64))
}

impl Iterator for FieldSet {
    type Item = Field;

    fn next(&mut self) -> Option<Field> {
        let (word, start) = match &mut self.0 {
            [0, 0] => return None,
            [0, high] => (high, 64),
            [low, _] => (low, 0),
        };
        let first = start + word.trailing_zeros() as usize;
        *word &= *word - 1;
        Field::ALL.get(first).copied()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let size = (self.0[0].count_ones() + self.0[1].count_ones()) as usize;
        (size, Some(size))
    }
}

impl FromIterator<Field> for FieldSet {
    fn from_iter<I: IntoIterator<Item = Field>>(fields: I) -> Self {
        let mut set = Self::default();
        fields.into_iter().for_each(|field| set.put(field, true));
        set
    }
}
