//! `libjobweir.so`: the part of the plugin that knows no Slurm release. The adapter in `adapter/` loads it.
//!
//! slurmctld holds its locks while it calls, so nothing on that path reads a file, asks the name service or
//! writes the log. Background threads do those. A call finds the processor's caches cold, and before Slurm 24.11
//! a new thread, so the path also shuns system calls, thread-local storage and std's `HashMap`, which needs both.
#![cfg(target_os = "linux")]

mod clerk;
mod clock;
mod comment;
mod components;
mod edits;
mod facts;
mod heap;
mod identity;
mod latest;
mod loader;
mod log;
mod logins;
mod name_service;
mod needs;
mod plugin;
mod recorder;
mod report;
mod scratch;
mod script;
mod seal;
mod slurm;
mod spelling;
mod stored_logins;
mod tree;
