//! The boundary with the adapter, behind safe types.
#![allow(unsafe_code, reason = "this is the C boundary")]

mod abi;
mod call;
mod digest;
mod entry;
mod hardware;
mod host;
mod jobs;
#[cfg(test)]
mod layout;
mod lists;
mod members;
mod new_jobs;
mod system;
mod usage;
mod version;

use std::ffi::{CStr, CString, c_char};

use jobweir_engine::journal::Mode;
use jobweir_policy::Text;

pub use self::abi::Activity;
pub use self::abi::Level;
pub use self::call::{Call, RawJob, RawValue};
pub use self::host::Host;
pub use self::jobs::Queued;
pub use self::new_jobs::{NewJob, Sender};
pub use self::system::{library_path, trim_heap, utc_offset};

/// The bytes of a C string, unless it is null.
///
/// # Safety
/// The pointer is null, or to a string that stays as it is for `'a`.
unsafe fn bytes<'a>(text: *const c_char) -> Option<&'a [u8]> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_bytes())
}

/// A copy of a C string, unless it is null or empty.
///
/// # Safety
/// The pointer is null, or to a string.
unsafe fn text(text: *const c_char) -> Option<Text> {
    // SAFETY: the caller's promise.
    unsafe { bytes(text) }
        .filter(|bytes| !bytes.is_empty())
        .map(|bytes| Text::from(&*String::from_utf8_lossy(bytes)))
}

/// A C array, which may be null if it is empty.
///
/// # Safety
/// The pointer is null, or to `length` items that stay as they are for `'a`.
unsafe fn array<'a, T>(items: *const T, length: u32) -> &'a [T] {
    // SAFETY: the caller's promise.
    if items.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(items, length as usize) } }
}

fn mode(observing: bool) -> Mode {
    if observing { Mode::Observe } else { Mode::Enforce }
}

/// Text for C, without any NUL bytes that it has.
fn c_string(text: &[u8]) -> CString {
    CString::new(Vec::from_iter(text.iter().copied().filter(|byte| *byte != 0))).unwrap_or_default()
}
