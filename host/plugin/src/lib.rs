//! `libjobweir.so`: the part of the plugin that knows no Slurm release. The adapter in `adapter/` loads it.
//!
//! slurmctld holds its locks while it calls, so background threads do the work that can wait for a disk, the name
//! service or the log. docs/internals-threads.md lists them, and the exceptions.
#![cfg(target_os = "linux")]

mod active_policy;
mod budget;
mod cipher;
mod comment;
mod components;
mod counts;
mod decision_cache;
mod edits;
mod encoding;
mod exports;
mod facts;
mod identity;
mod judged_call;
mod loader;
mod log;
mod logins;
mod name_service;
mod new_ids;
mod plugin;
mod reply;
mod report;
mod request;
mod script;
mod slurm;
mod stored_logins;
mod throttle;
mod tree;
