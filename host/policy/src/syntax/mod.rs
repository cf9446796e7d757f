//! The small languages inside values: units, lists, paths and patterns. Each is read in linear time.

pub mod features;
pub mod hosts;
pub mod resources;
pub mod units;
