//! The policy language, tested through the crate's public interface.
#![allow(clippy::panic, clippy::unwrap_used, reason = "a failed step fails the test")]

mod actions;
mod allocation;
mod buffers;
mod criteria;
mod derived;
mod files;
mod hardware;
mod holds;
mod implied;
mod levels;
mod licences;
mod limits;
mod mistakes;
mod modes;
mod note;
mod order;
mod prefer;
mod proof;
mod properties;
mod refusals;
mod shortcuts;
mod site;
mod syntax;
mod tolerance;
mod updates;
mod values;
mod wording;
