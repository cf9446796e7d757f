//! Gives the process a folder for the compiled code of extensions.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use jobweir_sandbox::Cache;
pub use jobweir_sandbox::{Notice, check_writers, compile_with, limit_this_process};

use crate::{disk_space, read};

/// What stays free on the disk, which may hold slurmctld's state; on a small one, a tenth of it.
const RESERVE: u64 = 1024 * read::MIB;

/// Keeps compiled code in this folder from now on. Only the first call counts.
pub fn keep_in(folder: PathBuf, tell: impl Fn(Notice) + Send + Sync + 'static) {
    Cache { folder, check_space, keeps_functions: false, tell: Box::new(tell) }.install();
}

/// The same for an author, who builds an extension again and again.
pub fn keep_with_functions_in(folder: PathBuf, tell: impl Fn(Notice) + Send + Sync + 'static) {
    Cache { folder, check_space, keeps_functions: true, tell: Box::new(tell) }.install();
}

/// The work of the compiler's process, with the functions that a folder keeps. Gives its exit status.
pub fn compile_for_parent(functions: Option<&Path>) -> io::Result<u8> {
    jobweir_sandbox::compile_for_parent(functions.map(|folder| (folder, check_space as _)))
}

fn check_space(file: &File, size: u64) -> io::Result<()> {
    disk_space::check(file, 0, size, |disk| RESERVE.min(disk / 10))
}
