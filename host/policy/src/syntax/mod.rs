//! The small languages inside values: units, lists, paths, patterns and templates. Each is read in linear time.

pub mod features;
pub mod hosts;
pub mod names;
pub mod paths;
pub mod pattern;
pub mod resources;
pub(crate) mod template;
pub mod units;
