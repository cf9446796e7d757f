//! Releases, for the tables of options. Other code asks for a difference by name, such as `release.has_tres_bind()`.

use jobweir_policy::Release;

pub(crate) const V23_02: Release = Release::new(23, 2);
pub(crate) const V23_11: Release = Release::new(23, 11);
pub(crate) const V24_05: Release = Release::new(24, 5);
pub(crate) const V24_11: Release = Release::new(24, 11);
pub(crate) const V25_05: Release = Release::new(25, 5);
pub(crate) const V25_11: Release = Release::new(25, 11);
pub(crate) const V26_05: Release = Release::new(26, 5);

/// Earlier than any supported release.
pub(crate) const ALWAYS: Release = Release::new(0, 0);

/// Later than any release.
pub(crate) const NEVER: Release = Release::new(u8::MAX, 0);
