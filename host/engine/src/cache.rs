//! Gives the process a folder for the compiled code of extensions.

use std::path::PathBuf;

use jobweir_sandbox::Cache;
pub use jobweir_sandbox::{Notice, check_writers, compile_for_parent, compile_with, limit_this_process};

use crate::{disk_space, read};

/// What stays free on the disk, which may hold slurmctld's state; on a small one, a tenth of it.
const RESERVE: u64 = 1024 * read::MIB;

/// Keeps compiled code in this folder from now on. Only the first call counts.
pub fn keep_in(folder: PathBuf, tell: impl Fn(Notice) + Send + Sync + 'static) {
    let check_space = |file: &_, size| disk_space::check(file, 0, size, |disk| RESERVE.min(disk / 10));
    Cache { folder, check_space, tell: Box::new(tell) }.install();
}
