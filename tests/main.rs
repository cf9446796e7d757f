//! Tests of the whole product, through the built command and library.
//!
//! A suite that needs more than cargo is marked `ignore`; `make test` sets up what it needs and runs it.
//! `tests/run` lists the few that only `make release-check` runs.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used, reason = "a failed step fails the test")]

mod api;
mod browser;
mod cache;
mod cli;
mod components;
mod controller;
mod cori;
mod cori_in_lua;
mod docs;
mod guests;
mod install;
mod journal;
mod plugin_build;
mod product;
mod reload;
mod replay;
mod revision;
mod script;
mod sites;
mod wasi;
