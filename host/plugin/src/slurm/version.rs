//! What `jobweir doctor` asks the library about itself.

use std::ffi::c_char;

/// jobweir's version, as a string that lives as long as the library.
#[unsafe(no_mangle)]
extern "C" fn jobweir_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
