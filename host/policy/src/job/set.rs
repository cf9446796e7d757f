//! A set of stored fields, as bits.

use super::Field;
use super::row::{Storage, Trait};

/// Some of the fields that a job holds. It iterates in the order of the field table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FieldSet([u64; WORDS]);

const WORDS: usize = Field::ALL.len().div_ceil(64);

/// A constant function cannot call a closure.
macro_rules! stored_where {
    (|$field:ident| $test:expr) => {{
        let (mut words, mut index) = ([0; WORDS], 0);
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
        let mut words = [0; WORDS];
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
        members(&self.0[..word]) + (self.0[word] & (bit - 1)).count_ones() as usize
    }

    pub fn put(&mut self, field: Field, is_member: bool) {
        let (word, bit) = place(field);
        self.0[word] = if is_member && field.is_stored() { self.0[word] | bit } else { self.0[word] & !bit };
    }

    pub fn is_empty(self) -> bool {
        self.0 == [0; WORDS]
    }

    pub fn overlaps(self, other: Self) -> bool {
        !self.intersection(other).is_empty()
    }

    pub fn union(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    pub fn intersection(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }

    pub fn without(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & !other.0[word]))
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

fn members(words: &[u64]) -> usize {
    words.iter().map(|word| word.count_ones() as usize).sum()
}

const fn place(field: Field) -> (usize, u64) {
    (field as usize / 64, 1 << (field as usize % 64))
}

impl Iterator for FieldSet {
    type Item = Field;

    fn next(&mut self) -> Option<Field> {
        let (index, word) = self.0.iter_mut().enumerate().find(|(_, word)| **word != 0)?;
        let first = index * 64 + word.trailing_zeros() as usize;
        *word &= *word - 1;
        Field::ALL.get(first).copied()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let size = members(&self.0);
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
