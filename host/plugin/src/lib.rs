//! `libjobweir.so`: the part of the plugin that knows no Slurm release. The adapter in `adapter/` loads it.
//!
//! slurmctld holds its locks while it calls, so nothing on that path reads a file, asks the name service or
//! writes the log. Background threads do those.
#![cfg(target_os = "linux")]

mod budget;
mod case;
mod comment;
mod components;
mod edits;
mod facts;
mod identity;
mod loader;
mod log;
mod logins;
mod name_service;
mod needs;
mod plugin;
mod report;
mod script;
mod seal;
mod sharing;
mod slurm;
mod spelling;
mod stored_logins;
mod tree;
mod verdict;
