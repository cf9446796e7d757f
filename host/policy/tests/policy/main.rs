//! The policy language, tested through the crate's public interface.
#![allow(clippy::panic, clippy::unwrap_used, reason = "a failed step fails the test")]

mod actions;
mod allocation;
mod buffers;
mod columns;
mod criteria;
mod dates;
mod derived;
mod files;
mod generated;
mod hardware;
mod holds;
mod implied;
mod later_fields;
mod layers;
mod levels;
mod licences;
mod limits;
mod mistakes;
mod modes;
mod note;
mod optimizations;
mod order;
mod prefer;
mod proof;
mod properties;
mod refusals;
mod site;
mod syntax;
mod tolerance;
mod updates;
mod values;
mod wording;
