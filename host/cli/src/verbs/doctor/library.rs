//! Loads the library as the adapter does, and looks for the command and the Lua that are installed with it.

use std::ffi::{CStr, c_char};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
use object::NativeEndian;
use object::read::elf::ElfFile64;

use super::adapter::{Adapter, BUILDING};
use super::report::Check;

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn examine(check: &mut Check<'_>, adapter: &Adapter) {
    let (path, shown) = (&adapter.library, adapter.library.display());
    check.trusts(path);
    // Loading the library runs its code, so do not load one that anyone could have written.
    if !check.can_read(path) || check.has_errors() {
        return;
    }
    let fix = format!("install jobweir {VERSION} on this machine, then {BUILDING}");
    match ask(path) {
        Err(error) => check.error(format!("`{shown}` does not load, so no job is judged: {error:#}"), fix),
        Ok((abi, _)) if abi != adapter.abi => check.error(
            format!(
                "`{shown}` has ABI {abi}, but the adapter was built for ABI {}, so no job is judged",
                adapter.abi
            ),
            BUILDING,
        ),
        Ok((_, version)) if version != VERSION => check.error(
            format!(
                "`{shown}` is jobweir {version} and this command is {VERSION}, so their answers may differ"
            ),
            format!("use the command that came with it; or {fix}"),
        ),
        Ok(_) => check.otherwise(format!("`{shown}` is jobweir {VERSION}, and fits the adapter")),
    }
}

/// The library's ABI and version.
#[expect(unsafe_code, reason = "only the loader can tell whether a library loads")]
fn ask(path: &Path) -> Result<(u32, String)> {
    ensure!(path.metadata()?.is_file(), "it is not a regular file");
    // The loader would crash on a file that is cut off.
    ElfFile64::<NativeEndian>::parse(fs::read(path)?.as_slice()).context("it is not a whole library")?;
    // SAFETY: this is the code that slurmctld runs as the same user, and it starts nothing until it is told to. Both
    // functions have these types in every version, and the string is copied while the library is loaded.
    unsafe {
        let library = Library::open(Some(path), RTLD_NOW | RTLD_LOCAL)?;
        let abi = library.get::<extern "C" fn() -> u32>("jobweir_abi")?;
        let version = library.get::<extern "C" fn() -> *const c_char>("jobweir_version")?;
        Ok((abi(), CStr::from_ptr(version()).to_string_lossy().into_owned()))
    }
}

/// The plugin has the command that is installed with it compile extensions.
pub fn examine_compiler(check: &mut Check<'_>) {
    // This fails only without a library, which has been reported.
    let Ok(path) = jobweir_engine::installation::command() else { return };
    check.trusts(&path);
    if let Err(error) = rustix::fs::access(&path, rustix::fs::Access::EXEC_OK) {
        check.error(
            format!(
                "SlurmUser cannot run `{}`, so no extension or script can be compiled: {error}",
                path.display()
            ),
            "install jobweir whole, where SlurmUser can read it",
        );
    }
    check.otherwise(format!("SlurmUser can run `{}`", path.display()));
}

pub fn examine_lua(check: &mut Check<'_>) {
    // This fails only without a library, which has been reported.
    let Ok(folder) = jobweir_engine::installation::interpreters() else { return };
    for version in ["5.1", "5.4"] {
        let path = folder.join(format!("lua-{version}.wasm"));
        if check.can_read(&path) && !path.exists() {
            check.warning(
                format!("Lua is missing from `{}`, so a job_submit.lua cannot be the policy", folder.display()),
                "if you need that, install the package or the tarball, or run `make install` with clang 22 at hand",
            );
        }
        check.trusts(&path);
    }
    check.otherwise(format!("`{}` has Lua", folder.display()));
}
