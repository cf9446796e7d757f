//! Where the command keeps the compiled code of extensions.

use std::env;
use std::io::{self, IsTerminal as _};
use std::path::PathBuf;

use jobweir_engine::cache::{self, Notice};

const CLEAR_LINE: &str = "\r\x1b[K";

pub fn set_up() {
    let Some(folder) = folder() else { return };
    cache::keep_with_functions_in(folder, |notice| match notice {
        Notice::NotKept(..) => anstream::eprintln!("warning: {notice}; name another folder in JOBWEIR_CACHE"),
        _ if !io::stderr().is_terminal() => {}
        Notice::Compiled => anstream::eprint!("{CLEAR_LINE}"),
        Notice::Compiling(_) | Notice::StillCompiling(_) => anstream::eprint!("{CLEAR_LINE}{notice}"),
    });
}

fn folder() -> Option<PathBuf> {
    if let Some(named) = env::var_os("JOBWEIR_CACHE").filter(|named| !named.is_empty()) {
        return (!named.eq_ignore_ascii_case("none")).then(|| named.into());
    }
    let caches = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    Some(caches.or_else(|| Some(env::home_dir()?.join(".cache")))?.join("jobweir/compiled"))
}
