//! Where the other parts of jobweir are, for a command in PREFIX/bin or a library in PREFIX/lib.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// Names the folder of the interpreters, where they are not installed beside the program.
const FOLDER_VARIABLE: &str = "JOBWEIR_LUA_DIR";

static OWN_FILE: OnceLock<PathBuf> = OnceLock::new();

/// Finds the other parts relative to this library, and not to the process's executable.
pub fn installed_with(library: PathBuf) {
    let _ = OWN_FILE.set(library);
}

fn prefix() -> io::Result<PathBuf> {
    let own = OWN_FILE.get().map_or_else(std::env::current_exe, |library| library.canonicalize())?;
    Ok(own.ancestors().nth(2).unwrap_or(Path::new("/")).to_owned())
}

/// PREFIX/lib/jobweir.
pub fn interpreters() -> io::Result<PathBuf> {
    match std::env::var_os(FOLDER_VARIABLE).filter(|folder| !folder.is_empty()) {
        Some(folder) => Ok(folder.into()),
        None => Ok(prefix()?.join("lib/jobweir")),
    }
}

/// PREFIX/bin/jobweir.
pub fn command() -> io::Result<PathBuf> {
    Ok(prefix()?.join("bin/jobweir"))
}
