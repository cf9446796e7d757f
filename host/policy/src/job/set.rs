//! A set of stored fields, as the bits of one word.

use super::Field;

/// Some of the fields that a job holds. It iterates in the order of the field table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct FieldSet(u128);

const _: () = assert!(Field::STORED <= u128::BITS as usize, "widen `FieldSet`");

impl FieldSet {
    /// The set of one field; empty if that is not stored.
    #[inline]
    pub fn of(field: Field) -> Self {
        Self(if field.is_stored() { 1 << field as usize } else { 0 })
    }

    #[inline]
    pub fn contains(self, field: Field) -> bool {
        self.0 & Self::of(field).0 != 0
    }

    /// How many members come before a stored field.
    #[inline]
    pub fn rank(self, field: Field) -> usize {
        (self.0 & Self::of(field).0.wrapping_sub(1)).count_ones() as usize
    }

    #[inline]
    pub fn put(&mut self, field: Field, is_member: bool) {
        self.0 = if is_member { self.0 | Self::of(field).0 } else { self.0 & !Self::of(field).0 };
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Iterator for FieldSet {
    type Item = Field;

    #[inline]
    fn next(&mut self) -> Option<Field> {
        let first = (self.0 != 0).then(|| Field::ALL[self.0.trailing_zeros() as usize])?;
        self.0 &= self.0 - 1;
        Some(first)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let size = self.0.count_ones() as usize;
        (size, Some(size))
    }
}

impl FromIterator<Field> for FieldSet {
    fn from_iter<I: IntoIterator<Item = Field>>(fields: I) -> Self {
        fields.into_iter().map(Self::of).fold(Self::default(), Self::union)
    }
}
