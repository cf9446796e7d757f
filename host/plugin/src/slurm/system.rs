//! What only the C library can tell about this process, or do for it.

use std::ffi::{OsStr, c_void};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use super::bytes;

/// The file that this library was loaded from.
pub fn library_path() -> Option<PathBuf> {
    let mut found = MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: on success `dladdr` fills the record in, with a name that lasts while the library is loaded.
    let name = unsafe {
        let is_found = libc::dladdr(library_path as *const c_void, found.as_mut_ptr()) != 0;
        bytes(is_found.then(|| found.assume_init().dli_fname)?)?
    };
    Some(OsStr::from_bytes(name).into())
}

/// By how many seconds the controller's clocks are ahead of UTC at a time. slurmctld has read its zone long ago,
/// to date its log.
pub fn utc_offset(time: i64) -> i32 {
    let mut parts = MaybeUninit::<libc::tm>::uninit();
    // SAFETY: `localtime_r` returns null, or the record that it was given, filled in.
    let parts = unsafe { libc::localtime_r(&time, parts.as_mut_ptr()).as_ref() };
    parts.and_then(|parts| parts.tm_gmtoff.try_into().ok()).unwrap_or(0)
}

/// Gives freed memory back to the system. Loading a large policy takes hundreds of MB, which glibc would keep.
pub fn trim_heap() {
    // SAFETY: it takes the allocator's own locks, and touches only memory that is free.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::malloc_trim(0);
    }
}
